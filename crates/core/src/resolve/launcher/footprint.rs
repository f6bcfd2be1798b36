//! What a job does, cut down to what tells whether an edit has changed it.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use sweepcheck_shell::path::base_name;
use sweepcheck_shell::{Command, Ending, EventKind, Transcript};

#[derive(Clone, Default)]
pub(crate) struct Footprint {
    /// A hash of its commands with their environments, of the files that it writes, and of its exits.
    pub effects: u64,
    /// The repository's files that were followed.
    pub followed: BTreeSet<String>,
    /// Control passes to something that was not followed, which may run any file that is named.
    pub is_open: bool,
    lines: Vec<sweepcheck_shell::Place>,
    /// The names, without folders, of the files that its commands are given.
    names: BTreeSet<String>,
}

impl Footprint {
    pub(super) fn new(transcript: &Transcript, followed: impl IntoIterator<Item = String>) -> Self {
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
            followed: followed.into_iter().collect(),
            is_open: matches!(transcript.ending, Ending::Limit { .. }),
            lines: transcript.lines.clone(),
            names,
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
    pub(crate) fn extend(&mut self, next: Self) {
        self.effects = self.effects.rotate_left(1) ^ next.effects;
        self.followed.extend(next.followed);
        self.is_open |= next.is_open;
        self.lines.extend(next.lines);
        self.names.extend(next.names);
    }

    /// The numbers of a file's lines that ran.
    pub fn lines_of(&self, path: &str) -> impl Iterator<Item = u32> {
        self.lines
            .iter()
            .filter(move |place| *place.file == *path)
            .map(|place| place.line)
    }

    /// Whether a command is given a file of this name.
    pub fn names(&self, path: &str) -> bool {
        self.names.contains(base_name(path))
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
    for word in &command.argv {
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
