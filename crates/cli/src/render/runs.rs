//! What will run, for a terminal: each key's points, and the way to its script or recipe.

use std::collections::HashSet;
use std::fmt::Write;

use sweepcheck_core::overview::{FileReach, FileRole, Overview};
use sweepcheck_core::{Key, Movement, Point, PointStatus, Report, Resolution, Status};

use super::escape::plain;
use super::settings::{self, difference};
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint};

/// With `detail`, the steps and the effective settings too.
pub fn resolved_key(resolutions: &[Resolution], detail: bool) -> String {
    let first = &resolutions[0];
    let mut text = format!(
        "{} {}",
        paint(BOLD, &first.config_key),
        paint(DIM, &format!("on {}", first.runner))
    );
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
    }
    let overview = Overview::new(resolutions);
    text += &settings::drafting(&overview, "  ");
    if detail {
        text += &settings::values(&overview);
        text += &settings::gaps(&overview, "  ");
    }
    text
}

pub fn sweep(report: &Report) -> String {
    let mut text = format!(
        "{} {}",
        paint(BOLD, "What will run:"),
        report.workload(None)
    );
    text += &legend(report);
    let moved = report
        .resolutions
        .iter()
        .filter(|resolution| resolution.movement == Some(Movement::Moved));
    let moved: HashSet<&String> = moved.map(|resolution| &resolution.config_key).collect();
    let (shown, rest): (Vec<&Key>, Vec<&Key>) = report
        .keys
        .iter()
        .partition(|key| !key.shared_only || moved.contains(&key.config_key));
    for key in shown {
        let _ = write!(
            text,
            "\n\n  {} {}",
            paint(BOLD, &key.config_key),
            paint(
                DIM,
                &format!(
                    "config {}; {}",
                    key.status.name(),
                    report.workload(Some(key))
                )
            )
        );
        for change in &key.changes {
            let _ = write!(
                text,
                "\n    {}",
                difference(
                    &change.name,
                    change.before.as_deref(),
                    change.after.as_deref()
                )
            );
        }
        text.extend(
            key.points
                .chunk_by(|a, b| (&a.workload, &a.topology) == (&b.workload, &b.topology))
                .map(curve),
        );
        text.extend(
            report
                .resolutions_of(key)
                .map(|resolution| format!("\n    {}", chain(resolution))),
        );
        let overview = Overview::new(report.resolutions_of(key));
        text += &settings::drafting(&overview, "    ");
        text += &settings::changes(&overview);
        text += &settings::gaps(&overview, "    ");
    }
    let (unfollowed, altered): (Vec<&Key>, Vec<&Key>) =
        rest.into_iter().partition(|key| key.unfollowed);
    for (title, keys) in [
        ("Altered through a shared file, and not run:", altered),
        (
            "Downstream of a shared file, and not followed far enough to tell:",
            unfollowed,
        ),
    ] {
        if !keys.is_empty() {
            let _ = write!(
                text,
                "\n\n  {}{}",
                paint(DIM, title),
                downstream(report, &keys)
            );
        }
    }
    text
}

/// The changed files that the keys above do not account for.
pub fn other_files(report: &Report) -> impl Iterator<Item = &FileReach> {
    report
        .reach
        .iter()
        .filter(|file| matches!(file.role, FileRole::Shared | FileRole::Unused))
}

fn downstream(report: &Report, keys: &[&Key]) -> String {
    const SHOWN: usize = 12;
    let line = |key: &&Key| {
        let mut targets: Vec<&str> = report
            .resolutions_of(key)
            .filter_map(|resolution| resolution.target.as_deref())
            .collect();
        targets.dedup();
        let more = if targets.len() > 1 { ", …" } else { "" };
        format!(
            "\n    {} {}",
            plain(&key.config_key),
            paint(
                DIM,
                &format!("→ {}{more}", targets.first().unwrap_or(&"no target"))
            )
        )
    };
    let mut text: String = keys.iter().take(SHOWN).map(line).collect();
    if keys.len() > SHOWN {
        let _ = write!(text, "\n    and {} more", keys.len() - SHOWN);
    }
    text
}

/// Explains the marks on concurrencies, as far as this report uses them.
fn legend(report: &Report) -> String {
    let has =
        |wanted: fn(&Point) -> bool| report.keys.iter().flat_map(|key| &key.points).any(wanted);
    let marks = [
        (has(|point| point.status == PointStatus::Added), "+N is new"),
        (
            has(|point| point.status == PointStatus::Removed),
            "-N is removed",
        ),
        (
            has(|point| point.status == PointStatus::Kept && !point.runs),
            "(N) is kept and not run",
        ),
    ];
    let used: Vec<&str> = marks
        .into_iter()
        .filter(|(is_used, _)| *is_used)
        .map(|(_, meaning)| meaning)
        .collect();
    if used.is_empty() {
        return String::new();
    }
    format!(
        "\n  {}",
        paint(DIM, &format!("Concurrency {}.", used.join(", ")))
    )
}

fn curve(points: &[Point]) -> String {
    let level = |point: &Point| match point.status {
        PointStatus::Added => paint(GREEN, &format!("+{}", point.conc)),
        PointStatus::Removed => paint(RED, &format!("-{}", point.conc)),
        PointStatus::Kept if point.runs => point.conc.to_string(),
        PointStatus::Kept => paint(DIM, &format!("({})", point.conc)),
    };
    let levels: Vec<String> = points.iter().map(level).collect();
    format!(
        "\n    {} {}: {}",
        points[0].workload,
        plain(&points[0].topology),
        levels.join(" ")
    )
}

fn chain(resolution: &Resolution) -> String {
    let from = resolution
        .launcher
        .clone()
        .unwrap_or_else(|| resolution.clusters.join(", "));
    let variant = resolution
        .variant
        .as_ref()
        .map(|variant| format!(":{variant}"))
        .unwrap_or_default();
    let mut text = paint(DIM, format!("{from} →").trim_start());
    if let Some(target) = &resolution.target {
        let _ = write!(text, " {}", plain(&format!("{target}{variant}")));
    }
    let why = resolution
        .problem
        .as_ref()
        .map(|problem| format!(": {}", problem.message))
        .unwrap_or_default();
    let mut notes = Vec::new();
    match resolution.status {
        Status::Found => {}
        Status::Missing => notes.push(paint(RED, "missing")),
        Status::External => notes.push(paint(YELLOW, "looked for in the srt-slurm checkout")),
        Status::Rejected => notes.push(paint(RED, &format!("rejected{why}"))),
        Status::Unknown => notes.push(paint(YELLOW, &format!("unknown{why}"))),
    }
    if resolution.eval_only {
        notes.push("evals only".to_owned());
    }
    if !resolution.moved_from.is_empty() {
        notes.push(paint(
            YELLOW,
            &format!("moved from {}", resolution.moved_from.join(", ")),
        ));
    }
    text.extend(notes.iter().map(|note| format!(" ({note})")));
    text
}
