//! The review for a terminal.

use std::collections::HashSet;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use sweepcheck_core::{
    Key, Movement, NotChecked, Point, PointStatus, Report, Resolution, Resolved, Settings, Severity, Status,
};

use super::{checklist, diagnostic, plain};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
/// Changed settings shown for each key; the JSON has them all.
const SHOWN_CHANGES: usize = 12;

pub(super) fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", plain(text))
}

pub fn report(report: &Report) -> String {
    let mut blocks: Vec<String> =
        report.findings.iter().map(|finding| diagnostic::render(report, finding)).collect();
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
    keys.chain(unchecked(&resolved.not_checked)).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn list(title: &str, mark: String, items: impl Iterator<Item = String>) -> Option<String> {
    let lines: String = items.map(|item| format!("\n  {mark} {}", plain(&item))).collect();
    (!lines.is_empty()).then(|| paint(BOLD, title) + &lines)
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
    let more = (keys.len() > SHOWN).then(|| format!("\n    and {} more", keys.len() - SHOWN));
    keys.iter().take(SHOWN).map(line).chain(more).collect()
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
    let notes = [
        match resolution.status {
            Status::Found => None,
            Status::Missing => Some(paint(RED, "missing")),
            Status::External => Some(paint(YELLOW, "not in this repository")),
            Status::Rejected => Some(paint(RED, &format!("rejected{why}"))),
            Status::Unknown => Some(paint(YELLOW, &format!("unknown{why}"))),
        },
        resolution.eval_only.then(|| "evals only".to_owned()),
        (!resolution.moved_from.is_empty())
            .then(|| paint(YELLOW, &format!("moved from {}", resolution.moved_from.join(", ")))),
        resolution.golden.as_ref().map(|golden| {
            plain(&format!(
                "golden acceptance {} at draft length {} of {}",
                golden.value, golden.draft_length, golden.curve
            ))
        }),
    ];
    text.extend(notes.into_iter().flatten().map(|note| format!(" ({note})")));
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
    let mut seen = HashSet::new();
    let lines: Vec<String> = lines.filter(|line| seen.insert(line.clone())).collect();
    let more = (lines.len() > SHOWN_CHANGES)
        .then(|| format!("and {} more changed settings", lines.len() - SHOWN_CHANGES));
    lines.into_iter().take(SHOWN_CHANGES).chain(more).map(|line| format!("\n      {line}")).collect()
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
