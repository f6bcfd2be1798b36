//! Rows that never reach their target, as findings. Several rules each report their own kind.

use std::collections::HashSet;

use sweepcheck_shell::path::base_name;
use sweepcheck_shell::{Event, EventKind, ExitCause};

use crate::expand::Row;
use crate::project::Generation;
use crate::resolve::launcher::ExitReason;
use crate::resolve::recipe::{self, Obstacle, Reference};
use crate::resolve::{Route, launcher};
use crate::rules::{Context, Effect, Finding, FollowedJob, Output, Severity};
use crate::{Place, Status, group, words};

/// The rows to examine, and the evals of those that name a recipe for them.
pub(super) fn rows_and_evals(cx: &Context) -> Vec<Row> {
    let mut rows = Vec::new();
    for row in cx.rows() {
        rows.push(row.clone());
        if row.arm.node.get("eval-srt-recipe").is_some()
            || row.arm.setting("EVAL_CONFIG_FILE").is_some()
        {
            rows.push(row.as_eval());
        }
    }
    rows
}

/// What follows from a fault that the planner finds whenever it loads the masters.
pub(super) fn on_loading(cx: &Context) -> Effect {
    let plans = cx.plan.additions.is_some() || cx.options.all;
    if plans && cx.project().layout.generation == Generation::Fragments {
        Effect::Setup
    } else {
        Effect::Job
    }
}

/// Reports each row that binding stops for this reason.
pub(super) fn report(cx: &Context, out: &mut Output, kind: Obstacle) {
    let project = cx.project();
    // The rows of one entry that stop at one line in one way differ only in concurrency.
    let mut stopped = Vec::new();
    for row in rows_and_evals(cx)
        .into_iter()
        .filter(|row| recipe::is_bound(project, &row.arm))
    {
        if let Some(stop) = cx
            .side
            .recipes
            .stop(project, &row)
            .filter(|stop| stop.kind == kind)
        {
            let way = (
                row.place(),
                row.eval.is_some(),
                stop.problem.place.clone(),
                stop.manner.clone(),
            );
            stopped.push((way, (stop, row)));
        }
    }
    let mut seen = HashSet::new();
    for (_, alike) in group::by_key(stopped) {
        let (stops, rows): (Vec<_>, Vec<_>) = alike.into_iter().unzip();
        let stop = &stops[0];
        let row = &rows[0];
        let Some(reference) = Reference::of(project, row) else {
            continue;
        };
        // An eval's recipe in the same file as its benchmark's has the same faults.
        let subject = format!("{}: {}", reference.path, stop.problem.message);
        if !seen.insert((subject.clone(), row.place())) {
            continue;
        }
        let effect = effect(cx, kind, &rows);
        let mut message = stop.problem.message.clone();
        if rows.len() > 1 && stop.names_row {
            message += &format!(
                " (likewise at {})",
                words::listed(rows[1..].iter().flat_map(|row| &row.conc))
            );
        }
        message += consequence(effect, row);
        let mut finding = Finding::error(effect, subject, stop.problem.place.clone(), message)
            .key(&row.config.key);
        finding.help.clone_from(&stop.help);
        finding.related.clone_from(&stop.details);
        finding = finding.related(
            reference.place,
            format!("`{}` names the recipe here", row.config.key),
        );
        out.report(match kind {
            Obstacle::Missing => finding,
            Obstacle::Variants => finding.cause(format!("{} {}", reference.path, stop.manner)),
            _ => finding.cause(reference.path),
        });
    }
}

/// The planner binds only the throughput rows that it is asked for; the rest fail on a runner.
fn effect(cx: &Context, kind: Obstacle, rows: &[Row]) -> Effect {
    if kind == Obstacle::Missing {
        return on_loading(cx);
    }
    let expanding = matches!(kind, Obstacle::Placement | Obstacle::Cluster);
    let planned = |row: &Row| {
        let same = |job: &Row| job.config.key == row.config.key && job.arm.index == row.arm.index;
        cx.plan
            .jobs
            .iter()
            .any(|job| same(job) && (expanding || (job.eval.is_none() && job.conc == row.conc)))
    };
    if rows.iter().any(|row| row.eval.is_none() && planned(row)) {
        Effect::Setup
    } else {
        Effect::Job
    }
}

fn consequence(effect: Effect, row: &Row) -> &'static str {
    match (effect, &row.eval) {
        (Effect::Setup, _) => ", so the planner refuses the sweep",
        (_, Some(_)) => ", so the eval job fails on the runner",
        (_, None) => ", so its jobs cannot start",
    }
}

/// A way through a Bash launcher that ends badly.
pub(super) struct DeadEnd {
    pub row: Row,
    pub route: Route,
    /// Another launcher of the same label does not end so.
    partial: bool,
}

/// Each distinct way in which a key's rows end with this status in a Bash launcher.
pub(super) fn dead_ends(cx: &Context, status: Status) -> Vec<DeadEnd> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    for row in rows_and_evals(cx)
        .into_iter()
        .filter(|row| !recipe::is_bound(cx.project(), &row.arm))
    {
        let routes = cx.side.routes(&row);
        let partial = routes
            .iter()
            .any(|route| !matches!(route.status, Status::Missing | Status::Rejected));
        for route in routes.iter().filter(|route| route.status == status) {
            if seen.insert((
                row.config.key.clone(),
                route.launcher.clone(),
                route.target.clone(),
                route.problem.clone(),
            )) {
                found.push(DeadEnd {
                    row: row.clone(),
                    route: route.clone(),
                    partial,
                });
            }
        }
    }
    found
}

impl DeadEnd {
    /// A finding at the key that shows the launcher's steps. `what` says how the way ends.
    pub fn finding(&self, what: &str) -> Finding {
        let place = self.row.config.place.clone();
        if self.partial {
            self.doubt(
                place,
                format!("{what}, so a job fails if it lands on that launcher's runners"),
            )
        } else {
            Finding {
                severity: Severity::Error,
                ..self.doubt(place, format!("{what}, so the jobs fail"))
            }
        }
    }

    /// A warning that shows the launcher's steps.
    pub fn doubt(&self, place: Place, message: String) -> Finding {
        let route = &self.route;
        let launcher = route.launcher.as_deref().unwrap_or_default();
        let target = route.target.as_deref().unwrap_or_default();
        let subject = format!("{launcher} {target}");
        let mut finding = Finding::warning(Effect::Job, subject, place, message);
        finding
            .related
            .extend(route.problem.iter().chain(&route.steps).cloned());
        finding.key(&self.row.config.key)
    }

    /// The launcher's file name, in backticks.
    pub fn launcher(&self) -> String {
        match &self.route.launcher {
            Some(path) => format!("`{}`", base_name(path)),
            None => "the workflow".into(),
        }
    }
}

/// Where and why a script is certain to exit with an error before it starts its server.
pub(super) fn script_exit(cx: &Context, run: &FollowedJob) -> Option<(Place, ExitReason)> {
    if run.route.is_recipe() || run.effective.servers().next().is_some() {
        return None;
    }
    let script = cx.side.launchers.run(cx.project(), &run.row, &run.route)?;
    let events = &script.transcript.events;
    let fails = |event: &Event| match event.kind {
        EventKind::Exit {
            status,
            cause: ExitCause::Exit,
            nested: false,
        } => event.certain && status.succeeded() == Some(false),
        _ => false,
    };
    let exit = events.iter().position(fails)?;
    Some((
        launcher::place(&events[exit].place),
        launcher::exit_reason(&events[..exit], &events[exit]),
    ))
}
