//! A repository's open pull requests, and how far the page has got in reviewing them.

mod memory;
mod runner;

use std::collections::BTreeMap;
use std::rc::Rc;

use sweepcheck_core::Pull;
use sweepcheck_core::queue::{Digest, Overlap, Queue, Row};
use sweepcheck_github::{Repository, Summary};

use self::runner::{List, Runner};
use super::{Connection, Failure, Outside, Reviewed};
use crate::model::selection::Selection;

#[derive(Clone, PartialEq)]
pub struct OpenPulls {
    pub runner: Rc<Runner>,
    /// Counts the times that the list has been asked for.
    pub attempt: u32,
    /// Absent while it is being fetched.
    pub listed: Option<Result<Rc<[Summary]>, Failure>>,
    pub queue: Rc<Queue>,
    /// The first is under way.
    pub to_review: Vec<u32>,
    /// Those whose comments and CI results are wanted. The first is under way.
    pub to_fetch: Vec<u32>,
    /// Why a row's comments and CI results could not be fetched.
    pub unfetched: BTreeMap<u32, Failure>,
    /// A failure that every later row would meet too. The work waits until the reader resumes it.
    pub halt: Option<Failure>,
}

pub enum QueueEvent {
    Listed(Result<List, Failure>),
    Reviewed(u32, Result<Box<Digest>, Failure>),
    Fetched(u32, Result<Box<Pull>, Failure>),
    Review(u32),
    ReviewRest,
    Fetch(u32),
    Stop,
    Resume,
    /// Start again from the list, with no comments or CI results carried over.
    Refresh,
}

impl OpenPulls {
    pub(super) fn new(repository: Repository, connection: Connection) -> Self {
        Self::starting(Runner::new(repository, connection).into(), 0)
    }

    fn starting(runner: Rc<Runner>, attempt: u32) -> Self {
        Self {
            runner,
            attempt,
            listed: None,
            queue: Queue::new([]).into(),
            to_review: Vec::new(),
            to_fetch: Vec::new(),
            unfetched: BTreeMap::new(),
            halt: None,
        }
    }

    pub fn repository(&self) -> &Repository {
        &self.runner.repository
    }

    pub(super) fn list_again(&mut self) {
        *self = Self::starting(self.runner.clone(), self.attempt + 1);
    }

    /// Without a token, nothing is started that the reader did not ask for.
    pub(super) fn apply(&mut self, event: QueueEvent, has_token: bool) {
        match event {
            QueueEvent::Listed(Err(failure)) => self.listed = Some(Err(failure)),
            QueueEvent::Listed(Ok(List { pulls, remembered })) => {
                self.queue = Queue::new(pulls.iter().map(Summary::row)).into();
                self.listed = Some(Ok(pulls.into()));
                for (number, digest) in remembered {
                    self.record(number, Ok(digest), has_token);
                }
                if has_token {
                    self.to_review = self.unreviewed();
                }
            }
            QueueEvent::Reviewed(_, Err(failure)) | QueueEvent::Fetched(_, Err(failure))
                if failure.would_recur() =>
            {
                self.halt = Some(failure);
            }
            QueueEvent::Reviewed(number, outcome) => {
                self.to_review.retain(|waiting| *waiting != number);
                self.record(number, outcome.map(|digest| *digest), has_token);
            }
            QueueEvent::Fetched(number, outcome) => {
                self.to_fetch.retain(|waiting| *waiting != number);
                match outcome {
                    Ok(pull) => Rc::make_mut(&mut self.queue).record_activity(&pull),
                    Err(failure) => drop(self.unfetched.insert(number, failure)),
                }
            }
            QueueEvent::Review(number) => enqueue(&mut self.to_review, number),
            QueueEvent::ReviewRest => {
                for number in self.unreviewed() {
                    enqueue(&mut self.to_review, number);
                }
            }
            QueueEvent::Fetch(number) => self.fetch(number),
            QueueEvent::Stop => {
                self.to_review.clear();
                self.to_fetch.clear();
                self.halt = None;
            }
            QueueEvent::Resume => self.halt = None,
            QueueEvent::Refresh => {
                self.runner.forget_activity();
                self.list_again();
            }
        }
    }

    /// The rows that the reader has chosen. `me` is their login and teams.
    pub fn rows(&self, selection: &Selection, me: &str) -> Vec<Row> {
        let filter = selection.filter(me);
        // Only the list knows a row's branch, so the words may match either of the two.
        let mut wordless = filter.clone();
        wordless.words.clear();
        let has_words = |row: &&Row| {
            let summary = self.summary(row.number);
            filter.admits(row) || summary.is_some_and(|pull| pull.matches(&filter.words))
        };
        let sorted = self
            .queue
            .view(&wordless, selection.order, selection.reversed);
        sorted.rows().iter().filter(has_words).cloned().collect()
    }

    /// Those that failed are among them.
    pub fn unreviewed(&self) -> Vec<u32> {
        let rows = self.queue.rows().iter();
        let lacking = rows.filter(|row| row.digest.is_none());
        lacking.map(|row| row.number).collect()
    }

    pub fn next_to_review(&self) -> Option<u32> {
        self.to_review
            .first()
            .filter(|_| self.halt.is_none())
            .copied()
    }

    pub fn next_to_fetch(&self) -> Option<Pull> {
        let number = *self.to_fetch.first().filter(|_| self.halt.is_none())?;
        let mut pull = self.summary(number)?.pull.clone();
        // There may have been a push between the list and the review.
        pull.head
            .clone_from(&self.queue.row(number)?.digest.as_ref()?.head);
        Some(pull)
    }

    pub fn summary(&self, number: u32) -> Option<&Summary> {
        let pulls = self.listed.as_ref()?.as_ref().ok()?;
        pulls.iter().find(|pull| pull.number == number)
    }

    /// Fills a row from its pull request's own review, if that is newer than what the row has.
    pub(super) fn learn_from(&mut self, reviewed: &Reviewed, has_token: bool) {
        let Some(pull) = reviewed.pull() else { return };
        let Some(row) = self.queue.row(pull.number) else {
            return;
        };
        let digest = Digest::of(&reviewed.report);
        let is_comparable = reviewed.outside == Outside::Read && pull.activity.is_none();
        if is_comparable && row.digest.as_ref() != Some(&digest) {
            self.record(pull.number, Ok(digest), has_token);
        }
    }

    pub(super) fn overlaps(&self, reviewed: &Reviewed) -> Vec<Overlap> {
        let number = reviewed.pull().map(|pull| pull.number);
        self.queue.overlaps(number, &Digest::of(&reviewed.report))
    }

    fn record(&mut self, number: u32, outcome: Result<Digest, Failure>, has_token: bool) {
        match outcome {
            Ok(_) if has_token => self.fetch(number),
            Ok(_) => {}
            Err(_) => self.to_fetch.retain(|waiting| *waiting != number),
        }
        let outcome = outcome.map_err(|failure| failure.to_string());
        Rc::make_mut(&mut self.queue).record(number, outcome);
    }

    fn fetch(&mut self, number: u32) {
        self.unfetched.remove(&number);
        enqueue(&mut self.to_fetch, number);
    }
}

fn enqueue(waiting: &mut Vec<u32>, number: u32) {
    if !waiting.contains(&number) {
        waiting.push(number);
    }
}
