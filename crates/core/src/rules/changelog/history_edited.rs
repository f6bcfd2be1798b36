use super::{at_merge, of_form, rewrite};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogHistoryEdited.into_str(),
        summary: "The change alters the changelog's old entries",
        explanation: "The changelog only grows. Set-up refuses a diff that removes or rewrites any non-blank line, and the \
            merge script wants the base's bytes to be an exact prefix of the new file. To run an old entry's keys again, \
            append a new entry.",
        example: "-  pr-link: https://github.com/SemiAnalysisAI/InferenceX/pull/11\n\
            +  pr-link: https://github.com/SemiAnalysisAI/InferenceX/pull/42  # an old entry's link",
    },
    scope: Scope::Change,
    works_on_hunks: true,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let removed: Vec<(usize, usize)> = additions.removed_lines().collect();
    let inserted = rewrite::insertions(additions);
    let finding = if let Some(&(line, at)) = removed.first() {
        let old = additions.old.line(line);
        let new = additions.new.line(at);
        let message = if !old.ends_with('\n') && new.trim_end() == old {
            "the base's changelog lacks its final newline, so git shows its last line as removed, which set-up refuses".to_owned()
        } else if old.trim() == new.trim() {
            format!(
                "the change alters the white space or line ending of {}",
                words::count(removed.len(), "old line")
            )
        } else {
            format!(
                "the change removes or rewrites {}, starting with `{}`",
                words::count(removed.len(), "old line"),
                words::clipped(old)
            )
        };
        let others = removed.chunk_by(|a, b| a.1 == b.1).skip(1).take(10);
        others.fold(
            Finding::error(Effect::Setup, "removed", additions.at(at), message),
            |finding, lines| {
                finding.related(
                    additions.at(lines[0].1),
                    format!(
                        "`{}` stood here",
                        words::clipped(additions.old.line(lines[0].0))
                    ),
                )
            },
        )
    } else if additions
        .as_added
        .as_ref()
        .is_ok_and(|added| added.root.is_null())
    {
        // With no entry added either, that is the finding.
        return;
    } else if let Some(&line) = inserted.first()
        && !additions.adds_conflict()
    {
        let (severity, effect) = of_form(cx);
        Finding::new(
            severity,
            effect,
            "inserted",
            additions.at(line),
            format!(
                "the change adds {} to an old entry",
                words::count(inserted.len(), "line")
            ),
        )
    } else if let Some(line) = blank_edit(additions) {
        let (severity, effect) = at_merge(cx);
        Finding::new(
            severity,
            effect,
            "blank",
            additions.at(line),
            "the change alters blank lines among the old entries",
        )
    } else {
        return;
    };
    let help = "leave the old entries byte for byte as the base has them, and append what is new";
    out.report(
        finding
            .help(help)
            .fix(rewrite::fix(additions, "restore the old entries")),
    );
}

/// Where old bytes differ although every new entry is at the end.
fn blank_edit(additions: &crate::plan::Additions) -> Option<usize> {
    let first_new = additions.new_blocks().next()?.start;
    let new_lines: usize = additions
        .blocks
        .iter()
        .filter(|block| block.new)
        .map(|block| block.lines.len())
        .sum();
    let appended = first_new + new_lines == additions.new.count();
    if !appended || additions.new.text.starts_with(&*additions.old.text) {
        return None;
    }
    Some(additions.replacements.first()?.new.start)
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, fixed, review};
    use crate::{Effect, Fixes};

    const RULE: &str = "changelog-history-edited";

    #[test]
    fn a_rewritten_line_fails_set_up_and_the_new_entry_is_still_planned() {
        let base = Repo::launchers();
        let head = base.edit(CHANGELOG, "pull/17", "pull/18").entry(KEY);
        let report = review(&base, &head);
        let finding = report.only(RULE);
        assert_eq!(
            (finding.effect, finding.place.line),
            (Effect::Setup, head.line_of(CHANGELOG, "pull/18"))
        );
        assert_eq!((report.findings.len(), report.jobs.is_empty()), (1, false));
        assert_eq!(
            fixed(&base, &head, Fixes::Safe).text(CHANGELOG),
            head.text(CHANGELOG)
        );
        assert_eq!(
            fixed(&base, &head, Fixes::All).text(CHANGELOG),
            base.entry(KEY).text(CHANGELOG)
        );
    }

    #[test]
    fn a_line_added_to_an_old_entry_garbles_the_added_lines() {
        let base = Repo::launchers();
        let head = base
            .edit(CHANGELOG, "vLLM\"\n", "vLLM\"\n    - \"More\"\n")
            .entry(KEY);
        assert_eq!(review(&base, &head).only(RULE).effect, Effect::Setup);
    }

    #[test]
    fn a_lost_blank_line_stops_only_the_merge_and_is_restored() {
        let base = Repo::launchers();
        let head = base.edit(CHANGELOG, "\n\n", "\n").entry(KEY);
        assert_eq!(review(&base, &head).only(RULE).effect, Effect::Merge);
        assert_eq!(
            fixed(&base, &head, Fixes::Safe).text(CHANGELOG),
            base.entry(KEY).text(CHANGELOG)
        );
    }
}
