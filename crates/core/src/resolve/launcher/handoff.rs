//! The command with which a launcher hands a row to a benchmark script or a recipe.

use std::rc::Rc;

use sweepcheck_shell::{Command, Container, Environment, Files, Start, Text, Value, path};

use super::machine::Machine;
use super::mount::{Mount, WORKSPACE};
use crate::project::paths::{BENCHMARKS, is_benchmark};

pub(super) enum Handoff {
    Script(Box<ScriptStart>),
    Recipe {
        path: Text,
        selector: Option<String>,
    },
}

/// How a launcher starts a script.
pub(super) struct ScriptStart {
    /// In the repository, if it is known.
    pub path: Option<String>,
    pub start: Start,
    pub mount: Mount,
    pub exports: Environment,
    pub container: Option<Rc<Container>>,
}

impl Handoff {
    pub fn of(command: &Command, machine: &Machine) -> Option<Self> {
        recipe(command).or_else(|| {
            script(command, machine.disk.mount).map(|start| Self::Script(Box::new(start)))
        })
    }
}

/// `srtctl apply -f RECIPE`, or the repository's own Python wrapper of it.
fn recipe(command: &Command) -> Option<Handoff> {
    let words = || command.argv.iter().map(|word| &word.text);
    let named = if words().any(|word| word.is("apply"))
        && words().any(|word| word.known_suffix().ends_with("srtctl"))
    {
        words()
            .skip_while(|word| !word.is("-f") && !word.is("--file"))
            .nth(1)?
    } else if words()
        .nth(2)
        .is_some_and(|module| module.known_prefix().starts_with("infx.srt_slurm."))
    {
        words().find(|word| word.contains("recipes/") && word.contains(".yaml"))?
    } else {
        return None;
    };
    Some(match named.split_once(':') {
        Some((path, selector)) => Handoff::Recipe {
            path,
            selector: Some(selector.to_string()),
        },
        None => Handoff::Recipe {
            path: named.clone(),
            selector: None,
        },
    })
}

/// The word of a command that names the script to run, and that name.
pub(super) fn script_word(command: &Command) -> Option<(usize, Text)> {
    let names_script = |word: &Text| {
        word.known_suffix().ends_with(".sh")
            && !word.known_prefix().starts_with('-')
            && !word.contains("=")
    };
    let starts_others = matches!(
        command.program(),
        "bash" | "sh" | "srun" | "sbatch" | "salloc" | "docker" | "podman" | "timeout"
    );
    let words = command
        .argv
        .iter()
        .take(if starts_others { usize::MAX } else { 1 });
    let elsewhere = !matches!(command.program(), "bash" | "sh");
    words
        .enumerate()
        .find_map(|(index, word): (usize, &Value)| {
            if !word.text.contains(" ") && !word.text.contains("\n") {
                let is_run = index > 0
                    && command.argv[index - 1].text.is("bash")
                    && word.text.contains(BENCHMARKS);
                return if is_run || names_script(&word.text) {
                    Some((index, word.text.clone()))
                } else {
                    None
                };
            }
            // The evaluator follows a plain `bash -c`, but not one that runs on another machine.
            if !elsewhere || !word.text.contains("bash") || !word.text.contains(".sh") {
                return None;
            }
            let inner: Vec<Text> = word
                .text
                .split('\n')
                .flat_map(|line| line.split(' ').collect::<Vec<_>>())
                .collect();
            let run = inner
                .windows(2)
                .find(|pair| pair[0].is("bash") && names_script(&pair[1]))?;
            Some((index, run[1].clone()))
        })
}

fn script(command: &Command, outside: &Mount) -> Option<ScriptStart> {
    let (index, name) = script_word(command)?;
    let container = Container::read(command, &command.argv[..index]).map(Rc::new);
    let workdir = container
        .as_ref()
        .and_then(|container| container.workdir.clone());
    let (mount, files) = match container
        .as_deref()
        .and_then(|container| inner_mount(container, outside))
    {
        Some(mount) => (mount, Files::default()),
        None => (outside.clone(), command.files.clone()),
    };
    let cwd = workdir.unwrap_or_else(|| {
        if mount.at == WORKSPACE {
            command.cwd.clone()
        } else {
            mount.at.as_str().into()
        }
    });
    let absolute = name.absolute(&cwd);
    let path = absolute.known().and_then(|absolute| mount.inside(absolute));
    let is_target = match &path {
        Some(path) => is_benchmark(path),
        None => absolute.known().is_none() && name.contains(BENCHMARKS),
    };
    if !is_target {
        return None;
    }
    let mut start = Start::new(name, cwd);
    start.args = command.argv[index + 1..]
        .iter()
        .map(|word| word.text.clone())
        .collect();
    start.files = files;
    start.follows_jobs = true;
    Some(ScriptStart {
        path,
        start,
        mount,
        exports: command.env.clone(),
        container,
    })
}

/// Where a container has the repository.
fn inner_mount(container: &Container, outside: &Mount) -> Option<Mount> {
    let direct = container.mounts.iter().filter_map(|(from, to)| {
        Some(Mount {
            directory: outside.inside(from.known()?)?,
            at: to.known()?.to_owned(),
        })
    });
    direct
        .min_by_key(|mount| mount.directory.len())
        .or_else(|| {
            // A launcher may stage a copy of the workspace on the node, and mount that to work in.
            let workdir = container.workdir.as_ref()?.known()?;
            let holds = |to: &&str| path::below(to, workdir).is_some();
            let at = container
                .mounts
                .iter()
                .filter_map(|(_, to)| to.known())
                .find(holds)?;
            Some(Mount {
                at: at.to_owned(),
                directory: String::new(),
            })
        })
}
