//! Eval scores: matched to the plan, judged, and quoted.

use serde_json::json;

use super::evidence::{RUN, green, pull};
use super::*;
use crate::scores::Score;
use crate::testing::{options, review_behind};
use crate::{Answers, Options, Severity};

const THRESHOLDS: &str = "utils/evals/thresholds.yaml";

fn base() -> Repo {
    Repo::launchers().write(
        THRESHOLDS,
        "default:\n  gsm8k: 0.9\nmodels:\n  heron:\n    gsm8k: 0.94\n",
    )
}

fn score(conc: u32, value: f64) -> Score {
    let row = json!({
        "model_prefix": "heron", "hw": "MI355X", "framework": "vllm", "precision": "fp8", "task": "gsm8k",
        "spec_decoding": "none", "isl": 8192, "conc": conc, "em_strict": value, "em_strict_se": 0.005,
    });
    serde_json::from_value(row).unwrap()
}

fn sound() -> Vec<Score> {
    vec![score(32, 0.96), score(48, 0.94)]
}

fn judged(
    base: &Repo,
    head: &Repo,
    fetched: Option<Vec<Score>>,
    given: Option<Vec<Score>>,
) -> Assessment {
    let mut pull = pull(vec![green("head")]);
    pull.activity.as_mut().unwrap().artifact.scores = fetched;
    review_behind(
        base,
        head,
        base,
        Options {
            pull: Some(pull),
            scores: given,
            ..options()
        },
    )
    .assessment
}

fn fetched(scores: Vec<Score>) -> Assessment {
    judged(&base(), &bumped(&base()), Some(scores), None)
}

fn given(scores: Vec<Score>) -> Assessment {
    judged(&base(), &bumped(&base()), None, Some(scores))
}

#[test]
fn the_runs_own_scores_hold_and_lead_the_draft() {
    let assessment = fetched(sound());
    assessment.assert_item("evals", State::Holds, "at or above");
    let draft = assessment.draft(&Answers::default()).unwrap();
    let lead: Vec<&str> = draft
        .split_once("detail section:\n")
        .unwrap()
        .1
        .lines()
        .collect();
    assert_eq!(
        lead[0],
        format!(
            "- **Scope**: The PR moves `{KEY}` from `vllm/vllm-openai-rocm:v0.19.0` to `vllm/vllm-openai-rocm:v0.20.0`."
        )
    );
    assert!(lead[2].ends_with(RUN), "{draft}");
    assert!(
        lead[5].contains("at concurrency 32 scores 0.9600 on `gsm8k`; the threshold is 0.94"),
        "{draft}"
    );
}

#[test]
fn a_low_or_missing_score_fails() {
    fetched(vec![score(32, 0.96), score(48, 0.93)]).assert_item(
        "evals",
        State::Fails,
        "below its threshold of 0.94",
    );
    given(vec![score(32, 0.96)]).assert_item("evals", State::Fails, "concurrency 48 has no score");
    fetched(Vec::new()).assert_item("evals", State::Fails, "no score");
    let null = Score {
        em_strict: None,
        ..score(48, 0.0)
    };
    fetched(vec![score(32, 0.96), null]).assert_item("evals", State::Fails, "no score on `gsm8k`");
}

#[test]
fn the_threshold_is_the_base_branchs() {
    let lowered = bumped(&base()).edit(THRESHOLDS, "0.94", "0.1");
    let low = vec![score(32, 0.5), score(48, 0.5)];
    judged(&base(), &lowered, Some(low), None).assert_item("evals", State::Fails, "0.94");
    let none = Repo::launchers();
    judged(&none, &bumped(&none), Some(sound()), None).assert_item(
        "evals",
        State::Reviewer,
        "no threshold",
    );
}

#[test]
fn a_given_file_is_the_reviewers_to_vouch_for() {
    let assessment = given(sound());
    assessment.assert_item("evals", State::Reviewer, "does not name its run");
    assert_eq!(assessment.get("evals").objection, None);
    for other in [
        Score {
            model_prefix: "osprey".into(),
            ..score(48, 0.1)
        },
        Score {
            hw: "CLUSTER:MI300X-LAB".into(),
            ..score(48, 0.99)
        },
        Score {
            tp: Some(3),
            ..score(48, 0.99)
        },
        score(64, 0.99),
    ] {
        let assessment = given(vec![score(32, 0.96), other]);
        assessment.assert_item("evals", State::Reviewer, "not this run's");
        assert_eq!(assessment.get("evals").objection, Some(Severity::Warning));
    }
}

#[test]
fn siblings_are_compared_where_the_verifier_compares_them() {
    let base = base().append(
        ".github/codeowner-signoff-verify-prompt.md",
        "- Compare with the best sibling.\n",
    );
    let with = |scores| judged(&base, &bumped(&base), Some(scores), None);
    with(sound()).assert_item("evals", State::Fails, "best sibling 0.9600");
    with(vec![score(32, 0.96), score(48, 0.95)]).assert_item(
        "evals",
        State::Reviewer,
        "none trails",
    );
    let estimated = Score {
        em_strict_se: Some(0.0),
        n_eff: Some(100.0),
        ..score(48, 0.94)
    };
    with(vec![score(32, 0.96), estimated]).assert_item("evals", State::Reviewer, "none trails");
}
