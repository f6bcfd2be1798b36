use std::collections::HashSet;

use sweepcheck_shell::{Oddity, OddityKind};

use super::subjects::{self, Written, line_range};
use crate::resolve::launcher::{self, place};
use crate::rules::{
    Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};
use crate::{Place, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ShellBrokenContinuation.into_str(),
        summary: "A command that runs over several lines is cut short",
        explanation: "A line goes on only if a backslash is its very last character. A blank after the \
            backslash, a comment between two lines or a forgotten backslash ends the command there. A server \
            then starts without the rest of its flags, and often in the foreground, where it holds the node \
            until the job times out. In an array, a blank after a backslash adds a blank argument.\n\n\
            Here-documents and strings are left alone, and so are comments and lines with no backslash in an \
            array, and a comment that nothing of the command follows.",
        example: "vllm serve \"$MODEL\" \\\n    # graphs fail on this image  <- the command ends here\n    --enforce-eager &",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    // The lines that start with the rest of a command whose break has been reported.
    let mut explained = HashSet::new();
    for script in subjects::written(cx) {
        let (Some(Ok(parsed)), Some(text)) = (
            launcher::parsed(cx.snapshot(), &script.path),
            cx.snapshot().text(&script.path),
        ) else {
            continue;
        };
        let source = ScriptText {
            script: &script,
            lines: text.lines().collect(),
            text: &text,
        };
        for oddity in parsed.oddities().iter().take(MOST_IN_A_FILE) {
            let is_explained = explained.contains(&Place::line(script.path.clone(), oddity.line));
            let Some((finding, rest)) = source.finding(oddity, is_explained) else {
                continue;
            };
            explained.insert(Place::line(script.path.clone(), rest));
            out.report(script.blame(finding));
        }
    }
    for followed in subjects::followed(cx) {
        for (event, command) in followed.run.transcript.commands() {
            let name = &command.argv[0];
            let at = place(&event.place);
            if name.certain
                && name.text.known_prefix().starts_with("--")
                && !explained.contains(&at)
                && !subjects::line_at(cx, &at).trim_start().starts_with('-')
            {
                let message = format!(
                    "this line expands to `{}`, which Bash runs as a command of its own",
                    name.text
                );
                let finding = Finding::error(
                    Effect::Job,
                    format!("{} {}", at.path, name.text),
                    at,
                    message,
                );
                out.report(followed.blame(finding.help("end the line before it with a backslash")));
            }
        }
    }
}

const MOST_IN_A_FILE: usize = 100;

struct ScriptText<'a> {
    script: &'a Written,
    text: &'a str,
    lines: Vec<&'a str>,
}

impl ScriptText<'_> {
    fn line(&self, number: u32) -> &str {
        self.lines
            .get(number as usize - 1)
            .map_or("", |line| line.trim())
    }

    fn is_code(&self, number: u32) -> bool {
        !self.line(number).is_empty() && !self.line(number).starts_with('#')
    }

    fn error(&self, line: u32, message: String) -> Finding {
        let path = &self.script.path;
        Finding::error(
            self.script.effect(),
            format!("{path} {}", self.line(line)),
            Place::line(path.clone(), line),
            message,
        )
    }

    /// The finding, and the line on which the rest of the command stands.
    fn finding(&self, oddity: &Oddity, is_explained: bool) -> Option<(Finding, u32)> {
        let line = oddity.line;
        let next = (line + 1..=self.lines.len() as u32)
            .find(|number| self.is_code(*number))
            .unwrap_or(line);
        match &oddity.kind {
            OddityKind::BlankAfterBackslash => Some((self.blank(line), next)),
            OddityKind::CommentInContinuation
                if next > line && self.line(next).starts_with(['-', '>', '$', '"']) =>
            {
                let lost = words::clipped(self.line(next).trim_end_matches(['\\', ' ']));
                let message = format!(
                    "this comment ends the command, which loses `{lost}` and whatever follows it"
                );
                Some((
                    self.error(line, message).help(
                        "move the comment above the command, or gather the flags in an array",
                    ),
                    next,
                ))
            }
            OddityKind::ArgumentAsCommand(word) if !is_explained => {
                Some((self.unjoined(line, word)?, line))
            }
            _ => None,
        }
    }

    fn blank(&self, line: u32) -> Finding {
        let message = "this backslash escapes a blank and not the end of the line, so it adds a blank argument and continues nothing";
        let range = line_range(self.text, line);
        let code = self.text[range.clone()].trim_end();
        let finding = self
            .error(line, message.into())
            .help("make the backslash the last character of its line");
        if !code.ends_with('\\') {
            return finding;
        }
        let edit = Edit::new(&self.script.path, range.start + code.len()..range.end, "");
        finding.fix(Fix::safe(
            "Remove the blanks after the backslash",
            vec![edit],
        ))
    }

    fn unjoined(&self, line: u32, word: &str) -> Option<Finding> {
        // Within a line it is a command that was meant, such as a function of another file.
        if !self.line(line).starts_with(word) {
            return None;
        }
        let before = (1..line).rfind(|number| self.is_code(*number))?;
        let is_continued = |number| self.line(number).ends_with('\\');
        let follows_list = before + 1 == line && before > 1 && is_continued(before - 1);
        if word.starts_with(char::is_alphabetic) && !follows_list {
            return None;
        }
        let message = format!(
            "Bash takes `{}` for a command of its own, since the command above has already ended",
            words::clipped(word)
        );
        let mut finding = self.error(line, message).related(
            Place::line(self.script.path.clone(), before),
            "it ends here",
        );
        // A name that drops off a list fails the job only under `set -e`.
        if word.starts_with(char::is_alphabetic) {
            finding.severity = Severity::Warning;
        }
        if before + 1 < line {
            return Some(
                finding.help("leave no blank line or comment between the lines of one command"),
            );
        }
        let finding = finding.help("end the line before it with a backslash");
        if self.line(before).contains('#') || self.line(before).ends_with('&') {
            return Some(finding);
        }
        let end = line_range(self.text, before).end;
        let edit = Edit::new(&self.script.path, end..end, " \\");
        Some(finding.fix(Fix::offered("Continue the line", vec![edit])))
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Fixes;
    use crate::testing::{Repo, fixed, review};

    const ID: &str = "shell-broken-continuation";
    const PORT: &str = "    --port \"$PORT\" \\\n";

    #[test]
    fn a_blank_after_a_backslash_is_one_finding_with_a_safe_fix() {
        let base = Repo::launchers();
        let head = base.edit(PLAIN, PORT, "    --port \"$PORT\" \\ \n");
        assert_eq!(
            review(&base, &head).only(ID).place.line,
            head.line_of(PLAIN, "--port")
        );
        assert_eq!(
            fixed(&base, &head, Fixes::Safe).text(PLAIN),
            base.text(PLAIN)
        );
    }

    #[test]
    fn comments_and_missing_backslashes_cut_the_command() {
        let base = Repo::launchers();
        for (broken, blamed) in [
            ("    --port \"$PORT\" \\\n    # why\n", "# why"),
            ("    --port \"$PORT\"\n", "--tensor-parallel-size"),
            (
                "    --port \"$PORT\"\n    ${EXTRA:---metrics} \\\n",
                "EXTRA",
            ),
        ] {
            let head = base.edit(PLAIN, PORT, broken);
            assert_eq!(
                review(&base, &head).only(ID).place.line,
                head.line_of(PLAIN, blamed),
                "{broken}"
            );
        }
    }

    #[test]
    fn a_name_cut_off_from_its_list_is_reported() {
        let base = Repo::launchers();
        let head = base.edit(PLAIN, "MODEL TP CONC ISL OSL", "\\\n  MODEL\n  TP");
        assert!(review(&base, &head).only(ID).message.contains("`TP`"));
    }

    #[test]
    fn arrays_strings_and_closing_comments_are_left_alone() {
        let base = Repo::launchers();
        let text = "A=(\n  --a \\\n  # why\n  --b\n)\necho 'a \\ \n--b'\nls -l \\\n  # -a\n\nls\n";
        review(&base, &base.append(PLAIN, text)).assert_quiet(ID);
    }
}
