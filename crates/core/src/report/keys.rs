//! What the change does to each key that it reaches, point by point.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::compare::Impact;
use crate::expand::{self, Row};
use crate::plan::{Plan, Reach};
use crate::project::{Arm, Config};
use crate::resolve::Revision;
use crate::yaml::Node;
use crate::{Place, group};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Key {
    pub config_key: String,
    /// Where it stands; for a removed key, at the base.
    #[serde(flatten)]
    pub place: Place,
    pub status: KeyStatus,
    pub runner: String,
    pub image: String,
    /// The changed files, other than its master, that its jobs depend on.
    pub through: Vec<String>,
    /// The change reaches it only through files that many keys share; its points are not listed.
    pub shared_only: bool,
    /// It is `shared_only`, and its jobs could not be followed far enough to tell whether they differ.
    #[serde(default)]
    pub unfollowed: bool,
    pub changes: Vec<FieldChange>,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum KeyStatus {
    Added,
    Edited,
    Removed,
    Unchanged,
}

impl KeyStatus {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A field of a key, or of one of its scenarios, that differs from the base.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Difference"))]
#[non_exhaustive]
pub struct FieldChange {
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Point {
    /// `8k1k`, `agentic` and so on.
    pub workload: String,
    pub topology: String,
    pub conc: u32,
    pub gpus: u32,
    pub status: PointStatus,
    /// The sweep has a throughput job for it.
    pub runs: bool,
    /// The sweep has an eval for it.
    pub evaluated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum PointStatus {
    Added,
    Removed,
    /// The base has the point too.
    Kept,
}

type PointId = (String, String, u32);

pub(crate) fn keys(plan: &Plan, base: &Revision, head: &Revision) -> Vec<Key> {
    let mut jobs: HashMap<&str, Vec<&Row>> = HashMap::new();
    for row in &plan.jobs {
        jobs.entry(&row.config.key).or_default().push(row);
    }
    let mut keys: Vec<Key> = plan
        .reached
        .iter()
        .map(|reach| {
            reached(
                [base, head],
                reach,
                jobs.get(&*reach.config.key).map_or(&[], Vec::as_slice),
            )
        })
        .collect();
    let new = head.project.masters();
    for config in &base.project.masters().configs {
        if new.unreadable.is_empty() && new.get(&config.key).is_none() {
            keys.push(Key {
                place: base.project.snapshot.own(config.place.clone()),
                points: points([base, head], Some(config), None, &[]),
                ..bare(config, KeyStatus::Removed)
            });
        }
    }
    keys
}

fn bare(config: &Config, status: KeyStatus) -> Key {
    Key {
        config_key: config.key.to_string(),
        place: config.place.clone(),
        status,
        runner: config.runner.clone(),
        image: config.image.clone(),
        through: Vec::new(),
        shared_only: false,
        unfollowed: false,
        changes: Vec::new(),
        points: Vec::new(),
    }
}

fn reached(sides: [&Revision; 2], reach: &Reach, jobs: &[&Row]) -> Key {
    let status = match (reach.edited, &reach.before) {
        (false, _) => KeyStatus::Unchanged,
        (true, None) => KeyStatus::Added,
        (true, Some(_)) => KeyStatus::Edited,
    };
    Key {
        through: reach
            .touches
            .iter()
            .map(|touch| touch.path.to_string())
            .collect(),
        shared_only: !reach.is_direct(),
        unfollowed: !reach.is_direct() && reach.impact() == Impact::Unknown,
        changes: reach
            .before
            .iter()
            .flat_map(|before| changes(before, &reach.config))
            .collect(),
        points: if reach.is_direct() {
            points(sides, reach.before.as_ref(), Some(&reach.config), jobs)
        } else {
            Vec::new()
        },
        ..bare(&reach.config, status)
    }
}

/// Where a key has several scenario blocks, a block's fields are named after its workload.
fn changes(old: &Config, new: &Config) -> Vec<FieldChange> {
    let mut changes = changed_fields(&old.node, &new.node);
    let blocks: Vec<&Rc<Arm>> = new
        .arms
        .iter()
        .unique_by(|arm| (arm.workload, arm.block.span.start))
        .collect();
    for arm in &blocks {
        let is_like = |old: &&Rc<Arm>| old.workload == arm.workload;
        // Several blocks can have one workload. The one that held the same entry is this one.
        let likeness = |old: &&Rc<Arm>| {
            (
                old.block == arm.block,
                old.node == arm.node,
                old.index == arm.index,
            )
        };
        let Some(before) = old.arms.iter().rev().filter(is_like).max_by_key(likeness) else {
            continue;
        };
        for mut change in changed_fields(&before.block, &arm.block) {
            if blocks.len() > 1 {
                change.name = format!(
                    "{} ({}, line {})",
                    change.name,
                    arm.workload.label(),
                    arm.block.span.line
                );
            }
            changes.push(change);
        }
    }
    changes
}

fn changed_fields(old: &Node, new: &Node) -> Vec<FieldChange> {
    let names: BTreeSet<&str> = old
        .fields()
        .chain(new.fields())
        .map(|(name, _)| name)
        .collect();
    let shown = |node: &Node| {
        node.text()
            .map_or_else(|| node.to_json().to_string(), str::to_owned)
    };
    let differing = names.into_iter().filter(|name| {
        !["scenarios", "seq-len-configs", "search-space"].contains(name)
            && old.get(name) != new.get(name)
    });
    differing
        .map(|name| FieldChange {
            name: name.to_owned(),
            before: old.get(name).map(shown),
            after: new.get(name).map(shown),
        })
        .collect()
}

fn ids(row: &Row) -> impl Iterator<Item = PointId> {
    let levels = row
        .eval
        .as_ref()
        .and_then(|eval| eval.conc)
        .map_or_else(|| row.conc.clone(), |level| vec![level]);
    levels
        .into_iter()
        .map(|level| (row.arm.workload.label(), row.topology(), level))
}

fn points(
    [base, head]: [&Revision; 2],
    before: Option<&Rc<Config>>,
    after: Option<&Rc<Config>>,
    jobs: &[&Row],
) -> Vec<Point> {
    let old = before.map(expand::rows).unwrap_or_default();
    let new = after.map(expand::rows).unwrap_or_default();
    let at_base: HashSet<PointId> = old.iter().flat_map(ids).collect();
    let at_head: HashSet<PointId> = new.iter().flat_map(ids).collect();
    let (evals, benchmarks): (Vec<&Row>, Vec<&Row>) =
        jobs.iter().partition(|row| row.eval.is_some());
    let benchmarked: HashSet<PointId> = benchmarks.into_iter().flat_map(ids).collect();
    let evaluated: HashSet<PointId> = evals.into_iter().flat_map(ids).collect();

    let point = |(id, gpus): (PointId, u32)| {
        let status = match (at_base.contains(&id), at_head.contains(&id)) {
            (false, _) => PointStatus::Added,
            (_, false) => PointStatus::Removed,
            _ => PointStatus::Kept,
        };
        let runs = benchmarked.contains(&id);
        let evaluated = evaluated.contains(&id);
        let (workload, topology, conc) = id;
        Point {
            workload,
            topology,
            conc,
            gpus,
            status,
            runs,
            evaluated,
        }
    };
    let sized = new
        .iter()
        .map(|row| (row, head.gpus(row)))
        .chain(old.iter().map(|row| (row, base.gpus(row))));
    let all = sized.flat_map(|(row, gpus)| ids(row).map(move |id| (id, gpus)));
    let points = all.unique_by(|(id, _)| id.clone()).map(point);
    let curves = group::as_met(points, |point| {
        (point.workload.clone(), point.topology.clone())
    });
    curves
        .into_iter()
        .flat_map(|curve| curve.into_iter().sorted_by_key(|point| point.conc))
        .collect()
}
