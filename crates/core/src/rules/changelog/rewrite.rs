//! The one right form of a changelog: the base's bytes, then each new entry after an empty line.

use crate::change::changelog;
use crate::plan::Additions;
use crate::rules::{Edit, Fix};

/// The non-blank lines, by index, that the change adds outside its new entries.
pub(super) fn insertions(additions: &Additions) -> Vec<usize> {
    let inside = |line: &usize| {
        let position = additions
            .blocks
            .partition_point(|block| block.lines.end <= *line);
        additions
            .blocks
            .get(position)
            .is_some_and(|block| block.new)
    };
    let mut lines: Vec<usize> = additions
        .added_lines()
        .filter(|line| !additions.new.is_blank(*line) && !inside(line))
        .collect();
    // Git may report an old entry's first lines in place of the same lines of a new one before it.
    if !lines.is_empty() && kept_lines(additions) <= filled(&additions.old.text) {
        lines.clear();
    }
    lines
}

fn filled(text: &str) -> usize {
    text.lines().filter(|line| !line.trim().is_empty()).count()
}

/// How many non-blank lines stand outside the new entries.
fn kept_lines(additions: &Additions) -> usize {
    filled(&additions.new.text)
        - additions
            .new_blocks()
            .map(|lines| filled(additions.new.slice(lines)))
            .sum::<usize>()
}

/// Safe as long as it discards nothing but white space.
pub(super) fn fix(additions: &Additions, title: &str) -> Option<Fix> {
    let base = &*additions.old.text;
    let head = &*additions.new.text;
    if !base.is_empty() && !base.ends_with('\n') {
        return None;
    }
    let replace = |text: String| vec![Edit::new(&additions.path, 0..head.len(), text)];
    if let Some(tidied) = changelog::tidied(base, head) {
        return Some(Fix::safe(title, replace(tidied)));
    }
    let new_entries = additions
        .new_blocks()
        .map(|lines| additions.new.slice(lines));
    Some(Fix::offered(
        title,
        replace(changelog::appended(base, new_entries)),
    ))
}
