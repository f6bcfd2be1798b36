//! HTTP for the GitHub client: blocking requests on a few threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use sweepcheck_core::limits;
use sweepcheck_github::{Request, Response, Transport};
use ureq::{Agent, AsSendBody, Body};

/// Requests under way at once; GitHub's secondary limit is a hundred.
const THREADS: usize = 8;

/// Built on first use, so that a local review pays nothing for it. The client follows redirects
/// itself, since it decides who gets the token.
pub static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    // The only failure is that one is installed already.
    #[allow(
        deprecated,
        reason = "the provider with post-quantum key exchange is a large C library"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Agent::config_builder()
        .user_agent(concat!("sweepcheck/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections_per_host(THREADS)
        .build()
        .into()
});

pub struct Http;

impl Transport for Http {
    async fn send(&self, requests: Vec<Request>) -> Vec<Result<Response, String>> {
        let outcomes: Vec<OnceLock<_>> = requests.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for index in taken.take_while(|index| *index < requests.len()) {
                outcomes[index]
                    .get_or_init(|| exchange(&requests[index]).map_err(|error| error.to_string()));
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..THREADS.min(requests.len()) {
                scope.spawn(work);
            }
        });
        outcomes
            .into_iter()
            .filter_map(OnceLock::into_inner)
            .collect()
    }
}

fn exchange(request: &Request) -> Result<Response, ureq::Error> {
    let start = ureq::http::Request::builder()
        .method(request.method)
        .uri(&request.url);
    let head = request
        .headers
        .iter()
        .fold(start, |head, (name, value)| head.header(*name, value));
    let mut response = match &request.body {
        Some(body) => run(head.body(body)?, request),
        None => run(head.body(())?, request),
    }?;
    let headers = response.headers().iter();
    let headers = headers
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
    Ok(Response {
        status: response.status().as_u16(),
        headers: headers.collect(),
        body: response
            .body_mut()
            .with_config()
            .limit(2 * limits::FILE_BYTES as u64)
            .read_to_vec()?,
    })
}

fn run(
    built: ureq::http::Request<impl AsSendBody>,
    request: &Request,
) -> Result<ureq::http::Response<Body>, ureq::Error> {
    AGENT.run(
        AGENT
            .configure_request(built)
            .timeout_global(Some(request.timeout))
            .build(),
    )
}
