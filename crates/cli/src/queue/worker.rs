//! Takes pull requests off the list, and recalls or reviews each.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, OnceLock};
use std::vec;

use anyhow::{Result, anyhow};
use sweepcheck_core::Pull;
use sweepcheck_core::queue::{Digest, memory_key};
use sweepcheck_core::workspace::ChangeReview;
use sweepcheck_github::Error;

use super::memory::{Memory, Remembered};
use super::origin::{Listed, Origin};
use crate::args::Cli;
use crate::outside::WithOutside;
use crate::source::Desk;
use crate::stdio;

/// A workspace keeps all that it has read, so after so many reviews a new one takes its place.
const REVIEWS_AT_A_DESK: usize = 8;

/// What the workers share.
pub struct Shift<'a, O> {
    pub cli: &'a Cli,
    pub origin: &'a O,
    pub memory: &'a Memory,
    /// As [`super::memory::setting`].
    pub setting: String,
    /// If not, only what is remembered is shown.
    pub may_review: bool,
    /// Why GitHub is asked nothing more.
    pub halt: OnceLock<Error>,
    pub waiting: Mutex<vec::IntoIter<Listed>>,
}

pub struct Done {
    /// With its activity, if that was fetched.
    pub pull: Pull,
    pub outcome: Result<Digest, String>,
}

/// A worker's workspace, and how many reviews it has had.
#[derive(Default)]
struct Seat {
    desk: Option<Desk>,
    reviews: usize,
}

impl<O: Origin> Shift<'_, O> {
    pub fn work(&self, results: &Sender<Done>) {
        let mut seat = Seat::default();
        while let Some(Listed { pull, failure, .. }) = self.next() {
            let found = match failure {
                Some(why) => Err(why),
                None => self.find(&pull, &mut seat),
            };
            let done = match found {
                Ok(None) => continue,
                Ok(Some(remembered)) => self.with_activity(remembered),
                Err(why) => Done {
                    pull,
                    outcome: Err(self.explain(&why)),
                },
            };
            if results.send(done).is_err() {
                return;
            }
        }
    }

    fn next(&self) -> Option<Listed> {
        self.waiting.lock().ok()?.next()
    }

    /// `None` if it is not remembered, and may not be reviewed.
    fn find(&self, pull: &Pull, seat: &mut Seat) -> Result<Option<Remembered>> {
        // The base branch's tip may cost a request, so the rest of the key is tried first.
        let is_current = |kept: &Remembered| kept.key == Some(self.key(pull, &kept.digest.tip));
        if let Some(kept) = self.memory.recall(pull.number).filter(is_current)
            && self.origin.tip(pull)? == kept.digest.tip
        {
            return Ok(Some(kept));
        }
        if !self.may_review {
            return Ok(None);
        }
        if let Some(why) = self.halt.get() {
            return Err(why.clone().into());
        }
        // A panic may leave the workspace half changed, so that goes with it.
        let reviewed =
            catch_unwind(AssertUnwindSafe(|| self.review(pull, seat))).unwrap_or_else(|_| {
                *seat = Seat::default();
                Err(anyhow!("the review crashed, which is a bug in sweepcheck"))
            })?;
        self.memory.keep(&reviewed);
        Ok(Some(reviewed))
    }

    fn review(&self, listed: &Pull, seat: &mut Seat) -> Result<Remembered> {
        let (input, mut options) = self.origin.open(listed)?;
        options.date = Some(self.cli.day());
        if seat.reviews == REVIEWS_AT_A_DESK {
            *seat = Seat::default();
        }
        seat.reviews += 1;
        let desk = match &mut seat.desk {
            Some(desk) => desk,
            vacant => {
                let own = self.origin.source(&options)?;
                let source = WithOutside::new(own, options.pull.is_some(), &self.cli.outside)?;
                vacant.insert(Desk::new(Box::new(source)))
            }
        };
        // It may have been pushed to since it was listed.
        let pull = options.pull.clone().unwrap_or_else(|| listed.clone());
        let mut session = desk.start(input, options);
        let digest = Digest::of(&session.finish(ChangeReview::check)?);
        let key = (!session.met_outage).then(|| self.key(&pull, &digest.tip));
        Ok(Remembered { key, pull, digest })
    }

    fn key(&self, pull: &Pull, tip: &str) -> String {
        memory_key(pull, tip, &[&self.setting])
    }

    /// The review stands without the activity, so a failure to fetch that is only told.
    fn with_activity(
        &self,
        Remembered {
            mut pull, digest, ..
        }: Remembered,
    ) -> Done {
        if digest.awaits_activity()
            && self.halt.get().is_none()
            && let Err(why) = self.origin.add_activity(&mut pull)
        {
            let why = self.explain(&why);
            stdio::tell(
                "note",
                &format!(
                    "the comments and CI results of #{} were not fetched: {why}",
                    pull.number
                ),
            );
        }
        Done {
            pull,
            outcome: Ok(digest),
        }
    }

    /// A failure in words. One that every later request would meet halts them.
    fn explain(&self, why: &anyhow::Error) -> String {
        if let Some(error) = why.downcast_ref::<Error>()
            && error.would_recur()
        {
            self.halt.get_or_init(|| error.clone());
        }
        format!("{why:#}")
    }
}
