//! What each key runs, and what the change did to that.

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::compare::{Comparison, Coverage, Movement};
use crate::expand::Row;
use crate::project::Config;
use crate::resolve::{Revision, Route};
use crate::{Golden, NotChecked, Status, Trace, words};

/// The answer of `resolve`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Resolved {
    #[cfg_attr(test, ts(type = "1"))]
    pub schema_version: u32,
    pub resolutions: Vec<Resolution>,
    pub not_checked: Vec<NotChecked>,
}

/// One for each distinct key, launcher, target and variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Resolution {
    pub config_key: String,
    pub runner: String,
    pub launcher: Option<String>,
    pub clusters: Vec<String>,
    pub target: Option<String>,
    pub variant: Option<String>,
    pub status: Status,
    /// Why the status is not `found`.
    pub problem: Option<Trace>,
    /// Only if it is the same for all its throughput jobs; otherwise see `effective`.
    pub golden: Option<Golden>,
    pub steps: Vec<Trace>,
    /// Only eval jobs take this way.
    pub eval_only: bool,
    /// How it compares with the base; absent where there is no change to compare.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub movement: Option<Movement>,
    /// Where the same rows went at the base, if they moved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved_from: Vec<String>,
    /// The effective command or recipe of every job, once for the jobs that are given the same.
    pub effective: Vec<Settings>,
}

/// A key's resolutions at `head`, with what the change did to them if there is a `comparison`.
/// `swept` are the key's jobs in the sweep. For a sample of its rows, no effective settings are read.
pub(crate) fn resolutions(
    head: &Revision,
    comparison: Option<&Comparison>,
    config: &Rc<Config>,
    coverage: Coverage,
    swept: &[&Row],
    not_checked: &mut Vec<NotChecked>,
) -> Vec<Resolution> {
    let mut rows = coverage.rows(config);
    // A multi-node eval can have a recipe of its own, which is worth showing even if it does not run.
    let other_evals: Vec<Row> = if config.multinode && coverage == Coverage::Every {
        rows.iter().map(Row::as_eval).collect()
    } else {
        Vec::new()
    };
    rows.extend(swept.iter().copied().cloned());
    let jobs = rows
        .into_iter()
        .map(|row| (row, true))
        .chain(other_evals.into_iter().map(|row| (row, false)));

    let mut found = IndexMap::new();
    for (row, is_job) in jobs.unique_by(|(row, _)| row.id()) {
        for route in head.routes(&row).iter() {
            let resolution = found
                .entry((
                    route.launcher.clone(),
                    route.target.clone(),
                    route.variant.clone(),
                ))
                .or_insert_with(|| Resolution::new(&row, route, comparison, coverage));
            if let Some(cluster) = &route.cluster
                && !resolution.clusters.contains(cluster)
            {
                resolution.clusters.push(cluster.clone());
            }
            if coverage == Coverage::Every
                && route.status == Status::Found
                && (is_job || resolution.eval_only)
            {
                Settings::of_job(head, comparison, &row, route).join(&mut resolution.effective);
            }
        }
    }
    let mut resolutions: Vec<Resolution> = found.into_values().collect();
    for resolution in &mut resolutions {
        let throughput = resolution
            .effective
            .iter()
            .filter(|settings| !settings.is_for_evals());
        resolution.golden = throughput
            .map(|settings| &settings.golden)
            .all_equal_value()
            .ok()
            .cloned()
            .flatten();
        not_checked.extend(resolution.unread());
    }
    resolutions
}

impl Resolution {
    fn new(row: &Row, route: &Route, comparison: Option<&Comparison>, coverage: Coverage) -> Self {
        let mut resolution = Self {
            config_key: row.config.key.to_string(),
            runner: row.config.runner.clone(),
            launcher: route.launcher.clone(),
            clusters: Vec::new(),
            target: route.target.clone(),
            variant: route.variant.clone(),
            status: route.status,
            problem: route.problem.clone(),
            golden: None,
            steps: route.steps.clone(),
            eval_only: row.eval.is_some(),
            movement: None,
            moved_from: Vec::new(),
            effective: Vec::new(),
        };
        if let Some(comparison) = comparison {
            resolution.status = comparison.status(route);
            resolution.movement = Some(Movement::New);
            if let Some(change) = comparison.route(row, route, coverage) {
                resolution.movement = Some(change.movement);
                resolution.moved_from = change.moved_from;
            }
        }
        resolution
    }

    /// What of its jobs' settings could not be read, and why.
    fn unread(&self) -> Vec<NotChecked> {
        let key = &self.config_key;
        let launcher = self
            .launcher
            .as_ref()
            .map(|path| format!(" through `{path}`"))
            .unwrap_or_default();
        let problem = self
            .problem
            .as_ref()
            .map(|problem| problem.message.as_str());
        let line = match self.status {
            Status::Found => {
                let what = format!(
                    "part of what `{}` runs",
                    self.target.as_deref().unwrap_or_default()
                );
                let gaps = self
                    .effective
                    .iter()
                    .flat_map(|settings| &settings.effective.gaps);
                return gaps
                    .unique()
                    .map(|why| NotChecked::new(&what, why))
                    .collect();
            }
            Status::Unknown => NotChecked::new(
                format!("what `{key}` runs{launcher}"),
                problem.unwrap_or("the row could not be followed"),
            ),
            Status::External => NotChecked::new(
                format!("the recipes of {}", words::quoted([key])),
                "the launcher looks for them in the srt-slurm checkout, and copies none there from this repository",
            ),
            Status::Missing | Status::Rejected => NotChecked::new(
                format!("the settings of some jobs of `{key}`"),
                "they stop before they reach a script or a recipe",
            ),
        };
        vec![line]
    }
}
