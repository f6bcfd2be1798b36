use super::{of_form, rewrite};
use crate::rules::{Context, Finding, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogNotAppended.into_str(),
        summary: "A new entry stands before an old one",
        explanation: "The merge script takes new entries only at the end of the file. Set-up does not look at their position, \
            unless git's diff cuts across two entries, which leaves it added lines that it cannot read. This usually \
            follows a merge of the base branch.",
        example: "+- config-keys: [heron-fp8-h200-sglang]  # above an old entry\n+  ...\n+\n - config-keys: [heron-fp8-mi355x-vllm]",
    },
    scope: Scope::Change,
    works_on_hunks: true,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    if additions.adds_conflict() {
        return;
    }
    let blocks: Vec<_> = additions.new_blocks().collect();
    let mut title = Some("move the new entries to the end");
    for run in blocks.chunk_by(|a, b| a.end == b.start) {
        let first = run[0].start;
        let next = run[run.len() - 1].end;
        if next < additions.new.count() {
            let (severity, effect) = of_form(cx);
            let finding = Finding::new(
                severity,
                effect,
                "position",
                additions.at(first),
                "this new entry is not at the end of the changelog",
            );
            out.report(
                finding
                    .related(additions.at(next), "an old entry follows it")
                    .fix(
                        title
                            .take()
                            .and_then(|title| rewrite::fix(additions, title)),
                    ),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{LINK, Repo, fixed, review};
    use crate::{Effect, Fixes};

    #[test]
    fn an_entry_among_the_old_ones_is_moved_to_the_end() {
        let base = Repo::launchers();
        let entry = format!(
            "- config-keys:\n    - \"{KEY}\"\n  description:\n    - \"Retune the server\"\n  pr-link: {LINK}\n\n"
        );
        let head = base.edit(CHANGELOG, "pull/17\n\n", &format!("pull/17\n\n{entry}"));
        let report = review(&base, &head);
        assert_eq!(
            (
                report.only("changelog-not-appended").effect,
                report.findings.len()
            ),
            (Effect::Merge, 1)
        );
        assert_eq!(
            fixed(&base, &head, Fixes::Safe).text(CHANGELOG),
            base.entry(KEY).text(CHANGELOG)
        );
    }
}
