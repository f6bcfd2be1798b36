use super::submission;
use crate::Setting;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};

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
    let Some(ceiling) = ceiling(cx) else { return };
    for submission in submission::submissions(&Context { configs: &configs, ..*cx }) {
        let key = &submission.config.key;
        let mut within = Vec::new();
        let mut everywhere = submission.complete;
        for (_, role) in submission.servers().filter(|(run, _)| run.row.is_agentic()) {
            let setting = role.args.iter().rfind(|arg| arg.is_about(&["stream-interval"]));
            match setting.and_then(|setting| Some((setting, setting.known()?.parse::<u32>().ok()?))) {
                Some((setting, interval)) if interval <= ceiling => within.push(setting),
                Some((setting, interval)) => {
                    everywhere = false;
                    out.report(over(setting, interval, ceiling).key(key));
                }
                None => everywhere = false,
            }
        }
        if let Some(first) = within.first()
            && everywhere
        {
            out.verify(
                Some(key),
                first.place.clone(),
                format!("every role's stream interval is at most {ceiling}"),
            );
        }
    }
}

fn over(setting: &Setting, interval: u32, ceiling: u32) -> Finding {
    let message = format!("the stream interval is {interval}, and agentic points may use at most {ceiling}");
    Finding::error(
        Effect::Policy,
        format!("{} {interval}", setting.place.path),
        setting.place.clone(),
        message,
    )
    .help(format!("lower it to {ceiling} or less, and rerun the whole curve"))
    .cause(interval.to_string())
}

/// The highest interval that the policy allows, if it has such a rule.
pub(crate) fn ceiling(cx: &Context) -> Option<u32> {
    cx.tip.sentences_after("stream interval").iter().find_map(|rest| {
        rest.split_once("at most ")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::policy::testing::{CHECKLIST, KEY, set, with_args};
    use crate::testing::{Repo, review};

    const ID: &str = "stream-interval";

    #[test]
    fn the_ceiling_is_inclusive() {
        with_args("stream-interval: 60").assert_quiet(ID);
        assert!(with_args("stream_interval: 61").only(ID).message.contains("is 61"));
    }

    #[test]
    fn the_ceiling_is_the_checklists() {
        let base = Repo::recipes().edit(CHECKLIST, "at most 60", "at most 100");
        review(&base, &set(&base, "args", "stream-interval: 100").entry(KEY)).assert_quiet(ID);
    }

    #[test]
    fn an_old_interval_counts_when_its_key_is_rerun() {
        let base = set(&Repo::recipes(), "args", "stream-interval: 100");
        assert!(review(&base, &base.entry(KEY)).only(ID).preexisting);
    }
}
