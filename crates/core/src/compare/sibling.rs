//! The job that a new one was most likely copied from, and how the two differ.

use std::cmp::Reverse;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::counterpart;
use super::settings::{self, SettingChange};
use crate::expand::{self, Row};
use crate::project::Config;
use crate::resolve::{Revision, Route};

/// How a new job differs from the nearest job of the base.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Sibling {
    /// The key that has that job. For a new variant, it is the job's own.
    pub config_key: String,
    /// `before` is the sibling's value. Settings that only restate each job's concurrency are left out.
    pub differences: Vec<SettingChange>,
}

/// `None` if no job is alike, or the new job only adds a concurrency to what its key already runs.
pub(super) fn of(base: &Revision, head: &Revision, row: &Row, route: &Route) -> Option<Sibling> {
    let masters = base.project.masters();
    let own = masters
        .get(&row.config.key)
        .filter(|own| has_scenario(own, row));
    let config = own.or_else(|| nearest_key(&masters.configs, row))?;
    let old = nearest_row(config, row)?;
    let old_routes = base.routes(&old);
    let old_route = counterpart::route(&old_routes, route)?;
    let is_same_variant = old_route.target == route.target && old_route.variant == route.variant;
    if own.is_some() && is_same_variant && old.topology() == row.topology() {
        return None;
    }
    let before = base.effective(&old, old_route)?;
    let after = head.effective(row, route)?;
    let mut differences = settings::changes(&before, &after, &base.project.snapshot);
    let is_level_of = |value: &Option<String>, row: &Row| {
        value
            .as_ref()
            .and_then(|value| value.parse().ok())
            .is_some_and(|level: u32| row.conc == [level])
    };
    differences
        .retain(|change| !(is_level_of(&change.before, &old) && is_level_of(&change.after, row)));
    Some(Sibling {
        config_key: config.key.to_string(),
        differences,
    })
}

fn has_scenario(config: &Config, row: &Row) -> bool {
    config
        .arms
        .iter()
        .any(|arm| arm.workload.scenario() == row.arm.workload.scenario())
}

/// Among the keys of the same framework and shape, the most alike; on a tie, the latest.
fn nearest_key<'a>(configs: &'a [Rc<Config>], row: &Row) -> Option<&'a Rc<Config>> {
    let new = &row.config;
    let is_comparable = |config: &&Rc<Config>| {
        config.framework == new.framework
            && config.multinode == new.multinode
            && (config.model_prefix == new.model_prefix || config.sku() == new.sku())
    };
    let likeness = |config: &&Rc<Config>| {
        (
            config.model_prefix == new.model_prefix,
            has_scenario(config, row),
            config.disagg == new.disagg,
            config.sku() == new.sku(),
            config
                .arms
                .iter()
                .any(|arm| arm.speculates() == row.arm.speculates()),
            config.precision == new.precision,
            Reverse(strsim::levenshtein(&config.key, &new.key)),
        )
    };
    configs.iter().filter(is_comparable).max_by_key(likeness)
}

fn nearest_row(config: &Rc<Config>, row: &Row) -> Option<Row> {
    let topology = row.topology();
    let level = |row: &Row| row.conc.first().copied().unwrap_or_default();
    expand::rows(config).into_iter().rev().max_by_key(|old| {
        (
            old.arm.workload == row.arm.workload,
            old.topology() == topology,
            old.arm.speculates() == row.arm.speculates(),
            old.arm.kv_offloading() == row.arm.kv_offloading(),
            Reverse(strsim::levenshtein(&old.topology(), &topology)),
            Reverse(level(old).abs_diff(level(row))),
        )
    })
}
