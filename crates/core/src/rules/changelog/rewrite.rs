//! The one right form of a changelog: the base's bytes, then each new entry after an empty line.

use crate::plan::Additions;
use crate::rules::{Edit, Fix};

/// The non-blank lines, by index, that the change adds outside its new entries.
pub(super) fn insertions(additions: &Additions) -> Vec<usize> {
    let inside = |line: &usize| {
        let position = additions.blocks.partition_point(|block| block.lines.end <= *line);
        additions.blocks.get(position).is_some_and(|block| block.new)
    };
    let mut lines: Vec<usize> =
        additions.added_lines().filter(|line| !additions.new.is_blank(*line) && !inside(line)).collect();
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
        - additions.new_blocks().map(|lines| filled(additions.new.slice(lines))).sum::<usize>()
}

/// Safe as long as it discards nothing but white space.
pub(super) fn fix(additions: &Additions, title: &str) -> Option<Fix> {
    let mut right = additions.old.text.to_string();
    for lines in additions.new_blocks() {
        let gap = if right.is_empty() || right.ends_with("\n\n") { "" } else { "\n" };
        right.extend([gap, additions.new.slice(lines).replace("\r\n", "\n").trim_end(), "\n"]);
    }
    let actual = &*additions.new.text;
    if !additions.old.text.is_empty() && !additions.old.text.ends_with('\n') {
        return None;
    }
    let lossless = additions
        .removed_lines()
        .all(|(line, at)| additions.old.line(line).trim_end() == additions.new.line(at).trim_end())
        && insertions(additions).is_empty();
    let edits = vec![Edit::new(&additions.path, 0..actual.len(), right)];
    Some(if lossless { Fix::safe(title, edits) } else { Fix::offered(title, edits) })
}
