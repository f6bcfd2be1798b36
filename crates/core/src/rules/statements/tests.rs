//! Each statement of `verified`, made false in a way that is easy to miss. Those about acceptance
//! lengths are with their rule.

use crate::Report;
use crate::rules::policy::testing::{self as recipes, set};
use crate::rules::target::fixtures::{launchers, today};
use crate::testing::{LINK, Repo, options, review, review_behind};

const AMD: &str = "configs/amd-master.yaml";
const VLLM_KEY: &str = "heron-fp8-mi355x-vllm";
const VLLM: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";
const AGREE: &str = "agree with what";

fn says(report: &Report, words: &str) -> bool {
    report.verified.iter().any(|line| line.contains(words))
}

/// The statement is made of the first head, and not of the second, whose review is given.
#[track_caller]
fn goes(words: &str, base: &Repo, sound: &Repo, falsified: &Repo) -> Report {
    let before = review(base, sound);
    assert!(
        says(&before, words),
        "{:#?} {:#?}",
        before.verified,
        before.not_checked
    );
    let after = review(base, falsified);
    assert!(!says(&after, words), "{:#?}", after.verified);
    after
}

#[test]
fn a_scenario_that_cannot_be_expanded_is_part_of_the_key() {
    let base = Repo::launchers();
    let sound = base.entry(VLLM_KEY);
    let more = sound.append(AMD, "    speech-to-text:\n    - clips: 4\n");
    for words in ["whole curve", "every job of", AGREE] {
        goes(words, &base, &sound, &more);
    }
}

#[test]
fn an_entry_for_evals_reruns_no_curve() {
    let base = Repo::launchers();
    goes(
        "whole curve",
        &base,
        &base.entry(VLLM_KEY),
        &base.entry_with(VLLM_KEY, "  evals-only: true\n"),
    );
}

#[test]
fn one_good_link_does_not_speak_for_another_entry() {
    let base = Repo::launchers();
    let sound = base.entry(VLLM_KEY).entry(launchers::H200_KEY);
    goes(
        "link is one",
        &base,
        &sound,
        &sound.edit("perf-changelog.yaml", LINK, "TBD"),
    );
}

#[test]
fn a_point_is_not_kept_when_a_field_above_it_changes() {
    let base = Repo::launchers();
    let sound = base
        .edit(AMD, "conc-start: 8", "conc-start: 4")
        .entry_with(VLLM_KEY, "  append-only: true\n");
    goes(
        "keeps every old point",
        &base,
        &sound,
        &sound.edit(AMD, "Heron-FP8", "Heron-FP8-v2"),
    );
}

#[test]
fn a_label_can_have_left_the_base_branch() {
    let base = Repo::launchers();
    let head = base.entry(VLLM_KEY);
    let tip = base.edit("configs/runners.yaml", "  mi355x:", "  mi355x-lab:");
    assert!(says(&review(&base, &head), "for the label `mi355x`"));
    let report = review_behind(&base, &head, &tip, options());
    assert!(!says(&report, "for the label"));
    assert!(
        report
            .not_checked
            .iter()
            .any(|line| line.why.contains("since removed"))
    );
}

#[test]
fn a_launcher_can_send_evals_to_a_script_that_is_not_there() {
    let base = Repo::launchers();
    let sound = base.entry(VLLM_KEY);
    let astray = "\n[[ $EVAL_ONLY == true ]] && PRECISION=none\n";
    goes(
        "every job of",
        &base,
        &sound,
        &sound.edit("runners/launch_mi355x-lab.sh", "\n", astray),
    );
}

#[test]
fn an_evals_own_variant_can_have_another_topology() {
    let base = Repo::recipes();
    let sound = base.entry(today::DISAGG_KEY);
    let narrow = sound.edit(
        today::DISAGG,
        "context-length: 16384",
        "expert-parallel-size: 8",
    );
    let report = goes(AGREE, &base, &sound, &narrow);
    assert!(
        report
            .only("parallelism-mismatch")
            .message
            .ends_with("the eval scores another topology")
    );
}

#[test]
fn a_script_can_change_its_topology_for_evals() {
    let base = Repo::launchers();
    let sound = base.entry(VLLM_KEY);
    goes(
        AGREE,
        &base,
        &sound,
        &sound.edit(
            VLLM,
            "vllm serve",
            "[[ $EVAL_ONLY == true ]] && TP=2\nvllm serve",
        ),
    );
}

#[test]
fn a_difference_that_is_let_pass_is_no_agreement() {
    let base = Repo::launchers();
    let sound = base.entry(VLLM_KEY);
    let split = sound.edit(VLLM, "\"$TP\"", "1 --prefill-context-parallel-size 2");
    goes(AGREE, &base, &sound, &split).assert_quiet("parallelism-mismatch");
}

#[test]
fn a_mismatch_points_at_the_setting_that_changed() {
    let base = Repo::recipes();
    let head = base
        .edit(today::AGG, "max-num-seqs: 32", "data-parallel-size: 2")
        .entry(today::AGG_KEY);
    let report = review(&base, &head);
    let lines: Vec<u32> = report
        .only("parallelism-mismatch")
        .related
        .iter()
        .map(|trace| trace.place.line)
        .collect();
    assert_eq!(lines, [head.line_of(today::AGG, "data-parallel-size")]);
}

#[test]
fn the_template_can_be_dropped_at_the_highest_concurrency_alone() {
    let base = Repo::launchers();
    let sound = base.entry(launchers::MTP_KEY);
    let gated = sound.edit(
        launchers::MTP,
        "--use-chat-template",
        "$([[ $CONC -lt 32 ]] && echo --use-chat-template)",
    );
    goes("applies the chat template", &base, &sound, &gated);
}

#[test]
fn python_that_only_mentions_the_chat_endpoint_does_not_use_it() {
    let key = today::B200_KEY;
    let with = |source: &str| {
        let base = Repo::recipes()
            .write(
                "inferencex-e2e/benchmarks/srt_agentic.sh",
                "python3 -m infx.bench agentic\n",
            )
            .write("inferencex-e2e/infx/bench/agentic/replay.py", source);
        says(&review(&base, &base.entry(key)), "goes through")
    };
    assert!(with(
        "args = [\n    \"--endpoint\",\n    \"/v1/chat/completions\",\n]\n"
    ));
    assert!(!with(
        "# \"--endpoint\", \"/v1/chat/completions\"\nargs = [\"--endpoint\", \"/v1/completions\"]\n"
    ));
    assert!(!with("OLD = \"/v1/chat/completions\"\n"));
}

#[test]
fn the_launcher_turns_the_template_on_only_while_its_code_is_what_we_mirror() {
    let base = Repo::recipes().edit(
        today::H200,
        "args:",
        "args:\n        speculative-algorithm: EAGLE",
    );
    let labelled = base.edit(
        today::MASTER,
        "tp: 4, conc",
        "tp: 4, spec-decoding: mtp, conc",
    );
    let sound = labelled
        .edit(
            today::MASTER,
            "tp: 8, ep: 8",
            "tp: 8, spec-decoding: mtp, ep: 8",
        )
        .entry(today::H200_KEY);
    let base = Repo::recipes();
    goes(
        "told by the launcher",
        &base,
        &sound,
        &sound.write("inferencex-e2e/infx/srt_slurm/single_node.py", "pass\n"),
    );
}

#[test]
fn a_recipe_that_turns_the_template_on_can_turn_it_off_again_further_down() {
    let base = Repo::launchers()
        .edit(
            launchers::DISAGG,
            "0.85",
            "0.85\n      speculative-algorithm: NEXTN",
        )
        .edit(
            launchers::MASTER,
            "- conc-list: [8, 32, 96]",
            "- spec-decoding: mtp\n        conc-list: [8, 32, 96]",
        );
    let sound = base
        .append(launchers::DISAGG, "  use_chat_template: true\n")
        .entry(launchers::DISAGG_KEY);
    goes(
        "told by its recipe",
        &base,
        &sound,
        &sound.append(launchers::DISAGG, "  use_chat_template: false\n"),
    );
}

#[test]
fn a_recipe_can_run_a_file_on_the_cluster_in_place_of_the_image() {
    let base = Repo::launchers();
    let sound = base.entry(launchers::DISAGG_KEY);
    let file = sound.edit(
        launchers::DISAGG,
        "lmsysorg/sglang:v0.5.7-cu130-runtime",
        "/images/fork.sqsh",
    );
    goes("upstream image", &base, &sound, &file);
}

#[test]
fn a_key_without_points_runs_nothing() {
    let vendor = "\nheron-new:\n  image: a/b:v1\n  model: a/b\n  model-prefix: heron\n  runner: mi355x\n  precision: fp8\n  \
        framework: trt\n  multinode: false\n  scenarios: {}\n";
    let adding = |base: &Repo| {
        says(
            &review(base, &base.append(launchers::MASTER, vendor)),
            "already runs",
        )
    };
    assert!(adding(&Repo::launchers()));
    assert!(!adding(&Repo::launchers().edit(
        AMD,
        "- { tp: 4, conc-start: 8, conc-end: 48 }",
        "  []"
    )));
}

#[test]
fn an_eval_can_quantize_its_all_reduce() {
    let base = Repo::launchers()
        .append(
            "docs/PR_REVIEW_CHECKLIST.md",
            "Set ROCM_QUICK_REDUCE_QUANTIZATION=NONE.\n",
        )
        .edit(AMD, "framework: vllm", "framework: sglang");
    let starting = |test: &str| {
        let start = format!(
            "{test} export ROCM_QUICK_REDUCE_QUANTIZATION=NONE\npython3 -m sglang.launch_server"
        );
        base.edit(VLLM, "vllm serve", &start).entry(VLLM_KEY)
    };
    goes(
        "every worker of",
        &base,
        &starting(""),
        &starting("[[ $EVAL_ONLY == true ]] ||"),
    );
}

#[test]
fn a_nested_stream_interval_counts_too() {
    let base = Repo::recipes();
    let sound = set(&base, "args", "stream-interval: 5").entry(recipes::KEY);
    goes(
        "stream interval",
        &base,
        &sound,
        &set(&sound, "args", "engine: { stream_interval: 100 }"),
    );
}

#[test]
fn a_waiver_is_never_said_to_hold() {
    let base = Repo::launchers();
    let waiver = "Why this patch? No upstream PR will remove it.\n";
    let report = review(
        &base,
        &base
            .append(VLLM, "git apply a.diff\n")
            .write("docs/waiver/42.md", waiver)
            .entry(VLLM_KEY),
    );
    assert!(!says(&report, "waive"));
    assert!(
        report
            .not_checked
            .iter()
            .any(|line| line.what.contains("docs/waiver/42.md"))
    );
}

#[test]
fn what_holds_of_many_keys_is_folded() {
    let base = Repo::launchers();
    let report = review(&base, &base.entry("*"));
    assert!(
        says(&report, "for all 5 keys, every job reaches"),
        "{:#?}",
        report.verified
    );
    assert!(report.verified.len() <= 8, "{:#?}", report.verified);
}
