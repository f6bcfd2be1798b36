//! How the action gets its binary, and the hook's manifest.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod common;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Checkout, Outcome};
use serde_json::{Value, json};

const ARCHIVE: &str = "sweepcheck-Linux-X64.tar.gz";
const ASSETS: &str = "releases/download/v1.0.0";

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

fn yaml(path: &str) -> Value {
    serde_yaml::from_str(&std::fs::read_to_string(project(path)).unwrap()).unwrap()
}

/// A repository whose commit before last is the release `v1.0.0`, with this script as its binary.
fn released(binary: &str) -> Checkout {
    let repository = Checkout::with_bump();
    repository.git(&["tag", "--annotate", "--message=Release", "v1.0.0", "HEAD~"]);
    let path = format!("{ASSETS}/sweepcheck");
    repository.write(&path, &format!("#!/bin/sh\n{binary}\n"));
    std::fs::set_permissions(
        repository.path().join(path),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let pack = format!("tar -czf {ARCHIVE} sweepcheck && shasum -a 256 {ARCHIVE} > SHA256SUMS");
    let packed = Command::new("sh")
        .args(["-c", &pack])
        .current_dir(repository.path().join(ASSETS))
        .status();
    assert!(packed.unwrap().success());
    repository
}

/// Runs the action's first step. Gives whether it installed a binary, and its outputs.
fn first_step(repository: &Checkout, action_ref: &str) -> (bool, String) {
    let temp = tempfile::tempdir().unwrap();
    let outputs = temp.path().join("outputs");
    let script = &yaml("action.yml")["runs"]["steps"][0]["run"];
    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", script.as_str().unwrap()])
        .envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("GITHUB_SERVER_URL", "file:/"),
            ("ACTION_REF", action_ref),
        ])
        .env("ACTION_REPOSITORY", repository.path())
        .env("GITHUB_ACTION_PATH", project(""))
        .env("GITHUB_OUTPUT", &outputs)
        .env("RUNNER_TEMP", temp.path());
    let outcome = Outcome::of(&mut bash);
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    let is_installed = temp.path().join("sweepcheck/bin/sweepcheck").exists();
    (
        is_installed,
        std::fs::read_to_string(outputs).unwrap_or_default(),
    )
}

#[track_caller]
fn assert_turns_to_the_cache((is_installed, outputs): (bool, String)) {
    assert!(
        !is_installed && outputs.starts_with("cache-key=sweepcheck-"),
        "{outputs}"
    );
}

#[test]
fn a_release_is_downloaded_by_its_tag_or_its_commit() {
    let repository = released("true");
    for action_ref in ["v1.0.0", &repository.git(&["rev-parse", "HEAD~"])] {
        assert_eq!(first_step(&repository, action_ref), (true, String::new()));
    }
    for action_ref in ["main", "", &repository.git(&["rev-parse", "HEAD"])] {
        assert_turns_to_the_cache(first_step(&repository, action_ref));
    }
}

#[test]
fn a_release_that_is_damaged_or_does_not_run_is_not_used() {
    assert_turns_to_the_cache(first_step(&released("exit 1"), "v1.0.0"));
    let damaged = released("true");
    damaged.write(
        &format!("{ASSETS}/SHA256SUMS"),
        &format!("{}  {ARCHIVE}\n", "0".repeat(64)),
    );
    assert_turns_to_the_cache(first_step(&damaged, "v1.0.0"));
}

/// Without `stages`, pre-commit runs a hook at every stage that is installed, such as `commit-msg`.
#[test]
fn the_hook_runs_only_before_a_commit() {
    let stages = &yaml(".pre-commit-hooks.yaml")[0]["stages"];
    assert_eq!(*stages, json!(["pre-commit", "pre-merge-commit", "manual"]));
}
