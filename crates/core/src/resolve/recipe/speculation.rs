//! How a server drafts, read from its effective arguments: those of a script or of a recipe.

use crate::upstream::Engine;
use crate::upstream::acceptance as upstream;
use crate::upstream::acceptance::Knob;
use crate::{Effective, Place, Role, Setting};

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

pub(crate) fn hints_at_drafting(text: &str) -> bool {
    let text = text.to_lowercase();
    ["specul", "spec-", "spec_", "draft", "mtp"].iter().any(|hint| text.contains(hint))
}

/// What tunes SGLang's drafting, and does nothing without `speculative-algorithm`.
const SGLANG_TUNING: [&str; 8] = [
    "speculative-num-steps",
    "speculative-num-draft-tokens",
    "speculative-eagle-topk",
    "speculative-draft-model-path",
    "speculative-dspark-block-size",
    "speculative-attention-mode",
    "speculative-moe-runner-backend",
    "speculative-moe-a2a-backend",
];

impl Effective {
    /// Engines gain new ways to ask for drafting, so the absence of the known ones is not enough.
    pub(crate) fn cannot_draft(&self) -> bool {
        let only_tunes =
            |name: &str| self.known_engine() == Some(Engine::Sglang) && SGLANG_TUNING.contains(&name);
        let may_draft = |arg: &Setting| hints_at_drafting(&arg.name) && !only_tunes(&arg.name);
        self.shows_servers() && !self.servers().flat_map(|role| &role.args).any(may_draft)
    }
}

impl Setting {
    /// Why Python would refuse a value that is evidently meant as a JSON object.
    pub(crate) fn json_fault(&self) -> Option<serde_json::Error> {
        let text = self.known()?.trim();
        let opens = text.strip_prefix('{')?.trim_start().starts_with('"');
        // In a script, text that stops short has been split by the shell, which is another fault.
        let is_whole = text.ends_with('}') || !self.place.path.ends_with(".sh");
        // Python's reader takes the numbers, and a launcher may fill in a variable.
        let is_plain = !["NaN", "Infinity", "$"].iter().any(|word| text.contains(word));
        (opens && is_whole && is_plain)
            .then(|| serde_json::from_str::<serde::de::IgnoredAny>(&self.value).err())?
    }
}

impl Role {
    /// The setting with which this role simulates acceptance.
    pub(crate) fn knob(&self, knob: Knob) -> Option<Setting> {
        if knob.env { self.var(knob.name).cloned() } else { self.nested(knob.name) }
    }

    /// An argument by its dotted name, also where the part after the dot is a field of JSON text.
    pub(crate) fn nested(&self, name: &str) -> Option<Setting> {
        if let Some(setting) = self.arg(&[name]) {
            return Some(setting.clone());
        }
        let (outer, field) = name.split_once('.')?;
        let json = self.arg(&[outer])?;
        // A script's JSON may hold unknown parts, so it cannot be parsed whole.
        let rest =
            json.value.split_once(&format!("\"{field}\""))?.1.trim_start().strip_prefix(':')?.trim_start();
        let value = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next()?,
            None => rest.split([',', '}']).next()?.trim(),
        };
        let certain = json.certain || (json.value.contains('$') && !value.contains('$'));
        Some(Setting { name: name.to_owned(), value: value.to_owned(), certain, place: json.place.clone() })
    }
}

impl Speculation {
    /// `None` if the role does not draft.
    pub fn of(engine: Engine, role: &Role) -> Option<Self> {
        let text = |name: &str| role.nested(name).map(|setting| setting.value);
        let on = |name: &str| text(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let verify = |switch: &str, name: &str| Some(if on(switch) { name } else { "standard" }.to_owned());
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
                let mut draft = match switch.value.to_lowercase().as_str() {
                    _ if engine == Engine::Tokenspeed => new(switch, "speculative-num-steps", model),
                    "dspark" => new(switch, "speculative-dspark-block-size", model),
                    // The verified block holds the current token too.
                    "dflash" => new(switch, "speculative-num-draft-tokens", model).less_one(),
                    _ => new(switch, "speculative-num-steps", model),
                };
                if engine == Engine::Sglang {
                    draft.verify = verify("speculative-use-block-verification", "block");
                }
                draft
            }
            Engine::Vllm => {
                let switch = role
                    .args
                    .iter()
                    .rfind(|arg| arg.name.replace('_', "-").starts_with("speculative-config"))?;
                let field = |name: &str| text(&format!("speculative-config.{name}"));
                let verifier = field("rejection_sample_method").unwrap_or_else(|| "standard".into());
                Self {
                    method: field("method").unwrap_or_default().to_lowercase(),
                    sampler: field("draft_sample_method"),
                    verify: Some(if verifier == "synthetic" { "block".into() } else { verifier }),
                    cache_dtype: field("kv_cache_dtype"),
                    adaptive: on("speculative-config.enable_adaptive_verification"),
                    ..new(switch, "speculative-config.num_speculative_tokens", "speculative-config.model")
                }
            }
            Engine::Trtllm => {
                let switch = role.nested("speculative_config.decoding_type")?;
                let draft =
                    new(&switch, "speculative_config.max_draft_len", "speculative_config.speculative_model");
                Self {
                    length: draft
                        .length
                        .or_else(|| text("speculative_config.num_nextn_predict_layers")?.parse().ok()),
                    model: text("speculative_config.speculative_model_dir").unwrap_or(draft.model.clone()),
                    verify: verify("speculative_config.use_relaxed_acceptance_for_thinking", "relaxed"),
                    ..draft
                }
            }
            Engine::Atom => {
                let draft = new(role.arg(&["method"])?, "num-speculative-tokens", "draft-model");
                if draft.method == "dspark" {
                    Self { sampler: Some("probabilistic".into()), ..draft }
                } else {
                    draft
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
        Self { length: self.length.and_then(|length| length.checked_sub(1)), ..self }
    }
}
