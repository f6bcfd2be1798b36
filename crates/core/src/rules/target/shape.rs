//! How a server is spread over its GPUs, read from its arguments in any engine's spelling.

use crate::resolve::RoleKind;
use crate::rules::FollowedJob;
use crate::upstream::Engine;
use crate::{Effective, Role, Setting};

/// SGLang's arguments that spread the experts over every GPU.
pub(super) const ALL_TO_ALL: [&str; 3] = ["moe-a2a-backend", "enable-ep-moe", "enable-deepep-moe"];

/// An argument's value, and the argument itself unless the value is the engine's default.
#[derive(Clone, Copy)]
pub(super) struct Size<'a> {
    pub value: u32,
    pub setting: Option<&'a Setting>,
}

/// Each is `None` where it is not evident. A switch counts 1 when on and 0 when off.
pub(super) struct Parallelism<'a> {
    pub tp: Option<Size<'a>>,
    pub dp: Option<Size<'a>>,
    pub pp: Option<Size<'a>>,
    pub dcp: Option<Size<'a>>,
    pub experts: Experts<'a>,
    pub dp_attention: Option<Size<'a>>,
    /// Prefill is split by context, which masters label in more than one way.
    pub context_parallel: bool,
}

pub(super) enum Experts<'a> {
    Size(Option<Size<'a>>),
    /// Split over all the server's GPUs, or not at all.
    Switch(Option<Size<'a>>),
    /// Split over the tensor-parallel ranks by another argument. Masters do not always label that.
    Implied,
}

impl<'a> Parallelism<'a> {
    /// The engine, the server and its parallelism for one of the roles that a row's workers take.
    pub fn of_role(job: &'a FollowedJob, role: RoleKind) -> Option<(Engine, &'a Role, Self)> {
        let effective = &*job.effective;
        let config = &job.row.config;
        let server = match effective.role(role) {
            None if !config.multinode => effective.role(RoleKind::Server),
            server => server,
        }?;
        let declared = Engine::of_framework(&config.framework);
        let engine = match effective.engine_of(role) {
            Some(own) if declared.is_some() || Some(own) != effective.engine.as_deref() => {
                Engine::named(own)
            }
            _ => declared,
        }?;
        Some((engine, server, Self::of(engine, server, effective)?))
    }

    /// The GPUs that one server takes, if its arguments show that.
    pub fn gpus(&self, engine: Engine) -> Option<u32> {
        // SGLang's attention ranks are inside its tensor parallelism.
        let is_inside = engine == Engine::Sglang && self.dp_attention?.value == 1;
        let replicas = if is_inside { 1 } else { self.dp?.value };
        let gpus = self
            .tp?
            .value
            .saturating_mul(replicas)
            .saturating_mul(self.pp?.value);
        if self.context_parallel {
            None
        } else {
            Some(gpus)
        }
    }

    /// `None` for an engine whose arguments we do not know.
    fn of(engine: Engine, role: &'a Role, effective: &Effective) -> Option<Self> {
        let complete = effective.shows_servers();
        let read = |names: &[&str], default: Option<u32>| match role.arg(names) {
            None if complete => default.map(|value| Size {
                value,
                setting: None,
            }),
            None => None,
            Some(setting) => {
                let text = setting.known()?.to_lowercase();
                let value = text
                    .parse()
                    .ok()
                    .or_else(|| text.parse::<bool>().ok().map(u32::from))?;
                Some(Size {
                    value,
                    setting: Some(setting),
                })
            }
        };
        let size = |names: &[&str]| read(names, Some(1));
        let switch = |names: &[&str]| read(names, Some(0));
        let splits_context = |arg: &Setting| {
            let name = arg.name.replace('_', "-");
            let named = [
                "prefill-context-parallel",
                "prefill-cp",
                "attn-cp",
                "attention-context-parallel",
                "dwdp",
            ];
            named.iter().any(|part| name.contains(part))
                && !["1", "false"].contains(&arg.value.as_str())
        };
        let shape = Self {
            tp: size(&[
                "tensor-parallel-size",
                "tensor-parallel",
                "tp-size",
                "tp",
                "attn-tp-size",
            ]),
            dp: size(&["data-parallel-size", "dp-size", "dp"]),
            pp: size(&["pipeline-parallel-size", "pp-size", "pp"]),
            dcp: size(&["decode-context-parallel-size", "dcp-size", "dcp"]),
            experts: Experts::Switch(switch(&["enable-expert-parallel", "ep"])),
            dp_attention: switch(&["enable-dp-attention", "enable-attention-dp"]),
            context_parallel: role.args.iter().any(splits_context),
        };
        let ep = [
            "expert-parallel-size",
            "ep-size",
            "ep",
            "moe-expert-parallel-size",
        ];
        let replicated = shape.dp.map(|dp| Size {
            value: u32::from(dp.value > 1),
            ..dp
        });
        Some(match engine {
            Engine::Sglang => {
                // An all-to-all backend spreads the experts over every GPU, whatever `ep-size` says.
                let implied = role.arg(&ALL_TO_ALL).is_some_and(|arg| arg.value != "none");
                let stated = size(&ep);
                let is_implied = implied && stated.is_some_and(|ep| ep.value == 1);
                Self {
                    experts: if is_implied {
                        Experts::Implied
                    } else {
                        Experts::Size(stated)
                    },
                    ..shape
                }
            }
            Engine::Trtllm => {
                let default = if role.arg(&["moe-tensor-parallel-size"]).is_some() {
                    None
                } else {
                    Some(1)
                };
                Self {
                    experts: Experts::Size(read(&ep, default)),
                    ..shape
                }
            }
            Engine::Tokenspeed => Self {
                experts: Experts::Size(read(&ep, None)),
                dp_attention: replicated,
                ..shape
            },
            Engine::Vllm => Self {
                dp_attention: replicated,
                ..shape
            },
            // A recipe gives ATOM its tensor parallelism as the role's GPUs.
            Engine::Atom => Self {
                tp: shape.tp.filter(|tp| tp.setting.is_some()),
                ..shape
            },
            _ => return None,
        })
    }
}
