//! The review as SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sweepcheck_core::{Finding, Place, Report, RuleInfo, Trace};

use super::escape::plain;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
/// GitHub refuses longer descriptions.
const DESCRIPTION_CHARS: usize = 1024;
/// Not `primaryLocationLineHash`, which upload-sarif works out itself and warns of if ours differs.
const FINGERPRINT: &str = "sweepcheck/v1";

pub fn log(report: &Report) -> Value {
    let unchecked = report.not_checked.iter().map(|item| json!({"level": "note", "message": message(&format!("Not checked: {}: {}", item.what, item.why))}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "sweepcheck",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": sweepcheck_core::rules().map(rule).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": unchecked.collect::<Value>()}],
            "results": report.findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn rule(rule: RuleInfo) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation.chars().take(DESCRIPTION_CHARS).collect::<String>()},
        "help": {"text": format!("{}\n\n{}", rule.explanation, rule.example)},
    })
}

fn result(finding: &Finding) -> Value {
    let help = finding
        .help
        .as_ref()
        .map(|help| format!(" Help: {help}."))
        .unwrap_or_default();
    let related = finding.related.iter().enumerate().map(
        |(
            id,
            Trace {
                place,
                message: text,
                ..
            },
        )| {
            match place.revision {
                // A physical location is always one of the head's.
                Some(_) => json!({"id": id, "message": message(&format!("{place}: {text}"))}),
                None => {
                    json!({"id": id, "physicalLocation": location(place), "message": message(text)})
                }
            }
        },
    );
    json!({
        "ruleId": finding.rule,
        "level": finding.severity.name(),
        "message": message(&format!("{}. Effect: {}.{help}", finding.message, finding.effect.prediction(finding.severity))),
        "locations": [{"physicalLocation": location(&finding.place)}],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": {FINGERPRINT: finding.fingerprint},
        "properties": {"effect": finding.effect, "preexisting": finding.preexisting},
    })
}

/// In a SARIF message, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = plain(text)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn location(place: &Place) -> Value {
    let mut uri = utf8_percent_encode(&place.path, ESCAPED_IN_PATHS).to_string();
    if let Some(revision) = &place.revision
        && let Some(repository) = &revision.repository
    {
        uri = format!(
            "https://github.com/{repository}/blob/{}/{uri}",
            revision.name
        );
    }
    let mut region = json!({"startLine": place.line, "endLine": place.line, "startColumn": place.column.unwrap_or(1)});
    if let Some(end) = place.end_column {
        region["endColumn"] = end.into();
    }
    json!({"artifactLocation": {"uri": uri}, "region": region})
}
