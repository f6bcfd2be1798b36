//! The one serialisable value that a review yields.

mod diff;
pub(crate) mod files;
mod job;
mod keys;
mod resolutions;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use diff::{DiffLine, FileDiff, Hunk};
pub(crate) use diff::{file_diffs, unified};
pub use job::{Job, JobKind};
pub(crate) use keys::keys;
pub use keys::{FieldChange, Key, KeyStatus, Point, PointStatus};
pub(crate) use resolutions::resolutions;
pub use resolutions::{Resolution, Resolved};
use serde::{Deserialize, Serialize};
pub(crate) use settings::describe;
pub use settings::{JobName, Settings};

use crate::change::merge::TestMerge;
use crate::change::{FoundBy, Placement};
use crate::checklist::Assessment;
use crate::cookbook::CookbookTable;
use crate::{ChangedFile, Effect, Finding, NotChecked, Place, Severity, words};

pub(crate) const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Report {
    #[cfg_attr(test, ts(type = "1"))]
    pub schema_version: u32,
    pub subject: Subject,
    pub files: Vec<ChangedFile>,
    /// For each of `files`, what it reaches. Empty if only a diff's hunks are known.
    #[serde(default)]
    pub reach: Vec<files::FileReach>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// How many findings the repository's settings silence.
    pub silenced: usize,
    pub jobs: Vec<Job>,
    pub keys: Vec<Key>,
    pub resolutions: Vec<Resolution>,
    /// Our settings beside those that the engines' cookbooks publish.
    #[serde(default)]
    pub cookbooks: Vec<CookbookTable>,
    #[serde(flatten)]
    pub assessment: Assessment,
    pub verified: Vec<String>,
    pub not_checked: Vec<NotChecked>,
    /// The head's lines around each place of a finding: by path, then by line number.
    #[cfg_attr(test, ts(type = "Record<string, Record<string, string>>"))]
    pub excerpts: BTreeMap<String, BTreeMap<u32, String>>,
}

/// What was reviewed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Subject {
    pub repository: Option<String>,
    pub pr_number: Option<u32>,
    pub date: Option<String>,
    /// The names of the merge base, the head and the base branch's tip.
    pub base: String,
    pub head: String,
    pub tip: String,
    /// The diff had no base, so only its hunks were checked.
    pub hunks_only: bool,
    /// How a diff was placed on its base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub placement: Option<Placement>,
    /// How the head merges into the tip, if that has moved on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub merge: Option<TestMerge>,
}

impl Subject {
    /// If the base branch has moved on, a sentence that says what the jobs were read from.
    pub fn merge_note(&self) -> Option<String> {
        let source = if self.merge.as_ref()?.gives_jobs {
            "the merge with it"
        } else {
            "the head alone, since a master config conflicts"
        };
        Some(format!(
            "The base branch is at `{}`. What will run is read from {source}.",
            words::short(&self.tip)
        ))
    }

    /// For a diff, a sentence that says which commit it was applied to, and why that one.
    pub fn placement_note(&self) -> Option<String> {
        let placement = self.placement.as_ref()?;
        let base = words::short(&self.base);
        let reason = match (placement.found_by, placement.pull) {
            (_, Some(number)) => format!(", the merge base of #{number}"),
            (FoundBy::Base, _) => ", which has the files that it was made from".to_owned(),
            (FoundBy::History, _) => {
                ", the newest commit that has the files that it was made from".to_owned()
            }
            _ => String::new(),
        };
        let mut note = format!("The diff was applied to `{base}`{reason}.");
        if self.tip != self.base {
            note += &format!(" The base branch is now at `{}`.", words::short(&self.tip));
        }
        Some(note)
    }
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    /// The text of a finding's place. There is none for a whole file, or for another revision's line.
    pub fn line_at(&self, place: &Place) -> Option<&str> {
        if place.whole_file || place.revision.is_some() {
            return None;
        }
        Some(self.excerpts.get(&*place.path)?.get(&place.line)?)
    }

    pub fn resolutions_of<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a Resolution> {
        self.resolutions
            .iter()
            .filter(|resolution| resolution.config_key == key.config_key)
    }

    /// The size of the sweep, or of one key's part in it: `12 throughput jobs, 2 evals, …`.
    pub fn workload(&self, key: Option<&Key>) -> String {
        let jobs: Vec<&Job> = self
            .jobs
            .iter()
            .filter(|job| key.is_none_or(|key| key.config_key == job.config_key))
            .collect();
        let Some(widest) = jobs.iter().map(|job| job.gpus).max() else {
            return if self.subject.hunks_only {
                "unknown without a base"
            } else {
                "no jobs"
            }
            .to_owned();
        };
        let evals = jobs.iter().filter(|job| job.kind == JobKind::Eval).count();
        let hours: f64 = jobs.iter().filter_map(|job| job.gpu_hours()).sum();
        let hours = if hours > 0.0 {
            format!(", at least {hours:.0} GPU-hours")
        } else {
            String::new()
        };
        let throughput = words::count(jobs.len() - evals, "throughput job");
        let evals = words::count(evals, "eval");
        format!(
            "{throughput} and {evals} on up to {} each{hours}",
            words::count(widest as usize, "GPU")
        )
    }

    /// One line that says whether anything blocks.
    pub fn verdict(&self) -> String {
        let severities = [Severity::Error, Severity::Warning, Severity::Note];
        let present = severities
            .into_iter()
            .map(|severity| (self.count(severity), severity))
            .filter(|(count, _)| *count > 0);
        let mut counts: Vec<String> = present
            .map(|(count, severity)| words::count(count, severity.name()))
            .collect();
        if self.silenced > 0 {
            counts.push(format!("{} silenced", self.silenced));
        }
        let counts = if counts.is_empty() {
            String::new()
        } else {
            format!(" ({})", counts.join(", "))
        };
        if let Some(effect) = self.worst_effect(Severity::Error) {
            return format!("Blocked: {}{counts}", effect.prediction(Severity::Error));
        }
        if self.subject.hunks_only {
            return format!("No error in the hunks; most checks need a base{counts}");
        }
        let unfit = self
            .subject
            .placement
            .as_ref()
            .map_or(0, |placement| placement.unfit.len());
        if unfit > 0 {
            let unfit = words::count(unfit, "file");
            return format!(
                "No error in what fits the base; {unfit} of the diff did not fit{counts}"
            );
        }
        match self.risk() {
            Some(risk) => format!("At risk: {risk}{counts}"),
            None => format!("Nothing found that blocks{counts}"),
        }
    }

    /// What may go wrong, short of an error, as a clause.
    pub(crate) fn risk(&self) -> Option<String> {
        let warned = self.worst_effect(Severity::Warning);
        if let Some(effect) = warned.filter(|effect| *effect != Effect::Hygiene) {
            return Some(effect.prediction(Severity::Warning).to_owned());
        }
        let item = self.assessment.failing().next()?;
        Some(format!("the sign-off's item \"{}\" fails", item.title))
    }

    fn worst_effect(&self, severity: Severity) -> Option<Effect> {
        let findings = self
            .findings
            .iter()
            .filter(|finding| finding.severity == severity);
        findings.map(|finding| finding.effect).min()
    }
}
