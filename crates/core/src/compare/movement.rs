//! Whether a key's rows have moved to another target.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::counterpart;
use crate::expand::{self, Row};
use crate::project::Config;
use crate::resolve::{Revision, Route};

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

pub(crate) struct RouteChange {
    pub movement: Movement,
    /// The targets that the rows have left.
    pub moved_from: Vec<String>,
}

/// Which of a key's rows are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coverage {
    Every,
    /// One for each way that a launcher can take.
    Sample,
}

impl Coverage {
    pub fn rows(self, config: &Rc<Config>) -> Vec<Row> {
        match self {
            Self::Every => expand::rows(config),
            Self::Sample => expand::sample(config),
        }
    }
}

/// A row has moved if its key did not reach this target before, and its old target is left.
pub(super) fn of(
    base: &Revision,
    head: &Revision,
    row: &Row,
    route: &Route,
    coverage: Coverage,
) -> Option<RouteChange> {
    let targets = |side: &Revision, rows: &[Row]| {
        let mut targets = BTreeSet::new();
        for other in rows {
            let other = if row.eval.is_some() {
                other.as_eval()
            } else {
                other.clone()
            };
            targets.extend(
                side.routes(&other)
                    .iter()
                    .filter_map(|route| route.target.clone()),
            );
        }
        targets
    };
    let old_rows = coverage.rows(base.project.masters().get(&row.config.key)?);
    let old_row = counterpart::of(&old_rows, row);
    let old_targets = targets(base, old_row.as_slice());
    let is_same = match &route.target {
        Some(target) => old_targets.contains(target) || targets(base, &old_rows).contains(target),
        None => old_targets.is_empty() && old_row.is_some(),
    };
    if is_same {
        return Some(RouteChange {
            movement: Movement::Same,
            moved_from: Vec::new(),
        });
    }
    let new_targets = targets(head, &coverage.rows(&row.config));
    let moved_from: Vec<String> = old_targets.difference(&new_targets).cloned().collect();
    let movement = if moved_from.is_empty() {
        Movement::New
    } else {
        Movement::Moved
    };
    Some(RouteChange {
        movement,
        moved_from,
    })
}
