//! The binary inside a GitHub Actions job.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic")]

mod common;

use common::{Checkout, KEY, Outcome, TRIGGER};
use serde_json::{Value, json};

#[test]
fn a_shallow_test_merge_is_reviewed_at_the_prs_own_head() {
    let origin = Checkout::with_bump();
    origin.edit("perf-changelog.yaml", "pull/42", "pull/41");
    origin.commit("Slip");
    let (head, stale_base) = (
        origin.git(&["rev-parse", "change"]),
        origin.git(&["rev-parse", "main"]),
    );
    origin.git(&["switch", "main"]);
    origin.write("NOTES.md", "Main has moved on.\n");
    origin.commit("Move on");
    origin.git(&["switch", "--create", "test-merge"]);
    origin.git(&[
        "-c",
        "user.name=author-a",
        "-c",
        "user.email=author-a@example.org",
        "merge",
        "--no-ff",
        "--no-commit",
        "change",
    ]);
    origin.commit("Test merge");
    let url = format!("file://{}", origin.path().display());
    origin.git(&[
        "clone",
        "--depth=1",
        "--branch=test-merge",
        &url,
        ".git/job",
    ]);
    let event =
        json!({"pull_request": {"number": 42, "base": {"sha": stale_base}, "head": {"sha": head}}});
    origin.write(".git/event.json", &event.to_string());

    let mut job = origin.sweepcheck(&["check", "--format", "github"]);
    job.current_dir(origin.path().join(".git/job"))
        .env("GITHUB_EVENT_NAME", "pull_request");
    let outcome = Outcome::of(
        job.env("GITHUB_EVENT_PATH", "../event.json")
            .env("GITHUB_STEP_SUMMARY", "../summary.md"),
    );
    let annotation = "::error file=perf-changelog.yaml,line=32,col=12,endColumn=64,title=changelog-bad-pr-link::";
    assert!(
        outcome.stdout.starts_with(annotation),
        "{}{}",
        outcome.stdout,
        outcome.stderr
    );
    let summary = origin.read(".git/summary.md");
    assert!(
        summary.contains(&format!("Reviewed `{head}` against `{stale_base}`"))
            && summary.contains(KEY),
        "{summary}"
    );
}

fn in_job(checkout: &Checkout, folder: &str, name: &str, event: &Value) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, event.to_string()).unwrap();
    let mut job = checkout.sweepcheck(&["check", "--format", "json", "--repo", folder]);
    Outcome::of(
        job.env("GITHUB_EVENT_NAME", name)
            .env("GITHUB_EVENT_PATH", file.path()),
    )
}

#[test]
fn a_job_whose_checkout_git_cannot_read_does_not_pass() {
    let checkout = Checkout::with_bump();
    let [base, head] = ["main", "change"].map(|branch| checkout.git(&["rev-parse", branch]));
    let pull =
        json!({"pull_request": {"number": 42, "base": {"sha": base}, "head": {"sha": head}}});
    let queue = json!({"merge_group": {"base_sha": base, "head_sha": head}});

    let mut refused = checkout.sweepcheck(&["check"]);
    Outcome::of(refused.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"))
        .assert_refused("dubious ownership");
    Outcome::of(
        checkout
            .sweepcheck(&["check"])
            .env("GITHUB_EVENT_NAME", "pull_request"),
    )
    .assert_refused("GITHUB_EVENT_PATH is not set");
    std::fs::remove_dir_all(checkout.path().join(".git")).unwrap();
    in_job(&checkout, ".", "pull_request", &pull)
        .assert_refused("reading the PR from GitHub instead");
    in_job(&checkout, ".", "merge_group", &queue).assert_refused("cannot read the job's checkout");
}

#[test]
fn a_push_and_a_merge_group_are_reviewed_from_a_shallow_checkout() {
    let origin = Checkout::with_bump();
    let [base, head] = ["main", "change"].map(|branch| origin.git(&["rev-parse", branch]));
    let none = "0".repeat(40);
    let push = |branch: &str, before: &str, after: &str| {
        let reference = format!("refs/heads/{branch}");
        json!({"ref": reference, "before": before, "after": after, "repository": {"default_branch": "main"}})
    };
    let events = [
        (
            "merge_group",
            json!({"merge_group": {"base_sha": base, "head_sha": head}}),
        ),
        ("push", push("main", &base, &head)),
        ("push", push("change", &none, &head)),
    ];
    for (index, (name, event)) in events.iter().enumerate() {
        let folder = format!(".git/job-{index}");
        origin.git(&[
            "clone",
            "--depth=1",
            &format!("file://{}", origin.path().display()),
            &folder,
        ]);
        let report = in_job(&origin, &folder, name, event).json();
        assert_eq!(report["subject"]["base"], base, "{event}");
        assert_eq!(report["jobs"][0]["config_key"], KEY, "{event}");
    }
    in_job(&origin, ".", "push", &push("change", &head, &none))
        .assert_refused("deletes refs/heads/change");
}

#[test]
fn a_prs_text_stays_text_in_every_format() {
    let checkout = Checkout::with_bump();
    let hostile =
        format!("x` @team <img src=x> [a](b) ##[error]c \\e[31m \\n::warning::d {TRIGGER}");
    checkout.edit(
        "perf-changelog.yaml",
        &format!("- {KEY}\n  description:\n    - \"Move"),
        &format!("- \"{hostile}\"\n  description:\n    - \"Move"),
    );
    for format in ["text", "concise", "markdown", "github", "sarif", "json"] {
        let output = Outcome::of(&mut checkout.sweepcheck(&["check", "--format", format])).stdout;
        assert!(output.contains("@team"), "{output}");
        assert!(
            !output.contains('\x1b') && !output.contains("##[") && !output.contains(TRIGGER),
            "{output}"
        );
        assert!(
            !output
                .lines()
                .any(|line| line.trim_start().starts_with("::warning::")),
            "{output}"
        );
        if format == "markdown" {
            let outside_code: String = output
                .lines()
                .flat_map(|line| line.split('`').step_by(2))
                .collect();
            assert!(
                !["@team", "<img", "[a]"]
                    .iter()
                    .any(|markup| outside_code.contains(markup)),
                "{output}"
            );
        }
    }
}

#[test]
fn a_sarif_result_keeps_its_fingerprint_when_lines_move() {
    let checkout = Checkout::with_bump();
    checkout.edit(common::AMD, "v0.20.0", "latest");
    let result = || {
        let log = Outcome::of(&mut checkout.sweepcheck(&["check", "--format", "sarif"])).json();
        let result = &log["runs"][0]["results"][0];
        assert!(
            log["runs"][0]["tool"]["driver"]["rules"]
                .as_array()
                .unwrap()
                .iter()
                .any(|rule| rule["id"] == result["ruleId"])
        );
        (
            result["locations"][0]["physicalLocation"]["region"]["startLine"]
                .as_u64()
                .unwrap(),
            result["partialFingerprints"].clone(),
        )
    };
    let (line, fingerprints) = result();
    assert!(fingerprints["sweepcheck/v1"].is_string());
    assert!(fingerprints.get("primaryLocationLineHash").is_none());
    checkout.edit(common::AMD, "heron", "# A remark\nheron");
    assert_eq!(result(), (line + 1, fingerprints));
}
