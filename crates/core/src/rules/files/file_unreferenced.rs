use std::collections::BTreeSet;

use sweepcheck_shell::path::base_name;

use crate::project::paths::FileKind;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{FileStatus, Place, expand};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::FileUnreferenced.into_str(),
        summary: "An added script or recipe is reached by no row",
        explanation: "No sweep runs such a file, so it merges untested. Often a row was meant to reach it and reaches \
            another. Deprecated folders, set-up scripts and files that another changed file names are left alone.",
        example: "benchmarks/single_node/heron_fp8_h200_vllm.sh  # added, and no key runs Heron with vLLM on H200",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let project = &cx.head.project;
    let reached: BTreeSet<&str> = cx
        .plan
        .reached
        .iter()
        .flat_map(|reach| &reach.touches)
        .map(|touch| &*touch.path)
        .collect();
    let candidate = |path: &&str| {
        let recipe = FileKind::of(path) == FileKind::Recipe;
        let aside = path.contains("/deprecated/") || path.contains("recipes/configs/");
        path.starts_with(&project.layout.path("benchmarks/"))
            && (recipe || path.ends_with(".sh"))
            && !aside
            && !reached.contains(path)
    };
    let added = cx
        .change
        .files
        .iter()
        .filter(|file| file.status == FileStatus::Added)
        .map(|file| file.path.as_str());
    let strays: Vec<&str> = added
        .filter(candidate)
        .filter(|path| !is_named(cx, path))
        .collect();
    if strays.is_empty() {
        return;
    }
    let unfollowed = |config| {
        expand::sample(config).iter().any(|row| {
            cx.head
                .routes(row)
                .iter()
                .any(|route| route.target.is_none())
        })
    };
    let mut changed = cx
        .plan
        .reached
        .iter()
        .filter(|reach| reach.edited || reach.named)
        .map(|reach| &reach.config);
    if !project.masters().unreadable.is_empty()
        || changed.any(|config| !config.complete || unfollowed(config))
    {
        return out.skip(
            "that each added script and recipe is used",
            "not every changed key could be followed",
        );
    }
    for path in strays
        .into_iter()
        .filter(|path| path.ends_with(".yaml") || is_among_targets(cx, path))
    {
        let kind = if path.ends_with(".sh") {
            "script"
        } else {
            "recipe"
        };
        let finding = Finding::warning(
            Effect::Hygiene,
            path,
            Place::file(path),
            format!("no config reaches this new {kind}, so no sweep tests it"),
        );
        out.report(
            finding
                .cause(kind)
                .help("add the row that should run it, or leave the file out"),
        );
    }
}

/// Whether a changed script or recipe has the file's name outside its comments.
fn is_named(cx: &Context, path: &str) -> bool {
    let name = base_name(path);
    let masters = cx.head.project.layout.masters();
    let code = |other: &&String| {
        *other != path
            && !masters.contains(other)
            && !other.ends_with(".md")
            && !other.ends_with("perf-changelog.yaml")
    };
    let texts = cx.files.iter().filter(code).filter(|other| {
        [".sh", ".yaml", ".yml", ".py", ".slurm"]
            .iter()
            .any(|kind| other.ends_with(kind))
    });
    texts
        .filter_map(|other| cx.change.head.text(other))
        .any(|text| {
            text.contains(name)
                && text
                    .lines()
                    .any(|line| line.contains(name) && !line.trim_start().starts_with('#'))
        })
}

/// Whether some key's target is in the script's folder; other folders hold helpers and tools.
fn is_among_targets(cx: &Context, path: &str) -> bool {
    let folder = |path: &'_ str| path.rsplit_once('/').map(|(folder, _)| folder.to_owned());
    let project = &cx.head.project;
    let neighbour = |row: expand::Row| {
        cx.head
            .routes(&row)
            .iter()
            .filter_map(|route| route.target.as_deref())
            .any(|target| folder(target) == folder(path))
    };
    project.layout.has_bash_launchers()
        && project
            .masters()
            .configs
            .iter()
            .flat_map(expand::sample)
            .any(neighbour)
}

#[cfg(test)]
mod tests {
    use crate::testing::{Repo, review};

    const RULE: &str = "file-unreferenced";
    const RECIPES: &str = "benchmarks/multi_node/srt-slurm-recipes/sglang";

    #[test]
    fn stray_recipes_are_one_finding() {
        let base = Repo::launchers();
        let head = base
            .write(&format!("{RECIPES}/a.yaml"), "name: a\n")
            .write(&format!("{RECIPES}/b.yaml"), "name: b\n");
        assert_eq!(review(&base, &head).only(RULE).related.len(), 1);
    }

    #[test]
    fn a_recipe_whose_row_the_launcher_rejects_is_not_blamed() {
        let base = Repo::launchers();
        let master = "configs/nvidia-master.yaml";
        let head = base.write(&format!("{RECIPES}/a.yaml"), "name: a\n").edit(
            master,
            "heron-1p2d.yaml",
            "a.yaml",
        );
        let report = review(
            &base,
            &head.edit("runners/launch_gb200-rack.sh", "heron-fp4)", "heron-fp8)"),
        );
        assert_eq!(
            (
                report.of("launcher-rejects-config").len(),
                report.of(RULE).len()
            ),
            (1, 0)
        );
    }

    #[test]
    fn sourced_and_deprecated_files_need_no_row() {
        let base = Repo::launchers();
        let head = base
            .write("benchmarks/single_node/deprecated/old.sh", "true\n")
            .write("benchmarks/single_node/tuning.sh", "export TUNED=1\n")
            .append(
                "benchmarks/single_node/heron_fp8_h200.sh",
                "source \"$(dirname \"$0\")/tuning.sh\"\n",
            );
        review(&base, &head).assert_quiet(RULE);
    }
}
