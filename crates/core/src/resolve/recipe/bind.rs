//! Writes the master's and the cluster's values into a chosen variant, and makes the checks that
//! upstream makes while doing so.

use super::speculation::Speculation;
use super::stop::{Obstacle, Stop};
use super::value::Value;
use super::{owned, view};
use crate::expand::Row;
use crate::project::{Project, Worker, Workload, field};
use crate::resolve::RoleKind;
use crate::upstream::Engine;
use crate::upstream::recipes as upstream;
use crate::yaml::Node;
use crate::{Trace, words};

/// The roles that a row's workers take.
pub(crate) fn workers(row: &Row) -> Vec<(RoleKind, &Worker)> {
    match row.arm.workers()[..] {
        [prefill, decode] if decode.count > 0 => {
            vec![(RoleKind::Prefill, prefill), (RoleKind::Decode, decode)]
        }
        [worker, ..] => vec![(RoleKind::Agg, worker)],
        [] => Vec::new(),
    }
}

/// The fragment with the row's values in it, each placed where the master states it.
pub(super) fn bind(project: &Project, row: &Row, recipe: &Value) -> Result<Value, Stop> {
    let config = &row.config;
    let mut bound = recipe.clone();
    let mut set = |keys: &[&str], text: &str, place| bound.set(keys, Value::of_text(text, place));
    set(
        &["model", "path"],
        &format!("hf:{}", config.model),
        config.field_place("model"),
    );
    set(
        &["model", "container"],
        &config.image,
        config.field_place("image"),
    );
    set(
        &["model", "precision"],
        &config.precision,
        config.field_place("precision"),
    );
    if recipe.at(&["identity", "model"]).is_some() {
        set(
            &["identity", "model", "repo"],
            &config.model,
            config.field_place("model"),
        );
    }
    if recipe.at(&["identity", "container"]).is_some() {
        set(
            &["identity", "container", "image"],
            &config.image.replacen('#', "/", 1),
            config.field_place("image"),
        );
    }
    if row.arm.workload == Workload::Video {
        return Ok(bound);
    }
    if let Workload::Fixed { isl, osl } = row.arm.workload {
        set(
            &["benchmark", "env", "ISL"],
            &isl.to_string(),
            row.field_place("isl"),
        );
        set(
            &["benchmark", "env", "OSL"],
            &osl.to_string(),
            row.field_place("osl"),
        );
    }
    if !config.multinode {
        set(
            &["benchmark", "env", "MODEL"],
            &config.model,
            config.field_place("model"),
        );
        if recipe.at(&["benchmark", "env", "CONC"]).is_none() {
            set(
                &["benchmark", "env", "CONC"],
                &words::listed(&row.conc),
                row.place(),
            );
        }
    }
    for (role, worker) in workers(row) {
        let role = role.name();
        if let Some(gpus) = worker.gpus
            && recipe.at(&["roles", role]).is_some()
        {
            let place = |name| config.place_of(field(&worker.node, name).unwrap_or(&worker.node));
            set(
                &["roles", role, "workers"],
                &worker.count.to_string(),
                place("num-worker"),
            );
            set(
                &["roles", role, "gpus"],
                &gpus.to_string(),
                place("gpus-per-worker"),
            );
        }
    }
    components(project, row, &mut bound)?;
    drafting(row, recipe)?;
    Ok(bound)
}

/// What a recipe installs takes its version from the master, which must therefore name it.
fn components(project: &Project, row: &Row, bound: &mut Value) -> Result<(), Stop> {
    let recipe = bound.clone();
    let services = recipe.get("services").map(Value::items).unwrap_or_default();
    for (script, field, name) in upstream::INSTALLERS {
        let setup = recipe
            .get("setup_script")
            .filter(|setup| setup.text() == Some(script));
        let runs = |preamble: &&Value| preamble.shown().contains(&format!("/configs/{script}"));
        let preamble = services
            .iter()
            .filter_map(|service| service.get("preamble"))
            .find(runs);
        let Some(installer) = setup.or(preamble) else {
            continue;
        };
        if !owned::binder_names(project, script) {
            continue;
        }
        let version = master_version(row, field, name, installer)?;
        for (_, variable) in upstream::VERSION_VARIABLES
            .iter()
            .filter(|(of, _)| *of == field && setup.is_some())
        {
            bound.set(
                &["environment", variable],
                Value::read(&row.config.place.path, version),
            );
        }
    }
    pinned_router(row, &recipe)
}

fn pinned_router(row: &Row, recipe: &Value) -> Result<(), Stop> {
    let (variable, package) = upstream::PINNED_PACKAGE;
    let of_roles = view::roles(recipe).into_iter().filter_map(|role| role.env);
    let envs = recipe
        .get("environment")
        .into_iter()
        .chain(recipe.at(&["frontend", "env"]))
        .chain(of_roles);
    for list in envs.filter_map(|env| env.get(variable)) {
        for pin in list.text().unwrap_or_default().split_whitespace() {
            let name = pin
                .split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c))
                .next()
                .unwrap_or(pin);
            if name.to_lowercase().replace(['_', '.'], "-") != package {
                continue;
            }
            let version = master_version(row, "router", package, list)?;
            let wanted = format!("{name}=={}", version.text().unwrap_or_default());
            if pin != wanted {
                let message =
                    format!("the recipe installs `{pin}`, and the master's router is `{wanted}`");
                return Err(Stop::new(Obstacle::Component, list.place.clone(), message)
                    .help("give both the same version")
                    .details([Trace::new(
                        row.config.place_of(version),
                        "the master's version",
                    )]));
            }
        }
    }
    Ok(())
}

fn master_version<'a>(
    row: &'a Row,
    field: &str,
    name: &str,
    installer: &Value,
) -> Result<&'a Node, Stop> {
    let declared = row
        .field(field)
        .filter(|block| block.get("name").and_then(Node::text) == Some(name));
    declared.and_then(|block| block.get("version")).ok_or_else(|| {
        let message = format!(
            "the recipe installs `{name}`, and the master gives no `{field}` of that name with a version"
        );
        Stop::new(Obstacle::Component, row.field_place(field), message)
            .help(format!("declare `{field}: {{ name: {name}, version: ... }}`"))
            .details([Trace::new(installer.place.clone(), "installed here")])
    })
}

/// The role that generates tokens must draft exactly when the row says so.
fn drafting(row: &Row, recipe: &Value) -> Result<(), Stop> {
    let roles = view::roles(recipe);
    let role = [RoleKind::Decode, RoleKind::Agg]
        .iter()
        .find_map(|kind| roles.iter().find(|role| role.kind == *kind));
    let Some(role) = role else { return Ok(()) };
    let Some(engine) = Engine::of_framework(&row.config.framework) else {
        return Ok(());
    };
    let server = view::server(role.kind, role.args, &[]);
    let speculation = Speculation::of(engine, &server);
    // Arguments for another engine than the framework's are a fault of their own.
    let stated = recipe
        .at(&["roles", role.kind.name()])
        .and_then(view::engine)
        .or(view::engine(recipe));
    let other = stated.and_then(Value::text).and_then(Engine::named);
    let drafts_on = |other| Speculation::of(other, &server).is_some();
    if (speculation.is_some() || other.is_some_and(drafts_on)) == row.arm.speculates() {
        return Ok(());
    }
    let does = if speculation.is_some() {
        "drafts"
    } else {
        "does not draft"
    };
    let message = format!(
        "the row has `spec-decoding: {}`, and the recipe's `{}` role {does}",
        row.arm.spec_decoding, role.kind
    );
    let place = match speculation {
        Some(speculation) => speculation.place,
        None => role.args.unwrap_or(recipe).place.clone(),
    };
    Err(Stop::new(
        Obstacle::Speculation,
        row.field_place("spec-decoding"),
        message,
    )
    .help("make the row's `spec-decoding` and the role's speculative arguments agree")
    .details([Trace::new(place, format!("the role {does}"))]))
}

/// The values of a recipe that refer to the cluster's fabric.
pub(super) fn fabric_references(recipe: &Value) -> Vec<Value> {
    let mut found = Vec::new();
    recipe.walk("", &mut |_, leaf| {
        let refers = |value: &Value| {
            value
                .text()
                .is_some_and(|text| text.contains(upstream::FABRIC))
        };
        found.extend(
            leaf.items()
                .into_iter()
                .chain([leaf.clone()])
                .filter(refers),
        );
    });
    found
}

fn fabric<'a>(cluster: &'a Node, reference: &Value) -> Option<&'a Node> {
    cluster.at(&[
        "slurm",
        "srt-slurm",
        "fabric",
        reference.text()?.strip_prefix(upstream::FABRIC)?,
    ])
}

/// Every cluster that the row's label reaches must supply each reference.
pub(super) fn check_fabric(project: &Project, row: &Row, references: &[Value]) -> Result<(), Stop> {
    let Some(runners) = project.runners() else {
        return Ok(());
    };
    for (id, cluster) in runners.clusters(&row.config.runner) {
        let Some(reference) = references
            .iter()
            .find(|reference| fabric(cluster, reference).is_none())
        else {
            continue;
        };
        let text = reference.shown();
        let record = cluster.at(&["slurm", "srt-slurm", "fabric"]);
        let stop = |message| Stop::new(Obstacle::Cluster, reference.place.clone(), message);
        if !text.starts_with(upstream::FABRIC) || text.contains([' ', ',', ':', '/']) {
            return Err(stop(format!(
                "`{}` has a fabric reference inside other text",
                words::clipped(&text)
            ))
            .help("a reference must be the whole value"));
        }
        let names: Vec<&str> = record
            .into_iter()
            .flat_map(Node::fields)
            .map(|(name, _)| name)
            .collect();
        let sets = if names.is_empty() {
            "no fabric".to_owned()
        } else {
            words::quoted(names)
        };
        return Err(stop(format!(
            "the recipe uses `{text}`, which cluster `{id}` does not set"
        ))
        .help("set it in the cluster's `srt-slurm.fabric`, or use a name that is set")
        .details([Trace::new(
            record.unwrap_or(cluster).place(&runners.path),
            format!("`{id}` sets {sets}"),
        )]));
    }
    Ok(())
}

/// The recipe with one cluster's fabric in place of the references.
pub(super) fn on_cluster(project: &Project, id: &str, recipe: &Value) -> Option<Value> {
    let runners = project.runners()?;
    let cluster = runners.root.at(&["clusters", id])?;
    Some(recipe.with_leaves(&|leaf| {
        let fact = fabric(cluster, leaf)?;
        let items: Vec<&str> = fact.items().iter().filter_map(Node::text).collect();
        Some(Value::of_text(
            fact.text().unwrap_or(&items.join(",")),
            fact.place(&runners.path),
        ))
    }))
}
