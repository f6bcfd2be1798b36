//! The runner as the shell evaluator sees it: the repository's files at some directory, and an
//! environment. Everything else on it is unknown.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use sweepcheck_shell::{Command, Host, Next, ParseError, PathKind, Script, Text, path};

use super::inherited::Inherited;
use crate::Place;
use crate::change::{Mode, Snapshot};

/// Stands for `$GITHUB_WORKSPACE`.
pub(super) const WORKSPACE: &str = "/github/workspace";

/// A file as Bash, or why it does not parse. `None` if it cannot be had whole.
pub(crate) fn parsed(snapshot: &Snapshot, path: &str) -> Option<Result<Rc<Script>, ParseError>> {
    let parsed = snapshot.parsed(path, |name, text| Script::parse(name, text).map(Rc::new))?;
    (!snapshot.is_excerpt(path)).then(|| (*parsed).clone())
}

pub(crate) fn place(place: &sweepcheck_shell::Place) -> Place {
    Place::line(place.file.clone(), place.line)
}

/// A directory of the repository, and where the machine has it.
#[derive(Clone)]
pub(super) struct Mount {
    pub at: String,
    /// Empty for the repository's root.
    pub directory: String,
}

impl Mount {
    pub fn workspace() -> Self {
        Self { at: WORKSPACE.into(), directory: String::new() }
    }

    /// The repository's path for an absolute one.
    pub fn inside(&self, absolute: &str) -> Option<String> {
        let rest = path::below(&self.at, absolute)?;
        Some(if self.directory.is_empty() { rest.to_owned() } else { format!("{}/{rest}", self.directory) })
    }
}

/// The questions that a run asked of its environment, and their answers.
#[derive(Default)]
pub(super) struct Reads {
    values: Vec<(Box<str>, Option<Text>)>,
    presences: Vec<(Box<str>, bool)>,
}

impl Reads {
    /// Whether a run in `inherited` would go the same way.
    pub fn hold_in(&self, inherited: &Inherited) -> bool {
        // What tells rows apart tends to be read late.
        self.values.iter().rev().all(|(name, value)| inherited.get(name) == *value)
            && self.presences.iter().all(|(name, present)| inherited.has(name) == *present)
    }
}

pub(super) struct Machine<'a> {
    pub snapshot: &'a Snapshot,
    pub mount: &'a Mount,
    inherited: &'a Inherited,
    next: &'a dyn Fn(&Machine, &Command) -> Next,
    pub reads: RefCell<Reads>,
    /// The repository's scripts that were read.
    pub loaded: RefCell<Vec<String>>,
    /// A file has yet to be supplied, so the run must not be remembered.
    pub incomplete: Cell<bool>,
}

impl<'a> Machine<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        mount: &'a Mount,
        inherited: &'a Inherited,
        next: &'a dyn Fn(&Machine, &Command) -> Next,
    ) -> Self {
        Self {
            snapshot,
            mount,
            inherited,
            next,
            reads: RefCell::default(),
            loaded: RefCell::default(),
            incomplete: Cell::new(false),
        }
    }

    /// What the run read, if it may be remembered.
    pub fn into_reads(self) -> Option<Reads> {
        (!self.incomplete.get()).then(|| self.reads.into_inner())
    }

    /// Whether the repository alone decides what is at a path. Jobs write beside its top-level
    /// directories, and a submodule's files are not listed.
    fn is_tracked(&self, relative: &str) -> bool {
        let parents = || relative.match_indices('/').map(|(end, _)| &relative[..end]);
        let below_root = parents().find(|parent| parent.len() > self.mount.directory.len());
        below_root.is_some_and(|top| self.snapshot.is_dir(top))
            && !parents()
                .chain([relative])
                .any(|own| self.snapshot.entry(own).is_some_and(|entry| entry.mode == Mode::Submodule))
    }
}

impl Host for Machine<'_> {
    fn variable(&self, name: &str) -> Option<Text> {
        let values = &mut self.reads.borrow_mut().values;
        if let Some((_, value)) = values.iter().find(|(own, _)| **own == *name) {
            return value.clone();
        }
        let value = self.inherited.get(name);
        values.push((name.into(), value.clone()));
        value
    }

    fn inherits(&self, name: &str) -> bool {
        // Only upper-case names are ever exported to a job, and most assignments are to locals.
        let present = self.inherited.has(name);
        if present || !name.contains(char::is_lowercase) {
            self.reads.borrow_mut().presences.push((name.into(), present));
        }
        present
    }

    fn entry(&self, absolute: &str) -> PathKind {
        let Some(relative) = self.mount.inside(absolute) else { return PathKind::Unknown };
        if self.snapshot.is_file(&relative) {
            PathKind::File
        } else if self.snapshot.is_dir(&relative) {
            PathKind::Directory
        } else if self.snapshot.real_path(&relative).is_none() {
            self.incomplete.set(true);
            PathKind::Unknown
        } else if self.is_tracked(&relative) {
            PathKind::Absent
        } else {
            PathKind::Unknown
        }
    }

    fn list(&self, absolute: &str) -> Option<Vec<String>> {
        let prefix = format!("{}/", self.mount.inside(absolute)?);
        let entries = self.snapshot.starting_with(&prefix);
        let mut names: Vec<_> = entries
            .iter()
            .filter_map(|entry| entry.path[prefix.len()..].split('/').next())
            .map(str::to_owned)
            .collect();
        names.sort();
        names.dedup();
        (!names.is_empty()).then_some(names)
    }

    fn script(&self, absolute: &str) -> Option<Rc<Script>> {
        let relative = self.mount.inside(absolute)?;
        let script = parsed(self.snapshot, &relative);
        self.incomplete.set(self.incomplete.get() || script.is_none());
        self.loaded.borrow_mut().push(relative);
        script?.ok()
    }

    fn next(&self, command: &Command) -> Next {
        (self.next)(self, command)
    }
}

/// Earlier runs, each with what it read, so that rows which differ only in something unread cost nothing.
pub(super) struct Runs<T>(RefCell<HashMap<KeyAndScript, Earlier<T>>>);

type KeyAndScript = (Rc<str>, String);
type Earlier<T> = Vec<(Reads, Rc<T>)>;

/// Rows that are alike come together, so only the latest runs are worth comparing.
const COMPARED: usize = 4;

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Runs<T> {
    /// The run of `script` for the config `key`. `run` gives its reads, unless it must not be kept.
    pub fn get(
        &self,
        key: &Rc<str>,
        script: &str,
        inherited: &Inherited,
        run: impl FnOnce() -> (T, Option<Reads>),
    ) -> Rc<T> {
        let id = (key.clone(), script.to_owned());
        if let Some(earlier) = self.0.borrow().get(&id)
            && let Some((_, found)) =
                earlier.iter().rev().take(COMPARED).find(|(reads, _)| reads.hold_in(inherited))
        {
            return found.clone();
        }
        let (result, reads) = run();
        let result = Rc::new(result);
        self.0.borrow_mut().entry(id).or_default().extend(reads.map(|reads| (reads, result.clone())));
        result
    }
}

/// The repository's path for an absolute path on the runner.
pub(crate) fn in_workspace(path: &Text) -> Option<String> {
    Mount::workspace().inside(path.known()?)
}
