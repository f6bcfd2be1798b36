//! Following one launcher for one row, up to where it hands off.

use std::rc::Rc;

use sweepcheck_shell::{
    Command, Ending, Event, EventKind, ExitCause, Host, Located, Next, PathKind, Script, Start,
    Text,
};

use super::clones::Clones;
use super::exit::{NEAR, exit_reason};
use super::footprint::Footprint;
use super::handoff::{Handoff, ScriptStart, script_word};
use super::machine::{self, Machine, place};
use super::mount::Mount;
use super::reuse::{Reusable, reuse};
use super::step::Selected;
use crate::Place;
use crate::project::paths::{is_benchmark, is_yaml};
use crate::resolve::{Route, Status, Trace};
use crate::store::Snapshot;

/// Programs with which a launcher may rewrite a recipe before it submits it.
const EDITORS: [&str; 8] = ["python", "uv", "sed", "find", "perl", "awk", "grep", "yq"];

/// What a launcher does with a row.
#[derive(Default)]
pub(super) struct Launch {
    /// Never empty. There are several if the choice hangs on the cluster.
    pub branches: Vec<Branch>,
    /// The repository's files that it ran or tested for.
    pub depends_on: Vec<String>,
    /// What script rules look at: sourced files, unset variables, and commands that may edit a recipe.
    pub events: Vec<Event>,
}

/// One end that a launcher can come to: a hand-off, or the reason why there is none.
pub(super) struct Branch {
    /// Without the launcher and the steps before it.
    pub route: Route,
    pub script: Option<Box<ScriptStart>>,
    pub command: Option<Rc<Command>>,
}

impl From<Route> for Branch {
    fn from(route: Route) -> Self {
        Self {
            route,
            script: None,
            command: None,
        }
    }
}

fn failing(status: Status, place: Place, why: impl Into<String>) -> Route {
    Route {
        status,
        ..Route::unknown(place, why)
    }
}

/// `key` is the row's.
pub(super) fn launch(snapshot: &Snapshot, selected: &Selected, key: &str) -> Rc<Reusable<Launch>> {
    let Selected {
        launcher, start, ..
    } = selected;
    let mount = Mount::workspace();
    let next = |machine: &Machine, command: &Command| {
        if Handoff::of(command, machine).is_some() {
            Next::Stop
        } else {
            Next::Follow
        }
    };
    let machine = Machine::new(snapshot, &mount, &selected.inherited, &next);
    let at = selected.step.place.clone();
    let route = match machine::parsed(snapshot, launcher) {
        Some(Ok(script)) => {
            return reuse(&machine, launcher, start, key, || {
                follow(&machine, &script, start)
            });
        }
        Some(Err(error)) => Route::unknown(
            Place::line(launcher.as_str(), error.line),
            format!("the launcher does not parse: {}", error.message),
        ),
        None if snapshot.entry(launcher).is_none() => {
            failing(Status::Missing, at, format!("`{launcher}` does not exist"))
        }
        None => Route::unknown(at, format!("`{launcher}` could not be read whole")),
    };
    let unusable = Launch {
        branches: vec![route.into()],
        ..Launch::default()
    };
    Rc::new(Reusable::new(unusable, &machine, start))
}

fn follow(machine: &Machine, script: &Script, start: &Start) -> Launch {
    let mut transcript = machine.follow(script, start);
    let mut reader = Reader {
        machine,
        clones: Clones::default(),
        steps: Vec::new(),
        tested: Vec::new(),
        branches: Vec::new(),
    };
    for event in &transcript.events {
        reader.take(event);
    }
    if reader.branches.is_empty() {
        let route = reader.dead_end(&transcript, Place::file(script.name()));
        reader.branches.push(
            Route {
                steps: std::mem::take(&mut reader.steps),
                ..route
            }
            .into(),
        );
    }
    let Reader {
        mut branches,
        tested: mut depends_on,
        ..
    } = reader;
    depends_on.extend(machine.loaded());
    depends_on.push(script.name().to_owned());
    transcript.events.retain(|event| match &event.kind {
        EventKind::Source { .. } | EventKind::Unset { fatal: true, .. } | EventKind::Opaque => true,
        EventKind::Command(command) => EDITORS
            .iter()
            .any(|editor| command.program().starts_with(editor)),
        _ => false,
    });
    transcript.events.shrink_to_fit();
    branches.shrink_to_fit();
    Launch {
        branches,
        depends_on,
        events: transcript.events,
    }
}

/// All that the launcher does, including what comes after its hand-off, such as gathering results.
pub(super) fn footprint(snapshot: &Snapshot, selected: &Selected, key: &str) -> Footprint {
    let Some(Ok(script)) = machine::parsed(snapshot, &selected.launcher) else {
        return Footprint::unknown();
    };
    let mount = Mount::workspace();
    let next = |machine: &Machine, command: &Command| {
        if Handoff::of(command, machine).is_some() {
            Next::Skip
        } else {
            Next::Follow
        }
    };
    let machine = Machine::new(snapshot, &mount, &selected.inherited, &next);
    let Selected {
        launcher, start, ..
    } = selected;
    let transcript = reuse(&machine, launcher, start, key, || {
        machine.glance(&script, start)
    });
    Footprint::of(script.name(), transcript)
}

/// Turns a launcher's events into routes.
struct Reader<'a> {
    machine: &'a Machine<'a>,
    clones: Clones,
    steps: Vec<Trace>,
    tested: Vec<String>,
    branches: Vec<Branch>,
}

impl Reader<'_> {
    fn in_repository(&self, path: &Text) -> Option<String> {
        self.machine.disk.mount.inside(path.known()?)
    }

    /// The script or recipe that a file test is about.
    fn candidate(&self, path: &Text, file: &Located) -> Option<String> {
        let path = self.in_repository(path)?;
        let is_target = is_benchmark(&path) && (path.ends_with(".sh") || is_yaml(&path));
        if is_target && matches!(file.entry, PathKind::File | PathKind::Absent) {
            Some(path)
        } else {
            None
        }
    }

    fn take(&mut self, event: &Event) {
        let at = || place(&event.place);
        match &event.kind {
            EventKind::FileTest { path, file } => {
                if let Some(path) = self.candidate(path, file) {
                    let verdict = if file.entry == PathKind::File {
                        "is there"
                    } else {
                        "is not there"
                    };
                    self.steps
                        .push(Trace::new(at(), format!("tries `{path}`, which {verdict}")));
                    self.tested.push(path);
                }
            }
            EventKind::Command(command) => match Handoff::of(command, self.machine) {
                Some(Handoff::Script(script)) => {
                    let route = self.script_route(&script, at());
                    self.add(
                        event,
                        Branch {
                            route,
                            script: Some(script),
                            command: Some(command.clone()),
                        },
                    );
                }
                Some(Handoff::Recipe { path, selector }) => {
                    let checkout = self.clones.around(command, &path);
                    let route = Route {
                        variant: selector,
                        checkout,
                        ..self.recipe_route(&path, command, at())
                    };
                    self.add(
                        event,
                        Branch {
                            route,
                            script: None,
                            command: Some(command.clone()),
                        },
                    );
                }
                None => {
                    self.clones.take(event, command);
                    let other = script_word(command)
                        .and_then(|(_, name)| self.in_repository(&name.absolute(&command.cwd)));
                    self.steps
                        .extend(other.map(|path| Trace::new(at(), format!("goes on in `{path}`"))));
                }
            },
            _ => {}
        }
    }

    fn add(&mut self, event: &Event, mut branch: Branch) {
        let route = &mut branch.route;
        if self
            .branches
            .iter()
            .any(|other| other.route.target == route.target && other.route.variant == route.variant)
        {
            return;
        }
        if !event.certain && !self.branches.is_empty() {
            route.steps.insert(
                0,
                Trace::new(
                    place(&event.place),
                    "which way it goes depends on the cluster",
                ),
            );
        }
        route.steps.splice(..0, self.steps.iter().cloned());
        self.branches.push(branch);
    }

    fn script_route(&self, script: &ScriptStart, at: Place) -> Route {
        let Some(path) = &script.path else {
            return Route::unknown(
                at,
                format!(
                    "the script's name, `{}`, depends on the cluster",
                    script.start.name
                ),
            );
        };
        let route = if self.machine.kind(path) == PathKind::File {
            Route::new(Status::Found)
        } else {
            failing(
                Status::Missing,
                at.clone(),
                format!("`{path}` does not exist"),
            )
        };
        Route {
            target: Some(path.clone()),
            steps: vec![Trace::new(at, format!("runs `{path}`"))],
            ..route
        }
    }

    fn recipe_route(&self, name: &Text, command: &Command, at: Place) -> Route {
        if name.is("") {
            return failing(Status::Rejected, at, "it gives `srtctl` no recipe");
        }
        let file = command.locate(name, self.machine);
        let found = file
            .source
            .as_deref()
            .and_then(|source| self.machine.disk.mount.inside(source));
        let copies = file
            .copies
            .iter()
            .filter_map(|(at, from)| Some((place(at), self.in_repository(from)?)));
        let copy = copies
            .clone()
            .find(|(_, from)| Some(from) == found.as_ref())
            .or_else(|| copies.clone().next());
        let mut steps: Vec<_> = file
            .clone
            .iter()
            .map(|at| Trace::new(place(at), "clones srt-slurm"))
            .collect();

        let (target, route) = match (found, copy, &file.clone) {
            (Some(path), copy, _) => {
                steps.extend(copy.map(|(at, _)| {
                    Trace::new(at, format!("copies `{path}` into the srt-slurm checkout"))
                }));
                (path, Route::new(Status::Found))
            }
            _ if name.known().is_none() => {
                return Route::unknown(
                    at,
                    format!("the recipe's name, `{name}`, depends on the cluster"),
                );
            }
            (None, Some((copied, path)), Some(_)) => {
                let why = format!(
                    "`{path}` is not among the recipes that the launcher copies here, so only the srt-slurm checkout could hold it"
                );
                (path, failing(Status::External, copied, why))
            }
            (None, None, Some(cloned)) => {
                let why = format!(
                    "the launcher copies nothing over `{name}` for this row, so it must come from the srt-slurm checkout"
                );
                (
                    name.to_string(),
                    failing(Status::External, place(cloned), why),
                )
            }
            (None, copy, None) => {
                match self
                    .in_repository(&name.absolute(&command.cwd))
                    .or(copy.map(|(_, path)| path))
                {
                    Some(path) if file.entry == PathKind::Absent => (
                        path.clone(),
                        failing(
                            Status::Missing,
                            at.clone(),
                            format!("`{path}` does not exist"),
                        ),
                    ),
                    _ => {
                        return Route::unknown(
                            at,
                            format!("`{name}` is on the cluster's own disk"),
                        );
                    }
                }
            }
        };
        steps.push(Trace::new(at, format!("submits `{name}`")));
        Route {
            target: Some(target),
            steps,
            ..route
        }
    }

    /// Why the launcher handed nothing off.
    fn dead_end(&self, transcript: &sweepcheck_shell::Transcript, launcher: Place) -> Route {
        let exit = transcript
            .events
            .iter()
            .rposition(|event| matches!(event.kind, EventKind::Exit { nested: false, .. }));
        let exit = match (&transcript.ending, exit) {
            (Ending::Limit { place: at, reason }, _) => {
                return Route::unknown(
                    place(at),
                    format!("following the launcher stopped: {reason}"),
                );
            }
            (Ending::Finished(status), Some(exit))
                if status.succeeded() == Some(false) && transcript.events[exit].certain =>
            {
                exit
            }
            _ => {
                return Route::unknown(
                    launcher,
                    "the launcher starts no script or recipe of this repository for the row",
                );
            }
        };
        // A child launcher's exit is the cause of its parent's.
        let is_exit = |event: &Event| matches!(event.kind, EventKind::Exit { .. }) && event.certain;
        let exit = exit
            - transcript.events[..exit]
                .iter()
                .rev()
                .take_while(|event| is_exit(event))
                .count();
        let at = place(&transcript.events[exit].place);
        let before = &transcript.events[..exit];
        if let EventKind::Exit {
            cause: ExitCause::Missing(name),
            ..
        } = &transcript.events[exit].kind
        {
            let status = if self.machine.inherits(name) {
                Status::Rejected
            } else {
                Status::Unknown
            };
            return failing(
                status,
                at,
                format!(
                    "the launcher stops unless `{name}` is set, and the workflow gives it no value"
                ),
            );
        }
        let cause = before.iter().rfind(|event| {
            matches!(
                event.kind,
                EventKind::FileTest { .. } | EventKind::Source { .. } | EventKind::Command(_)
            )
        });
        if let Some(Event {
            kind: EventKind::FileTest { path, file },
            place: tested,
            ..
        }) = cause
            && let Some(path) = self.candidate(path, file)
            && file.entry == PathKind::Absent
            && tested.line + NEAR >= at.line
        {
            return Route {
                target: Some(path.clone()),
                ..failing(Status::Missing, at, format!("`{path}` does not exist"))
            };
        }
        failing(
            Status::Rejected,
            at,
            exit_reason(before, &transcript.events[exit]).to_string(),
        )
    }
}
