//! Following a benchmark script, in the environment that its launcher gives it.

use std::hash::Hash;
use std::rc::Rc;

use sweepcheck_shell::{
    Command, Ending, Event, EventKind, Exported, Next, Start, Text, Transcript,
};

use super::inherited::Inherited;

use super::footprint::Footprint;
use super::machine::{self, Machine, place};
use super::mount::Mount;
use super::options;
use super::process::Process;
use super::reuse::{Reusable, reuse};
use super::unfollowed::unfollowed;
use crate::resolve::{Effective, GapIn, Role, Setting};
use crate::store::{Pool, Snapshot};

/// What a script does, for one set of inputs.
pub(crate) struct ScriptRun {
    /// The script, in the repository.
    pub path: String,
    pub transcript: Rc<Reusable<Transcript>>,
    inherited: Inherited,
    snapshot: Rc<Snapshot>,
}

/// A script, and all that it is started with.
pub(super) struct Invocation<'a> {
    pub snapshot: &'a Rc<Snapshot>,
    pub path: &'a str,
    pub start: &'a Start,
    pub mount: &'a Mount,
    pub inherited: Inherited,
}

fn follow_all(_: &Machine, _: &Command) -> Next {
    Next::Follow
}

/// Each of these gives `None` if the script cannot be had, or does not parse.
impl Invocation<'_> {
    /// A run to keep, which may be an earlier one of its `family`.
    pub fn run(self, family: impl Hash) -> Option<ScriptRun> {
        let script = machine::parsed(self.snapshot, self.path)?.ok()?;
        let machine = self.machine();
        let transcript = reuse(&machine, self.path, self.start, family, || {
            let mut transcript = machine.follow(&script, self.start);
            let runs = Pool::<Reusable<Transcript>>::of(self.snapshot, self.path);
            if let Some(earlier) = runs.and_then(|runs| runs.latest()) {
                transcript.share_with(&earlier);
            }
            transcript
        });
        Some(self.into_run(transcript))
    }

    /// A run that is not to be kept.
    fn glance(self) -> Option<ScriptRun> {
        let script = machine::parsed(self.snapshot, self.path)?.ok()?;
        let machine = self.machine();
        let transcript = machine.glance(&script, self.start);
        let transcript = Reusable::new(transcript, &machine, self.start);
        Some(self.into_run(Rc::new(transcript)))
    }

    pub fn footprint(self, family: impl Hash) -> Option<Footprint> {
        let script = machine::parsed(self.snapshot, self.path)?.ok()?;
        let machine = self.machine();
        let transcript = reuse(&machine, self.path, self.start, family, || {
            machine.glance(&script, self.start)
        });
        let is_open = !unfollowed(&transcript, &machine).is_empty();
        let mut footprint = Footprint::of(self.path, transcript);
        footprint.is_open |= is_open;
        Some(footprint)
    }

    fn machine(&self) -> Machine<'_> {
        Machine::new(self.snapshot, self.mount, &self.inherited, &follow_all)
    }

    fn into_run(self, transcript: Rc<Reusable<Transcript>>) -> ScriptRun {
        ScriptRun {
            path: self.path.to_owned(),
            transcript,
            inherited: self.inherited,
            snapshot: self.snapshot.clone(),
        }
    }
}

impl ScriptRun {
    /// Follows a script that is started by its full path, from some directory.
    pub(super) fn explore(
        snapshot: &Rc<Snapshot>,
        path: &str,
        inherited: Inherited,
    ) -> Option<Self> {
        let mount = &Mount::workspace();
        let cwd: Text = ["/".into(), Text::unknown("${PWD}")].into_iter().collect();
        let invocation = Invocation {
            snapshot,
            path,
            start: &Start::new(format!("{}/{path}", mount.at), cwd),
            mount,
            inherited,
        };
        invocation.run(())
    }

    /// The same run, with another value for one of its inputs. It is not to be kept.
    pub fn with(&self, name: &'static str, value: &str) -> Option<Self> {
        let invocation = Invocation {
            snapshot: &self.snapshot,
            path: &self.path,
            start: &self.transcript.start,
            mount: &self.transcript.mount,
            inherited: Inherited::With(Rc::new(self.inherited.clone()), name, value.into()),
        };
        invocation.glance()
    }

    /// The repository's files that it sourced, ran or read.
    pub fn loaded(&self) -> impl Iterator<Item = &String> {
        self.transcript.reads.loaded()
    }

    /// Whether srt-slurm starts it, as a recipe's benchmark.
    pub fn is_client(&self) -> bool {
        self.inherited.is_of_a_benchmark()
    }

    /// A variable as the script is given it.
    pub fn input(&self, name: &str) -> Option<Text> {
        self.inherited.get(name)
    }

    /// The launcher's command that starts the script without passing on a variable that it has.
    pub fn withheld_at(&self, name: &str) -> Option<crate::Place> {
        self.inherited
            .withholds(name)
            .map(|container| place(&container.place))
    }

    /// The repository's path for an absolute path in the trace.
    pub fn in_repository(&self, path: &Text) -> Option<String> {
        self.transcript.mount.inside(path.known()?)
    }

    fn machine(&self) -> Machine<'_> {
        let mount = &self.transcript.mount;
        Machine::new(&self.snapshot, mount, &self.inherited, &follow_all)
    }

    /// Whether it surely exits with an error.
    pub fn fails(&self) -> bool {
        let exits = |event: &Event| {
            event.certain && matches!(event.kind, EventKind::Exit { nested: false, .. })
        };
        matches!(self.transcript.ending, Ending::Finished(status) if status.succeeded() == Some(false))
            && self.transcript.events.iter().any(exits)
    }

    /// The servers, routers and clients that it starts, in order.
    pub fn processes(&self) -> impl Iterator<Item = Process<'_>> {
        self.transcript
            .commands()
            .filter_map(|(event, command)| Process::of(event, command))
    }

    /// Where it passes control to something that is not followed, and what that is.
    pub fn unfollowed(&self) -> impl Iterator<Item = (&Event, String)> {
        unfollowed(&self.transcript, &self.machine()).into_iter()
    }

    pub fn effective(&self) -> Effective {
        let mut effective = Effective::default();
        for process in self.processes() {
            self.add_process(&process, &mut effective);
        }
        if let Ending::Limit { place: at, reason } = &self.transcript.ending {
            effective.add_gap(
                GapIn::Target,
                format!("following it stopped at {}: {reason}", place(at)),
            );
        } else if effective.servers().next().is_none() {
            effective.add_gap(GapIn::Target, self.why_no_server());
        }
        effective
    }

    fn add_process(&self, process: &Process, effective: &mut Effective) {
        if effective.engine.is_none() {
            effective.engine = process.engine.map(|engine| engine.to_string());
        }
        let written = |path: &Text| process.command.locate(path, &self.machine()).contents;
        let (command, args) = options::read(&written, process, effective);
        let mut role = Role {
            command: Some(command),
            ..Role::new(process.role, args, Vec::new())
        };
        if process.is_server() {
            role.env = self.environment(process.command);
        }
        if process.command.in_job && process.command.env.open && process.is_server() {
            let why = format!(
                "the {} starts after code that could not be read",
                process.role
            );
            effective.add_gap(GapIn::Role(process.role), why);
        }
        match effective.roles.iter_mut().find(|own| own.name == role.name) {
            None => effective.roles.push(role),
            // On one machine, a second command that is certain is a further worker or level.
            Some(_) if process.event.certain && !process.command.in_job => {}
            Some(own) => {
                options::keep_common(&mut own.args, role.args);
                options::keep_common(&mut own.env, role.env);
            }
        }
    }

    /// What the launcher and the scripts add to the workflow's variables.
    fn environment(&self, command: &Command) -> Vec<Setting> {
        let of_launcher = self.inherited.launcher_exports();
        if !command.env.isolated {
            return options::environment(of_launcher.into_iter().chain(command.env.iter()));
        }
        let is_workflows = |var: &Exported| {
            of_launcher.iter().all(|own| own.name != var.name) && self.input(&var.name) == var.value
        };
        options::environment(command.env.iter().filter(|var| !is_workflows(var)))
    }

    fn why_no_server(&self) -> String {
        let exit = self
            .transcript
            .events
            .iter()
            .rfind(|event| matches!(event.kind, EventKind::Exit { .. }));
        if let Some(exit) = exit
            && self.fails()
        {
            return format!(
                "it exits at {} before it starts a server",
                place(&exit.place)
            );
        }
        match self.unfollowed().next() {
            Some((event, what)) => {
                format!("at {} {what}, which is not followed", place(&event.place))
            }
            None => "it starts no server that could be recognised".into(),
        }
    }
}
