//! The checklist and a sign-off's problems, for a terminal.

use std::path::Path;

use sweepcheck_core::signoff::Outcome;
use sweepcheck_core::{Answers, Assessment, Evidence, Item, Problem, Severity, State};

use super::escape::plain;
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint};

/// Lines of evidence under one item; the JSON has them all.
const SHOWN: usize = 8;

fn mark(state: State) -> String {
    match state {
        State::Holds => paint(GREEN, "✓"),
        State::Fails => paint(RED, "✗"),
        State::NotApplicable => paint(DIM, "-"),
        State::Reviewer => paint(YELLOW, "?"),
    }
}

/// Who must sign, what fails, and the ids of the items in each other state.
pub fn summary(assessment: &Assessment) -> Option<String> {
    let signoff = assessment.signoff.as_ref()?;
    let mut lines = vec![format!(
        "{} {}",
        paint(BOLD, "Sign-off:"),
        plain(&signoff.ownership.summary)
    )];
    lines.extend(assessment.failing().map(headline));
    for (state, label) in [
        (State::Holds, "holds"),
        (State::Reviewer, "for the reviewer"),
    ] {
        let ids: Vec<&str> = assessment
            .checklist
            .iter()
            .filter(|item| item.state == state)
            .map(|item| item.id.as_str())
            .collect();
        if !ids.is_empty() {
            lines.push(format!("  {} {label}: {}", mark(state), ids.join(", ")));
        }
    }
    Some(lines.join("\n"))
}

fn headline(item: &Item) -> String {
    format!(
        "  {} {} {}",
        mark(item.state),
        paint(BOLD, &item.id),
        plain(&item.summary)
    )
}

fn evidence(evidence: &Evidence) -> String {
    let source = match (&evidence.path, evidence.line) {
        (Some(path), Some(line)) => format!("{path}:{line}"),
        (Some(path), None) => path.clone(),
        (None, _) => evidence.url.clone().unwrap_or_default(),
    };
    let source = if evidence.at_tip {
        format!("{source} on the base")
    } else {
        source
    };
    format!("      {} {}", plain(&evidence.message), paint(DIM, &source))
}

/// What the reviewer has yet to decide or supply, with its evidence and the flags that answer it.
pub fn open_items(assessment: &Assessment, answers: &Answers) -> String {
    let Some(signoff) = &assessment.signoff else {
        return String::new();
    };
    let mut lines = vec![plain(&signoff.ownership.summary)];
    lines.extend(
        signoff
            .existing
            .iter()
            .map(|posted| evidence(posted).trim_start().to_owned()),
    );
    lines.extend(signoff.advice(&answers.reviewer).map(str::to_owned));
    let opening = lines.len();
    for item in assessment.checklist.iter().chain(&signoff.checks) {
        let id = &item.id;
        let decided = assessment.is_ticked(item, answers) || answers.notes.contains_key(id);
        let blanks = item
            .blanks
            .iter()
            .filter(|blank| !answers.notes.contains_key(&blank.id));
        let mut flags: Vec<String> = blanks
            .map(|blank| {
                let hint = blank
                    .hint
                    .as_ref()
                    .map(|hint| format!(" ({hint})"))
                    .unwrap_or_default();
                format!("--note {}=…  {}{hint}", blank.id, blank.label)
            })
            .collect();
        if let Some(wanted) = &item.wants_link
            && !answers.links.contains_key(id)
        {
            flags.extend(
                item.offered_links
                    .iter()
                    .map(|link| format!("--link {id}={}", plain(link))),
            );
            flags.push(format!("--link {id}=…  {wanted}"));
        }
        if let Some(artifact) = &signoff.artifact
            && id == "evals"
            && item.objection == Some(Severity::Warning)
        {
            flags.push(format!("--evals FILE  from {artifact}"));
        }
        if item.state == State::Fails
            || (item.state == State::Reviewer && !(decided && flags.is_empty()))
        {
            lines.push(headline(item));
            lines.extend(item.evidence.iter().take(SHOWN).map(evidence));
            if item.evidence.len() > SHOWN {
                lines.push(format!("      and {} more", item.evidence.len() - SHOWN));
            }
            lines.extend(
                flags
                    .iter()
                    .map(|flag| format!("      {}", paint(YELLOW, flag))),
            );
        }
    }
    if lines.len() > opening {
        lines.push(
            "Tick an item with `--confirm ITEM`, or say why not with `--note ITEM=TEXT`."
                .to_owned(),
        );
    }
    lines.join("\n") + "\n"
}

/// What stands between the reviewer's own draft and posting it. What is only unfinished is counted.
pub fn progress(found: &[Problem]) -> String {
    let (to_do, faults): (Vec<Problem>, Vec<Problem>) =
        found.iter().cloned().partition(|problem| problem.to_do);
    if to_do.is_empty() || Outcome::of(&faults) == Outcome::Rejected {
        return problems(&faults, None);
    }
    let verdict = format!("This draft is not finished: {} left to do", to_do.len());
    format!("{}{}\n", listed(&faults, None), paint(BOLD, &verdict))
}

pub fn problems(problems: &[Problem], file: Option<&Path>) -> String {
    let verdict = match Outcome::of(problems) {
        Outcome::Rejected => paint(RED.bold(), "This sign-off would be rejected"),
        Outcome::NothingFound => paint(
            GREEN.bold(),
            "Nothing found that would get this sign-off rejected",
        ),
        _ => paint(
            YELLOW.bold(),
            "Cannot tell yet whether this sign-off would be rejected: see the warnings",
        ),
    };
    format!("{}{verdict}\n", listed(problems, file))
}

fn listed(problems: &[Problem], file: Option<&Path>) -> String {
    let line = |problem: &Problem| {
        let style = match problem.severity {
            Severity::Error => RED,
            Severity::Warning => YELLOW,
            Severity::Note => DIM,
        };
        let item = problem
            .item
            .as_ref()
            .map(|id| format!("[{id}]"))
            .unwrap_or_default();
        let place = file
            .zip(problem.line)
            .map(|(file, line)| format!(" {}:{line}", file.display()));
        let label = paint(style.bold(), &format!("{}{item}", problem.severity.name()));
        format!(
            "{label}: {}{}\n",
            plain(&problem.message),
            paint(DIM, &place.unwrap_or_default())
        )
    };
    problems.iter().map(line).collect()
}
