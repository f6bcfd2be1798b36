//! The page's state, and the one function that changes it.

use std::rc::Rc;

use yew::Reducible;

use super::{Base, Connection, Failure, Pasted, Reviewed};
use crate::model::route::{Route, Source};

#[derive(Clone, PartialEq)]
pub struct State {
    pub route: Route,
    /// What `review` is of. It outlasts a visit to another page, so that Back costs no request.
    pub source: Option<Source>,
    pub review: Load,
    /// Counts the reviews that have been started. An answer for an earlier one is dropped.
    pub attempt: u32,
    pub pasted: Rc<Pasted>,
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
    Retry,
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
        let (source, review) = (route.source().cloned(), Load::Working(String::new()));
        Self { route, source, review, attempt: 0, pasted: pasted.into(), connection, settings_open: false }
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
            Action::Revised(revised) => match &self.review {
                Load::Ready(shown) if Rc::ptr_eq(&shown.reviewer, &revised.reviewer) => {
                    next.review = Load::Ready(revised);
                }
                _ => {}
            },
            Action::Retry => next.start(self.route.source().cloned()),
            Action::Paste(pasted) => {
                next.pasted = pasted.into();
                next.start(Some(Source::Pasted));
            }
            Action::DropBase => {
                next.pasted = Pasted { base: Base::None, ..Pasted::clone(&self.pasted) }.into();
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
