//! The new changelog entries in a diff. They belong at the file's end, however far that has moved.

use super::file_patch::{FilePatch, Hunk, Sign};

const CHANGELOG: &str = "perf-changelog.yaml";

pub(super) fn is_changelog(path: &str) -> bool {
    path.rsplit('/').next() == Some(CHANGELOG)
}

/// A changelog with a diff's new entries at its end.
pub(super) struct Appended {
    pub text: String,
    /// The diff also changes lines that belong to no new entry.
    pub leaves_edits_out: bool,
}

/// `None` if the patch adds no entry, or the changelog has one of them already.
pub(super) fn append(changelog: &str, patch: &FilePatch) -> Option<Appended> {
    let mut text = changelog.to_owned();
    let mut leaves_edits_out = false;
    for hunk in &patch.hunks {
        let added = Added::read(hunk);
        leaves_edits_out |= added.edits_others;
        for entry in added.entries {
            if changelog.contains(entry.text.trim_end()) {
                return None;
            }
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            if entry.follows_a_blank && !text.ends_with("\n\n") {
                text.push('\n');
            }
            text += &entry.text;
        }
    }
    (text != changelog).then_some(Appended {
        text,
        leaves_edits_out,
    })
}

/// The number of the pull request that the last new entry links to.
pub(super) fn linked_pull(patches: &[FilePatch]) -> Option<u32> {
    let of_changelog = patches
        .iter()
        .filter(|patch| patch.new.as_deref().is_some_and(is_changelog));
    let lines = of_changelog
        .flat_map(|patch| &patch.hunks)
        .flat_map(|hunk| &hunk.lines);
    let (_, link) = lines
        .rev()
        .find(|(sign, text)| *sign == Sign::Added && text.contains("pr-link:"))?;
    let (_, number) = link.split_once("/pull/")?;
    number
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

#[derive(Default)]
struct Added {
    entries: Vec<NewEntry>,
    edits_others: bool,
}

struct NewEntry {
    text: String,
    follows_a_blank: bool,
}

impl Added {
    fn read(hunk: &Hunk) -> Self {
        let mut added = Self::default();
        let mut in_new_entry = false;
        let mut after_blank = false;
        for (sign, line) in &hunk.lines {
            let is_blank = line.trim().is_empty();
            if *sign == Sign::Removed {
                added.edits_others |= !is_blank;
                continue;
            }
            if line.starts_with("- ") {
                in_new_entry = *sign == Sign::Added;
                if in_new_entry {
                    added.entries.push(NewEntry {
                        text: String::new(),
                        follows_a_blank: after_blank,
                    });
                }
            }
            match added.entries.last_mut() {
                Some(entry) if in_new_entry => entry.text += line,
                _ => added.edits_others |= *sign == Sign::Added && !is_blank,
            }
            after_blank = is_blank;
        }
        added
    }
}
