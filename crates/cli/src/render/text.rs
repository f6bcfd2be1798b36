//! The review for a terminal.

use itertools::Itertools;
use sweepcheck_core::{NotChecked, Report, Resolved, Severity};

use super::escape::plain;
use super::style::{BOLD, GREEN, RED, YELLOW, paint};
use super::{checklist, diagnostic, runs};

pub fn report(report: &Report) -> String {
    let mut blocks: Vec<String> = report
        .findings
        .iter()
        .map(|finding| diagnostic::render(report, finding))
        .collect();
    blocks.extend(report.subject.placement_note().map(|note| plain(&note)));
    blocks.extend(report.subject.merge_note().map(|note| plain(&note)));
    blocks.push(runs::sweep(report));
    let files = runs::other_files(report).map(|file| format!("{}: {}", file.path, file.summary()));
    blocks.extend(list("Other changed files", "·".to_owned(), files));
    blocks.extend(list(
        "Upstream recipes",
        "·".to_owned(),
        report.cookbooks.iter().flat_map(super::cookbook::lines),
    ));
    blocks.extend(list(
        "Verified",
        paint(GREEN, "✓"),
        report.verified.iter().cloned(),
    ));
    blocks.extend(unchecked(&report.not_checked));
    blocks.extend(checklist::summary(&report.assessment));
    let colour = if report.count(Severity::Error) > 0 {
        RED
    } else if report.count(Severity::Warning) > 0 || report.assessment.failing().next().is_some() {
        YELLOW
    } else {
        GREEN
    };
    blocks.push(paint(colour.bold(), &report.verdict()));
    blocks.join("\n\n") + "\n"
}

/// With `detail`, the steps and the effective settings too.
pub fn resolved(resolved: &Resolved, detail: bool) -> String {
    let keys = resolved
        .resolutions
        .chunk_by(|a, b| a.config_key == b.config_key);
    let keys = keys.map(|resolutions| runs::resolved_key(resolutions, detail));
    keys.chain(unchecked(&resolved.not_checked)).join("\n\n") + "\n"
}

fn list(title: &str, mark: String, items: impl Iterator<Item = String>) -> Option<String> {
    let lines: String = items
        .map(|item| format!("\n  {mark} {}", plain(&item)))
        .collect();
    if lines.is_empty() {
        None
    } else {
        Some(paint(BOLD, title) + &lines)
    }
}

fn unchecked(items: &[NotChecked]) -> Option<String> {
    list(
        "Not checked",
        paint(YELLOW, "?"),
        items
            .iter()
            .map(|item| format!("{}: {}", item.what, item.why)),
    )
}
