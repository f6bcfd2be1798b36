//! Which keys an edit of a shared file reaches.

use crate::overview::{FileReach, FileRole};
use crate::testing::{Repo, review};
use crate::{Report, Severity};

const LIBRARY: &str = "benchmarks/benchmark_lib.sh";
const H200: &str = "runners/launch_h200-lab.sh";
const PLAIN_SCRIPT: &str = "benchmarks/single_node/heron_fp8_h200.sh";
const PLAIN: &str = "heron-fp8-h200-sglang";
const MTP: &str = "heron-fp8-h200-sglang-mtp";
const AMD: &str = "heron-fp8-mi355x-vllm";
const AGENTIC: &str = "osprey-fp4-b300-sglang-agentic";

fn reach<'a>(report: &'a Report, path: &str) -> &'a FileReach {
    report.reach.iter().find(|file| file.path == path).unwrap()
}

/// The keys that a file's edit alters, of which it is checked that it leaves no key in doubt.
fn altered(base: &Repo, head: &Repo, path: &str) -> Vec<String> {
    let report = review(base, head);
    assert_eq!(reach(&report, path).may_alter, [""; 0]);
    reach(&report, path).alters.clone()
}

#[test]
fn a_branch_of_a_launcher_reaches_only_the_keys_that_take_it() {
    let base = Repo::launchers();
    let head = base.edit(
        H200,
        "srun ",
        "if [[ $SPEC_DECODING == mtp ]]; then\n    export DRAFTS=1\nfi\nsrun ",
    );
    let report = review(&base, &head);
    assert_eq!(report.only("changelog-entry-missing").config_keys, [MTP]);
    assert_eq!(report.keys.len(), 1);
    assert_eq!(
        altered(&base, &base.edit(H200, "PORT=8888", "PORT=9999"), H200),
        [PLAIN, MTP]
    );
}

#[test]
fn what_a_launcher_does_after_its_hand_off_counts_and_so_does_a_comment_that_cuts_a_command() {
    let base = Repo::launchers();
    assert_eq!(
        altered(&base, &base.append(H200, "cp results.json ..\n"), H200),
        [PLAIN, MTP]
    );
    assert_eq!(
        altered(
            &base,
            &base.edit(H200, "    --export", "    # All of it.\n    --export"),
            H200
        ),
        [PLAIN, MTP]
    );
    assert_eq!(
        altered(&base, &base.append(H200, "# The end.\n"), H200),
        [""; 0]
    );
}

#[test]
fn an_edit_of_the_library_reaches_the_jobs_that_run_it() {
    let base = Repo::launchers();
    let edited = |from, to| altered(&base, &base.edit(LIBRARY, from, to), LIBRARY);
    assert_eq!(edited("--benchmark-duration", "--duration"), [AGENTIC]);
    assert_eq!(
        edited(
            "    local options=()",
            "    local options=()\n    if (( CONC == 48 )); then sync; fi"
        ),
        [AMD]
    );
    assert_eq!(edited("gsm8k", "gpqa"), [AMD, PLAIN, MTP]);
    assert_eq!(
        edited(
            "run_eval() {",
            "unused() {\n    sync\n}\n\n# Scores.\nrun_eval() {"
        ),
        [""; 0]
    );
}

#[test]
fn a_condition_that_only_the_runner_decides_counts_when_it_is_edited() {
    let guard = "if (( $(nproc) > 8 )); then\n    sync\nfi\nsrun ";
    let base = Repo::launchers().edit(H200, "srun ", guard);
    assert_eq!(
        altered(&base, &base.edit(H200, "> 8", "> 16"), H200),
        [PLAIN, MTP]
    );
}

#[test]
fn a_scripts_name_does_not_say_whose_it_is() {
    let wrapper = "bash \"$(dirname \"$0\")/heron_fp8_h200.sh\"\n";
    let base = Repo::launchers().write("benchmarks/single_node/osprey_fp4_b300.sh", wrapper);
    assert_eq!(
        altered(&base, &base.edit(PLAIN_SCRIPT, "0.85", "0.9"), PLAIN_SCRIPT),
        [PLAIN, AGENTIC]
    );
}

#[test]
fn of_two_helpers_with_one_name_the_one_in_the_named_folder_is_meant() {
    let [used, other] = ["benchmarks/jobs/submit.sh", "benchmarks/other/submit.sh"];
    let base = Repo::launchers()
        .append(
            PLAIN_SCRIPT,
            "cd /workspace/benchmarks/jobs\nbash ./submit.sh\n",
        )
        .write(used, "sync\n")
        .write(other, "sync\n");
    let report = review(
        &base,
        &base.append(used, "sleep 1\n").append(other, "sleep 1\n"),
    );
    assert_eq!(reach(&report, used).alters, [PLAIN]);
    assert_eq!(reach(&report, other).role, FileRole::Unused);
}

#[test]
fn keys_that_could_not_be_followed_are_told_apart_in_one_note() {
    let [client, module] = [
        "utils/bench_serving/benchmark_serving.py",
        "utils/bench_serving/requests.py",
    ];
    let base = Repo::launchers()
        .write(client, "pass\n")
        .write(module, "pass\n");
    let head =
        base.append(module, "TIMEOUT = 1\n")
            .edit(LIBRARY, "--benchmark-duration", "--duration");
    let report = review(&base, &head);
    assert_eq!(reach(&report, module).may_alter, [AMD, PLAIN, MTP]);
    let unfollowed: Vec<&str> = report
        .keys
        .iter()
        .filter(|key| key.unfollowed)
        .map(|key| &*key.config_key)
        .collect();
    assert_eq!(unfollowed, [AMD, PLAIN, MTP]);

    let note = report.only("changelog-entry-missing");
    assert_eq!((note.severity, note.config_keys.len()), (Severity::Note, 4));
    let (certain, doubtful) = note.message.split_once("; ").unwrap();
    assert!(
        certain.contains(AGENTIC) && !certain.contains(AMD) && doubtful.contains(AMD),
        "{}",
        note.message
    );
}

#[test]
fn the_sweeps_workflow_may_alter_every_key() {
    let workflow = ".github/workflows/run-sweep.yml";
    let base = Repo::launchers();
    assert_eq!(
        reach(
            &review(&base, &base.append(workflow, "env:\n  RETRIES: 2\n")),
            workflow
        )
        .may_alter
        .len(),
        5
    );
    assert_eq!(
        review(&base, &base.append(workflow, "# A remark.\n")).keys,
        []
    );
}

#[test]
fn every_changed_file_is_accounted_for() {
    let base = Repo::launchers();
    let head = base
        .write("utils/process_result.py", "pass\n")
        .write(
            "golden_al_distribution/kite_mtp.yaml",
            "kite:\n  thinking_on: {1: 1.5}\n",
        )
        .append("MODELS.md", "More.\n")
        .edit(PLAIN_SCRIPT, "0.85", "0.9")
        .entry(PLAIN);
    let report = review(&base, &head);
    let roles: Vec<FileRole> = report.reach.iter().map(|file| file.role).collect();
    use FileRole::*;
    assert_eq!(roles, [Documentation, Target, Unused, Config, NotExamined]);
    assert!(
        report
            .not_checked
            .iter()
            .any(|line| line.what.contains("`utils/process_result.py`"))
    );
}

#[test]
fn a_golden_value_reaches_the_jobs_that_draft_that_many_tokens() {
    let curve = "golden_al_distribution/osprey_mtp.yaml";
    let drafts = "sglang.launch_server --speculative-algorithm NEXTN --speculative-num-steps 3";
    let base = Repo::launchers()
        .write(curve, "osprey:\n  thinking_on:\n    2: 2.5\n    3: 3.1\n")
        .edit(
            "benchmarks/single_node/osprey_fp4_b300.sh",
            "sglang.launch_server",
            drafts,
        )
        .edit(
            "configs/nvidia-master.yaml",
            "kv-offloading: none",
            "spec-decoding: mtp, kv-offloading: none",
        );
    assert_eq!(
        altered(&base, &base.edit(curve, "3.1", "3.2"), curve),
        [AGENTIC]
    );
    assert_eq!(
        altered(&base, &base.edit(curve, "2.5", "2.6"), curve),
        [""; 0]
    );
}

#[test]
fn a_script_that_is_run_through_an_unknown_name_may_alter_its_key() {
    let helper = "benchmarks/jobs/as_group.sh";
    let base = Repo::launchers()
        .append(
            PLAIN_SCRIPT,
            "wrapper=$(which_one jobs/as_group.sh:wrapped)\necho \"$wrapper\"\n",
        )
        .write(helper, "sync\n");
    assert_eq!(
        reach(&review(&base, &base.append(helper, "sleep 1\n")), helper).may_alter,
        [PLAIN]
    );
}

#[test]
fn a_recipe_whose_row_stops_short_of_it_is_not_called_unused() {
    let recipe = "benchmarks/multi_node/srt-slurm-recipes/sglang/heron-1p2d.yaml";
    let base = Repo::launchers().remove("runners/launch_gb200-rack.sh");
    assert_eq!(
        reach(&review(&base, &base.append(recipe, "slurm: {}\n")), recipe).role,
        FileRole::NotExamined
    );
}

/// Only the plain key's script calls `tune`, by way of `call`, and only at one concurrency.
fn with_a_function_called(call: &str) -> Repo {
    Repo::launchers()
        .append(
            LIBRARY,
            "prepare() {\n    late_tune\n}\nlate_tune() {\n    export LEVEL=1\n}\n",
        )
        .append(
            PLAIN_SCRIPT,
            &format!("if [[ $CONC -ge 16 ]]; then\n    {call}\nfi\n"),
        )
}

#[test]
fn an_edited_function_is_found_in_a_later_job_however_it_is_called() {
    for call in [
        "late_tune",
        "prepare",
        "step=prepare; $step",
        "kind=tune; late_$kind",
        "kind=late; \"${kind}\"_tune",
    ] {
        let base = with_a_function_called(call);
        let head = base.edit(LIBRARY, "LEVEL=1", "LEVEL=2");
        assert_eq!(altered(&base, &head, LIBRARY), [PLAIN], "{call}");
    }
}

#[test]
fn a_removed_function_and_code_between_functions_are_found_in_a_later_job() {
    let base = with_a_function_called("prepare");
    let removed = base.edit(LIBRARY, "late_tune() {\n    export LEVEL=1\n}\n", "");
    assert_eq!(altered(&base, &removed, LIBRARY), [PLAIN]);

    let condition = "if [[ $CONC -ge 16 && $FRAMEWORK == vllm ]]; then\n    export LEVEL=3\nfi\n";
    assert_eq!(
        altered(&base, &base.append(LIBRARY, condition), LIBRARY),
        [AMD]
    );
}
