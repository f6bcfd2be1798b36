//! What a job does, cut down to what tells whether an edit has changed it.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHasher;
use sweepcheck_shell::path::base_name;
use sweepcheck_shell::{Command, Ending, EventKind, Transcript};

use super::reuse::Reusable;

/// That of a launcher's run, and of the runs that come after it.
#[derive(Default)]
pub(crate) struct Footprint {
    runs: Vec<Rc<Reusable<RunFootprint>>>,
    /// Control passes to something that was not followed, which may run any file that is named.
    pub is_open: bool,
}

pub(super) struct RunFootprint {
    /// A hash of its commands with their environments, of the files that it writes, and of its exits.
    effects: u64,
    /// The repository's files that were followed.
    followed: Vec<String>,
    pub is_open: bool,
    lines: Vec<sweepcheck_shell::Place>,
    /// The names, without folders, of the files that its commands are given.
    names: BTreeSet<String>,
}

impl RunFootprint {
    pub fn new(transcript: &Transcript, followed: Vec<String>) -> Self {
        let mut hasher = FxHasher::default();
        let mut names = BTreeSet::new();
        for event in &transcript.events {
            match &event.kind {
                EventKind::Command(command) => {
                    hash_command(command, &mut hasher);
                    names.extend(file_names(command));
                }
                EventKind::Write { path, text, append } => {
                    (path, &text.text, append).hash(&mut hasher)
                }
                EventKind::Exit { status, .. } => status.succeeded().hash(&mut hasher),
                _ => continue,
            }
            event.certain.hash(&mut hasher);
        }
        Self {
            effects: hasher.finish(),
            followed,
            is_open: matches!(transcript.ending, Ending::Limit { .. }),
            lines: transcript.lines.clone(),
            names,
        }
    }
}

impl Footprint {
    pub(super) fn of(run: Rc<Reusable<RunFootprint>>) -> Self {
        Self {
            is_open: run.is_open,
            runs: vec![run],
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
        let paths = self.runs.iter().flat_map(|run| &run.followed);
        paths.map(String::as_str)
    }

    /// The numbers of a file's lines that ran.
    pub fn lines_of(&self, path: &str) -> impl Iterator<Item = u32> {
        self.runs
            .iter()
            .flat_map(|run| &run.lines)
            .filter(move |place| *place.file == *path)
            .map(|place| place.line)
    }

    /// Whether a command is given a file of this name.
    pub fn names(&self, path: &str) -> bool {
        self.runs
            .iter()
            .any(|run| run.names.contains(base_name(path)))
    }
}

fn hash_command(command: &Command, hasher: &mut FxHasher) {
    for word in command.argv.iter().chain(&command.stdin) {
        (&word.text, word.certain).hash(hasher);
    }
    for variable in command.env.iter() {
        (&variable.name, &variable.value).hash(hasher);
    }
    (&command.cwd, command.background).hash(hasher);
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
