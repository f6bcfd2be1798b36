use crate::Place;
use crate::project::{CLUSTER, Runners};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::RunnerLabelUnknown.into_str(),
        summary: "A key's runner is not a label of `runners.yaml`",
        explanation: "A job whose label no runner has waits in the queue until it times out, and upstream does not check \
            the label. Labels have been live without being listed, so this is an error only for a `cluster:` label and \
            for a label that the change removes. It is a note if the label names a pool of listed runners, or the base \
            already uses it.",
        example: "  runner: cluster:b300-west  # runners.yaml has only cluster:b300-east",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let Some(runners) = cx.project().runners() else {
        if !cx.configs.is_empty() {
            out.skip(
                "the keys' runner labels",
                "`runners.yaml` is absent or does not load",
            );
        }
        return;
    };
    let before = cx.base.project.runners();
    let old_masters = cx.base.project.masters();
    for config in cx.configs.iter().filter(|config| !config.runner.is_empty()) {
        let key = &*config.key;
        let runner = &config.runner;
        if let Some(label) = runners.label(runner) {
            if !cx.is_direct(key) || label.runners.is_empty() {
                continue;
            }
            let lists = |runners: Option<&Runners>| {
                runners.is_some_and(|runners| runners.label(runner).is_some())
            };
            if lists(before.as_deref()) && !lists(cx.tip.runners().as_deref()) {
                out.skip(
                    format!("that the label `{runner}` has runners"),
                    "the base branch has since removed it",
                );
                continue;
            }
            let count = words::count(label.runners.len(), "runner");
            out.verify(
                Some(key),
                label.place.clone(),
                format!("`runners.yaml` lists {count} for the label `{runner}`"),
            );
            continue;
        }
        if runners
            .labels
            .iter()
            .any(|label| label.runners.contains(runner))
        {
            continue;
        }
        let removed = before
            .as_ref()
            .is_some_and(|before| before.label(runner).is_some());
        let pool = |name: &String| {
            name.rsplit_once('_')
                .is_some_and(|(pool, _)| pool == runner)
        };
        let severity = if removed || runner.starts_with(CLUSTER) {
            Severity::Error
        } else if runners
            .labels
            .iter()
            .flat_map(|label| &label.runners)
            .any(pool)
            || old_masters.configs.iter().any(|old| old.runner == *runner)
        {
            Severity::Note
        } else {
            Severity::Warning
        };
        let message = if removed {
            format!(
                "this PR removes the label `{runner}`, which is still asked for, so its jobs would never start"
            )
        } else {
            format!(
                "`{}` has no label `{runner}`, so its jobs may never start",
                runners.path
            )
        };
        let live = same_hardware(&runners, runner);
        let finding = Finding::new(
            severity,
            Effect::Job,
            runner,
            config.field_place("runner"),
            message,
        )
        .key(key);
        let listed = match live.first().and_then(|name| runners.label(name)) {
            Some(label) => label.place.clone(),
            None => Place::file(runners.path.clone()),
        };
        let finding = finding.related(listed, "the labels are listed here");
        out.report(if live.is_empty() {
            finding
        } else {
            finding.help(format!(
                "the labels for that hardware are {}",
                words::quoted(live)
            ))
        });
    }
}

/// Those of the same kind, `cluster:` or not, come first.
fn same_hardware<'a>(runners: &'a Runners, label: &str) -> Vec<&'a str> {
    let hardware = |label: &'_ str| {
        label
            .trim_start_matches(CLUSTER)
            .split(['-', '_'])
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let mut live: Vec<&str> = runners
        .labels
        .iter()
        .map(|other| other.name.as_str())
        .filter(|other| hardware(other) == hardware(label))
        .collect();
    live.sort_by_key(|other| other.starts_with(CLUSTER) != label.starts_with(CLUSTER));
    live
}

#[cfg(test)]
mod tests {
    use crate::Severity;
    use crate::testing::{Repo, review};

    const RULE: &str = "runner-label-unknown";

    #[test]
    fn a_removed_label_is_one_error_for_all_its_untouched_keys() {
        let base = Repo::launchers();
        let report = review(
            &base,
            &base.edit("configs/runners.yaml", "  h200:", "  h200-lab:"),
        );
        let finding = report.only(RULE);
        assert_eq!(
            (finding.severity, finding.config_keys.len()),
            (Severity::Error, 2)
        );
        assert!(finding.help.as_ref().unwrap().contains("`h200-lab`"));
    }

    #[test]
    fn an_unlisted_plain_label_may_be_live() {
        let base = Repo::launchers();
        let head = base.edit(
            "configs/amd-master.yaml",
            "runner: mi355x",
            "runner: mi355x-new",
        );
        assert_eq!(review(&base, &head).only(RULE).severity, Severity::Warning);
        let head = base.edit(
            "configs/amd-master.yaml",
            "runner: mi355x",
            "runner: mi355x-lab",
        );
        assert_eq!(review(&base, &head).only(RULE).severity, Severity::Note);
    }
}
