//! What only real GitHub shows. These only read, and run only when asked for: see
//! `docs/development.md`.
#![allow(clippy::unwrap_used)]

mod common;

use std::collections::BTreeSet;
use std::process::Command;

use common::Outcome;
use pollster::block_on;
use serde_json::{Value, json};
use sweepcheck_core::workspace::{Need, Supply};
use sweepcheck_github::{Cache, Client, Clock, Repository, Request, Response, Server, Transport};

const UPSTREAM: &str = "SemiAnalysisAI/InferenceX";
const FORMER_NAME: &str = "InferenceMAX/InferenceMAX";
/// It renames files, and edits them too.
const RENAMING_PULL: u32 = 2672;
const PAGE: (&str, &str) = ("origin", "https://example.org");

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("set `{name}`, as docs/github.md says"))
}

fn api() -> String {
    variable("SWEEPCHECK_LIVE_API")
}

fn raw(commit: &str, path: &str) -> String {
    match api().as_str() {
        "https://api.github.com" => {
            format!("https://raw.githubusercontent.com/{UPSTREAM}/{commit}/{path}")
        }
        other => format!("{other}/raw/{UPSTREAM}/{commit}/{path}"),
    }
}

fn exchange(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Response {
    #[allow(deprecated, reason = "it is the provider that the binary has")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let start = ureq::http::Request::builder().method(method).uri(url);
    let request = headers.iter().fold(start, |request, (name, value)| {
        request.header(*name, *value)
    });
    let agent = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .build()
        .new_agent();
    let sent = match body {
        "" => agent.run(request.body(()).unwrap()),
        _ => agent.run(request.body(body).unwrap()),
    };
    let (head, mut body) = sent.unwrap().into_parts();
    let headers = head.headers.iter();
    Response {
        status: head.status.as_u16(),
        headers: headers
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap().to_lowercase()))
            .collect(),
        body: body.read_to_vec().unwrap(),
    }
}

fn get(path: &str) -> Response {
    let token = format!("Bearer {}", variable("GH_TOKEN"));
    let url = format!("{}/repos/{UPSTREAM}/{path}", api());
    let response = exchange("GET", &url, &[PAGE, ("authorization", &token)], "");
    assert_eq!(response.status, 200, "{url}");
    response
}

fn get_json(path: &str) -> Value {
    serde_json::from_slice(&get(path).body).unwrap()
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    let found = response.headers.iter().find(|(own, _)| own == name);
    found.map_or("", |(_, value)| value)
}

fn sweepcheck(args: &[&str]) -> Value {
    let cache = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sweepcheck"));
    command
        .args(args)
        .arg("--format=json")
        .envs([("GITHUB_API_URL", api().as_str()), ("GH_REPO", UPSTREAM)])
        .env("SWEEPCHECK_CACHE", cache.path());
    Outcome::of(&mut command).json()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn main_commit() -> String {
    get_json("pulls?per_page=1")[0]["base"]["sha"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
#[ignore = "it reads real GitHub"]
fn a_forks_commit_is_served_under_the_base_repositorys_name() {
    let pulls = get_json("pulls?state=all&per_page=100");
    let from_fork = list(&pulls).find(|pull| pull["head"]["repo"]["full_name"] != UPSTREAM);
    let pull = from_fork.expect("none of the newest 100 PRs is from a fork");
    let head = pull["head"]["sha"].as_str().unwrap();
    assert_eq!(
        exchange("GET", &raw(head, "README.md"), &[], "").status,
        200
    );
    let report = sweepcheck(&["check", &pull["number"].to_string()]);
    assert_eq!(report["subject"]["head"], head);
}

/// Real requests, but every raw URL is refused as by its limit, and so is a file asked for alone.
struct OnlyBatches;

impl Transport for OnlyBatches {
    async fn send(&self, requests: Vec<Request>) -> Vec<Result<Response, String>> {
        let send = |request: Request| {
            if !request.url.ends_with("/graphql") {
                return Ok(Response {
                    status: 429,
                    headers: Vec::new(),
                    body: Vec::new(),
                });
            }
            let headers: Vec<_> = request
                .headers
                .iter()
                .map(|(name, value)| (*name, value.as_str()))
                .collect();
            Ok(exchange(
                request.method,
                &request.url,
                &headers,
                &request.body.unwrap(),
            ))
        };
        requests.into_iter().map(send).collect()
    }
}

impl Cache for OnlyBatches {
    async fn recall(&self, _: &str) -> Option<Vec<u8>> {
        None
    }
    async fn keep(&self, _: &str, _: Vec<u8>) {}
    async fn trim(&self) {}
}

impl Clock for OnlyBatches {
    fn now(&self) -> u64 {
        0
    }
    async fn pause(&self, _: u64) {}
}

#[test]
#[ignore = "it reads real GitHub"]
fn a_tree_is_listed_by_its_commit_and_its_files_come_in_a_batch() {
    let commit = main_commit();
    let listing = get_json(&format!("git/trees/{commit}?recursive=1"));
    assert_eq!(listing["truncated"], false);
    let readme = list(&listing["tree"])
        .find(|node| node["path"] == "README.md")
        .unwrap();
    let need =
        json!({ "kind": "file", "revision": commit, "path": "README.md", "id": readme["sha"] });
    let needs: [Need; 1] = [serde_json::from_value(need).unwrap()];
    let server = Server::new(Some(&api()), Some(&variable("GH_TOKEN"))).unwrap();
    let supplies =
        block_on(Client::new(OnlyBatches, server).answer(&Repository::default(), &needs));
    let served = exchange("GET", &raw(&commit, "README.md"), &[], "").body;
    assert_eq!(supplies, Ok(vec![Supply::Contents(served)]));
}

#[test]
#[ignore = "it reads real GitHub"]
fn a_page_of_another_origin_may_read_the_api_and_raw_urls() {
    let listed = get("pulls?per_page=1");
    for name in [
        "link",
        "retry-after",
        "x-ratelimit-remaining",
        "x-ratelimit-reset",
    ] {
        assert!(
            header(&listed, "access-control-expose-headers").contains(name),
            "{name}"
        );
    }
    let file = exchange("GET", &raw(&main_commit(), "README.md"), &[PAGE], "");
    for response in [listed, file] {
        assert_eq!(header(&response, "access-control-allow-origin"), "*");
    }
    for (method, path) in [
        ("GET", format!("repos/{UPSTREAM}/pulls")),
        ("POST", "graphql".into()),
    ] {
        let asking = [
            PAGE,
            ("access-control-request-method", method),
            (
                "access-control-request-headers",
                "authorization,content-type",
            ),
        ];
        let preflight = exchange("OPTIONS", &format!("{}/{path}", api()), &asking, "");
        let allowed = header(&preflight, "access-control-allow-headers");
        assert!(
            allowed.contains("authorization") && allowed.contains("content-type"),
            "{path}: {allowed}"
        );
    }
}

#[test]
#[ignore = "it reads real GitHub"]
fn a_renamed_repository_is_followed_and_renamed_files_are_seen_under_both_names() {
    let report = sweepcheck(&["check", &format!("{FORMER_NAME}#{RENAMING_PULL}")]);
    let subject = &report["subject"];
    assert_eq!(subject["repository"], UPSTREAM);
    let [base, head] = ["base", "head"].map(|side| subject[side].as_str().unwrap());
    let comparison = get_json(&format!("compare/{base}...{head}"));
    assert!(comparison["merge_base_commit"]["commit"]["tree"]["sha"].is_string());
    let files = &comparison["files"];
    assert!(list(files).any(|file| file["status"] == "renamed"));
    let paths = |files: &Value, fields: [&str; 2]| -> BTreeSet<String> {
        let both = list(files).flat_map(|file| fields.map(|field| file[field].as_str()));
        both.flatten().map(str::to_owned).collect()
    };
    assert_eq!(
        paths(&report["files"], ["old_path", "path"]),
        paths(files, ["previous_filename", "filename"])
    );
}

/// Main has passed upstream's own validation, and its sweeps have run. It has a few real faults.
#[test]
#[ignore = "it reads real GitHub"]
fn upstreams_main_is_still_understood() {
    let clone = variable("SWEEPCHECK_LIVE_CLONE");
    let report = sweepcheck(&[
        "check", "--all", "--repo", &clone, "--base", "HEAD", "--head", "HEAD",
    ]);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let errors: Vec<&Value> = list(&report["findings"])
        .filter(|found| found["severity"] == "error")
        .collect();
    let refusals = errors
        .iter()
        .filter(|error| error["effect"] == "setup")
        .map(|error| text(&error["message"]));
    let novelties = list(&report["not_checked"]).map(|line| text(&line["why"]));
    let items = list(&report["checklist"]).filter(|item| text(&item["id"]).starts_with("item-"));
    let drift: Vec<String> = refusals
        .chain(novelties.filter(|why| why.contains("new to sweepcheck")))
        .chain(items.map(|item| format!("the checklist has a new item: {}", item["text"])))
        .collect();
    assert!(drift.is_empty(), "{drift:#?}");

    let routes = list(&report["resolutions"]).count();
    let is_followed = |route: &&Value| route["status"] == "found" || route["status"] == "external";
    let lost = routes - list(&report["resolutions"]).filter(is_followed).count();
    assert!(
        lost * 20 < routes,
        "{lost} of {routes} routes reach no target"
    );
    assert!(
        errors.len() * 20 < routes,
        "{} errors in {routes} routes: {errors:#?}",
        errors.len()
    );
}
