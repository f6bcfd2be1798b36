//! Each output format, for the page's two examples. After a deliberate change, run these
//! with `INSTA_UPDATE=always` and read the difference.

mod common;

use std::collections::HashSet;
use std::path::Path;

use common::{Checkout, Outcome};
use serde_json::Value;

/// Snapshots what the binary prints for the example of each generation.
fn assert_snapshots(name: &str, args: &[&str]) {
    assert_abridged(name, args, str::to_owned);
}

fn assert_abridged(name: &str, args: &[&str], abridge: fn(&str) -> String) {
    for example in ["launchers", "recipes"] {
        let checkout = Checkout::new(example);
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../web/examples");
        let diff = examples.join(format!("{example}.diff"));
        checkout.git(&["apply", &diff.to_string_lossy()]);
        let outcome = Outcome::of(checkout.sweepcheck(args).args(["--pr-number", "42"]));
        assert_ne!(outcome.status, Some(2), "{}", outcome.stderr);

        let main = checkout.git(&["rev-parse", "main"]);
        let printed = abridge(&outcome.stdout)
            .replace(&main, "MAIN")
            .replace(&main[..9], "MAIN");
        insta::assert_snapshot!(format!("{name}-{example}"), printed);
    }
}

#[test]
fn check_as_text() {
    assert_snapshots("text", &["check"]);
}

#[test]
fn check_as_json() {
    // Settings are most of a report. Those of one job in each key show their form.
    assert_abridged("json", &["check", "--format", "json"], |printed| {
        let mut report: Value = serde_json::from_str(printed).unwrap();
        let mut keys = HashSet::new();
        for resolution in report["resolutions"].as_array_mut().unwrap() {
            let kept = usize::from(keys.insert(resolution["config_key"].to_string()));
            resolution["effective"]
                .as_array_mut()
                .unwrap()
                .truncate(kept);
        }
        format!("{report:#}")
    });
}

#[test]
fn check_as_markdown() {
    assert_snapshots("markdown", &["check", "--format", "markdown"]);
}

#[test]
fn check_as_annotations() {
    assert_snapshots("github", &["check", "--format", "github"]);
}

#[test]
fn check_as_sarif() {
    // docs/rules.md has the rules' texts.
    assert_abridged("sarif", &["check", "--format", "sarif"], |printed| {
        let mut log: Value = serde_json::from_str(printed).unwrap();
        log["runs"][0]["tool"]["driver"]["rules"]
            .as_array_mut()
            .unwrap()
            .truncate(1);
        format!("{log:#}")
    });
}

#[test]
fn check_as_a_patch() {
    assert_snapshots("patch", &["check", "--patch"]);
}

#[test]
fn resolve_as_text() {
    assert_snapshots("resolve", &["resolve"]);
}

#[test]
fn resolve_of_one_key_as_text() {
    assert_snapshots("settings", &["resolve", "*-h200-sglang"]);
}

#[test]
fn signoff_as_text() {
    assert_snapshots("signoff", &["signoff", "--reviewer", "owner-a"]);
}
