use itertools::Itertools;

use super::submission;
use crate::project::Policy;
use crate::resolve::RoleKind;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{Role, Setting};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::StreamInterval.into_str(),
        summary: "An agentic point streams its tokens in larger chunks than the checklist allows",
        explanation: "Agentic latencies are measured at the client. A response shorter than the stream \
            interval arrives as one chunk, so its time to first token absorbs the decode time. The ceiling \
            is read from the checklist, holds in every role and has no exceptions; no box reminds the \
            reviewer of it.\n\n\
            Fixed-length scenarios are left alone. An unset interval is the engine's default, which the \
            review cannot see.",
        example: "args:\n  stream-interval: 100  # the ceiling is 60",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let mut configs = cx.configs.to_vec();
    configs.retain(|config| config.is_agentic());
    if configs.is_empty() {
        return;
    }
    let Some(ceiling) = cx.tip.stream_ceiling() else {
        return super::skip_if_mentioned(cx, out, Policy::STREAM_INTERVAL);
    };
    for submission in submission::submissions(&Context {
        configs: &configs,
        ..*cx
    }) {
        let key = &submission.config.key;
        let mut first = None;
        let mut everywhere = submission.complete;
        let runs = submission.runs.iter().filter(|run| run.row.is_agentic());
        for role in runs.flat_map(|run| &run.effective.roles) {
            let is_server = role.kind().is_some_and(RoleKind::is_server);
            let intervals = intervals(role);
            everywhere &= !is_server || !intervals.is_empty();
            for setting in intervals {
                match setting.known().and_then(|text| text.parse::<u32>().ok()) {
                    Some(interval) if interval <= ceiling => first = first.or(Some(setting)),
                    Some(interval) if is_server => {
                        everywhere = false;
                        out.report(over(setting, interval, ceiling).key(key));
                    }
                    _ => everywhere = false,
                }
            }
        }
        if let Some(first) = first
            && everywhere
        {
            let text = format!(
                "every agentic benchmark of `{key}` sets a stream interval of at most {ceiling}"
            );
            out.verify(Some(key), first.place.clone(), text);
        }
    }
}

/// The last value of each setting that is a stream interval, at whatever depth of the role.
fn intervals(role: &Role) -> Vec<&Setting> {
    let name = |arg: &&Setting| arg.name.replace('_', "-");
    let is_interval = |arg: &&Setting| name(arg).rsplit('.').next() == Some("stream-interval");
    role.args
        .iter()
        .rev()
        .filter(is_interval)
        .unique_by(name)
        .collect()
}

fn over(setting: &Setting, interval: u32, ceiling: u32) -> Finding {
    let message =
        format!("the stream interval is {interval}, and agentic points may use at most {ceiling}");
    Finding::error(
        Effect::Policy,
        format!("{} {interval}", setting.place.path),
        setting.place.clone(),
        message,
    )
    .help(format!(
        "lower it to {ceiling} or less, and rerun the whole curve"
    ))
    .cause(interval.to_string())
}

#[cfg(test)]
mod tests {
    use crate::rules::policy::testing::{CHECKLIST, KEY, set, with_args};
    use crate::testing::{Repo, review};

    const ID: &str = "stream-interval";

    #[test]
    fn the_ceiling_is_inclusive() {
        with_args("stream-interval: 60").assert_quiet(ID);
        assert!(
            with_args("stream_interval: 61")
                .only(ID)
                .message
                .contains("is 61")
        );
    }

    #[test]
    fn the_ceiling_is_the_checklists() {
        let base = Repo::recipes().edit(CHECKLIST, "at most 60", "at most 100");
        review(
            &base,
            &set(&base, "args", "stream-interval: 100").entry(KEY),
        )
        .assert_quiet(ID);
    }

    #[test]
    fn a_reworded_ceiling_is_understood_or_not_checked() {
        let worded = |from, to| {
            let base = Repo::recipes().edit(CHECKLIST, from, to);
            review(
                &base,
                &set(&base, "args", "stream-interval: 100").entry(KEY),
            )
        };
        worded("at most 60", "no more than 60").only(ID);
        for (from, to) in [
            ("at most 60", "capped at sixty"),
            ("stream interval", "`--stream-interval`"),
            (
                "every role.",
                "every role. Under load, the stream interval is at most 200.",
            ),
        ] {
            let report = worded(from, to);
            report.assert_quiet(ID);
            assert!(
                report
                    .not_checked
                    .iter()
                    .any(|line| line.what == "the policy on the stream interval"),
                "{to}"
            );
        }
    }

    #[test]
    fn an_old_interval_counts_when_its_key_is_rerun() {
        let base = set(&Repo::recipes(), "args", "stream-interval: 100");
        assert!(review(&base, &base.entry(KEY)).only(ID).preexisting);
    }
}
