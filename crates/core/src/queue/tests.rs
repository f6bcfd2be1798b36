//! The queue, from whole reviews.

use super::*;
use crate::testing::{Repo, options, review, review_behind};
use crate::{Activity, CheckRun, Comment, CommitChecks};

const AMD: &str = "configs/amd-master.yaml";
const KEY: &str = "heron-fp8-mi355x-vllm";
const SIGNOFF: &str = "As a PR reviewer and CODEOWNER\n- [x] All";

fn bumped(base: &Repo) -> Repo {
    base.edit(AMD, "v0.19.0", "v0.20.0").entry(KEY)
}

fn pull(number: u32) -> Pull {
    Pull {
        number,
        title: format!("Change {number}"),
        head: "head".into(),
        ..Pull::default()
    }
}

/// #1 edits and sweeps `KEY`, #2 only sweeps it, #3 names no real key, #4 failed and #5 waits.
fn queue() -> Queue {
    let base = Repo::launchers();
    let mut queue = Queue::new((1..=5).map(|number| Row::new(&pull(number), "")));
    for (number, head) in [
        (2, base.entry(KEY)),
        (1, bumped(&base)),
        (3, base.entry("no-such-key")),
    ] {
        queue.record(number, Ok(Digest::of(&review(&base, &head))));
    }
    queue.record(4, Err("it is too large".into()));
    queue
}

fn numbers(queue: &Queue) -> Vec<u32> {
    queue.rows().iter().map(|row| row.number).collect()
}

#[test]
fn a_digest_says_what_its_report_says() {
    let base = Repo::launchers();
    let report = review(&base, &bumped(&base));
    let digest = Digest::of(&report);
    assert_eq!((digest.jobs, digest.evals, digest.errors), (6, 2, 0));
    assert_eq!(digest.verdict, report.verdict());
    assert_eq!(digest.signers, [["@owner-a", "@owner-b"]]);
    assert_eq!(Vec::from_iter(digest.keys()), [KEY]);

    let blocked = Digest::of(&review(&base, &base.entry("no-such-key")));
    assert_eq!(blocked.standing, Standing::Blocked);
    assert_eq!(blocked.worst.unwrap().rule, "changelog-unknown-key");
}

#[test]
fn a_conflict_in_the_changelog_is_told_from_others() {
    let base = Repo::launchers();
    let freshness =
        |tip: Repo| Digest::of(&review_behind(&base, &bumped(&base), &tip, options())).freshness;
    let entry = "\n- config-keys: [heron-fp8-h200-sglang]\n  description: [Bump]\n  pr-link: XXX\n";
    assert_eq!(freshness(base.write("NOTES.md", "x")), Freshness::Behind);
    assert_eq!(
        freshness(base.append("perf-changelog.yaml", entry)),
        Freshness::ChangelogConflicts
    );
    assert_eq!(
        freshness(base.edit(AMD, "v0.19.0", "v0.21.0")),
        Freshness::Conflicts
    );
}

#[test]
fn overlaps_are_mutual_and_go_with_the_review_that_caused_them() {
    let mut queue = queue();
    let overlap = |number| Overlap {
        number,
        keys: vec![KEY.into()],
    };
    let overlaps = |queue: &Queue, number| queue.row(number).unwrap().overlaps.clone();
    assert_eq!(overlaps(&queue, 1), [overlap(2)]);
    assert_eq!(overlaps(&queue, 2), [overlap(1)]);
    assert_eq!(overlaps(&queue, 3), []);
    let digest = queue.row(1).unwrap().digest.clone().unwrap();
    assert_eq!(queue.overlaps(None, &digest), [overlap(1), overlap(2)]);

    queue.record(2, Err("it is gone".into()));
    assert_eq!(overlaps(&queue, 1), []);
}

#[test]
fn rows_are_filtered_and_sorted() {
    let queue = queue();
    let shown = |set: fn(&mut Filter)| {
        let mut filter = Filter::default();
        set(&mut filter);
        numbers(&queue.view(&filter, Order::Number, false))
    };
    assert_eq!(shown(|_| {}), [5, 4, 3, 2, 1]);
    assert_eq!(
        shown(|filter| filter.words = "change MI355X".into()),
        [2, 1]
    );
    assert_eq!(
        shown(|filter| filter.needs = Some("org/team, @Owner-B".into())),
        [1]
    );
    assert_eq!(
        shown(|filter| filter.needs = Some("owner-c".into())),
        [0; 0]
    );
    assert_eq!(
        shown(|filter| filter.standings = vec![Standing::Blocked]),
        [3]
    );
    assert_eq!(shown(|filter| filter.overlapping = true), [2, 1]);
    assert_eq!(shown(|filter| filter.conflicting = true), [0; 0]);

    let sorted = |order, reversed| numbers(&queue.view(&Filter::default(), order, reversed));
    assert_eq!(sorted(Order::Verdict, false)[0], 3);
    assert_eq!(sorted(Order::Jobs, false), [2, 1, 3, 5, 4]);
    assert_eq!(sorted(Order::Jobs, true), [3, 1, 2, 4, 5]);
}

/// A run of `KEY`'s sweep, whose first job ends so.
fn run(commit: &str, id: u32, first: Option<&str>) -> CommitChecks {
    let names = [
        "canary / 8",
        "single-node / 16",
        "single-node / 32",
        "single-node / 48",
        "eval / 32",
        "eval / 48",
    ];
    let job = |name: &str| CheckRun {
        name: name.into(),
        conclusion: Some("success".into()),
        details_url: Some(format!("https://example.org/actions/runs/{id}")),
        ..CheckRun::default()
    };
    let mut runs = Vec::from(names.map(job));
    runs[0].conclusion = first.map(str::to_owned);
    CommitChecks {
        commit: commit.into(),
        runs,
    }
}

/// Row 1, with these check runs, and these comments by author, association and text.
fn with(queue: &mut Queue, checks: Vec<CommitChecks>, comments: &[[&str; 3]]) -> Row {
    let comment = |[author, association, body]: &[&str; 3]| Comment {
        author: (*author).into(),
        association: (*association).into(),
        body: (*body).into(),
        in_conversation: true,
        ..Comment::default()
    };
    let comments = comments.iter().map(comment).collect();
    let activity = Some(Activity {
        checks,
        comments,
        ..Activity::default()
    });
    queue.record_activity(&Pull {
        activity,
        ..pull(1)
    });
    queue.row(1).unwrap().clone()
}

#[test]
fn the_sweep_is_in_the_state_of_its_newest_run() {
    let mut queue = queue();
    assert_eq!(queue.row(1).unwrap().stages, Stages::default());
    assert_eq!(queue.row(3).unwrap().stages.sweep, SweepState::NotNeeded);
    let old = || run("old", 7, Some("success"));
    for (checks, state) in [
        (vec![run("head", 7, Some("success"))], SweepState::Green),
        (vec![run("head", 7, Some("skipped"))], SweepState::Partial),
        (vec![old()], SweepState::GreenEarlier),
        (vec![run("head", 8, None), old()], SweepState::Running),
        (
            vec![run("head", 8, Some("failure")), old()],
            SweepState::Failed,
        ),
        (vec![], SweepState::NotFound),
    ] {
        assert_eq!(with(&mut queue, checks, &[]).stages.sweep, state);
    }
}

#[test]
fn a_sign_off_and_a_command_count_only_from_those_who_may_give_them() {
    let mut queue = queue();
    let mut after = |comments: &[[&str; 3]]| {
        let row = with(&mut queue, vec![run("head", 7, Some("success"))], comments);
        (row.stages.signoff, row.stages.reuse, row.needs("owner-b"))
    };
    assert_eq!(
        after(&[["owner-a", "MEMBER", "/use 7"]]),
        (SignoffState::Missing, ReuseState::Missing, true)
    );
    assert_eq!(
        after(&[
            ["owner-a", "MEMBER", SIGNOFF],
            ["owner-a", "MEMBER", "/reuse-sweep-run 7"]
        ]),
        (SignoffState::Posted, ReuseState::Posted, false)
    );
    assert_eq!(
        after(&[
            ["owner-c", "MEMBER", SIGNOFF],
            ["passer-by", "NONE", "/reuse-sweep-run"]
        ]),
        (SignoffState::Doubtful, ReuseState::Doubtful, true)
    );
    assert_eq!(
        after(&[["owner-a", "MEMBER", "/reuse-sweep-run 6"]]).1,
        ReuseState::Doubtful
    );
}

#[test]
fn the_json_is_flat_and_reads_back() {
    let queue = queue();
    let json = serde_json::to_value(&queue).unwrap();
    assert_eq!(json["pulls"][0]["errors"], 0);
    assert_eq!(json["pulls"][0]["overlaps"][0]["keys"][0], KEY);
    assert_eq!(json["pulls"][3]["failure"], "it is too large");
    assert!(json["pulls"][3].get("errors").is_none());
    assert_eq!(serde_json::from_value::<Queue>(json).unwrap(), queue);
}

#[test]
fn a_memory_key_changes_with_whatever_changes_the_review() {
    let keys = [
        memory_key(&pull(1), "tip", &["today"]),
        memory_key(&pull(2), "tip", &["today"]),
        memory_key(&pull(1), "later", &["today"]),
        memory_key(&pull(1), "tip", &["tomorrow"]),
        memory_key(
            &Pull {
                head: "pushed".into(),
                ..pull(1)
            },
            "tip",
            &["today"],
        ),
        memory_key(
            &Pull {
                body: "Edited".into(),
                ..pull(1)
            },
            "tip",
            &["today"],
        ),
        memory_key(
            &Pull {
                labels: vec!["evals-only".into()],
                ..pull(1)
            },
            "tip",
            &["today"],
        ),
    ];
    assert!(itertools::Itertools::all_unique(&mut keys.iter()));
}
