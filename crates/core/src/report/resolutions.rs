//! What each key runs, and what the change did to that.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::expand::{self, Row};
use crate::project::{Arm, Config};
use crate::resolve::{Revision, Route};
use crate::{Effective, Golden, NotChecked, Place, Role, Setting, Status, Trace, words};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Movement {
    /// The base has no such rows.
    New,
    /// At the base they reached another target.
    Moved,
    Same,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct SettingChange {
    pub role: String,
    /// An environment variable, not an argument.
    pub env: bool,
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Where it is set; if it was removed, at the base.
    #[serde(flatten)]
    pub place: Place,
}

/// A key's resolutions at `side`, compared with `base` if there is one. Without `detail`, only
/// a sample of its rows is resolved, and no effective settings are read.
pub(crate) fn resolutions(
    side: &Revision,
    base: Option<&Revision>,
    config: &Rc<Config>,
    detail: bool,
    gaps: &mut Vec<NotChecked>,
) -> Vec<Resolution> {
    let rows_of = |config| if detail { expand::rows(config) } else { expand::sample(config) };
    let rows = rows_of(config);
    let masters = base.map(|base| base.project.masters());
    let old_rows =
        masters.as_ref().and_then(|masters| masters.get(&config.key)).map(rows_of).unwrap_or_default();
    let evals: Vec<Row> =
        rows.iter().filter(|row| row.config.multinode && detail).map(Row::as_eval).collect();
    let mut found: Vec<Resolution> = Vec::new();
    let mut arms = HashSet::new();
    let mut positions = HashMap::new();
    for row in rows.iter().chain(&evals) {
        for route in side.routes(row).iter() {
            let position = *positions
                .entry((route.launcher.clone(), route.target.clone(), route.variant.clone()))
                .or_insert(found.len());
            let first_of_arm = arms.insert((position, row.arm.index));
            let before =
                base.filter(|_| first_of_arm).and_then(|base| Some((base, counterpart(&old_rows, row)?)));
            if position == found.len() {
                let mut resolution = Resolution::new(row, route);
                resolution.movement = base.map(|_| Movement::New);
                if let Some(base) = base.filter(|_| !old_rows.is_empty()) {
                    resolution.compare(base, &old_rows, row, side, &rows);
                }
                let removed = |base: &Revision| {
                    route.target.as_ref().is_some_and(|path| {
                        base.project.snapshot.is_file(path) && !side.project.snapshot.is_file(path)
                    })
                };
                if route.status == Status::External && base.is_some_and(removed) {
                    resolution.status = Status::Missing;
                } else {
                    gaps.extend(gap(row, route));
                }
                found.push(resolution);
            }
            let resolution = &mut found[position];
            resolution
                .clusters
                .extend(route.cluster.clone().filter(|cluster| !resolution.clusters.contains(cluster)));
            if detail
                && first_of_arm
                && let Some(effective) = side.effective(row, route)
            {
                resolution.golden = resolution.golden.take().or_else(|| side.golden(row, route));
                // At the row's own concurrency, so that only the change shows as a difference.
                let old = before
                    .and_then(|(base, old)| settings_at(base, &Row { conc: row.conc.clone(), ..old }, route));
                let changes = old.map(|old| changes(&old, &effective)).unwrap_or_default();
                let what = format!("part of what `{}` runs", route.target.as_deref().unwrap_or_default());
                gaps.extend(effective.gaps.iter().map(|why| NotChecked::new(&what, why)));
                resolution.effective.push(Settings { row: row.label(), effective, changes });
            }
        }
    }
    found
}

impl Resolution {
    fn new(row: &Row, route: &Route) -> Self {
        Self {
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
        }
    }

    /// It has moved if the key did not reach this target before, and the row's old one is left.
    fn compare(&mut self, base: &Revision, old_rows: &[Row], row: &Row, head: &Revision, rows: &[Row]) {
        let targets = |side: &Revision, rows: &[Row]| -> BTreeSet<String> {
            let like_this =
                rows.iter().map(|other| if row.eval.is_some() { other.as_eval() } else { other.clone() });
            like_this
                .flat_map(|row| {
                    side.routes(&row).iter().filter_map(|route| route.target.clone()).collect::<Vec<_>>()
                })
                .collect()
        };
        let old_row = counterpart(old_rows, row);
        let then = targets(base, old_row.as_slice());
        let same = match &self.target {
            Some(target) => then.contains(target) || targets(base, old_rows).contains(target),
            None => then.is_empty() && old_row.is_some(),
        };
        if !same {
            self.moved_from = then.difference(&targets(head, rows)).cloned().collect();
        }
        self.movement = Some(match (same, self.moved_from.is_empty()) {
            (true, _) => Movement::Same,
            (false, true) => Movement::New,
            (false, false) => Movement::Moved,
        });
    }
}

fn gap(row: &Row, route: &Route) -> Option<NotChecked> {
    let why = route.problem.as_ref().map(|problem| problem.message.as_str());
    match route.status {
        Status::Unknown => {
            let launcher =
                route.launcher.as_ref().map(|path| format!(" through `{path}`")).unwrap_or_default();
            Some(NotChecked::new(
                format!("what `{}` runs{launcher}", row.config.key),
                why.unwrap_or("the row could not be followed"),
            ))
        }
        Status::External => Some(NotChecked::new(
            format!("the recipes of {}", words::quoted([&row.config.key])),
            "they are not in this repository; the srt-slurm checkout may hold them",
        )),
        _ => None,
    }
}

/// The base's row that this one has come from, if it is not a new arm beside the old ones.
fn counterpart(old_rows: &[Row], row: &Row) -> Option<Row> {
    let topology = row.topology();
    let likeness = |old: &&Row| {
        (
            old.topology() == topology,
            old.conc == row.conc,
            old.arm.spec_decoding == row.arm.spec_decoding,
            old.arm.index == row.arm.index,
        )
    };
    let lives_on = |old: &Row| {
        let unchanged = |arm: &Rc<Arm>| arm.workload == old.arm.workload && arm.node == old.arm.node;
        !unchanged(&row.arm) && row.config.arms.iter().any(unchanged)
    };
    let arms = old_rows.chunk_by(|a, b| a.arm.index == b.arm.index);
    let candidates = arms.filter(|rows| rows[0].arm.workload == row.arm.workload && !lives_on(&rows[0]));
    let old = candidates.flatten().rev().max_by_key(likeness)?;
    Some(Row { eval: row.eval.clone(), ..old.clone() })
}

fn settings_at(base: &Revision, row: &Row, like: &Route) -> Option<Rc<Effective>> {
    let routes = base.routes(row);
    let route = routes
        .iter()
        .rev()
        .max_by_key(|route| (route.launcher == like.launcher, route.cluster == like.cluster))?;
    base.effective(row, route)
}

fn changes(old: &Effective, new: &Effective) -> Vec<SettingChange> {
    let mut changes = Vec::new();
    for role in &new.roles {
        let Some(before) = role.kind().and_then(|kind| old.role(kind)) else { continue };
        for env in [false, true] {
            let [was, is] = [before, role].map(|role: &Role| if env { &role.env } else { &role.args });
            let last = |settings: &'_ [Setting], name: &str| {
                settings.iter().rfind(|setting| setting.name == name).cloned()
            };
            let mut seen = HashSet::new();
            for setting in is.iter().chain(was).filter(|setting| seen.insert(&setting.name)) {
                let (before, after) =
                    (last(was, &setting.name).map(|old| old.value), last(is, &setting.name));
                let place = after.as_ref().unwrap_or(setting).place.clone();
                let after = after.map(|new| new.value);
                if before != after {
                    changes.push(SettingChange {
                        role: role.name.clone(),
                        env,
                        name: setting.name.clone(),
                        before,
                        after,
                        place,
                    });
                }
            }
        }
    }
    changes
}
