use super::submission;
use crate::project::{Arm, Config, Policy, Standing};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ModelDeprecated.into_str(),
        summary: "MODELS.md has retired the model, scenario or precision by the day of the review",
        explanation: "The verifier reads MODELS.md on the base branch, on the day of the sign-off, so a PR \
            that was fine yesterday can be rejected today with no push.\n\n\
            A deprecation that is only scheduled is left alone, and so is a scenario that this sweep does \
            not run. A model with no row, or a row whose prose leaves doubt, goes to the reviewer.",
        example: "model-prefix: heron\nscenarios:\n  fixed-seq-len:\n  - isl: 1024  # 1k1k is deprecated for all models\n    osl: 1024",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    if submission::submitted(cx).next().is_none() || !super::applies(cx, out, Policy::DEPRECATION) {
        return;
    }
    let (Some(models), Some(day)) = (cx.tip.models(), &cx.options.date) else {
        return out.skip(
            "deprecations",
            "they need the base branch's MODELS.md and the day of the review",
        );
    };
    for config in submission::submitted(cx) {
        for arm in submitted_arms(cx, config) {
            let ruling = models.ruling(config, arm, day);
            if ruling.standing != Standing::Deprecated {
                continue;
            }
            let prefix = &config.model_prefix;
            let scenario = arm.workload.label();
            let message = format!(
                "`{prefix}` {scenario} is deprecated on {day}: {}",
                ruling.says
            );
            let subject = format!("{} {scenario}", config.key);
            out.report(
                Finding::error(
                    Effect::Policy,
                    subject,
                    config.place_of(&arm.block),
                    message,
                )
                .related(
                    cx.tip.snapshot.own(ruling.place),
                    "the base branch says so here",
                )
                .help("drop these points, or ask the maintainers to change MODELS.md first")
                .cause(format!("{prefix} {scenario}"))
                .key(&config.key),
            );
        }
    }
}

/// The arms of the workloads that the sweep runs or that are new; all, if the key has no jobs.
pub(crate) fn submitted_arms<'a>(cx: &Context, config: &'a Config) -> Vec<&'a Arm> {
    let jobs = cx
        .plan
        .jobs
        .iter()
        .filter(|row| row.config.key == config.key);
    let running: Vec<_> = jobs.map(|row| row.arm.workload).collect();
    let before = cx
        .plan
        .reach(&config.key)
        .and_then(|reach| reach.before.as_ref());
    let is_new = |arm: &Arm| {
        before.is_none_or(|before| before.arms.iter().all(|old| old.workload != arm.workload))
    };
    let arms = config.arms.iter().map(|arm| &**arm);
    arms.filter(|arm| running.is_empty() || running.contains(&arm.workload) || is_new(arm))
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{Repo, options, review_with};
    use crate::{Options, Report};

    const ID: &str = "model-deprecated";
    const ACTIVE: &str = "| Single-turn 8k1k, Single-turn 1k1k |";

    fn rerun(base: &Repo, day: &str) -> Report {
        review_with(
            base,
            &base.entry("heron-fp8-mi355x-vllm"),
            Options {
                date: Some(day.into()),
                ..options()
            },
        )
    }

    #[test]
    fn each_way_of_dating_a_retirement_is_honoured_to_the_day() {
        let notice = "## Notice\n### Monday, August 3, 2026\n| Model | Deprecated |\n|---|---|\n| H (`heron`) | All **fp8** recipes |\n\n## Notes";
        let edits = [
            (
                ACTIVE,
                "| Single-turn 8k1k (until 2026-08-03), Agentic coding |",
            ),
            (
                ACTIVE,
                "| None (fully retired 2026-08-04, [#1](https://example.org/1)) |",
            ),
            (
                "8k1k, Single-turn 1k1k | |",
                "1k1k | Single-turn 8k1k (removed 2026-08-04) |",
            ),
            ("1k1k | |", "1k1k | all fp8 recipes (removed 2026-08-04) |"),
            ("## Notes", notice),
        ];
        for (from, to) in edits {
            let base = Repo::launchers().edit("MODELS.md", from, to);
            rerun(&base, "2026-08-03").assert_quiet(ID);
            let report = rerun(&base, "2026-08-04");
            assert_eq!(
                report.only(ID).config_keys,
                ["heron-fp8-mi355x-vllm"],
                "{to}"
            );
        }
    }

    #[test]
    fn a_scenario_deprecated_for_all_needs_no_row() {
        let base = Repo::launchers().edit("MODELS.md", "`heron`", "`heron2`");
        rerun(&base, "2026-08-04").assert_quiet(ID);
        let base = base.edit(
            "MODELS.md",
            "8192 / 1024 | Active",
            "8192 / 1024 | **Deprecated** since 2026-08-04",
        );
        assert!(
            rerun(&base, "2026-08-04")
                .only(ID)
                .message
                .contains("for all models since 2026-08-04")
        );
    }

    #[test]
    fn a_pr_cannot_lift_a_retirement_itself() {
        let lifted = Repo::launchers();
        let base = lifted.edit("MODELS.md", ACTIVE, "| None (retired 2026-01-01) |");
        review_with(&base, &lifted.entry("heron-fp8-mi355x-vllm"), options()).only(ID);
    }

    #[test]
    fn it_is_quiet_where_the_policy_is_not_stated() {
        let base = Repo::launchers().edit("MODELS.md", ACTIVE, "| None (retired 2026-01-01) |");
        rerun(&base.without_policy(), "2026-08-04").assert_quiet(ID);
    }
}
