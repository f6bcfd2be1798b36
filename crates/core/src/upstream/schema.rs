//! From `infx/matrix/validation.py`: what we assume of the schema beyond what we can read there.

/// Where a revision keeps its validator, from the project's root, newest first.
pub(crate) const VALIDATORS: [&str; 2] = [
    "infx/matrix/validation.py",
    "utils/matrix_logic/validation.py",
];

/// The models that a changelog entry, a single-node key and a multi-node key must fit.
pub(crate) const ENTRY: &str = "ChangelogEntry";
pub(crate) const SINGLE_NODE: &str = "SingleNodeMasterConfigEntry";
pub(crate) const MULTI_NODE: &str = "MultiNodeMasterConfigEntry";
/// The model of `runners.yaml`, in the revisions whose validator has one.
pub(crate) const RUNNERS: &str = "RunnerConfig";

/// Every field that we know of, from any revision, in the notation of the validator. It judges
/// a revision whose own validator cannot be read, and tells a misplaced field from a new one.
pub(crate) const KNOWN: &str = r#"
class ChangelogEntry(BaseModel):
    config_keys: list[str] = Field(min_length=1)
    description: list[str] = Field(min_length=1)
    pr_link: str
    scenario_type: list[Literal["fixed-seq-len", "agentic-coding", "video-generation"]] = Field(None, min_length=1)
    evals_only: bool = False
    all_evals: bool = False
    no_evals: bool = False
    append_only: bool = False
    retired: bool = False
    eval_min_prefill_ep: int = Field(None, ge=1)
class Component(BaseModel):
    name: str
    version: str = None
class Parallelism(BaseModel):
    tp: int = Field(None, gt=0)
    ep: int = None
    pp: int = Field(1, gt=0)
    dcp_size: int = Field(1, gt=0)
    pcp_size: int = Field(1, gt=0)
    dp_attn: bool = False
    gpus_per_worker: int = Field(None, gt=0)
class Worker(Parallelism):
    tp: int = Field(gt=0)
    num_worker: int = Field(1, ge=0)
    dwdp_size: int = Field(1, gt=0)
    hardware: str = None
    additional_settings: list[str] = None
class Arm(Parallelism):
    conc_start: int = None
    conc_end: int = None
    conc_list: list[int] = None
    spec_decoding: Literal["none", "mtp", "draft_model"] = "none"
    kv_offloading: Literal["none", "dram"] = None
    kv_offload_backend: Component = None
    kv_p2p_transfer: str = None
    router: Component = None
    worker: Worker = None
    prefill: Worker = None
    decode: Worker = None
    num_nodes: int = Field(None, gt=0)
    gpus: int = None
    srt_recipe: str = None
    eval_srt_recipe: str = None
    power: bool = False
    cpu_power: bool = False
    require_power: bool = False
class Block(BaseModel):
    search_space: list[Arm]
    dram_utilization: float = None
    duration: int = None
    require_power: bool = False
class Lengths(Block):
    isl: int
    osl: int
class Video(Block):
    spec: str
    set: str
class Scenarios(BaseModel):
    fixed_seq_len: list[Lengths] = None
    agentic_coding: list[Block] = None
    video_generation: list[Video] = None
class SingleNodeMasterConfigEntry(BaseModel):
    image: str
    model: str
    model_prefix: str
    precision: str
    framework: str
    runner: str
    multinode: bool
    disagg: bool = False
    router: Component = None
    srt_recipe_dir: str = None
    scenarios: Scenarios = None
    seq_len_configs: list[Lengths] = None
class MultiNodeMasterConfigEntry(SingleNodeMasterConfigEntry):
    kv_p2p_transfer: str = None
"#;

/// A constraint that the validator states in code, which we cannot read. It applies where the
/// validator holds this name.
#[derive(Clone, Copy)]
pub(crate) struct Constraint(pub &'static str);

pub(crate) const AGENTIC_ON_CLUSTER: Constraint = Constraint("_validate_agentic_runner_is_cluster");
pub(crate) const OFFLOAD_HAS_BACKEND: Constraint = Constraint("_validate_kv_offload_fields");
pub(crate) const OFFLOAD_HAS_SHARE: Constraint = Constraint("validate_dram_offload_capacity");
pub(crate) const CONTEXT_DIVIDES_TP: Constraint = Constraint("_validate_tp_context_topology");
pub(crate) const HARDWARE_IN_PAIRS: Constraint = Constraint("_validate_worker_hardware_pair");
pub(crate) const COMPONENT_SCOPE: Constraint = Constraint("_validate_component_metadata_scope");
pub(crate) const VERSION_IS_NO_IMAGE: Constraint = Constraint("validate_component_version");
pub(crate) const WORKERS_FIT_DISAGG: Constraint = Constraint("_validate_multinode_entry_scope");
pub(crate) const NAMES_RECIPES: Constraint = Constraint("_validate_srt_recipes");
pub(crate) const DISTINCT_CONCURRENCIES: Constraint = Constraint("set(self.conc_list)");
pub(crate) const CPU_POWER_NEEDS_POWER: Constraint = Constraint("_cpu_power_rides_on_power");
pub(crate) const SIZES_IN_WORKERS: Constraint = Constraint("explicitly_single_node_fields");
pub(crate) const DWDP_ALONE: Constraint = Constraint("DWDP");

/// The generator of the `utils/` layout sizes a multi-node row's DRAM once it has this function.
pub(crate) const SIZES_MULTI_NODE_DRAM: (&str, &str) = (
    "utils/matrix_logic/generate_sweep_configs.py",
    "def worker_gpus_per_node",
);

/// Entry fields that exclude one another.
pub(crate) const EVAL_SELECTION: [&str; 3] = ["evals-only", "all-evals", "eval-min-prefill-ep"];
pub(crate) const WITHOUT_EVALS: [&str; 2] = ["append-only", "no-evals"];
/// The lengths that fixed-length throughput rows may have, since recipes became fragments.
pub(crate) const LENGTHS: [(u32, u32); 2] = [(1024, 1024), (8192, 1024)];
