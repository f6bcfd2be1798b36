//! Each output format, whole, for the page's two examples. After a deliberate change, run these
//! with `INSTA_UPDATE=always` and read the difference.

mod common;

use std::path::Path;

use common::{Checkout, Outcome};

/// Snapshots what the binary prints for the example of each generation.
fn assert_snapshots(name: &str, args: &[&str]) {
    for example in ["launchers", "recipes"] {
        let checkout = Checkout::new(example);
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../web/examples");
        let diff = examples.join(format!("{example}.diff"));
        checkout.git(&["apply", &diff.to_string_lossy()]);
        let outcome = Outcome::of(checkout.sweepcheck(args).args(["--pr-number", "42"]));
        assert_ne!(outcome.status, Some(2), "{}", outcome.stderr);

        let main = checkout.git(&["rev-parse", "main"]);
        let printed = outcome.stdout.replace(&main, "MAIN").replace(&main[..9], "MAIN");
        insta::assert_snapshot!(format!("{name}-{example}"), printed);
    }
}

#[test]
fn check_as_text() {
    assert_snapshots("text", &["check"]);
}

#[test]
fn check_as_json() {
    assert_snapshots("json", &["check", "--format", "json"]);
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
    assert_snapshots("sarif", &["check", "--format", "sarif"]);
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
fn signoff_as_text() {
    assert_snapshots("signoff", &["signoff", "--reviewer", "owner-a"]);
}
