//! A video row against its spec and its recipe, for `target-missing` and `parallelism-mismatch`.

use sweepcheck_shell::path::base_name;

use crate::expand::Row;
use crate::project::Workload;
use crate::resolve::RoleKind;
use crate::rules::{Context, Effect, Finding, FollowedJob, Output};
use crate::upstream::recipes::{VIDEO_DEGREES, VIDEO_SPECS};
use crate::yaml::Node;
use crate::{Place, words};

pub(super) fn check_specs(cx: &Context, out: &mut Output) {
    for row in cx.rows().filter(|row| row.arm.workload == Workload::Video) {
        if let Some(finding) = unusable_spec(cx, &row) {
            out.report(finding.key(&row.config.key));
        }
    }
}

fn unusable_spec(cx: &Context, row: &Row) -> Option<Finding> {
    let snapshot = cx.snapshot();
    let name = row.field("spec")?.text()?;
    let path = format!("{VIDEO_SPECS}{name}");
    let refused = |field: &str, problem: String| {
        let message = format!("{problem}, so the job stops on the runner");
        Finding::error(Effect::Job, problem, row.field_place(field), message)
    };
    if !snapshot.is_file(&path) {
        let names = snapshot
            .starting_with(VIDEO_SPECS)
            .iter()
            .map(|entry| base_name(&entry.path));
        let help = match words::nearest(name, names, 2).first() {
            Some((_, near)) => format!("did you mean `{near}`?"),
            None => "add the spec, or name one that exists".to_owned(),
        };
        return Some(
            refused("spec", format!("`{path}` does not exist"))
                .help(help)
                .absent(path),
        );
    }
    if snapshot.is_excerpt(&path) {
        return None;
    }
    let spec = snapshot.yaml_root(&path)?;
    let model = &row.config.model;
    if let Some(served) = spec.at(&["model", "id"]).and_then(Node::text)
        && served != model
    {
        let finding = refused(
            "spec",
            format!("`{name}` is for `{served}`, and the key's model is `{model}`"),
        );
        return Some(
            finding
                .related(Place::file(path), "the spec")
                .help("name this model's spec"),
        );
    }
    let set = row.field("set")?.text()?;
    let sets = spec
        .get("sets")
        .filter(|sets| sets.is_map() && sets.get(set).is_none())?;
    let help = format!(
        "it has {}",
        words::quoted(sets.fields().map(|(name, _)| name))
    );
    Some(
        refused("set", format!("`{name}` has no set `{set}`"))
            .related(Place::file(path), "the spec")
            .help(help),
    )
}

pub(super) fn wrong_gpus(job: &FollowedJob) -> Option<Finding> {
    let row = &job.row;
    let gpus = row.gpus();
    let settings = &job.effective.role(RoleKind::Recipe)?.args;
    let is_command = |name: &str| name.starts_with("services.") && name.ends_with(".args");
    let command = settings
        .iter()
        .find(|arg| is_command(&arg.name) && arg.value.contains("--num-gpus"))?;
    let items: Vec<serde_json::Value> = serde_json::from_str(&command.value).ok()?;
    let words: Vec<&str> = items
        .iter()
        .filter_map(|item| item.as_str())
        .flat_map(|word| word.split('='))
        .collect();
    let value = |flag: &str| {
        words
            .iter()
            .skip_while(|word| **word != flag)
            .nth(1)
            .copied()
    };
    let taken = match value("--num-gpus")?.parse::<u32>() {
        Ok(stated) if stated != gpus => stated,
        // SGLang works out the degrees that it is not given.
        _ if row.config.framework != "vllm-omni" => return None,
        _ => {
            let degree = |word: &str| {
                if word == "{gpus_per_node}" {
                    Some(gpus)
                } else {
                    word.parse().ok()
                }
            };
            let mut degrees = VIDEO_DEGREES.into_iter().filter_map(value).peekable();
            // Sharded weights take GPUs that no degree counts.
            if degrees.peek().is_none() || words.contains(&"--use-hsdp") {
                return None;
            }
            degrees.try_fold(1, |product: u32, word| product.checked_mul(degree(word)?))?
        }
    };
    if taken == gpus {
        return None;
    }
    let path = &command.place.path;
    let message = format!(
        "the row has `gpus: {gpus}`, and the server of `{}` is laid out for {taken}, so it fails or leaves GPUs idle",
        base_name(path)
    );
    let finding = Finding::warning(
        Effect::Job,
        format!("{path} {gpus} {taken}"),
        row.field_place("gpus"),
        message,
    );
    let finding = finding.related(command.place.clone(), "the server's command");
    Some(
        finding
            .help("name the recipe for this number of GPUs")
            .key(&row.config.key),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::today::MASTER;
    use crate::Report;
    use crate::testing::{Repo, review};

    const KEY: &str = "
reel-bf16-h200-vllm-omni-video:
  image: vllm/vllm-omni:v0.32.0
  model: example-org/Reel
  model-prefix: reel
  runner: h200
  precision: bf16
  framework: vllm-omni
  multinode: false
  srt-recipe-dir: reel
  scenarios:
    video-generation:
    - spec: reel.yaml
      set: short
      search-space:
      - { gpus: 4, srt-recipe: four.yaml, conc-list: [1] }
";
    const RECIPE: &str = "services:
- name: server
  args: [--num-gpus, '{gpus_per_node}', --cfg-parallel-size, '2', --usp, '2']
";

    fn edited(from: &str, to: &str) -> Report {
        let base = Repo::recipes()
            .append(MASTER, KEY)
            .write(
                "inferencex-e2e/configs/srt-recipes/video.yaml",
                "frontend: { type: none }\n",
            )
            .write(
                "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/reel/four.yaml",
                RECIPE,
            )
            .write(
                "video-generation/specs/reel.yaml",
                "model: { id: example-org/Reel }\nsets: { short: {} }\n",
            );
        review(&base, &base.edit(MASTER, from, to))
    }

    #[test]
    fn the_spec_must_exist_serve_the_model_and_have_the_set() {
        for (from, to, problem) in [
            ("spec: reel.yaml", "spec: real.yaml", "does not exist"),
            (
                "model: example-org/Reel",
                "model: example-org/Spool",
                "is for `example-org/Reel`",
            ),
            ("set: short", "set: long", "has no set `long`"),
        ] {
            assert!(
                edited(from, to)
                    .only("target-missing")
                    .message
                    .contains(problem),
                "{problem}"
            );
        }
    }

    #[test]
    fn the_servers_degrees_multiply_to_the_rows_gpus() {
        assert!(
            edited("{ gpus: 4", "{ gpus: 8")
                .only("parallelism-mismatch")
                .message
                .contains("laid out for 4")
        );
        let report = edited("four.yaml, conc-list: [1]", "four.yaml, conc-list: [2]");
        report.assert_quiet("parallelism-mismatch");
        report.assert_quiet("target-missing");
    }
}
