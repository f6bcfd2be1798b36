//! Sets what the rules say of the test merge beside what they say of the head.

use super::{Context, Finding, Output, RuleId, Severity};
use crate::change::merge::Merged;
use crate::{Place, Trace};

/// Set-up and the merge script read the changelog's bytes at the head, so for these rules the test
/// merge's changelog, which is tidy, proves nothing.
const OF_FORM: [RuleId; 9] = [
    RuleId::ChangelogBehindBase,
    RuleId::ChangelogHistoryEdited,
    RuleId::ChangelogNotAppended,
    RuleId::ChangelogSchemaViolation,
    RuleId::ChangelogWhitespace,
    RuleId::ConflictMarkers,
    RuleId::MergeConflict,
    RuleId::YamlDuplicateKey,
    RuleId::YamlSyntaxError,
];

/// Adds what only the merge breaks, and takes away what it mends. `cx` is the head's.
pub(crate) fn reconcile(cx: &Context, at_head: &mut Output, mut in_merge: Output) {
    let Some(merged) = &cx.change.merged else {
        return;
    };
    for finding in in_merge.findings.iter_mut().chain(&mut in_merge.settled) {
        merged.relocate(&mut finding.place);
        for trace in &mut finding.related {
            merged.relocate(&mut trace.place);
        }
    }
    let changelog = cx.head.project.layout.changelog.as_deref();
    let is_of_form = |finding: &Finding| {
        changelog == Some(&*finding.place.path) && OF_FORM.iter().any(|rule| finding.is_of(*rule))
    };
    // An unsettled conflict can be settled in many ways, so the merge is then only a guide.
    let is_exact = merged
        .open_conflicts()
        .all(|conflict| conflict.place.path.ends_with(".md"));

    let mut broken = Vec::new();
    for finding in &in_merge.findings {
        let is_of_own_key = finding.config_keys.iter().any(|key| cx.is_direct(key));
        if finding.severity != Severity::Note
            && !is_of_form(finding)
            && !has(at_head, finding)
            && (is_exact || is_of_own_key)
        {
            broken.push(only_in_merge(cx, merged, finding.clone()));
        }
    }
    if is_exact {
        at_head.findings.retain(|finding| {
            is_of_form(finding) || finding.is_of(RuleId::MergeConflict) || has(&in_merge, finding)
        });
        at_head.not_checked.extend(in_merge.not_checked);
    }
    at_head.findings.extend(broken);
    at_head.verified.retain(|holds| {
        in_merge
            .verified
            .iter()
            .any(|also| also.rule == holds.rule && also.key == holds.key)
    });
}

/// A fingerprint can hold a path or a value that the base branch has changed, so likeness counts too.
fn has(output: &Output, finding: &Finding) -> bool {
    let is_alike = |other: &Finding| {
        let shares_a_key = other
            .config_keys
            .iter()
            .any(|key| finding.config_keys.contains(key));
        other.rule == finding.rule
            && other.severity == finding.severity
            && (other.place == finding.place || shares_a_key)
    };
    let mut all = output.findings.iter().chain(&output.settled);
    all.any(|other| other.fingerprint == finding.fingerprint)
        || output.findings.iter().any(is_alike)
}

fn only_in_merge(cx: &Context, merged: &Merged, mut finding: Finding) -> Finding {
    finding.only_in_merge = true;
    finding.message = format!("once merged with the base branch, {}", finding.message);
    // Its edits are to files that the head does not have in that form.
    finding.fix = None;
    let mut places =
        std::iter::once(&finding.place).chain(finding.related.iter().map(|trace| &trace.place));
    if places.any(|place| merged.is_in_conflict(&place.path)) {
        finding.severity = Severity::Warning;
    }
    if finding.place.revision.is_some()
        && let Some(own) = place_at_head(cx, &finding)
    {
        finding.related.retain(|trace| trace.place != own);
        let at_tip = std::mem::replace(&mut finding.place, own);
        finding
            .related
            .insert(0, Trace::new(at_tip, "on the base branch"));
    }
    finding
}

fn place_at_head(cx: &Context, finding: &Finding) -> Option<Place> {
    if let Some(trace) = finding
        .related
        .iter()
        .find(|trace| trace.place.revision.is_none())
    {
        return Some(trace.place.clone());
    }
    let masters = cx.head.project.masters();
    finding
        .config_keys
        .iter()
        .find_map(|key| Some(masters.get(key)?.place.clone()))
}
