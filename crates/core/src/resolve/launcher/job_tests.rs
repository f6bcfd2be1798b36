//! Tests of what a job runs beyond its first script: on other nodes, and as a recipe's benchmark.

use std::rc::Rc;

use crate::resolve::RoleKind;
use crate::testing::{Repo, resolve, review};
use crate::{Effective, Setting, Severity};

const KEY: &str = "heron-fp4-gb200-dynamo-sglang";
const MASTER: &str = "configs/nvidia-master.yaml";
const LAUNCHER: &str = "runners/launch_gb200-rack.sh";
const RECIPE: &str = "benchmarks/multi_node/srt-slurm-recipes/sglang/heron-1p2d.yaml";
const JOB: &str = "benchmarks/multi_node/job.slurm";
const SERVER: &str = "benchmarks/multi_node/server.sh";
const MODELS: &str = "benchmarks/multi_node/models.yaml";
const CLIENT: &str = "benchmarks/multi_node/replay.sh";

const JOB_TEXT: &str = r#"
options=(
    -e RANK=\$SLURM_PROCID
    -e MODEL_PREFIX
    -e CHUNK=512
)
srun bash -c "docker run ${options[*]} -v $GITHUB_WORKSPACE:/w $IMAGE /w/benchmarks/multi_node/server.sh"
"#;

const SERVER_TEXT: &str = r#"
eval "$(python3 -c "
import os, yaml
with open('$(dirname "$0")/models.yaml') as file:
    model = yaml.safe_load(file)['$MODEL_PREFIX']
print(f'FLAGS=\"{model.get(\"flags\", \"\")}\"')
print(f'SHARE={model.get(\"share\", 0.8)}')
print('SIZE=' + str(eval(model['size'], {'CHUNK': int(os.environ['CHUNK'])})))
")"
serve="python3 -m sglang.launch_server --host $(hostname) $FLAGS --mem-fraction-static $SHARE"
if [[ $RANK == 0 ]]; then
    bash -c "$serve --disaggregation-mode prefill --chunked-prefill-size $SIZE" &
    python3 -m sglang_router.launch_router --policy random &
else
    bash -c "$serve --disaggregation-mode decode --node-rank $RANK"
fi
"#;

/// The key, served on three nodes by scripts.
fn on_nodes() -> Repo {
    Repo::launchers()
        .write(LAUNCHER, "bash benchmarks/multi_node/heron.sh\n")
        .write(
            "benchmarks/multi_node/heron.sh",
            &format!("id=$(sbatch -N 3 -n 3 {JOB})\n"),
        )
        .write(JOB, JOB_TEXT)
        .write(SERVER, SERVER_TEXT)
        .write(
            MODELS,
            "heron:\n  flags: --page-size 64\n  share: 0.75\n  size: CHUNK * 4\n",
        )
}

/// The key, with a script of the repository as its recipe's benchmark.
fn with_client() -> Repo {
    let benchmark =
        format!("type: custom\n  command: bash /infmax-workspace/{CLIENT}\n  env:\n    LANES: 2");
    let script = "source /infmax-workspace/benchmarks/benchmark_lib.sh\ncheck_env_vars MODEL MODEL_PATH LANES\n";
    Repo::launchers()
        .edit(RECIPE, "type: sa-bench", &benchmark)
        .write(CLIENT, script)
}

fn effective(repo: &Repo, key: &str) -> Rc<Effective> {
    resolve(repo, key)
        .resolutions
        .remove(0)
        .effective
        .remove(0)
        .effective
}

fn arg(repo: &Repo, role: RoleKind, name: &str) -> Setting {
    effective(repo, KEY)
        .role(role)
        .unwrap()
        .arg(&[name])
        .unwrap()
        .clone()
}

#[test]
fn servers_on_other_nodes_have_their_values_and_places() {
    let repo = on_nodes();
    for (role, name, value, file, written) in [
        (RoleKind::Decode, "page-size", "64", MODELS, "flags"),
        (
            RoleKind::Decode,
            "mem-fraction-static",
            "0.75",
            MODELS,
            "share",
        ),
        (
            RoleKind::Prefill,
            "chunked-prefill-size",
            "2048",
            MODELS,
            "size: CHUNK",
        ),
        (
            RoleKind::Decode,
            "disaggregation-mode",
            "decode",
            SERVER,
            "mode decode",
        ),
        (RoleKind::Router, "policy", "random", SERVER, "--policy"),
    ] {
        let setting = arg(&repo, role, name);
        assert_eq!(setting.known(), Some(value), "{name}");
        assert_eq!(
            (&*setting.place.path, setting.place.line),
            (file, repo.line_of(file, written)),
            "{name}"
        );
    }
    let effective = effective(&repo, KEY);
    assert_eq!(
        effective
            .decoder()
            .unwrap()
            .var("CHUNK")
            .unwrap()
            .place
            .line,
        repo.line_of(JOB, "CHUNK")
    );
    assert!(effective.shows_servers());
}

#[test]
fn what_depends_on_the_node_is_uncertain() {
    let repo = on_nodes();
    assert!(!arg(&repo, RoleKind::Decode, "host").certain);
    let rank = arg(&repo, RoleKind::Decode, "node-rank");
    assert_eq!((rank.value.as_str(), rank.certain), ("1 or 2", false));
}

#[test]
fn python_that_is_not_understood_leaves_a_gap() {
    let repo = on_nodes().edit(SERVER, "import os, yaml", "import os, yaml, socket");
    assert!(!effective(&repo, KEY).shows_servers());
    assert!(!arg(&repo, RoleKind::Decode, "mem-fraction-static").certain);
}

#[test]
fn an_edit_of_the_models_file_reaches_the_key() {
    let base = on_nodes();
    let report = review(&base, &base.edit(MODELS, "0.75", "0.7"));
    assert_eq!(
        report
            .keys
            .iter()
            .map(|key| key.config_key.as_str())
            .collect::<Vec<_>>(),
        [KEY]
    );
}

#[test]
fn a_size_that_awk_tests_is_given_only_where_the_test_holds() {
    let choice = "size=0; (( CONC == 8 )) && size=270\n\
        if awk -v s=$size 'BEGIN { exit !(s > 0) }'; then cache=\"--hicache-size $size\"; fi\n\
        python3 -m sglang.launch_server $cache";
    let repo = Repo::launchers().edit(
        "benchmarks/single_node/heron_fp8_h200.sh",
        "python3 -m sglang.launch_server",
        choice,
    );
    let mut given = Vec::new();
    for group in resolve(&repo, "heron-fp8-h200-sglang")
        .resolutions
        .remove(0)
        .effective
    {
        if let Some(size) = group.effective.decoder().unwrap().arg(&["hicache-size"]) {
            assert_eq!(size.known(), Some("270"));
            given.extend(group.rows.iter().map(|row| row["conc"].clone()));
        }
    }
    assert_eq!(given, [8, 8]);
}

#[test]
fn neither_of_two_alternatives_is_shown_as_the_value() {
    let serve = "python3 -m sglang.launch_server --page-size";
    let script = format!("if probe; then {serve} 1; else {serve} 64; fi\n");
    let repo = Repo::launchers().write("benchmarks/single_node/heron_fp8_h200.sh", &script);
    let effective = effective(&repo, "heron-fp8-h200-sglang");
    let size = effective.decoder().unwrap().arg(&["page-size"]).unwrap();
    assert_eq!((size.value.as_str(), size.certain), ("1 or 64", false));
}

#[test]
fn json_text_in_a_recipe_is_split_into_fields_that_know_their_option() {
    let repo = Repo::launchers().edit(
        RECIPE,
        "mem-fraction-static: 0.85",
        r#"extra_config: '{"io": {"threads": 8}}'"#,
    );
    assert_eq!(
        arg(&repo, RoleKind::Decode, "extra_config.io.threads").known(),
        Some("8")
    );
    assert_eq!(
        arg(&repo, RoleKind::Decode, "extra_config.io.threads").option(),
        Some("extra_config")
    );
    let repo = on_nodes().edit(SERVER, "--policy random", r#"--extra='{"a": 1}'"#);
    assert_eq!(
        arg(&repo, RoleKind::Router, "extra.a").option(),
        Some("--extra")
    );
}

#[test]
fn a_workers_gpus_are_its_recipes_or_else_cover_its_expert_ranks() {
    let gpus = |head: Repo| {
        let report = review(&Repo::launchers(), &head.entry(KEY));
        assert_eq!(report.jobs[0].gpus, report.keys[0].points[0].gpus);
        report.jobs[0].gpus
    };
    let experts = Repo::launchers().edit(
        MASTER,
        "tp: 4\n          ep: 1\n          dp-attn: false\n          add",
        "tp: 1\n          ep: 4\n          dp-attn: true\n          add",
    );
    assert_eq!(gpus(experts.clone()), 12);
    assert_eq!(
        gpus(experts.edit(
            RECIPE,
            "prefill_workers: 1",
            "prefill_workers: 1\n  gpus_per_prefill: 8"
        )),
        16
    );
}

#[test]
fn a_benchmark_that_demands_what_nothing_sets_is_reported() {
    const RULE: &str = "shell-undefined-variable";
    let base = with_client();
    review(&base, &base.append(CLIENT, "check_env_vars CONC_LIST\n")).assert_quiet(RULE);
    for (name, severity) in [
        ("FRONTEND", Severity::Error),
        ("SRT_FRONTEND_HOST", Severity::Warning),
    ] {
        let report = review(
            &base,
            &base.append(CLIENT, &format!("check_env_vars {name}\n")),
        );
        let finding = report.only(RULE);
        assert_eq!(
            (finding.severity, &*finding.place.path, finding.place.line),
            (severity, CLIENT, 3)
        );
        assert_eq!(finding.config_keys, [KEY]);
    }
}

#[test]
fn a_benchmark_that_is_missing_is_reported() {
    let base = with_client();
    for head in [
        base.edit(RECIPE, "replay.sh", "replays.sh"),
        base.remove(CLIENT),
    ] {
        let report = review(&base, &head);
        let finding = report.only("target-missing");
        assert_eq!(
            (&*finding.place.path, finding.place.line),
            (RECIPE, head.line_of(RECIPE, "command:"))
        );
    }
    review(&base, &base.edit(RECIPE, "/infmax-workspace/", "/opt/")).assert_quiet("target-missing");
}

#[test]
fn a_run_is_not_taken_over_from_a_revision_whose_files_it_finds_otherwise() {
    const SCRIPT: &str = "benchmarks/single_node/heron_fp8_h200.sh";
    const EXTRA: &str = "benchmarks/extra/size";
    for (reads, before, after) in [
        ("source benchmarks/extra/size", Some("SIZE=1"), "SIZE=2"),
        ("SIZE=1; [[ -f benchmarks/extra/size ]] && SIZE=2", None, ""),
        (
            "SIZE=0; for _ in benchmarks/extra/*; do SIZE=$((SIZE + 1)); done",
            None,
            "",
        ),
    ] {
        let mut base = Repo::launchers().write("benchmarks/extra/other", "").edit(
            SCRIPT,
            "check_env_vars",
            &format!("{reads}\nexport SIZE\ncheck_env_vars"),
        );
        if let Some(text) = before {
            base = base.write(EXTRA, text);
        }
        let head = base.write(EXTRA, after).entry("heron-fp8-h200-sglang");
        let report = review(&base, &head);
        let changes = &report.resolutions[0].effective[0].changes;
        let values: Vec<_> = changes
            .iter()
            .map(|change| (change.before.as_deref(), change.after.as_deref()))
            .collect();
        assert_eq!(values, [(Some("1"), Some("2"))], "{reads}");
    }
}

#[test]
fn a_job_is_not_taken_over_from_a_revision_that_gives_it_other_variables() {
    const SINGLE_NODE: &str = "heron-fp8-h200-sglang";
    const SWEEP: &str = ".github/workflows/run-sweep.yml";
    const TEMPLATE: &str = ".github/workflows/benchmark-tmpl.yml";
    let base = Repo::launchers();
    for (path, value) in [
        (SWEEP, "${{ matrix.config.model }}"),
        (TEMPLATE, "${{ inputs.model }}"),
        (MASTER, "example-org/Heron-FP8"),
    ] {
        let head = base.edit(path, value, "other/Model");
        let report = review(&base, &head.entry(SINGLE_NODE));
        let mut resolutions = report.resolutions.iter();
        let resolution = resolutions.find(|found| found.config_key == SINGLE_NODE);
        let changes = &resolution.unwrap().effective[0].changes;
        let model = changes.iter().find(|change| change.name == "model-path");
        assert_eq!(
            model.map(|change| (change.before.as_deref(), change.after.as_deref())),
            Some((Some("example-org/Heron-FP8"), Some("other/Model"))),
            "{path}"
        );
    }
}
