//! How far a pull request is on its way to a merge: its sweep, sign-off and reuse command.

use serde::{Deserialize, Serialize};

use super::Digest;
use super::row::names_any;
use crate::checklist::{Sweep, reuse_commands};
use crate::{Activity, Pull};

/// Each kind of state is in order, the furthest on first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stages {
    pub sweep: SweepState,
    pub signoff: SignoffState,
    pub reuse: ReuseState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SweepState {
    /// As many jobs passed on the head as are planned.
    Green,
    /// The same, on an earlier commit. The checklist says whether what came later matters.
    GreenEarlier,
    /// Every job of a run passed, but more are planned.
    Partial,
    Running,
    /// A job of the newest run failed or was cancelled.
    Failed,
    /// No run is on the commits that were examined. A fork's never is.
    NotFound,
    /// The changelog starts no jobs.
    NotNeeded,
    #[default]
    NotFetched,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SignoffState {
    /// By an owner of every path that needs one. Its text is not verified.
    Posted,
    /// One is posted, but CODEOWNERS does not name its author for every path.
    Doubtful,
    Missing,
    NotNeeded,
    #[default]
    NotFetched,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReuseState {
    /// By someone with write access, for the newest green run.
    Posted,
    /// One is posted, but its author may lack write access, or it is not for the newest green run.
    Doubtful,
    Missing,
    NotNeeded,
    #[default]
    NotFetched,
}

impl Stages {
    /// What the review alone shows.
    pub(super) fn unfetched(digest: &Digest) -> Self {
        let mut stages = Self::default();
        if digest.jobs == 0 {
            stages.sweep = SweepState::NotNeeded;
        }
        if digest.signers.is_empty() {
            stages.signoff = SignoffState::NotNeeded;
        }
        if !digest.wants_reuse {
            stages.reuse = ReuseState::NotNeeded;
        }
        stages
    }

    pub(super) fn of(digest: &Digest, pull: &Pull, signed_by: &[String]) -> Self {
        let mut stages = Self::unfetched(digest);
        let Some(activity) = &pull.activity else {
            return stages;
        };
        if stages.sweep == SweepState::NotFetched {
            stages.sweep = SweepState::of(digest, pull, activity);
        }
        if stages.signoff == SignoffState::NotFetched {
            stages.signoff = SignoffState::of(digest, signed_by);
        }
        if stages.reuse == ReuseState::NotFetched {
            stages.reuse = ReuseState::of(digest, pull, activity);
        }
        stages
    }
}

impl SweepState {
    fn of(digest: &Digest, pull: &Pull, activity: &Activity) -> Self {
        let mut runs = activity.checks.iter().flat_map(|checks| checks.tallies());
        let newest =
            runs.find(|run| run.is_green() || !run.failed.is_empty() || !run.pending.is_empty());
        let green = Sweep::of(pull);
        let is_whole = |sweep: &Sweep| {
            sweep.benchmarks + digest.evals >= digest.jobs && sweep.evals >= digest.evals
        };
        match (green, newest) {
            (_, Some(run)) if !run.pending.is_empty() => Self::Running,
            (_, Some(run)) if !run.failed.is_empty() => Self::Failed,
            (Some(sweep), _) if !is_whole(&sweep) => Self::Partial,
            (Some(sweep), _) if sweep.commit == digest.head => Self::Green,
            (Some(_), _) => Self::GreenEarlier,
            (None, _) => Self::NotFound,
        }
    }

    /// For a table's cell.
    pub fn label(self) -> &'static str {
        match self {
            Self::Green => "green",
            Self::GreenEarlier => "green earlier",
            Self::Partial => "partial",
            Self::Running => "running",
            Self::Failed => "failed",
            Self::NotFound => "not found",
            Self::NotNeeded => "no jobs",
            Self::NotFetched => "not fetched",
        }
    }
}

impl SignoffState {
    fn of(digest: &Digest, signed_by: &[String]) -> Self {
        let mut groups = digest.signers.iter();
        if signed_by.is_empty() {
            Self::Missing
        } else if groups.all(|owners| names_any(owners, signed_by)) {
            Self::Posted
        } else {
            Self::Doubtful
        }
    }

    /// For a table's cell.
    pub fn label(self) -> &'static str {
        match self {
            Self::Posted => "posted",
            Self::Doubtful => "doubtful",
            Self::Missing => "missing",
            Self::NotNeeded => "not needed",
            Self::NotFetched => "not fetched",
        }
    }
}

impl ReuseState {
    fn of(digest: &Digest, pull: &Pull, activity: &Activity) -> Self {
        let commands = reuse_commands(activity, digest.takes_use);
        let authorised = commands.iter().rfind(|(comment, _)| comment.is_by_writer());
        match (authorised, Sweep::of(pull)) {
            (Some((_, pinned)), Some(green)) if pinned.is_none_or(|run| run == green.id) => {
                Self::Posted
            }
            _ if commands.is_empty() => Self::Missing,
            _ => Self::Doubtful,
        }
    }

    /// For a table's cell.
    pub fn label(self) -> &'static str {
        match self {
            Self::Posted => "posted",
            Self::Doubtful => "doubtful",
            Self::Missing => "missing",
            Self::NotNeeded => "not needed",
            Self::NotFetched => "not fetched",
        }
    }
}
