//! One review on its own, for a caller that has nothing to give but the files of its trees.

use serde::{Deserialize, Serialize};

use crate::workspace::{ChangeReview, Need, Progress, Supply, Workspace};
use crate::{Error, FileDiff, FixedFile, Fixes, Input, Options, Report, Resolved};

/// A file whose contents the review needs next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Want {
    /// The `name` of a tree that holds the file.
    pub tree: String,
    pub path: String,
    /// The `id` of the file's entry; supply the contents under it.
    pub id: String,
}

impl Want {
    pub fn new(tree: impl Into<String>, path: impl Into<String>, id: impl Into<String>) -> Self {
        Self {
            tree: tree.into(),
            path: path.into(),
            id: id.into(),
        }
    }

    fn of(need: &Need) -> Option<Self> {
        match need {
            Need::File {
                repository: None,
                revision,
                path,
                id: Some(id),
            } => Some(Self::new(revision, path, id)),
            _ => None,
        }
    }
}

/// A result, or the files to supply before asking again.
#[derive(Clone, Debug, PartialEq)]
pub enum Step<T> {
    Need(Vec<Want>),
    Done(T),
}

/// A [`ChangeReview`] in a workspace of its own. History and other repositories are unavailable to it.
pub struct Review {
    workspace: Workspace,
    review: ChangeReview,
}

impl Review {
    pub fn new(input: Input, options: Options) -> Self {
        let workspace = Workspace::new();
        let mut review = Self {
            review: workspace.review(input, options),
            workspace,
        };
        review.read_with(|_| None);
        review
    }

    /// Replaces the options; what has been read and resolved is kept.
    pub fn set_options(&mut self, options: Options) {
        self.review.set_options(options);
    }

    /// Gives the contents of the entries that have this id.
    pub fn supply(&mut self, id: &str, contents: &[u8]) {
        self.review.supply_contents(id, contents);
    }

    /// For contents that are at hand: `read` is asked for each file as it is needed, which saves
    /// the passes that batches take. What it cannot give is asked for as usual.
    pub fn read_with(&mut self, read: impl Fn(&Want) -> Option<Vec<u8>> + 'static) {
        self.workspace.read_with(move |need| match Want::of(need) {
            Some(want) => read(&want).map(Supply::Contents),
            None => Some(Supply::Unavailable(
                "only the change's own files were given".into(),
            )),
        });
    }

    /// The review.
    pub fn check(&mut self) -> Result<Step<Report>, Error> {
        self.review.check().map(step)
    }

    /// What these keys or patterns run at the head; every key if none is named.
    pub fn resolve(&mut self, keys: &[String]) -> Result<Step<Resolved>, Error> {
        self.review.resolve(keys).map(step)
    }

    /// Applies fixes to the head until none is left, and gives the files that changed. From then
    /// on, this review is of the fixed head.
    pub fn fix(&mut self, which: Fixes) -> Result<Step<Vec<FixedFile>>, Error> {
        self.review.fix(which).map(step)
    }

    /// The hunks of every changed file.
    pub fn diff(&mut self) -> Result<Step<Vec<FileDiff>>, Error> {
        self.review.diff().map(step)
    }

    /// The text of a file at the head, or `None` if there is no such file.
    pub fn file(&mut self, path: &str) -> Result<Step<Option<String>>, Error> {
        self.review.file(path).map(step)
    }
}

fn step<T>(progress: Progress<T>) -> Step<T> {
    match progress {
        Progress::Needs(needs) => Step::Need(needs.iter().filter_map(Want::of).collect()),
        Progress::Done(value) => Step::Done(value),
    }
}
