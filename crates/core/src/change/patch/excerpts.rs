//! The two sides of a diff that has no base, as far as its hunks show them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::file_patch::{FilePatch, Sign, bad};
use crate::store::{Snapshot, Store};
use crate::{Entry, Error, Mode, Tree, limits};

/// One file through all the diff's commits. Lines that no hunk shows are blank.
#[derive(Default)]
struct Excerpt<'a> {
    /// `None` if the diff adds it.
    old_path: Option<&'a str>,
    old: Vec<&'a str>,
    new: Vec<Line<'a>>,
    mode: Option<Mode>,
    binary: bool,
}

#[derive(Clone, Copy)]
enum Line<'a> {
    Old(usize),
    New(&'a str),
}

pub(super) fn sides(
    patches: &[FilePatch],
    store: &Rc<Store>,
) -> Result<(Snapshot, Snapshot), Error> {
    let mut present: BTreeMap<&str, Excerpt> = BTreeMap::new();
    let mut removed = Vec::new();
    let mut budget = limits::LINES;
    for patch in patches {
        let old_path = patch.old.as_deref();
        let mut file = old_path
            .and_then(|path| present.remove(path))
            .unwrap_or(Excerpt {
                old_path,
                ..Excerpt::default()
            });
        file.apply(patch, &mut budget)?;
        match &patch.new {
            Some(path) => drop(present.insert(path, file)),
            None => removed.push(file),
        }
    }
    let entry = |path: &str, mode: Option<Mode>, text: String| Entry {
        path: path.to_owned(),
        mode: mode.unwrap_or(Mode::File),
        id: store.add(&text),
    };
    let old = present
        .values()
        .chain(&removed)
        .filter_map(|file| Some(entry(file.old_path?, None, file.old.concat())));
    let new = present
        .iter()
        .map(|(path, file)| entry(path, file.mode, file.text()));
    let mut base = Snapshot::new(
        Tree {
            name: "no base".into(),
            entries: old.collect(),
        },
        store,
    );
    let mut head = Snapshot::new(
        Tree {
            name: "the diff".into(),
            entries: new.collect(),
        },
        store,
    );
    base.excerpted = base
        .entries()
        .iter()
        .map(|entry| entry.path.clone())
        .collect();
    head.excerpted = present
        .iter()
        .filter(|(_, file)| file.old_path.is_some())
        .map(|(path, _)| (*path).to_owned())
        .collect();
    Ok((base, head))
}

impl<'a> Excerpt<'a> {
    fn apply(&mut self, patch: &'a FilePatch, budget: &mut usize) -> Result<(), Error> {
        self.mode = patch.mode.or(self.mode);
        self.binary |= patch.binary;
        let before = std::mem::take(&mut self.new);
        let mut done = 0;
        for hunk in &patch.hunks {
            if hunk.short > 1 {
                return Err(hunk.cut_short());
            }
            let skipped = hunk
                .start
                .checked_sub(done)
                .ok_or_else(|| bad(hunk.line, "this hunk overlaps the one before it"))?;
            *budget = budget.checked_sub(skipped).ok_or_else(|| {
                Error::TooLarge(format!(
                    "the diff's hunks lie past {} lines in all",
                    limits::LINES
                ))
            })?;
            for (sign, text) in std::iter::repeat_n((Sign::Context, None), skipped).chain(
                hunk.lines
                    .iter()
                    .map(|(sign, text)| (*sign, Some(text.as_str()))),
            ) {
                if sign == Sign::Added {
                    self.new.push(Line::New(text.unwrap_or_default()));
                    continue;
                }
                let line = before.get(done).copied().unwrap_or_else(|| {
                    self.old.push("\n");
                    Line::Old(self.old.len() - 1)
                });
                if let (Line::Old(index), Some(text)) = (line, text) {
                    self.old[index] = text;
                }
                if sign == Sign::Context {
                    self.new.push(line);
                }
                done += 1;
            }
        }
        self.new.extend(before.iter().skip(done));
        Ok(())
    }

    fn text(&self) -> String {
        let text = |line: &Line<'a>| match *line {
            Line::Old(index) => self.old[index],
            Line::New(text) => text,
        };
        self.new
            .iter()
            .map(text)
            .chain(self.binary.then_some("\0"))
            .collect()
    }
}
