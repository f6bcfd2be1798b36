use crate::testing::{Repo, Session, options, resolve, review};
use crate::{Resolution, Review, Setting, Status};

const NVIDIA: &str = "inferencex-e2e/configs/nvidia-master.yaml";
const H200: &str =
    "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/atlas/sglang/h200-fp8/8k1k.yaml";
const B200: &str =
    "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/atlas/vllm/b200-fp4-mtp/agentic.yaml";
const DISAGG: &str = "inferencex-e2e/benchmarks/multi_node/srt-slurm-recipes/atlas/sglang/gb200-fp4/8k1k/disagg.yaml";
const CURVES: &str = "inferencex-e2e/infx/golden_al_distribution";

fn variants(repo: &Repo, key: &str) -> Vec<String> {
    resolve(repo, key)
        .resolutions
        .into_iter()
        .filter_map(|resolution| resolution.variant)
        .collect()
}

fn setting<'a>(resolution: &'a Resolution, role: &str, name: &str) -> Option<&'a Setting> {
    let role = resolution.effective[0]
        .effective
        .role(role.parse().unwrap())
        .unwrap();
    role.arg(&[name]).or(role.var(name))
}

fn reached(base: &Repo, head: &Repo) -> Vec<String> {
    let mut keys: Vec<String> = review(base, head)
        .resolutions
        .into_iter()
        .map(|found| found.config_key)
        .collect();
    keys.dedup();
    keys
}

#[test]
fn each_row_takes_the_one_variant_that_fits() {
    let found = variants(&Repo::recipes(), "atlas-fp8-h200-sglang");
    assert_eq!(found.len(), 6);
    assert_eq!(
        (&*found[3], &*found[4]),
        ("zip_override_tp4[3]", "zip_override_dep8[0]")
    );
}

#[test]
fn a_glob_tells_apart_variants_that_no_argument_does() {
    let found = variants(&Repo::recipes(), "atlas-fp4-mi355x-atom");
    assert_eq!(
        (&*found[0], &*found[4]),
        ("zip_override_tp4[0]", "zip_override_tp8[1]")
    );
}

#[test]
fn every_value_is_placed_in_the_file_that_it_came_from() {
    let repo = Repo::recipes();
    let wide = &resolve(&repo, "atlas-fp4-gb200-dynamo-sglang").resolutions[2];
    let origin = |role, name| {
        let setting = setting(wide, role, name).unwrap();
        let line = repo
            .text(&setting.place.path)
            .lines()
            .nth(setting.place.line as usize - 1)
            .unwrap();
        (setting.value.as_str(), line.trim())
    };
    assert_eq!(wide.clusters, ["gb200-north"]);
    assert_eq!(
        origin("decode", "cuda-graph-max-bs"),
        ("1024", "cuda-graph-max-bs: 1024")
    );
    assert_eq!(
        origin("decode", "disaggregation-ib-device"),
        ("mlx5_0,mlx5_1", "rdma-devices: [mlx5_0, mlx5_1]")
    );
    assert_eq!(origin("client", "type"), ("custom", "type: custom"));
    assert_eq!(
        origin("recipe", "model.precision"),
        ("fp4", "precision: fp4")
    );
    assert_eq!(origin("recipe", "roles.decode.gpus").0, "16");
}

#[test]
fn a_null_in_an_override_deletes_and_a_list_replaces() {
    let repo = Repo::recipes()
        .edit(
            DISAGG,
            "cuda-graph-max-bs: 128",
            "cuda-graph-max-bs: 128\n        sizes: [1, 2]",
        )
        .edit(
            DISAGG,
            "cuda-graph-max-bs: 1024",
            "cuda-graph-max-bs:\n        sizes: [3]",
        );
    let wide = &resolve(&repo, "atlas-fp4-gb200-dynamo-sglang").resolutions[2];
    assert_eq!(setting(wide, "decode", "cuda-graph-max-bs"), None);
    assert_eq!(setting(wide, "decode", "sizes").unwrap().value, "[3]");
}

#[test]
fn an_eval_recipe_is_a_target_of_its_own() {
    let resolved = resolve(&Repo::recipes(), "atlas-fp4-gb200-dynamo-sglang");
    let evals: Vec<_> = resolved
        .resolutions
        .iter()
        .filter(|found| found.eval_only)
        .collect();
    assert_eq!(evals.len(), 1);
    assert_eq!(evals[0].variant.as_deref(), Some("override_wide_eval"));
}

#[test]
fn the_most_specific_curve_gives_the_golden_length() {
    let golden = |key, index: usize| {
        let golden = resolve(&Repo::recipes(), key).resolutions[index]
            .golden
            .clone()
            .unwrap();
        (
            golden.curve.rsplit("__").next().unwrap().to_owned(),
            golden.draft_length,
            golden.value,
        )
    };
    assert_eq!(
        golden("atlas-fp4-b200-vllm-agentic-mtp", 0),
        ("default-default".into(), 3, 2.87)
    );
    assert_eq!(
        golden("atlas-fp4-b200-vllm-agentic-mtp", 4),
        ("default-default".into(), 2, 2.42)
    );
    assert_eq!(
        golden("atlas-fp4-gb200-vllm-agentic-mtp-agg", 0),
        ("probabilistic-block".into(), 4, 3.38)
    );
}

#[test]
fn the_injected_length_is_among_the_effective_settings() {
    let resolved = resolve(&Repo::recipes(), "atlas-fp8-mi355x-sglang-agentic-mtp");
    let injected = setting(&resolved.resolutions[0], "agg", "SGLANG_SIMULATE_ACC_LEN").unwrap();
    assert_eq!(injected.value, "2.87");
    assert!(injected.place.path.starts_with(CURVES));
}

#[test]
fn a_multi_node_job_counts_its_workers_and_its_dedicated_nodes() {
    let counts = |repo: &Repo| -> Vec<_> {
        let jobs = review(
            repo,
            &repo.entry_with("atlas-fp4-gb200-dynamo-sglang", "  no-evals: true\n"),
        )
        .jobs;
        jobs.iter()
            .map(|job| job.row["node-count"].as_u64().unwrap())
            .collect()
    };
    let repo = Repo::recipes();
    assert_eq!(counts(&repo), [2, 4, 6]);
    assert_eq!(
        counts(&repo.edit(
            DISAGG,
            "type: dynamo",
            "type: dynamo\n    placement: { node: dedicated }"
        )),
        [3, 5, 7]
    );
    assert_eq!(
        counts(&repo.edit(DISAGG, "      nodes: 4\n", "      nodes:\n")),
        [2, 4, 6]
    );
}

#[test]
fn a_variant_with_another_environment_gets_an_eval_of_its_own() {
    let evals = |repo: &Repo| {
        let jobs = review(repo, &repo.entry("atlas-fp4-b200-vllm-agentic-mtp")).jobs;
        jobs.iter()
            .filter(|job| job.row.get("eval-only") == Some(&true.into()))
            .count()
    };
    let repo = Repo::recipes();
    assert_eq!(evals(&repo), 1);
    assert_eq!(
        evals(&repo.edit(
            B200,
            "[2, 8, 16]",
            "[2, 8, 16]\n      env: { EAGER: \"1\" }"
        )),
        2
    );
}

#[test]
fn a_changed_recipe_is_the_only_one_read() {
    let base = Repo::recipes();
    let head = base.edit(H200, "0.82", "0.85");
    let mut session = Session::new(&base, &head, &base, options());
    let report = session.finish(Review::check).unwrap();
    assert!(
        session
            .read
            .iter()
            .all(|path| !path.contains("srt-slurm-recipes") || path == H200)
    );
    let change = &report.resolutions[0].effective[0].changes[0];
    assert_eq!(
        (&*change.name, change.after.as_deref()),
        ("mem-fraction-static", Some("0.85"))
    );
}

#[test]
fn shared_files_reach_only_the_keys_that_use_them() {
    let base = Repo::recipes();
    let after = |path: &str, lines: &str| reached(&base, &base.append(path, lines));
    let block = "inferencex-e2e/configs/srt-recipes/fixed-sequence-multi.yaml";
    assert_eq!(
        after(block, "slurm:\n  segment: 2\n"),
        ["atlas-fp4-gb200-dynamo-sglang"]
    );
    assert_eq!(after(block, "# edited\n"), [""; 0]);
    assert_eq!(
        after(
            "inferencex-e2e/benchmarks/multi_node/srt-slurm-recipes/configs/vllm-router.sh",
            "sync\n"
        ),
        ["atlas-fp4-gb200-vllm-agentic-mtp-agg"]
    );
    let curve = format!("{CURVES}/atlas-400b__mtp__native__default-default.yaml");
    assert_eq!(reached(&base, &base.edit(&curve, "2.87", "2.9")).len(), 2);
    assert_eq!(reached(&base, &base.edit(&curve, "1.81", "1.9")), [""; 0]);
    assert_eq!(
        after("inferencex-e2e/infx/launch/policy.py", "RETRIES = 2\n").len(),
        6
    );
}

#[test]
fn gpus_stated_by_the_recipe_choose_the_variant_where_the_master_has_none() {
    const AMD: &str = "inferencex-e2e/configs/amd-master.yaml";
    let recipe =
        "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/atlas/atom/mi355x-fp4/8k1k.yaml";
    let repo = Repo::recipes()
        .edit(
            AMD,
            "gpus-per-worker: 8, tp: 8, conc-list",
            "tp: 8, conc-list",
        )
        .edit(AMD, ":zip_override_tp8*", "")
        .edit(recipe, "nodes: 1", "nodes: 1\n      gpus: 4")
        .edit(
            recipe,
            "zip_override_tp8:",
            "zip_override_tp8:\n  roles: { agg: { gpus: 8 } }",
        );
    assert_eq!(
        variants(&repo, "atlas-fp4-mi355x-atom")[4],
        "zip_override_tp8[1]"
    );
}

#[test]
fn complete_recipes_resolve_by_config_file() {
    let mut repo = Repo::recipes().edit(NVIDIA, "        srt-recipe: agg-tp8.yaml\n", "").edit(
        NVIDIA,
        "worker: { num-worker: 1, gpus-per-worker: 8,",
        "worker: { additional-settings: [CONFIG_FILE=recipes/atlas/vllm/gb200-fp4/agentx/agg-tp8.yaml],",
    );
    repo.files
        .retain(|path, _| !path.contains("configs/srt-recipes/"));
    let key = "atlas-fp4-gb200-vllm-agentic-mtp-agg";
    assert_eq!(resolve(&repo, key).resolutions[0].status, Status::Found);
    assert_eq!(
        resolve(&repo.edit(NVIDIA, "agentx/agg-tp8", "other"), key).resolutions[0].status,
        Status::External
    );
}

#[test]
fn a_new_engine_resolves_and_is_listed_as_not_checked() {
    let repo = Repo::recipes()
        .edit(NVIDIA, "framework: sglang", "framework: comet")
        .edit(H200, "engine: sglang", "engine: comet\n  warp: 9");
    let resolved = resolve(&repo, "atlas-fp8-h200-sglang");
    assert!(
        resolved
            .resolutions
            .iter()
            .all(|found| found.status == Status::Found)
    );
    assert!(
        resolved
            .not_checked
            .iter()
            .any(|gap| gap.why.contains("`comet`"))
    );
}

#[test]
fn a_bundle_that_expands_too_far_is_not_checked() {
    let axis = format!("[{}]", ["1"; 60_000].join(","));
    let resolved = resolve(
        &Repo::recipes().edit(
            H200,
            "zip_override_dep8:",
            &format!("zip_override_x:\n  a: {axis}\nzip_override_dep8:"),
        ),
        "atlas-fp8-h200-sglang",
    );
    assert_eq!(resolved.resolutions[0].status, Status::Unknown);
    assert!(resolved.not_checked[0].why.contains("variants have over"));
}

#[test]
fn a_video_recipe_lies_over_its_own_shared_block() {
    let scenario = "    video-generation:\n    - { spec: a.yaml, set: s, search-space: [{ gpus: 2, \
        conc-list: [1], srt-recipe: video.yaml }] }\n    fixed-seq-len:";
    let repo = Repo::recipes()
        .edit(NVIDIA, "    fixed-seq-len:", scenario)
        .write(
            "inferencex-e2e/configs/srt-recipes/video.yaml",
            "benchmark: { command: render }\n",
        )
        .write(
            &H200.replace("8k1k", "video"),
            "services: [{ name: server }]\n",
        );
    let resolved = resolve(&repo, "atlas-fp8-h200-sglang");
    let video = resolved.resolutions.last().unwrap();
    assert_eq!(setting(video, "client", "command").unwrap().value, "render");
    assert_eq!(
        setting(video, "recipe", "services.0.name").unwrap().value,
        "server"
    );
    assert!(resolved.not_checked[0].why.contains("video"));
}

#[test]
fn a_row_that_names_a_recipe_bypasses_the_bash_launchers() {
    let recipe = "engine: vllm\nroles: { agg: { gpus: 4, args: { tensor-parallel-size: 4 } } }\n";
    let repo = Repo::launchers()
        .edit(
            "configs/amd-master.yaml",
            "tp: 4,",
            "tp: 4, srt-recipe: benchmarks/heron.yaml,",
        )
        .write("benchmarks/heron.yaml", recipe);
    let found = &resolve(&repo, "heron-fp8-mi355x-vllm").resolutions[0];
    assert_eq!(
        (found.status, found.target.as_deref()),
        (Status::Found, Some("benchmarks/heron.yaml"))
    );
}

#[test]
fn a_complete_recipe_of_the_older_schema_has_the_same_view() {
    let recipe = "benchmarks/multi_node/srt-slurm-recipes/sglang/heron-1p2d.yaml";
    let repo = Repo::launchers();
    let base: String = repo
        .text(recipe)
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect();
    let tuned = "zip_override_tuned:\n  backend:\n    decode_environment: { LEVEL: [a, b] }\n";
    let repo = repo.write(recipe, &format!("base:\n{base}{tuned}")).edit(
        "configs/nvidia-master.yaml",
        "1p2d.yaml",
        "1p2d.yaml:zip_override_tuned[1]",
    );
    let found = &resolve(&repo, "heron-fp4-gb200-dynamo-sglang").resolutions[0];
    assert_eq!(setting(found, "decode", "LEVEL").unwrap().value, "b");
    assert_eq!(
        setting(found, "prefill", "mem-fraction-static")
            .unwrap()
            .value,
        "0.9"
    );
    assert_eq!(
        setting(found, "recipe", "resources.decode_workers")
            .unwrap()
            .value,
        "2"
    );
}
