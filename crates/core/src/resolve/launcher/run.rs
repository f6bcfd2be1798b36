//! Following a benchmark script, in the environment that its launcher gives it.

use std::cell::OnceCell;
use std::rc::Rc;

use sweepcheck_shell::{Command, Located, Next, Start, Text, Trace, follow};

use super::machine::{self, Machine, Mount, Reads};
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
    ) -> (Option<Self>, Option<Reads>) {
        let Some(Ok(script)) = machine::parsed(snapshot, path) else { return (None, None) };
        let machine = Machine::new(snapshot, mount, &scope, &follow_all);
        let trace = follow(&script, start, &machine);
        let (loaded, reads) = (machine.loaded.take(), machine.into_reads());
        let (path, mount, start, snapshot) =
            (path.to_owned(), mount.clone(), start.clone(), snapshot.clone());
        (Some(Self { path, trace, loaded, mount, start, scope, snapshot, effective: OnceCell::new() }), reads)
    }

    /// Follows a script from the repository's root, with every variable unknown.
    pub(super) fn explore(snapshot: &Rc<Snapshot>, path: &str) -> Option<Self> {
        let mount = Mount::workspace();
        let start = Start::new(path, mount.at.as_str());
        Self::new(snapshot, path, &start, &mount, Scope::Unknown).0
    }

    /// The same run, with another value for one of its inputs.
    pub fn with(&self, name: &'static str, value: &str) -> Option<Self> {
        let scope = Scope::With(Rc::new(self.scope.clone()), name, value.into());
        Self::new(&self.snapshot, &self.path, &self.start, &self.mount, scope).0
    }

    /// A variable as the script is given it. Rows that differ only in what it never reads share a run.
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

    pub fn effective(&self) -> &Rc<Effective> {
        self.effective.get_or_init(|| Rc::new(super::roles::effective(self)))
    }
}
