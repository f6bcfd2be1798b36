//! GitHub's protocol over `fetch`.

use std::time::Duration;

use futures::{StreamExt, stream};
use gloo::net::http::{Method, RequestBuilder};
use gloo::utils::window;
use js_sys::Array;
use sweepcheck_github::{Request, Response, Transport};
use web_sys::{AbortController, AbortSignal, RequestCache, RequestCredentials};

use super::{describe, traffic};

/// Requests under way at once; GitHub allows 100.
const PARALLEL: usize = 64;
const SITE_TIMEOUT: Duration = Duration::from_secs(60);

/// The browser follows redirects, and drops the token when one leaves the origin.
pub struct Fetch;

impl Transport for Fetch {
    async fn send(&self, requests: Vec<Request>) -> Vec<Result<Response, String>> {
        let send = |request: Request| async move {
            traffic::request(|| exchange(builder(&request), request.body.clone(), request.timeout))
                .await
        };
        let sent = stream::iter(requests).map(send);
        sent.buffered(PARALLEL).collect().await
    }
}

/// One of the site's own files. The error says why there is none, as a clause.
pub async fn site_file(path: &str) -> Result<Vec<u8>, String> {
    let response =
        traffic::request(|| exchange(RequestBuilder::new(path), None, SITE_TIMEOUT)).await?;
    match response.status {
        200 => Ok(response.body),
        status => Err(format!("the site answered with status {status}")),
    }
}

fn builder(request: &Request) -> RequestBuilder {
    let mut builder = RequestBuilder::new(&request.url)
        .method(request.method.parse().unwrap_or(Method::GET))
        // GitHub lets a browser reuse an answer for a minute, which would hide a push.
        .cache(RequestCache::NoCache)
        .credentials(RequestCredentials::Omit);
    for (name, value) in &request.headers {
        builder = builder.header(name, value);
    }
    builder
}

/// Ends a request that nobody waits for any more, which frees its connection.
struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn exchange(
    builder: RequestBuilder,
    body: Option<String>,
    timeout: Duration,
) -> Result<Response, String> {
    let wanted = AbortOnDrop(AbortController::new().map_err(describe)?);
    let late = AbortSignal::timeout_with_f64(timeout.as_secs_f64() * 1000.0);
    let either = AbortSignal::any(&Array::of2(&wanted.0.signal(), &late));
    let outcome = receive(builder.abort_signal(Some(&either)), body).await;
    // A browser's own error says no more than that the request failed.
    outcome.map_err(|_| {
        if late.aborted() {
            format!("no answer came in {} seconds", timeout.as_secs())
        } else if window().navigator().on_line() {
            "the server could not be reached".to_owned()
        } else {
            "this computer is offline".to_owned()
        }
    })
}

async fn receive(
    builder: RequestBuilder,
    body: Option<String>,
) -> Result<Response, gloo::net::Error> {
    let response = builder.body(body)?.send().await?;
    Ok(Response {
        status: response.status(),
        headers: response.headers().entries().collect(),
        body: response.binary().await?,
    })
}
