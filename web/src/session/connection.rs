//! The page's client of GitHub, for the present settings.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use sweepcheck_github::{Client, Error, RateLimit, Server};

use super::Failure;
use super::failure::cancellable;
use crate::browser::access::Access;
use crate::browser::fetch::Fetch;

type GitHub = Client<Fetch>;

#[derive(Clone)]
pub struct Connection {
    pub access: Access,
    /// Every copy shares them, so that none goes on with a token that has been removed.
    clients: Rc<RefCell<Result<Clients, Error>>>,
    is_for_queue: bool,
}

#[derive(Clone)]
struct Clients {
    review: Rc<GitHub>,
    /// With a token it spares raw URLs, whose limit many reviews would reach.
    queue: Rc<GitHub>,
}

impl Connection {
    pub fn new(access: Access) -> Self {
        Self {
            clients: Rc::new(Clients::new(&access).into()),
            access,
            is_for_queue: false,
        }
    }

    pub(super) fn for_queue(self) -> Self {
        Self {
            is_for_queue: true,
            ..self
        }
    }

    /// Takes up the token that is now stored for this server, as another tab may have changed it.
    pub(super) fn reload_token(&mut self) {
        let stored = Access::of(self.access.server.clone());
        let was_or_is_kept = self.access.remember || stored.remember;
        if was_or_is_kept && stored != self.access {
            *self.clients.borrow_mut() = Clients::new(&stored);
            self.access = stored;
        }
    }

    pub fn has_token(&self) -> bool {
        !self.access.token.is_empty()
    }

    /// It fails if the token is malformed.
    pub fn github(&self) -> Result<Rc<GitHub>, Error> {
        let Clients { review, queue } = self.clients.borrow().clone()?;
        Ok(if self.is_for_queue { queue } else { review })
    }

    /// Asks GitHub something, which the reader may cancel.
    pub(super) async fn ask<T>(
        &self,
        question: impl AsyncFnOnce(&GitHub) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let github = self.github()?;
        cancellable(question(&github)).await
    }

    pub fn rate_limit(&self) -> Option<RateLimit> {
        let Clients { review, queue } = self.clients.borrow().clone().ok()?;
        let seen = review.rate_limit().into_iter().chain(queue.rate_limit());
        seen.max_by_key(|quota| (quota.reset, Reverse(quota.remaining)))
    }
}

impl Clients {
    fn new(access: &Access) -> Result<Self, Error> {
        let client = || {
            let server = Server::new(Some(&access.server), Some(&access.token));
            server.map(|server| Client::new(Fetch, server))
        };
        let review = Rc::new(client()?);
        let queue = if access.token.is_empty() {
            review.clone()
        } else {
            Rc::new(client()?.sparing_raw_urls())
        };
        Ok(Self { review, queue })
    }
}

impl PartialEq for Connection {
    fn eq(&self, other: &Self) -> bool {
        self.access == other.access
    }
}
