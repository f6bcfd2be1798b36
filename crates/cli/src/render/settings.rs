//! Effective settings for a terminal. Each value and change names the jobs that it holds for.

use std::fmt::Write;

use sweepcheck_core::overview::{Held, Line, Overview};
use sweepcheck_core::{Setting, SettingChange};

use super::escape::plain;
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint};

/// Changed settings shown for each key; the JSON has them all.
const SHOWN_CHANGES: usize = 40;
/// Where the column of places starts.
const VALUE_WIDTH: usize = 64;

pub fn difference(name: &str, before: Option<&str>, after: Option<&str>) -> String {
    match (before, after) {
        (Some(before), Some(after)) => {
            format!(
                "~ {}: {} → {}",
                plain(name),
                paint(RED, before),
                paint(GREEN, after)
            )
        }
        (Some(before), None) => paint(RED, &format!("- {name}: {before}")),
        (None, after) => paint(GREEN, &format!("+ {name}: {}", after.unwrap_or_default())),
    }
}

pub fn changes(overview: &Overview) -> String {
    let mut text = differences(&overview.changes(), "Changed for", "    ");
    for (key, groups) in overview.siblings() {
        let verb = if groups.is_empty() {
            "are given the same as"
        } else {
            "differ from"
        };
        let _ = write!(
            text,
            "\n    {}",
            plain(&format!(
                "New jobs {verb} the nearest jobs of {key} at the base"
            ))
        );
        text += &differences(&groups, "For", "      ");
    }
    text
}

fn differences(groups: &[Held<Vec<&SettingChange>>], title: &str, indent: &str) -> String {
    let mut text = String::new();
    let mut count = 0;
    for group in groups {
        if count < SHOWN_CHANGES {
            let _ = write!(
                text,
                "\n{indent}{}",
                paint(DIM, &format!("{title} {}:", group.jobs))
            );
        }
        for change in &group.value {
            count += 1;
            if count <= SHOWN_CHANGES {
                let name = format!("{} {}", change.role, name(change.env, &change.name));
                let line = difference(&name, change.before.as_deref(), change.after.as_deref());
                let _ = write!(text, "\n{indent}  {line}{}", doubt(change.uncertain));
            }
        }
    }
    if count > SHOWN_CHANGES {
        let _ = write!(
            text,
            "\n{indent}and {} more settings",
            count - SHOWN_CHANGES
        );
    }
    text
}

pub fn drafting(overview: &Overview, indent: &str) -> String {
    let mut text = String::new();
    for drafting in overview.drafting() {
        let _ = write!(
            text,
            "\n{indent}{}: {}",
            plain(&drafting.value.summary()),
            paint(DIM, &drafting.jobs)
        );
    }
    text
}

pub fn gaps(overview: &Overview, indent: &str) -> String {
    let mut text = String::new();
    for gap in overview.gaps() {
        let line = format!("Not all settings were read for {}: {}", gap.jobs, gap.value);
        let _ = write!(text, "\n{indent}{} {}", paint(YELLOW, "?"), plain(&line));
    }
    text
}

/// Every setting by role: once if all jobs share it, and otherwise once for each of its values.
pub fn values(overview: &Overview) -> String {
    let mut text = String::new();
    for lines in overview.lines().chunk_by(|a, b| a.role == b.role) {
        let role = lines[0].role;
        let jobs = overview.jobs_with(role);
        let _ = write!(
            text,
            "\n  {} {}",
            paint(BOLD, role),
            paint(DIM, &format!("of {jobs}"))
        );
        for command in overview.commands(role) {
            let _ = write!(text, "\n    {}", plain(command.value));
            if command.jobs != jobs {
                let _ = write!(text, " {}", plain(&format!("for {}", command.jobs)));
            }
        }
        for line in lines {
            text += &line_values(overview, line);
        }
    }
    text
}

fn line_values<'a>(overview: &Overview<'a>, line: &Line<'a>) -> String {
    let name = name(line.env, line.name);
    if let Some(setting) = overview.common(line) {
        return format!(
            "\n    {}",
            placed(&format!("{name} = {}", setting.value), setting)
        );
    }
    let values = overview.values(line);
    if let Some(first) = values.first()
        && overview.is_concurrency(line)
    {
        return format!(
            "\n    {}",
            placed(&format!("{name} = each job's concurrency"), first.value)
        );
    }
    let mut text = String::new();
    for held in values {
        let value = placed(&format!("{name} = {}", held.value.value), held.value);
        let _ = write!(
            text,
            "\n    {value} {}",
            plain(&format!("for {}", held.jobs))
        );
    }
    text
}

fn placed(text: &str, setting: &Setting) -> String {
    let file = setting.place.path.rsplit('/').next().unwrap_or_default();
    let place = paint(DIM, &format!("{file}:{}", setting.place.line));
    format!(
        "{:<VALUE_WIDTH$} {place}{}",
        plain(text),
        doubt(!setting.certain)
    )
}

fn name(env: bool, name: &str) -> String {
    format!("{}{name}", if env { "$" } else { "" })
}

fn doubt(uncertain: bool) -> String {
    if uncertain {
        paint(YELLOW, " (depends on the runner)")
    } else {
        String::new()
    }
}
