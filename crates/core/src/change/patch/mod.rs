//! A change given as a unified diff.

mod apply;
mod clues;
mod entries;
mod excerpts;
mod file_patch;
mod hunks;
mod names;
mod origin;
mod parse;
#[cfg(test)]
mod tests;
mod unwrap;

use std::rc::Rc;

pub(crate) use apply::Applied;
use file_patch::FilePatch;
pub(crate) use origin::Origin;
use origin::Search;

use crate::store::{Snapshot, Store};
use crate::{Error, limits};

pub(crate) struct Diff(Vec<FilePatch>);

impl Diff {
    /// The base shows where names that did not come from git start.
    pub fn read(text: &str, base: Option<&Snapshot>) -> Result<Self, Error> {
        if text.len() > limits::DIFF_BYTES {
            return Err(Error::TooLarge(format!(
                "the diff is over {} MiB",
                limits::DIFF_BYTES >> 20
            )));
        }
        if text.matches('\n').count() > limits::LINES {
            return Err(Error::TooLarge(format!(
                "the diff has more than {} lines",
                limits::LINES
            )));
        }
        let mut patches = parse::parse(&unwrap::unwrap(text))?;
        names::root(&mut patches, base)?;
        Ok(Self(patches))
    }

    /// Whether it has git's `index` lines.
    pub fn names_blobs(&self) -> bool {
        self.0.iter().any(|patch| patch.index.is_some())
    }

    /// The commit that the diff was made from: `tip`, or one before it. `pull` is the number that
    /// the user gave.
    pub fn origin(&self, tip: &Snapshot, pull: Option<u32>) -> Option<Origin> {
        let mut search = Search::new(&self.0, tip);
        if !self.names_blobs() {
            return search.among_pulls(pull).ok();
        }
        search.anywhere(pull.into_iter().chain(entries::linked_pull(&self.0)))
    }

    /// Applies what fits. Only a damaged diff is an error.
    pub fn apply(&self, base: &Rc<Snapshot>) -> Result<Applied, Error> {
        apply::over(base, &self.0)
    }

    /// The base and the head, as far as the hunks show them.
    pub fn excerpts(&self, store: &Rc<Store>) -> Result<(Snapshot, Snapshot), Error> {
        excerpts::sides(&self.0, store)
    }
}
