//! `{a,b}` and `{1..5}`.

use super::Shell;
use crate::syntax::ast::{Part, Word};

/// An unquoted character, or a part that braces do not look into.
#[derive(Clone, Copy)]
enum Atom<'a> {
    Char(char),
    Part(&'a Part),
}

/// Longer words are left alone, since finding their groups takes quadratic time.
const LONGEST: usize = 2048;
const MOST_IN_RANGE: u64 = 100_000;

impl Shell<'_> {
    /// `None` if the word has no group.
    pub(super) fn expand_braces(&mut self, word: &Word) -> Option<Vec<Word>> {
        let mut atoms = Vec::new();
        for part in &word.parts {
            match part {
                Part::Literal {
                    text,
                    quoted: false,
                    ..
                } => atoms.extend(text.raw().chars().map(Atom::Char)),
                part => atoms.push(Atom::Part(part)),
            }
        }
        if atoms.len() > LONGEST || !self.spend(atoms.len()) {
            return None;
        }
        let mut pending = self.first_group(&atoms)?;
        pending.reverse();
        let mut words = Vec::new();
        while let Some(atoms) = pending.pop().filter(|atoms| self.spend(1 + atoms.len())) {
            match self.first_group(&atoms) {
                Some(alternatives) => pending.extend(alternatives.into_iter().rev()),
                None => words.push(assemble(&atoms, word.line)),
            }
        }
        Some(words)
    }

    /// The word once for each alternative of its first group.
    fn first_group<'a>(&mut self, atoms: &[Atom<'a>]) -> Option<Vec<Vec<Atom<'a>>>> {
        let mut opens = (0..atoms.len()).filter(|&at| matches!(atoms[at], Atom::Char('{')));
        let (open, close, alternatives) = opens.find_map(|open| {
            self.spend(atoms.len() / 16);
            group(&atoms[open + 1..])
                .map(|(length, alternatives)| (open, open + 1 + length, alternatives))
        })?;
        if !self.spend(alternatives.len() * (1 + atoms.len() / 4)) {
            return None;
        }
        Some(
            alternatives
                .iter()
                .map(|middle| [&atoms[..open], middle, &atoms[close + 1..]].concat())
                .collect(),
        )
    }
}

/// The length and the alternatives of the group that starts after a `{`.
fn group<'a>(atoms: &[Atom<'a>]) -> Option<(usize, Vec<Vec<Atom<'a>>>)> {
    let mut open = 0;
    let mut start = 0;
    let mut alternatives = Vec::new();
    for (at, atom) in atoms.iter().enumerate() {
        match atom {
            Atom::Char('{') => open += 1,
            Atom::Char('}') if open > 0 => open -= 1,
            Atom::Char('}') if start == 0 => return Some((at, range(&atoms[..at])?)),
            Atom::Char(c @ (',' | '}')) if open == 0 => {
                alternatives.push(atoms[start..at].to_vec());
                start = at + 1;
                if *c == '}' {
                    return Some((at, alternatives));
                }
            }
            _ => {}
        }
    }
    None
}

fn range<'a>(atoms: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let text: String = atoms
        .iter()
        .map(|atom| {
            if let Atom::Char(c) = atom {
                Some(*c)
            } else {
                None
            }
        })
        .collect::<Option<_>>()?;
    let mut bounds = text.splitn(3, "..");
    let first = bounds.next()?;
    let last = bounds.next()?;
    let step = bounds
        .next()
        .unwrap_or("1")
        .parse::<i32>()
        .ok()?
        .unsigned_abs()
        .max(1);
    let letter = |bound: &str| {
        bound
            .parse::<char>()
            .ok()
            .filter(char::is_ascii_alphabetic)
            .map(|c| i64::from(c as u8))
    };
    let number = |bound: &str| bound.parse::<i32>().ok().map(i64::from);
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or(number(first).zip(number(last)))?;
    let padded = [first, last]
        .iter()
        .any(|bound| bound.len() > 1 && bound.starts_with('0'));
    let width = if padded {
        first.len().max(last.len())
    } else {
        0
    };
    let count = (from.abs_diff(to) / u64::from(step)).min(MOST_IN_RANGE) as i64;
    let items = (0..=count).map(|index| from + index * i64::from(step) * (to - from).signum());
    let text = |n: i64| {
        if letters.is_some() {
            char::from(n as u8).to_string()
        } else {
            format!("{n:0width$}")
        }
    };
    Some(
        items
            .map(|n| text(n).chars().map(Atom::Char).collect())
            .collect(),
    )
}

fn assemble(atoms: &[Atom], line: u32) -> Word {
    let runs = atoms.chunk_by(|a, b| matches!((a, b), (Atom::Char(_), Atom::Char(_))));
    let parts = runs.map(|run| match run {
        [Atom::Part(part)] => (*part).clone(),
        chars => {
            let text: String = chars
                .iter()
                .filter_map(|atom| {
                    if let Atom::Char(c) = atom {
                        Some(c)
                    } else {
                        None
                    }
                })
                .collect();
            Part::Literal {
                text: text.into(),
                quoted: false,
                line,
                origin: None,
            }
        }
    });
    Word {
        line,
        parts: parts.collect(),
        special: true,
    }
}
