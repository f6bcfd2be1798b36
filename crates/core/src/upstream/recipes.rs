//! From `infx/srt_slurm/workload.py`: what a recipe is composed from, and what it may not state.
//! Paths are relative to the project's root.

/// The module that these tables mirror. A name that a revision's copy lacks is not held against it.
pub(crate) const BINDER: &str = "infx/srt_slurm/workload.py";

pub(crate) const AGENTIC_BLOCK: &str = "configs/srt-recipes/agentic.yaml";
pub(crate) const SINGLE_NODE_BLOCK: &str = "configs/srt-recipes/fixed-sequence-single.yaml";
pub(crate) const MULTI_NODE_BLOCK: &str = "configs/srt-recipes/fixed-sequence-multi.yaml";
pub(crate) const VIDEO_BLOCK: &str = "configs/srt-recipes/video.yaml";
pub(crate) const NATIVE_TELEMETRY_BLOCK: &str = "configs/srt-recipes/telemetry-native.yaml";
pub(crate) const DCGM_TELEMETRY_BLOCK: &str = "configs/srt-recipes/telemetry-dcgm.yaml";

/// From `infx/srt_slurm/video.py`: where video specs are, from the repository's root.
pub(crate) const VIDEO_SPECS: &str = "video-generation/specs/";
/// The options of vLLM-Omni whose product is a video server's GPUs.
pub(crate) const VIDEO_DEGREES: [&str; 8] = [
    "--tensor-parallel-size",
    "--cfg-parallel-size",
    "--usp",
    "--ulysses-degree",
    "--ring",
    "--ring-degree",
    "--data-parallel-size",
    "--pipeline-parallel-size",
];

/// What `recipes/` stands for in a `CONFIG_FILE=` setting.
pub(crate) const MULTI_NODE_RECIPES: &str = "benchmarks/multi_node/srt-slurm-recipes/";
/// Set-up scripts are here or in the submodule's `configs/`, or in `patches/` under either.
pub(crate) const SETUP_SCRIPTS: &str = "benchmarks/multi_node/srt-slurm-recipes/configs/";
pub(crate) const SUBMODULE: &str = "utils/srt-slurm";
/// Code that every job runs through.
pub(crate) const LAUNCHER_CODE: [&str; 5] = [
    "infx/launch/",
    "infx/srt_slurm/",
    "infx/clusters/",
    "infx/bench/",
    SUBMODULE,
];

/// Begins a value that the cluster's `fabric` record supplies.
pub(crate) const FABRIC: &str = "@fabric.";

/// `_POINT_KEYS`
pub(crate) const OWNED_KEYS: [&[&str]; 9] = [
    &["model", "path"],
    &["model", "container"],
    &["model", "precision"],
    &["identity", "model", "repo"],
    &["identity", "container", "image"],
    &["benchmark", "concurrencies"],
    &["telemetry", "enabled"],
    &["telemetry", "dcgm_exporter", "port"],
    &["telemetry", "cpu_power_exporter"],
];
pub(crate) const OWNED_ON_ONE_NODE: &[&str] = &["telemetry", "required"];

/// `VERSION_ENV`: a master's field, and the variable that carries its version.
pub(crate) const VERSION_VARIABLES: [(&str, &str); 2] = [
    ("router", "ROUTER_VERSION"),
    ("kv-offload-backend", "KV_OFFLOAD_BACKEND_VERSION"),
];

/// `INSTALLERS`: a set-up script, and the master's field and name of what it installs.
pub(crate) const INSTALLERS: [(&str, &str, &str); 6] = [
    ("tokenspeed-nightly.sh", "router", "smg"),
    ("tokenspeed-nightly-rocm.sh", "router", "smg"),
    ("glm5.3-tilert-rocm.sh", "router", "tilert-pd-router"),
    ("dsv41flash-tilert-nv.sh", "router", "tilert-pd-router"),
    ("vllm-mooncake.sh", "kv-offload-backend", "mooncake"),
    ("vllm-router.sh", "router", "vllm-router"),
];
/// The variable that lists packages to install, and the one among them that the master pins.
pub(crate) const PINNED_PACKAGE: (&str, &str) = ("SETUP_PIP_PACKAGES", "vllm-router");

/// Routers and offload backends that have versions of their own, and how their packages' names begin.
pub(crate) const PACKAGES: [(&str, &str); 4] = [
    ("vllm-router", "vllm-router"),
    ("sglang-router", "sglang-router"),
    ("mooncake", "mooncake-transfer-engine"),
    ("lmcache", "lmcache"),
];

/// `BOUND_ENV`: whether the workflow sets this variable of `benchmark.env` for such a row.
pub(crate) fn binds_variable(name: &str, agentic: bool, multinode: bool) -> bool {
    const ALWAYS: &str = "MODEL CONC CONC_LIST IMAGE MODEL_PREFIX FRAMEWORK PRECISION DISAGG DURATION \
        MAX_MODEL_LEN KV_OFFLOAD_BACKEND KV_OFFLOAD_BACKEND_METADATA ROUTER_METADATA KV_P2P_TRANSFER POWER \
        REQUIRE_POWER IS_AGENTIC SCENARIO_TYPE RUN_EVAL EVAL_ONLY SPEC_ALGORITHM SPEC_DRAFT_MODEL \
        SPEC_DECODING";
    const FIXED: &str = "ISL OSL RANDOM_RANGE_RATIO USE_CHAT_TEMPLATE";
    const AGENTIC: &str = "RESULT_DIR AGENTIC_OUTPUT_DIR HF_HUB_CACHE HUGGINGFACE_HUB_CACHE \
        AIPERF_DATASET_MMAP_CACHE_DIR ENABLE_AGENTX_POWER";
    const SINGLE: &str = "TP EP_SIZE PP_SIZE DCP_SIZE PCP_SIZE DP_ATTENTION GPU_COUNT";
    const MULTI: &str = "KV_OFFLOADING TOTAL_CPU_DRAM_GB DECODE_CPU_DRAM_GB PREFILL_DWDP_SIZE";
    const PER_ROLE: &str = "NUM_WORKERS TP PP_SIZE DCP_SIZE PCP_SIZE EP DP_ATTN";
    let among = |names: &str, name: &str| names.split_whitespace().any(|known| known == name);
    among(ALWAYS, name)
        || among(if agentic { AGENTIC } else { FIXED }, name)
        || among(if multinode { MULTI } else { SINGLE }, name)
        || (multinode && without_role(name).is_some_and(|field| among(PER_ROLE, field)))
        || (multinode && agentic && name == "IS_MULTINODE")
}

/// `TP` for `PREFILL_TP` and `DECODE_TP`.
pub(crate) fn without_role(variable: &str) -> Option<&str> {
    variable
        .strip_prefix("PREFILL_")
        .or_else(|| variable.strip_prefix("DECODE_"))
}
