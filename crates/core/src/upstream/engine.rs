//! From `ENGINES` in `infx/srt_slurm/synthetic_acceptance.py`: the engines, and the frameworks that run each.

use strum::{Display, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

/// A serving engine whose arguments we can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Engine {
    Sglang,
    Vllm,
    Trtllm,
    Atom,
    Tilert,
    Tokenspeed,
}

impl Engine {
    /// The engine of this name, as recipes spell it.
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// The engine that a master's `framework` runs.
    pub fn of_framework(framework: &str) -> Option<Self> {
        match framework {
            // Under Bash launchers, a key could be named for its engine's own router.
            "sgl-router" => Some(Self::Sglang),
            "vllm-router" => Some(Self::Vllm),
            _ => Self::injected_for(framework),
        }
    }

    /// The engine into which the Python launcher injects the acceptance length for this `framework`.
    pub fn injected_for(framework: &str) -> Option<Self> {
        Self::iter().find(|engine| engine.frameworks().contains(&framework))
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The values of a master's `framework` that run it.
    pub fn frameworks(self) -> &'static [&'static str] {
        match self {
            Self::Sglang => &["sglang", "sglang-disagg", "dynamo-sglang"],
            Self::Vllm => &["vllm", "vllm-disagg", "dynamo-vllm", "llmd-vllm"],
            Self::Trtllm => &["trt", "dynamo-trt"],
            Self::Atom => &["atom", "atom-disagg"],
            Self::Tilert => &["tilert"],
            Self::Tokenspeed => &["tokenspeed"],
        }
    }
}
