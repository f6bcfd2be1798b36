//! Which rows get an eval job.

use std::collections::{BTreeSet, HashSet};

use super::curve::curve;
use crate::expand::{Eval, Row};
use crate::group;
use crate::project::{Generation, Project, Workload};
use crate::resolve::Revision;
use crate::upstream::matrix::{self as upstream, EVAL_LENGTHS, MIN_EVAL_CONC};

/// The eval jobs of rows that are expanded together. `all` is the widest selection.
pub(super) fn select(side: &Revision, rows: &[Row], all: bool) -> Vec<Row> {
    let project = &side.project;
    let (isl, osl) = EVAL_LENGTHS;
    let of = |workload: Workload, multinode: bool| -> Vec<&Row> {
        rows.iter()
            .filter(|row| row.arm.workload == workload && row.config.multinode == multinode)
            .collect()
    };
    let fixed = Workload::Fixed { isl, osl };
    let mut evals = Vec::new();
    if all {
        evals.extend(
            [fixed, Workload::Agentic]
                .into_iter()
                .flat_map(|workload| of(workload, false))
                .map(Row::as_eval),
        );
        evals.extend(
            [fixed, Workload::Agentic]
                .into_iter()
                .flat_map(|workload| merged(project, of(workload, true))),
        );
    } else {
        evals.extend(median_and_highest(of(fixed, false)));
        evals.extend(highest_of_each_topology(project, of(fixed, true)));
        evals.extend(agentic(
            side,
            of(Workload::Agentic, false),
            of(Workload::Agentic, true),
        ));
    }
    if project.layout.generation > Generation::Scripts {
        evals.extend(
            rows.iter()
                .filter(|row| row.is_agentic())
                .filter_map(vendor_eval),
        );
    }
    evals
}

fn top(row: &Row) -> u32 {
    row.conc.iter().copied().max().unwrap_or(0)
}

/// On a tie, the first row wins.
fn highest(group: Vec<&Row>) -> Option<Row> {
    group
        .into_iter()
        .rev()
        .max_by_key(|row| top(row))
        .map(Row::as_eval)
}

fn series(row: &Row) -> [&str; 4] {
    [
        &row.config.model,
        &row.config.runner,
        &row.config.framework,
        &row.config.precision,
    ]
}

fn mode(row: &Row) -> (&str, bool) {
    (
        &row.arm.spec_decoding,
        row.arm.workers().iter().any(|worker| worker.dp_attn),
    )
}

fn median_and_highest(rows: Vec<&Row>) -> Vec<Row> {
    let eligible = rows.into_iter().filter(|row| top(row) >= MIN_EVAL_CONC);
    let pick = |group: Vec<&Row>| {
        let levels = Vec::from_iter(group.iter().map(|row| top(row)).collect::<BTreeSet<u32>>());
        let chosen = [levels.get(levels.len() / 2), levels.last()];
        group
            .into_iter()
            .filter(|row| chosen.contains(&Some(&top(row))))
            .map(Row::as_eval)
            .collect::<Vec<_>>()
    };
    group::as_met(eligible, |row| (series(row), mode(row)))
        .into_iter()
        .flat_map(pick)
        .collect()
}

fn highest_of_each_topology(project: &Project, rows: Vec<&Row>) -> Vec<Row> {
    let eligible = rows.into_iter().filter(|row| top(row) >= MIN_EVAL_CONC);
    group::as_met(eligible, |row| curve(project, row))
        .into_iter()
        .filter_map(highest)
        .collect()
}

fn agentic(side: &Revision, single: Vec<&Row>, multi: Vec<&Row>) -> Vec<Row> {
    let project = &side.project;
    let mut evals = highest_of_each_topology(project, multi.clone());
    if project.layout.generation == Generation::Scripts {
        evals.extend(
            group::as_met(single, |row| series(row))
                .into_iter()
                .filter_map(highest),
        );
        return evals;
    }
    let environment = |row: &Row| side.recipes.engine_environment(project, row);
    let unserved = |group: &Vec<&Row>| group.iter().all(|row| top(row) < MIN_EVAL_CONC);
    evals.extend(
        group::as_met(multi, |row| (series(row), environment(row)))
            .into_iter()
            .filter(unserved)
            .filter_map(highest),
    );
    evals.extend(
        group::as_met(single, |row| {
            (series(row), mode(row), &row.config.image, environment(row))
        })
        .into_iter()
        .filter_map(highest),
    );
    evals
}

/// One job for each multi-node topology, over all its concurrencies.
fn merged(project: &Project, rows: Vec<&Row>) -> Vec<Row> {
    let merge = |group: Vec<&Row>| {
        let levels: BTreeSet<u32> = group
            .iter()
            .flat_map(|row| row.conc.iter().copied())
            .collect();
        let row = Row {
            conc: levels.into_iter().collect(),
            ..(*group.first()?).clone()
        };
        Some(if row.is_agentic() {
            row.as_eval()
        } else {
            Row {
                eval: Some(Eval::default()),
                ..row
            }
        })
    };
    group::as_met(rows, |row| curve(project, row))
        .into_iter()
        .filter_map(merge)
        .collect()
}

fn vendor_eval(row: &Row) -> Option<Row> {
    let suite = upstream::vendor_eval(&row.config.model_prefix)?;
    let mut row = row.as_eval();
    row.eval.as_mut()?.suite = Some(suite);
    Some(row)
}

/// Evals whose results would be filed under one name run once; rows without offload claim first.
pub(super) fn without_collisions(project: &Project, mut evals: Vec<Row>) -> Vec<Row> {
    if project.layout.generation == Generation::Scripts {
        return evals;
    }
    let mut order: Vec<&mut Row> = evals.iter_mut().collect();
    order.sort_by_key(|row| row.arm.kv_offloading() != "none");
    let mut claimed = HashSet::new();
    for row in order {
        let eval = row.eval.clone().unwrap_or_default();
        let shapes: Vec<_> = row
            .arm
            .workers()
            .iter()
            .map(|worker| (worker.count, worker.tp, worker.ep, worker.dp_attn))
            .collect();
        let texts = series(row)
            .into_iter()
            .chain([row.config.model_prefix.as_str(), &row.arm.spec_decoding]);
        let name = (
            texts.map(str::to_owned).collect::<Vec<_>>(),
            row.config.disagg,
            shapes,
            eval.suite,
            row.arm.workload,
        );
        match eval.conc {
            Some(level) if !claimed.insert((name.clone(), level)) => row.conc.clear(),
            Some(_) => {}
            None => row
                .conc
                .retain(|level| claimed.insert((name.clone(), *level))),
        }
    }
    evals.retain(|row| !row.conc.is_empty());
    evals
}
