use std::collections::HashMap;

use sweepcheck_shell::{Event, EventKind, OddityKind, Text};

use super::subjects::{self, Followed};
use crate::resolve::launcher::{self, Flag, flags, place};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::{Place, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ShellDuplicateSetting.into_str(),
        summary: "A flag, an export or a branch is repeated, and one copy has no effect",
        explanation: "Engines keep the last of a repeated flag, Bash the last of two exports and the first of \
            two branches with one condition. The other copy misleads whoever reads or edits it. Copies that \
            disagree are a warning, and copies that agree a note.\n\n\
            A default that a branch or a later `+=` overrides is left alone, as are copies on branches that \
            exclude each other and flags that are meant to repeat.",
        example: "vllm serve \"$MODEL\" \\\n    --max-num-seqs 256 \\\n    --max-num-seqs 64  # 256 has no effect",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// Flags of which each copy adds something.
const CUMULATIVE: [&str; 6] = ["decode", "prefill", "middleware", "worker-urls", "header", "api-key"];

fn check(cx: &Context, out: &mut Output) {
    for script in
        subjects::written(cx).into_iter().filter(|script| cx.files.iter().any(|path| **path == *script.path))
    {
        let Some(Ok(parsed)) = launcher::parsed(cx.snapshot(), &script.path) else { continue };
        for oddity in parsed.oddities() {
            let OddityKind::RepeatedBranch { first } = oddity.kind else { continue };
            let at = Place::line(script.path.clone(), oddity.line);
            let subject = format!("{} {}", at.path, subjects::line_at(cx, &at).trim());
            let finding = Finding::warning(
                Effect::Hygiene,
                subject,
                at,
                "this repeats the condition of an earlier branch, so it is never chosen",
            );
            let finding = finding.related(Place::line(script.path.clone(), first), "this one is chosen");
            out.report(script.blame(finding.help("remove one of them, or tell them apart")));
        }
    }
    for followed in subjects::followed(cx) {
        for finding in repeated_flags(cx, &followed).into_iter().chain(repeated_exports(cx, &followed)) {
            out.report(followed.blame(finding));
        }
    }
}

/// A setting that is given twice.
fn twice(name: &str, (lost, first): (&Text, Place), (kept, last): (&Text, Place)) -> Finding {
    let subject = format!("{} {name}", first.path);
    let show = |text: &Text| words::clipped(&text.to_string());
    let (severity, message) = if lost == kept {
        (Severity::Note, format!("`{name}` is given twice, with the same value"))
    } else {
        (
            Severity::Warning,
            format!("`{name}` is given again further on, so `{}` replaces this `{}`", show(kept), show(lost)),
        )
    };
    Finding::new(severity, Effect::Hygiene, subject, first, message)
        .related(last, "this one counts")
        .help("keep the one that is meant")
}

/// Whether what stands at `last` always follows what stands at `first`, in one block of a script.
fn is_one_stretch(cx: &Context, first: &Place, last: &Place) -> bool {
    if first.path != last.path || first.line > last.line {
        return false;
    }
    let Some(text) = cx.snapshot().text(&first.path) else { return false };
    let lines = text.lines().take(last.line as usize).skip(first.line as usize - 1);
    let mut depth = 0;
    for line in lines.map(str::trim).filter(|line| !line.starts_with('#')) {
        let keywords = line.split(';').filter_map(|statement| statement.split_whitespace().next());
        for keyword in keywords {
            match keyword {
                "if" | "case" | "for" | "while" | "until" => depth += 1,
                "fi" | "esac" | "done" | "else" | "elif" | "}" if depth == 0 => return false,
                "fi" | "esac" | "done" => depth -= 1,
                _ => {}
            }
        }
        if depth == 0 && ["+=", "&&", "||", ";;"].iter().any(|mark| line.contains(mark)) {
            return false;
        }
    }
    depth == 0
}

/// Whether a command may be the reason for which a variable had its earlier value.
fn may_read_exports(event: &Event) -> bool {
    const DEAF: [&str; 9] =
        ["mkdir", "cat", "dirname", "seq", "tee", "rm", "nvidia-smi", "rocm-smi", "amd-smi"];
    matches!(&event.kind, EventKind::Command(command) if !DEAF.contains(&command.program()))
}

fn repeated_flags(cx: &Context, followed: &Followed) -> Vec<Finding> {
    let mut findings = Vec::new();
    for process in followed.run.processes().filter(|process| process.is_server()) {
        let mut seen: HashMap<String, Flag> = HashMap::new();
        let (_, flags) = flags(&process.command.argv[process.first..]);
        for flag in flags.filter(|flag| {
            flag.is_certain()
                && flag.word.text.known_prefix().len() > flag.name.len()
                && !CUMULATIVE.contains(&flag.name.as_str())
        }) {
            let name = format!("--{}", flag.name);
            let last = place(&flag.word.origin);
            let kept = flag.value().unwrap_or_default();
            let Some(earlier) = seen.insert(flag.name.replace('_', "-"), flag) else { continue };
            let first = place(&earlier.word.origin);
            let lost = earlier.value().unwrap_or_default();
            // A copy in the command itself that undoes what was prepared for it is no override by design.
            let undoes = last.path == process.event.place.file
                && first.line < process.event.place.line
                && process.event.place.line <= last.line;
            let comparable = lost == kept || lost.known().and(kept.known()).is_some();
            if comparable && (is_one_stretch(cx, &first, &last) || (undoes && lost != kept)) {
                findings.push(twice(&name, (&lost, first), (&kept, last)));
            }
        }
    }
    findings
}

fn repeated_exports(cx: &Context, followed: &Followed) -> Vec<Finding> {
    let events = &followed.run.transcript.events;
    let repeated = |(index, event): (usize, &Event)| {
        let EventKind::Assign { name, value, exported: true, unread: Some(unread) } = &event.kind else {
            return None;
        };
        let since = events[..index].iter().rev().take_while(|other| !may_read_exports(other));
        let lost = since.filter(|other| other.place == *unread).find_map(|other| match &other.kind {
            EventKind::Assign { name: own, value, exported: true, .. } if own == name => Some(value),
            _ => None,
        })?;
        let first = place(unread);
        let last = place(&event.place);
        let indent = |at: &Place| subjects::line_at(cx, at).chars().take_while(|c| c.is_whitespace()).count();
        let comparable = lost == value || (lost.known().is_some() && value.known().is_some());
        if first == last
            || !comparable
            || !is_one_stretch(cx, &first, &last)
            || indent(&first) != indent(&last)
        {
            return None;
        }
        Some(twice(name, (lost, first), (value, last)))
    };
    events.iter().enumerate().filter_map(repeated).collect()
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = "shell-duplicate-setting";

    #[test]
    fn the_copy_that_has_no_effect_is_reported() {
        let base = Repo::launchers();
        for (from, to, blamed, severity) in [
            ("    --ep-size", "    --mem-fraction-static 0.7 \\\n    --ep-size", "0.7", Severity::Warning),
            ("    --ep-size", "    --mem_fraction_static=0.85 \\\n    --ep-size", "=0.85", Severity::Note),
            ("python3 -m", "export A=1\nexport B=1\nexport A=2\npython3 -m", "A=1", Severity::Warning),
            (
                "python3 -m",
                "export A=1\nif true; then mkdir a; fi\nexport A=2\npython3 -m",
                "A=1",
                Severity::Warning,
            ),
            ("python3 -m", "case $TP in\n4) ;;\n8 | 4) ;;\nesac\npython3 -m", "8 | 4", Severity::Warning),
        ] {
            let head = base.edit(PLAIN, from, to);
            let report = review(&base, &head);
            assert_eq!(
                (report.only(ID).place.line, report.only(ID).severity),
                (head.line_of(PLAIN, blamed), severity),
                "{to}"
            );
        }
    }

    #[test]
    fn an_old_repeated_branch_is_not_laid_at_the_door_of_a_key_that_uses_the_launcher() {
        let base = Repo::launchers().append(LAUNCHER, "if [[ $A ]]; then :; elif [[ $A ]]; then :; fi\n");
        let head = base.edit("configs/nvidia-master.yaml", PLAIN_KEY, "heron-new");
        review(&base, &head.entry("heron-new")).assert_quiet(ID);
    }

    #[test]
    fn overrides_and_exclusive_branches_are_left_alone() {
        let base = Repo::launchers();
        let before = "export A=1\nif [[ $TP == 8 ]]; then\nexport A=2\nMORE='--port 1'\nelse\nexport A=3\nfi\nexport B=1\nexport B=$B:2\npython3 -m";
        review(&base, &base.edit(PLAIN, "python3 -m", before).edit(PLAIN, "0.85 &", "0.85 $MORE &"))
            .assert_quiet(ID);
    }
}
