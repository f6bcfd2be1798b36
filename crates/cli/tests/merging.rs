//! `check --fix` and the merge driver, in merges, rebases and cherry-picks.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic")]

mod common;

use common::{Checkout, KEY, Outcome};
use fastrand::Rng;
use itertools::Itertools;

const CHANGELOG: &str = "perf-changelog.yaml";
const PULLS: &str = "https://github.com/SemiAnalysisAI/InferenceX/pull";

fn entry(key: &str, words: &str, link: &str) -> String {
    format!("- config-keys:\n    - {key}\n  description:\n    - \"{words}\"\n  pr-link: {link}\n")
}

fn check(checkout: &Checkout, args: &[&str]) -> Outcome {
    Outcome::of(
        checkout
            .sweepcheck(&["check", "--format", "json", "--pr-number", "42"])
            .args(args),
    )
}

fn install_driver(checkout: &Checkout) {
    let driver = format!(
        "'{}' merge-driver %O %A %B %P",
        env!("CARGO_BIN_EXE_sweepcheck")
    );
    checkout.git(&["config", "merge.sweepcheck.driver", &driver]);
    checkout.write(
        ".git/info/attributes",
        &format!("{CHANGELOG} merge=sweepcheck\n"),
    );
}

/// The bump, whose entry a second commit rewords, behind a `main` that has gained an entry. With
/// the changelog that a careful merge gives.
fn behind() -> (Checkout, String) {
    let checkout = Checkout::with_bump();
    checkout.edit(CHANGELOG, "a newer image", "v0.20.0");
    checkout.commit("Reword");
    checkout.git(&["switch", "main"]);
    checkout.append(
        CHANGELOG,
        &format!("  \n{}", entry(KEY, "Another PR", &format!("{PULLS}/40"))),
    );
    checkout.commit("Move on");
    let own = entry(KEY, "Move to v0.20.0", &format!("{PULLS}/42"));
    let right = format!("{}\n{own}", checkout.read(CHANGELOG));
    checkout.git(&["switch", "change"]);
    (checkout, right)
}

#[derive(Clone, Copy, Debug)]
enum Way {
    Merge,
    Rebase,
    CherryPick,
}

const WAYS: [Way; 3] = [Way::Merge, Way::Rebase, Way::CherryPick];

impl Way {
    fn command(self) -> &'static str {
        match self {
            Self::Merge => "merge",
            Self::Rebase => "rebase",
            Self::CherryPick => "cherry-pick",
        }
    }

    /// Starts to bring `change` up to `main`, and gives whether that went through.
    fn start(self, checkout: &Checkout) -> bool {
        match self {
            Self::Merge | Self::Rebase => checkout.try_git(&[self.command(), "main"]),
            Self::CherryPick => {
                checkout.git(&["switch", "--create", "picked", "main"]);
                checkout.try_git(&["cherry-pick", "main..change"])
            }
        }
    }

    fn go_on(self, checkout: &Checkout) -> bool {
        checkout.git(&["add", "--all"]);
        checkout.try_git(&[self.command(), "--continue"])
    }
}

#[test]
fn fix_resolves_the_conflict_however_the_branch_catches_up() {
    for (way, autocrlf) in WAYS.into_iter().cartesian_product(["false", "true"]) {
        let (checkout, right) = behind();
        checkout.git(&["config", "core.autocrlf", autocrlf]);
        assert!(!way.start(&checkout));
        let outcome = check(&checkout, &["--fix"]);
        assert_eq!(outcome.status, Some(0), "{way:?}: {}", outcome.stderr);
        assert_eq!(
            checkout.read(CHANGELOG).contains("\r\n"),
            autocrlf == "true"
        );
        if !way.go_on(&checkout) {
            check(&checkout, &["--fix"]);
            assert!(way.go_on(&checkout));
        }
        assert_eq!(
            checkout.git(&["show", &format!("HEAD:{CHANGELOG}")]),
            right.trim_end(),
            "{way:?}"
        );
    }
}

#[test]
fn with_the_driver_git_does_not_stop() {
    for way in WAYS {
        let (checkout, right) = behind();
        install_driver(&checkout);
        assert!(way.start(&checkout), "{way:?}");
        assert_eq!(checkout.read(CHANGELOG), right, "{way:?}");
    }
}

#[test]
fn a_conflict_that_needs_judgement_keeps_its_markers() {
    let (checkout, _) = behind();
    checkout.edit(CHANGELOG, "on MI355X", "on an MI355X");
    checkout.commit("Edit an old entry");
    install_driver(&checkout);
    assert!(!Way::Merge.start(&checkout));
    let marked = checkout.read(CHANGELOG);
    assert!(marked.contains("<<<<<<<"));
    let outcome = check(&checkout, &["--fix"]);
    assert!(
        outcome
            .stderr
            .contains("left alone: one side edits or removes an entry"),
        "{}",
        outcome.stderr
    );
    assert_eq!(
        (outcome.status, checkout.read(CHANGELOG)),
        (Some(1), marked)
    );
    check(&checkout, &["--staged"]).assert_refused("unresolved conflicts, in perf-changelog.yaml");
}

/// An entry of the author's, with one of the usual slips or none.
fn sloppy(rng: &mut Rng, words: &str) -> String {
    let key = [KEY, KEY, "heron-fp8-mi355x-vlm"][rng.usize(..3)];
    let link =
        ["XXX", "TBD", &format!("{PULLS}/42"), &format!("{PULLS}/23")][rng.usize(..4)].to_owned();
    let before = ["\n", "\n", "", "\n\n", "  \n"][rng.usize(..5)];
    format!("{before}{}", entry(key, words, &link))
}

/// Gives the words that the branch ends with.
fn write_branch(checkout: &Checkout, rng: &mut Rng) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for commit in 0..rng.usize(1..=3) {
        let new = format!("own{commit}");
        match (rng.usize(..6), words.last_mut()) {
            (0 | 1, Some(last)) => {
                checkout.edit(CHANGELOG, last, &new);
                *last = new;
            }
            (2, _) => {
                checkout.edit(
                    CHANGELOG,
                    "pull/17\n",
                    &format!("pull/17\n{}", sloppy(rng, &new)),
                );
                words.push(new);
            }
            (3, _) => {
                checkout.edit(CHANGELOG, "on MI355X", &format!("on MI355X {new}"));
                words.push(new);
            }
            _ => {
                checkout.append(CHANGELOG, &sloppy(rng, &new));
                words.push(new);
            }
        }
        checkout.commit("Work");
    }
    words
}

/// Runs `--fix`, and checks that it harms nothing. Gives whether the file is free of markers.
fn fix_harmlessly(checkout: &Checkout, base: &str, main: &str, case: &str) -> bool {
    let before = checkout.read(CHANGELOG);
    let outcome = check(checkout, &["--fix", "--base", base]);
    let after = checkout.read(CHANGELOG);
    let case = format!("{case}\n{}\n{before}\nbecame\n{after}", outcome.stderr);
    assert_eq!(
        outcome.json(),
        check(checkout, &["--base", base]).json(),
        "{case}"
    );
    if after.contains("<<<<<<<") || after.contains(">>>>>>>") {
        assert_eq!(after, before, "{case}");
        return false;
    }
    // An entry is kept byte for byte, unless the author had edited it.
    for old in main.split("- config-keys:").skip(1) {
        let old = old.trim_end();
        assert!(
            after.matches(old).count() == 1 || !before.contains(old.lines().nth(3).unwrap()),
            "{case}"
        );
    }
    let replayed = ["REBASE_HEAD", "CHERRY_PICK_HEAD"]
        .iter()
        .any(|name| checkout.try_git(&["show", name]));
    for word in ["own0", "own1", "own2", "by-hand", "-vlm"] {
        // A commit that is replayed may itself reword an entry.
        let may_go = replayed && word != "by-hand";
        assert!(
            may_go || after.contains(word) || !before.contains(word),
            "{word}: {case}"
        );
        assert!(
            word == "-vlm" || after.matches(word).count() <= 1,
            "{word}: {case}"
        );
    }
    true
}

#[test]
fn fix_loses_nothing_in_any_state_of_a_merge_or_rebase() {
    let mut finished = 0;
    for seed in 0..48 {
        let mut rng = Rng::with_seed(seed);
        let checkout = Checkout::new("launchers");
        checkout.git(&[
            "config",
            "merge.conflictStyle",
            ["merge", "diff3", "zdiff3"][rng.usize(..3)],
        ]);
        checkout.git(&["branch", "stale"]);
        checkout.git(&["switch", "--create", "change"]);
        let words = write_branch(&checkout, &mut rng);
        checkout.git(&["switch", "main"]);
        for number in 50..rng.usize(51..54) {
            let gap = ["\n", "  \n", "  \n\n"][rng.usize(..3)];
            let added = entry(
                KEY,
                &format!("Merged as {number}"),
                &format!("{PULLS}/{number}"),
            );
            checkout.append(CHANGELOG, &format!("{gap}{added}"));
            checkout.commit("Move on");
        }
        let main = checkout.read(CHANGELOG);
        checkout.git(&["switch", "change"]);

        let way = WAYS[rng.usize(..3)];
        let base = if rng.usize(..5) == 0 { "stale" } else { "main" };
        let case = format!("seed {seed}, {way:?} against {base}");
        let mut done = way.start(&checkout);
        match rng.usize(..6) {
            0 => checkout.append(CHANGELOG, &format!("\n{}", entry(KEY, "by-hand", "XXX"))),
            1 => drop(checkout.git(&["add", "--all"])),
            _ => {}
        }
        for _ in 0..4 {
            if !fix_harmlessly(&checkout, base, &main, &case) {
                break;
            }
            if done {
                let text = checkout.read(CHANGELOG);
                assert!(
                    words.iter().all(|word| text.contains(word)),
                    "{case}\n{text}"
                );
                finished += 1;
                break;
            }
            done = way.go_on(&checkout);
        }
    }
    assert!(finished >= 24, "only {finished} cases got to the end");
}
