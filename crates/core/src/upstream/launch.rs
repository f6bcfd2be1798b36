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
