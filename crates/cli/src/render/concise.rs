//! One line for each finding and nothing else, for editors and coding agents.

use sweepcheck_core::{Finding, Report};

use super::escape::plain;

pub fn report(report: &Report) -> String {
    report.findings.iter().map(line).collect()
}

fn line(finding: &Finding) -> String {
    let Finding {
        place,
        rule,
        message,
        ..
    } = finding;
    let severity = finding.severity.name();
    let mut line = format!(
        "{place}:{}: {severity}[{rule}]: {message}",
        place.column.unwrap_or(1)
    );
    if let Some(help) = &finding.help {
        line += &format!("; {help}");
    }
    plain(&line) + "\n"
}
