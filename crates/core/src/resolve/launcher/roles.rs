//! Which of a script's commands are its server, router and client.

use sweepcheck_shell::{Command, Ending, Event, EventKind, PathKind, path};

use super::machine::place;
use super::options;
use super::run::ScriptRun;
use crate::resolve::RoleKind;
use crate::resolve::{Effective, GapIn, Role, Setting};
use crate::upstream::Engine;

/// A program, or a Python module or file; the words that must follow it; its role; its engine.
const PROGRAMS: [(&str, &[&str], RoleKind, Option<Engine>); 17] = [
    ("sglang.launch_server", &[], RoleKind::Server, Some(Engine::Sglang)),
    ("sglang", &["serve"], RoleKind::Server, Some(Engine::Sglang)),
    ("dynamo.sglang", &[], RoleKind::Server, Some(Engine::Sglang)),
    ("vllm", &["serve"], RoleKind::Server, Some(Engine::Vllm)),
    ("vllm.entrypoints.openai.api_server", &[], RoleKind::Server, Some(Engine::Vllm)),
    ("dynamo.vllm", &[], RoleKind::Server, Some(Engine::Vllm)),
    ("trtllm-serve", &[], RoleKind::Server, Some(Engine::Trtllm)),
    ("dynamo.trtllm", &[], RoleKind::Server, Some(Engine::Trtllm)),
    ("atom.entrypoints.openai_server", &[], RoleKind::Server, Some(Engine::Atom)),
    ("sglang_router.launch_router", &[], RoleKind::Router, None),
    ("vllm-router", &[], RoleKind::Router, None),
    ("benchmark_serving.py", &[], RoleKind::Client, None),
    ("infx.bench_serving.benchmark_serving", &[], RoleKind::Client, None),
    ("sglang.bench_serving", &[], RoleKind::Client, None),
    ("vllm", &["bench", "serve"], RoleKind::Client, None),
    ("aiperf", &["profile"], RoleKind::Client, None),
    ("lm_eval", &[], RoleKind::Eval, None),
];

/// Programs that name a server without starting one.
const BYSTANDERS: [&str; 8] = ["pkill", "pgrep", "grep", "pip", "pip3", "uv", "which", "sed"];

/// What a command is for.
#[derive(Clone, Copy)]
pub(super) struct Part {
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
        let has = |wanted: &[&str]| argv.iter().any(|word| wanted.contains(&word.text.known_prefix()));
        let known =
            argv.iter().enumerate().filter(|(_, word)| !word.text.known_prefix().starts_with('-')).find_map(
                |(program, word)| {
                    let name = path::base_name(word.text.known_suffix());
                    let follows = |words: &[&str]| {
                        words
                            .iter()
                            .enumerate()
                            .all(|(at, own)| argv.get(program + 1 + at).is_some_and(|word| word.text.is(own)))
                    };
                    let &(_, words, role, engine) =
                        PROGRAMS.iter().find(|(own, words, ..)| *own == name && follows(words))?;
                    Some(Self { role, engine, program, first: program + 1 + words.len() })
                },
            );
        // An engine that we don't know still runs in the background, with a model and a port.
        let serves = || {
            command.background
                && has(&["--port"])
                && has(&["--model", "--model-path"])
                && !has(&["--max-concurrency"])
        };
        let first = || argv.iter().position(|word| word.text.known_prefix().starts_with("--")).unwrap_or(1);
        let mut part = known.or_else(|| {
            serves().then(|| Self { role: RoleKind::Server, engine: None, program: 0, first: first() })
        })?;
        if BYSTANDERS.contains(&command.program()) || has(&["--help", "--version", "install"]) {
            return None;
        }
        let mode = argv.iter().skip_while(|word| !word.text.is("--disaggregation-mode")).nth(1);
        if let Some(role) = [RoleKind::Prefill, RoleKind::Decode]
            .into_iter()
            .find(|role| mode.is_some_and(|mode| mode.text.is(role.name())))
        {
            part.role = role;
        }
        Some(part)
    }
}

impl Process<'_> {
    pub fn is_server(&self) -> bool {
        self.role.is_server()
    }
}

impl ScriptRun {
    /// The servers, routers and clients that it starts, in order.
    pub fn processes(&self) -> impl Iterator<Item = Process<'_>> {
        let command = |index: usize| match &self.transcript.events[index].kind {
            EventKind::Command(command) => Some(&**command),
            _ => None,
        };
        let parts = self.parts.get_or_init(|| {
            (0..self.transcript.events.len())
                .filter_map(|index| Some((index, Part::of(command(index)?)?)))
                .collect()
        });
        parts.iter().filter_map(move |&(index, Part { role, engine, program, first })| {
            Some(Process {
                role,
                engine,
                event: &self.transcript.events[index],
                command: command(index)?,
                program,
                first,
            })
        })
    }

    fn runs_unseen_script(&self, command: &Command) -> bool {
        let script = super::handoff::script_word(command).map(|(_, name)| self.locate(command, &name));
        script.is_some_and(|script| script.clone.is_some())
    }

    /// Where it passes control to something that is not followed, and what that is.
    pub fn unfollowed(&self) -> impl Iterator<Item = (&Event, String)> {
        self.transcript.events.iter().filter_map(|event| match &event.kind {
            EventKind::Command(command) if matches!(command.program(), "sbatch" | "srun" | "ssh") => {
                Some((event, format!("it hands over to `{}`", command.program())))
            }
            EventKind::Command(command) if self.runs_unseen_script(command) => {
                Some((event, "it runs a script from outside the repository".into()))
            }
            EventKind::Command(command)
                if command.program().is_empty() && command.argv[0].text.hides_flags() =>
            {
                Some((event, format!("it runs `{}`", command.argv[0].text)))
            }
            EventKind::Source { path, file, followed: false } if file.entry == PathKind::File => {
                Some((event, format!("it sources `{}`, which could not be read", self.in_repository(path)?)))
            }
            EventKind::Opaque => Some((event, "it runs text that only the runner knows".into())),
            _ => None,
        })
    }
}

pub(super) fn effective(run: &ScriptRun) -> Effective {
    let mut effective = Effective::default();
    for process in run.processes() {
        if effective.engine.is_none() {
            effective.engine = process.engine.map(|engine| engine.to_string());
        }
        let (command, args) = options::read(run, &process, &mut effective);
        let env = if process.is_server() { environment(run, process.command) } else { Vec::new() };
        let role = Role { command: Some(command), ..Role::new(process.role, args, env) };
        match effective.roles.iter_mut().find(|own| own.name == role.name) {
            None => effective.roles.push(role),
            // A second command that is certain is a further worker or level; otherwise it is an alternative.
            Some(_) if process.event.certain => {}
            Some(own) => {
                keep_common(&mut own.args, role.args);
                keep_common(&mut own.env, role.env);
            }
        }
    }
    if let Ending::Limit { place: at, reason } = &run.transcript.ending {
        effective.add_gap(GapIn::Target, format!("following it stopped at {}: {reason}", place(at)));
    } else if effective.servers().next().is_none() {
        let why = run
            .unfollowed()
            .next()
            .map(|(event, what)| format!("at {} {what}, which is not followed", place(&event.place)));
        let exit = run
            .transcript
            .events
            .iter()
            .rfind(|event| matches!(event.kind, EventKind::Exit { .. }))
            .filter(|_| run.fails());
        let why =
            exit.map(|exit| format!("it exits at {} before it starts a server", place(&exit.place))).or(why);
        effective.add_gap(
            GapIn::Target,
            why.unwrap_or_else(|| "it starts no server that could be recognised".into()),
        );
    }

    effective
}

/// Makes uncertain what only one of two alternatives sets.
fn keep_common(own: &mut Vec<Setting>, others: Vec<Setting>) {
    for setting in own.iter_mut() {
        setting.certain &=
            others.iter().any(|other| other.name == setting.name && other.known() == Some(&setting.value));
    }
    let further: Vec<_> =
        others.into_iter().filter(|other| own.iter().all(|setting| setting.name != other.name)).collect();
    own.extend(further.into_iter().map(|setting| Setting { certain: false, ..setting }));
}

/// What the launcher and the script export, beyond the workflow's own variables.
fn environment(run: &ScriptRun, command: &Command) -> Vec<Setting> {
    let mut latest: Vec<_> = run.inherited.launcher_exports().into_iter().chain(command.env.iter()).collect();
    latest.reverse();
    latest.sort_by(|a, b| a.name.cmp(&b.name));
    latest.dedup_by(|a, b| a.name == b.name);
    let set = latest
        .into_iter()
        .filter_map(|var| Some(options::setting(&var.name, var.value.as_ref()?, true, &var.place)));
    set.collect()
}
