//! A review under way, and the source that answers its needs.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use sweepcheck_core::workspace::{ChangeReview, Need, Progress, Supply, Workspace};
use sweepcheck_core::{Error, Input, Options};

use crate::github::GitHub;

/// Where a review's files and history come from.
pub trait Source {
    /// An answer to each need, in the same order.
    fn answer(&mut self, needs: &[Need]) -> Result<Vec<Supply>>;

    /// Whether one answer comes as cheaply alone as in a batch.
    fn is_local(&self) -> bool;

    /// The same, for one need.
    fn has_at_hand(&self, _need: &Need) -> bool {
        self.is_local()
    }
}

impl Source for GitHub {
    fn answer(&mut self, needs: &[Need]) -> Result<Vec<Supply>> {
        GitHub::answer(self, needs)
    }

    fn is_local(&self) -> bool {
        false
    }
}

/// A change that has been found.
pub struct Opened {
    pub input: Input,
    pub options: Options,
    pub source: Box<dyn Source>,
}

/// A workspace and its source, for any number of reviews.
pub struct Desk {
    workspace: Workspace,
    source: Rc<RefCell<Box<dyn Source>>>,
}

pub struct Session {
    pub review: ChangeReview,
    pub options: Options,
    /// A server could not give something, so that another try may find more.
    pub met_outage: bool,
    source: Rc<RefCell<Box<dyn Source>>>,
}

impl Desk {
    pub fn new(source: Box<dyn Source>) -> Self {
        let workspace = Workspace::new();
        let source = Rc::new(RefCell::new(source));
        let at_hand = Rc::downgrade(&source);
        workspace.read_with(move |need| {
            let source = at_hand
                .upgrade()
                .filter(|source| source.borrow().has_at_hand(need))?;
            // What fails here is asked for again in `finish`, which reports why.
            source
                .borrow_mut()
                .answer(std::slice::from_ref(need))
                .ok()?
                .pop()
        });
        Self { workspace, source }
    }

    pub fn start(&self, input: Input, options: Options) -> Session {
        Session {
            review: self.workspace.review(input, options.clone()),
            options,
            met_outage: false,
            source: self.source.clone(),
        }
    }
}

impl Session {
    pub fn new(opened: Opened) -> Self {
        Desk::new(opened.source).start(opened.input, opened.options)
    }

    /// For a process that is about to end, which frees the review far sooner than dropping it
    /// would. Only the source is dropped, as it may hold a scratch folder.
    pub fn close(self) {
        std::mem::forget(self.review);
    }

    /// Asks, and supplies what is needed, until there is an answer.
    pub fn finish<T>(
        &mut self,
        ask: impl Fn(&mut ChangeReview) -> Result<Progress<T>, Error>,
    ) -> Result<T> {
        loop {
            let needs = match ask(&mut self.review)? {
                Progress::Done(answer) => return Ok(answer),
                Progress::Needs(needs) => needs,
            };
            let supplies = self.source.borrow_mut().answer(&needs)?;
            for (need, supply) in needs.iter().zip(supplies) {
                self.met_outage |= matches!(supply, Supply::Unavailable(_));
                self.review.supply(need, supply);
            }
        }
    }
}
