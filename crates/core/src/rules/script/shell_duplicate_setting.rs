use std::collections::HashMap;

use sweepcheck_shell::{Event, EventKind, OddityKind, Text};

use super::subjects::{self, Followed};
use crate::project::paths::is_script;
use crate::resolve::launcher::{self, Flag, flags, place};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::{Place, Role, Setting, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ShellDuplicateSetting.into_str(),
        summary: "A flag, an export or a branch is repeated, and one copy has no effect",
        explanation: "Engines keep the last of a repeated flag, Bash the last of two exports and the first of \
            two branches with one condition. The other copy misleads whoever reads or edits it. Copies that \
            disagree are a warning, and copies that agree a note. `--tp` and `--tensor-parallel-size` are one flag, \
            also among a recipe's arguments, and a copy may come through an array.\n\n\
            A default that a branch overrides is left alone, as are copies on branches that \
            exclude each other and flags that are meant to repeat.",
        example: "vllm serve \"$MODEL\" \\\n    --max-num-seqs 256 \\\n    --max-num-seqs 64  # 256 has no effect",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// Flags of which each copy adds something.
const CUMULATIVE: [&str; 6] = [
    "decode",
    "prefill",
    "middleware",
    "worker-urls",
    "header",
    "api-key",
];

/// Short spellings of an engine's options, and their full names.
const SPELLINGS: [(&[&str], &str); 6] = [
    (&["tp", "tp-size"], "tensor-parallel-size"),
    (&["dp", "dp-size"], "data-parallel-size"),
    (&["pp", "pp-size"], "pipeline-parallel-size"),
    (&["ep-size"], "expert-parallel-size"),
    (&["dcp", "dcp-size"], "decode-context-parallel-size"),
    (&["model"], "model-path"),
];

fn full_name(name: &str) -> String {
    let name = name.replace('_', "-");
    let spelt = SPELLINGS
        .iter()
        .find(|(short, _)| short.contains(&name.as_str()));
    spelt.map_or(name, |(_, full)| (*full).to_owned())
}

fn check(cx: &Context, out: &mut Output) {
    for script in subjects::written(cx)
        .into_iter()
        .filter(|script| cx.files.iter().any(|path| **path == *script.path))
    {
        let Some(Ok(parsed)) = launcher::parsed(cx.snapshot(), &script.path) else {
            continue;
        };
        for oddity in parsed.oddities() {
            let OddityKind::RepeatedBranch { first } = oddity.kind else {
                continue;
            };
            let at = Place::line(script.path.clone(), oddity.line);
            let subject = format!("{} {}", at.path, subjects::line_at(cx, &at).trim());
            let finding = Finding::warning(
                Effect::Hygiene,
                subject,
                at,
                "this repeats the condition of an earlier branch, so it is never chosen",
            );
            let finding = finding.related(
                Place::line(script.path.clone(), first),
                "this one is chosen",
            );
            out.report(script.blame(finding.help("remove one of them, or tell them apart")));
        }
    }
    for followed in subjects::followed(cx) {
        for finding in repeated_flags(cx, &followed)
            .into_iter()
            .chain(repeated_exports(cx, &followed))
        {
            out.report(followed.blame(finding));
        }
    }
    for job in cx
        .followed_jobs()
        .iter()
        .filter(|job| job.route.is_recipe())
    {
        for finding in job.effective.servers().flat_map(respelt_arguments) {
            out.report(finding.key(&job.row.config.key));
        }
    }
}

/// A recipe's keys become one command's flags. An override replaces a key only in the same spelling.
fn respelt_arguments(server: &Role) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen: HashMap<String, &Setting> = HashMap::new();
    for arg in &server.args {
        let name = full_name(&arg.name);
        let Some(other) = seen
            .insert(name.clone(), arg)
            .filter(|other| other.name != arg.name)
        else {
            continue;
        };
        let (severity, values) = if other.value == arg.value {
            (Severity::Note, "the same value".to_owned())
        } else {
            (
                Severity::Warning,
                format!("`{}` and `{}`, and only one counts", arg.value, other.value),
            )
        };
        let message = format!(
            "`{}` and `{}` are one option, given twice with {values}",
            arg.name, other.name
        );
        let finding = Finding::new(
            severity,
            Effect::Hygiene,
            format!("{} {name}", arg.place.path),
            arg.place.clone(),
            message,
        );
        findings.push(
            finding
                .related(other.place.clone(), "the other spelling")
                .help("use one spelling")
                .cause(name),
        );
    }
    findings
}

/// Whether a line of a script stands outside every branch, loop and function.
fn is_unconditional(cx: &Context, place: &Place) -> bool {
    let Some(text) = cx.snapshot().text(&place.path) else {
        return false;
    };
    let mut depth = 0;
    let lines = text
        .lines()
        .take(place.line as usize)
        .map(str::trim)
        .filter(|line| !line.starts_with('#'));
    for line in lines {
        for keyword in line
            .split(';')
            .filter_map(|statement| statement.split_whitespace().next())
        {
            match keyword {
                "if" | "case" | "for" | "while" | "until" => depth += 1,
                "fi" | "esac" | "done" | "}" => depth -= 1,
                _ => {}
            }
        }
        depth += i32::from(line.ends_with('{'));
    }
    let line = subjects::line_at(cx, place);
    is_script(&place.path)
        && depth == 0
        && !["&&", "||", "; then", ";;", ":-", ":+"]
            .iter()
            .any(|mark| line.contains(mark))
}

/// A setting that is given twice.
fn twice(name: &str, (lost, first): (&Text, Place), (kept, last): (&Text, Place)) -> Finding {
    let subject = format!("{} {name}", first.path);
    let show = |text: &Text| words::clipped(&text.to_string());
    let (severity, message) = if lost == kept {
        (
            Severity::Note,
            format!("`{name}` is given twice, with the same value"),
        )
    } else {
        (
            Severity::Warning,
            format!(
                "`{name}` is given again further on, so `{}` replaces this `{}`",
                show(kept),
                show(lost)
            ),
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
    let Some(text) = cx.snapshot().text(&first.path) else {
        return false;
    };
    let lines = text
        .lines()
        .take(last.line as usize)
        .skip(first.line as usize - 1);
    let mut depth = 0;
    for line in lines.map(str::trim).filter(|line| !line.starts_with('#')) {
        let keywords = line
            .split(';')
            .filter_map(|statement| statement.split_whitespace().next());
        for keyword in keywords {
            match keyword {
                "if" | "case" | "for" | "while" | "until" => depth += 1,
                "fi" | "esac" | "done" | "else" | "elif" | "}" if depth == 0 => return false,
                "fi" | "esac" | "done" => depth -= 1,
                _ => {}
            }
        }
        if depth == 0
            && ["+=", "&&", "||", ";;"]
                .iter()
                .any(|mark| line.contains(mark))
        {
            return false;
        }
    }
    depth == 0
}

/// Whether a command may be the reason for which a variable had its earlier value.
fn may_read_exports(event: &Event) -> bool {
    const DEAF: [&str; 9] = [
        "mkdir",
        "cat",
        "dirname",
        "seq",
        "tee",
        "rm",
        "nvidia-smi",
        "rocm-smi",
        "amd-smi",
    ];
    matches!(&event.kind, EventKind::Command(command) if !DEAF.contains(&command.program()))
}

fn repeated_flags(cx: &Context, followed: &Followed) -> Vec<Finding> {
    let mut findings = Vec::new();
    for process in followed
        .run
        .processes()
        .filter(|process| process.is_server())
    {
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
            let Some(earlier) = seen.insert(full_name(&flag.name), flag) else {
                continue;
            };
            let first = place(&earlier.word.origin);
            let lost = earlier.value().unwrap_or_default();
            // A copy in the command itself that undoes what was prepared for it is no override by design.
            let undoes = last.path == process.event.place.file
                && first.line < process.event.place.line
                && process.event.place.line <= last.line;
            let comparable = lost == kept || lost.known().and(kept.known()).is_some();
            let are_always_given = is_unconditional(cx, &first) && is_unconditional(cx, &last);
            if comparable
                && (is_one_stretch(cx, &first, &last)
                    || are_always_given
                    || (undoes && lost != kept))
            {
                findings.push(twice(&name, (&lost, first), (&kept, last)));
            }
        }
    }
    findings
}

fn repeated_exports(cx: &Context, followed: &Followed) -> Vec<Finding> {
    let events = &followed.run.transcript.events;
    let repeated = |(index, event): (usize, &Event)| {
        let EventKind::Assign {
            name,
            value,
            exported: true,
            unread: Some(unread),
        } = &event.kind
        else {
            return None;
        };
        let since = events[..index]
            .iter()
            .rev()
            .take_while(|other| !may_read_exports(other));
        let lost = since
            .filter(|other| other.place == *unread)
            .find_map(|other| match &other.kind {
                EventKind::Assign {
                    name: own,
                    value,
                    exported: true,
                    ..
                } if own == name => Some(value),
                _ => None,
            })?;
        let first = place(unread);
        let last = place(&event.place);
        let indent = |at: &Place| {
            subjects::line_at(cx, at)
                .chars()
                .take_while(|c| c.is_whitespace())
                .count()
        };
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
            (
                "    --ep-size",
                "    --mem-fraction-static 0.7 \\\n    --ep-size",
                "0.7",
                Severity::Warning,
            ),
            (
                "    --ep-size",
                "    --mem_fraction_static=0.85 \\\n    --ep-size",
                "=0.85",
                Severity::Note,
            ),
            (
                "python3 -m",
                "export A=1\nexport B=1\nexport A=2\npython3 -m",
                "A=1",
                Severity::Warning,
            ),
            (
                "python3 -m",
                "export A=1\nif true; then mkdir a; fi\nexport A=2\npython3 -m",
                "A=1",
                Severity::Warning,
            ),
            (
                "python3 -m",
                "case $TP in\n4) ;;\n8 | 4) ;;\nesac\npython3 -m",
                "8 | 4",
                Severity::Warning,
            ),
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
        let base =
            Repo::launchers().append(LAUNCHER, "if [[ $A ]]; then :; elif [[ $A ]]; then :; fi\n");
        let head = base.edit("configs/nvidia-master.yaml", PLAIN_KEY, "heron-new");
        review(&base, &head.entry("heron-new")).assert_quiet(ID);
    }

    #[test]
    fn overrides_and_exclusive_branches_are_left_alone() {
        let base = Repo::launchers();
        let before = "export A=1\nif [[ $TP == 8 ]]; then\nexport A=2\nMORE='--port 1'\nelse\nexport A=3\nfi\nexport B=1\nexport B=$B:2\npython3 -m";
        review(
            &base,
            &base
                .edit(PLAIN, "python3 -m", before)
                .edit(PLAIN, "0.85 &", "0.85 $MORE &"),
        )
        .assert_quiet(ID);
    }

    #[test]
    fn another_spelling_and_a_copy_in_an_array_count() {
        let base = Repo::launchers();
        assert_eq!(
            review(&base, &base.edit(PLAIN, "0.85 &", "0.85 --tp 2 &"))
                .only(ID)
                .severity,
            Severity::Warning
        );
        let head = base.edit(
            PLAIN,
            "python3 -m",
            "MORE=(--mem-fraction-static 0.7)\npython3 -m",
        );
        let report = review(&base, &head.edit(PLAIN, "0.85 &", "0.85 \"${MORE[@]}\" &"));
        assert!(
            report
                .only(ID)
                .message
                .contains("`0.7` replaces this `0.85`")
        );
    }

    #[test]
    fn an_override_in_another_spelling_replaces_nothing() {
        use crate::rules::today::{DISAGG, DISAGG_KEY, edited};
        let report = edited(
            DISAGG_KEY,
            DISAGG,
            "cuda-graph-max-bs: 1024",
            "cuda_graph_max_bs: 1024",
        );
        assert!(report.only(ID).message.contains("`1024` and `128`"));
    }
}
