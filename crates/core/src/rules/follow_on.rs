//! Drops the findings that only follow from another one.

use std::collections::BTreeSet;

use super::{NotChecked, Output, RuleId, Severity};
use crate::words;

/// An error of these rules leaves a key's rows or commands other than their author meant.
const CAUSES: [RuleId; 3] = [
    RuleId::MasterSchemaViolation,
    RuleId::ShellBrokenContinuation,
    RuleId::SourcePathBroken,
];
/// These rules judge those rows and commands, so they would report the same slip in other words.
const SYMPTOMS: [RuleId; 12] = [
    RuleId::AcceptanceNotGolden,
    RuleId::ChangelogChangeOmitted,
    RuleId::ChatTemplateMissing,
    RuleId::ConcurrencyOverCap,
    RuleId::EvalOnlyIgnored,
    RuleId::KvOffloadMismatch,
    RuleId::ParallelismMismatch,
    RuleId::RecipeVariantAmbiguous,
    RuleId::ShellStrayArgument,
    RuleId::ShellUndefinedVariable,
    RuleId::SiblingSettingDiffers,
    RuleId::SpeculationMismatch,
];

pub(super) fn drop(output: &mut Output) {
    let causes = output.findings.iter().filter(|finding| {
        finding.severity == Severity::Error
            && !finding.preexisting
            && CAUSES.iter().any(|rule| finding.is_of(*rule))
    });
    let spoilt: BTreeSet<String> = causes
        .flat_map(|finding| finding.config_keys.clone())
        .collect();
    if spoilt.is_empty() {
        return;
    }
    let all_spoilt =
        |keys: &[String]| !keys.is_empty() && keys.iter().all(|key| spoilt.contains(key));
    output.findings.retain(|finding| {
        !(SYMPTOMS.iter().any(|rule| finding.is_of(*rule)) && all_spoilt(&finding.config_keys))
    });
    output.verified.retain(|verified| {
        !(SYMPTOMS.iter().any(|rule| verified.is_of(*rule)) && all_spoilt(verified.key.as_slice()))
    });
    let what = format!(
        "whether the rows of {} agree with what they run",
        words::quoted(&spoilt)
    );
    output.not_checked.push(NotChecked::new(
        what,
        "an error above garbles them; mend it first",
    ));
}

#[cfg(test)]
mod tests {
    use crate::testing::{Repo, review};

    #[test]
    fn a_broken_line_is_the_only_finding_about_its_command() {
        let base = Repo::launchers();
        let key = "heron-fp8-h200-sglang-mtp";
        let head = base.edit(
            "benchmarks/single_node/heron_fp8_h200_mtp.sh",
            "--ep-size \"$EP_SIZE\" \\",
            "--ep-size \"$EP_SIZE\"",
        );
        let report = review(&base, &head.entry(key));
        assert_eq!(
            report
                .findings
                .iter()
                .map(|finding| &*finding.rule)
                .collect::<Vec<_>>(),
            ["shell-broken-continuation"]
        );
        assert!(
            report
                .not_checked
                .iter()
                .any(|item| item.what.contains(key))
        );
        assert!(!report.verified.iter().any(|line| line.contains("agree")));
    }

    #[test]
    fn the_rules_named_here_exist() {
        assert!(
            super::CAUSES
                .iter()
                .chain(&super::SYMPTOMS)
                .all(|id| crate::rules().any(|rule| rule.id == id.into_str()))
        );
    }
}
