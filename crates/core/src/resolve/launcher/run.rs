//! Following a benchmark script, in the environment that its launcher gives it.

use std::cell::OnceCell;
use std::rc::Rc;

use sweepcheck_shell::{Command, Ending, Event, EventKind, Located, Next, Start, Text, Transcript};

use super::inherited::Inherited;
use super::machine::{self, Machine, Mount};
use super::roles::Part;
use crate::change::Snapshot;
use crate::resolve::Effective;

/// What a script does, for one set of inputs.
pub(crate) struct ScriptRun {
    /// The script, in the repository.
    pub path: String,
    pub transcript: Transcript,
    /// The repository's scripts that it sourced or ran.
    pub loaded: Vec<String>,
    pub(super) mount: Mount,
    pub(super) start: Start,
    pub(super) inherited: Inherited,
    pub(super) snapshot: Rc<Snapshot>,
    /// The events that start a process, by index.
    pub(super) parts: OnceCell<Vec<(usize, Part)>>,
    effective: OnceCell<Rc<Effective>>,
}

fn follow_all(_: &Machine, _: &Command) -> Next {
    Next::Follow
}

impl ScriptRun {
    /// `None` if the script cannot be had, or does not parse.
    pub(super) fn new(
        snapshot: &Rc<Snapshot>,
        path: &str,
        start: &Start,
        mount: &Mount,
        inherited: Inherited,
    ) -> Option<Self> {
        let script = machine::parsed(snapshot, path)?.ok()?;
        let machine = Machine::new(snapshot, mount, &inherited, &follow_all);
        let transcript = machine.follow(&script, start);
        let loaded = machine.loaded.take();
        let (path, mount, start, snapshot) =
            (path.to_owned(), mount.clone(), start.clone(), snapshot.clone());
        Some(Self {
            path,
            transcript,
            loaded,
            mount,
            start,
            inherited,
            snapshot,
            parts: OnceCell::new(),
            effective: OnceCell::new(),
        })
    }

    /// Follows a script that is started by its full path, from some directory.
    pub(super) fn explore(snapshot: &Rc<Snapshot>, path: &str, inherited: Inherited) -> Option<Self> {
        let mount = Mount::workspace();
        let cwd: Text = ["/".into(), Text::unknown("${PWD}")].into_iter().collect();
        Self::new(snapshot, path, &Start::new(format!("{}/{path}", mount.at), cwd), &mount, inherited)
    }

    /// The same run, with another value for one of its inputs.
    pub fn with(&self, name: &'static str, value: &str) -> Option<Self> {
        let inherited = Inherited::With(Rc::new(self.inherited.clone()), name, value.into());
        Self::new(&self.snapshot, &self.path, &self.start, &self.mount, inherited)
    }

    /// A variable as the script is given it.
    pub fn input(&self, name: &str) -> Option<Text> {
        self.inherited.get(name)
    }

    /// The launcher's command that starts the script without passing on a variable that it has.
    pub fn withheld_at(&self, name: &str) -> Option<crate::Place> {
        self.inherited.withholds(name).map(|container| machine::place(&container.place))
    }

    /// The repository's path for an absolute path in the trace.
    pub fn in_repository(&self, path: &Text) -> Option<String> {
        self.mount.inside(path.known()?)
    }

    pub(super) fn locate(&self, command: &Command, path: &Text) -> Located {
        command.locate(path, &Machine::new(&self.snapshot, &self.mount, &self.inherited, &follow_all))
    }

    /// Whether it surely exits with an error.
    pub fn fails(&self) -> bool {
        let exits =
            |event: &Event| event.certain && matches!(event.kind, EventKind::Exit { nested: false, .. });
        matches!(self.transcript.ending, Ending::Finished(status) if status.succeeded() == Some(false))
            && self.transcript.events.iter().any(exits)
    }

    pub fn effective(&self) -> &Rc<Effective> {
        self.effective.get_or_init(|| Rc::new(super::roles::effective(self)))
    }
}
