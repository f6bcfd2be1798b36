//! `check`, `resolve` and `rules` on real git repositories.

mod common;

use std::fs;
use std::process::Stdio;

use common::{AMD, Checkout, KEY, Outcome, SCRIPT};
use serde_json::Value;

const CHANGELOG: &str = "perf-changelog.yaml";

/// A change with a wrong link, no final newline and an edited script.
fn faulty() -> Checkout {
    let checkout = Checkout::with_bump();
    checkout.edit(CHANGELOG, "pull/42\n", "pull/41");
    checkout.edit(SCRIPT, "0.9", "0.95");
    checkout.commit("Slip twice");
    checkout
}

fn run(checkout: &Checkout, args: &[&str]) -> Outcome {
    Outcome::of(checkout.sweepcheck(args).args(["--pr-number", "42"]))
}

/// What must not depend on how the change was given.
fn review(checkout: &Checkout, args: &[&str]) -> [Value; 4] {
    let report = run(checkout, &[&["check", "--format", "json"], args].concat()).json();
    ["findings", "jobs", "resolutions", "keys"].map(|field| report[field].clone())
}

#[test]
fn findings_read_like_a_compilers() {
    let outcome = run(&faulty(), &["check"]);
    assert_eq!(outcome.status, Some(1));
    for part in [
        "error[changelog-bad-pr-link]: the new entry links to PR 41, and this is PR 42",
        "--> perf-changelog.yaml:32:12",
        "= effect: CI would pass",
        "server gpu-memory-utilization: 0.9 → 0.95",
        "Blocked: the sweep's set-up would refuse the PR (2 errors)",
    ] {
        assert!(outcome.stdout.contains(part), "{part}\n{}", outcome.stdout);
    }
}

#[test]
fn concise_is_a_line_for_each_finding_and_nothing_else() {
    let outcome = run(&faulty(), &["check", "--format", "concise"]);
    let starts: Vec<&str> = outcome
        .stdout
        .lines()
        .map(|line| line.split_once("]: ").unwrap().0)
        .collect();
    assert_eq!(
        starts,
        [
            "perf-changelog.yaml:32:1: error[changelog-whitespace",
            "perf-changelog.yaml:32:12: error[changelog-bad-pr-link"
        ]
    );
    let sound = run(&Checkout::with_bump(), &["check", "--format", "concise"]);
    assert_eq!(
        (outcome.status, sound.status, &*sound.stdout),
        (Some(1), Some(0), "")
    );
}

#[test]
fn the_threshold_decides_the_exit_status() {
    let checkout = Checkout::new("launchers");
    checkout.edit(AMD, "conc-end: 48", "conc-end: 64");
    let statuses = ["error", "warning", "never"]
        .map(|level| run(&checkout, &["check", "--fail-on", level]).status);
    assert_eq!(statuses, [Some(0), Some(1), Some(0)]);
}

#[test]
fn every_form_of_a_change_gives_the_same_review() {
    let checkout = faulty();
    let expected = review(&checkout, &["--base", "main", "--head", "change"]);
    assert_eq!(review(&checkout, &[]), expected);
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("change.diff");
    for command in [
        "diff main",
        "diff --no-prefix main",
        "diff --color=always main",
        "diff -U0 main",
        "format-patch --stdout main",
        "log -p --reverse main..",
    ] {
        fs::write(&file, checkout.git(&command.split(' ').collect::<Vec<_>>())).unwrap();
        assert_eq!(
            review(
                &checkout,
                &["--base", "main", "--diff", file.to_str().unwrap()]
            ),
            expected,
            "{command}"
        );
    }
    checkout.git(&["switch", "main"]);
    assert_eq!(
        review(&checkout, &["--diff", file.to_str().unwrap()]),
        expected
    );
    fs::remove_dir_all(checkout.path().join(".git")).unwrap();
    assert_eq!(
        review(&checkout, &["--diff", file.to_str().unwrap()]),
        expected
    );
}

#[test]
fn the_work_tree_counts_with_its_untracked_files_and_is_left_alone() {
    let checkout = Checkout::new("launchers");
    checkout.write(
        "benchmarks/multi_node/srt-slurm-recipes/sglang/stray.yaml",
        "name: stray\n",
    );
    let before = (
        checkout.git(&["status", "--short"]),
        checkout.git(&["count-objects"]),
    );
    assert_eq!(review(&checkout, &[])[0][0]["rule"], "file-unreferenced");
    assert_eq!(
        (
            checkout.git(&["status", "--short"]),
            checkout.git(&["count-objects"])
        ),
        before
    );
}

#[test]
fn what_cannot_be_reviewed_exits_2_with_the_cause() {
    let checkout = faulty();
    checkout.write(
        "change.diff",
        &(checkout.git(&["diff", "main"]) + "\n+stray\n"),
    );
    run(&checkout, &["check", "--diff", "change.diff"])
        .assert_refused("more lines than its header");
    run(&checkout, &["check", "--diff", "absent.diff"]).assert_refused("cannot read absent.diff");
    run(&checkout, &["check", "--base", "nowhere"]).assert_refused("unknown revision `nowhere`");
    run(
        &checkout,
        &["check", "--base=--output=leak", "--head=--help"],
    )
    .assert_refused("unknown revision `--output=leak`");
    run(&checkout, &["resolve", "heron-fp8-mi355x-vlm"])
        .assert_refused(&format!("the nearest is `{KEY}`"));
    run(&checkout, &["rules", "no-such-rule"]).assert_refused("there is no rule");
    let empty = tempfile::tempdir().unwrap();
    run(
        &checkout,
        &["check", "--repo", empty.path().to_str().unwrap()],
    )
    .assert_refused("not an InferenceX repository");
}

#[test]
fn input_past_a_limit_is_refused() {
    let checkout = Checkout::new("launchers");
    checkout.write(AMD, &format!("key: {}", "[".repeat(10_000)));
    run(&checkout, &["check"]).assert_refused("nests more than 64 levels");
    checkout.git(&["restore", "."]);
    checkout.edit(
        AMD,
        "conc-start: 8, conc-end: 48",
        &format!("conc-list: [{}]", "1,".repeat(100_001)),
    );
    run(&checkout, &["check"]).assert_refused("more than 100000 jobs");
}

#[test]
fn fix_mends_the_work_tree_once_and_the_patch_does_the_same() {
    let (right, checkout) = (Checkout::with_bump().read(CHANGELOG), faulty());
    for _ in 0..2 {
        assert_eq!(
            (
                run(&checkout, &["check", "--fix"]).status,
                checkout.read(CHANGELOG)
            ),
            (Some(0), right.clone())
        );
    }
    checkout.git(&["restore", "."]);
    checkout.write(
        ".git/fixes.diff",
        &run(&checkout, &["check", "--patch"]).stdout,
    );
    checkout.git(&["apply", ".git/fixes.diff"]);
    assert_eq!(checkout.read(CHANGELOG), right);
}

#[test]
fn entry_appends_to_the_work_tree_once_and_only_prints_for_a_commit() {
    let checkout = Checkout::new("launchers");
    let before = checkout.read(CHANGELOG);
    checkout.git(&["switch", "--create", "change"]);
    checkout.edit(AMD, "v0.19.0", "v0.20.0");
    checkout.commit("Bump the image");
    let printed = run(&checkout, &["entry", "--head", "change"]).stdout;
    assert!(
        printed.contains("v0.19.0 to ") && printed.ends_with("/pull/42\n"),
        "{printed}"
    );
    assert_eq!(checkout.read(CHANGELOG), before);
    for expected in [printed.as_str(), ""] {
        assert_eq!(run(&checkout, &["entry"]).stdout, expected);
        assert_eq!(checkout.read(CHANGELOG), format!("{before}\n{printed}"));
    }
    assert_eq!(
        run(&checkout, &["check", "--fail-on", "note"]).status,
        Some(0)
    );
}

#[test]
fn fix_leaves_a_file_that_is_not_the_one_reviewed() {
    let checkout = faulty();
    checkout.append(CHANGELOG, "\n# Unsaved thoughts\n");
    let before = checkout.read(CHANGELOG);
    run(&checkout, &["check", "--fix", "--head", "change"]).assert_refused("not the one reviewed");
    assert_eq!(checkout.read(CHANGELOG), before);
}

#[cfg(unix)]
#[test]
fn fix_does_not_write_through_a_link() {
    let (checkout, outside) = (faulty(), tempfile::tempdir().unwrap());
    let (inside, target) = (
        checkout.path().join(CHANGELOG),
        outside.path().join(CHANGELOG),
    );
    let before = checkout.read(CHANGELOG);
    fs::write(&target, &before).unwrap();
    fs::remove_file(&inside).unwrap();
    std::os::unix::fs::symlink(&target, &inside).unwrap();
    run(&checkout, &["check", "--fix", "--head", "change"]).assert_refused("symbolic link");
    assert_eq!(fs::read_to_string(&target).unwrap(), before);
}

#[test]
fn resolve_shows_the_chain_and_the_effective_command() {
    let checkout = Checkout::new("launchers");
    let resolved = run(&checkout, &["resolve", "--rev", "main", "--format", "json"]).json();
    let first = &resolved["resolutions"][0];
    assert_eq!(
        [&first["launcher"], &first["target"], &first["status"]],
        ["runners/launch_mi355x-lab.sh", SCRIPT, "found"]
    );
    assert!(
        run(&checkout, &["resolve", KEY])
            .stdout
            .contains("tensor-parallel-size = 4")
    );
}

#[test]
fn colour_is_for_terminals_and_for_those_who_ask() {
    let checkout = faulty();
    let coloured = |args: &[&str], variables: &[&str]| {
        Outcome::of(
            checkout
                .sweepcheck(args)
                .envs(variables.iter().map(|name| (name, "1"))),
        )
        .stdout
        .contains('\x1b')
    };
    assert!(!coloured(&["check"], &[]) && coloured(&["check", "--color", "always"], &[]));
    assert!(
        coloured(&["check"], &["CLICOLOR_FORCE"])
            && !coloured(&["check"], &["CLICOLOR_FORCE", "NO_COLOR"])
    );
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let checkout = Checkout::with_bump();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = checkout
        .sweepcheck(&["check", "--format", "json"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn the_manuals_rule_page_is_the_rules_own_text() {
    let checkout = Checkout::new("launchers");
    let page = run(&checkout, &["rules", "--format", "markdown"]).stdout;
    assert!(
        page == include_str!("../../../docs/rules.md"),
        "run `cargo run -- rules --format markdown > docs/rules.md`"
    );
    assert!(
        run(&checkout, &["rules", "changelog-bad-pr-link"])
            .stdout
            .contains("pr-link: TBD")
    );
    assert!(
        run(&checkout, &["completions", "zsh"])
            .stdout
            .contains("--fail-on")
    );
}
