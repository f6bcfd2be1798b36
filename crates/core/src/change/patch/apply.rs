//! Applies file patches to a base, as far as they fit it.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::entries;
use super::file_patch::FilePatch;
use super::hunks::{self, Failure};
use crate::change::Doubt;
use crate::store::Snapshot;
use crate::{Entry, Error, Mode, words};

/// Line comparisons to spend on finding the hunks that are not where they say.
const SEARCH_STEPS: usize = 50_000_000;

pub(crate) struct Applied {
    /// A file that did not fit has the base's contents here, and counts as not known whole.
    pub head: Snapshot,
    pub unfit: Vec<String>,
    /// Every hunk went where its context says.
    pub is_exact: bool,
    pub doubts: Vec<Doubt>,
}

struct Applier<'a> {
    base: &'a Snapshot,
    /// `None` marks a file as removed.
    edits: BTreeMap<String, Option<Entry>>,
    steps: usize,
    unfit: Vec<String>,
    is_exact: bool,
    doubts: Vec<Doubt>,
}

pub(super) fn over(base: &Rc<Snapshot>, patches: &[FilePatch]) -> Result<Applied, Error> {
    // All are asked for before any is needed, so that they come in one batch.
    for patch in patches.iter().filter(|patch| !patch.hunks.is_empty()) {
        if let Some(entry) = patch.old.as_ref().and_then(|path| base.entry(path))
            && entry.mode != Mode::Submodule
        {
            base.blob(entry);
        }
    }
    let mut applier = Applier {
        base,
        edits: BTreeMap::new(),
        steps: SEARCH_STEPS,
        unfit: Vec::new(),
        is_exact: true,
        doubts: Vec::new(),
    };
    if !base.store.waiting() {
        for commit in patches.chunk_by(|a, b| a.commit == b.commit) {
            applier.commit(commit)?;
        }
    }
    let Applier {
        edits,
        unfit,
        is_exact,
        doubts,
        ..
    } = applier;
    let mut head = base.edited("the diff", edits);
    head.excerpted.extend(unfit.iter().cloned());
    Ok(Applied {
        head,
        unfit,
        is_exact,
        doubts,
    })
}

impl Applier<'_> {
    fn current(&self, path: &str) -> Option<Entry> {
        match self.edits.get(path) {
            Some(edited) => edited.clone(),
            None => self.base.entry(path).cloned(),
        }
    }

    fn commit(&mut self, patches: &[FilePatch]) -> Result<(), Error> {
        // Within a commit, renames and copies start from the files as they were before it.
        let sources: Vec<Option<Entry>> = patches
            .iter()
            .map(|patch| self.current(patch.old.as_ref()?))
            .collect();
        for patch in patches.iter().filter(|patch| patch.moves() && !patch.copy) {
            self.edits
                .insert(patch.old.clone().unwrap_or_default(), None);
        }
        for (patch, source) in patches.iter().zip(sources) {
            let old = if patch.moves() {
                source
            } else {
                patch.old.as_ref().and_then(|path| self.current(path))
            };
            let path = patch.path().to_owned();
            match self.patched(patch, old.as_ref()) {
                Ok(new) => {
                    self.doubts
                        .extend(altered(patch, old.as_ref(), new.as_ref()));
                    self.edits.insert(path, new);
                }
                Err(Failure::Damaged(error)) => return Err(error),
                Err(Failure::Unfit(why)) => self.leave_out(patch, old, &why),
            }
        }
        Ok(())
    }

    /// The file after the patch; `None` if it is removed.
    fn patched(
        &mut self,
        patch: &FilePatch,
        old: Option<&Entry>,
    ) -> Result<Option<Entry>, Failure> {
        if let (Some(path), None) = (&patch.old, old) {
            return Err(Failure::Unfit(format!("there is no file `{path}`")));
        }
        if patch.old != patch.new
            && patch
                .new
                .as_ref()
                .is_some_and(|path| self.current(path).is_some())
        {
            return Err(Failure::Unfit(
                "the diff adds the file, which is there already".into(),
            ));
        }
        let mode = patch
            .mode
            .or(old.map(|entry| entry.mode))
            .unwrap_or(Mode::File);
        let id = match old {
            _ if patch.binary || mode == Mode::Submodule => self
                .base
                .store
                .add(&format!("\0{:?}{}", patch.index, patch.line)),
            Some(old) if patch.hunks.is_empty() => old.id.clone(),
            _ => self.patched_contents(patch, old)?,
        };
        Ok(patch.new.clone().map(|path| Entry { path, mode, id }))
    }

    fn patched_contents(
        &mut self,
        patch: &FilePatch,
        old: Option<&Entry>,
    ) -> Result<String, Failure> {
        let before = old
            .and_then(|entry| self.base.blob(entry))
            .map(|blob| blob.text)
            .unwrap_or_default();
        let after = match hunks::apply(&before, patch, &mut self.steps) {
            Err(Failure::Unfit(why)) if entries::is_changelog(patch.path()) => {
                self.appended(&before, patch).ok_or(Failure::Unfit(why))?
            }
            result => result?,
        };
        if patch.new.is_none() && !after.is_empty() {
            return Err(Failure::Unfit(
                "the diff removes the file, which has more lines".into(),
            ));
        }
        Ok(match old {
            Some(old) if *after == *before => old.id.clone(),
            _ => self.base.store.add(&after),
        })
    }

    fn appended(&mut self, changelog: &str, patch: &FilePatch) -> Option<String> {
        let appended = entries::append(changelog, patch)?;
        let base = words::short(&self.base.name);
        self.is_exact = false;
        self.doubts.push(Doubt {
            what: format!(
                "where the new entries stand in `{}`, and whether the branch is behind",
                patch.path()
            ),
            why: format!(
                "the diff was made from another version of the file, so they were put at its end in {base}"
            ),
        });
        if appended.leaves_edits_out {
            self.doubts.push(Doubt {
                what: format!("the diff's edits of older entries in `{}`", patch.path()),
                why: format!("they were left out, as the diff does not fit the file in {base}"),
            });
        }
        Some(appended.text)
    }

    fn leave_out(&mut self, patch: &FilePatch, old: Option<Entry>, why: &str) {
        let path = patch.path().to_owned();
        if patch.moves() && self.current(&path).is_none() {
            // What names the file by its new path must still find it.
            let mode = old.as_ref().map_or(Mode::File, |old| old.mode);
            let id = old.map_or_else(|| self.base.store.add(""), |old| old.id);
            self.edits.insert(
                path.clone(),
                Some(Entry {
                    path: path.clone(),
                    mode,
                    id,
                }),
            );
        }
        self.is_exact = false;
        if !self.unfit.contains(&path) {
            self.doubts.push(Doubt {
                what: format!("the change to `{path}`"),
                why: format!(
                    "from line {}, the diff does not fit {}: {why}",
                    patch.line,
                    words::short(&self.base.name)
                ),
            });
            self.unfit.push(path);
        }
    }
}

/// Git's `index` line names the result, which shows up a diff that lost whole hunks.
fn altered(patch: &FilePatch, old: Option<&Entry>, new: Option<&Entry>) -> Option<Doubt> {
    let (before, after) = patch.index.as_ref()?;
    let new = new?;
    let is_comparable = !patch.binary
        && new.mode != Mode::Submodule
        && old.is_some_and(|old| old.id.len() == new.id.len() && old.id.starts_with(before));
    if !is_comparable || new.id.starts_with(after) {
        return None;
    }
    Some(Doubt {
        what: format!("that the diff holds the whole change to `{}`", new.path),
        why: format!(
            "the result is not the file that line {} of the diff announces, so the diff was cut short or altered",
            patch.line + 1
        ),
    })
}
