//! Requests in batches, with redirects, retries, paging and the rate limit.

use std::cell::Cell;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cache::Slot;
use crate::server::origin;
use crate::{Error, Repository, Request, Response, Server, Transport, wire};

const TIMEOUT: Duration = Duration::from_secs(60);
/// For what a review can do without.
const SHORT_TIMEOUT: Duration = Duration::from_secs(15);
/// The longest `Retry-After` that is waited for, in seconds.
pub(crate) const LONGEST_WAIT: u64 = 60;
/// How often one request waits for it.
const WAITS: u8 = 2;
const REDIRECTS: u8 = 5;
/// Pages of one list, at 100 items each.
const PAGES: usize = 100;

pub struct Client<T> {
    pub(crate) transport: T,
    pub(crate) server: Server,
    rate_limit: Cell<Option<RateLimit>>,
    /// When raw URLs may be asked again, in seconds since 1970.
    pub(crate) raw_reopens: Cell<u64>,
    pub(crate) spares_raw_urls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RateLimit {
    pub limit: u64,
    pub remaining: u64,
    /// In seconds since 1970.
    pub reset: u64,
}

/// A request, and what it asks for in words.
pub(crate) struct Call {
    pub what: String,
    pub request: Request,
    /// In seconds. A longer `Retry-After` ends it.
    longest_wait: u64,
    /// It is a GraphQL query, which only reads, and has a quota of its own.
    is_query: bool,
    redirects: u8,
    waits: u8,
    retried: bool,
}

impl Call {
    pub fn get(what: impl Into<String>, url: String) -> Self {
        let request = Request {
            method: "GET",
            url,
            headers: Vec::new(),
            body: None,
            timeout: TIMEOUT,
        };
        Self {
            what: what.into(),
            request,
            longest_wait: LONGEST_WAIT,
            is_query: false,
            redirects: 0,
            waits: 0,
            retried: false,
        }
    }

    pub fn query(what: &str, url: String, body: &Value) -> Self {
        Self {
            is_query: true,
            ..Self::get(what, url).sending("POST", body)
        }
    }

    pub fn sending(mut self, method: &'static str, body: &Value) -> Self {
        self.request.method = method;
        self.request
            .headers
            .push(("content-type", "application/json".to_owned()));
        self.request.body = Some(body.to_string());
        self
    }

    pub fn waiting_up_to(mut self, seconds: u64) -> Self {
        self.longest_wait = seconds;
        self
    }

    pub fn accepting(mut self, media: &str) -> Self {
        self.request.headers = vec![("accept", media.to_owned())];
        self
    }

    /// For another repository, which must not hold the review up.
    pub fn in_haste(mut self) -> Self {
        self.request.timeout = SHORT_TIMEOUT;
        self.waiting_up_to(0)
    }

    /// The seconds to wait before sending it again, if a limit has refused it for a while. That
    /// is safe for a write too, as it has had no effect.
    fn waits_for(&mut self, outcome: &Result<Response, String>) -> Option<u64> {
        let Ok(
            refusal @ Response {
                status: 403 | 429, ..
            },
        ) = outcome
        else {
            return None;
        };
        let seconds = refusal.number("retry-after")?.max(1);
        if seconds > self.longest_wait || self.waits == WAITS {
            return None;
        }
        self.waits += 1;
        Some(seconds)
    }

    /// Whether the outcome calls for another request, which this call then becomes. A write is
    /// never repeated after a failure, as it may have taken effect.
    fn goes_on(&mut self, outcome: &Result<Response, String>) -> bool {
        match outcome {
            Ok(
                response @ Response {
                    status: 301 | 302 | 307 | 308,
                    ..
                },
            ) => {
                if self.redirects == REDIRECTS {
                    return false;
                }
                let Some(url) = self.destination(response) else {
                    return false;
                };
                self.redirects += 1;
                self.request.url = url;
                true
            }
            Ok(Response { status: 500.., .. }) | Err(_) => {
                let retry = (self.request.method == "GET" || self.is_query) && !self.retried;
                self.retried = true;
                retry
            }
            Ok(_) => false,
        }
    }

    fn destination(&self, response: &Response) -> Option<String> {
        let location = response.header("location")?;
        match origin(location) {
            Some(_) => Some(location.to_owned()),
            None if location.starts_with('/') => {
                Some(format!("{}{location}", origin(&self.request.url)?))
            }
            None => None,
        }
    }
}

impl<T: Transport> Client<T> {
    pub fn new(transport: T, server: Server) -> Self {
        Self {
            transport,
            server,
            rate_limit: Cell::new(None),
            raw_reopens: Cell::new(0),
            spares_raw_urls: false,
        }
    }

    /// For many reviews in a row. With a token, their own files come from the API from the start,
    /// which leaves the limit on raw URLs to other repositories' files, as those have no other way.
    pub fn sparing_raw_urls(mut self) -> Self {
        self.spares_raw_urls = self.server.has_token();
        self
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The quota, as of the latest response that stated it.
    pub fn rate_limit(&self) -> Option<RateLimit> {
        self.rate_limit.get()
    }

    /// The place in the cache of something that cannot change, such as an object with this id.
    pub(crate) fn slot(&self, name: &str) -> Slot {
        Slot::new(&self.server.api, name)
    }

    /// A request for something under `/repos/owner/name/`.
    pub(crate) fn api(&self, what: impl Into<String>, repository: &Repository, path: &str) -> Call {
        Call::get(
            what,
            format!("{}/repos/{repository}/{path}", self.server.api),
        )
        .accepting("application/vnd.github+json")
    }

    /// Each call's successful response, or why there is none.
    pub(crate) async fn batch(&self, calls: Vec<Call>) -> Vec<Result<Response, Error>> {
        let mut pending: Vec<(usize, Call)> = calls.into_iter().enumerate().collect();
        let mut finished = Vec::new();
        while !pending.is_empty() {
            let requests = pending
                .iter()
                .map(|(_, call)| self.server.authorize(&call.request))
                .collect();
            let mut outcomes = self.transport.send(requests).await.into_iter();
            let mut wait = None;
            for (index, mut call) in std::mem::take(&mut pending) {
                let outcome = outcomes
                    .next()
                    .unwrap_or_else(|| Err("the request was not sent".to_owned()));
                let own_wait = call.waits_for(&outcome);
                wait = wait.max(own_wait);
                if own_wait.is_some() || call.goes_on(&outcome) {
                    pending.push((index, call));
                } else {
                    finished.push((index, self.judge(call, outcome)));
                }
            }
            if let Some(seconds) = wait {
                self.transport.pause(seconds).await;
            }
        }
        finished.sort_by_key(|(index, _)| *index);
        finished.into_iter().map(|(_, result)| result).collect()
    }

    pub(crate) async fn one(&self, call: Call) -> Result<Response, Error> {
        self.batch(vec![call]).await.remove(0)
    }

    pub(crate) async fn json<J: DeserializeOwned>(&self, call: Call) -> Result<J, Error> {
        let what = call.what.clone();
        self.parse(&what, &self.one(call).await?)
    }

    /// Every page of a list.
    pub(crate) async fn pages<J: DeserializeOwned>(&self, mut call: Call) -> Result<Vec<J>, Error> {
        let what = call.what.clone();
        let headers = call.request.headers.clone();
        let mut pages = Vec::new();
        while pages.len() < PAGES {
            let response = self.one(call).await?;
            pages.push(self.parse(&what, &response)?);
            let Some(next) = response.next_page() else {
                return Ok(pages);
            };
            call = Call::get(&what, next.to_owned());
            call.request.headers.clone_from(&headers);
        }
        Err(Error::BadAnswer {
            what,
            cause: format!("the list goes on past {PAGES} pages"),
        })
    }

    pub(crate) fn parse<J: DeserializeOwned>(
        &self,
        what: &str,
        response: &Response,
    ) -> Result<J, Error> {
        serde_json::from_slice(&response.body).map_err(|error| Error::BadAnswer {
            what: what.to_owned(),
            cause: self.server.quote(&error.to_string()),
        })
    }

    fn judge(&self, call: Call, outcome: Result<Response, String>) -> Result<Response, Error> {
        let what = call.what;
        let anonymous = !self.server.has_token();
        let response = match outcome {
            Ok(response) => response,
            Err(cause) => {
                return Err(Error::Connection {
                    what,
                    cause: self.server.quote(&cause),
                });
            }
        };
        let [limit, remaining, reset] = ["limit", "remaining", "reset"]
            .map(|name| response.number(&format!("x-ratelimit-{name}")));
        if let (Some(limit), Some(remaining), Some(reset)) = (limit, remaining, reset)
            && !call.is_query
        {
            // The responses of a batch were counted in any order.
            let earlier = self
                .rate_limit
                .get()
                .filter(|earlier| earlier.reset == reset);
            let remaining = earlier.map_or(remaining, |earlier| earlier.remaining.min(remaining));
            self.rate_limit.set(Some(RateLimit {
                limit,
                remaining,
                reset,
            }));
        }
        if (200..300).contains(&response.status) {
            return Ok(response);
        }
        let refusal = serde_json::from_slice::<wire::Refusal>(&response.body);
        let message = self.server.quote(
            refusal
                .as_ref()
                .map_or("no reason given", |refusal| &refusal.message),
        );
        let retry_after = response.number("retry-after");
        let spent = remaining == Some(0);
        Err(match response.status {
            404 => {
                let is_telling = refusal.is_ok_and(|refusal| refusal.message != "Not Found");
                Error::NotFound {
                    what,
                    reason: is_telling.then_some(message),
                    anonymous,
                }
            }
            status @ (403 | 429)
                if status == 429
                    || spent
                    || retry_after.is_some()
                    || message.contains("rate limit") =>
            {
                let reset = if spent { reset } else { None };
                Error::RateLimited {
                    reset,
                    retry_after,
                    anonymous,
                }
            }
            300..400 => Error::BadAnswer {
                what,
                cause: "its redirects lead nowhere".to_owned(),
            },
            status => Error::Refused {
                what,
                status,
                message,
            },
        })
    }
}
