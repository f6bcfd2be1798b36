//! Runs the rules, keeps what the change introduces, and makes one finding of each cause.

use std::collections::HashSet;
use std::hash::Hasher;

use fnv::FnvHasher;
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::anchor::anchor;
use super::{Context, Effect, Finding, NotChecked, Output, Rule, Scope, follow_on, preexisting};
use crate::Trace;
use crate::store::{HIDDEN_LINK, Memo};

/// What each rule has said in one context, by the rule's id.
pub(crate) type Outputs = Memo<&'static str, Output>;

pub(crate) fn run(cx: &Context, outputs: &Outputs) -> Output {
    let mut all = Output::default();
    for rule in super::all().filter(|rule| rule.works_on_hunks || !cx.change.hunks_only) {
        let output = outputs.get(cx.project().store(), rule.info.id, || judge(rule, cx));
        all.findings.extend(output.findings);
        all.settled.extend(output.settled);
        all.verified.extend(output.verified);
        all.leads.extend(output.leads);
        all.not_checked.extend(output.not_checked);
    }
    if cx.change.hunks_only {
        let skipped: Vec<_> = super::all()
            .filter(|rule| !rule.works_on_hunks)
            .map(|rule| format!("`{}`", rule.info.id))
            .collect();
        all.not_checked.push(NotChecked::new(
            format!("the rules {}", skipped.join(", ")),
            "they need whole files, and the diff has no base",
        ));
    }
    follow_on::drop(&mut all);
    rank(&mut all.findings);
    all
}

pub(super) fn rank(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| {
        (
            finding.severity,
            finding.preexisting,
            finding.effect,
            finding.place.clone(),
        )
    });
}

/// What the rule says of this change, without the old faults that don't concern it.
fn judge(rule: &Rule, cx: &Context) -> Output {
    let mut output = check(rule, cx);
    let is_unproven = |finding: &mut Finding| {
        finding
            .absent
            .as_ref()
            .is_some_and(|path| cx.snapshot().may_hide(path))
    };
    let unproven: Vec<Finding> = output.findings.extract_if(.., is_unproven).collect();
    for path in unproven.into_iter().filter_map(|finding| finding.absent) {
        output.skip(format!("whether `{path}` exists"), HIDDEN_LINK);
    }
    if rule.scope == Scope::Side && !output.findings.is_empty() {
        preexisting::mark(cx, &mut output.findings, |cx| check(rule, cx));
    }
    for finding in &mut output.findings {
        super::outside::srt_slurm::bring_home(cx, finding);
    }
    let is_settled =
        |finding: &mut Finding| finding.preexisting && !preexisting::still_matters(cx, finding);
    let settled = output.findings.extract_if(.., is_settled).collect();
    for finding in &mut output.findings {
        anchor(cx, finding);
    }
    Output {
        settled,
        findings: merge(output.findings),
        ..output
    }
}

fn check(rule: &Rule, cx: &Context) -> Output {
    let mut output = Output {
        rule: rule.info.id,
        ..Output::default()
    };
    (rule.check)(cx, &mut output);
    output
}

pub(super) fn merge(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| (finding.preexisting, finding.severity));
    let mut by_cause: IndexMap<(Effect, String), Finding> = IndexMap::new();
    for mut finding in findings {
        let cause = finding
            .cause
            .clone()
            .unwrap_or_else(|| finding.subject.clone());
        finding.fingerprint = fingerprint(&[&finding.rule, &cause]);
        match by_cause.entry((finding.effect, cause)) {
            Entry::Occupied(first) => absorb(first.into_mut(), finding),
            Entry::Vacant(slot) => drop(slot.insert(finding)),
        }
    }
    let mut merged: Vec<Finding> = by_cause.into_values().collect();
    for finding in &mut merged {
        finding.config_keys.sort();
        finding.config_keys.dedup();
        let mut seen = HashSet::from([finding.place.clone()]);
        finding
            .related
            .retain(|trace| seen.insert(trace.place.clone()));
        if let Some(fix) = &mut finding.fix {
            fix.edits
                .sort_by_key(|edit| (edit.path.clone(), edit.range.start));
            fix.edits.dedup();
        }
    }
    merged
}

fn absorb(first: &mut Finding, other: Finding) {
    let message = if other.message == first.message {
        "the same here".to_owned()
    } else {
        other.message
    };
    first.related.push(Trace::new(other.place, message));
    first.related.extend(other.related);
    first.config_keys.extend(other.config_keys);
    if let (Some(fix), Some(more)) = (&mut first.fix, other.fix) {
        fix.safe &= more.safe;
        fix.edits.extend(more.edits);
    }
}

/// FNV-1a: the value must be the same on every platform and in every release.
pub(crate) fn fingerprint(parts: &[&str]) -> String {
    let mut hasher = FnvHasher::default();
    for part in parts {
        hasher.write(part.as_bytes());
        hasher.write(&[0]);
    }
    format!("{:016x}", hasher.finish())
}
