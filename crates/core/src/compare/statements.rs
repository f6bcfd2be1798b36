//! A script's lines, without what Bash ignores.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::store::Snapshot;

/// Bounds the copying for a file that is one long command.
const LONGEST: usize = 4096;

/// For each line, the code that starts there, with the lines that continue it.
#[derive(Default)]
pub(super) struct Statements(Vec<String>);

impl Statements {
    /// Empty if there is no such file.
    pub fn of(snapshot: &Snapshot, path: &str) -> Rc<Self> {
        snapshot
            .parsed(path, |_, text| Self::read(text))
            .unwrap_or_default()
    }

    pub fn read(text: &str) -> Self {
        let mut statements: Vec<String> = Vec::new();
        for line in text.split_terminator('\n').rev() {
            let mut statement = code(line).to_owned();
            if line.ends_with('\\')
                && !statement.is_empty()
                && let Some(rest) = statements.last().filter(|rest| rest.len() < LONGEST)
            {
                statement.pop();
                statement += rest;
            }
            statements.push(statement);
        }
        statements.reverse();
        Self(statements)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .map(String::as_str)
            .filter(|statement| !statement.is_empty())
    }

    /// Those at these lines, from 1. If there are any, Slurm has read the file's directives too.
    pub fn among(&self, lines: impl Iterator<Item = u32>) -> BTreeSet<&str> {
        let mut found: BTreeSet<&str> = lines
            .filter_map(|line| self.0.get(line.checked_sub(1)? as usize))
            .map(String::as_str)
            .collect();
        if !found.is_empty() {
            found.extend(
                self.all()
                    .filter(|statement| statement.starts_with(DIRECTIVE)),
            );
        }
        found
    }
}

const DIRECTIVE: &str = "#SBATCH";

/// A line without its indentation and its comment.
fn code(line: &str) -> &str {
    let line = line.trim_matches([' ', '\t']);
    if line.starts_with('#') && !line.starts_with(DIRECTIVE) {
        return "";
    }
    line.split(" # ")
        .next()
        .unwrap_or_default()
        .trim_end_matches(' ')
}
