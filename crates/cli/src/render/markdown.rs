//! The review as Markdown, for a step summary or a PR comment.

use std::fmt::Write;

use itertools::Itertools;
use sweepcheck_core::markup::{code, prose};
use sweepcheck_core::{Finding, Key, Report, Severity, Status};

use super::escape::inert;
use super::runs;

/// Bytes for each of the four sections, so that the whole fits in a GitHub comment.
const SECTION_BYTES: usize = 14_000;

pub fn report(report: &Report) -> String {
    let mut text = format!("## sweepcheck\n\n**{}**\n\n", report.verdict());
    text += &bounded(report.findings.iter().map(finding));
    let _ = write!(
        text,
        "\n### What will run\n\n{}.\n\n",
        report.workload(None)
    );
    text += &bounded(
        report
            .keys
            .iter()
            .filter(|key| !key.shared_only)
            .map(|key| self::key(report, key)),
    );
    let downstream = report.keys.iter().filter(|key| key.shared_only).count();
    if downstream > 0 {
        let _ = writeln!(
            text,
            "- Further keys downstream of a changed shared file: {downstream}"
        );
    }
    let files = runs::other_files(report)
        .map(|file| format!("- {}: {}\n", code(&file.path), prose(&file.summary())));
    let files = bounded(files);
    if !files.is_empty() {
        let _ = write!(text, "\n### Other changed files\n\n{files}");
    }
    if !report.not_checked.is_empty() {
        text += "\n### Not checked\n\n";
        text += &bounded(
            report
                .not_checked
                .iter()
                .map(|item| format!("- {}: {}\n", prose(&item.what), prose(&item.why))),
        );
    }
    if !report.verified.is_empty() {
        let lines = bounded(
            report
                .verified
                .iter()
                .map(|line| format!("- {}\n", prose(line))),
        );
        let _ = write!(
            text,
            "\n<details><summary>Verified</summary>\n\n{lines}\n</details>\n"
        );
    }
    let _ = writeln!(
        text,
        "\nReviewed {} against {}.",
        code(&report.subject.head),
        code(&report.subject.base)
    );
    for note in report
        .subject
        .placement_note()
        .into_iter()
        .chain(report.subject.merge_note())
    {
        let _ = writeln!(text, "{}", prose(&note));
    }
    inert(&text)
}

fn bounded(items: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    let mut left_out = 0;
    for item in items {
        if left_out == 0 && text.len() + item.len() <= SECTION_BYTES {
            text += &item;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        let _ = writeln!(
            text,
            "- … and {left_out} more, which `--format text` and `json` list"
        );
    }
    text
}

fn finding(finding: &Finding) -> String {
    const SHOWN_PLACES: usize = 8;
    let mark = match finding.severity {
        Severity::Error => "❌",
        Severity::Warning => "⚠️",
        Severity::Note => "ℹ️",
    };
    let severity = finding.severity.name();
    let place = code(&finding.place.to_string());
    let mut text = format!(
        "- {mark} **{severity}** `{}` at {place}: {}\n",
        finding.rule,
        prose(&finding.message)
    );
    let age = if finding.preexisting {
        " (the base has this fault too)"
    } else {
        ""
    };
    let mut details = vec![format!(
        "Effect: {}{age}",
        finding.effect.prediction(finding.severity)
    )];
    details.extend(finding.related.iter().take(SHOWN_PLACES).map(|trace| {
        format!(
            "{}: {}",
            code(&trace.place.to_string()),
            prose(&trace.message)
        )
    }));
    if finding.related.len() > SHOWN_PLACES {
        details.push(format!(
            "And {} more places",
            finding.related.len() - SHOWN_PLACES
        ));
    }
    if let Some(help) = &finding.help {
        details.push(format!("Help: {}", prose(help)));
    }
    if let Some(fix) = &finding.fix {
        let flag = if fix.safe { "--fix" } else { "--patch" };
        details.push(format!(
            "Fix: {} (`sweepcheck check {flag}`)",
            prose(&fix.title)
        ));
        details.extend(
            fix.caveat()
                .map(|caveat| format!("Note: {}", prose(&caveat))),
        );
    }
    text.extend(details.iter().map(|detail| format!("  - {detail}\n")));
    text
}

fn key(report: &Report, key: &Key) -> String {
    let mut text = format!(
        "- {} ({}): {}\n",
        code(&key.config_key),
        key.status.name(),
        report.workload(Some(key))
    );
    let value =
        |value: &Option<String>| value.as_deref().map_or_else(|| "nothing".to_owned(), code);
    text.extend(key.changes.iter().map(|change| {
        format!(
            "  - {}: {} → {}\n",
            code(&change.name),
            value(&change.before),
            value(&change.after)
        )
    }));
    let targets = report.resolutions_of(key).map(|resolution| {
        let status = if resolution.status == Status::Found {
            String::new()
        } else {
            format!(" ({})", resolution.status.name())
        };
        let moved: String = resolution
            .moved_from
            .iter()
            .map(|old| format!(", moved from {}", code(old)))
            .collect();
        format!("  - Runs {}{status}{moved}\n", value(&resolution.target))
    });
    text.extend(targets.sorted().dedup());
    text
}
