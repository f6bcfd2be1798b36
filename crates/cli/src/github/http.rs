//! HTTP for the GitHub client: blocking requests on a few threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use sweepcheck_core::limits;
use sweepcheck_github::{Clock, Request, Response, Transport};
use ureq::{AsSendBody, Body};

use super::agent::{CONNECTIONS, agent};
use crate::stdio;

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
            for _ in 0..CONNECTIONS.min(requests.len()) {
                scope.spawn(work);
            }
        });
        outcomes
            .into_iter()
            .filter_map(OnceLock::into_inner)
            .collect()
    }
}

impl Clock for Http {
    fn now(&self) -> u64 {
        jiff::Timestamp::now().as_second().unsigned_abs()
    }

    async fn pause(&self, seconds: u64) {
        stdio::tell("note", &format!("GitHub asks us to wait for {seconds} s"));
        std::thread::sleep(Duration::from_secs(seconds));
    }
}

fn exchange(request: &Request) -> Result<Response> {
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
) -> Result<ureq::http::Response<Body>> {
    let agent = agent()?;
    let configured = agent
        .configure_request(built)
        .timeout_global(Some(request.timeout));
    Ok(agent.run(configured.build())?)
}
