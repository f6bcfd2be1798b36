//! What each key runs, and what the change did to that.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::compare::{Comparison, Coverage, Movement, SettingChange};
use crate::expand::Row;
use crate::project::Config;
use crate::resolve::{Revision, Route};
use crate::{Effective, Golden, NotChecked, Status, Trace, words};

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
    /// The effective command or recipe, for the first row of each search-space entry.
    pub effective: Vec<Settings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Settings {
    /// The row that these are for, in a few words.
    pub row: String,
    #[serde(flatten)]
    pub effective: Rc<Effective>,
    /// What differs from the same row at the base.
    pub changes: Vec<SettingChange>,
}

/// A key's resolutions at `head`, with what the change did to them if there is a `comparison`.
/// For a sample of its rows, no effective settings are read.
pub(crate) fn resolutions(
    head: &Revision,
    comparison: Option<&Comparison>,
    config: &Rc<Config>,
    coverage: Coverage,
    not_checked: &mut Vec<NotChecked>,
) -> Vec<Resolution> {
    let mut rows = coverage.rows(config);
    if config.multinode && coverage == Coverage::Every {
        let evals: Vec<Row> = rows.iter().map(Row::as_eval).collect();
        rows.extend(evals);
    }
    let mut found = IndexMap::new();
    let mut arms = HashSet::new();
    for row in &rows {
        for route in head.routes(row).iter() {
            let slot = found.entry((route.launcher.clone(), route.target.clone(), route.variant.clone()));
            let is_first_of_arm = arms.insert((slot.index(), row.arm.index));
            let resolution = slot.or_insert_with(|| {
                let resolution = Resolution::new(row, route, comparison, coverage);
                not_checked.extend(resolution.unfollowed());
                resolution
            });
            if let Some(cluster) = &route.cluster
                && !resolution.clusters.contains(cluster)
            {
                resolution.clusters.push(cluster.clone());
            }
            if coverage == Coverage::Every
                && is_first_of_arm
                && let Some(effective) = head.effective(row, route)
            {
                resolution.golden = resolution.golden.take().or_else(|| head.golden(row, route));
                let job = comparison.and_then(|comparison| comparison.job(row, route));
                let changes = job.map(|job| job.settings.clone()).unwrap_or_default();
                let what = format!("part of what `{}` runs", route.target.as_deref().unwrap_or_default());
                not_checked.extend(effective.gaps.iter().map(|why| NotChecked::new(&what, why)));
                resolution.effective.push(Settings { row: row.label(), effective, changes });
            }
        }
    }
    found.into_values().collect()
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

    /// Why its rows could not be followed to their target, if they could not.
    fn unfollowed(&self) -> Option<NotChecked> {
        match self.status {
            Status::Unknown => {
                let launcher = self.launcher.as_ref().map(|path| format!(" through `{path}`"));
                let what = format!("what `{}` runs{}", self.config_key, launcher.unwrap_or_default());
                let why = self.problem.as_ref().map(|problem| problem.message.as_str());
                Some(NotChecked::new(what, why.unwrap_or("the row could not be followed")))
            }
            Status::External => Some(NotChecked::new(
                format!("the recipes of {}", words::quoted([&self.config_key])),
                "they are not in this repository; the srt-slurm checkout may hold them",
            )),
            _ => None,
        }
    }
}
