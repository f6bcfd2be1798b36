//! Other repositories and image registries. Every server here is on loopback.
#![allow(clippy::unwrap_used)]

mod common;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use common::{AMD, Checkout, Outcome, SCRIPT};
use serde_json::{Value, json};
use sweepcheck_standin::Standin;

const CHECK: [&str; 5] = ["check", "--base", "main", "--format", "json"];

/// A change that gives vLLM v0.20.0 an option that it lacks, and that vLLM.
fn faulty() -> (Checkout, Checkout) {
    let checkout = Checkout::with_bump();
    checkout.edit(SCRIPT, "0.9 &", "0.9 --novel &");
    checkout.commit("Add an option");
    checkout.git(&["update-ref", "refs/pull/42/head", "change"]);
    let vllm = Checkout::new("outside/vllm");
    vllm.git(&["tag", "v0.20.0"]);
    (checkout, vllm)
}

fn of_rule<'a>(report: &'a Value, list: &str, rule: &str) -> Vec<&'a Value> {
    report[list]
        .as_array()
        .unwrap()
        .iter()
        .filter(|item| item["rule"] == rule)
        .collect()
}

#[test]
fn a_local_review_reads_only_the_directories_that_it_is_given() {
    let (checkout, vllm) = faulty();
    let standin = Standin::start(checkout.path(), json!({})).unwrap();
    let run = |more: &[&str]| {
        Outcome::of(
            checkout
                .sweepcheck(&CHECK)
                .args(more)
                .env("GITHUB_API_URL", standin.url()),
        )
    };
    let alone = run(&[]);
    assert_eq!(
        (
            alone.status,
            of_rule(&alone.json(), "not_checked", "engine-flag-unknown").len()
        ),
        (Some(0), 1)
    );
    let with = run(&[
        "--with",
        &format!("vllm-project/vllm={}", vllm.path().display()),
    ]);
    assert_eq!(
        (
            with.status,
            of_rule(&with.json(), "findings", "engine-flag-unknown").len()
        ),
        (Some(1), 1)
    );
    assert_eq!(standin.requests().len(), 0);
    run(&["--with", "vllm-project/vllm=configs"]).assert_refused("configs is not a git directory");
    run(&["--with", "vllm"]).assert_refused("OWNER/NAME=DIR");
}

#[test]
fn a_release_is_fetched_once_without_the_token_and_a_damaged_cache_is_ignored() {
    let (checkout, vllm) = faulty();
    let standin = Standin::start(checkout.path(), json!({})).unwrap();
    let cache = tempfile::tempdir().unwrap();
    let fetched = || {
        standin
            .stage(json!({ "main": "main", "others": { "vllm-project/vllm": { "directory": vllm.path() } } }))
            .unwrap();
        let mut command = checkout.sweepcheck(&["check", "42"]);
        command
            .env("GITHUB_API_URL", standin.url())
            .env("GH_TOKEN", "made-up")
            .env("SWEEPCHECK_CACHE", cache.path());
        assert!(
            Outcome::of(&mut command)
                .stdout
                .contains("vLLM v0.20.0 has no option `--novel`")
        );
        let requests = standin
            .requests()
            .into_iter()
            .filter(|request| request.target.contains("vllm-project/vllm"));
        let requests: Vec<_> = requests.collect();
        assert!(
            requests
                .iter()
                .all(|request| !request.api && request.token.is_none())
        );
        requests
            .iter()
            .filter(|request| request.target.contains("v0.20.0"))
            .count()
    };
    assert_eq!([fetched(), fetched()], [4, 0]);
    for entry in cache.path().join("files-1").read_dir().unwrap() {
        std::fs::write(entry.unwrap().path(), "something else that is long enough").unwrap();
    }
    assert_eq!(fetched(), 4);
}

#[test]
fn a_source_that_fails_is_one_line_and_no_failure() {
    let (checkout, _) = faulty();
    for status in [404, 429, 500] {
        let scene =
            json!({ "main": "main", "faults": [{ "path": "vllm-project", "status": status }] });
        let standin = Standin::start(checkout.path(), scene).unwrap();
        let outcome = Outcome::of(
            checkout
                .sweepcheck(&["check", "42", "--format", "json"])
                .env("GITHUB_API_URL", standin.url()),
        );
        let lines = ["engine-flag-unknown", "cookbook-differs"]
            .map(|rule| of_rule(&outcome.json(), "not_checked", rule).len());
        assert_eq!((outcome.status, lines), (Some(0), [1, 1]), "{status}");
    }
}

/// A registry that wants a token from `realm`, and then gives this status. It passes on each request.
fn registry(status: u16, realm: &'static str) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let challenge = format!(
        "www-authenticate: Bearer realm=\"{}\",service=\"s\"\r\n",
        realm.replace("SELF", &address)
    );
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty());
            let request = lines.collect::<Vec<_>>().join("\n");
            let (status, header, body) = if request.starts_with("GET /token") {
                (200, "", r#"{"token":"anonymous"}"#)
            } else if request.contains("Bearer anonymous") {
                (status, "", "")
            } else {
                (401, challenge.as_str(), "")
            };
            sender.send(request).unwrap();
            write!(
                stream,
                "HTTP/1.1 {status} X\r\n{header}connection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    (address, requests)
}

/// How many findings and unchecked lines the rule gives, and what the registry was asked.
fn ask_registry(
    checkout: &Checkout,
    status: u16,
    realm: &'static str,
) -> ([usize; 2], Vec<String>) {
    let standin = Standin::start(checkout.path(), json!({})).unwrap();
    let (address, requests) = registry(status, realm);
    let mut command = checkout.sweepcheck(&CHECK);
    command
        .arg("--online")
        .env("GITHUB_API_URL", standin.url())
        .env("GH_TOKEN", "made-up");
    let outcome = Outcome::of(command.env("SWEEPCHECK_REGISTRY_MIRROR", address));
    assert_eq!(outcome.status, Some(0));
    let counts = ["findings", "not_checked"]
        .map(|list| of_rule(&outcome.json(), list, "image-missing").len());
    (counts, requests.try_iter().collect())
}

#[test]
fn only_a_404_means_that_an_image_is_missing() {
    let checkout = Checkout::with_bump();
    for (status, expected) in [
        (200, [0, 0]),
        (404, [1, 0]),
        (401, [0, 1]),
        (403, [0, 1]),
        (429, [0, 1]),
    ] {
        let (counts, requests) = ask_registry(&checkout, status, "SELF/token");
        assert_eq!(counts, expected, "{status}");
        assert!(requests[2].starts_with("HEAD /v2/vllm/vllm-openai-rocm/manifests/v0.20.0 "));
        assert!(requests.iter().all(|request| !request.contains("made-up")));
    }
}

#[test]
fn only_known_registries_and_their_own_token_services_are_asked() {
    let checkout = Checkout::with_bump();
    let (counts, requests) = ask_registry(&checkout, 404, "/token");
    assert_eq!((counts, requests.len()), ([0, 1], 1));
    for image in ["registry.invalid/vllm/", "vllm/../"] {
        let checkout = Checkout::with_bump();
        checkout.edit(AMD, "vllm/vllm-", &format!("{image}vllm-"));
        assert_eq!(
            ask_registry(&checkout, 404, "SELF/token"),
            ([0, 1], Vec::new())
        );
    }
}
