//! A sweep's eval scores, as its `eval_results_all` artifact gives them.

use serde::{Deserialize, Serialize};

/// The artifact of the green sweep, and what could be had of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Artifact {
    pub id: Option<u64>,
    /// Absent unless they were downloaded, which takes a token.
    pub scores: Option<Vec<Score>>,
    /// Why it could not be found or read, as a clause.
    pub trouble: Option<String>,
}

impl Artifact {
    pub const NAME: &'static str = "eval_results_all";
    /// The file in it.
    pub const FILE: &'static str = "agg_eval_all.json";
}

/// One task of one eval job, under upstream's field names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    pub model_prefix: String,
    /// The runner's label.
    pub hw: String,
    pub framework: String,
    pub precision: String,
    pub task: String,
    pub conc: u32,
    pub spec_decoding: Option<String>,
    pub isl: Option<u32>,
    pub tp: Option<u32>,
    pub ep: Option<u32>,
    pub prefill_tp: Option<u32>,
    pub decode_tp: Option<u32>,
    pub em_strict: Option<f64>,
    pub em_strict_se: Option<f64>,
    pub em_flexible: Option<f64>,
    /// The task's main measure, where that is not `em_strict`.
    pub score: Option<f64>,
    pub n_eff: Option<f64>,
}

impl Score {
    pub(crate) fn value(&self) -> Option<f64> {
        self.em_strict
            .or(self.score)
            .filter(|value| (0.0..=1.0).contains(value))
    }

    /// Whether the other is better by more than twice their combined standard error.
    pub(crate) fn trails(&self, other: &Self) -> Option<bool> {
        let gap = other.em_strict? - self.em_strict?;
        Some(gap > 2.0 * self.standard_error()?.hypot(other.standard_error()?))
    }

    /// The one that is stated, or else the binomial one.
    fn standard_error(&self) -> Option<f64> {
        if let Some(stated) = self.em_strict_se.filter(|error| *error > 0.0) {
            return Some(stated);
        }
        let share = self.value()?;
        let samples = self.n_eff.filter(|samples| *samples > 0.0)?;
        Some((share * (1.0 - share) / samples).sqrt())
    }
}
