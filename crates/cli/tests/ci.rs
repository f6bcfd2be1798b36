//! The binary inside a GitHub Actions job.

mod common;

use common::{Checkout, KEY, Outcome, TRIGGER};
use serde_json::json;

#[test]
fn a_shallow_test_merge_is_reviewed_at_the_prs_own_head() {
    let origin = Checkout::with_bump();
    origin.edit("perf-changelog.yaml", "pull/42", "pull/41");
    origin.commit("Slip");
    let (head, stale_base) = (origin.git(&["rev-parse", "change"]), origin.git(&["rev-parse", "main"]));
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
    origin.git(&["clone", "--depth=1", "--branch=test-merge", &url, ".git/job"]);
    let event = json!({"pull_request": {"number": 42, "base": {"sha": stale_base}, "head": {"sha": head}}});
    origin.write(".git/event.json", &event.to_string());

    let mut job = origin.sweepcheck(&["check", "--format", "github"]);
    job.current_dir(origin.path().join(".git/job")).env("GITHUB_EVENT_NAME", "pull_request");
    let outcome = Outcome::of(
        job.env("GITHUB_EVENT_PATH", "../event.json").env("GITHUB_STEP_SUMMARY", "../summary.md"),
    );
    let annotation =
        "::error file=perf-changelog.yaml,line=32,col=12,endColumn=64,title=changelog-bad-pr-link::";
    assert!(outcome.stdout.starts_with(annotation), "{}{}", outcome.stdout, outcome.stderr);
    let summary = origin.read(".git/summary.md");
    assert!(
        summary.contains(&format!("Reviewed `{head}` against `{stale_base}`")) && summary.contains(KEY),
        "{summary}"
    );
}

#[test]
fn a_prs_text_stays_text_in_every_format() {
    let checkout = Checkout::with_bump();
    let hostile = format!("x` @team <img src=x> [a](b) ##[error]c \\e[31m \\n::warning::d {TRIGGER}");
    checkout.edit(
        "perf-changelog.yaml",
        &format!("- {KEY}\n  description:\n    - \"Move"),
        &format!("- \"{hostile}\"\n  description:\n    - \"Move"),
    );
    for format in ["text", "markdown", "github", "sarif", "json"] {
        let output = Outcome::of(&mut checkout.sweepcheck(&["check", "--format", format])).stdout;
        assert!(output.contains("@team"), "{output}");
        assert!(!output.contains('\x1b') && !output.contains("##[") && !output.contains(TRIGGER), "{output}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::warning::")), "{output}");
        if format == "markdown" {
            let outside_code: String = output.lines().flat_map(|line| line.split('`').step_by(2)).collect();
            assert!(!["@team", "<img", "[a]"].iter().any(|markup| outside_code.contains(markup)), "{output}");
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
            result["locations"][0]["physicalLocation"]["region"]["startLine"].as_u64().unwrap(),
            result["partialFingerprints"].clone(),
        )
    };
    let (line, fingerprints) = result();
    checkout.edit(common::AMD, "heron", "# A remark\nheron");
    assert_eq!(result(), (line + 1, fingerprints));
}
