//! Reviews that share their work, and that can ask for more than files.
//!
//! ```
//! use sweepcheck_core::workspace::{Progress, Supply, Workspace};
//! use sweepcheck_core::{Error, Input, Options, Report};
//!
//! fn review(workspace: &Workspace, input: Input) -> Result<Report, Error> {
//!     let mut review = workspace.review(input, Options::default());
//!     loop {
//!         match review.check()? {
//!             Progress::Done(report) => return Ok(report),
//!             Progress::Needs(needs) => {
//!                 for need in needs {
//!                     review.supply(&need, Supply::Unavailable("there is no network".into()));
//!                 }
//!             }
//!         }
//!     }
//! }
//! ```

use std::rc::Rc;

pub use crate::change::merge::TestMerge;
pub use crate::change::{FoundBy, Placement};
pub use crate::place::RevisionName;
pub use crate::review::{BaseKind, ChangeReview, FirstReport, Progress};
use crate::revisions::Revisions;
pub use crate::store::{Need, Supply, Version};
use crate::{Input, Options};

/// Contents, parses and all that follows from a revision alone, for any number of reviews. An
/// entry's `id` must name the same contents in every tree that one workspace is given.
#[derive(Default)]
pub struct Workspace {
    revisions: Rc<Revisions>,
}

impl Workspace {
    pub fn new() -> Self {
        Self::default()
    }

    /// For what is at hand: `source` is asked as each need arises, which saves the passes that
    /// batches take. What it does not answer is asked for as usual.
    pub fn read_with(&self, source: impl Fn(&Need) -> Option<Supply> + 'static) {
        self.revisions.store.source.replace(Some(Box::new(source)));
    }

    pub fn review(&self, input: Input, options: Options) -> ChangeReview {
        ChangeReview::new(self.revisions.clone(), input, options)
    }
}
