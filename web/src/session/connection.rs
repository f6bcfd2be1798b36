//! The page's client of GitHub, for the present settings.

use std::rc::Rc;

use sweepcheck_github::{Client, Error, RateLimit, Server};

use crate::browser::access::Access;
use crate::browser::fetch::Fetch;

pub type GitHub = Client<Fetch>;

#[derive(Clone)]
pub struct Connection {
    pub access: Access,
    client: Result<Rc<GitHub>, Error>,
}

impl Connection {
    pub fn new(access: Access) -> Self {
        let server = Server::new(Some(&access.server), Some(&access.token));
        Self {
            access,
            client: server.map(|server| Rc::new(Client::new(Fetch, server))),
        }
    }

    /// It fails if the token is malformed.
    pub fn github(&self) -> Result<Rc<GitHub>, Error> {
        self.client.clone()
    }

    pub fn rate_limit(&self) -> Option<RateLimit> {
        self.client.as_ref().ok()?.rate_limit()
    }
}

impl PartialEq for Connection {
    fn eq(&self, other: &Self) -> bool {
        self.access == other.access
    }
}
