//! The jobs that a statement about a key must cover, besides its throughput rows.

use std::rc::Rc;

use itertools::Itertools;

use super::{Context, FollowedJob};
use crate::expand::{self, Row};
use crate::project::Config;
use crate::upstream::launch::MIRRORED;

/// This side's rows for the eval jobs that the sweep has of a key.
pub(super) fn planned_evals(cx: &Context, config: &Rc<Config>) -> Vec<Row> {
    let planned = cx
        .plan
        .jobs
        .iter()
        .filter(|job| job.eval.is_some() && job.config.key == config.key);
    let here = |job: &Row| {
        let alike = config
            .arms
            .iter()
            .filter(|arm| arm.workload == job.arm.workload);
        let arm = alike.min_by_key(|arm| arm.index.abs_diff(job.arm.index))?;
        Some(Row {
            config: config.clone(),
            arm: arm.clone(),
            ..job.clone()
        })
    };
    planned.filter_map(here).collect()
}

/// The evals that the sweep has of a key, and one for each other entry that names a recipe for them.
pub(super) fn evals(cx: &Context, config: &Rc<Config>) -> Vec<Row> {
    let mut evals = planned_evals(cx, config);
    if cx.is_direct(&config.key) {
        for arm in &config.arms {
            let has_recipe = arm.node.get("eval-srt-recipe").is_some()
                || arm.setting("EVAL_CONFIG_FILE").is_some();
            if has_recipe && evals.iter().all(|eval| eval.arm.index != arm.index) {
                evals.extend(expand::rows_of(config, arm).last().map(|row| row.as_eval()));
            }
        }
    }
    evals.into_iter().unique_by(Row::id).collect()
}

/// Each way of each of [`evals`]; `None` for one that could not be followed to its settings.
pub(super) fn followed_evals(cx: &Context, config: &Rc<Config>) -> Vec<Option<FollowedJob>> {
    let mut jobs = Vec::new();
    for row in evals(cx, config) {
        for route in cx.side.routes(&row).iter() {
            let job = |effective| FollowedJob {
                row: row.clone(),
                route: route.clone(),
                effective,
            };
            jobs.push(cx.side.effective(&row, route).map(job));
        }
    }
    jobs
}

/// Whether the change edits Python that launches jobs. What we mirror of it then proves nothing.
pub(super) fn edits_launching_code(cx: &Context) -> bool {
    let layout = &cx.head.project.layout;
    let is_mirrored = |path: &str| {
        MIRRORED
            .iter()
            .any(|folder| path.starts_with(&layout.path(folder)))
    };
    let mut paths = cx.change.files.iter().map(|file| &file.path);
    paths.any(|path| path.ends_with(".py") && !path.contains("/test") && is_mirrored(path))
}
