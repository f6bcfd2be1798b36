use std::collections::BTreeSet;

use itertools::Itertools;
use sweepcheck_shell::path::base_name;

use super::cluster_file;
use crate::project::{Config, Masters};
use crate::resolve::RoleKind;
use crate::rules::{
    Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};
use crate::upstream::Engine;
use crate::{Place, Setting};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::WeightsMismatch.into_str(),
        summary: "A key's name, `precision`, runner, `model` and the weights that load contradict one another",
        explanation: "Results are filed under the key's fields, and people find them by its name. The rule \
            reports a name that has another precision, GPU, model prefix or engine than the fields; a \
            `precision` that the checkpoint's name or the server's `quantization` contradicts; and a server \
            that loads another checkpoint than `model`.\n\n\
            A folder on the cluster counts as another checkpoint only if it has the name of another key's \
            `model`. That is a note, since a folder can hold anything. A checkpoint whose name states no \
            precision, or several, is left alone, and so is one that the server quantizes as it loads.",
        example: "heron-fp8-gb200-sglang:\n  runner: h200  # the name says gb200",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

const PRECISIONS: [&str; 4] = ["fp4", "fp8", "int4", "bf16"];

fn check(cx: &Context, out: &mut Output) {
    let masters = cx.project().masters();
    let jobs = cx.followed_jobs();
    for config in cx
        .configs
        .iter()
        .filter(|config| config.complete && cx.is_direct(&config.key))
    {
        // A `framework` that the recipe contradicts is `recipe-metadata-mismatch`'s.
        let is_contradicted = |engine: &Engine| {
            let mut of_key = jobs
                .iter()
                .filter(|job| job.row.config.key == config.key && job.route.is_recipe());
            of_key.any(|job| job.effective.known_engine() != Some(*engine))
        };
        let engine =
            Engine::of_framework(&config.framework).filter(|engine| !is_contradicted(engine));
        for finding in misnamed(cx, &masters, config, engine) {
            out.report(
                finding
                    .key(&config.key)
                    .cause(format!("name {}", config.key)),
            );
        }
    }
    for job in &jobs {
        for finding in [precision(job), other_weights(cx, &masters, job)]
            .into_iter()
            .flatten()
        {
            out.report(finding.key(&job.row.config.key));
        }
    }
}

/// The fields for which the key's name has another value of the same kind, and not their own.
fn misnamed(
    cx: &Context,
    masters: &Masters,
    config: &Config,
    engine: Option<Engine>,
) -> Vec<Finding> {
    let parts: Vec<&str> = config.key.split('-').collect();
    // The change may take away the last key that runs on some GPU, or serves some model.
    let old = cx.base.project.masters();
    let all = || masters.configs.iter().chain(&old.configs);
    let gpus: BTreeSet<&str> = all().map(|other| other.sku()).collect();
    let prefixes: BTreeSet<&str> = all().map(|other| other.model_prefix.as_str()).collect();
    let is_engine = |part: &str| Engine::of_framework(part).is_some();
    let mut findings = Vec::new();
    let mut compare = |field: &str,
                       value: &str,
                       is_of_kind: &dyn Fn(&str) -> bool,
                       agrees: &dyn Fn(&str) -> bool| {
        let Some(named) = parts.iter().find(|part| is_of_kind(part)) else {
            return;
        };
        if parts.iter().any(|part| agrees(part)) {
            return;
        }
        let message = format!(
            "the key's name says `{named}`, and its `{field}` is `{value}`, which labels its results"
        );
        let finding = Finding::warning(
            Effect::Result,
            format!("{} {field} {value}", config.key),
            config.field_place(field),
            message,
        );
        findings.push(finding.help(format!("correct `{field}`, or rename the key")));
    };
    compare(
        "precision",
        &config.precision,
        &|part| PRECISIONS.contains(&part),
        &|part| {
            precisions(part)
                .iter()
                .any(|named| config.precision.contains(named))
        },
    );
    if gpus.contains(config.sku()) && config.sku().contains(|c: char| c.is_ascii_digit()) {
        compare(
            "runner",
            &config.runner,
            &|part| gpus.contains(part),
            &|part| part == config.sku(),
        );
    }
    compare(
        "model-prefix",
        &config.model_prefix,
        &|part| prefixes.contains(part),
        &|part| {
            // A key keeps its name when its model gets a point release.
            config.key.starts_with(&format!("{}-", config.model_prefix))
                || config.model_prefix.starts_with(&format!("{part}."))
        },
    );
    if engine.is_some() {
        compare("framework", &config.framework, &is_engine, &|part| {
            Engine::of_framework(part) == engine
        });
    }
    findings
}

/// The precisions that a name states, with `NVFP4` and `MXFP4` as `fp4`.
fn precisions(name: &str) -> Vec<&'static str> {
    let name = name.to_lowercase();
    PRECISIONS
        .into_iter()
        .filter(|precision| name.contains(precision))
        .collect()
}

fn precision(job: &FollowedJob) -> Option<Finding> {
    let config = &job.row.config;
    let label = precisions(&config.precision)
        .into_iter()
        .exactly_one()
        .ok()?;
    let settings = || job.effective.servers().flat_map(|server| &server.args);
    let quantizes_to_label =
        |arg: &Setting| arg.is_about(&["quant"]) && precisions(&arg.value).contains(&label);
    if settings().any(quantizes_to_label) {
        return None;
    }
    let (place, fact) = match precisions(base_name(&config.model))[..] {
        [stored] if stored != label => (
            config.field_place("model"),
            format!("the checkpoint `{}` is {stored}", config.model),
        ),
        // An FP4 checkpoint may keep some layers in FP8, so only the reverse is a contradiction.
        _ => {
            let is_lower =
                |arg: &&Setting| arg.name == "quantization" && precisions(&arg.value) == ["fp4"];
            let arg = settings().find(is_lower)?;
            (
                arg.place.clone(),
                format!("the server's `quantization` is `{}`", arg.value),
            )
        }
    };
    let message = format!(
        "the key has `precision: {}`, and {fact}, so results carry the wrong label",
        config.precision
    );
    let finding = Finding::warning(
        Effect::Result,
        format!("{label} {fact}"),
        config.field_place("precision"),
        message,
    );
    Some(
        finding
            .related(place, fact)
            .help("correct `precision`, or serve weights of that precision"),
    )
}

/// The Hub name or the folder from which the job's server loads its weights.
fn loaded(cx: &Context, job: &FollowedJob) -> Option<(String, Place)> {
    let Some(recipe) = job.effective.role(RoleKind::Recipe) else {
        let setting = job.effective.decoder()?.arg(&["model", "model-path"])?;
        return Some((setting.known()?.to_owned(), setting.place.clone()));
    };
    let path = recipe.arg(&["model.path"])?;
    if path.value.contains('/') {
        return Some((
            path.value.trim_start_matches("hf:").to_owned(),
            path.place.clone(),
        ));
    }
    let aliases = cluster_file::aliases(cx, &job.row, &job.route, "model_paths")?;
    let (_, folder) = aliases
        .into_iter()
        .rfind(|(alias, _)| *alias == path.value)?;
    Some((folder, Place::file(job.route.launcher.as_deref()?)))
}

fn other_weights(cx: &Context, masters: &Masters, job: &FollowedJob) -> Option<Finding> {
    let model = &job.row.config.model;
    let (source, place) = loaded(cx, job)?;
    let name = base_name(source.trim_end_matches('/'));
    // NVIDIA renamed its `FP4` checkpoints to `NVFP4`.
    let plain = |name: &str| name.to_lowercase().replace("nvfp4", "fp4");
    let is_named = |model: &str| model.contains('/') && plain(base_name(model)) == plain(name);
    if !model.contains('/') || is_named(model) {
        return None;
    }
    let is_on_hub = source.split('/').count() == 2
        && !source.starts_with(['/', '.', '$'])
        && !source.contains('$');
    let (severity, outcome) = if is_on_hub {
        (
            Severity::Warning,
            "so results are published under another checkpoint",
        )
    } else if masters.configs.iter().any(|other| is_named(&other.model)) {
        (
            Severity::Note,
            "while that folder has the name of another key's checkpoint",
        )
    } else {
        return None;
    };
    let message =
        format!("the server loads `{source}`, and the key's `model` is `{model}`, {outcome}");
    let finding = Finding::new(
        severity,
        Effect::Result,
        format!("{model} {name}"),
        job.row.field_place("model"),
        message,
    );
    Some(
        finding
            .related(place, "this chooses the weights")
            .help("load the key's checkpoint, or correct `model`"),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::launchers::*;
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = super::RULE.info.id;

    #[test]
    fn the_name_must_not_contradict_the_fields() {
        let base = Repo::launchers();
        let named = |key: &str| review(&base, &base.edit(MASTER, H200_KEY, key).entry(key));
        for (key, field) in [
            ("heron-fp8-gb200-sglang", "`runner`"),
            ("heron-fp4-h200-sglang", "`precision`"),
            ("osprey-fp8-h200-sglang", "`model-prefix`"),
            ("heron-fp8-h200-vllm", "`framework`"),
        ] {
            assert!(named(key).only(ID).message.contains(field), "{key}");
        }
        named("heron-fp8-h200-sglang-bf16-cache").assert_quiet(ID);
        named("heron-quick").assert_quiet(ID);
    }

    #[test]
    fn the_precision_is_the_checkpoints_unless_the_server_quantizes() {
        let base = Repo::launchers();
        let head = base.edit(MASTER, "Heron-FP8", "Heron-BF16").entry(H200_KEY);
        assert!(review(&base, &head).only(ID).message.contains("is bf16"));
        review(
            &base,
            &head.edit(H200, "--ep-size", "--quantization fp8 --ep-size"),
        )
        .assert_quiet(ID);
        let lowered = edited(
            H200_KEY,
            H200,
            "--ep-size",
            "--quantization modelopt_fp4 --ep-size",
        );
        assert!(lowered.only(ID).message.contains("`modelopt_fp4`"));
    }

    #[test]
    fn a_script_must_load_the_keys_model() {
        let loading = |source: &str| {
            edited(
                H200_KEY,
                H200,
                "--model-path \"$MODEL\"",
                &format!("--model-path {source}"),
            )
        };
        assert_eq!(
            loading("example-org/Heron-Lite").only(ID).severity,
            Severity::Warning
        );
        assert_eq!(
            loading("/models/Osprey-FP4").only(ID).severity,
            Severity::Note
        );
        loading("/models/heron-copy").assert_quiet(ID);
    }

    #[test]
    fn a_recipes_alias_is_followed_through_the_launcher() {
        let registers =
            "cat > srtslurm.yaml <<EOF\nmodel_paths:\n  heron-fp4: $MODEL_PATH\nEOF\nsrtctl apply";
        let base = Repo::launchers().edit(DISAGG_LAUNCHER, "srtctl apply", registers);
        let head = base
            .edit(DISAGG_LAUNCHER, "/models/heron-fp4", "/models/Heron-FP8")
            .entry(DISAGG_KEY);
        assert!(
            review(&base, &head)
                .only(ID)
                .message
                .contains("loads `/models/Heron-FP8`")
        );
    }
}
