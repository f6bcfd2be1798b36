use std::collections::HashSet;

use sweepcheck_shell::path::base_name;

use super::stops;
use crate::Place;
use crate::project::Config;
use crate::resolve::hints_at_drafting;
use crate::resolve::recipe::{Obstacle, Speculation};
use crate::rules::{
    Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};
use crate::upstream::Engine;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::SpeculationMismatch.into_str(),
        summary: "The row says that it drafts and its target does not, or the reverse",
        explanation: "`spec-decoding` labels the published result. If the launcher never adds the `_mtp` \
            suffix, an MTP key runs the plain script, passes, and publishes ordinary decoding as MTP. A \
            target that drafts under `spec-decoding: none` does the reverse. Where masters name their \
            recipes, the planner refuses both.\n\n\
            The script is followed with the row's variables, so one that branches on `SPEC_DECODING` is \
            judged by the branch that it takes. One that stops drafting at some concurrencies gets a note.",
        example: "# The key has spec-decoding: mtp, and heron_fp8_h200_mtp.sh is never run.\nbash \
            \"benchmarks/${MODEL_PREFIX}_${PRECISION}_h200.sh\"",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    stops::report(cx, out, Obstacle::Speculation);
    let runs = cx.followed_jobs();
    let speculates = |run: &&FollowedJob| speculation(run).is_some();
    let speculating: HashSet<_> = runs
        .iter()
        .filter(speculates)
        .map(|run| (&run.row.config.key, &run.route.target))
        .collect();
    for run in &runs {
        let key = &run.row.config.key;
        let Some(mut finding) = mismatch(cx, run) else {
            continue;
        };
        if run.row.arm.speculates() && speculating.contains(&(key, &run.route.target)) {
            finding.severity = Severity::Note;
            finding.message = format!(
                "the target stops drafting for some rows, first {}; they keep the label",
                run.row.label()
            );
        }
        out.report(finding.key(key).cause(&**key));
    }
}

fn speculation(run: &FollowedJob) -> Option<Speculation> {
    Speculation::of(
        Engine::of_framework(&run.row.config.framework)?,
        run.effective.decoder()?,
    )
}

fn mismatch(cx: &Context, run: &FollowedJob) -> Option<Finding> {
    let FollowedJob {
        row,
        route,
        effective,
    } = run;
    let engine = Engine::of_framework(&row.config.framework)?;
    let target = route.target.as_deref()?;
    let server = effective.decoder()?;
    let label = &row.arm.spec_decoding;
    let name = base_name(target);
    let finding = |message| {
        Finding::error(
            Effect::Result,
            target,
            row.field_place("spec-decoding"),
            message,
        )
    };
    match (Speculation::of(engine, server), row.arm.speculates()) {
        (Some(speculation), false) if speculation.certain => Some(
            finding(format!(
                "the row does not set `spec-decoding`, and `{name}` drafts, so speculative results are \
                 published as plain decoding"
            ))
            .help("set `spec-decoding` on the row, or remove the speculative arguments")
            .related(speculation.place, "it drafts here"),
        ),
        (None, true) if cannot_draft(cx, run, target) => {
            let message = format!(
                "the row has `spec-decoding: {label}`, and `{name}` does not draft, so plain decoding is \
                 published as `{label}`"
            );
            let finding = finding(message).related(Place::file(target), "this is what runs");

            Some(match (suffixed(cx, target, label), route.steps.last()) {
                (Some(meant), Some(step)) => finding
                    .help(format!(
                        "make the launcher add `_{label}` to the script's name when `SPEC_DECODING` is \
                         `{label}`"
                    ))
                    .related(step.place.clone(), "the launcher chooses it here")
                    .related(Place::file(meant), "the launcher does not reach this script"),
                _ if server.args.iter().any(|arg| hints_at_drafting(&arg.name)) => finding.help(
                    "add `speculative-algorithm`, without which the other speculative arguments do nothing",
                ),
                _ => finding.help("add the speculative arguments, or remove `spec-decoding` from the row"),
            })
        }
        (None, false) if is_named_for_mtp(&row.config) && cannot_draft(cx, run, target) => {
            let meant = suffixed(cx, target, "mtp")?;
            let message = format!(
                "the key is named for MTP and no row sets `spec-decoding`, so the launcher runs `{name}`, \
                 which does not draft"
            );
            let finding = Finding::warning(Effect::Result, target, row.place(), message);
            Some(
                finding
                    .help("set `spec-decoding: mtp` on the rows")
                    .related(Place::file(meant), "the launcher does not reach this script"),
            )
        }
        _ => None,
    }
}

/// The script beside the target that has this suffix, if there is one.
fn suffixed(cx: &Context, target: &str, suffix: &str) -> Option<String> {
    Some(format!("{}_{suffix}.sh", target.strip_suffix(".sh")?))
        .filter(|path| cx.snapshot().is_file(path))
}

fn is_named_for_mtp(config: &Config) -> bool {
    config.key.ends_with("-mtp") && !config.arms.iter().any(|arm| arm.speculates())
}

/// A script that could not be followed whole still cannot draft if its code never speaks of it.
fn cannot_draft(cx: &Context, run: &FollowedJob, target: &str) -> bool {
    let mentions = |text: &str| {
        text.lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .any(hints_at_drafting)
    };
    // The shared library speaks of drafting for every script, so it tells nothing about this one.
    let helper_may_draft = || {
        let helpers = cx.side.launchers.named_from(cx.project(), target);
        let mut own = helpers
            .iter()
            .filter(|path| path.ends_with(".sh") && !path.ends_with("_lib.sh"));
        own.any(|path| cx.snapshot().text(path).is_some_and(|text| mentions(&text)))
    };
    run.effective.cannot_draft()
        || (!run.effective.shows_servers()
            && !run.row.config.multinode
            && cx
                .snapshot()
                .text(target)
                .is_some_and(|text| !mentions(&text))
            && !helper_may_draft())
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};
    use super::*;

    const ID: &str = RULE.info.id;

    #[test]
    fn a_launcher_without_the_suffix_runs_the_plain_script() {
        let report = launchers::edited(
            launchers::MTP_KEY,
            launchers::H200_LAUNCHER,
            "${suffix}",
            "",
        );
        let finding = report.only(ID);
        assert_eq!(finding.effect, Effect::Result);
        assert!(
            finding
                .related
                .iter()
                .any(|trace| &*trace.place.path == launchers::MTP)
        );
    }

    #[test]
    fn an_mtp_key_that_forgets_the_label_runs_the_plain_script() {
        let report = launchers::edited(
            launchers::MTP_KEY,
            launchers::MASTER,
            "spec-decoding: mtp, ",
            "",
        );
        assert_eq!(&*report.only(ID).related[0].place.path, launchers::MTP);
    }

    #[test]
    fn a_script_that_drafts_needs_the_label() {
        let speculating = "--speculative-algorithm EAGLE --port";
        launchers::edited(launchers::H200_KEY, launchers::H200, "--port", speculating).only(ID);
    }

    #[test]
    fn a_script_may_branch_on_the_label() {
        let branch = "[[ $SPEC_DECODING == mtp ]] && spec=(--speculative-algorithm EAGLE)\npython3 -m \
            sglang.launch_server \"${spec[@]}\"";
        launchers::edited(
            launchers::H200_KEY,
            launchers::H200,
            "python3 -m sglang.launch_server",
            branch,
        )
        .assert_quiet(ID);
    }

    #[test]
    fn drafting_only_at_low_concurrency_is_a_note() {
        let switch =
            "$([[ $CONC -lt 32 ]] && echo --speculative-algorithm EAGLE --speculative-num-steps 3)";
        let flags = "--speculative-algorithm EAGLE \\\n    --speculative-num-steps 3";
        assert_eq!(
            launchers::edited(launchers::MTP_KEY, launchers::MTP, flags, switch)
                .only(ID)
                .severity,
            Severity::Note
        );
    }

    #[test]
    fn the_planner_refuses_a_multi_node_role_that_does_not_draft() {
        let report = today::edited(today::AGG_KEY, today::AGG, "speculative-config:", "unused:");
        assert_eq!(report.only(ID).effect, Effect::Setup);
    }

    #[test]
    fn sglangs_tuning_arguments_do_not_draft_by_themselves() {
        let with = |switch| {
            launchers::edited(
                launchers::MTP_KEY,
                launchers::MTP,
                "--speculative-algorithm EAGLE",
                switch,
            )
        };
        assert!(
            with("")
                .only(ID)
                .help
                .as_ref()
                .is_some_and(|help| help.contains("`speculative-algorithm`"))
        );
        with("--speculative-preset fast").assert_quiet(ID);
    }
}
