//! Our settings beside a cookbook's, for a terminal.

use itertools::Itertools;
use sweepcheck_core::cookbook::{Agreement, CookbookSetting, CookbookTable};

/// The pasted command's tables whole, and of the others only the major differences.
pub fn lines(table: &CookbookTable) -> Vec<String> {
    let is_pasted = table.source.is_none();
    let counts = table.settings.iter().counts_by(|setting| setting.agreement);
    let counts = counts
        .into_iter()
        .sorted()
        .map(|(agreement, count)| format!("{count} {}", agreement.label()))
        .join(", ");
    let mut lines = vec![format!(
        "`{}` ({}) beside {}: {counts}",
        table.config_key, table.role, table.title
    )];
    lines.extend(
        table
            .settings
            .iter()
            .filter(|setting| is_pasted || setting.is_major_difference())
            .map(line),
    );
    lines
}

fn line(setting: &CookbookSetting) -> String {
    let ours = if setting.ours.is_empty() {
        "(not set)".to_owned()
    } else {
        setting.ours.join(", ")
    };
    let mut line = format!("  `{} {ours}`: {}", setting.name, setting.agreement.label());
    if setting.agreement != Agreement::Same && !setting.theirs.is_empty() {
        line += &format!("; there it is `{}`", setting.theirs.join(", "));
    }
    line
}
