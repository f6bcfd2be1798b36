//! From `infx/launch/drivers/srt/`: what the Python launcher demands of a multi-node row.

/// The module whose table can serve a model from elsewhere than the cluster's `models.entries`.
pub(crate) const MODEL_OVERRIDES: &str = "infx/launch/drivers/srt/models.py";
/// The additional setting that names a checkpoint of the row's own.
pub(crate) const OWN_CHECKPOINT: &str = "MODEL_PATH";

/// The additional setting that a framework's rows must carry.
pub(crate) fn required_setting(framework: &str) -> Option<&'static str> {
    match framework {
        "tilert" => Some("PREFILL_IMAGE"),
        _ => None,
    }
}

/// The packages whose Python decides what a job is given, and which we mirror in part.
pub(crate) const MIRRORED: [&str; 4] = [
    "infx/launch/",
    "infx/srt_slurm/",
    "infx/golden_al_distribution/",
    "infx/bench/",
];

/// The labels that start a full sweep. Set-up refuses a PR with two of them, or one and [`TRIMMED_SWEEP`].
pub(crate) const FULL_SWEEPS: [&str; 4] = [
    "full-sweep-enabled",
    "full-sweep-fail-fast",
    "full-sweep-fail-fast-no-canary",
    "non-canary-full-sweep-enabled",
];
pub(crate) const TRIMMED_SWEEP: &str = "sweep-enabled";

/// From `infx/bench/agentic/replay.py`: the scenario of AIPerf that replays agentic traces, as chats.
pub(crate) const CHAT_SCENARIO: &str = "agentx";

/// From `docs/MODELS.md`: the day of the newest model in a version that has no all-reduce policy yet.
pub(crate) const BEFORE_ALL_REDUCE_POLICY: &str = "2026-10-23";
