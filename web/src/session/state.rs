//! The page's state, and the one function that changes it.

use std::rc::Rc;

use sweepcheck_core::queue::Overlap;
use sweepcheck_github::Repository;
use yew::Reducible;

use super::{
    Base, Connection, Edit, Failure, Form, OpenPulls, Outside, Pasted, QueueEvent, Reviewed,
};
use crate::browser::history::Arrival;
use crate::model::route::{Route, Source, View};
use crate::model::selection::Selection;

#[derive(Clone, PartialEq)]
pub struct State {
    pub route: Route,
    /// What `review` is of. It outlasts a visit to another page, so that Back costs no request.
    pub source: Option<Source>,
    pub view: View,
    pub review: Load,
    /// Counts the reviews that have been started. An answer for an earlier one is dropped.
    pub attempt: u32,
    /// The list that was last shown. It too outlasts a visit to another page, and goes on filling in.
    pub pulls: Option<OpenPulls>,
    pub selection: Selection,
    /// The last repository that GitHub was seen to have.
    found: Repository,
    /// The diff that was last given for review.
    pub pasted: Rc<Pasted>,
    pub form: Rc<Form>,
    pub connection: Connection,
    pub settings_open: bool,
}

#[derive(Clone, PartialEq)]
pub enum Load {
    /// With what is being done.
    Working(String),
    Failed(Failure),
    Ready(Reviewed),
}

pub enum Action {
    Navigate(Route, Arrival),
    Queue(QueueEvent),
    Loaded {
        attempt: u32,
        review: Load,
    },
    /// The review on show, with more evidence.
    Revised(Reviewed),
    /// The review on show, with what other repositories add.
    Completed(Reviewed),
    Retry,
    EditForm(Edit),
    Paste(Pasted),
    /// Review the pasted diff without its base.
    DropBase,
    Connect(Connection),
    /// Another tab may have changed the token.
    ReloadToken,
    ShowSettings(bool),
    /// Requests were made, so the quota on show is out of date.
    Spent,
}

impl State {
    pub fn new(route: Route, pasted: Pasted, connection: Connection) -> Self {
        let pasted = Rc::new(pasted);
        let mut state = Self {
            route: Route::Unknown,
            source: None,
            view: View::Findings,
            review: Load::Working(String::new()),
            attempt: 0,
            pulls: None,
            selection: Selection::default(),
            found: Repository::default(),
            form: Form::after(&pasted).into(),
            pasted,
            connection,
            settings_open: false,
        };
        state.navigate(route, Arrival::Anew);
        state
    }

    /// The repository that a bare number refers to. One that GitHub cannot find is passed over.
    pub fn repository(&self) -> &Repository {
        let failure = match (&self.route, &self.review, &self.pulls) {
            (Route::Review(_), Load::Failed(failure), _) => Some(failure),
            (
                Route::Pulls { .. },
                _,
                Some(OpenPulls {
                    listed: Some(Err(failure)),
                    ..
                }),
            ) => Some(failure),
            _ => None,
        };
        match self.route.repository() {
            Some(shown) if !failure.is_some_and(Failure::is_not_found) => shown,
            _ => &self.found,
        }
    }

    /// The open pull requests that share a key with the one under review, as far as they are known.
    pub fn overlaps(&self) -> Vec<Overlap> {
        match (&self.review, &self.pulls) {
            (Load::Ready(reviewed), Some(pulls)) if self.is_review_of(pulls.repository()) => {
                pulls.overlaps(reviewed)
            }
            _ => Vec::new(),
        }
    }

    fn is_review_of(&self, repository: &Repository) -> bool {
        matches!(&self.source, Some(Source::Pull(pull)) if pull.repository == *repository)
    }

    fn start(&mut self, source: Option<Source>) {
        self.source = source;
        self.review = Load::Working(String::new());
        self.attempt += 1;
    }

    /// Back and Forward show a page as it was left. Any other way to it asks GitHub again, since
    /// there may have been a push.
    fn navigate(&mut self, route: Route, arrival: Arrival) {
        let is_anew = arrival == Arrival::Anew;
        match &route {
            Route::Review(position) => {
                let source = Some(&position.source);
                let is_stale = matches!(self.review, Load::Failed(_))
                    || (is_anew && matches!(position.source, Source::Pull(_)));
                if source != self.source.as_ref() || (is_stale && source != self.route.source()) {
                    self.start(source.cloned());
                }
                self.view = position.view;
            }
            Route::Pulls {
                repository,
                selection,
            } => {
                let is_shown = matches!(self.route, Route::Pulls { .. });
                match &mut self.pulls {
                    Some(pulls) if pulls.repository() == repository => {
                        if !is_shown && (is_anew || matches!(pulls.listed, Some(Err(_)))) {
                            pulls.list_again();
                        }
                    }
                    _ => {
                        self.pulls =
                            Some(OpenPulls::new(repository.clone(), self.connection.clone()))
                    }
                }
                self.selection = selection.clone();
            }
            Route::Paste | Route::Rules { .. } | Route::Unknown => {}
        }
        self.route = route;
    }

    fn show(&mut self, review: Load) {
        if let (Load::Ready(reviewed), Some(Source::Pull(pull))) = (&review, &self.source) {
            self.found = pull.repository.clone();
            if let Some(pulls) = &mut self.pulls
                && *pulls.repository() == pull.repository
            {
                pulls.learn_from(reviewed, self.connection.has_token());
            }
        }
        self.review = review;
    }

    fn tell_queue(&mut self, event: QueueEvent) {
        if let Some(pulls) = &mut self.pulls {
            if matches!(event, QueueEvent::Listed(Ok(_))) {
                self.found = pulls.repository().clone();
            }
            pulls.apply(event, self.connection.has_token());
        }
    }

    /// Nothing that was fetched with the old settings is kept.
    fn connect(&mut self, connection: Connection) {
        self.connection = connection;
        self.start(None);
        self.pulls = None;
        self.navigate(self.route.clone(), Arrival::Again);
    }
}

impl Reducible for State {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut next = Self::clone(&self);
        match action {
            Action::Navigate(route, arrival) => next.navigate(route, arrival),
            Action::Queue(event) => next.tell_queue(event),
            Action::Loaded { attempt, review } if attempt == self.attempt => next.show(review),
            Action::Revised(revised) => {
                if let Load::Ready(shown) = &self.review
                    && Rc::ptr_eq(&shown.reviewer, &revised.reviewer)
                {
                    next.review = Load::Ready(revised);
                }
            }
            Action::Completed(whole) => {
                // A revision that came meanwhile has all this too.
                if let Load::Ready(shown) = &self.review
                    && Rc::ptr_eq(&shown.reviewer, &whole.reviewer)
                    && shown.outside == Outside::Reading
                {
                    next.show(Load::Ready(whole));
                }
            }
            Action::Retry => next.start(self.route.source().cloned()),
            Action::EditForm(edit) => Rc::make_mut(&mut next.form).apply(edit),
            Action::Paste(pasted) => {
                next.pasted = pasted.into();
                next.form = Form::after(&next.pasted).into();
                next.start(Some(Source::Pasted));
            }
            Action::DropBase => {
                next.pasted = Pasted {
                    base: Base::None,
                    ..Pasted::clone(&self.pasted)
                }
                .into();
                next.start(Some(Source::Pasted));
            }
            Action::Connect(connection) if connection != self.connection => {
                next.connect(connection)
            }
            Action::ReloadToken => {
                next.connection.reload_token();
                if self.connection.has_token() && !next.connection.has_token() {
                    next.tell_queue(QueueEvent::Stop);
                }
            }
            Action::ShowSettings(open) => next.settings_open = open,
            Action::Loaded { .. } | Action::Connect(_) | Action::Spent => {}
        }
        next.into()
    }
}
