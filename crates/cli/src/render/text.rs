//! The review for a terminal.

use std::collections::HashSet;
use std::fmt::Write;

use itertools::Itertools;
use sweepcheck_core::{
    Key, Movement, NotChecked, Point, PointStatus, Report, Resolution, Resolved, Settings, Severity, Status,
};

use super::escape::plain;
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint};
use super::{checklist, diagnostic};

/// Changed settings shown for each key; the JSON has them all.
const SHOWN_CHANGES: usize = 12;

pub fn report(report: &Report) -> String {
    let mut blocks: Vec<String> =
        report.findings.iter().map(|finding| diagnostic::render(report, finding)).collect();
    blocks.extend(report.subject.placement_note().map(|note| plain(&note)));
    blocks.push(sweep(report));
    blocks.extend(list("Verified", paint(GREEN, "✓"), report.verified.iter().cloned()));
    blocks.extend(unchecked(&report.not_checked));
    blocks.extend(checklist::summary(&report.assessment));
    let colour = if report.count(Severity::Error) > 0 { RED } else { GREEN };
    blocks.push(paint(colour.bold(), &report.verdict()));
    blocks.join("\n\n") + "\n"
}

/// With `detail`, the steps and the effective settings too.
pub fn resolved(resolved: &Resolved, detail: bool) -> String {
    let key = |resolutions: &[Resolution]| {
        let first = &resolutions[0];
        let mut text =
            format!("{} {}", paint(BOLD, &first.config_key), paint(DIM, &format!("on {}", first.runner)));
        for resolution in resolutions {
            let _ = write!(text, "\n  {}", chain(resolution));
            if detail || matches!(resolution.status, Status::Missing | Status::Rejected) {
                for step in &resolution.steps {
                    let _ = write!(
                        text,
                        "\n    {} {}",
                        paint(DIM, &step.place.to_string()),
                        plain(&step.message)
                    );
                }
            }
            if detail {
                text.extend(resolution.effective.iter().map(settings));
            }
        }
        text
    };
    let keys = resolved.resolutions.chunk_by(|a, b| a.config_key == b.config_key).map(key);
    keys.chain(unchecked(&resolved.not_checked)).join("\n\n") + "\n"
}

fn list(title: &str, mark: String, items: impl Iterator<Item = String>) -> Option<String> {
    let lines: String = items.map(|item| format!("\n  {mark} {}", plain(&item))).collect();
    if lines.is_empty() { None } else { Some(paint(BOLD, title) + &lines) }
}

fn unchecked(items: &[NotChecked]) -> Option<String> {
    list("Not checked", paint(YELLOW, "?"), items.iter().map(|item| format!("{}: {}", item.what, item.why)))
}

fn sweep(report: &Report) -> String {
    let mut text = format!("{} {}", paint(BOLD, "What will run:"), report.workload(None));
    let moved = report.resolutions.iter().filter(|resolution| resolution.movement == Some(Movement::Moved));
    let moved: HashSet<&String> = moved.map(|resolution| &resolution.config_key).collect();
    let (shown, rest): (Vec<&Key>, Vec<&Key>) =
        report.keys.iter().partition(|key| !key.shared_only || moved.contains(&key.config_key));
    for key in shown {
        let _ = write!(
            text,
            "\n\n  {} {}",
            paint(BOLD, &key.config_key),
            paint(DIM, &format!("config {}; {}", key.status.name(), report.workload(Some(key))))
        );
        for change in &key.changes {
            let _ = write!(
                text,
                "\n    {}",
                difference(&change.name, change.before.as_deref(), change.after.as_deref())
            );
        }
        text.extend(
            key.points.chunk_by(|a, b| (&a.workload, &a.topology) == (&b.workload, &b.topology)).map(curve),
        );
        text.extend(report.resolutions_of(key).map(|resolution| format!("\n    {}", chain(resolution))));
        text += &changed_settings(report, key);
    }
    if !rest.is_empty() {
        let _ = write!(
            text,
            "\n\n  {}",
            paint(DIM, "Downstream of a changed shared file, with the same targets as before:")
        );
        text += &downstream(report, &rest);
    }
    text
}

fn downstream(report: &Report, keys: &[&Key]) -> String {
    const SHOWN: usize = 24;
    let line = |key: &&Key| {
        let mut targets: Vec<&str> =
            report.resolutions_of(key).filter_map(|resolution| resolution.target.as_deref()).collect();
        targets.dedup();
        let more = if targets.len() > 1 { ", …" } else { "" };
        format!(
            "\n    {} {}",
            plain(&key.config_key),
            paint(DIM, &format!("→ {}{more}", targets.first().unwrap_or(&"no target")))
        )
    };
    let mut text: String = keys.iter().take(SHOWN).map(line).collect();
    if keys.len() > SHOWN {
        let _ = write!(text, "\n    and {} more", keys.len() - SHOWN);
    }
    text
}

fn curve(points: &[Point]) -> String {
    let level = |point: &Point| match point.status {
        PointStatus::Added => paint(GREEN, &format!("+{}", point.conc)),
        PointStatus::Removed => paint(RED, &format!("-{}", point.conc)),
        PointStatus::Kept if point.runs => point.conc.to_string(),
        PointStatus::Kept => paint(DIM, &format!("({})", point.conc)),
    };
    let levels: Vec<String> = points.iter().map(level).collect();
    format!("\n    {} {}: {}", points[0].workload, plain(&points[0].topology), levels.join(" "))
}

fn chain(resolution: &Resolution) -> String {
    let from = resolution.launcher.clone().unwrap_or_else(|| resolution.clusters.join(", "));
    let variant = resolution.variant.as_ref().map(|variant| format!(":{variant}")).unwrap_or_default();
    let mut text = paint(DIM, format!("{from} →").trim_start());
    if let Some(target) = &resolution.target {
        let _ = write!(text, " {}", plain(&format!("{target}{variant}")));
    }
    let why = resolution.problem.as_ref().map(|problem| format!(": {}", problem.message)).unwrap_or_default();
    let mut notes = Vec::new();
    match resolution.status {
        Status::Found => {}
        Status::Missing => notes.push(paint(RED, "missing")),
        Status::External => notes.push(paint(YELLOW, "not in this repository")),
        Status::Rejected => notes.push(paint(RED, &format!("rejected{why}"))),
        Status::Unknown => notes.push(paint(YELLOW, &format!("unknown{why}"))),
    }
    if resolution.eval_only {
        notes.push("evals only".to_owned());
    }
    if !resolution.moved_from.is_empty() {
        notes.push(paint(YELLOW, &format!("moved from {}", resolution.moved_from.join(", "))));
    }
    if let Some(golden) = &resolution.golden {
        notes.push(plain(&format!(
            "golden acceptance {} at draft length {} of {}",
            golden.value, golden.draft_length, golden.curve
        )));
    }
    text.extend(notes.iter().map(|note| format!(" ({note})")));
    text
}

fn setting_name(role: &str, env: bool, name: &str) -> String {
    format!("{role} {}{name}", if env { "$" } else { "" })
}

fn difference(name: &str, before: Option<&str>, after: Option<&str>) -> String {
    match (before, after) {
        (Some(before), Some(after)) => {
            format!("~ {}: {} → {}", plain(name), paint(RED, before), paint(GREEN, after))
        }
        (Some(before), None) => paint(RED, &format!("- {name}: {before}")),
        (None, after) => paint(GREEN, &format!("+ {name}: {}", after.unwrap_or_default())),
    }
}

fn changed_settings(report: &Report, key: &Key) -> String {
    let changes = report
        .resolutions_of(key)
        .flat_map(|resolution| &resolution.effective)
        .flat_map(|settings| &settings.changes);
    let lines = changes.map(|change| {
        difference(
            &setting_name(&change.role, change.env, &change.name),
            change.before.as_deref(),
            change.after.as_deref(),
        )
    });
    let mut lines: Vec<String> = lines.unique().collect();
    if lines.len() > SHOWN_CHANGES {
        let more = lines.split_off(SHOWN_CHANGES).len();
        lines.push(format!("and {more} more changed settings"));
    }
    lines.iter().map(|line| format!("\n      {line}")).collect()
}

fn settings(settings: &Settings) -> String {
    let mut text = format!("\n    {}", paint(BOLD, &settings.row));
    for role in &settings.effective.roles {
        let _ = write!(
            text,
            "\n      {} {}",
            paint(BOLD, &role.name),
            plain(role.command.as_deref().unwrap_or_default())
        );
        for (sigil, setting) in
            role.args.iter().map(|arg| ("", arg)).chain(role.env.iter().map(|var| ("$", var)))
        {
            let file = setting.place.path.rsplit('/').next().unwrap_or_default();
            let line = plain(&format!("{sigil}{} = {}", setting.name, setting.value));
            let _ = write!(
                text,
                "\n        {line:<64} {}",
                paint(DIM, &format!("{file}:{}", setting.place.line))
            );
        }
    }
    text
}
