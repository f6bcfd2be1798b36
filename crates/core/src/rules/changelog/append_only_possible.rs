use std::collections::BTreeMap;

use crate::compare::Comparison;
use crate::plan::{Plan, Reach};
use crate::project::field;
use crate::revisions::made;
use crate::rules::{Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope};
use crate::upstream::schema as upstream;
use crate::{Entry, Job, expand, words, yaml};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::AppendOnlyPossible.into_str(),
        summary: "The change only adds points, and its entry runs the whole curve again",
        explanation: "With `append-only: true` the sweep runs only the new points, without evals, and adds them to the \
            published curve. The rule speaks only if set-up would accept that, and the change edits no file that the old \
            points run.",
        example: "-      - { tp: 8, conc-list: [4, 8] }\n+      - { tp: 8, conc-list: [4, 8, 16] }  # and the entry runs all three",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

pub(super) const SWITCH: &str = "  append-only: true\n";

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let switches = || {
        upstream::WITHOUT_EVALS
            .into_iter()
            .chain(upstream::EVAL_SELECTION)
    };
    let Some(first) = additions.entries.first() else {
        return;
    };
    if additions
        .entries
        .iter()
        .any(|entry| switches().any(|name| field(&entry.node, name).is_some()))
    {
        return;
    }
    let file = &additions.new;
    let mut edits = Vec::new();
    let mut appending = file.text.to_string();
    for entry in additions.entries.iter().rev() {
        let lines = file.block(additions.place(&entry.node).line as usize - 1);
        let Some(last) = lines.rev().find(|line| !file.is_blank(*line)) else {
            return;
        };
        let end = file.offset(last + 1);
        appending.insert_str(end, SWITCH);
        edits.push(Edit::new(&additions.path, end..end, SWITCH));
    }
    let Some(saving) = saving(cx, &file.text, &appending) else {
        return;
    };
    let message = format!(
        "this change only adds points, so with `append-only: true` the sweep would run {saving}"
    );
    out.report(
        Finding::note(
            Effect::Hygiene,
            "append-only",
            additions.place(&first.node),
            message,
        )
        .help("leave it out if the old points should be measured again")
        .fix(Fix::offered("add `append-only: true`", edits)),
    );
}

/// What the second changelog, whose new entries are `append-only`, saves over the first: `1 job
/// instead of 33 jobs`. `None` if it would be refused, or would keep results that are out of date.
pub(super) fn saving(cx: &Context, whole: &str, appending: &str) -> Option<String> {
    let swept: Vec<&Reach> = cx
        .plan
        .reached
        .iter()
        .filter(|reach| reach.is_direct())
        .collect();
    if swept.is_empty() || !swept.iter().all(|reach| only_grows(cx, reach)) {
        return None;
    }
    let few = plan_with(cx, appending)?;
    let entries = few.entries();
    let is_accepted = few.append_only_breaches.is_empty()
        && entries
            .iter()
            .all(|entry| entry.is("append-only") && is_valid_node(cx, &entry.node));
    if !is_accepted || few.jobs.is_empty() {
        return None;
    }
    Some(format!(
        "{} instead of {}",
        size(cx, &few),
        size(cx, &plan_with(cx, whole)?)
    ))
}

/// Set-up compares rows, and does not look inside the files that they run.
fn only_grows(cx: &Context, reach: &Reach) -> bool {
    let Some(before) = &reach.before else {
        return false;
    };
    let points = |config| {
        expand::rows(config)
            .iter()
            .map(|row| row.conc.len())
            .sum::<usize>()
    };
    let is_edited = |path: &str| cx.change.base.is_file(path) && cx.comparison.is_material(path);
    points(&reach.config) > points(before)
        && !reach.touches.iter().any(|touch| is_edited(&touch.path))
        && cx
            .comparison
            .first_altered(expand::rows(&reach.config))
            .is_none()
}

/// The plan of the head with another changelog.
fn plan_with(cx: &Context, changelog: &str) -> Option<Plan> {
    let head = &cx.change.head;
    let old = head.file(cx.head.project.layout.changelog.as_deref()?)?;
    let entry = Entry {
        id: head.store.add(changelog),
        ..old.clone()
    };
    let edited = head.edited(
        &head.name,
        BTreeMap::from([(old.path.clone(), Some(entry))]),
    );
    Some(Plan::new(&Comparison::carried_over(
        cx.comparison.base.clone(),
        made(edited),
        cx.comparison,
    )))
}

fn size(cx: &Context, plan: &Plan) -> String {
    let jobs = words::count(plan.jobs.len(), "job");
    let hours: f64 = plan
        .jobs
        .iter()
        .filter_map(|row| Job::new(cx.head, row).gpu_hours())
        .sum();
    if hours > 0.0 {
        format!("{jobs} ({hours:.0} GPU-hours)")
    } else {
        jobs
    }
}

/// Whether this revision's schema takes an entry, since older ones lack some of the fields.
pub(super) fn is_valid(cx: &Context, entry: &str) -> bool {
    yaml::parse(entry).is_ok_and(|document| is_valid_node(cx, &document.root))
}

fn is_valid_node(cx: &Context, entry: &yaml::Node) -> bool {
    cx.head
        .project
        .schema()
        .validate(upstream::ENTRY, entry, &|_| false)
        .is_empty()
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Fixes;
    use crate::testing::{Repo, fixed, review};

    const RULE: &str = "append-only-possible";

    #[test]
    fn a_change_that_only_adds_points_is_told_what_it_could_save() {
        let base = Repo::launchers();
        let head = base
            .edit(NVIDIA, "[128, 256]", "[128, 256, 512]")
            .entry(KEY);
        let report = review(&base, &head);
        assert!(
            report
                .only(RULE)
                .message
                .ends_with(&format!("1 job instead of {} jobs", report.jobs.len()))
        );
        let after = review(&base, &fixed(&base, &head, Fixes::All));
        assert_eq!((after.jobs.len(), after.findings.len()), (1, 0));
    }

    #[test]
    fn any_other_change_runs_the_whole_curve() {
        let base = Repo::launchers();
        let grown = base.edit(NVIDIA, "[128, 256]", "[128, 256, 512]");
        for head in [
            base.clone(),
            base.edit(NVIDIA, "[128, 256]", "[128, 384, 512]"),
            grown.edit(NVIDIA, "v0.5.9", "v0.5.10"),
            grown.edit(
                "benchmarks/single_node/heron_fp8_h200.sh",
                "\n\n",
                "\npip install other-kernels\n\n",
            ),
        ] {
            review(&base, &head.entry(KEY)).assert_quiet(RULE);
        }
    }
}
