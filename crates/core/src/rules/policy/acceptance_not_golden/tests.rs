use crate::rules::target::fixtures::{launchers, today};
use crate::testing::{Repo, review};
use crate::{Effect, Report, Severity};

const ID: &str = super::RULE.info.id;
const SGLANG: &str = "python3 -m sglang.launch_server";
const EAGLE: &str =
    "python3 -m sglang.launch_server --speculative-algorithm EAGLE --speculative-num-steps 3";
const IDENTITIES: &str = "inferencex-e2e/infx/golden_al_distribution/identities.yaml";

fn with_curves() -> Repo {
    let curve = |value| format!("osprey:\n  thinking_on:\n    3: {value}\n");
    Repo::launchers()
        .edit(
            ".github/workflows/run-sweep.yml",
            "      duration:",
            "      eval-only: ${{ matrix.config.eval-only }}\n      duration:",
        )
        .write("golden_al_distribution/osprey_mtp.yaml", &curve(3.39))
        .write("golden_al_distribution/osprey_eagle3.yaml", &curve(2.83))
        .write(
            "golden_al_distribution/osprey_eagle3_gqa.yaml",
            &curve(2.78),
        )
}

/// Makes the agentic key draft, with this way of starting its server.
fn serving(base: &Repo, framework: &str, start: &str) -> Report {
    let head = base
        .edit(
            launchers::MASTER,
            "kv-offloading: none",
            "spec-decoding: mtp, kv-offloading: none",
        )
        .edit(
            launchers::MASTER,
            "fp4\n  framework: sglang",
            &format!("fp4\n  framework: {framework}"),
        )
        .edit(launchers::AGENTIC, SGLANG, start);
    review(base, &head.entry(launchers::AGENTIC_KEY))
}

fn pinning(length: &str) -> Report {
    serving(
        &with_curves(),
        "sglang",
        &format!("[[ $EVAL_ONLY == true ]] || export SGLANG_SIMULATE_ACC_LEN={length}\n{EAGLE}"),
    )
}

fn confirms(report: &Report, text: &str) -> bool {
    report.verified.iter().any(|line| line.contains(text))
}

#[test]
fn the_golden_pin_is_confirmed() {
    let report = pinning("3.39");
    report.assert_quiet(ID);
    assert!(confirms(
        &report,
        "sglang with `mtp` at draft length 3 simulates 3.39, from the golden curve `osprey_mtp`"
    ));
}

#[test]
fn another_length_fails() {
    let report = pinning("3.97");
    assert_eq!(
        (report.only(ID).severity, report.only(ID).effect),
        (Severity::Error, Effect::Policy)
    );
    assert!(!confirms(&report, "golden"));
}

#[test]
fn an_unknown_length_is_not_checked() {
    let report = pinning("$(cat /cluster/length)");
    report.assert_quiet(ID);
    assert!(
        report
            .not_checked
            .iter()
            .any(|gap| gap.what.starts_with("the acceptance length"))
    );
}

#[test]
fn real_acceptance_fails_only_where_the_policy_is_stated() {
    let help = serving(&with_curves(), "sglang", EAGLE)
        .only(ID)
        .help
        .clone()
        .unwrap();
    assert!(help.starts_with("set `SGLANG_SIMULATE_ACC_LEN` to 3.39"));
    serving(&with_curves().without_policy(), "sglang", EAGLE).assert_quiet(ID);
}

#[test]
fn a_gap_in_the_client_does_not_hide_the_server() {
    let base = with_curves().edit(
        "benchmarks/benchmark_lib.sh",
        "aiperf profile",
        "aiperf profile $(cat /cluster/flags)",
    );
    assert!(
        serving(&base, "sglang", EAGLE)
            .only(ID)
            .message
            .contains("without simulated acceptance")
    );
}

#[test]
fn an_eval_must_not_simulate() {
    let report = serving(
        &with_curves(),
        "sglang",
        &format!("export SGLANG_SIMULATE_ACC_LEN=3.39\n{EAGLE}"),
    );
    assert_eq!(report.only(ID).effect, Effect::Result);
}

#[test]
fn a_fixed_length_run_must_not_simulate() {
    let base = with_curves();
    let head = base.edit(
        launchers::MTP,
        SGLANG,
        &format!("SGLANG_SIMULATE_ACC_LEN=3 {SGLANG}"),
    );
    assert!(
        review(&base, &head)
            .only(ID)
            .message
            .starts_with("a fixed-length run")
    );
}

#[test]
fn vllm_needs_the_synthetic_sampler() {
    let config =
        r#"{"method":"mtp","num_speculative_tokens":3,"synthetic_acceptance_length":3.39}"#;
    let start = &format!("vllm serve --speculative-config '{config}'");
    assert!(
        serving(&with_curves(), "vllm", start)
            .only(ID)
            .message
            .contains("has no effect")
    );
}

#[test]
fn trtllm_counts_one_less_and_the_drafts_name_picks_the_curve() {
    let accepting = |tokens: &str| {
        let config = "speculative_config:\n  decoding_type: Eagle3\n  max_draft_len: \
            3\n  speculative_model: example-org/Draft-GQA";
        let pin = format!(
            "[[ $EVAL_ONLY == true ]] || export TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS={tokens}"
        );
        serving(
            &with_curves(),
            "trt",
            &format!(
                "cat > extra.yml <<EOF\n{config}\nEOF\n{pin}\ntrtllm-serve --extra_llm_api_options extra.yml"
            ),
        )
    };
    assert!(confirms(
        &accepting("1.78"),
        "simulates 2.78, from the golden curve `osprey_eagle3_gqa`"
    ));
    assert_eq!(accepting("2.78").only(ID).severity, Severity::Error);
    assert_eq!(accepting("1.83").only(ID).severity, Severity::Warning);
}

#[test]
fn each_distinct_injected_length_is_confirmed() {
    let base = Repo::recipes();
    let report = review(&base, &base.entry(today::B200_KEY));
    assert!(
        confirms(&report, "draft length 3 simulates 2.87")
            && confirms(&report, "draft length 2 simulates 2.42")
    );
}

#[test]
fn a_run_without_a_cell_or_a_curve_stops_on_the_runner() {
    for (path, from, to, problem) in [
        (
            today::AGG,
            "tokens: 4",
            "tokens: 7",
            "no value for draft length 7",
        ),
        (
            today::AGG,
            "method: mtp",
            "method: dspark",
            "no golden curve is for `atlas` drafting by `dspark`",
        ),
        (
            IDENTITIES,
            ", draft_sample: probabilistic, verify: block",
            "",
            "match this run equally",
        ),
    ] {
        let report = today::edited(today::AGG_KEY, path, from, to);
        assert_eq!(report.only(ID).effect, Effect::Job);
        assert!(report.only(ID).message.contains(problem), "{problem}");
    }
}

#[test]
fn a_new_method_or_selecting_field_is_not_checked() {
    for (path, from, to) in [
        (today::AGG, "method: mtp", "method: oracle"),
        (IDENTITIES, "verify: block", "tree: wide"),
    ] {
        let report = today::edited(today::AGG_KEY, path, from, to);
        report.assert_quiet(ID);
        assert!(
            report
                .not_checked
                .iter()
                .any(|gap| gap.why.contains("new to sweepcheck"))
        );
    }
}

#[test]
fn a_method_that_an_engine_has_newly_gained_is_not_checked() {
    let drafting = "tensor-parallel-size: 8\n      speculative-algorithm: DSPARK\n      speculative-num-steps: 3";
    let base = Repo::recipes();
    let head = base
        .edit(today::MASTER, "vllm\n  router", "tokenspeed\n  router")
        .edit(today::AGG, "tensor-parallel-size: 8", drafting);
    let report = review(&base, &head);
    report.assert_quiet(ID);
    assert!(
        report
            .not_checked
            .iter()
            .any(|gap| gap.why.contains("`dspark` on tokenspeed"))
    );
}

const INJECTOR: &str = "runners/inject_synthetic_acceptance.py";
const INJECT: &str =
    "python3 \"$GITHUB_WORKSPACE/runners/inject_synthetic_acceptance.py\" \"$CONFIG_FILE\"";

/// The multi-node key is agentic, and its recipe drafts two tokens.
fn agentic_recipe() -> Repo {
    with_curves()
        .write("golden_al_distribution/heron_mtp.yaml", "heron:\n  thinking_on:\n    2: 2.27\n")
        .write(INJECTOR, "def inject():\n    if _enabled(\"EVAL_ONLY\"):\n        return 0\n")
        .edit(launchers::DISAGG, "0.85", "0.85\n      speculative-algorithm: NEXTN\n      speculative-num-steps: 2")
        .edit(
            launchers::MASTER,
            "fixed-seq-len:\n    - isl: 8192\n      osl: 1024\n      search-space:\n      - conc-list: [8, 32, 96]",
            "agentic-coding:\n    - search-space:\n      - spec-decoding: mtp\n        conc-list: [8, 32, 96]",
        )
        .edit(".github/workflows/run-sweep.yml", "multi_node['8k1k']", "multi_node['agentic']")
        .append(".github/workflows/run-sweep.yml", "      eval-only: ${{ matrix.config.eval-only }}\n")
        .edit(".github/workflows/benchmark-multinode-tmpl.yml", "\nenv:\n", "\n      eval-only: { type: boolean }\nenv:\n  EVAL_ONLY: ${{ inputs.eval-only }}\n")
}

/// The launcher runs `commands` just before it submits the recipe.
fn submitting(repo: &Repo, commands: &str) -> Repo {
    repo.edit(
        launchers::DISAGG_LAUNCHER,
        "srtctl apply",
        &format!("{commands}\nsrtctl apply"),
    )
    .entry(launchers::DISAGG_KEY)
}

fn asking(length: &str) -> Repo {
    let settings = format!(
        "- SYNTHETIC_ACCEPTANCE=true\n          - SYNTHETIC_ACCEPTANCE_LENGTH={length}\n          - \"CONFIG_FILE"
    );
    agentic_recipe().edit(launchers::MASTER, "- \"CONFIG_FILE", &settings)
}

#[test]
fn a_master_can_pin_the_length_where_the_launcher_writes_it_in() {
    let base = agentic_recipe();
    let injecting = submitting(&asking("2.49"), INJECT);
    assert!(review(&base, &injecting).only(ID).message.contains("2.49"));
    for (claim, contradictions) in [("Pin AL 2.49", 0), ("Pin AL 2.27", 1)] {
        let head = injecting.edit("perf-changelog.yaml", "Retune the server", claim);
        assert_eq!(
            review(&base, &head).of("changelog-claim-mismatch").len(),
            contradictions,
            "{claim}"
        );
    }
}

#[test]
fn a_pin_that_moves_from_the_recipe_to_the_master_is_shown_as_the_same_value() {
    let pin = "  type: sglang\n  decode_environment:\n    SGLANG_SIMULATE_ACC_LEN: '2.27'";
    let base = agentic_recipe().edit(launchers::DISAGG, "  type: sglang", pin);
    let shown = |commands: &str| {
        let report = review(&base, &submitting(&asking("2.27"), commands));
        let settings = report.resolutions[0].effective[0].clone();
        let decode = settings.effective.decoder().unwrap();
        let pin = decode
            .var("SGLANG_SIMULATE_ACC_LEN")
            .map(|pin| (pin.value.clone(), pin.certain));
        (
            pin,
            settings
                .changes
                .iter()
                .any(|change| change.name == "SGLANG_SIMULATE_ACC_LEN"),
        )
    };
    assert_eq!(shown(INJECT), (Some(("2.27".into(), true)), false));
    assert_eq!(
        shown(&format!("if probe; then {INJECT}; fi")),
        (Some(("2.27".into(), false)), false)
    );
    assert_eq!(shown("true"), (None, true));
}

#[test]
fn the_injector_counts_only_where_it_runs_for_the_benchmark() {
    let with = |commands: &str| review(&agentic_recipe(), &submitting(&asking("2.27"), commands));
    let report = with(INJECT);
    assert!(
        confirms(&report, "simulates 2.27"),
        "{:#?}",
        report.not_checked
    );
    for commands in [
        format!("# {INJECT}"),
        format!("if false; then {INJECT}; fi"),
        format!("if [[ $EVAL_ONLY == true ]]; then {INJECT}; fi"),
        format!("unused() {{ {INJECT}; }}"),
        format!("echo {INJECT}"),
    ] {
        let report = with(&commands);
        assert!(
            report
                .only(ID)
                .message
                .contains("without simulated acceptance"),
            "{commands}"
        );
        assert!(
            report
                .only(ID)
                .related
                .iter()
                .any(|trace| *trace.place.path == *launchers::MASTER)
        );
        assert!(!confirms(&report, "simulates"));
    }
    for commands in [
        format!("if probe; then {INJECT}; fi"),
        format!("export SYNTHETIC_ACCEPTANCE=false\n{INJECT}"),
        INJECT.replace("$CONFIG_FILE", "other.yaml"),
    ] {
        let report = with(&commands);
        report.assert_quiet(ID);
        assert!(!confirms(&report, "simulates"), "{commands}");
    }
}

#[test]
fn an_injector_that_does_not_spare_evals_proves_nothing() {
    let unguarded = |repo: Repo| repo.write(INJECTOR, "# if _enabled(\"EVAL_ONLY\"):\n");
    let report = review(
        &unguarded(agentic_recipe()),
        &submitting(&unguarded(asking("2.27")), INJECT),
    );
    assert!(!confirms(&report, "simulates"));
}

#[test]
fn a_recipes_own_pin_reaches_its_evals_unless_the_launcher_deletes_it() {
    let base = agentic_recipe();
    let pin = "  type: sglang\n  decode_environment:\n    SGLANG_SIMULATE_ACC_LEN: '2.27'";
    let pinned = base.edit(launchers::DISAGG, "  type: sglang", pin);
    let delete = "sed -i /SGLANG_SIMULATE_ACC_LEN/d \"$CONFIG_FILE\"";
    let kept = review(&base, &submitting(&pinned, "true"));
    assert!(kept.only(ID).message.starts_with("the eval job") && !confirms(&kept, "simulates"));
    let for_evals = format!("if [[ $EVAL_ONLY == true ]]; then {delete}; fi");
    assert!(confirms(
        &review(&base, &submitting(&pinned, &for_evals)),
        "simulates 2.27"
    ));
    assert!(!confirms(
        &review(&base, &submitting(&pinned, delete)),
        "simulates"
    ));
}

#[test]
fn a_bash_launcher_can_go_round_the_module_that_injects() {
    let base = agentic_recipe().write("infx/srt_slurm/synthetic_acceptance.py", "pass\n");
    let plain = base.entry(launchers::DISAGG_KEY);
    let wrapped = plain.edit(
        launchers::DISAGG_LAUNCHER,
        "srtctl apply -f",
        "python3 -m infx.srt_slurm.synthetic_acceptance",
    );
    assert!(confirms(
        &review(&base, &wrapped),
        "the launcher injects it"
    ));
    assert!(!confirms(&review(&base, &plain), "simulates"));
}

#[test]
fn a_cell_of_the_base_branch_says_so() {
    let report = pinning("3.97");
    let cell = report
        .only(ID)
        .related
        .iter()
        .find(|trace| trace.place.path.ends_with("osprey_mtp.yaml"))
        .unwrap();
    assert_eq!(
        cell.place.to_string(),
        "golden_al_distribution/osprey_mtp.yaml:3 at tip"
    );
    assert_eq!(report.line_at(&cell.place), None);
}

#[test]
fn a_pin_that_the_launcher_overwrites_is_a_note() {
    let report = today::edited(
        today::AGG_KEY,
        today::AGG,
        "method: mtp",
        "method: mtp\n        synthetic_acceptance_length: 4.5",
    );
    assert_eq!(report.only(ID).severity, Severity::Note);
}

#[test]
fn a_cell_that_the_change_alters_is_not_verified() {
    let curve = IDENTITIES.replace("identities", "atlas-400b__mtp__native__probabilistic-block");
    let report = today::edited(today::AGG_KEY, &curve, "4: 3.38", "4: 4.99");
    assert!(report.only(ID).message.contains("to 4.99"));
    assert!(!report.verified.iter().any(|line| line.contains("4.99")));
}

#[test]
fn a_row_cannot_pin_what_the_launcher_looks_up() {
    let worker = "gpus-per-worker: 8, tp: 8, ep: 1, dp-attn: false";
    let pinned = format!("{worker}, additional-settings: [SYNTHETIC_ACCEPTANCE_LENGTH=3.77]");
    let report = today::edited(today::AGG_KEY, today::MASTER, worker, &pinned);
    assert!(
        report
            .only(ID)
            .message
            .contains("`SYNTHETIC_ACCEPTANCE_LENGTH`")
    );
}

#[test]
fn tokenspeeds_sampled_dspark_takes_the_probabilistic_curve() {
    let drafting = |tokens: u32| {
        let args = format!(
            "tensor-parallel-size: 8\n      speculative-algorithm: DSPARK\n      speculative-num-steps: 4\n      \
             speculative-num-draft-tokens: {tokens}\n      speculative-eagle-topk: 1\n      enable-speculative-sampling: true"
        );
        let base = Repo::recipes();
        let curves = base
            .text(IDENTITIES)
            .replace("method: mtp", "method: dspark")
            .replace(", verify: block", "");
        let base = base.write(IDENTITIES, &curves);
        let head = base
            .edit(today::MASTER, "vllm\n  router", "tokenspeed\n  router")
            .edit(today::AGG, "engine: vllm", "engine: tokenspeed");
        review(
            &base,
            &head.edit(today::AGG, "tensor-parallel-size: 8", &args),
        )
    };
    assert!(
        drafting(5)
            .verified
            .iter()
            .any(|line| line.contains("probabilistic-block"))
    );
    assert!(
        drafting(4)
            .only(ID)
            .message
            .contains("speculative-num-draft-tokens")
    );
}
