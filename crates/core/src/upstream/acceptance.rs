//! From `infx/srt_slurm/synthetic_acceptance.py` and `infx/golden_al_distribution/identity.py`:
//! how a run's golden acceptance length is chosen, and where it is put.

/// The module that injects the length. Without it, submissions pin the length themselves.
pub(crate) const INJECTOR: &str = "infx/srt_slurm/synthetic_acceptance.py";
pub(crate) const CURVE_DIRS: [&str; 2] = ["infx/golden_al_distribution/", "golden_al_distribution/"];
pub(crate) const IDENTITIES: &str = "identities.yaml";
/// The part of a curve that sweeps use.
pub(crate) const THINKING_MODE: &str = "thinking_on";
const METHODS: [&str; 4] = ["mtp", "eagle3", "dspark", "dflash"];

/// `ENGINES`: each engine, and the values of a master's `framework` that run it.
pub(crate) const ENGINES: [(&str, &[&str]); 6] = [
    ("sglang", &["sglang", "sglang-disagg", "dynamo-sglang"]),
    ("vllm", &["vllm", "vllm-disagg", "dynamo-vllm", "llmd-vllm"]),
    ("trtllm", &["trt", "dynamo-trt"]),
    ("atom", &["atom", "atom-disagg"]),
    ("tilert", &["tilert"]),
    ("tokenspeed", &["tokenspeed"]),
];

pub(crate) fn engine(framework: &str) -> Option<&'static str> {
    ENGINES.iter().find(|(_, frameworks)| frameworks.contains(&framework)).map(|(engine, _)| *engine)
}

/// The frameworks that run an engine; none if it is unknown.
pub(crate) fn frameworks(engine: &str) -> &'static [&'static str] {
    ENGINES.iter().find(|(name, _)| *name == engine).map_or(&[], |(_, frameworks)| frameworks)
}

/// The setting that makes an engine simulate acceptance.
#[derive(Clone, Copy)]
pub(crate) struct Knob {
    pub name: &'static str,
    /// An environment variable, not an argument.
    pub env: bool,
    /// Added to the setting's value to give the acceptance length.
    pub offset: f64,
    /// Variables that go with it.
    pub companions: &'static [(&'static str, &'static str)],
}

/// `build_overrides`
pub(crate) fn knob(engine: &str) -> Option<Knob> {
    let arg = |name| Knob { name, env: false, offset: 0.0, companions: &[] };
    let var = |name, companions| Knob { env: true, companions, ..arg(name) };
    Some(match engine {
        "sglang" => var(
            "SGLANG_SIMULATE_ACC_LEN",
            &[
                ("SGLANG_SIMULATE_ACC_METHOD", "match-expected"),
                ("SGLANG_SIMULATE_ACC_TOKEN_MODE", "real-draft-token"),
            ],
        ),
        "tilert" => var("TILERT_SIMULATE_ACC_LEN", &[("TILERT_SIMULATE_ACC_METHOD", "match-expected")]),
        "trtllm" => Knob { offset: 1.0, ..var("TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS", &[]) },
        "vllm" => arg("speculative-config.synthetic_acceptance_length"),
        "atom" => arg("spec-decode-acceptance-length"),
        "tokenspeed" => arg("synthetic-acceptance-length"),
        _ => return None,
    })
}

/// `normalize_method`: a lower-case method under the name that curves give it.
pub(crate) fn curve_method<'a>(model_prefix: &str, method: &'a str) -> &'a str {
    match method {
        "eagle" | "nextn" if model_prefix == "minimaxm3" => "eagle3",
        "eagle" | "nextn" => "mtp",
        _ => method,
    }
}

pub(crate) fn draft_family(draft_model: &str) -> &'static str {
    if draft_model.to_lowercase().contains("gqa") { "gqa" } else { "default" }
}

/// `DTYPE_ALIASES`
pub(crate) fn cache_dtype(dtype: &str) -> &str {
    match dtype {
        "fp8_e4m3" => "fp8",
        "bfloat16" => "bf16",
        _ => dtype,
    }
}

/// Whether the mirrored source says how such a run selects its curve. Newer recipes draft by other
/// methods on TokenSpeed.
pub(crate) fn is_mirrored(engine: &str, curve_method: &str) -> bool {
    METHODS.contains(&curve_method) && (engine != "tokenspeed" || curve_method == "mtp")
}

/// TileRT's method, from its `model` argument.
pub(crate) fn tilert_method(model: &str) -> &'static str {
    if model == "dsv41" { "dspark" } else { "mtp" }
}

/// Whether `speculative-num-draft-tokens` must be the draft length plus one.
pub(crate) fn needs_chain(engine: &str, model_prefix: &str, curve_method: &str) -> bool {
    curve_method == "mtp" && (engine == "tokenspeed" || (engine == "sglang" && model_prefix == "qwen3.5"))
}
