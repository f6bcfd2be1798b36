//! Following the workflow's step that picks a runner's launcher.

use std::rc::Rc;

use sweepcheck_shell::{Command, Next, Start};

use super::handoff::script_word;
use super::inherited::Inherited;
use super::machine::{Machine, place};
use super::mount::Mount;
use super::workflow::WorkflowJob;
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

/// Follows the workflow's launching step as far as the launcher.
pub(super) fn select(snapshot: &Snapshot, job: WorkflowJob) -> Result<Selected, Trace> {
    let at = job.caller.template.place();
    let script = job.script().map_err(|error| {
        Trace::new(
            Place::line(at.path.clone(), error.line),
            format!("the workflow's step does not parse: {}", error.message),
        )
    })?;
    let mut start = Start::new("step", job.directory());
    start.errexit = true;
    let runner = job.runner.clone();
    let mount = Mount::workspace();
    let inherited = Inherited::Job(Rc::new(job));
    let launcher = |command: &Command| {
        let (_, name) = script_word(command)?;
        let path = mount.inside(name.absolute(&command.cwd).known()?)?;
        if is_launcher(&path) {
            Some((path, name))
        } else {
            None
        }
    };
    let next = |_: &Machine, command: &Command| {
        if launcher(command).is_some() {
            Next::Stop
        } else {
            Next::Follow
        }
    };
    let machine = Machine::new(snapshot, &mount, &inherited, &next);
    let transcript = machine.follow(&script, &start);
    let found = transcript
        .commands()
        .find_map(|(event, command)| Some((event, command, launcher(command)?)));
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
        format!("the runner `{runner}` selects `{launcher}`"),
    );
    let loaded = machine.loaded();
    Ok(Selected {
        launcher,
        step,
        inherited: Inherited::After(Rc::new(inherited), command.env.clone()),
        start,
        loaded,
    })
}
