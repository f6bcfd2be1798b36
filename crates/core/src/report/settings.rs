//! What jobs are given, once for all the jobs that are given the same.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::job::Job;
use crate::compare::{Comparison, SettingChange, Sibling};
use crate::expand::Row;
use crate::resolve::{Revision, Route};
use crate::{Effective, Golden, group, words};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Settings {
    /// The jobs that these are for, in a few words.
    pub row: String,
    /// The matrix rows, as in `jobs[].row`, for which these settings are exact.
    #[serde(default)]
    #[cfg_attr(test, ts(type = "Record<string, unknown>[]"))]
    pub rows: Vec<Map<String, Value>>,
    /// What each of `rows` is called.
    #[serde(default)]
    pub jobs: Vec<JobName>,
    #[serde(flatten)]
    pub effective: Rc<Effective>,
    /// The tokens that the server drafts in a step: 0 if it does not draft, absent if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub draft_length: Option<u32>,
    /// The acceptance length that these jobs must simulate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub golden: Option<Golden>,
    /// What differs from the same jobs at the base. A new job has no changes.
    pub changes: Vec<SettingChange>,
    /// For the throughput jobs of a new key or variant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub sibling: Option<Sibling>,
}

/// Tells a job from the others of its key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct JobName {
    /// Its workload and topology: `8k1k TP8`.
    pub curve: String,
    pub conc: Vec<u32>,
    pub eval: bool,
    /// The base has no such job.
    pub new: bool,
    /// The launcher or the cluster that these settings are on.
    pub on: Option<String>,
}

impl Settings {
    pub(super) fn of_job(
        head: &Revision,
        comparison: Option<&Comparison>,
        row: &Row,
        route: &Route,
    ) -> Self {
        let effective = head
            .effective(row, route)
            .unwrap_or_else(Revision::unreadable);
        let change = comparison.and_then(|comparison| comparison.job(row, route));
        let name = JobName {
            curve: curve(row),
            conc: row
                .eval
                .as_ref()
                .and_then(|eval| eval.conc)
                .map_or_else(|| row.conc.clone(), |level| vec![level]),
            eval: row.eval.is_some(),
            new: comparison.is_some() && change.is_none(),
            on: route.launcher.clone().or_else(|| route.cluster.clone()),
        };
        let sibling = match comparison {
            Some(comparison) if name.new && !name.eval => comparison.sibling(row, route),
            _ => None,
        };
        Self {
            sibling,
            row: describe([&name]),
            rows: vec![Job::new(head, row).row],
            jobs: vec![name],
            draft_length: head.draft_length(row, route),
            golden: head.golden(row, route),
            changes: change
                .iter()
                .flat_map(|change| change.fields.iter().chain(&change.settings))
                .cloned()
                .collect(),
            effective,
        }
    }

    pub(super) fn is_for_evals(&self) -> bool {
        self.jobs.iter().all(|job| job.eval)
    }

    /// Adds one job's settings to those of the jobs that are given the same.
    pub(super) fn join(self, groups: &mut Vec<Self>) {
        let is_same = |group: &&mut Self| {
            group.is_for_evals() == self.is_for_evals()
                && group.golden == self.golden
                && group.changes == self.changes
                && group.sibling == self.sibling
                && group.effective == self.effective
        };
        let Some(group) = groups.iter_mut().find(is_same) else {
            return groups.push(self);
        };
        group.rows.extend(self.rows);
        group.jobs.extend(self.jobs);
        group.row = describe(&group.jobs);
    }
}

/// `8k1k TP4 at concurrency 4 and 8; eval of 8k1k TP8 at concurrency 64`.
pub(crate) fn describe<'a>(jobs: impl IntoIterator<Item = &'a JobName>) -> String {
    let curve = |jobs: Vec<&JobName>| {
        let mut levels: Vec<u32> = jobs.iter().flat_map(|job| &job.conc).copied().collect();
        levels.sort_unstable();
        levels.dedup();
        let kind = if jobs[0].eval { "eval of " } else { "" };
        format!(
            "{kind}{} at concurrency {}",
            jobs[0].curve,
            words::all_listed(levels)
        )
    };
    let curves: Vec<String> = group::as_met(jobs, |job| (&job.curve, job.eval))
        .into_iter()
        .map(curve)
        .collect();
    curves.join("; ")
}

/// Where two entries of a key have the same point, as with different recipes, their lines tell them apart.
fn curve(row: &Row) -> String {
    let topology = row.topology();
    let has_twin = row.config.arms.iter().any(|arm| {
        arm.index != row.arm.index
            && arm.workload == row.arm.workload
            && arm
                .concurrencies
                .iter()
                .any(|level| row.arm.concurrencies.contains(level))
            && Row {
                arm: arm.clone(),
                ..row.clone()
            }
            .topology()
                == topology
    });
    let line = if has_twin {
        format!(" (line {})", row.place().line)
    } else {
        String::new()
    };
    format!("{} {topology}{line}", row.arm.workload.label())
}
