//! The runner as the shell evaluator sees it: the repository's files at some directory, and an
//! environment. Everything else on it is unknown.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use itertools::Itertools;
use sweepcheck_shell::{
    Command, Cost, Datum, Ending, Host, Next, ParseError, PathKind, Script, Start, Text, Transcript,
};

use super::data;
use super::inherited::{self, Inherited};
use super::mount::Mount;
use crate::store::{Mode, Snapshot};
use crate::{Error, Place, limits};

/// A file as Bash, or why it does not parse. `None` if it cannot be had whole.
pub(crate) fn parsed(snapshot: &Snapshot, path: &str) -> Option<Result<Rc<Script>, ParseError>> {
    let parsed = snapshot.parsed(path, |name, text| Script::parse(name, text).map(Rc::new))?;
    (!snapshot.is_excerpt(path)).then(|| (*parsed).clone())
}

pub(crate) fn place(place: &sweepcheck_shell::Place) -> Place {
    Place::line(place.file.clone(), place.line)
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
        self.values
            .iter()
            .rev()
            .all(|(name, value)| inherited.get(name) == *value)
            && self
                .presences
                .iter()
                .all(|(name, present)| inherited.has(name) == *present)
    }
}

pub(super) struct Machine<'a> {
    pub snapshot: &'a Snapshot,
    pub mount: &'a Mount,
    inherited: &'a Inherited,
    next: &'a dyn Fn(&Machine, &Command) -> Next,
    pub reads: RefCell<Reads>,
    /// The repository's files that were read.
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

    /// Follows a script. All the runs of a revision share one budget, since a run's own limits
    /// multiply by its rows. Once it is spent the review is refused, and
    /// nothing more is followed.
    pub fn follow(&self, script: &Script, start: &Start) -> Transcript {
        let account = self.snapshot.store.account();
        let mut spent = account.followed(self.snapshot);
        if excess(spent).is_some() {
            self.incomplete.set(true);
            self.snapshot.store.forget();
            let place = sweepcheck_shell::Place {
                file: script.name().into(),
                line: 1,
            };
            let ending = Ending::Limit {
                place,
                reason: "other runs have spent the budget",
            };
            return Transcript {
                events: Vec::new(),
                lines: Vec::new(),
                ending,
                cost: Cost::default(),
            };
        }
        let transcript = sweepcheck_shell::follow(script, start, self);
        let runaway = match &transcript.ending {
            Ending::Limit { place, reason } => Some((place, reason)),
            Ending::Finished(_) => None,
        };
        spent.steps += match runaway {
            Some(_) => limits::SHELL_STEPS / limits::RUNAWAY_SCRIPTS,
            None => transcript.cost.steps,
        };
        spent.bytes += transcript.cost.bytes;
        account.set_followed(self.snapshot, spent);
        if let Some(limit) = excess(spent) {
            let last = match runaway {
                Some((at, reason)) => format!("stopped at {}, where {reason}", place(at)),
                None => format!("was of `{}`", script.name()),
            };
            let why = format!(
                "following the scripts of all rows takes more than {limit}; the last run {last}"
            );
            self.snapshot.store.refuse(Error::TooLarge(why));
        }
        transcript
    }

    /// What the run read, if it may be remembered.
    pub fn into_reads(self) -> Option<Reads> {
        (!self.incomplete.get()).then(|| self.reads.into_inner())
    }

    /// Reads a file of the repository, and notes that the run depends on it.
    fn load<T>(
        &self,
        absolute: &str,
        read: impl FnOnce(&Snapshot, &str) -> Option<T>,
    ) -> Option<T> {
        let relative = self.mount.inside(absolute)?;
        let contents = read(self.snapshot, &relative);
        if contents.is_none() {
            self.incomplete.set(true);
        }
        let mut loaded = self.loaded.borrow_mut();
        if !loaded.contains(&relative) {
            loaded.push(relative);
        }
        contents
    }

    /// Whether the repository alone decides what is at a path. Jobs write beside its top-level
    /// directories, and a submodule's files are not listed.
    fn is_tracked(&self, relative: &str) -> bool {
        let parents = || relative.match_indices('/').map(|(end, _)| &relative[..end]);
        let below_root = parents().find(|parent| parent.len() > self.mount.directory.len());
        below_root.is_some_and(|top| self.snapshot.is_dir(top))
            && !parents().chain([relative]).any(|own| {
                self.snapshot
                    .entry(own)
                    .is_some_and(|entry| entry.mode == Mode::Submodule)
            })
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
            self.reads
                .borrow_mut()
                .presences
                .push((name.into(), present));
        }
        present
    }

    fn image_variable(&self, name: &str) -> Option<Text> {
        inherited::of_image(name)
    }

    fn entry(&self, absolute: &str) -> PathKind {
        let Some(relative) = self.mount.inside(absolute) else {
            return PathKind::Unknown;
        };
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
        let names: Vec<_> = entries
            .iter()
            .filter_map(|entry| entry.path[prefix.len()..].split('/').next())
            .sorted()
            .dedup()
            .map(str::to_owned)
            .collect();
        if names.is_empty() { None } else { Some(names) }
    }

    fn script(&self, absolute: &str) -> Option<Rc<Script>> {
        self.load(absolute, parsed)?.ok()
    }

    fn text(&self, absolute: &str) -> Option<Text> {
        self.load(absolute, |snapshot, path| {
            let text = snapshot.text(path)?;
            if snapshot.is_excerpt(path) {
                None
            } else {
                Some(Text::from(&*text))
            }
        })
    }

    fn yaml(&self, absolute: &str) -> Option<Rc<Datum>> {
        self.load(absolute, data::load)
    }

    fn next(&self, command: &Command) -> Next {
        (self.next)(self, command)
    }
}

/// The limit that a cost is past.
fn excess(spent: Cost) -> Option<String> {
    if spent.steps > limits::SHELL_STEPS {
        return Some(format!("{} steps", limits::SHELL_STEPS));
    }
    if spent.bytes > limits::SHELL_BYTES {
        return Some(format!("{} MiB", limits::SHELL_BYTES >> 20));
    }
    None
}
