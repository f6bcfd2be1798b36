use crate::change::merge::{Conflict, ConflictKind};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::MergeConflict.into_str(),
        summary: "A file other than the changelog conflicts with the base branch",
        explanation: "GitHub starts no workflow for a PR that conflicts, and cannot merge it. The rest of the merge is \
            still reviewed, with the head's lines wherever the two sides conflict. The changelog's conflict is \
            `changelog-behind-base`.",
        example: "+  image: lmsysorg/sglang:v0.5.10-cu130  # and main has since set v0.5.11 on this line",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let Some(merged) = &cx.change.merged else {
        return;
    };
    let mut conflicts: Vec<&Conflict> = merged.open_conflicts().collect();
    conflicts.sort_by_key(|conflict| conflict.place.revision.is_some());
    let Some((first, others)) = conflicts.split_first() else {
        return;
    };
    let message = if others.is_empty() {
        format!(
            "`{}` conflicts with the base branch: {}",
            first.place.path,
            reason(first)
        )
    } else {
        let paths = words::quoted(conflicts.iter().map(|conflict| &conflict.place.path));
        format!(
            "{} files conflict with the base branch: {paths}",
            conflicts.len()
        )
    };
    let mut finding = Finding::warning(Effect::Setup, "conflict", first.place.clone(), message)
        .help("merge the base branch, and resolve the conflicts");
    for conflict in others {
        finding = finding.related(conflict.place.clone(), reason(conflict));
    }
    out.report(finding);
}

fn reason(conflict: &Conflict) -> &'static str {
    match conflict.kind {
        ConflictKind::BothEdit | ConflictKind::Changelog => "both change the same lines",
        ConflictKind::RemovedAtTip => "this PR edits a file that the base branch has removed",
        ConflictKind::RemovedAtHead => "this PR removes a file that the base branch has edited",
    }
}
