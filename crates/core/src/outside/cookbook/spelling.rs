//! One spelling for settings that mean the same, and which of them are major.

use serde_json::Value as Json;

use crate::Place;
use crate::upstream::Engine;

/// An option or a variable, as a cookbook or a server has it.
#[derive(Clone, Debug)]
pub(super) struct Stated {
    pub name: String,
    pub env: bool,
    pub value: String,
    /// A pasted command has none.
    pub place: Option<Place>,
}

const VLLM_ALIASES: [(&str, &str); 11] = [
    ("tp", "tensor-parallel-size"),
    ("dp", "data-parallel-size"),
    ("ep", "enable-expert-parallel"),
    ("dcp", "decode-context-parallel-size"),
    ("q", "quantization"),
    ("cc", "compilation-config"),
    ("sc", "speculative-config"),
    ("ac", "attention-config"),
    ("attention-backend", "attention-config.backend"),
    ("kernel-config.moe-backend", "moe-backend"),
    ("kernel-config.linear-backend", "linear-backend"),
];
const SGLANG_ALIASES: [(&str, &str); 9] = [
    ("tp", "tp-size"),
    ("tensor-parallel-size", "tp-size"),
    ("dp", "dp-size"),
    ("data-parallel-size", "dp-size"),
    ("ep", "ep-size"),
    ("expert-parallel-size", "ep-size"),
    ("speculative-algo", "speculative-algorithm"),
    ("nsa-prefill-backend", "dsa-prefill-backend"),
    ("nsa-decode-backend", "dsa-decode-backend"),
];

/// Settings that change which kernels run, or what they compute. So do those named in [`is_major`].
const MAJOR: [&str; 14] = [
    "kv-cache-dtype",
    "quantization",
    "enable-expert-parallel",
    "ep-size",
    "tp-size",
    "decode-context-parallel-size",
    "prefill-context-parallel-size",
    "dcp-size",
    "attn-cp-size",
    "enable-eplb",
    "speculative-config.method",
    "speculative-algorithm",
    "speculative-num-steps",
    "json-model-override-args",
];
const KERNELS: [&str; 7] = [
    "moe",
    "linear",
    "gemm",
    "attention",
    "all2all",
    "dsa",
    "a2a",
];

/// Where a server listens, and what its weights are called.
pub(super) fn is_incidental(name: &str) -> bool {
    ["model", "model-path", "served-model-name", "host", "port"].contains(&name)
}

pub(super) fn is_major(name: &str) -> bool {
    let option = name.split('.').next().unwrap_or_default();
    let is_kernel =
        name.ends_with("backend") && KERNELS.iter().any(|kernel| option.contains(kernel));
    let is_of_the_draft = option.starts_with("speculative") || option.starts_with("mm-");
    MAJOR.contains(&name)
        || ["hf-overrides", "json-model-override-args"].contains(&option)
        || (is_kernel && !is_of_the_draft)
}

/// Whether a value only says what the engine does unasked.
pub(super) fn is_default(value: &str) -> bool {
    ["auto", "false", "none", "1"].contains(&folded(value).as_str())
}

pub(super) fn same(one: &str, other: &str) -> bool {
    folded(one) == folded(other)
        || matches!((one.parse::<f64>(), other.parse::<f64>()), (Ok(one), Ok(other)) if one == other)
}

fn folded(value: &str) -> String {
    let value = value.to_lowercase().replace(' ', "").replace('-', "_");
    match value.as_str() {
        "fp8_e4m3" => "fp8".to_owned(),
        "nextn" => "eagle".to_owned(),
        _ => value,
    }
}

/// The settings under their usual names, with JSON objects split into their fields.
pub(super) fn normalised(engine: Engine, written: impl IntoIterator<Item = Stated>) -> Vec<Stated> {
    let mut settings = Vec::new();
    for mut setting in written {
        if setting.env {
            settings.push(setting);
            continue;
        }
        setting.name = setting.name.trim_start_matches('-').replace('_', "-");
        if let Some(positive) = setting.name.strip_prefix("no-") {
            setting = Stated {
                name: positive.to_owned(),
                value: "false".to_owned(),
                ..setting
            };
        }
        match serde_json::from_str(&setting.value) {
            Ok(json @ Json::Object(_)) => split(&setting, &setting.name, &json, &mut settings),
            _ => settings.push(setting),
        }
    }
    let aliases: &[_] = if engine == Engine::Vllm {
        &VLLM_ALIASES
    } else {
        &SGLANG_ALIASES
    };
    for setting in settings.iter_mut().filter(|setting| !setting.env) {
        for (alias, usual) in aliases {
            if let Some(rest) = setting
                .name
                .strip_prefix(alias)
                .filter(|rest| rest.is_empty() || rest.starts_with('.'))
            {
                setting.name = format!("{usual}{rest}");
                break;
            }
        }
    }
    settings
}

fn split(whole: &Stated, name: &str, json: &Json, settings: &mut Vec<Stated>) {
    let value = match json {
        Json::Object(fields) => {
            for (field, inner) in fields {
                split(
                    whole,
                    &format!("{name}.{}", field.replace('_', "-")),
                    inner,
                    settings,
                );
            }
            return;
        }
        Json::String(text) => text.clone(),
        other => other.to_string(),
    };
    settings.push(Stated {
        name: name.to_owned(),
        value,
        ..whole.clone()
    });
}
