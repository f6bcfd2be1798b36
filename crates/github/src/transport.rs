//! The little of HTTP that the client needs.

use std::time::Duration;

use crate::Cache;

/// Sends requests. It may follow redirects only if, like a browser, it drops `authorization` when
/// the origin changes; otherwise it returns them, and the client follows.
pub trait Transport: Cache + Clock {
    /// One outcome for each request, in their order; several may be under way at once. Any status
    /// is a response. The error says why none arrived whole.
    fn send(&self, requests: Vec<Request>) -> impl Future<Output = Vec<Result<Response, String>>>;
}

/// For waiting as long as GitHub asks.
pub trait Clock {
    /// In seconds since 1970.
    fn now(&self) -> u64;
    fn pause(&self, seconds: u64) -> impl Future<Output = ()>;
}

/// Not `Debug`: its headers may hold the token.
#[derive(Clone)]
#[non_exhaustive]
pub struct Request {
    pub method: &'static str,
    pub url: String,
    /// Only those that GitHub lets a page send. Outside a browser, add a `user-agent`.
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
    /// For the whole exchange.
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub(crate) fn number(&self, name: &str) -> Option<u64> {
        self.header(name)?.trim().parse().ok()
    }

    /// The address of the next page of a list.
    pub(crate) fn next_page(&self) -> Option<&str> {
        let next = self
            .header("link")?
            .split(',')
            .find(|link| link.contains("rel=\"next\""))?;
        Some(next.split_once('<')?.1.split_once('>')?.0)
    }
}
