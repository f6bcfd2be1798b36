//! The review of one change. It reads nothing itself: it says what it needs, the caller supplies
//! that as one batch, and the same call goes on from what is already worked out.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::agenda::Agenda;
use super::edits::{FixedFile, edited};
use super::fixing::{self, Fixes};
use super::input::Input;
use super::sides::Sides;
use super::{assemble, forecast};
use crate::report::{self, FileDiff, Report, Resolved};
use crate::revisions::Revisions;
use crate::store::{Account, Memo, Need, Supply};
use crate::{Error, Fix, Options};

/// A result, or what to supply before asking again.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress<T> {
    Needs(Vec<Need>),
    Done(T),
}

/// A report that did not wait for other repositories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FirstReport {
    pub report: Report,
    /// It needed none, so [`ChangeReview::check`] would add nothing.
    pub is_whole: bool,
}

/// Made by [`Workspace::review`](crate::workspace::Workspace::review). It has its own limits, so
/// one that is refused leaves the workspace's other reviews alone.
pub struct ChangeReview {
    revisions: Rc<Revisions>,
    account: Rc<Account>,
    input: Input,
    options: Options,
    sides: Option<Rc<Sides>>,
    agenda: Memo<(), Rc<Agenda>>,
}

impl ChangeReview {
    pub(crate) fn new(revisions: Rc<Revisions>, input: Input, options: Options) -> Self {
        Self {
            revisions,
            account: Rc::default(),
            input,
            options,
            sides: None,
            agenda: Memo::default(),
        }
    }

    /// Replaces the options; what has been read and resolved is kept.
    pub fn set_options(&mut self, options: Options) {
        let is_diff = !matches!(self.input, Input::Trees { .. });
        if is_diff && options.pr_number != self.options.pr_number {
            // The number may settle which commit the diff was made from.
            self.sides = None;
        }
        if options != self.options {
            self.agenda = Memo::default();
        }
        self.options = options;
    }

    pub fn supply(&mut self, need: &Need, supply: Supply) {
        self.revisions.store.charge_to(&self.account);
        self.revisions.store.supply(need, supply);
    }

    /// Gives the contents of the entries that have this id.
    pub(crate) fn supply_contents(&mut self, id: &str, contents: &[u8]) {
        self.revisions.store.charge_to(&self.account);
        self.revisions.store.supply_contents(id, contents);
    }

    /// The review.
    pub fn check(&mut self) -> Result<Progress<Report>, Error> {
        self.revisions.store.charge_to(&self.account);
        self.revisions.store.put_off_outside(false);
        self.report()
    }

    fn report(&mut self) -> Result<Progress<Report>, Error> {
        self.pass(|review, sides| {
            let Self {
                revisions, options, ..
            } = review;
            let agenda = review.agenda.get(&*revisions.store, (), || {
                Rc::new(Agenda::new(sides, options))
            });
            agenda.follow_outside(sides, options);
            let report = agenda.report(sides, options, revisions);
            forecast::ask_ahead(&sides.comparison.head.project, &sides.tip.project);
            report
        })
    }

    /// The review, without asking for anything outside the repository. Nor does any other question,
    /// until [`ChangeReview::check`] is called.
    pub fn check_first(&mut self) -> Result<Progress<FirstReport>, Error> {
        let store = self.revisions.store.clone();
        store.charge_to(&self.account);
        store.put_off_outside(true);
        Ok(match self.report()? {
            Progress::Needs(needs) => Progress::Needs(needs),
            Progress::Done(report) => Progress::Done(FirstReport {
                report,
                is_whole: !store.has_put_off(),
            }),
        })
    }

    /// What these keys or patterns run at the head; every key if none is named.
    pub fn resolve(&mut self, keys: &[String]) -> Result<Progress<Resolved>, Error> {
        self.pass(|_, sides| assemble::resolved(&sides.comparison.head, keys))
    }

    /// Applies fixes to the head until none is left, and gives the files that changed. From then
    /// on, this review is of the fixed head.
    pub fn fix(&mut self, which: Fixes) -> Result<Progress<Vec<FixedFile>>, Error> {
        let progress = self.pass(|review, sides| {
            fixing::fix(sides.clone(), &review.options, &review.revisions, which)
        })?;
        match progress {
            Progress::Needs(needs) => Ok(Progress::Needs(needs)),
            Progress::Done((sides, files)) => {
                self.sides = Some(sides);
                self.agenda = Memo::default();
                Ok(Progress::Done(files))
            }
        }
    }

    /// The head's files with one fix of this review's last report applied. The review stays as it is.
    pub fn edited_by(&mut self, fix: &Fix) -> Result<Progress<Vec<FixedFile>>, Error> {
        self.pass(|_, sides| Ok(edited(&sides.change.head, fix.edits.clone()).unwrap_or_default()))
    }

    /// The hunks of every changed file. Renames are found by contents, as git finds them, so the
    /// files may be paired otherwise than in [`Report::files`].
    pub fn diff(&mut self) -> Result<Progress<Vec<FileDiff>>, Error> {
        self.pass(|_, sides| Ok(report::file_diffs(&sides.change)))
    }

    /// The text of a file at the head, or `None` if there is no such file.
    pub fn file(&mut self, path: &str) -> Result<Progress<Option<String>>, Error> {
        self.pass(|_, sides| Ok(sides.change.head.text(path).map(|text| text.to_string())))
    }

    /// Runs one pass. If it lacked anything, its result is void, an error as much as an answer.
    fn pass<T>(
        &mut self,
        work: impl FnOnce(&Self, &Rc<Sides>) -> Result<T, Error>,
    ) -> Result<Progress<T>, Error> {
        let store = self.revisions.store.clone();
        store.charge_to(&self.account);
        let result = match self.sides() {
            Ok(Some(sides)) => work(self, &sides).map(Some),
            Ok(None) => Ok(None),
            Err(error) => Err(error),
        };
        let needs = store.end_pass()?;
        if needs.is_empty()
            && let Some(value) = result?
        {
            return Ok(Progress::Done(value));
        }
        Ok(Progress::Needs(needs))
    }

    /// `None` until all that they are made from has been supplied.
    fn sides(&mut self) -> Result<Option<Rc<Sides>>, Error> {
        if self.sides.is_none() {
            let sides = Sides::open(&self.input, self.options.pr_number, &self.revisions)?;
            if !self.revisions.store.waiting() {
                self.sides = Some(Rc::new(sides));
            }
        }
        Ok(self.sides.clone())
    }
}
