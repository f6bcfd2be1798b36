//! The states that GitHub's facts decide.

use super::*;
use crate::checklist::trigger::TRIGGER;
use crate::testing::{Session, options, review_with};
use crate::{Activity, CheckRun, Comment, CommitChecks, Options, Pull, Review};

const RUNNERS: &str = "configs/runners.yaml";
pub(super) const RUN: &str = "https://example.org/a/b/actions/runs/7";

/// The jobs of `KEY`'s sweep: four points, of which the canary runs one, and their evals.
pub(super) fn green(commit: &str) -> CommitChecks {
    let names = [
        "canary / 8",
        "single-node 8k1k / 16",
        "single-node 8k1k / 32",
        "single-node 8k1k / 48",
        "eval / 32",
        "eval / 48",
    ];
    let job = |(id, name): (u64, &str)| CheckRun {
        id,
        name: name.into(),
        conclusion: Some("success".into()),
        details_url: Some(format!("{RUN}/job/{id}")),
    };
    CommitChecks {
        commit: commit.into(),
        runs: (1..).zip(names).map(job).collect(),
    }
}

pub(super) fn pull(checks: Vec<CommitChecks>) -> Pull {
    Pull {
        head: "head".into(),
        commits: checks
            .iter()
            .rev()
            .map(|checks| checks.commit.clone())
            .collect(),
        commit_count: checks.len(),
        labels: vec!["full-sweep-enabled".into()],
        activity: Some(Activity {
            checks,
            ..Activity::default()
        }),
        ..Pull::default()
    }
}

pub(super) fn with(pull: Pull, head: &Repo) -> Assessment {
    let base = Repo::launchers();
    let options = Options {
        pull: Some(pull),
        ..options()
    };
    review_with(&base, head, options).assessment
}

pub(super) fn on_head(alter: impl FnOnce(&mut Vec<CheckRun>)) -> Assessment {
    let mut checks = green("head");
    alter(&mut checks.runs);
    with(pull(vec![checks]), &bumped(&Repo::launchers()))
}

#[test]
fn a_complete_green_run_validates_but_does_not_prove_the_scores() {
    let assessment = on_head(|_| {});
    assessment.assert_item("validation", State::Holds, "on the head");
    assert_eq!(
        assessment.get("validation").evidence[0].url.as_deref(),
        Some(RUN)
    );
    assessment.assert_item("evals", State::Reviewer, "artifact");
    assessment.assert_item("labels", State::Holds, "full-sweep-enabled");
}

#[test]
fn a_run_that_is_red_skipped_short_or_unfinished_does_not() {
    let conclude = |job: &mut CheckRun, how: &str| job.conclusion = Some(how.into());
    on_head(|jobs| conclude(&mut jobs[0], "failure")).assert_item(
        "validation",
        State::Fails,
        "No commit",
    );
    on_head(|jobs| jobs.iter_mut().for_each(|job| conclude(job, "skipped"))).assert_item(
        "validation",
        State::Fails,
        "",
    );
    on_head(|jobs| jobs[1].conclusion = None).assert_item(
        "validation",
        State::Reviewer,
        "still running",
    );
    on_head(|jobs| drop(jobs.remove(1))).assert_item(
        "validation",
        State::Reviewer,
        "not all those",
    );
}

#[test]
fn the_collector_is_no_eval() {
    let assessment = on_head(|jobs| {
        jobs[4..]
            .iter_mut()
            .for_each(|job| job.name = "collect-evals / all".into())
    });
    assessment.assert_item("evals", State::Fails, "none of its evals");
    assert_ne!(assessment.get("validation").state, State::Holds);
}

#[test]
fn only_the_newest_try_of_a_job_counts() {
    let failed_first = |jobs: &mut Vec<CheckRun>| {
        jobs.push(CheckRun {
            id: 0,
            conclusion: Some("failure".into()),
            ..jobs[1].clone()
        });
    };
    assert_eq!(on_head(failed_first).get("validation").state, State::Holds);
}

#[test]
fn commits_that_were_not_examined_are_not_held_against_the_pr() {
    let head = bumped(&Repo::launchers());
    let empty = || pull(vec![CommitChecks::default()]);
    with(
        Pull {
            commit_count: 30,
            ..empty()
        },
        &head,
    )
    .assert_item("validation", State::Reviewer, "of 30");
    with(
        Pull {
            from_fork: true,
            ..empty()
        },
        &head,
    )
    .assert_item("validation", State::Reviewer, "fork");
}

#[test]
fn later_changes_count_only_if_they_reach_the_configs() {
    // The swept commit is served as the session's tip.
    let base = Repo::launchers();
    let swept = bumped(&Repo::launchers());
    let after = |head: Repo| {
        let mut pull = pull(vec![
            CommitChecks {
                commit: "head".into(),
                runs: Vec::new(),
            },
            green("tip"),
        ]);
        pull.activity.as_mut().unwrap().swept = Some(swept.tree("tip"));
        let options = Options {
            pull: Some(pull),
            ..options()
        };
        let mut session = Session::new(&base, &head, &swept, options);
        session
            .finish(Review::check)
            .unwrap()
            .assessment
            .get("validation")
            .clone()
    };
    let other = "benchmarks/single_node/heron_fp8_h200.sh";
    let harmless = after(
        swept
            .append(other, "true\n")
            .edit(RUNNERS, "h200-lab_0", "h200-lab_9")
            .edit("perf-changelog.yaml", "Retune the server", "Reworded")
            .write("README.md", "Hello\n"),
    );
    assert_eq!(harmless.state, State::Holds, "{harmless:#?}");
    let material = [
        (swept.append(SCRIPT, "true\n"), "these jobs use it"),
        (
            swept.edit(AMD, "v0.20.0", "v0.21.0"),
            "`heron-fp8-mi355x-vllm` has changed",
        ),
        (
            swept.edit(RUNNERS, "mi355x-lab_0", "mi355x-lab_9"),
            "these jobs use it",
        ),
        (
            swept.edit(
                "perf-changelog.yaml",
                &format!("\"{KEY}\""),
                "heron-fp8-h200-sglang-mtp",
            ),
            "ask for other jobs",
        ),
        (
            swept.write("utils/client.py", "pass\n"),
            "was not ruled out",
        ),
    ];
    for (head, why) in material {
        let item = after(head);
        assert!(
            item.state == State::Reviewer && item.evidence[1].message.contains(why),
            "{item:#?}"
        );
    }
}

pub(super) fn commented(association: &str, body: &str) -> Assessment {
    let mut pull = pull(vec![green("head")]);
    let comment = Comment {
        author: "owner-a".into(),
        association: association.into(),
        in_conversation: true,
        body: body.into(),
        ..Comment::default()
    };
    pull.activity.as_mut().unwrap().comments.push(comment);
    with(pull, &bumped(&Repo::launchers()))
}

#[test]
fn the_reuse_command_is_a_whole_line_from_a_writer() {
    commented("MEMBER", "Thanks.\r\n/reuse-sweep-run 7\r\n").assert_item(
        "reuse",
        State::Holds,
        "owner-a",
    );
    commented("MEMBER", "/reuse-sweep-run 8").assert_item("reuse", State::Reviewer, "pins run 8");
    commented("CONTRIBUTOR", "/reuse-sweep-run").assert_item(
        "reuse",
        State::Reviewer,
        "write access",
    );
    for body in ["please /reuse-sweep-run", "/use 7"] {
        commented("MEMBER", body).assert_item("reuse", State::Fails, "`/reuse-sweep-run 7`");
    }
}

#[test]
fn a_quoted_opening_line_is_not_a_sign_off_to_edit() {
    let existing = |body: String| commented("MEMBER", &body).signoff.unwrap().existing.len();
    assert_eq!(
        [
            existing(format!("Post \"{TRIGGER}\"")),
            existing(format!("{TRIGGER}\n- [x] All"))
        ],
        [0, 1]
    );
}

#[test]
fn a_green_run_on_a_head_that_was_not_reviewed_proves_nothing() {
    let pushed = Pull {
        head: "pushed".into(),
        ..pull(vec![green("pushed")])
    };
    with(pushed, &bumped(&Repo::launchers())).assert_item(
        "validation",
        State::Reviewer,
        "not the commit",
    );
}

#[test]
fn a_label_counts_by_its_whole_name_and_its_company() {
    for labels in [
        &["skip-full-sweep"][..],
        &["full-sweep-enabled", "sweep-enabled"],
    ] {
        let labels = labels.iter().map(|label| (*label).to_owned()).collect();
        let assessment = with(
            Pull {
                labels,
                ..pull(vec![green("head")])
            },
            &bumped(&Repo::launchers()),
        );
        assert_eq!(assessment.get("labels").state, State::Reviewer);
    }
}
