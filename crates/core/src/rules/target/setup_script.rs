//! The part of `target-missing` that looks for a recipe's `setup_script`.

use std::collections::HashSet;

use sweepcheck_shell::path::base_name;

use super::stops;
use crate::Status;
use crate::expand::{self, Row};
use crate::project::Project;
use crate::resolve::Revision;
use crate::resolve::recipe::Value;
use crate::rules::outside::srt_slurm::{self, SetupScript};
use crate::rules::{Context, Effect, Finding, Output};
use crate::upstream::recipes as upstream;
use crate::words;

pub(super) fn check(cx: &Context, out: &mut Output) {
    let project = cx.project();
    let mut seen = HashSet::new();
    for row in stops::rows_and_evals(cx) {
        for script in scripts(cx.side, &row) {
            let name = script.shown();
            if !seen.insert((row.config.key.clone(), script.place.clone())) || holds(project, &name)
            {
                continue;
            }
            let theirs: Vec<_> = cx
                .side
                .routes(&row)
                .iter()
                .map(|route| SetupScript::find(cx, &row, route, &name))
                .collect();
            if theirs
                .iter()
                .all(|script| matches!(script, SetupScript::Found(_)))
            {
                continue;
            }
            if let Some(SetupScript::Absent(checkout)) = theirs.first() {
                let finding = srt_slurm::absent(cx, checkout, &name, script.place.clone());
                let help = judge(cx, &row, &script).and_then(|alone| alone.help);
                out.report(Finding { help, ..finding }.key(&row.config.key));
                continue;
            }
            match judge(cx, &row, &script) {
                Some(finding) => out.report(finding.key(&row.config.key)),
                None => out.skip(
                    format!("the set-up script `{name}`"),
                    "it is not among this repository's set-up scripts; srt-slurm may hold it",
                ),
            }
        }
    }
}

fn scripts(side: &Revision, row: &Row) -> Vec<Value> {
    let routes = side.routes(row);
    let found = routes
        .iter()
        .filter(|route| route.status == Status::Found && route.is_recipe());
    found
        .filter_map(|route| {
            side.recipes
                .recipe(&side.project, row, route)
                .ok()?
                .get("setup_script")
                .cloned()
        })
        .collect()
}

fn holds(project: &Project, name: &str) -> bool {
    // A Bash launcher may copy it into place from anywhere.
    if project.layout.has_bash_launchers() {
        return project
            .snapshot
            .entries()
            .iter()
            .any(|entry| base_name(&entry.path) == base_name(name));
    }
    let dirs = [
        upstream::SETUP_SCRIPTS.to_owned(),
        format!("{}/configs/", upstream::SUBMODULE),
    ];
    let mut paths = dirs
        .iter()
        .flat_map(|dir| [format!("{dir}{name}"), format!("{dir}patches/{name}")]);
    paths.any(|path| project.snapshot.is_file(&project.layout.path(&path)))
}

/// `None` where srt-slurm is the likely holder.
fn judge(cx: &Context, row: &Row, script: &Value) -> Option<Finding> {
    let project = cx.project();
    let name = script.shown();
    let dir = project.layout.path(upstream::SETUP_SCRIPTS);
    let ours = project
        .snapshot
        .starting_with(&dir)
        .iter()
        .map(|entry| base_name(&entry.path));
    let near = words::nearest(&name, ours, 2)
        .first()
        .map(|(_, near)| *near);
    let bash = project.layout.has_bash_launchers();
    let elsewhere = bash
        || project
            .snapshot
            .entry(&project.layout.path(upstream::SUBMODULE))
            .is_some();
    let removed = cx.at_head() && holds(&cx.base.project, &name);
    let place = script.place.clone();
    let finding = if removed || !elsewhere {
        let follows = if bash {
            "the servers start without it"
        } else {
            "the job stops on the runner"
        };
        Finding::error(
            Effect::Job,
            &name,
            place,
            format!("the set-up script `{name}` does not exist, so {follows}"),
        )
    } else if (near.is_some() || !bash) && !ran_before(cx, row, &name) {
        let message = format!(
            "the set-up script `{name}` is not among this repository's, so the job fails unless srt-slurm has it"
        );
        Finding::warning(Effect::Job, &name, place, message)
    } else {
        return None;
    };
    let help = match near {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("add it to `{dir}`"),
    };
    Some(finding.help(help).absent(format!("{dir}{name}")))
}

/// Whether the key named the same script at the base.
fn ran_before(cx: &Context, row: &Row, name: &str) -> bool {
    let rows = cx
        .base
        .project
        .masters()
        .get(&row.config.key)
        .map(expand::sample)
        .unwrap_or_default();
    rows.iter()
        .flat_map(|row| scripts(cx.base, row))
        .any(|script| script.text() == Some(name))
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::today::*;
    use crate::testing::{Repo, review};
    use crate::{Effect, Mode, Severity};

    const ID: &str = "target-missing";

    fn with_submodule() -> Repo {
        let mut repo = Repo::recipes();
        repo.files.insert(
            "inferencex-e2e/utils/srt-slurm".into(),
            (Mode::Submodule, String::new()),
        );
        repo
    }

    #[test]
    fn removing_a_script_in_use_fails_its_jobs() {
        let base = with_submodule();
        let report = review(&base, &base.remove(SETUP));
        let finding = report.only(ID);
        assert_eq!(
            (finding.severity, finding.effect, &*finding.place.path),
            (Severity::Error, Effect::Job, AGG)
        );
    }

    #[test]
    fn a_new_name_that_the_submodule_may_hold_is_a_warning() {
        let base = with_submodule();
        let head = base
            .edit(AGG, "vllm-router.sh", "vllm-routr.sh")
            .entry(AGG_KEY);
        let report = review(&base, &head);
        assert_eq!(report.only(ID).severity, Severity::Warning);
        assert_eq!(
            report.only(ID).help.as_deref(),
            Some("did you mean `vllm-router.sh`?")
        );

        let rerun = review(&head, &head.entry(AGG_KEY));
        rerun.assert_quiet(ID);
        assert!(
            rerun
                .not_checked
                .iter()
                .any(|gap| gap.what.contains("vllm-routr.sh"))
        );
    }
}
