//! The review as GitHub Actions workflow commands, which show as annotations on the diff.

use itertools::Itertools;
use sweepcheck_core::{Finding, Report, Severity};

use super::escape::{inert, plain};

/// The runner cuts a message at 4,096 characters.
const MESSAGE_CHARS: usize = 4000;

pub fn annotations(report: &Report) -> String {
    let closing = format!(
        "sweepcheck: {}. What will run: {}. Not checked: {}.\n",
        report.verdict(),
        report.workload(None),
        report.not_checked.len()
    );
    report
        .findings
        .iter()
        .map(annotation)
        .chain([closing])
        .collect()
}

fn annotation(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let place = &finding.place;
    let columns = place
        .column
        .zip(place.end_column)
        .map(|(start, end)| format!(",col={start},endColumn={end}"))
        .unwrap_or_default();
    let position = if place.whole_file || place.revision.is_some() {
        String::new()
    } else {
        format!(",line={}{columns}", place.line)
    };
    let mut lines = vec![
        finding.message.clone(),
        format!("Effect: {}", finding.effect.prediction(finding.severity)),
    ];
    if let Some(help) = &finding.help {
        lines.push(format!("Help: {help}"));
    }
    lines.extend(
        finding
            .related
            .iter()
            .map(|trace| format!("{}: {}", trace.place, trace.message)),
    );
    let message: String = lines
        .iter()
        .map(|line| plain(line))
        .join("\n")
        .chars()
        .take(MESSAGE_CHARS)
        .collect();
    let file = escape(&plain(&place.path))
        .replace(':', "%3A")
        .replace(',', "%2C");
    format!(
        "::{level} file={file}{position},title={}::{}\n",
        finding.rule,
        escape(&message)
    )
}

fn escape(text: &str) -> String {
    inert(text).replace('%', "%25").replace('\n', "%0A")
}
