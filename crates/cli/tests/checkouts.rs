//! Whose change it is, in each state and kind of checkout.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic")]

mod common;

use common::{AMD, Checkout, KEY, Outcome, SCRIPT};
use serde_json::Value;

const NVIDIA: &str = "configs/nvidia-master.yaml";

fn report(checkout: &Checkout, args: &[&str]) -> Value {
    Outcome::of(
        checkout
            .sweepcheck(&["check", "--format", "json", "--pr-number", "42"])
            .args(args),
    )
    .json()
}

fn paths(report: &Value) -> Vec<&str> {
    report["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap())
        .collect()
}

const BUMP: [&str; 2] = [AMD, "perf-changelog.yaml"];

/// The bump, on a branch that `main` has left behind.
fn behind() -> Checkout {
    let checkout = Checkout::with_bump();
    checkout.git(&["branch", "stale", "main"]);
    checkout.git(&["switch", "main"]);
    checkout.edit(NVIDIA, "v0.5.9", "v0.5.10");
    checkout.commit("Move on");
    checkout.git(&["switch", "change"]);
    checkout
}

#[test]
fn a_merge_under_way_is_reviewed_as_its_commit_will_be() {
    let checkout = behind();
    checkout.git(&["merge", "--no-commit", "main"]);
    let before = [report(&checkout, &[]), report(&checkout, &["--staged"])];
    checkout.commit("Merge");
    let after = report(&checkout, &[]);
    for report in before {
        assert_eq!(paths(&report), BUMP);
        assert_eq!(
            [&report["findings"], &report["jobs"]],
            [&after["findings"], &after["jobs"]]
        );
    }
}

#[test]
fn in_a_fork_the_base_is_upstreams() {
    let checkout = behind();
    checkout.git(&["merge", "main"]);
    checkout.git(&["update-ref", "refs/remotes/origin/main", "stale"]);
    checkout.git(&["update-ref", "refs/remotes/upstream/main", "main"]);
    checkout.git(&[
        "remote",
        "add",
        "origin",
        "git@github.com:author-a/InferenceX.git",
    ]);
    checkout.git(&[
        "remote",
        "add",
        "upstream",
        "https://github.com/SemiAnalysisAI/InferenceX",
    ]);
    let report = report(&checkout, &[]);
    assert_eq!(paths(&report), BUMP);
    assert_eq!(report["subject"]["repository"], "SemiAnalysisAI/InferenceX");
}

#[test]
fn a_script_that_was_never_added_is_missing_from_the_index() {
    let checkout = Checkout::with_bump();
    checkout.git(&["rm", "--cached", SCRIPT]);
    assert_eq!(report(&checkout, &[])["findings"], Value::Array(Vec::new()));
    assert_eq!(
        report(&checkout, &["--staged"])["findings"][0]["rule"],
        "target-missing"
    );
    checkout.git(&["add", "--intent-to-add", SCRIPT]);
    assert_eq!(
        report(&checkout, &["--staged"])["findings"][0]["rule"],
        "target-missing"
    );
}

#[test]
fn a_work_tree_may_be_sparse_hold_another_repository_and_guard_its_line_endings() {
    let checkout = Checkout::with_bump();
    checkout.git(&["sparse-checkout", "set", "configs"]);
    checkout.git(&["init", "scratch/empty"]);
    checkout.git(&["config", "core.autocrlf", "input"]);
    checkout.git(&["config", "core.safecrlf", "true"]);
    checkout.write("notes/today.md", "Outside the cone\r\n");
    let report = report(&checkout, &[]);
    assert_eq!(
        paths(&report),
        [AMD, "notes/today.md", "perf-changelog.yaml"]
    );
    assert_eq!(report["resolutions"][0]["status"], "found");
}

#[test]
fn a_partial_clone_fetches_in_batches_and_only_once() {
    let origin = Checkout::with_bump();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", origin.path().display());
    origin.git(&[
        "clone",
        "--filter=blob:none",
        "--sparse",
        &url,
        ".git/partial",
    ]);
    let options = ["--repo", ".git/partial", "--base", "origin/main"];
    let in_packs = |name: &str| -> usize {
        let counts = origin.git(&["-C", ".git/partial", "count-objects", "-v"]);
        counts
            .lines()
            .find_map(|line| line.strip_prefix(name)?.parse().ok())
            .unwrap()
    };
    let packs = in_packs("packs: ");
    let objects = in_packs("in-pack: ");
    assert_eq!(report(&origin, &options)["jobs"][0]["config_key"], KEY);
    assert!(in_packs("packs: ") - packs < in_packs("in-pack: ") - objects);

    origin.git(&[
        "-C",
        ".git/partial",
        "remote",
        "set-url",
        "origin",
        "file:///nowhere",
    ]);
    assert_eq!(report(&origin, &options)["jobs"][0]["config_key"], KEY);
}
