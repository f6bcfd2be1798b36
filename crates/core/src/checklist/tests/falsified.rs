//! Each state that the files can give an item, made false in a way that is easy to miss.
//! `evidence` does the same for the states that GitHub's facts decide.

use super::*;
use crate::rules::policy::testing::{self as recipes, set};
use crate::rules::{launchers, today};
use crate::testing::{options, review_behind, review_with};
use crate::{Answers, Options, Pull};

const NVIDIA: &str = launchers::MASTER;

/// The item has this state at the first head, and loses it at the second.
#[track_caller]
fn loses(id: &str, state: State, base: &Repo, sound: &Repo, falsified: &Repo) {
    assess(base, sound).assert_item(id, state, "");
    let assessment = assess(base, falsified);
    assert_ne!(assessment.get(id).state, state, "{:#?}", assessment.get(id));
}

#[test]
fn the_template_is_not_the_latest_on_a_pr_to_another_branch() {
    let base = Repo::launchers();
    let state = |branch: &str| {
        let pull = Pull {
            base_branch: branch.into(),
            default_branch: "main".into(),
            ..Pull::default()
        };
        review_with(
            &base,
            &bumped(&base),
            Options {
                pull: Some(pull),
                ..options()
            },
        )
        .assessment
        .get("template")
        .state
    };
    assert_eq!(
        [state("main"), state("release")],
        [State::Holds, State::Reviewer]
    );
}

#[test]
fn a_scenario_can_be_named_as_active_and_not_be() {
    let cells = [
        "~~Single-turn 8k1k~~",
        "not 8k1k",
        "Single-turn 8k1k (paused)",
        "Single-turn 8k1k (from 2026-09-01)",
    ];
    for cell in cells {
        let base = Repo::launchers().edit("MODELS.md", "Single-turn 8k1k, Single-turn 1k1k", cell);
        assess(&base, &bumped(&base)).assert_item(
            "models",
            State::Reviewer,
            "does not plainly allow",
        );
    }
    let hidden = Repo::launchers()
        .edit("MODELS.md", "| Model arch", "<!--\n| Model arch")
        .append("MODELS.md", "-->\n");
    let assessment = assess(&hidden, &bumped(&hidden));
    let item = assessment.get("models");
    assert_eq!((item.state, item.evidence[0].line), (State::Reviewer, None));
}

#[test]
fn a_config_can_be_submitted_in_a_master_that_we_do_not_know() {
    let base = Repo::launchers();
    let other = base.write("configs/tpu-master.yaml", base.text(AMD));
    for id in [
        "models",
        "upstream-image",
        "engine-order",
        "chat-template",
        "acceptance",
        "validation",
        "evals",
    ] {
        loses(
            id,
            State::NotApplicable,
            &base,
            &base.write("README.md", "Hello\n"),
            &other,
        );
    }
    let base = Repo::recipes();
    let other = base.write("inferencex-e2e/configs/tpu-master.yaml", "a: {}\n");
    for id in [
        "all-reduce",
        "main-branch-image",
        "dynamo-metrics",
        "draft-precision",
    ] {
        loses(
            id,
            State::NotApplicable,
            &base,
            &base.write("README.md", "Hello\n"),
            &other,
        );
    }
}

#[test]
fn code_outside_the_benchmarks_can_change_what_is_served() {
    let base = Repo::recipes();
    let prose = base.write("README.md", "Hello\n");
    for id in ["patches", "architecture", "pareto"] {
        loses(
            id,
            State::NotApplicable,
            &base,
            &prose,
            &prose.write("inferencex-e2e/infx/hooks.py", "pass\n"),
        );
    }
}

#[test]
fn a_server_can_draft_by_a_flag_that_we_do_not_know() {
    let base = Repo::launchers();
    let sound = base.entry(launchers::AGENTIC_KEY);
    let drafting = sound.edit(launchers::AGENTIC, "--ep-size", "--draft-heads 3 --ep-size");
    for id in ["chat-template", "acceptance"] {
        loses(id, State::NotApplicable, &base, &sound, &drafting);
    }
}

#[test]
fn a_key_can_run_another_engine_than_it_names() {
    let base = Repo::launchers();
    let vendors = bumped(&base).edit(SCRIPT, "vllm serve", "trtllm-serve");
    loses(
        "engine-order",
        State::NotApplicable,
        &base,
        &bumped(&base),
        &vendors,
    );
    let relabelled = bumped(&base).edit(AMD, "framework: vllm", "framework: trt");
    for id in ["upstream-image", "recipe", "recipe-link"] {
        loses(
            id,
            State::NotApplicable,
            &base,
            &relabelled.edit(SCRIPT, "vllm serve", "trtllm-serve"),
            &relabelled,
        );
    }
}

#[test]
fn a_launcher_can_swap_the_image() {
    let base = Repo::launchers();
    let swapped = bumped(&base).edit(
        "runners/launch_mi355x-lab.sh",
        "\n",
        "\nexport IMAGE=vendor/fork:v1\n",
    );
    loses(
        "upstream-image",
        State::Holds,
        &base,
        &bumped(&base),
        &swapped,
    );
}

#[test]
fn a_warm_up_with_the_chat_template_does_not_cover_the_benchmark() {
    let base = Repo::launchers();
    let sound = base.entry(launchers::MTP_KEY);
    let second = sound.append(launchers::MTP, "run_benchmark_serving --model \"$MODEL\"\n");
    loses("chat-template", State::Holds, &base, &sound, &second);
}

#[test]
fn a_change_to_the_injector_takes_the_acceptance_tick_away() {
    let base = Repo::recipes();
    let sound = base.entry(recipes::KEY);
    let edited = sound.write(
        "inferencex-e2e/infx/srt_slurm/synthetic_acceptance.py",
        "pass\n",
    );
    loses("acceptance", State::Holds, &base, &sound, &edited);
}

#[test]
fn a_second_variable_can_quantize_the_all_reduce() {
    let base = Repo::recipes();
    let sound = set(&base, "env", "ROCM_QUICK_REDUCE_QUANTIZATION: NONE").entry(recipes::KEY);
    loses(
        "all-reduce",
        State::Holds,
        &base,
        &sound,
        &set(&sound, "env", "AITER_QUICK_REDUCE_QUANTIZATION: INT4"),
    );
}

#[test]
fn a_setting_with_a_similar_name_is_not_the_stream_interval() {
    let base = Repo::recipes();
    let with = |line| set(&base, "args", line).entry(recipes::KEY);
    loses(
        "stream-interval",
        State::Holds,
        &base,
        &with("stream-interval: 5"),
        &with("log-stream-interval: 5"),
    );
}

#[test]
fn the_open_engine_can_have_left_the_base_branch() {
    let base = Repo::launchers();
    let head = base
        .edit(NVIDIA, "sglang\n  multinode", "trt\n  multinode")
        .entry(launchers::H200_KEY);
    let item = |tip: &Repo| {
        review_behind(&base, &head, tip, options())
            .assessment
            .get("engine-order")
            .clone()
    };
    assert_eq!(
        (item(&base).state, item(&base).evidence[0].at_tip),
        (State::Holds, true)
    );
    let tip = base.write(
        NVIDIA,
        &base
            .text(NVIDIA)
            .replace("framework: sglang", "framework: trt"),
    );
    assert_eq!(item(&tip).state, State::Reviewer);
}

#[test]
fn append_only_is_shown_for_some_key_or_not_at_all() {
    let base = Repo::launchers();
    let grown = base.edit(AMD, "conc-start: 8", "conc-start: 4");
    let appending = grown.entry_with(KEY, "  append-only: true\n");
    loses(
        "append-only",
        State::Holds,
        &base,
        &appending,
        &base.entry_with("no-such-key", "  append-only: true\n"),
    );
    loses(
        "append-only",
        State::NotApplicable,
        &base,
        &grown.entry(KEY),
        &grown.entry_with(KEY, "  append_only: yes\n"),
    );
}

#[test]
fn a_withheld_tick_needs_its_reason_too() {
    let assessment = assess(&Repo::launchers(), &bumped(&Repo::launchers()));
    let mut answers = Answers::default();
    let open = assessment
        .ids(State::Reviewer)
        .into_iter()
        .filter(|id| *id != "reasons");
    answers
        .notes
        .extend(open.map(|id| (id.to_owned(), "Not yet.".to_owned())));
    assert!(assessment.is_ticked(assessment.get("reasons"), &answers));
    answers.confirmations.insert("models".into(), false);
    assert!(!assessment.is_ticked(assessment.get("reasons"), &answers));
}

#[test]
fn reviewing_every_key_does_not_change_the_sign_off() {
    let base = Repo::recipes()
        .edit(today::AGG, "method: mtp", "method: oracle")
        .edit(today::MASTER, "image: lmsysorg/", "image: vendor/");
    let head = base.entry(recipes::KEY);
    let whole = review_with(
        &base,
        &head,
        Options {
            all: true,
            ..options()
        },
    )
    .assessment;
    assert_eq!(
        whole.ids(State::Holds),
        assess(&base, &head).ids(State::Holds)
    );
    whole.assert_item("acceptance", State::Holds, "golden");
}

#[test]
fn a_doubt_without_a_place_is_said_once() {
    let base = Repo::recipes();
    let assessment = assess(
        &base,
        &base
            .edit(today::AGG, "method: mtp", "method: oracle")
            .entry(today::AGG_KEY),
    );
    assessment.assert_item("acceptance", State::Reviewer, "new to sweepcheck");
    assert_eq!(assessment.get("acceptance").evidence, []);
}

#[test]
fn a_files_name_cannot_leave_its_code_span_or_turn_the_text_round() {
    let base = Repo::launchers();
    let name = "benchmarks/a` @everyone `\u{202e}b.sh";
    let head = base
        .edit(AMD, "conc-start: 8", "conc-start: 4")
        .entry_with(KEY, "  append-only: true\n")
        .write(name, "true\n");
    let draft = assess(&base, &head).draft(&Answers::default()).unwrap();
    let named: Vec<&str> = draft
        .lines()
        .filter(|line| line.contains("@everyone"))
        .collect();
    assert_eq!(named.len(), 2, "{draft}");
    for line in named {
        assert!(
            line.split('`')
                .step_by(2)
                .all(|outside| !outside.contains('@')),
            "{line}"
        );
    }
    assert!(!draft.contains('\u{202e}'));
}
