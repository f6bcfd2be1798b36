//! Following a benchmark script, in the environment that its launcher gives it.

use std::cell::OnceCell;
use std::rc::Rc;

use sweepcheck_shell::{Command, Ending, Event, EventKind, Located, Next, Start, Text, Trace};

use super::machine::{self, Machine, Mount};
use super::roles::Part;
use super::scope::Scope;
use crate::change::Snapshot;
use crate::resolve::Effective;

/// What a script does, for one set of inputs.
pub(crate) struct Run {
    /// The script, in the repository.
    pub path: String,
    pub trace: Trace,
    /// The repository's scripts that it sourced or ran.
    pub loaded: Vec<String>,
    pub(super) mount: Mount,
    pub(super) start: Start,
    pub(super) scope: Scope,
    pub(super) snapshot: Rc<Snapshot>,
    /// The events that start a process, by index.
    pub(super) parts: OnceCell<Vec<(usize, Part)>>,
    effective: OnceCell<Rc<Effective>>,
}

fn follow_all(_: &Machine, _: &Command) -> Next {
    Next::Follow
}

impl Run {
    /// `None` if the script cannot be had, or does not parse.
    pub(super) fn new(
        snapshot: &Rc<Snapshot>,
        path: &str,
        start: &Start,
        mount: &Mount,
        scope: Scope,
    ) -> Option<Self> {
        let script = machine::parsed(snapshot, path)?.ok()?;
        let machine = Machine::new(snapshot, mount, &scope, &follow_all);
        let trace = machine.follow(&script, start);
        let loaded = machine.loaded.take();
        let (path, mount, start, snapshot) =
            (path.to_owned(), mount.clone(), start.clone(), snapshot.clone());
        Some(Self {
            path,
            trace,
            loaded,
            mount,
            start,
            scope,
            snapshot,
            parts: OnceCell::new(),
            effective: OnceCell::new(),
        })
    }

    /// Follows a script that is started by its full path, from some directory.
    pub(super) fn explore(snapshot: &Rc<Snapshot>, path: &str, scope: Scope) -> Option<Self> {
        let mount = Mount::workspace();
        let cwd: Text = ["/".into(), Text::unknown("${PWD}")].into_iter().collect();
        Self::new(snapshot, path, &Start::new(format!("{}/{path}", mount.at), cwd), &mount, scope)
    }

    /// The same run, with another value for one of its inputs.
    pub fn with(&self, name: &'static str, value: &str) -> Option<Self> {
        let scope = Scope::With(Rc::new(self.scope.clone()), name, value.into());
        Self::new(&self.snapshot, &self.path, &self.start, &self.mount, scope)
    }

    /// A variable as the script is given it.
    pub fn input(&self, name: &str) -> Option<Text> {
        self.scope.get(name)
    }

    /// The launcher's command that starts the script without passing on a variable that it has.
    pub fn withheld_at(&self, name: &str) -> Option<crate::Place> {
        self.scope.withholds(name).map(|container| machine::place(&container.place))
    }

    /// The repository's path for an absolute path in the trace.
    pub fn in_repository(&self, path: &Text) -> Option<String> {
        self.mount.inside(path.known()?)
    }

    pub(super) fn locate(&self, command: &Command, path: &Text) -> Located {
        command.locate(path, &Machine::new(&self.snapshot, &self.mount, &self.scope, &follow_all))
    }

    /// Whether it surely exits with an error.
    pub fn fails(&self) -> bool {
        let exits =
            |event: &Event| event.certain && matches!(event.kind, EventKind::Exit { nested: false, .. });
        matches!(self.trace.ending, Ending::Finished(status) if status.succeeded() == Some(false))
            && self.trace.events.iter().any(exits)
    }

    pub fn effective(&self) -> &Rc<Effective> {
        self.effective.get_or_init(|| Rc::new(super::roles::effective(self)))
    }
}
