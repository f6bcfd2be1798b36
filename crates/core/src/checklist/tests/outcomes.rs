//! `verify` is green only on evidence, and rejects only what the verifier would.

use super::evidence::{RUN, green, on_head, pull, with};
use super::signoff::{PAGE, PULL, answered, assert_one_error, bump, complete, problems};
use super::*;
use crate::checklist::trigger::TRIGGER;
use crate::checklist::{Answers, Outcome};
use crate::rules::policy::testing as recipes;
use crate::testing::{options, review_with};
use crate::{CheckRun, Comment, CommitChecks, Options, Pull, PullState, Severity};

fn with_comment(mut pull: Pull, author: &str, association: &str, body: &str) -> Pull {
    pull.activity.as_mut().unwrap().comments.push(Comment {
        author: author.into(),
        association: association.into(),
        in_conversation: true,
        body: body.into(),
        ..Comment::default()
    });
    pull
}

fn all_ticked(assessment: &Assessment) -> String {
    let mut answers = answered(assessment);
    answers.confirmations.extend(
        assessment
            .checklist
            .iter()
            .map(|item| (item.id.clone(), true)),
    );
    assessment.draft(&answers).unwrap()
}

/// The gravest problem that concerns this item.
fn worst(assessment: &Assessment, text: &str, id: &str) -> Option<Severity> {
    let problems = assessment.verify(text);
    problems
        .iter()
        .find(|problem| problem.item.as_deref() == Some(id))
        .map(|problem| problem.severity)
}

fn conclude(jobs: &mut [CheckRun], how: Option<&str>) {
    for job in jobs {
        job.conclusion = how.map(str::to_owned);
    }
}

/// `commit`'s jobs as workflow run 8, with this end.
fn rerun(commit: &str, how: &str) -> CommitChecks {
    let mut checks = green(commit);
    conclude(&mut checks.runs, Some(how));
    for job in &mut checks.runs {
        job.details_url = Some(format!(
            "https://example.org/a/b/actions/runs/8/job/{}",
            job.id
        ));
    }
    checks
}

#[test]
fn a_tick_does_not_hide_a_patch_behind_sbatch() {
    let base = Repo::launchers()
        .append(SCRIPT, "sbatch benchmarks/job.sh\n")
        .write("benchmarks/job.sh", "true\n");
    let assessment = assess(
        &base,
        &bumped(&base).append("benchmarks/job.sh", "git apply engine.diff\n"),
    );
    assert_one_error(
        &assessment,
        &all_ticked(&assessment),
        "`benchmarks/job.sh:2`, `git` applies a patch",
    );
}

#[test]
fn an_older_patch_is_a_doubt() {
    let base = Repo::launchers().append(SCRIPT, "git apply engine.diff\n");
    let assessment = assess(&base, &bumped(&base));
    assert_eq!(
        worst(&assessment, &all_ticked(&assessment), "patches"),
        Some(Severity::Warning)
    );
}

#[test]
fn a_tick_is_no_evidence_of_a_sweep() {
    let head = bumped(&Repo::launchers());
    let partly_read = Pull {
        commit_count: 30,
        ..pull(vec![rerun("head", "failure")])
    };
    let cases = [
        (on_head(|_| {}), None),
        (
            on_head(|jobs| conclude(jobs, Some("failure"))),
            Some(Severity::Error),
        ),
        (on_head(Vec::clear), Some(Severity::Error)),
        (with(partly_read, &head), Some(Severity::Warning)),
        (
            on_head(|jobs| conclude(&mut jobs[4..], Some("skipped"))),
            Some(Severity::Warning),
        ),
        (
            on_head(|jobs| conclude(jobs, None)),
            Some(Severity::Warning),
        ),
        (with(Pull::default(), &head), Some(Severity::Warning)),
    ];
    for (assessment, expected) in cases {
        let found = worst(&assessment, &all_ticked(&assessment), "validation");
        assert_eq!(found, expected, "{}", assessment.get("validation").summary);
    }
}

#[test]
fn a_red_sweep_after_the_green_one_is_shown() {
    let assessment = with(
        pull(vec![rerun("head", "failure"), green("old")]),
        &bumped(&Repo::launchers()),
    );
    assessment.assert_item("validation", State::Reviewer, "a later one failed on head");
    let red = &assessment.get("validation").evidence[1];
    assert!(red.url.as_ref().unwrap().contains("/runs/8/"), "{red:?}");
}

#[test]
fn a_restarted_sweep_is_judged_by_its_own_jobs() {
    let assessment = on_head(|jobs| {
        jobs.push(CheckRun {
            id: 0,
            name: "single-node 8k1k / matrix.config".into(),
            conclusion: Some("cancelled".into()),
            details_url: Some("https://example.org/a/b/actions/runs/6/job/0".into()),
        });
    });
    assessment.assert_item("validation", State::Holds, "on the head");
}

#[test]
fn an_outsiders_reuse_command_counts_as_that_revisions_verifier_counts_it() {
    let reuse = |base: Repo, key: &str, association: &str| {
        let pull = with_comment(
            pull(vec![green("head")]),
            "stranger",
            association,
            "/reuse-sweep-run",
        );
        let options = Options {
            pull: Some(pull),
            ..options()
        };
        let assessment = review_with(&base, &base.entry(key), options).assessment;
        worst(&assessment, &complete(&assessment), "reuse")
    };
    assert_eq!(reuse(Repo::launchers(), KEY, "MEMBER"), None);
    assert_eq!(reuse(Repo::launchers(), KEY, "NONE"), Some(Severity::Error));
    assert_eq!(
        reuse(Repo::launchers(), KEY, "CONTRIBUTOR"),
        Some(Severity::Warning)
    );
    assert_eq!(
        reuse(Repo::recipes(), recipes::KEY, "NONE"),
        Some(Severity::Warning)
    );
}

#[test]
fn a_rendered_copy_is_checked_but_for_its_ticks() {
    let source = crate::words::without_addresses(&complete(&bump()));
    let text = ["- [x] ", "- [ ] ", "### ", "**", "`", "["]
        .iter()
        .fold(source, |text, mark| text.replace(mark, ""));
    assert_eq!(problems(&bump(), &text, Severity::Error), [""; 0]);
    assert!(problems(&bump(), &text, Severity::Warning)[0].contains("ticks did not survive"));
    assert_one_error(
        &bump(),
        &text.replace("Signed: owner-a", "Signed: owner-c"),
        "does not own",
    );
}

#[test]
fn a_reason_is_a_sentence_about_the_item() {
    let assessment = bump();
    let text = complete(&assessment);
    let without: String = text
        .split_inclusive('\n')
        .filter(|line| !line.contains("**Open engine first**"))
        .collect();
    for (sentence, expected) in [
        ("No other engine is submitted.", None),
        ("Engine order: vLLM is what this runs.", None),
        (
            "The two unchecked items do not apply: it is a plain image bump.",
            Some(Severity::Warning),
        ),
        ("The engine starts faster now.", Some(Severity::Warning)),
        (
            "See [why the engine is not slow](https://example.org/engine).",
            Some(Severity::Error),
        ),
    ] {
        let text = without.replace("Signed", &format!("{sentence}\nSigned"));
        assert_eq!(
            worst(&assessment, &text, "engine-order"),
            expected,
            "{sentence}"
        );
    }
}

#[test]
fn a_signature_may_have_a_name_beside_the_login() {
    let assessment = bump();
    let text = complete(&assessment);
    for signature in [
        "Full Name (@owner-a)",
        "Full Name (owner-a)",
        "owner-a (Full Name)",
        "**owner-a**",
    ] {
        let signed = text.replace("Signed: `owner-a`", &format!("Signed: {signature}"));
        assert_eq!(
            assessment.verify(&signed),
            assessment.verify(&text),
            "{signature}"
        );
    }
}

#[test]
fn an_open_pr_beside_a_good_link_is_only_remarked() {
    let mut assessment = bump();
    assessment
        .signoff
        .as_mut()
        .unwrap()
        .linked
        .insert("vllm-project/recipes#5".into(), PullState::Open);
    let text = complete(&assessment).replace(PAGE, &format!("{PAGE}, which {PULL} will extend"));
    assert_eq!(
        worst(&assessment, &text, "recipe-link"),
        Some(Severity::Note)
    );
}

#[test]
fn one_vendors_owner_cannot_sign_for_the_other() {
    let base = Repo::launchers();
    let head = base.append("configs/nvidia-master.yaml", "\n");
    let ownership = assess(&base, &head).signoff.unwrap().ownership;
    let states = ["owner-c", "owner-a", "stranger"].map(|login| ownership.may_sign(login).0);
    assert_eq!(states, [State::Holds, State::Fails, State::Reviewer]);
}

#[test]
fn a_link_to_another_run_is_remarked() {
    let assessment = on_head(|_| {});
    let text = complete(&assessment);
    let beside = text.replace("Signed", &format!("{RUN}0\nSigned"));
    assert_eq!(
        worst(&assessment, &beside, "validation"),
        Some(Severity::Note)
    );
    assert_eq!(
        worst(
            &assessment,
            &text.replace("runs/7", "runs/70"),
            "validation"
        ),
        Some(Severity::Warning)
    );
}

#[test]
fn only_its_author_is_told_to_edit_a_sign_off() {
    let pull = with_comment(
        pull(vec![green("head")]),
        "owner-b",
        "MEMBER",
        &format!("{TRIGGER}\n- [x] All"),
    );
    let signoff = with(pull, &bumped(&Repo::launchers())).signoff.unwrap();
    assert_eq!(
        ["owner-a", "@Owner-B"].map(|login| signoff.advice(login).is_some()),
        [false, true]
    );
    assert_eq!(
        signoff.existing[0].message,
        "`owner-b` has posted a sign-off."
    );
}

#[test]
fn an_untouched_draft_has_only_things_to_do() {
    let assessment = bump();
    let untouched = Answers::default();
    let problems = assessment.verify(&assessment.draft(&untouched).unwrap());
    let errors: Vec<_> = problems
        .iter()
        .filter(|problem| problem.severity == Severity::Error)
        .collect();
    assert!(errors.iter().all(|problem| problem.to_do), "{errors:#?}");
    assert_eq!(Outcome::of(&problems), Outcome::Rejected);
    let ids = |answers| -> Vec<_> {
        assessment
            .left(answers)
            .iter()
            .map(|item| item.id.as_str())
            .collect()
    };
    assert_eq!(
        errors.len(),
        ids(&untouched).len(),
        "the signature stands in place of the reuse command"
    );
    assert_eq!(ids(&answered(&assessment)), ["reuse"]);
}

#[test]
fn a_red_sweep_is_one_cause() {
    let assessment = on_head(|jobs| conclude(jobs, Some("failure")));
    let errors = problems(&assessment, &complete(&assessment), Severity::Error);
    assert_eq!(
        errors
            .iter()
            .filter(|error| error.contains("No commit of the PR"))
            .count(),
        1
    );
}
