//! A diff over a base branch that has moved on since the diff was made.

mod common;

use common::{AMD, Checkout, Outcome};
use serde_json::{Value, json};

/// The branch `change`, and a `main` with two commits more. Only the second edits the changelog.
fn behind() -> Checkout {
    let checkout = Checkout::with_bump();
    checkout.git(&["switch", "main"]);
    checkout.write("NOTES.md", "Main has moved on.\n");
    checkout.commit("Move on");
    let entry = "\n- config-keys:\n    - heron-fp8-h200-sglang\n  description:\n    - Retune\n  pr-link: XXX\n";
    checkout.append("perf-changelog.yaml", entry);
    checkout.commit("Retune");
    checkout.write(
        ".git/change.diff",
        &(checkout.git(&["diff", "main...change"]) + "\n"),
    );
    checkout
}

fn check(checkout: &Checkout, args: &[&str]) -> Value {
    Outcome::of(
        checkout
            .sweepcheck(&["check", "--format", "json"])
            .args(args),
    )
    .json()
}

#[test]
fn it_is_reviewed_from_the_newest_commit_that_has_its_files() {
    let checkout = behind();
    let by_commits = check(&checkout, &["--base", "main", "--head", "change"]);
    for base in [&["--base", "main"][..], &[]] {
        let pasted = check(&checkout, &[&["--diff", ".git/change.diff"], base].concat());
        assert_eq!(
            pasted["subject"]["base"],
            checkout.git(&["rev-parse", "main~"])
        );
        assert_eq!(pasted["findings"][0]["rule"], "changelog-behind-base");
        for part in ["findings", "jobs", "not_checked"] {
            assert_eq!(pasted[part], by_commits[part], "{part}");
        }
    }
}

#[test]
fn the_pull_request_that_its_entry_links_settles_the_commit() {
    let checkout = behind();
    checkout.git(&["update-ref", "refs/pull/42/head", "change"]);
    let pasted = check(&checkout, &["--diff", ".git/change.diff", "--base", "main"]);
    assert_eq!(
        pasted["subject"]["base"],
        checkout.git(&["rev-parse", "main~2"])
    );
    assert_eq!(
        pasted["subject"]["placement"],
        json!({"found_by": "pull", "pull": 42, "unfit": []})
    );

    let text =
        Outcome::of(&mut checkout.sweepcheck(&["check", "--diff", ".git/change.diff"])).stdout;
    assert!(text.contains("the merge base of #42"), "{text}");
}

#[test]
fn an_old_base_does_not_show_whether_the_change_is_behind() {
    let pasted = check(
        &behind(),
        &["--diff", ".git/change.diff", "--base", "main~2"],
    );
    assert_eq!(pasted["findings"], json!([]));
    assert_eq!(
        pasted["not_checked"][0]["what"],
        "whether the change is behind the default branch"
    );
}

#[test]
fn without_index_lines_what_fits_is_reviewed_and_the_rest_is_listed() {
    let checkout = behind();
    checkout.edit(AMD, "v0.19.0", "v0.21.0");
    checkout.commit("Bump it further");
    let diff = checkout.read(".git/change.diff");
    let plain: String = diff
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("index "))
        .collect();
    checkout.write(".git/change.diff", &plain);
    let pasted = check(&checkout, &["--diff", ".git/change.diff", "--base", "main"]);
    assert_eq!(
        pasted["subject"]["placement"],
        json!({"found_by": "nothing", "pull": null, "unfit": [AMD]})
    );
    assert_eq!(pasted["findings"], json!([]));
}
