//! Following the workflow's step that picks a runner's launcher.

use std::hash::Hash;
use std::rc::Rc;

use sweepcheck_shell::{Command, Next, Start, Text};

use super::handoff::script_word;
use super::inherited::Inherited;
use super::job::WorkflowJob;
use super::machine::{Machine, place};
use super::mount::{Mount, in_workspace};
use super::reuse::{Reusable, reuse_if};
use crate::Place;
use crate::project::paths::is_launcher;
use crate::resolve::Trace;
use crate::store::Snapshot;

/// The launcher that a workflow's step starts, and how.
pub(super) struct Selected {
    pub launcher: String,
    pub step: Trace,
    pub inherited: Inherited,
    pub start: Start,
    /// The repository's files that the step sourced.
    pub loaded: Vec<String>,
}

/// A job's launching step, followed as far as the launcher.
pub(super) struct Step {
    job: Rc<WorkflowJob>,
    /// Or why it starts none.
    pub selected: Result<Rc<Selected>, Trace>,
}

/// Revisions that give a row the same job share its step, and with that the job's variables.
pub(super) fn follow(
    snapshot: &Snapshot,
    job: WorkflowJob,
    family: impl Hash,
) -> Rc<Reusable<Step>> {
    let job = Rc::new(job);
    let mut start = Start::new("step", job.directory());
    start.errexit = true;
    let mount = Mount::workspace();
    let inherited = Inherited::Job(job.clone());
    let next = |_: &Machine, command: &Command| {
        if launcher_of(command).is_some() {
            Next::Stop
        } else {
            Next::Follow
        }
    };
    let machine = Machine::new(snapshot, &mount, &inherited, &next);
    let template = &job.caller.template.path;
    let is_of_the_job = |step: &Step| step.job == job;
    reuse_if(&machine, template, &start, family, is_of_the_job, || Step {
        job: job.clone(),
        selected: select(&machine, &job, &start).map(Rc::new),
    })
}

/// The launcher that a command starts, in the repository and as the command names it.
fn launcher_of(command: &Command) -> Option<(String, Text)> {
    let (_, name) = script_word(command)?;
    let path = in_workspace(&name.absolute(&command.cwd))?;
    is_launcher(&path).then_some((path, name))
}

fn select(machine: &Machine, job: &WorkflowJob, start: &Start) -> Result<Selected, Trace> {
    let at = job.caller.template.place();
    let script = job.script().map_err(|error| {
        Trace::new(
            Place::line(at.path.clone(), error.line),
            format!("the workflow's step does not parse: {}", error.message),
        )
    })?;
    let transcript = machine.follow(&script, start);
    let found = transcript
        .commands()
        .find_map(|(event, command)| Some((event, command, launcher_of(command)?)));
    let (event, command, (launcher, name)) = found.ok_or_else(|| {
        Trace::new(
            at,
            "the workflow's step starts no launcher that can be named",
        )
    })?;
    let mut start = Start::new(name, command.cwd.clone());
    start.files = command.files.clone();
    let step = Trace::new(
        place(&event.place),
        format!("the runner `{}` selects `{launcher}`", job.runner),
    );
    Ok(Selected {
        launcher,
        step,
        inherited: Inherited::After(Rc::new(machine.inherited.clone()), command.env.clone()),
        start,
        loaded: machine.loaded(),
    })
}
