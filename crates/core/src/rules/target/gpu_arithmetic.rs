//! The part of `parallelism-mismatch` that counts a role's GPUs, against its nodes and its experts.

use sweepcheck_shell::path::base_name;

use super::shape::{ALL_TO_ALL, Experts, Parallelism};
use crate::project::Worker;
use crate::resolve::{RoleKind, recipe};
use crate::rules::{Effect, Finding, FollowedJob};
use crate::{Place, Setting};

/// A number that a recipe states.
#[derive(Clone, Copy)]
struct Stated<'a> {
    value: u32,
    setting: &'a Setting,
}

/// What a recipe gives one role, in either schema.
struct Share<'a> {
    nodes: Option<Stated<'a>>,
    workers: Option<Stated<'a>>,
    gpus: Option<Stated<'a>>,
    per_node: Option<Stated<'a>>,
}

impl<'a> Share<'a> {
    fn of(job: &'a FollowedJob, role: RoleKind) -> Self {
        let stated = |names: &[&str]| {
            let setting = job.effective.role(RoleKind::Recipe)?.arg(names)?;
            Some(Stated {
                value: setting.value.parse().ok().filter(|value| *value > 0)?,
                setting,
            })
        };
        Self {
            nodes: stated(&[
                &format!("resources.{role}_nodes"),
                &format!("roles.{role}.nodes"),
            ]),
            workers: stated(&[
                &format!("resources.{role}_workers"),
                &format!("roles.{role}.workers"),
            ]),
            gpus: stated(&[
                &format!("resources.gpus_per_{role}"),
                &format!("roles.{role}.gpus"),
            ]),
            per_node: stated(&["resources.gpus_per_node"]),
        }
    }

    /// The GPUs of one worker. Where they are not stated, srt-slurm divides the role's nodes.
    fn each(&self) -> Option<Stated<'a>> {
        self.gpus.or_else(|| {
            let nodes = self.nodes?;
            Some(Stated {
                value: nodes.value.checked_mul(self.per_node?.value)? / self.workers?.value,
                ..nodes
            })
        })
    }
}

/// What stops a job or mislabels its result.
pub(super) fn faults(job: &FollowedJob) -> Vec<Finding> {
    let mut found: Vec<Finding> = phantom_decode(job).into_iter().collect();
    for (role, worker) in recipe::workers(&job.row) {
        found.extend(
            too_few_gpus(job, role, worker).or_else(|| too_many_experts(job, role, worker)),
        );
    }
    of_key(job, found)
}

/// What merged keys do too, and a reviewer may still ask about.
pub(super) fn notes(job: &FollowedJob) -> Vec<Finding> {
    let mut found = Vec::new();
    for (role, worker) in recipe::workers(&job.row) {
        found.extend(idle_nodes(job, role, worker));
        found.extend(undeclared_experts(job, role, worker));
    }
    of_key(job, found)
}

fn of_key(job: &FollowedJob, findings: Vec<Finding>) -> Vec<Finding> {
    findings
        .into_iter()
        .map(|finding| finding.key(&job.row.config.key))
        .collect()
}

fn target(job: &FollowedJob) -> &str {
    job.route.target.as_deref().unwrap_or_default()
}

fn phantom_decode(job: &FollowedJob) -> Option<Finding> {
    let [_, (RoleKind::Decode, decode)] = recipe::workers(&job.row)[..] else {
        return None;
    };
    job.effective.role(RoleKind::Agg)?;
    if job.effective.role(RoleKind::Decode).is_some() {
        return None;
    }
    let message = format!(
        "the row declares a decode worker, and `{}` runs only aggregated ones, so the result is divided by GPUs that \
         did not run",
        base_name(target(job))
    );
    let place = job.row.config.place_of(&decode.node);
    let finding = Finding::warning(
        Effect::Result,
        format!("{} decode", target(job)),
        place,
        message,
    );
    let finding = finding.related(Place::file(target(job)), "it has no decode role");
    Some(
        finding
            .help("give `decode` a `num-worker` of 0")
            .cause(&*job.row.config.key),
    )
}

/// Where the master owns GPU counts, `gpus-per-worker` is compared instead.
fn too_few_gpus(job: &FollowedJob, role: RoleKind, worker: &Worker) -> Option<Finding> {
    let given = Share::of(job, role).each()?;
    let (engine, _, shape) = Parallelism::of_role(job, role)?;
    let needed = shape.gpus(engine)?;
    if worker.gpus.is_some() || needed <= given.value {
        return None;
    }
    let message = format!(
        "each `{role}` worker is given {} GPUs, and its parallelism takes {needed}, so it cannot start",
        given.value
    );
    let subject = format!("{} {role} {} {needed}", target(job), given.value);
    let mut finding = Finding::warning(Effect::Job, subject, given.setting.place.clone(), message);
    for setting in [shape.tp, shape.dp, shape.pp]
        .into_iter()
        .flatten()
        .filter_map(|size| size.setting)
    {
        finding = finding.related(
            setting.place.clone(),
            format!("`{}` is {}", setting.name, setting.value),
        );
    }
    Some(
        finding
            .help(format!("give it {needed} GPUs, or lower its parallelism"))
            .cause(&*job.row.config.key),
    )
}

fn too_many_experts(job: &FollowedJob, role: RoleKind, worker: &Worker) -> Option<Finding> {
    let (engine, _, shape) = Parallelism::of_role(job, role)?;
    let gpus = shape.gpus(engine)?;
    if worker.ep <= gpus {
        return None;
    }
    let (effect, outcome) = match shape.experts {
        Experts::Size(Some(size)) if size.value == worker.ep => (Effect::Job, "it cannot start"),
        // The row and the argument differ, which is reported as such.
        Experts::Size(Some(_)) => return None,
        _ => (
            Effect::Result,
            "the result is published under a topology that cannot have run",
        ),
    };
    let message = format!(
        "the row has `ep: {}`, and its server runs on {gpus} GPUs, so {outcome}",
        worker.ep
    );
    let config = &job.row.config;
    let place = config.place_of(worker.node.get("ep").unwrap_or(&worker.node));
    let finding = Finding::warning(
        effect,
        format!("{} {role} ep {} {gpus}", target(job), worker.ep),
        place,
        message,
    );
    let finding = finding.related(Place::file(target(job)), "this starts the server");
    Some(
        finding
            .help("each expert-parallel rank needs a GPU of its own")
            .cause(&*config.key),
    )
}

fn undeclared_experts(job: &FollowedJob, role: RoleKind, worker: &Worker) -> Option<Finding> {
    let (_, server, shape) = Parallelism::of_role(job, role)?;
    let tp = shape.tp?.value;
    let switch = server.arg(&ALL_TO_ALL).filter(|arg| arg.certain)?;
    if !matches!(shape.experts, Experts::Implied) || worker.ep != 1 || tp == 1 {
        return None;
    }
    let message = format!(
        "`{}` spreads the experts over all {tp} GPUs, and the row is labelled as having no expert parallelism",
        switch.name
    );
    let config = &job.row.config;
    let place = config.place_of(worker.node.get("ep").unwrap_or(&worker.node));
    let finding = Finding::note(
        Effect::Hygiene,
        format!("{} {role} experts", target(job)),
        place,
        message,
    );
    Some(
        finding
            .related(switch.place.clone(), "set here")
            .help(format!("write `ep: {tp}`"))
            .cause("experts"),
    )
}

fn idle_nodes(job: &FollowedJob, role: RoleKind, worker: &Worker) -> Option<Finding> {
    let recipe = job.effective.role(RoleKind::Recipe)?;
    let share = Share::of(job, role);
    let nodes = share.nodes?;
    let per_node = share.per_node?.value;
    let gpus = match share.gpus {
        Some(stated) => stated.value,
        None => Parallelism::of_role(job, role)
            .and_then(|(engine, _, shape)| shape.gpus(engine))?
            .max(1),
    };
    let workers = share.workers.map_or(worker.count, |stated| stated.value);
    let needed = if gpus >= per_node {
        workers.saturating_mul(gpus.div_ceil(per_node))
    } else {
        workers.div_ceil(per_node / gpus)
    };
    // A role without nodes of its own lives on this one's.
    let is_host = recipe::workers(&job.row)
        .iter()
        .any(|(other, _)| Share::of(job, *other).nodes.is_none());
    let is_spread = recipe
        .arg(&["resources.spread_workers"])
        .is_some_and(|arg| !arg.is_off());
    if nodes.value <= needed || is_host || is_spread {
        return None;
    }
    let message = format!(
        "the `{role}` role asks for {} nodes of {per_node} GPUs, and its workers ({workers} × {gpus} GPUs) fit on {needed}",
        nodes.value
    );
    let subject = format!("{} {role} {} {needed}", target(job), nodes.value);
    let finding = Finding::note(
        Effect::Hygiene,
        subject,
        nodes.setting.place.clone(),
        message,
    );
    Some(
        finding
            .related(job.row.place(), "the row")
            .help(format!("ask for {needed}, so that no GPU idles"))
            .cause("idle"),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};
    use crate::testing::{Repo, review};
    use crate::{Effect, Severity};

    const ID: &str = "parallelism-mismatch";

    #[test]
    fn a_complete_recipe_must_give_each_worker_its_gpus() {
        for (from, to) in [
            ("decode_nodes: 2", "decode_nodes: 1"),
            ("decode_nodes: 2", "gpus_per_decode: 2"),
        ] {
            let report = launchers::edited(launchers::DISAGG_KEY, launchers::DISAGG, from, to);
            assert!(
                report
                    .only(ID)
                    .message
                    .contains("is given 2 GPUs, and its parallelism takes 4"),
                "{to}"
            );
        }
    }

    #[test]
    fn ep_cannot_exceed_the_gpus() {
        let report = launchers::edited(
            launchers::H200_KEY,
            launchers::MASTER,
            "tp: 8, ep: 8",
            "tp: 4, ep: 8",
        );
        assert_eq!(report.only(ID).effect, Effect::Job);
        assert!(
            !report
                .verified
                .iter()
                .any(|line| line.contains("agree with what its servers"))
        );
    }

    #[test]
    fn an_aggregated_recipe_has_no_decode_worker() {
        let base = Repo::launchers();
        let head = base
            .edit(launchers::DISAGG, "    prefill:", "    aggregated:")
            .edit(launchers::DISAGG, "    decode:", "    unused:");
        assert!(
            review(&base, &head)
                .only(ID)
                .message
                .contains("runs only aggregated ones")
        );
    }

    #[test]
    fn idle_nodes_are_a_note_unless_the_workers_are_spread() {
        assert_eq!(
            today::edited(today::AGG_KEY, today::AGG, "nodes: 2", "nodes: 3")
                .only(ID)
                .severity,
            Severity::Note
        );
        let base = Repo::recipes().edit(
            today::AGG,
            "gpus_per_node: 4",
            "gpus_per_node: 4, spread_workers: true",
        );
        review(&base, &base.edit(today::AGG, "nodes: 2", "nodes: 3")).assert_quiet(ID);
    }

    #[test]
    fn an_all_to_all_backend_is_expert_parallelism() {
        let report = today::edited(
            today::DISAGG_KEY,
            today::DISAGG,
            "chunked-prefill-size: 32768",
            "moe-a2a-backend: deepep",
        );
        assert_eq!(report.only(ID).help.as_deref(), Some("write `ep: 4`"));
    }
}
