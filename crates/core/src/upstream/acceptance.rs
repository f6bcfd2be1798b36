//! From `infx/srt_slurm/synthetic_acceptance.py` and `infx/golden_al_distribution/identity.py`:
//! how a run's golden acceptance length is chosen, and where it is put.

use crate::upstream::Engine;

/// The module that injects the length. Without it, submissions pin the length themselves.
pub(crate) const INJECTOR: &str = "infx/srt_slurm/synthetic_acceptance.py";
/// The package that a Bash launcher must submit through for [`INJECTOR`] to act.
pub(crate) const WRAPPER: &str = "infx.srt_slurm.";
/// Before that module, this script wrote the length that a row asked for into the recipe that it was given.
pub(crate) const SCRIPT: &str = "runners/inject_synthetic_acceptance.py";
/// The line with which that script leaves an eval's recipe alone.
pub(crate) const SPARES_EVALS: &str = r#"if _enabled("EVAL_ONLY"):"#;
/// The variables with which a row asks.
pub(crate) const ASKED: &str = "SYNTHETIC_ACCEPTANCE";
pub(crate) const ASKED_LENGTH: &str = "SYNTHETIC_ACCEPTANCE_LENGTH";
pub(crate) const CURVE_DIRS: [&str; 2] =
    ["infx/golden_al_distribution/", "golden_al_distribution/"];
pub(crate) const IDENTITIES: &str = "identities.yaml";
/// The part of a curve that sweeps use.
pub(crate) const THINKING_MODE: &str = "thinking_on";
const METHODS: [&str; 4] = ["mtp", "eagle3", "dspark", "dflash"];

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
pub(crate) fn knob(engine: Engine) -> Knob {
    let arg = |name| Knob {
        name,
        env: false,
        offset: 0.0,
        companions: &[],
    };
    let var = |name, companions| Knob {
        env: true,
        companions,
        ..arg(name)
    };
    match engine {
        Engine::Sglang => var(
            "SGLANG_SIMULATE_ACC_LEN",
            &[
                ("SGLANG_SIMULATE_ACC_METHOD", "match-expected"),
                ("SGLANG_SIMULATE_ACC_TOKEN_MODE", "real-draft-token"),
            ],
        ),
        Engine::Tilert => var(
            "TILERT_SIMULATE_ACC_LEN",
            &[("TILERT_SIMULATE_ACC_METHOD", "match-expected")],
        ),
        Engine::Trtllm => Knob {
            offset: 1.0,
            ..var("TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS", &[])
        },
        Engine::Vllm => arg("speculative-config.synthetic_acceptance_length"),
        Engine::Atom => arg("spec-decode-acceptance-length"),
        Engine::Tokenspeed => arg("synthetic-acceptance-length"),
    }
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
    if draft_model.to_lowercase().contains("gqa") {
        "gqa"
    } else {
        "default"
    }
}

/// `DTYPE_ALIASES`
pub(crate) fn cache_dtype(dtype: &str) -> &str {
    match dtype {
        "fp8_e4m3" => "fp8",
        "bfloat16" => "bf16",
        _ => dtype,
    }
}

/// Whether we know how such a run selects its curve. The mirrored source lacks TokenSpeed's DSpark,
/// whose recipes sample their drafts and use the `probabilistic` curve.
pub(crate) fn is_mirrored(engine: Engine, curve_method: &str, sampler: Option<&str>) -> bool {
    match (engine, curve_method) {
        (Engine::Tokenspeed, "dspark") => sampler.is_some(),
        (Engine::Tokenspeed, _) => ["mtp", "dflash"].contains(&curve_method),
        _ => METHODS.contains(&curve_method),
    }
}

/// TileRT's method, from its `model` argument.
pub(crate) fn tilert_method(model: &str) -> &'static str {
    if model == "dsv41" { "dspark" } else { "mtp" }
}

/// Whether `speculative-num-draft-tokens` must be the draft length plus one.
pub(crate) fn needs_chain(engine: Engine, model_prefix: &str, curve_method: &str) -> bool {
    engine == Engine::Tokenspeed
        || (engine == Engine::Sglang && model_prefix == "qwen3.5" && curve_method == "mtp")
}
