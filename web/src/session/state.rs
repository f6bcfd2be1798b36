//! The page's state, and the one function that changes it.

use std::rc::Rc;

use yew::Reducible;

use super::{Base, Connection, Edit, Failure, Form, Outside, Pasted, Reviewed};
use crate::model::route::{Route, Source};

#[derive(Clone, PartialEq)]
pub struct State {
    pub route: Route,
    /// What `review` is of. It outlasts a visit to another page, so that Back costs no request.
    pub source: Option<Source>,
    pub review: Load,
    /// Counts the reviews that have been started. An answer for an earlier one is dropped.
    pub attempt: u32,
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
    Navigate(Route),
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
    ShowSettings(bool),
    /// Requests were made, so the quota on show is out of date.
    Spent,
}

impl State {
    pub fn new(route: Route, pasted: Pasted, connection: Connection) -> Self {
        let pasted = Rc::new(pasted);
        Self {
            source: route.source().cloned(),
            route,
            review: Load::Working(String::new()),
            attempt: 0,
            form: Form::after(&pasted).into(),
            pasted,
            connection,
            settings_open: false,
        }
    }

    fn start(&mut self, source: Option<Source>) {
        self.source = source;
        self.review = Load::Working(String::new());
        self.attempt += 1;
    }
}

impl Reducible for State {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut next = Self::clone(&self);
        match action {
            Action::Navigate(route) => {
                if route.source().is_some() && route.source() != self.source.as_ref() {
                    next.start(route.source().cloned());
                }
                next.route = route;
            }
            Action::Loaded { attempt, review } if attempt == self.attempt => next.review = review,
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
                    next.review = Load::Ready(whole);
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
                next.connection = connection;
                next.start(self.route.source().cloned());
            }
            Action::ShowSettings(open) => next.settings_open = open,
            Action::Loaded { .. } | Action::Connect(_) | Action::Spent => {}
        }
        next.into()
    }
}
