//! Which job of the base a job of the head is.

use std::rc::Rc;

use crate::expand::Row;
use crate::project::Arm;
use crate::resolve::Route;

/// The base's row with the same workload, topology and concurrency. A job that runs through
/// several concurrencies is the same if it keeps any of them. Any other row is new.
pub(super) fn of(old_rows: &[Row], row: &Row) -> Option<Row> {
    let topology = row.topology();
    let is_same_job = |old: &&Row| {
        old.arm.workload == row.arm.workload
            && old.conc.iter().any(|level| row.conc.contains(level))
            && old.topology() == topology
    };
    // One key can run the same point with several recipes.
    let likeness = |old: &&Row| {
        (
            old.arm.node == row.arm.node,
            recipe(old) == recipe(row),
            old.conc == row.conc,
        )
    };
    let is_taken = |old: &Row| {
        let has_its_recipe = |arm: &Rc<Arm>| {
            arm.index != row.arm.index
                && arm.workload == old.arm.workload
                && recipe_of(arm) == recipe(old)
                && arm
                    .concurrencies
                    .iter()
                    .any(|level| old.conc.contains(level))
        };
        recipe(old) != recipe(row) && row.config.arms.iter().any(has_its_recipe)
    };
    let old = old_rows
        .iter()
        .rev()
        .filter(is_same_job)
        .filter(|old| !is_taken(old))
        .max_by_key(likeness)?;
    Some(Row {
        eval: row.eval.clone(),
        ..old.clone()
    })
}

/// The old route on the same launcher or cluster, or else the first.
pub(super) fn route<'a>(old_routes: &'a [Route], route: &Route) -> Option<&'a Route> {
    let likeness = |old: &&Route| {
        (
            old.launcher == route.launcher,
            old.cluster == route.cluster,
            old.target == route.target,
        )
    };
    old_routes.iter().rev().max_by_key(likeness)
}

fn recipe(row: &Row) -> Option<&str> {
    recipe_of(&row.arm)
}

fn recipe_of(arm: &Arm) -> Option<&str> {
    match arm.node.get("srt-recipe") {
        Some(reference) => reference.text(),
        None => arm.setting("CONFIG_FILE").map(|(name, _)| name),
    }
}
