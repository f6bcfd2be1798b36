//! How a row's workers sit on a cluster's nodes.

use super::bind::workers;
use super::stop::{Obstacle, Stop};
use super::value::Value;
use super::view;
use crate::expand::Row;
use crate::project::{Project, Worker, Workload};
use crate::resolve::RoleKind;
use crate::{Trace, words};

fn gpus_per_node(project: &Project, row: &Row) -> Option<u32> {
    project
        .runners()?
        .hardware(&row.config.runner, "gpus-per-node")
        .filter(|gpus| *gpus > 0)
}

/// What the planner demands where the master owns worker and GPU counts.
pub(super) fn check(project: &Project, row: &Row, recipe: &Value) -> Result<(), Stop> {
    let workers = workers(row);
    if row.arm.workload == Workload::Video
        || workers.iter().any(|(_, worker)| worker.gpus.is_none())
    {
        return Ok(());
    }
    let stop = |place, message| Stop::new(Obstacle::Placement, place, message);
    let roles: Vec<RoleKind> = view::roles(recipe).iter().map(|role| role.kind).collect();
    if !workers.iter().map(|(name, _)| name).eq(&roles) {
        let has = if roles.is_empty() {
            "none".to_owned()
        } else {
            words::quoted(roles)
        };
        let needs = words::quoted(workers.iter().map(|(name, _)| name));
        return Err(stop(
            row.place(),
            format!("the row's workers need the roles {needs}, and the recipe has {has}"),
        )
        .help("a `worker` block takes the role `agg`; a disaggregated row takes `prefill` and `decode`")
        .details([Trace::new(recipe.get("roles").unwrap_or(recipe).place.clone(), "the recipe's roles")]));
    }
    let Some(per_node) = gpus_per_node(project, row) else {
        return Ok(());
    };
    let nodes = format!("the {per_node}-GPU nodes of `{}`", row.config.runner);
    let capacity = recipe.at(&["resources", "gpus_per_node"]);
    for (_, worker) in workers {
        let gpus = worker.gpus_each();
        if gpus > per_node && !(row.config.multinode && gpus.is_multiple_of(per_node)) {
            return Err(stop(
                row.config.place_of(&worker.node),
                format!("a worker of {gpus} GPUs does not fit {nodes}"),
            )
            .help("a worker takes part of one node or, in a multi-node config, whole nodes"));
        }
        let fits = |capacity: &&Value| {
            capacity
                .number()
                .is_some_and(|n| (gpus.min(per_node)..=per_node).contains(&n))
        };
        if row.config.multinode
            && let Some(capacity) = capacity
            && !fits(&capacity)
        {
            let message = format!(
                "`gpus_per_node: {}` does not suit a worker of {gpus} GPUs on {nodes}",
                capacity.shown()
            );
            return Err(stop(capacity.place.clone(), message).help(format!("set it to {per_node}")));
        }
    }
    Ok(())
}

/// The nodes that a multi-node row queues for: its workers', and its services'.
pub(super) fn count(project: &Project, row: &Row, recipe: Option<&Value>) -> Option<u32> {
    if let Some(stated) = row.field("num-nodes") {
        return stated.as_u32();
    }
    let stated = |keys: &[&str]| recipe?.at(keys);
    let per_node = stated(&["resources", "gpus_per_node"])
        .and_then(Value::number)
        .filter(|gpus| *gpus > 0);
    let spread = stated(&["resources", "spread_workers"])
        .and_then(Value::switch)
        .unwrap_or(false);
    let mut total = recipe.map_or(0, extra_nodes);
    for (role, worker) in workers(row) {
        let nodes = stated(&["roles", role.name(), "nodes"])
            .or_else(|| stated(&["resources", &format!("{role}_nodes")]));
        let setting = row
            .arm
            .setting(&format!("{}_NODES", role.name().to_ascii_uppercase()))
            .and_then(|(text, _)| text.parse().ok());
        let nodes = match nodes {
            // Anything but a number is `colocate`: the role shares the prefill nodes.
            Some(nodes) => nodes.number().unwrap_or(0),
            None => setting.or_else(|| {
                Some(packed(
                    worker,
                    per_node.or_else(|| gpus_per_node(project, row))?,
                    spread,
                ))
            })?,
        };
        total = total.saturating_add(nodes);
    }
    Some(total)
}

fn packed(worker: &Worker, per_node: u32, spread: bool) -> u32 {
    let gpus = worker.gpus_each().max(1);
    if gpus >= per_node || spread {
        worker.count.saturating_mul(gpus.div_ceil(per_node))
    } else {
        worker.count.div_ceil(per_node / gpus)
    }
}

/// Service pools, and the nodes given to discovery, the frontend and the client.
fn extra_nodes(recipe: &Value) -> u32 {
    let switch = |value: &Value, keys: &[&str]| value.at(keys).and_then(Value::switch);
    let alone =
        |value: &Value| value.at(&["placement", "node"]).and_then(Value::text) == Some("dedicated");
    let mut services = recipe.get("services").map(Value::items).unwrap_or_default();
    services.retain(|service| switch(service, &["enabled"]) != Some(false));
    let pools = services
        .iter()
        .filter_map(|service| service.get("nodes")?.number())
        .fold(0, u32::saturating_add);
    let discovery = services.iter().find(|service| {
        matches!(
            service.get("type").and_then(Value::text),
            Some("etcd" | "nats")
        )
    });
    let section = |name: &str, flag: &str| {
        recipe
            .get(name)
            .is_some_and(|block| alone(block) || switch(block, &[flag]) == Some(true))
    };
    let discovery_alone = match discovery {
        Some(service) => alone(service),
        None => section("infra", "etcd_nats_dedicated_node"),
    };
    let dedicated = u32::from(discovery_alone)
        + u32::from(section("frontend", "dedicated_node"))
        + u32::from(section("benchmark", "client_dedicated_node"));
    let together = switch(recipe, &["benchmark", "colocate_with_frontend"]).unwrap_or(true);
    pools.saturating_add(if together {
        dedicated.min(1)
    } else {
        dedicated
    })
}
