//! GitHub's protocol over `fetch`.

use futures::{StreamExt, stream};
use gloo::net::http::{Method, RequestBuilder};
use sweepcheck_github::{Request, Response, Transport};
use web_sys::{AbortSignal, RequestCredentials};

/// Requests under way at once; GitHub allows 100.
const PARALLEL: usize = 24;

/// The browser follows redirects, and drops the token when one leaves the origin.
pub struct Fetch;

impl Transport for Fetch {
    async fn send(&self, requests: Vec<Request>) -> Vec<Result<Response, String>> {
        let sent = stream::iter(requests).map(send).buffered(PARALLEL);
        sent.map(|outcome| outcome.map_err(|why| why.to_string()))
            .collect()
            .await
    }
}

async fn send(request: Request) -> Result<Response, gloo::net::Error> {
    let mut builder = RequestBuilder::new(&request.url)
        .method(request.method.parse().unwrap_or(Method::GET))
        .credentials(RequestCredentials::Omit)
        .abort_signal(Some(&AbortSignal::timeout_with_f64(
            request.timeout.as_secs_f64() * 1000.0,
        )));
    for (name, value) in &request.headers {
        builder = builder.header(name, value);
    }
    let response = builder.body(request.body)?.send().await?;
    let headers = response.headers().entries().collect();
    Ok(Response {
        status: response.status(),
        headers,
        body: response.binary().await?,
    })
}
