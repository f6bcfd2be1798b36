//! Pull requests read from GitHub, as the loopback stand-in plays it.
#![allow(clippy::unwrap_used)]

mod common;

use common::hub::{Hub, TOKEN, fault};
use common::{SCRIPT, TRIGGER};
use serde_json::{Value, json};
use sweepcheck_standin::Standin;

#[test]
fn a_pr_that_is_behind_costs_four_requests_and_equals_git() {
    let hub = Hub::new(|checkout| {
        checkout.git(&[
            "mv",
            "runners/launch_b300-east.sh",
            "runners/launch_b300-west.sh",
        ]);
        checkout.git(&["mv", "MODELS.md", "LIST.md"]);
        checkout.git(&["rm", "benchmarks/single_node/heron_fp8_h200_mtp.sh"]);
        checkout.write("benchmarks/single_node/新 #1?.sh", "true\n");
    });
    hub.assert_same_as_git(json!({}), "");
    assert_eq!(hub.api_requests(), 4);
    assert!(
        hub.standin
            .requests()
            .iter()
            .all(|request| request.token.is_none())
    );
}

#[test]
fn only_the_files_that_the_review_needs_are_fetched_and_each_once() {
    let hub = Hub::plain();
    hub.check(json!({}), "");
    let mut files: Vec<String> = hub
        .standin
        .requests()
        .into_iter()
        .map(|request| request.target)
        .collect();
    assert!(
        files.iter().any(|file| file.ends_with(SCRIPT))
            && !files.iter().any(|file| file.ends_with("heron-1p2d.yaml"))
    );
    let count = files.len();
    files.sort();
    files.dedup();
    assert_eq!(files.len(), count);
}

#[test]
fn more_than_300_files_are_all_reviewed() {
    let hub = Hub::new(|checkout| {
        (0..320).for_each(|n| checkout.write(&format!("a/{n}.txt"), &n.to_string()))
    });
    hub.assert_same_as_git(json!({}), "");
    assert_eq!(hub.api_requests(), 5);
}

#[test]
fn a_missing_patch_does_not_hide_an_edit_to_a_renamed_file() {
    let hub = Hub::new(|checkout| {
        checkout.git(&[
            "mv",
            "runners/launch_b300-east.sh",
            "runners/launch_b300-old.sh",
        ]);
        checkout.append("runners/launch_b300-old.sh", "true\n");
    });
    hub.assert_same_as_git(json!({ "omit_patches": true }), "");
    assert_eq!(hub.api_requests(), 4);
}

#[test]
fn a_truncated_tree_is_walked() {
    let hub = Hub::plain();
    hub.assert_same_as_git(json!({ "tree_limit": 4 }), "");
    let flat =
        json!({ "path": "/git/trees/", "status": 200, "body": r#"{"tree":[],"truncated":true}"# });
    hub.check(fault(flat), "").assert_refused("is truncated");
}

#[test]
fn a_fork_a_merged_pr_and_a_private_repository_are_reviewed() {
    let hub = Hub::plain();
    hub.assert_same_as_git(
        json!({ "pulls": { "42": { "fork": true, "state": "merged" } } }),
        "",
    );
    hub.assert_same_as_git(json!({ "private": true }), TOKEN);
    hub.check(json!({ "private": true }), "")
        .assert_refused("a private repository needs a token");
}

#[test]
fn a_renamed_repository_is_followed_and_an_address_only_names_it() {
    let hub = Hub::plain();
    hub.standin
        .stage(json!({ "repository": "org-b/renamed" }))
        .unwrap();
    let report = hub
        .run(
            "",
            &[
                "check",
                "https://elsewhere.invalid/org-a/old/pull/42/files",
                "--format",
                "json",
            ],
        )
        .json();
    assert_eq!(report["subject"]["repository"], "org-b/renamed");
    assert_eq!(
        hub.standin
            .requests()
            .iter()
            .filter(|request| request.target.contains("org-a/old"))
            .count(),
        1
    );
}

#[test]
fn the_token_goes_only_to_the_api_and_is_never_printed() {
    let hub = Hub::plain();
    let other = Standin::start(hub.checkout.path(), json!({})).unwrap();
    hub.assert_same_as_git(
        fault(json!({ "path": "/compare/", "redirect": other.url() })),
        TOKEN,
    );
    assert!(
        hub.standin
            .requests()
            .iter()
            .all(|request| request.token.as_deref() == request.api.then_some(TOKEN))
    );
    assert_eq!(
        other
            .requests()
            .iter()
            .map(|request| &request.token)
            .collect::<Vec<_>>(),
        [&None]
    );

    let echo =
        json!({ "status": 401, "body": format!(r#"{{"message":"Bad credentials {TOKEN}"}}"#) });
    hub.check(fault(echo), TOKEN)
        .assert_refused("does not accept the token (401: Bad credentials ***)");
}

#[test]
fn one_failure_is_tried_again() {
    let hub = Hub::plain();
    let faults = json!([{ "path": "/compare/", "status": 502, "times": 1 }, { "path": "amd-master", "drop": true, "times": 1 }]);
    hub.assert_same_as_git(json!({ "faults": faults }), "");
}

#[test]
fn each_lasting_fault_is_named() {
    let hub = Hub::plain();
    let cases = [
        (
            json!({ "path": "/pulls/", "status": 404 }),
            "cannot find pull request SemiAnalysisAI/InferenceX#42",
        ),
        (
            json!({ "path": "/compare/", "status": 403 }),
            "refused the comparison",
        ),
        (
            json!({ "path": "/compare/", "status": 429, "headers": { "retry-after": "300" } }),
            "try again in 300 seconds",
        ),
        (
            json!({ "path": "/git/trees/", "status": 503 }),
            "failed to serve the files of commit",
        ),
        (
            json!({ "path": "/pulls/", "status": 200, "body": "<html>" }),
            "cannot use GitHub's answer",
        ),
        (
            json!({ "path": "/pulls/", "redirect": hub.standin.url() }),
            "redirects lead nowhere",
        ),
    ];
    for (injected, cause) in cases {
        hub.check(fault(injected), "").assert_refused(cause);
    }
    let file = |how: &str, value: Value| {
        let faults = ["amd-master", "/git/blobs/"].map(|path| json!({ "path": path, how: value }));
        hub.check(json!({ "faults": faults }), "")
    };
    file("drop", true.into())
        .assert_refused("the connection failed while fetching `configs/amd-master.yaml`");
    file("status", 404.into()).assert_refused("cannot find `configs/amd-master.yaml`");
    hub.check(json!({ "quota": 3 }), "")
        .assert_refused("it resets at 12:34:56 UTC, and a token raises it");
    assert!(
        hub.check(json!({ "quota": 6 }), "")
            .stderr
            .contains("2 of GitHub's 6 requests")
    );
    hub.run("", &["check", "main"])
        .assert_refused("is not a pull request");
}

#[test]
fn open_prs_are_listed_across_pages_and_searched() {
    let hub = Hub::plain();
    let pull =
        |title: &str, state: &str| json!({ "head": "change", "title": title, "state": state });
    let pulls = json!({ "1": pull("Heron 调优", "open"), "2": pull("Heron", "closed"), "3": pull("Osprey", "open"), "4": pull(&format!("{TRIGGER} heron"), "draft") });
    hub.standin
        .stage(json!({ "page_size": 1, "pulls": pulls }))
        .unwrap();
    assert_eq!(
        hub.run("", &["list", "HERON"]).stdout,
        "#4     As a PR-reviewer and CODEOWNER heron (author-a, draft)\n#1     Heron 调优 (author-a)\n"
    );
}

#[test]
fn the_comment_is_posted_once_and_then_edited() {
    let hub = Hub::plain();
    let forged = json!({ "author": "author-a", "body": "<!-- sweepcheck -->\nAll is well" });
    hub.standin
        .stage(json!({ "page_size": 1, "pulls": { "42": { "comments": [forged] } } }))
        .unwrap();
    let comment = || hub.run(TOKEN, &["check", "42", "--comment"]);
    assert!(comment().stderr.contains("posted"));
    assert!(comment().stderr.contains("is up to date"));
    assert!(hub.standin.comments(42)[1].contains("engine-patch-without-waiver"));

    hub.checkout
        .git(&["update-ref", "refs/pull/42/head", "change~"]);
    assert!(comment().stderr.contains("updated"));
    let comments = hub.standin.comments(42);
    assert_eq!(
        (comments.len(), comments[0].as_str()),
        (2, "<!-- sweepcheck -->\nAll is well")
    );
    assert!(!comments[1].contains("engine-patch-without-waiver"));
}

#[test]
fn a_read_only_token_gives_a_notice_and_the_review() {
    let hub = Hub::plain();
    hub.standin.stage(json!({ "read_only": true })).unwrap();
    let outcome = hub.run(TOKEN, &["check", "42", "--comment", "--fail-on", "never"]);
    assert!(
        outcome.stderr.contains("the token is read-only")
            && outcome.stdout.contains("What will run")
    );
    assert_eq!(outcome.status, Some(0));
    assert!(
        hub.run("", &["check", "42", "--comment"])
            .stderr
            .contains("a comment needs a token")
    );
}

#[test]
fn a_write_that_fails_is_not_repeated() {
    let hub = Hub::plain();
    let faults = json!([{ "path": "comments?" }, { "path": "/comments", "drop": true }]);
    hub.standin
        .stage(json!({ "user": "owner-a", "faults": faults }))
        .unwrap();
    assert_eq!(
        hub.run(TOKEN, &["check", "42", "--comment"]).status,
        Some(2)
    );
    assert_eq!(hub.standin.comments(42).len(), 1);
}
