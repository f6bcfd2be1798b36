//! A program written against the first release's API, and a report that the release wrote.
//! If a change needs an edit here, it breaks somebody's program.
#![allow(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

use std::fs;
use std::path::Path;

use sweepcheck_core::{
    Answers, Effect, Entry, Error, FileStatus, Fixes, Input, JobKind, KeyStatus, Mode, Movement,
    Options, PointStatus, PullState, Report, Review, Severity, State, Status, Step, Tree, Want,
    rules,
};

const FIXTURE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/fixtures/launchers"
);
/// Sweeps one key, and links to PR 41.
const DIFF: &str = include_str!("format-1/change.diff");
const KEY: &str = "heron-fp8-mi355x-vllm";
const CHANGELOG: &str = "perf-changelog.yaml";

fn base() -> Tree {
    let mut entries = Vec::new();
    for file in walkdir::WalkDir::new(FIXTURE).sort_by_file_name() {
        let file = file.unwrap();
        if file.file_type().is_file() {
            let path = file
                .path()
                .strip_prefix(FIXTURE)
                .unwrap()
                .to_str()
                .unwrap()
                .replace('\\', "/");
            entries.push(Entry {
                id: path.clone(),
                path,
                mode: Mode::File,
            });
        }
    }
    Tree {
        name: "main".to_owned(),
        entries,
    }
}

fn read(want: &Want) -> Option<Vec<u8>> {
    fs::read(Path::new(FIXTURE).join(&want.path)).ok()
}

fn review() -> Review {
    let mut options = Options::default();
    options.pr_number = Some(42);
    Review::new(
        Input::Diff {
            diff: DIFF.to_owned(),
            base: Some(base()),
        },
        options,
    )
}

fn finish<T>(review: &mut Review, ask: impl Fn(&mut Review) -> Result<Step<T>, Error>) -> T {
    loop {
        match ask(review).unwrap() {
            Step::Done(answer) => return answer,
            Step::Need(wants) => {
                for want in wants {
                    review.supply(&want.id, &read(&want).unwrap());
                }
            }
        }
    }
}

fn errors(report: &Report) -> Vec<&str> {
    let errors = report
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error);
    errors.map(|finding| finding.rule.as_str()).collect()
}

#[test]
fn files_are_supplied_in_batches_or_read_at_once() {
    let mut batched = review();
    assert!(matches!(batched.check(), Ok(Step::Need(_))));
    let report = finish(&mut batched, Review::check);
    assert_eq!(errors(&report), ["changelog-bad-pr-link"]);
    assert!(rules().any(|rule| rule.id == "changelog-bad-pr-link"));

    let mut immediate = review();
    immediate.read_with(read);
    assert_eq!(immediate.check(), Ok(Step::Done(report)));
}

#[test]
fn a_change_is_shown_and_fixed() {
    let mut review = review();
    let diffs = finish(&mut review, Review::diff);
    assert_eq!(diffs.len(), 1);
    assert_eq!(diffs[0].file.path, CHANGELOG);
    assert_eq!(diffs[0].file.status, FileStatus::Modified);

    let fixed = finish(&mut review, |review| review.fix(Fixes::All));
    assert_eq!(
        fixed[0].after,
        fixed[0].before.replace("/pull/41", "/pull/42")
    );
    assert_eq!(
        finish(&mut review, |review| review.file(CHANGELOG)),
        Some(fixed[0].after.clone())
    );
    assert_eq!(finish(&mut review, |review| review.file("absent.sh")), None);
    assert_eq!(finish(&mut review, Review::check).count(Severity::Error), 0);
}

#[test]
fn a_key_is_resolved() {
    let mut review = Review::new(
        Input::Trees {
            base: base(),
            head: base(),
            tip: None,
        },
        Options::default(),
    );
    let resolved = finish(&mut review, |review| review.resolve(&[KEY.to_owned()]));
    assert_eq!(resolved.resolutions[0].status, Status::Found);
    assert_eq!(
        resolved.resolutions[0].target.as_deref(),
        Some("benchmarks/single_node/heron_fp8_mi355x.sh")
    );
}

#[test]
fn a_diff_that_cannot_be_read_is_an_error() {
    let mut review = Review::new(
        Input::Diff {
            diff: "Hello\n".to_owned(),
            base: None,
        },
        Options::default(),
    );
    assert!(matches!(review.check(), Err(Error::BadDiff(_))));
}

fn assert_it_can_be_signed(report: &Report) {
    let mut answers = Answers::default();
    answers.remarks = "Read every line".to_owned();
    answers.confirmations.extend(
        report
            .assessment
            .checklist
            .iter()
            .map(|item| (item.id.clone(), true)),
    );
    let draft = report.assessment.draft(&answers).unwrap();
    assert!(draft.contains("Read every line"));
    assert_eq!(
        draft.matches("- [x]").count(),
        report.assessment.checklist.len()
    );

    let problems = report.assessment.verify("Looks good");
    assert_eq!(problems[0].severity, Severity::Error);
}

#[test]
fn a_sign_off_is_drafted_and_verified() {
    assert_it_can_be_signed(&finish(&mut review(), Review::check));
}

/// Whether `new` has all that `old` has. Objects may have gained fields.
fn keeps(old: &serde_json::Value, new: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Object};
    match (old, new) {
        (Object(old), Object(new)) => old
            .iter()
            .all(|(name, old)| new.get(name).is_some_and(|new| keeps(old, new))),
        (Array(old), Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(a, b)| keeps(a, b))
        }
        _ => old == new,
    }
}

#[test]
fn a_stored_report_opens_whole() {
    let text = include_str!("format-1/report.json");
    let report: Report = serde_json::from_str(text).unwrap();
    assert_eq!(errors(&report), ["changelog-bad-pr-link"]);
    assert!(keeps(
        &serde_json::from_str(text).unwrap(),
        &serde_json::to_value(&report).unwrap()
    ));
    assert_it_can_be_signed(&report);
}

/// Each of these compiles only while its enum has these variants and no other.
const _: () = {
    let _ = |value| match value {
        Effect::Setup
        | Effect::Job
        | Effect::Result
        | Effect::Merge
        | Effect::Policy
        | Effect::Hygiene => {}
    };
    let _ = |value| match value {
        FileStatus::Added | FileStatus::Modified | FileStatus::Removed | FileStatus::Renamed => {}
    };
    let _ = |value| match value {
        Fixes::Safe | Fixes::All => {}
    };
    let _ = |value| match value {
        JobKind::Throughput | JobKind::Eval => {}
    };
    let _ = |value| match value {
        KeyStatus::Added | KeyStatus::Edited | KeyStatus::Removed | KeyStatus::Unchanged => {}
    };
    let _ = |value| match value {
        Mode::File | Mode::Executable | Mode::Symlink | Mode::Submodule => {}
    };
    let _ = |value| match value {
        Movement::New | Movement::Moved | Movement::Same => {}
    };
    let _ = |value| match value {
        PointStatus::Added | PointStatus::Removed | PointStatus::Kept => {}
    };
    let _ = |value| match value {
        PullState::Open
        | PullState::Draft
        | PullState::Merged
        | PullState::Closed
        | PullState::Missing => {}
    };
    let _ = |value| match value {
        Severity::Error | Severity::Warning | Severity::Note => {}
    };
    let _ = |value| match value {
        State::Holds | State::Fails | State::NotApplicable | State::Reviewer => {}
    };
    let _ = |value| match value {
        Status::Found | Status::Missing | Status::External | Status::Rejected | Status::Unknown => {
        }
    };
};
