//! What the queue keeps of one review.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use sweepcheck_shell::path::base_name;

use crate::checklist::REUSE_CHECK;
use crate::project::CHANGELOG;
use crate::rules::fingerprint;
use crate::{Job, JobKind, KeyStatus, Ownership, Pull, Report, Severity, Subject};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Digest {
    /// The commits that were reviewed, as in [`Subject`].
    pub head: String,
    pub tip: String,
    pub standing: Standing,
    /// As [`Report::verdict`].
    pub verdict: String,
    pub errors: usize,
    pub warnings: usize,
    pub not_checked: usize,
    pub worst: Option<Worst>,
    pub freshness: Freshness,
    /// The files that git could not merge, the changelog included.
    pub conflicts: Vec<String>,
    /// One owner of each list must sign. Empty if no sign-off is needed, or the base branch has no checklist.
    pub signers: Vec<Vec<String>>,
    /// Throughput jobs and evals together.
    pub jobs: usize,
    pub evals: usize,
    /// A lower bound, from the jobs that state a duration. Absent if none does.
    pub gpu_hours: Option<f64>,
    /// The keys that the sweep runs.
    pub swept_keys: BTreeSet<String>,
    /// The keys that the change adds, edits or removes.
    pub edited_keys: BTreeSet<String>,
    /// The verifier looks for a reuse command.
    pub(super) wants_reuse: bool,
    /// As [`crate::Signoff::takes_use`].
    pub(super) takes_use: bool,
}

/// The kind of verdict, worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Standing {
    Blocked,
    AtRisk,
    /// Nothing was found that blocks.
    Clear,
}

/// The report's first finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Worst {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// As `path:line`.
    pub place: String,
}

/// How the branch stands to its base branch, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Freshness {
    /// In a file other than the changelog.
    Conflicts,
    /// Only the changelog conflicts, which `--fix` resolves.
    ChangelogConflicts,
    Behind,
    UpToDate,
}

impl Digest {
    /// Give it the report of a pull request whose `activity` had not been fetched, so that the digest
    /// stays true for as long as its [`memory_key`] does.
    pub fn of(report: &Report) -> Self {
        let signoff = report.assessment.signoff.as_ref();
        let merge = report.subject.merge.as_ref();
        let conflicts = merge
            .map(|merge| merge.conflicts.clone())
            .unwrap_or_default();
        let keys = report.keys.iter();
        let edited = keys.filter(|key| key.status != KeyStatus::Unchanged);
        let jobs = &report.jobs;
        let mut checks = signoff.iter().flat_map(|signoff| &signoff.checks);
        Self {
            head: report.subject.head.clone(),
            tip: report.subject.tip.clone(),
            standing: Standing::of(report),
            verdict: report.verdict(),
            errors: report.count(Severity::Error),
            warnings: report.count(Severity::Warning),
            not_checked: report.not_checked.len(),
            worst: report.findings.first().map(|finding| Worst {
                rule: finding.rule.clone(),
                severity: finding.severity,
                message: finding.message.clone(),
                place: finding.place.to_string(),
            }),
            freshness: Freshness::of(&report.subject, &conflicts),
            conflicts,
            signers: signoff
                .map(|signoff| signers(&signoff.ownership))
                .unwrap_or_default(),
            jobs: jobs.len(),
            evals: jobs.iter().filter(|job| job.kind == JobKind::Eval).count(),
            gpu_hours: jobs.iter().filter_map(Job::gpu_hours).sum1(),
            swept_keys: jobs.iter().map(|job| job.config_key.clone()).collect(),
            edited_keys: edited.map(|key| key.config_key.clone()).collect(),
            wants_reuse: checks.any(|check| check.id == REUSE_CHECK),
            takes_use: signoff.is_some_and(|signoff| signoff.takes_use),
        }
    }

    /// Whether comments and CI results can add anything to its row.
    pub fn awaits_activity(&self) -> bool {
        self.jobs > 0 || !self.signers.is_empty()
    }

    /// The keys that it sweeps or edits, in order.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.swept_keys.union(&self.edited_keys)
    }
}

/// Any owner may sign for a path that only the default ones own, so those are not asked.
fn signers(ownership: &Ownership) -> Vec<Vec<String>> {
    let groups = ownership.groups.iter();
    let named = groups.filter(|group| ownership.needed && group.pattern != "*");
    named.map(|group| group.owners.clone()).unique().collect()
}

impl Standing {
    fn of(report: &Report) -> Self {
        if report.count(Severity::Error) > 0 {
            Self::Blocked
        } else if report.risk().is_some() {
            Self::AtRisk
        } else {
            Self::Clear
        }
    }

    /// For a table's cell.
    pub fn label(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::AtRisk => "at risk",
            Self::Clear => "clear",
        }
    }
}

impl Freshness {
    fn of(subject: &Subject, conflicts: &[String]) -> Self {
        let is_changelog = |path: &String| base_name(path) == CHANGELOG;
        if !conflicts.iter().all(is_changelog) {
            Self::Conflicts
        } else if !conflicts.is_empty() {
            Self::ChangelogConflicts
        } else if subject.base != subject.tip {
            Self::Behind
        } else {
            Self::UpToDate
        }
    }

    /// For a table's cell.
    pub fn label(self) -> &'static str {
        match self {
            Self::Conflicts => "conflicts",
            Self::ChangelogConflicts => "changelog conflict",
            Self::Behind => "behind",
            Self::UpToDate => "up to date",
        }
    }
}

/// A name to remember a digest by, in hexadecimal. It changes with the head, the base branch's `tip`,
/// and what rules read of the pull request itself. `setting` is whatever else a review depends on: the
/// repository, the date, the build of the program, the other repositories that it may read.
pub fn memory_key(pull: &Pull, tip: &str, setting: &[&str]) -> String {
    let number = pull.number.to_string();
    let state = format!("{:?}", pull.state);
    let labels = pull.labels.iter().sorted().join("\n");
    let facts = [
        env!("CARGO_PKG_VERSION"),
        &number,
        &pull.head,
        tip,
        &pull.base_branch,
        &pull.title,
        &pull.body,
        &state,
        &labels,
    ];
    fingerprint(&[&facts, setting].concat())
}
