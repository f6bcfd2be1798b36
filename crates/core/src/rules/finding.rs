//! What a rule has to say.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::{Fix, RuleId};
use crate::{Place, Trace};

/// An error is certain; what is only likely is a warning.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// What happens if nobody acts, at the revision reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Setup,
    Job,
    Result,
    Merge,
    Policy,
    Hygiene,
}

impl Severity {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Effect {
    /// The consequence, as a clause. [`Effect::prediction`] also says how sure it is.
    pub fn consequence(self) -> &'static str {
        match self {
            Self::Setup => "the sweep's set-up refuses the PR",
            Self::Job => "a job fails or never starts, after queueing for GPUs",
            Self::Result => "jobs pass and publish a wrong, stale or mislabelled number",
            Self::Merge => "CI passes, and the merge script stops",
            Self::Policy => "the sign-off would be rejected",
            Self::Hygiene => "misleading, but harmless to results",
        }
    }

    /// What a finding of this severity predicts, as a clause. A note predicts no harm.
    pub fn prediction(self, severity: Severity) -> &'static str {
        match (self, severity) {
            (Self::Hygiene, _) => self.consequence(),
            (_, Severity::Note) => "worth a look, but nothing is known to go wrong",
            (Self::Setup, Severity::Error) => "the sweep's set-up would refuse the PR",
            (Self::Setup, Severity::Warning) => "the sweep's set-up may refuse the PR",
            (Self::Job, Severity::Error) => {
                "a job would fail or never start, after queueing for GPUs"
            }
            (Self::Job, Severity::Warning) => {
                "a job may fail or never start, after queueing for GPUs"
            }
            (Self::Result, Severity::Error) => {
                "jobs would pass and publish a wrong, stale or mislabelled number"
            }
            (Self::Result, Severity::Warning) => {
                "jobs may pass and publish a wrong, stale or mislabelled number"
            }
            (Self::Merge, Severity::Error) => "CI would pass, and the merge script would stop",
            (Self::Merge, Severity::Warning) => "the merge script may stop after CI has passed",
            (Self::Policy, Severity::Error) => "the sign-off would be rejected",
            (Self::Policy, Severity::Warning) => "the sign-off may be rejected",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub effect: Effect,
    /// The base has the same fault.
    pub preexisting: bool,
    /// The head alone does not have the fault: it arises in the merge with the base branch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_in_merge: bool,
    /// What was found and what follows from it. Names and values stand in backticks.
    pub message: String,
    /// What would be right.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub help: Option<String>,
    #[serde(flatten)]
    pub place: Place,
    pub related: Vec<Trace>,
    /// The keys whose jobs it concerns.
    pub config_keys: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub fix: Option<Fix>,
    /// Stays the same when lines move.
    pub fingerprint: String,
    #[serde(skip)]
    pub(crate) subject: String,
    #[serde(skip)]
    pub(crate) cause: Option<String>,
    /// The file whose absence it rests on.
    #[serde(skip)]
    pub(crate) absent: Option<String>,
}

impl Finding {
    /// `subject` tells this fault from the rule's others, at the base as at the head: build it
    /// from paths, names and values, never from line numbers. Findings with one subject become
    /// one finding with all their places and keys.
    pub(crate) fn new(
        severity: Severity,
        effect: Effect,
        subject: impl Into<String>,
        place: Place,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule: String::new(),
            severity,
            effect,
            preexisting: false,
            only_in_merge: false,
            message: message.into(),
            help: None,
            place,
            related: Vec::new(),
            config_keys: Vec::new(),
            fix: None,
            fingerprint: String::new(),
            subject: subject.into(),
            cause: None,
            absent: None,
        }
    }

    pub(crate) fn error(
        effect: Effect,
        subject: impl Into<String>,
        place: Place,
        message: impl Into<String>,
    ) -> Self {
        Self::new(Severity::Error, effect, subject, place, message)
    }

    pub(crate) fn warning(
        effect: Effect,
        subject: impl Into<String>,
        place: Place,
        message: impl Into<String>,
    ) -> Self {
        Self::new(Severity::Warning, effect, subject, place, message)
    }

    pub(crate) fn note(
        effect: Effect,
        subject: impl Into<String>,
        place: Place,
        message: impl Into<String>,
    ) -> Self {
        Self::new(Severity::Note, effect, subject, place, message)
    }

    pub(crate) fn is_of(&self, rule: RuleId) -> bool {
        self.rule == rule.into_str()
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn related(mut self, place: Place, message: impl Into<String>) -> Self {
        self.related.push(Trace::new(place, message));
        self
    }

    pub(crate) fn key(mut self, key: &str) -> Self {
        self.config_keys.push(key.to_owned());
        self
    }

    pub(crate) fn fix(mut self, fix: impl Into<Option<Fix>>) -> Self {
        self.fix = fix.into();
        self
    }

    /// Says that it holds only if there is no file at this path.
    pub(crate) fn absent(mut self, path: impl Into<String>) -> Self {
        self.absent = Some(path.into());
        self
    }

    /// Makes one finding of all the rule's findings with this cause, whatever their subjects.
    /// The first one's message speaks for all, so it should not name one of them.
    pub(crate) fn cause(mut self, cause: impl Into<String>) -> Self {
        self.cause = Some(cause.into());
        self
    }
}

/// Something that the review could not determine.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct NotChecked {
    pub what: String,
    pub why: String,
    /// The rule that could not tell, if it was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub rule: Option<String>,
    /// The one key that it is about, if there is one.
    #[serde(skip)]
    pub(crate) key: Option<String>,
}

/// Lines that read the same are the same line.
impl PartialEq for NotChecked {
    fn eq(&self, other: &Self) -> bool {
        self.shown() == other.shown()
    }
}

impl Hash for NotChecked {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.shown().hash(state);
    }
}

impl NotChecked {
    pub(crate) fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            why: why.into(),
            rule: None,
            key: None,
        }
    }

    pub(crate) fn is_of(&self, rule: RuleId) -> bool {
        self.rule.as_deref() == Some(rule.into_str())
    }

    fn shown(&self) -> (&str, &str, Option<&str>) {
        (&self.what, &self.why, self.rule.as_deref())
    }
}

/// Something that a rule checked and that holds. The checklist takes its evidence from these.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Verified {
    pub rule: &'static str,
    pub key: Option<String>,
    pub evidence: Trace,
}

impl Verified {
    pub fn is_of(&self, rule: RuleId) -> bool {
        self.rule == rule.into_str()
    }
}

/// Collects what rules say.
#[derive(Clone, Default)]
pub(crate) struct Output {
    pub(super) rule: &'static str,
    pub findings: Vec<Finding>,
    /// Old faults that don't concern this change.
    pub(super) settled: Vec<Finding>,
    pub verified: Vec<Verified>,
    /// Evidence for a person to judge, which proves nothing by itself.
    pub leads: Vec<Verified>,
    pub not_checked: Vec<NotChecked>,
}

impl Output {
    pub fn report(&mut self, finding: Finding) {
        self.findings.push(Finding {
            rule: self.rule.to_owned(),
            ..finding
        });
    }

    /// Lines with the same text are shown once, so leave the key out of it where that reads well.
    pub fn verify(&mut self, key: Option<&str>, place: Place, text: impl Into<String>) {
        self.verified.push(Verified {
            rule: self.rule,
            key: key.map(str::to_owned),
            evidence: Trace::new(place, text),
        });
    }

    pub fn lead(&mut self, key: &str, place: Place, text: impl Into<String>) {
        self.leads.push(Verified {
            rule: self.rule,
            key: Some(key.to_owned()),
            evidence: Trace::new(place, text),
        });
    }

    pub fn skip(&mut self, what: impl Into<String>, why: impl Into<String>) {
        self.not_checked.push(NotChecked {
            rule: Some(self.rule.to_owned()),
            ..NotChecked::new(what, why)
        });
    }

    /// As [`Output::skip`], for a doubt that leaves the rule's word on other keys standing.
    pub fn skip_key(&mut self, key: &str, what: impl Into<String>, why: impl Into<String>) {
        self.not_checked.push(NotChecked {
            rule: Some(self.rule.to_owned()),
            key: Some(key.to_owned()),
            ..NotChecked::new(what, why)
        });
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::{Effect, Output, Severity};
    use crate::testing::{Repo, review};

    #[test]
    fn the_verdict_agrees_with_the_worst_finding() {
        let base = Repo::launchers();
        let verdict = |runner: &str| {
            let head = base.edit(
                "configs/amd-master.yaml",
                "runner: mi355x",
                &format!("runner: {runner}"),
            );
            review(&base, &head.entry("heron-fp8-mi355x-vllm")).verdict()
        };
        assert!(verdict("cluster:none").starts_with("Blocked: a job would fail"));
        assert!(verdict("mi355x-new").starts_with("At risk: a job may fail"));
        assert!(verdict("mi355x-lab").starts_with("Nothing found that blocks"));
    }

    #[test]
    fn a_note_predicts_no_harm_whatever_its_effect() {
        let effects = [
            Effect::Setup,
            Effect::Job,
            Effect::Result,
            Effect::Merge,
            Effect::Policy,
        ];
        assert!(
            effects
                .map(|effect| effect.prediction(Severity::Note))
                .iter()
                .all_equal()
        );
    }

    #[test]
    fn a_doubt_is_one_line_whichever_keys_it_is_about() {
        let mut output = Output::default();
        output.skip_key("heron", "the draft", "it is elsewhere");
        output.skip_key("osprey", "the draft", "it is elsewhere");
        output.skip_key("osprey", "the image", "it is elsewhere");
        let lines: Vec<&str> = output
            .not_checked
            .iter()
            .unique()
            .map(|line| line.what.as_str())
            .collect();
        assert_eq!(lines, ["the draft", "the image"]);
    }
}
