//! Whether the nodes that a multi-node row is given have enough GPUs for its workers.

use crate::resolve::RoleKind;
use crate::resolve::recipe;
use crate::rules::{Context, Effect, Finding, FollowedJob};
use crate::{Place, Setting, words};

/// Roles can share nodes, so only the totals are compared. It is a warning, because some versions
/// of the binder write a role's `nodes` over.
pub(super) fn shortfall(cx: &Context, run: &FollowedJob) -> Option<Finding> {
    let row = &run.row;
    let config = &run.row.config;
    if !config.multinode || !recipe::is_bound(cx.project(), &row.arm) {
        return None;
    }
    let settings = run.effective.role(RoleKind::Recipe)?;
    let number = |setting: &Setting| setting.value.parse::<u64>().ok();
    let of_role = |role: &RoleKind, field: &str| settings.arg(&[&format!("roles.{role}.{field}")]);
    let of_cluster = || {
        cx.project()
            .runners()?
            .hardware(&config.runner, "gpus-per-node")
            .map(u64::from)
    };
    let per_node = settings
        .arg(&["resources.gpus_per_node"])
        .and_then(number)
        .or_else(of_cluster)?;
    let workers = recipe::workers(row);
    let needs = workers.iter().map(|(role, worker)| {
        let stated = |field, label: u32| {
            of_role(role, field)
                .and_then(number)
                .unwrap_or(label.into())
        };
        stated("workers", worker.count).saturating_mul(stated("gpus", worker.gpus_each()))
    });
    let needed = needs.fold(0, u64::saturating_add);
    let too_few = |name: &str, nodes: u64, place: Place| {
        let gpus = nodes.saturating_mul(per_node);
        if !(1..needed).contains(&gpus) {
            return None;
        }
        let message = format!(
            "{name} gives {} of {per_node} GPUs, and the row's workers need {needed} GPUs, so they cannot start",
            words::count(usize::try_from(nodes).ok()?, "node")
        );
        let finding = Finding::warning(
            Effect::Job,
            format!("{} {gpus} {needed}", place.path),
            place,
            message,
        );
        Some(
            finding
                .help(format!(
                    "give them at least {} nodes in all",
                    needed.div_ceil(per_node)
                ))
                .related(row.place(), "the row")
                .key(&config.key)
                .cause(&*config.key),
        )
    };
    let in_recipe = || {
        let stated: Vec<&Setting> = workers
            .iter()
            .map(|(role, _)| of_role(role, "nodes"))
            .collect::<Option<_>>()?;
        // Anything but a number is `colocate`, which adds no node.
        let nodes = stated
            .iter()
            .copied()
            .filter_map(number)
            .fold(0, u64::saturating_add);
        let finding = too_few("the recipe", nodes, stated.last()?.place.clone())?;
        Some(stated.iter().fold(finding, |finding, role| {
            finding.related(role.place.clone(), "these count too")
        }))
    };
    let in_row = || {
        too_few(
            "`num-nodes`",
            row.field("num-nodes")?.as_u32()?.into(),
            row.field_place("num-nodes"),
        )
    };
    in_recipe().or_else(in_row)
}
