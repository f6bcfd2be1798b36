//! The rules' own descriptions, for a terminal and for the manual.

use sweepcheck_core::RuleInfo;

use super::style::BOLD;

const WIDTH: usize = 96;

pub fn list(rules: &[RuleInfo]) -> String {
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    rules
        .iter()
        .map(|rule| format!("{BOLD}{:width$}{BOLD:#}  {}\n", rule.id, rule.summary))
        .collect()
}

pub fn page(rule: &RuleInfo) -> String {
    let explanation: Vec<String> = rule.explanation.trim().split("\n\n").map(wrapped).collect();
    let example: String = rule
        .example
        .trim_end()
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    format!(
        "{BOLD}{}{BOLD:#}: {}\n\n{}\n\n{BOLD}Example{BOLD:#}\n\n{example}",
        rule.id,
        rule.summary,
        explanation.join("\n\n")
    )
}

pub fn manual(rules: &[RuleInfo]) -> String {
    let row = |rule: &RuleInfo| format!("| [`{0}`](#{0}) | {1} |\n", rule.id, rule.summary);
    let section = |rule: &RuleInfo| {
        format!(
            "\n## {}\n\n{}\n\n```\n{}\n```\n",
            rule.id,
            rule.explanation.trim(),
            rule.example.trim_end()
        )
    };
    let rows: String = rules.iter().map(row).collect();
    let sections: String = rules.iter().map(section).collect();
    format!(
        "# Rules\n\n`sweepcheck rules --format markdown` writes this page from the rules' own files.\n\n| Rule | Reports |\n|---|---|\n{rows}{sections}"
    )
}

fn wrapped(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line = format!("{line} {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
