//! Drives the stages. The core reads no file itself: it says which contents it needs, the caller
//! supplies them as one batch, and the same call goes on from what is already parsed.

mod assemble;
mod fixing;
mod progress;
#[cfg(test)]
mod tests;

use std::rc::Rc;

pub use fixing::{FixedFile, Fixes};
use progress::Memory;
use serde::{Deserialize, Serialize};

use crate::change::{Change, Snapshot, Store, patch};
use crate::project::Project;
use crate::report::{self, FileDiff, Report, Resolved};
use crate::resolve::Revision;
use crate::{Error, Options, Tree, Want};

/// The change to review.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Input {
    /// The merge base, the head, and the base branch's tip if it has moved on from the merge base.
    Trees { base: Tree, head: Tree, tip: Option<Tree> },
    /// A unified diff over a base. Without a base, only what the hunks show is checked.
    Diff { diff: String, base: Option<Tree> },
}

/// A result, or the files to supply before asking again.
#[derive(Clone, Debug, PartialEq)]
pub enum Step<T> {
    Need(Vec<Want>),
    Done(T),
}

pub struct Review {
    store: Rc<Store>,
    options: Options,
    input: Input,
    sides: Option<Rc<Sides>>,
}

struct Sides {
    change: Change,
    base: Revision,
    head: Revision,
    tip: Project,
    memory: Memory,
}

impl Sides {
    fn new(change: Change) -> Self {
        let [base, head, tip] =
            [&change.base, &change.head, &change.tip].map(|snapshot| Project::new(snapshot.clone()));
        Self { change, base: Revision::new(base), head: Revision::new(head), tip, memory: Memory::default() }
    }
}

impl Review {
    pub fn new(input: Input, options: Options) -> Self {
        Self { store: Rc::default(), options, input, sides: None }
    }

    /// Replaces the options; what has been read and resolved is kept.
    pub fn set_options(&mut self, options: Options) {
        if let Some(sides) = self.sides.as_ref().filter(|_| options != self.options) {
            sides.memory.forget_options();
        }
        self.options = options;
    }

    /// Gives the contents of the entries that have this id.
    pub fn supply(&mut self, id: &str, contents: &[u8]) {
        self.store.supply(id, contents);
    }

    /// For contents that are at hand: `read` is asked for each file as it is needed, which saves
    /// the passes that batches take. What it cannot give is asked for as usual.
    pub fn read_with(&mut self, read: impl Fn(&Want) -> Option<Vec<u8>> + 'static) {
        self.store.reader.replace(Some(Box::new(read)));
    }

    /// The review.
    pub fn check(&mut self) -> Result<Step<Report>, Error> {
        self.pass(|sides, options| assemble::report(sides, options))
    }

    /// What these keys or patterns run at the head; every key if none is named.
    pub fn resolve(&mut self, keys: &[String]) -> Result<Step<Resolved>, Error> {
        self.pass(|sides, _| assemble::resolved(&sides.head, keys))
    }

    /// Applies fixes to the head until none is left, and gives the files that changed. From then
    /// on, this review is of the fixed head.
    pub fn fix(&mut self, which: Fixes) -> Result<Step<Vec<FixedFile>>, Error> {
        Ok(match self.pass(|sides, options| fixing::fix(sides.clone(), options, which))? {
            Step::Need(wants) => Step::Need(wants),
            Step::Done((sides, files)) => {
                self.sides = Some(sides);
                Step::Done(files)
            }
        })
    }

    /// The hunks of every changed file.
    pub fn diff(&mut self) -> Result<Step<Vec<FileDiff>>, Error> {
        self.pass(|sides, _| {
            Ok(sides.change.files.iter().map(|file| report::file_diff(&sides.change, file)).collect())
        })
    }

    /// The text of a file at the head, or `None` if there is no such file.
    pub fn file(&mut self, path: &str) -> Result<Step<Option<String>>, Error> {
        self.pass(|sides, _| Ok(sides.change.head.text(path).map(|text| text.to_string())))
    }

    /// Runs one pass. If it met a gap, its result is void, an error as much as an answer.
    fn pass<T>(
        &mut self,
        work: impl FnOnce(&Rc<Sides>, &Options) -> Result<T, Error>,
    ) -> Result<Step<T>, Error> {
        let sides = self.sides();
        let result = (!self.store.waiting()).then(|| work(&sides?, &self.options));
        let wants = self.store.end_pass()?;
        result.filter(|_| wants.is_empty()).map_or(Ok(Step::Need(wants)), |result| result.map(Step::Done))
    }

    fn sides(&mut self) -> Result<Rc<Sides>, Error> {
        if let Some(sides) = &self.sides {
            return Ok(sides.clone());
        }
        let sides = Rc::new(Sides::new(self.change()?));
        let recognised = |side: &Revision| {
            side.project.layout.configs.is_some() || side.project.layout.changelog.is_some()
        };
        if !sides.change.hunks_only && !recognised(&sides.base) && !recognised(&sides.head) {
            return Err(Error::NotInferenceX(format!(
                "{} has no perf-changelog.yaml and no master config",
                sides.change.base.name
            )));
        }
        self.sides = (!self.store.waiting()).then(|| sides.clone());
        Ok(sides)
    }

    fn change(&self) -> Result<Change, Error> {
        let snapshot = |tree: &Tree| Rc::new(Snapshot::new(tree.clone(), &self.store));
        match &self.input {
            Input::Trees { base, head, tip } => {
                let base = snapshot(base);
                let tip = tip.as_ref().map_or_else(|| base.clone(), snapshot);
                Ok(Change::new(base, snapshot(head), tip))
            }
            Input::Diff { diff, base } => patch::change(diff, base.as_ref(), &self.store),
        }
    }
}
