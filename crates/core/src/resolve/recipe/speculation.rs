//! How a server drafts, read from its effective arguments: those of a script or of a recipe.

use crate::upstream::Engine;
use crate::upstream::acceptance as upstream;
use crate::{Place, Role, Setting};

#[derive(Clone, Debug)]
pub(crate) struct Speculation {
    /// In lower case, and empty where the engine infers it.
    pub method: String,
    /// The tokens drafted in each step.
    pub length: Option<u32>,
    /// The argument that states the length, or would.
    pub length_name: &'static str,
    pub model: String,
    pub sampler: Option<String>,
    /// `None` where the engine does not expose how it verifies.
    pub verify: Option<String>,
    pub cache_dtype: Option<String>,
    /// Verification adapts at run time, so no curve applies.
    pub adaptive: bool,
    /// False if whether it drafts depends on the runner.
    pub certain: bool,
    pub place: Place,
}

impl Speculation {
    /// `None` if the role does not draft.
    pub fn of(engine: Engine, role: &Role) -> Option<Self> {
        let text = |name: &str| role.nested(name).map(|setting| setting.value);
        let on = |name: &str| text(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let verify =
            |switch: &str, name: &str| Some(if on(switch) { name } else { "standard" }.to_owned());
        let new = |switch: &Setting, length_name: &'static str, model: &str| Self {
            method: switch.value.to_lowercase(),
            length: text(length_name).and_then(|length| length.parse().ok()),
            length_name,
            model: text(model).unwrap_or_default(),
            sampler: None,
            verify: None,
            cache_dtype: None,
            adaptive: false,
            certain: switch.certain,
            place: switch.place.clone(),
        };
        Some(match engine {
            Engine::Sglang | Engine::Tokenspeed => {
                let switch = role.arg(&["speculative-algorithm", "speculative-algo"])?;
                let model = "speculative-draft-model-path";
                let mut speculation = match switch.value.to_lowercase().as_str() {
                    _ if engine == Engine::Tokenspeed => {
                        new(switch, "speculative-num-steps", model)
                    }
                    "dspark" => new(switch, "speculative-dspark-block-size", model),
                    // The verified block holds the current token too.
                    "dflash" => new(switch, "speculative-num-draft-tokens", model).less_one(),
                    _ => new(switch, "speculative-num-steps", model),
                };
                if engine == Engine::Sglang {
                    speculation.verify = verify("speculative-use-block-verification", "block");
                } else if speculation.method == "dspark" && on("enable-speculative-sampling") {
                    speculation.sampler = Some("probabilistic".into());
                }
                speculation
            }
            Engine::Vllm => {
                let switch = role
                    .args
                    .iter()
                    .rfind(|arg| arg.name.replace('_', "-").starts_with("speculative-config"))?;
                let field = |name: &str| text(&format!("speculative-config.{name}"));
                let verifier =
                    field("rejection_sample_method").unwrap_or_else(|| "standard".into());
                Self {
                    method: field("method").unwrap_or_default().to_lowercase(),
                    sampler: field("draft_sample_method"),
                    verify: Some(if verifier == "synthetic" {
                        "block".into()
                    } else {
                        verifier
                    }),
                    cache_dtype: field("kv_cache_dtype"),
                    adaptive: on("speculative-config.enable_adaptive_verification"),
                    ..new(
                        switch,
                        "speculative-config.num_speculative_tokens",
                        "speculative-config.model",
                    )
                }
            }
            Engine::Trtllm => {
                let switch = role.nested("speculative_config.decoding_type")?;
                let speculation = new(
                    &switch,
                    "speculative_config.max_draft_len",
                    "speculative_config.speculative_model",
                );
                Self {
                    length: speculation.length.or_else(|| {
                        text("speculative_config.num_nextn_predict_layers")?
                            .parse()
                            .ok()
                    }),
                    model: text("speculative_config.speculative_model_dir")
                        .unwrap_or(speculation.model.clone()),
                    verify: verify(
                        "speculative_config.use_relaxed_acceptance_for_thinking",
                        "relaxed",
                    ),
                    ..speculation
                }
            }
            Engine::Atom => {
                let speculation = new(
                    role.arg(&["method"])?,
                    "num-speculative-tokens",
                    "draft-model",
                );
                if speculation.method == "dspark" {
                    Self {
                        sampler: Some("probabilistic".into()),
                        ..speculation
                    }
                } else {
                    speculation
                }
            }
            Engine::Tilert if !on("with-mtp") => return None,
            Engine::Tilert => Self {
                method: upstream::tilert_method(&text("model").unwrap_or_default()).into(),
                ..new(role.arg(&["with-mtp"])?, "num-mtp", "draft-model")
            },
        })
    }

    fn less_one(self) -> Self {
        Self {
            length: self.length.and_then(|length| length.checked_sub(1)),
            ..self
        }
    }
}
