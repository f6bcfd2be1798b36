//! The page's client of GitHub, for the present settings.

use std::cell::RefCell;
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
    /// Every copy shares it, so that none goes on with a token that has been removed.
    client: Rc<RefCell<Result<Rc<GitHub>, Error>>>,
}

impl Connection {
    pub fn new(access: Access) -> Self {
        Self {
            client: Rc::new(client(&access).into()),
            access,
        }
    }

    /// Takes up the token that is now stored for this server, as another tab may have changed it.
    pub(super) fn reload_token(&mut self) {
        let stored = Access::of(self.access.server.clone());
        let was_or_is_kept = self.access.remember || stored.remember;
        if was_or_is_kept && stored != self.access {
            *self.client.borrow_mut() = client(&stored);
            self.access = stored;
        }
    }

    pub fn has_token(&self) -> bool {
        !self.access.token.is_empty()
    }

    /// It fails if the token is malformed.
    pub fn github(&self) -> Result<Rc<GitHub>, Error> {
        self.client.borrow().clone()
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
        self.github().ok()?.rate_limit()
    }
}

fn client(access: &Access) -> Result<Rc<GitHub>, Error> {
    let server = Server::new(Some(&access.server), Some(&access.token))?;
    Ok(Rc::new(Client::new(Fetch, server)))
}

impl PartialEq for Connection {
    fn eq(&self, other: &Self) -> bool {
        self.access == other.access
    }
}
