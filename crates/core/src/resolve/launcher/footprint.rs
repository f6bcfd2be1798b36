//! What a job does, cut down to what tells whether an edit has changed it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHasher;
use sweepcheck_shell::path::base_name;
use sweepcheck_shell::{Command, Ending, Environment, EventKind, Transcript};

use super::reuse::Reusable;

/// That of a launcher's run, and of the runs that come after it.
#[derive(Default)]
pub(crate) struct Footprint {
    runs: Vec<RunFootprint>,
    /// Control passes to something that was not followed, which may run any file that is named.
    pub is_open: bool,
}

struct RunFootprint {
    /// The script, in the repository.
    path: String,
    transcript: Rc<Reusable<Transcript>>,
    /// A hash of its commands with their environments, of the files that it writes, and of its exits.
    effects: u64,
    names: OnceCell<BTreeSet<String>>,
}

impl RunFootprint {
    /// The names, without folders, of the files that its commands are given.
    fn names(&self) -> &BTreeSet<String> {
        self.names.get_or_init(|| {
            let commands = self.transcript.commands();
            commands
                .flat_map(|(_, command)| file_names(command))
                .collect()
        })
    }
}

impl Footprint {
    pub(super) fn of(path: &str, transcript: Rc<Reusable<Transcript>>) -> Self {
        Self {
            is_open: matches!(transcript.ending, Ending::Limit { .. }),
            runs: vec![RunFootprint {
                path: path.to_owned(),
                effects: hash_effects(&transcript),
                names: OnceCell::new(),
                transcript,
            }],
        }
    }

    /// That of something that could not be followed at all.
    pub fn unknown() -> Self {
        Self {
            is_open: true,
            ..Self::default()
        }
    }

    /// Adds what the job does next.
    pub fn extend(&mut self, next: Self) {
        self.runs.extend(next.runs);
        self.is_open |= next.is_open;
    }

    /// Whether both run the same commands in the same environments, write the same and end alike.
    pub fn has_effects_of(&self, other: &Self) -> bool {
        let others = other.runs.iter().map(|run| run.effects);
        self.runs.iter().map(|run| run.effects).eq(others)
    }

    /// The repository's files that were followed.
    pub fn followed(&self) -> impl Iterator<Item = &str> {
        let runs = self.runs.iter();
        runs.flat_map(|run| run.transcript.reads.loaded().chain([&run.path]))
            .map(String::as_str)
    }

    /// The numbers of a file's lines that ran.
    pub fn lines_of(&self, path: &str) -> impl Iterator<Item = u32> {
        let runs = self.runs.iter();
        runs.flat_map(move |run| run.transcript.lines.of(path))
    }

    /// Whether a command is given a file of this name, in whichever folder.
    pub fn names(&self, path: &str) -> bool {
        let name = base_name(path);
        self.runs.iter().any(|run| run.names().contains(name))
    }
}

fn hash_effects(transcript: &Transcript) -> u64 {
    let mut hasher = FxHasher::default();
    let mut environment = &Environment::default();
    let mut environment_hash = hash_environment(environment);
    for event in &transcript.events {
        match &event.kind {
            EventKind::Command(command) => {
                if !command.env.shares_variables_with(environment) {
                    environment = &command.env;
                    environment_hash = hash_environment(environment);
                }
                for word in command.argv.iter().chain(&command.stdin) {
                    (&word.text, word.certain).hash(&mut hasher);
                }
                (environment_hash, &command.cwd, command.background).hash(&mut hasher);
            }
            EventKind::Write { path, text, append } => (path, &text.text, append).hash(&mut hasher),
            EventKind::Exit { status, .. } => status.succeeded().hash(&mut hasher),
            _ => continue,
        }
        event.certain.hash(&mut hasher);
    }
    hasher.finish()
}

fn hash_environment(environment: &Environment) -> u64 {
    let mut hasher = FxHasher::default();
    for variable in environment.iter() {
        (&variable.name, &variable.value).hash(&mut hasher);
    }
    hasher.finish()
}

/// A module after `-m` counts as its file.
fn file_names(command: &Command) -> Vec<String> {
    let mut names = Vec::new();
    let mut is_module = false;
    for word in command.argv.iter() {
        let name = base_name(word.text.known_suffix());
        match name.rsplit_once('.') {
            Some((_, module)) if is_module => names.push(format!("{module}.py")),
            Some((_, extension)) if extension.bytes().all(|byte| byte.is_ascii_lowercase()) => {
                names.push(name.to_owned());
            }
            _ => {}
        }
        is_module = word.text.is("-m");
    }
    names
}
