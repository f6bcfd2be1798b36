//! The runner as the shell evaluator sees it: the repository's files at some directory, and an
//! environment. Everything else on it is unknown.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use sweepcheck_shell::{
    Command, Cost, Datum, Ending, Host, Lines, Next, ParseError, PathKind, Script, Start, Text,
    Transcript,
};

use super::data;
use super::disk::Disk;
use super::inherited::{self, Inherited};
use super::mount::Mount;
use super::reuse::Reads;
use crate::store::Snapshot;
use crate::{Error, Place, limits};

/// A file as Bash, or why it does not parse. `None` if it cannot be had whole.
pub(crate) fn parsed(snapshot: &Snapshot, path: &str) -> Option<Result<Rc<Script>, ParseError>> {
    let parsed = snapshot.parsed(path, |name, text| Script::parse(name, text).map(Rc::new))?;
    (!snapshot.is_excerpt(path)).then(|| (*parsed).clone())
}

pub(crate) fn place(place: &sweepcheck_shell::Place) -> Place {
    Place::line(place.file.clone(), place.line)
}

pub(super) struct Machine<'a> {
    pub disk: Disk<'a>,
    pub inherited: &'a Inherited,
    next: &'a dyn Fn(&Machine, &Command) -> Next,
    pub reads: RefCell<Reads>,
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
            disk: Disk { snapshot, mount },
            inherited,
            next,
            reads: RefCell::default(),
            incomplete: Cell::new(false),
        }
    }

    /// Follows a script. All the runs of a revision share one budget, since a run's own limits
    /// multiply by its rows. Once it is spent the review is refused, and
    /// nothing more is followed.
    pub fn follow(&self, script: &Script, start: &Start) -> Transcript {
        let account = self.disk.snapshot.store.account();
        let mut spent = account.followed(self.disk.snapshot);
        if excess(spent).is_some() {
            self.incomplete.set(true);
            self.disk.snapshot.store.forget();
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
                lines: Lines::default(),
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
        account.set_followed(self.disk.snapshot, spent);
        if let Some(limit) = excess(spent) {
            let last = match runaway {
                Some((at, reason)) => format!("stopped at {}, where {reason}", place(at)),
                None => format!("was of `{}`", script.name()),
            };
            let why = format!(
                "following the scripts of all rows takes more than {limit}; the last run {last}"
            );
            self.disk.snapshot.store.refuse(Error::TooLarge(why));
        }
        transcript
    }

    /// Follows a script for a look. The run is not kept, so its memory does not count against the review.
    pub fn glance(&self, script: &Script, start: &Start) -> Transcript {
        let snapshot = self.disk.snapshot;
        let transcript = self.follow(script, start);
        let account = snapshot.store.account();
        account.release_followed(snapshot, transcript.cost.bytes);
        transcript
    }

    /// The repository's files that were sourced, run or read.
    pub fn loaded(&self) -> Vec<String> {
        self.reads.borrow().loaded().cloned().collect()
    }

    /// What is at a path of the repository.
    pub fn kind(&self, path: &str) -> PathKind {
        let kinds = &mut self.reads.borrow_mut().kinds;
        let kind = *kinds
            .entry(path.to_owned())
            .or_insert_with(|| self.disk.kind(path));
        if kind.is_none() {
            self.incomplete.set(true);
        }
        kind.unwrap_or_default()
    }

    /// Reads a file of the repository, and notes that the run depends on it.
    fn load<T>(
        &self,
        absolute: &str,
        read: impl FnOnce(&Snapshot, &str) -> Option<T>,
    ) -> Option<T> {
        let relative = self.disk.mount.inside(absolute)?;
        let contents = read(self.disk.snapshot, &relative);
        if contents.is_none() {
            self.incomplete.set(true);
        }
        let files = &mut self.reads.borrow_mut().files;
        if files.iter().all(|(path, _)| *path != relative) {
            let file = self.disk.whole_file(&relative).cloned();
            files.push((relative, file));
        }
        contents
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
        if present || !name.bytes().any(|byte| byte.is_ascii_lowercase()) {
            let presences = &mut self.reads.borrow_mut().presences;
            presences.push((name.into(), present));
        }
        present
    }

    fn image_variable(&self, name: &str) -> Option<Text> {
        inherited::of_image(name)
    }

    fn entry(&self, absolute: &str) -> PathKind {
        match self.disk.mount.inside(absolute) {
            Some(relative) => self.kind(&relative),
            None => PathKind::Unknown,
        }
    }

    fn list(&self, absolute: &str) -> Option<Vec<String>> {
        let folder = self.disk.mount.inside(absolute)?;
        let names = self.disk.names(&folder);
        let folders = &mut self.reads.borrow_mut().folders;
        folders.push((folder, names.clone()));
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
