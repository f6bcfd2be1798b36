use std::collections::HashSet;

use super::{at_merge, rewrite};
use crate::plan::Additions;
use crate::project::Generation;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogWhitespace.into_str(),
        summary: "A separator line, the final newline, a tab or a carriage return is wrong",
        explanation: "Set-up refuses a changelog that does not end with a newline. The merge script also wants exactly one \
            empty line before each new entry, `- config-keys:` as its first line, no empty line at the end, and no tab, \
            carriage return or other control character.",
        example: "   pr-link: https://github.com/SemiAnalysisAI/InferenceX/pull/31\n+- config-keys:  # no empty line above",
    },
    scope: Scope::Change,
    works_on_hunks: true,
    check,
};

const CHARACTERS: [(&[char], &str); 3] = [
    (&['\r'], "a carriage return"),
    (&['\t'], "a tab"),
    (
        &['\0', '\u{85}', '\u{2028}', '\u{2029}'],
        "a control character",
    ),
];

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let file = &additions.new;
    let mut fixed = HashSet::new();
    let mut report = |(severity, effect), line: usize, message: &str, title: Option<&str>| {
        let fix = match title {
            Some(title) if fixed.insert(message.to_owned()) => {
                rewrite::fix(additions, title).filter(|fix| fix.safe)
            }
            _ => None,
        };
        out.report(Finding::new(severity, effect, message, additions.at(line), message).fix(fix));
    };
    if !file.text.ends_with('\n') {
        let weight = if checks_final_newline(cx) {
            (Severity::Error, Effect::Setup)
        } else {
            at_merge(cx)
        };
        report(
            weight,
            file.count(),
            "the changelog does not end with a newline",
            Some("end the file with a newline"),
        );
    }
    if cx
        .change
        .head
        .file(&additions.path)
        .and_then(|entry| cx.change.head.blob(entry))
        .is_some_and(|blob| !blob.exact)
    {
        let line = file.line_at(file.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        report(
            (Severity::Error, Effect::Setup),
            line,
            "the changelog is not UTF-8",
            None,
        );
    }
    for (characters, name) in CHARACTERS {
        if let Some(line) = additions
            .added_lines()
            .find(|line| file.line(*line).contains(characters))
        {
            report(
                at_merge(cx),
                line,
                &format!("an added line holds {name}"),
                if characters == ['\r'] {
                    Some("end the lines with LF")
                } else {
                    None
                },
            );
        }
    }
    if additions.is_garbled() {
        return;
    }
    // Where the old bytes are no prefix of the new, another rule has the cause.
    let appended = file.text.starts_with(&*additions.old.text);
    for (index, block) in additions
        .new_blocks()
        .enumerate()
        .filter(|(_, block)| block.start > 0 && appended)
    {
        let Some(message) = separator_fault(additions, block.start, index == 0) else {
            continue;
        };
        report(
            at_merge(cx),
            block.start,
            message,
            Some("put one empty line before each new entry"),
        );
    }
    for entry in additions
        .entries
        .iter()
        .filter(|entry| !entry.keys().is_empty())
    {
        let line = additions.place(&entry.node).line as usize - 1;
        if !file.line(line).starts_with("- config-keys:") {
            report(
                at_merge(cx),
                line,
                "this entry does not begin with `- config-keys:` in the first column",
                None,
            );
        }
    }
    let last = file.count().saturating_sub(1);
    if additions
        .new_blocks()
        .any(|block| block.end == file.count())
        && file.text.ends_with("\n\n")
    {
        report(
            at_merge(cx),
            last,
            "an empty line ends the changelog",
            Some("end the file after the last entry"),
        );
    }
}

/// Judged by bytes, as the merge script does: a line of blanks is not an empty line, and the
/// first new entry's separator is counted from the base's end, whatever that ends with.
fn separator_fault(additions: &Additions, line: usize, first: bool) -> Option<&'static str> {
    let file = &additions.new;
    let old = &*additions.old.text;
    let before = file
        .slice(line.saturating_sub(3)..line)
        .replace("\r\n", "\n");
    let sound = if first && let Some(gap) = file.text.get(old.len()..file.offset(line)) {
        let wanted = if old.ends_with("\n\n") { "" } else { "\n" };
        gap.replace("\r\n", "\n") == wanted
    } else {
        before.ends_with("\n\n") && !before.ends_with("\n\n\n")
    };
    if sound {
        return None;
    }
    match file.line(line - 1).trim_end_matches(['\r', '\n']) {
        "" => Some("more than one blank line stands before this entry"),
        blanks if blanks.trim().is_empty() => {
            Some("the line before this entry holds blanks, and must be empty")
        }
        _ => Some("no empty line separates this entry from the one before"),
    }
}

fn checks_final_newline(cx: &Context) -> bool {
    let workflow = || cx.change.head.text(".github/workflows/run-sweep.yml");
    cx.head.project.layout.generation > Generation::Scripts
        || workflow().is_none_or(|text| text.contains("validate_perf_changelog"))
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, fixed, review};
    use crate::{Effect, Fixes};

    const RULE: &str = "changelog-whitespace";

    #[test]
    fn each_slip_is_found_and_fixed() {
        let base = Repo::launchers();
        let right = base.entry(KEY);
        let added = right
            .text(CHANGELOG)
            .strip_prefix(base.text(CHANGELOG))
            .unwrap();
        for (wrong, effect) in [
            (added.trim_end().to_owned(), Effect::Setup),
            (added.trim_start().to_owned(), Effect::Merge),
            (format!("\n{added}"), Effect::Merge),
            (format!("  {added}"), Effect::Merge),
            (format!("{added}\n"), Effect::Merge),
            (added.replace('\n', "\r\n"), Effect::Merge),
        ] {
            let head = base.append(CHANGELOG, &wrong);
            assert_eq!(review(&base, &head).only(RULE).effect, effect, "{wrong:?}");
            assert_eq!(
                fixed(&base, &head, Fixes::Safe).text(CHANGELOG),
                right.text(CHANGELOG),
                "{wrong:?}"
            );
        }
    }

    #[test]
    fn a_base_that_ends_in_an_empty_line_needs_no_other() {
        let right = Repo::launchers().entry(KEY);
        review(&Repo::launchers().append(CHANGELOG, "\n"), &right).assert_quiet(RULE);
    }

    #[test]
    fn a_last_line_of_blanks_is_no_empty_line() {
        let base = Repo::launchers().append(CHANGELOG, "  \n");
        review(&base, &base.entry(KEY).append(CHANGELOG, "  \n")).assert_quiet(RULE);
    }

    #[test]
    fn a_revision_whose_workflow_does_not_check_the_newline_still_sweeps() {
        let base = Repo::launchers().edit(
            ".github/workflows/run-sweep.yml",
            "validate_perf_changelog",
            "other",
        );
        let head = base.write(CHANGELOG, base.entry(KEY).text(CHANGELOG).trim_end());
        assert_eq!(review(&base, &head).only(RULE).effect, Effect::Merge);
    }
}
