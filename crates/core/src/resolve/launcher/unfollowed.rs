//! Where a run passes control to something that is not followed.

use std::cell::LazyCell;

use sweepcheck_shell::{Command, Event, EventKind, PathKind, Transcript};

use super::handoff::script_word;
use super::machine::Machine;
use super::process::Process;

/// Each such event of a run on this machine, and what it passes control to.
pub(super) fn unfollowed<'a>(
    transcript: &'a Transcript,
    machine: &Machine,
) -> Vec<(&'a Event, String)> {
    // A job in which no server was found has not been understood.
    let serves = LazyCell::new(|| {
        let in_job = transcript.commands().filter(|(_, command)| command.in_job);
        in_job
            .filter_map(|(event, command)| Process::of(event, command))
            .any(|process| process.is_server())
    });
    let runs_unseen_script = |command: &Command| {
        script_word(command).is_some_and(|(_, name)| command.locate(&name, machine).clone.is_some())
    };
    let what = |event: &Event| match &event.kind {
        EventKind::Command(command) if command.entered && *serves => None,
        EventKind::Command(command) => match command.program() {
            program @ ("sbatch" | "srun" | "ssh") => Some(format!("it hands over to `{program}`")),
            _ if runs_unseen_script(command) => {
                Some("it runs a script from outside the repository".into())
            }
            "" if command.argv[0].text.hides_flags() => {
                Some(format!("it runs `{}`", command.argv[0].text))
            }
            _ => None,
        },
        EventKind::Source {
            file,
            followed: false,
            ..
        } if file.entry == PathKind::File => {
            let path = machine.disk.mount.inside(file.source.as_deref()?)?;
            Some(format!("it sources `{path}`, which could not be read"))
        }
        EventKind::Opaque => Some("it runs text that only the runner knows".into()),
        _ => None,
    };
    let events = transcript.events.iter();
    events
        .filter_map(|event| Some((event, what(event)?)))
        .collect()
}
