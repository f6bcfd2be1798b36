//! Tests of the parser and the evaluator, through the crate's public interface.

mod bash;
mod elsewhere;
mod interpreters;
mod limits;
mod syntax;
mod unknowns;

use std::rc::Rc;

use sweepcheck_shell::{Host, PathKind, Script, Start, Text, Transcript, follow, path};

/// A repository at `/repo`, and the variable `OUTSIDE`, whose value is unknown.
struct Repository<'a>(&'a [(&'a str, &'a str)]);

impl Host for Repository<'_> {
    fn variable(&self, name: &str) -> Option<Text> {
        (name == "OUTSIDE").then(|| Text::unknown("$OUTSIDE"))
    }

    fn entry(&self, absolute: &str) -> PathKind {
        match path::below("/repo", absolute) {
            None => PathKind::Unknown,
            Some(name) if self.0.iter().any(|(file, _)| *file == name) => PathKind::File,
            Some(name)
                if name.is_empty()
                    || self
                        .0
                        .iter()
                        .any(|(file, _)| path::below(name, file).is_some()) =>
            {
                PathKind::Directory
            }
            Some(_) => PathKind::Absent,
        }
    }

    fn script(&self, absolute: &str) -> Option<Rc<Script>> {
        let (name, text) = self
            .0
            .iter()
            .find(|(file, _)| Some(*file) == path::below("/repo", absolute))?;
        Script::parse(name, text).ok().map(Rc::new)
    }
}

fn trace_with(source: &str, files: &[(&str, &str)]) -> Transcript {
    let script =
        Script::parse("main.sh", source).unwrap_or_else(|error| panic!("{error} in {source}"));
    let start = Start {
        follows_jobs: true,
        ..Start::new("main.sh", "/repo")
    };
    follow(&script, &start, &Repository(files))
}

fn transcript(source: &str) -> Transcript {
    trace_with(source, &[])
}

/// The `run` commands of a trace. A `?` marks a command or word that hangs on an unknown.
fn runs(transcript: &Transcript) -> Vec<String> {
    let mark = |certain: bool| if certain { "" } else { "?" };
    let runs = transcript
        .commands()
        .filter(|(_, command)| command.program() == "run");
    runs.map(|(event, command)| {
        let words: Vec<_> = command.argv[1..]
            .iter()
            .map(|word| format!("{}{}", word.text, mark(word.certain)))
            .collect();
        format!("{}{}", mark(event.certain), words.join("|"))
    })
    .collect()
}
