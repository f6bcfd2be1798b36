//! From `infx/matrix/generate.py`: how rows are filled in, and which get an eval.

/// Added to the input and output lengths to give `max-model-len`.
pub(crate) const CONTEXT_MARGIN: u64 = 256;
pub(crate) const AGENTIC_SECONDS: u32 = 3600;
/// Fields that pass from a config to its rows unchanged.
pub(crate) const COPIED_FIELDS: [&str; 3] = ["power", "cpu-power", "require-power"];

/// The input and output lengths of the fixed-length rows that are evaluated.
pub(crate) const EVAL_LENGTHS: (u32, u32) = (8192, 1024);
pub(crate) const MIN_EVAL_CONC: u32 = 16;
/// An eval's framework and suite.
pub(crate) const DEFAULT_EVAL: (&str, &str) = ("lm-eval", "");

/// The suite that every agentic row of a model runs besides the default eval.
pub(crate) fn vendor_eval(model_prefix: &str) -> Option<(&'static str, &'static str)> {
    match model_prefix {
        "kimik3" => Some(("kimi-vendor", "kimi_tool_call_schema_full")),
        "minimaxm3" => Some(("minimax-vendor", "minimax_m3_full")),
        _ => None,
    }
}

/// A server's part of a node's memory, in decimal gigabytes.
pub(crate) fn dram_gb(node_mib: u32, utilization: f64, gpus: u32, gpus_per_node: u32) -> u64 {
    const MOST_MIB: u32 = 2_861_022;
    let bytes = f64::from(node_mib.min(MOST_MIB)) * 1_048_576.0 * utilization;
    (bytes * f64::from(gpus) / f64::from(gpus_per_node) / 1e9) as u64
}
