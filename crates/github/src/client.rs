//! Requests in batches, with redirects, one retry, paging and the rate limit.

use std::cell::Cell;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::server::origin;
use crate::{Error, Repository, Request, Response, Server, Transport, wire};

const TIMEOUT: Duration = Duration::from_secs(60);
/// For what a review can do without.
const SHORT_TIMEOUT: Duration = Duration::from_secs(15);
const REDIRECTS: u8 = 5;
/// Pages of one list, at 100 items each.
const PAGES: usize = 100;

pub struct Client<T> {
    pub(crate) transport: T,
    pub(crate) server: Server,
    rate_limit: Cell<Option<RateLimit>>,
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
    redirects: u8,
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
            redirects: 0,
            retried: false,
        }
    }

    pub fn accepting(mut self, media: &str) -> Self {
        self.request.headers = vec![("accept", media.to_owned())];
        self
    }

    /// For another repository, which must not hold the review up.
    pub fn in_haste(mut self) -> Self {
        self.request.timeout = SHORT_TIMEOUT;
        self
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
                let retry = self.request.method == "GET" && !self.retried;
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
        }
    }

    /// The quota, as of the latest response that stated it.
    pub fn rate_limit(&self) -> Option<RateLimit> {
        self.rate_limit.get()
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
            for (index, mut call) in std::mem::take(&mut pending) {
                let outcome = outcomes
                    .next()
                    .unwrap_or_else(|| Err("the request was not sent".to_owned()));
                if call.goes_on(&outcome) {
                    pending.push((index, call));
                } else {
                    finished.push((index, self.judge(call, outcome)));
                }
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
        if let (Some(limit), Some(remaining), Some(reset)) = (limit, remaining, reset) {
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
            404 => Error::NotFound { what, anonymous },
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
