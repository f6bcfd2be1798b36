//! The one serialisable value that a review yields. `docs/json.md` describes its fields.

mod diff;
mod keys;
mod resolutions;

use std::collections::BTreeMap;

pub use diff::{DiffLine, FileDiff, Hunk};
pub(crate) use diff::{file_diff, unified};
pub(crate) use keys::keys;
pub use keys::{FieldChange, Key, KeyStatus, Point, PointStatus};
pub(crate) use resolutions::resolutions;
pub use resolutions::{Movement, Resolution, Resolved, SettingChange, Settings};
use serde::{Deserialize, Serialize};

use crate::checklist::Assessment;
use crate::expand::Row;
use crate::resolve::Revision;
use crate::{ChangedFile, Finding, NotChecked, Severity, words};

pub(crate) const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Report {
    #[cfg_attr(test, ts(type = "1"))]
    pub schema_version: u32,
    pub subject: Subject,
    pub files: Vec<ChangedFile>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// How many findings the repository's settings silence.
    pub silenced: usize,
    pub jobs: Vec<Job>,
    pub keys: Vec<Key>,
    pub resolutions: Vec<Resolution>,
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Job {
    pub config_key: String,
    pub kind: JobKind,
    pub gpus: u32,
    /// The matrix row, under upstream's field names.
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub row: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum JobKind {
    Throughput,
    Eval,
}

impl Job {
    pub(crate) fn new(side: &Revision, row: &Row) -> Self {
        let mut fields = row.matrix(&side.project);
        if row.config.multinode
            && let Some(nodes) = side.recipes.node_count(&side.project, row)
        {
            fields.insert("node-count".into(), nodes.into());
        }
        let kind = if row.eval.is_some() { JobKind::Eval } else { JobKind::Throughput };
        Self { config_key: row.config.key.to_string(), kind, gpus: row.gpus(), row: fields }
    }

    /// GPUs times the duration, if this is a throughput job whose row states one.
    pub fn gpu_hours(&self) -> Option<f64> {
        let seconds = self.row.get("duration").filter(|_| self.kind == JobKind::Throughput)?.as_f64()?;
        Some(f64::from(self.gpus) * seconds / 3600.0)
    }
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub fn resolutions_of<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a Resolution> {
        self.resolutions.iter().filter(|resolution| resolution.config_key == key.config_key)
    }

    /// The size of the sweep, or of one key's part in it: `12 throughput jobs, 2 evals, …`.
    pub fn workload(&self, key: Option<&Key>) -> String {
        let jobs: Vec<&Job> =
            self.jobs.iter().filter(|job| key.is_none_or(|key| key.config_key == job.config_key)).collect();
        let Some(widest) = jobs.iter().map(|job| job.gpus).max() else {
            return if self.subject.hunks_only { "unknown without a base" } else { "no jobs" }.to_owned();
        };
        let evals = jobs.iter().filter(|job| job.kind == JobKind::Eval).count();
        let hours: f64 = jobs.iter().filter_map(|job| job.gpu_hours()).sum();
        let hours = if hours > 0.0 { format!(", at least {hours:.0} GPU-hours") } else { String::new() };
        let (throughput, evals) =
            (words::count(jobs.len() - evals, "throughput job"), words::count(evals, "eval"));
        format!("{throughput} and {evals} on up to {} each{hours}", words::count(widest as usize, "GPU"))
    }

    /// One line that says whether anything blocks.
    pub fn verdict(&self) -> String {
        let severities = [Severity::Error, Severity::Warning, Severity::Note];
        let present = severities
            .into_iter()
            .map(|severity| (self.count(severity), severity))
            .filter(|(count, _)| *count > 0);
        let mut counts: Vec<String> =
            present.map(|(count, severity)| words::count(count, severity.name())).collect();
        counts.extend((self.silenced > 0).then(|| format!("{} silenced", self.silenced)));
        let counts = if counts.is_empty() { String::new() } else { format!(" ({})", counts.join(", ")) };
        match self
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .map(|finding| finding.effect)
            .min()
        {
            Some(effect) => format!("Blocked: {}{counts}", effect.consequence()),
            None if self.subject.hunks_only => {
                format!("No error in the hunks; most checks need a base{counts}")
            }
            None => format!("Nothing found that blocks{counts}"),
        }
    }
}
