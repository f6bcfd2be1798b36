use sweepcheck_shell::{OddityKind, ParseError};

use super::subjects::{self, Written};
use crate::Place;
use crate::resolve::launcher;
use crate::rules::{Context, Finding, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ShellSyntaxError.into_str(),
        summary: "Bash would refuse a script",
        explanation: "Nothing upstream parses a script before a runner has been allocated for it. Bash then \
            runs it up to the mistake and stops. A here-document whose delimiter never comes is reported too: \
            Bash accepts it, and takes the rest of the file as its text.\n\n\
            Valid Bash that sweepcheck's parser lacks, such as `select`, is listed as not checked.",
        example: "case \"$KV_OFFLOAD_BACKEND\" in\n    \"\") ARGS=()  # `;;` is missing\n    lmcache) ARGS=(--lmcache) ;;\nesac",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    for script in subjects::written(cx) {
        let text = cx.snapshot().text(&script.path).unwrap_or_default();
        if text.lines().next().is_some_and(|line| line.contains('\0')) {
            let message = "Bash refuses this script as a binary file: its first line has NUL bytes, as UTF-16 text has";
            let finding = Finding::error(
                script.effect(),
                &*script.path,
                Place::file(script.path.clone()),
                message,
            );
            out.report(script.blame(finding.help("save the file as UTF-8")));
            continue;
        }
        let interpreter = text.lines().next().filter(|line| line.starts_with("#!"));
        if interpreter.is_some_and(|line| {
            !line.contains("bash") && !line.contains("/sh") && !line.contains(" sh")
        }) {
            continue;
        }
        match launcher::parsed(cx.snapshot(), &script.path) {
            None => {}
            // Another rule reports a conflict, which is the cause.
            Some(Err(_)) if text.contains("\n<<<<<<< ") => {}
            Some(Err(error)) if error.refused => {
                out.report(script.blame(refusal(&script, &error, &text)))
            }
            Some(Err(error)) => out.skip(format!("what `{}` does", script.path), error.to_string()),
            Some(Ok(parsed)) => {
                for oddity in parsed.oddities() {
                    let OddityKind::UnendedHeredoc(delimiter) = &oddity.kind else {
                        continue;
                    };
                    let message = format!(
                        "no line ends this here-document with `{delimiter}`, so the rest of the script never runs"
                    );
                    let place = Place::line(script.path.clone(), oddity.line);
                    let finding = Finding::error(
                        script.effect(),
                        format!("{} <<{delimiter}", script.path),
                        place,
                        message,
                    );
                    out.report(script.blame(finding.help(format!(
                        "put `{delimiter}` alone on a line, with no blanks around it"
                    ))));
                }
            }
        }
    }
}

fn refusal(script: &Written, error: &ParseError, text: &str) -> Finding {
    let place = Place::line(script.path.clone(), error.line);
    let finding = Finding::error(
        script.effect(),
        &*script.path,
        place,
        format!("Bash refuses this script: {}", error.message),
    );
    if text.contains("\r\n") {
        finding.help("save the file with LF line ends: Bash takes a CR as part of a word")
    } else if error.unended_arm {
        finding.help("end the arm before this one with `;;`")
    } else {
        finding.help(format!(
            "`bash -n {}` shows the same without running it",
            script.path
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    const ID: &str = "shell-syntax-error";

    #[test]
    fn an_unclosed_if_is_reported_where_it_opens_and_causes_nothing_else() {
        let base = Repo::launchers();
        let head = base
            .edit(PLAIN, "    run_eval\nfi", "    run_eval")
            .entry(PLAIN_KEY);
        let report = review(&base, &head);
        assert_eq!(report.only(ID).place.line, head.line_of(PLAIN, "if [["));
        assert_eq!(report.findings.len(), 1);
    }

    #[test]
    fn an_indented_delimiter_swallows_the_script() {
        let base = Repo::launchers();
        let head = base.edit(
            PLAIN,
            "python3 -m",
            "cat > a.yml <<END\na: 1\n  END\npython3 -m",
        );
        assert!(review(&base, &head).only(ID).message.contains("`END`"));
    }

    #[test]
    fn a_script_in_utf16_is_refused() {
        let base = Repo::launchers();
        let wide: String = base.text(PLAIN).chars().flat_map(|c| [c, '\0']).collect();
        let report = review(&base, &base.write(PLAIN, &wide).entry(PLAIN_KEY));
        assert!(report.only(ID).message.contains("UTF-16") && report.only(ID).place.whole_file);
    }

    #[test]
    fn valid_bash_beyond_the_parser_is_not_checked() {
        let base = Repo::launchers();
        let report = review(&base, &base.append(PLAIN, "select a in b; do :; done\n"));
        report.assert_quiet(ID);
        assert!(
            report
                .not_checked
                .iter()
                .any(|gap| gap.why.contains("`select`"))
        );
    }
}
