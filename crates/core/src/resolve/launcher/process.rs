//! Which of a script's commands are its server, router and client.

use sweepcheck_shell::{Command, Event, path};

use super::options::flags;
use crate::resolve::RoleKind;
use crate::upstream::Engine;

/// A program, or a Python module or file; the words that must follow it; its role; its engine.
const PROGRAMS: [(&str, &[&str], RoleKind, Option<Engine>); 20] = [
    (
        "sglang.launch_server",
        &[],
        RoleKind::Server,
        Some(Engine::Sglang),
    ),
    ("sglang", &["serve"], RoleKind::Server, Some(Engine::Sglang)),
    ("dynamo.sglang", &[], RoleKind::Server, Some(Engine::Sglang)),
    ("vllm", &["serve"], RoleKind::Server, Some(Engine::Vllm)),
    (
        "vllm.entrypoints.openai.api_server",
        &[],
        RoleKind::Server,
        Some(Engine::Vllm),
    ),
    ("dynamo.vllm", &[], RoleKind::Server, Some(Engine::Vllm)),
    ("trtllm-serve", &[], RoleKind::Server, Some(Engine::Trtllm)),
    ("dynamo.trtllm", &[], RoleKind::Server, Some(Engine::Trtllm)),
    (
        "atom.entrypoints.openai_server",
        &[],
        RoleKind::Server,
        Some(Engine::Atom),
    ),
    (
        "tilert.pd_vllm.decode_server",
        &[],
        RoleKind::Decode,
        Some(Engine::Tilert),
    ),
    ("tilert.pd_vllm.pd_router", &[], RoleKind::Router, None),
    ("sglang_router.launch_router", &[], RoleKind::Router, None),
    ("vllm-router", &[], RoleKind::Router, None),
    ("atomesh", &["launch"], RoleKind::Router, None),
    ("benchmark_serving.py", &[], RoleKind::Client, None),
    (
        "infx.bench_serving.benchmark_serving",
        &[],
        RoleKind::Client,
        None,
    ),
    ("sglang.bench_serving", &[], RoleKind::Client, None),
    ("vllm", &["bench", "serve"], RoleKind::Client, None),
    ("aiperf", &["profile"], RoleKind::Client, None),
    ("lm_eval", &[], RoleKind::Eval, None),
];

/// Programs that name a server without starting one.
const BYSTANDERS: [&str; 8] = [
    "pkill", "pgrep", "grep", "pip", "pip3", "uv", "which", "sed",
];

/// What a command is for.
#[derive(Clone, Copy)]
struct Part {
    role: RoleKind,
    engine: Option<Engine>,
    program: usize,
    first: usize,
}

/// A command that has a role.
pub(crate) struct Process<'a> {
    pub role: RoleKind,
    pub engine: Option<Engine>,
    pub event: &'a Event,
    pub command: &'a Command,
    /// The index of the word that names the program, after any such as `mpirun` and `python3 -m`.
    pub(super) program: usize,
    /// The index of its first own argument.
    pub first: usize,
}

impl Part {
    fn of(command: &Command) -> Option<Self> {
        let argv = &command.argv;
        let has = |wanted: &[&str]| {
            argv.iter()
                .any(|word| wanted.contains(&word.text.known_prefix()))
        };
        let known = argv
            .iter()
            .enumerate()
            .filter(|(_, word)| !word.text.known_prefix().starts_with('-'))
            .find_map(|(program, word)| {
                let name = path::base_name(word.text.known_suffix());
                let follows = |words: &[&str]| {
                    words.iter().enumerate().all(|(at, own)| {
                        argv.get(program + 1 + at)
                            .is_some_and(|word| word.text.is(own))
                    })
                };
                let &(_, words, role, engine) = PROGRAMS
                    .iter()
                    .find(|(own, words, ..)| *own == name && follows(words))?;
                Some(Self {
                    role,
                    engine,
                    program,
                    first: program + 1 + words.len(),
                })
            });
        let mut part = match known {
            Some(part) => part,
            None => {
                // An engine that we don't know still runs in the background, with a model and a port.
                let serves = command.background
                    && has(&["--port"])
                    && has(&["--model", "--model-path"])
                    && !has(&["--max-concurrency"]);
                if !serves {
                    return None;
                }
                let first = argv
                    .iter()
                    .position(|word| word.text.known_prefix().starts_with("--"))
                    .unwrap_or(1);
                Self {
                    role: RoleKind::Server,
                    engine: None,
                    program: 0,
                    first,
                }
            }
        };
        if command.entered
            || BYSTANDERS.contains(&command.program())
            || has(&["--help", "--version", "install"])
        {
            return None;
        }
        if part.role.is_server()
            && let Some(role) = stage(command)
        {
            part.role = role;
        }
        Some(part)
    }
}

/// Whether a server only prefills or only decodes.
fn stage(command: &Command) -> Option<RoleKind> {
    let (_, mut flags) = flags(&command.argv);
    flags.find_map(|flag| {
        let (prefill, decode) = match flag.name.replace('_', "-").as_str() {
            "disaggregation-mode" => ("prefill", "decode"),
            "kv-transfer-config" => ("kv_producer", "kv_consumer"),
            _ => return None,
        };
        let value = flag.value()?;
        match (value.contains(prefill), value.contains(decode)) {
            (true, false) => Some(RoleKind::Prefill),
            (false, true) => Some(RoleKind::Decode),
            _ => None,
        }
    })
}

impl<'a> Process<'a> {
    pub(super) fn of(event: &'a Event, command: &'a Command) -> Option<Self> {
        let Part {
            role,
            engine,
            program,
            first,
        } = Part::of(command)?;
        Some(Self {
            role,
            engine,
            event,
            command,
            program,
            first,
        })
    }

    pub fn is_server(&self) -> bool {
        self.role.is_server()
    }
}
