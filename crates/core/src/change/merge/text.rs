//! The three-way merge of one file's lines.

use std::ops::Range;

use crate::change::lines::{self, Replacement};

pub(super) struct MergedText {
    /// Where the sides conflict, it has the head's lines.
    pub text: String,
    /// The head's line, from 1, at which the first conflict starts.
    pub conflict: Option<u32>,
}

/// One side's text, and how far its edits have been merged.
struct Side<'a> {
    lines: Vec<&'a str>,
    edits: std::iter::Peekable<std::vec::IntoIter<Replacement>>,
    /// The last of its edits that was taken, from which later lines are counted.
    last: Replacement,
}

impl<'a> Side<'a> {
    fn new(base: &str, text: &'a str) -> Self {
        Self {
            lines: text.split_inclusive('\n').collect(),
            edits: lines::replacements(base, text).into_iter().peekable(),
            last: Replacement {
                old: 0..0,
                new: 0..0,
            },
        }
    }

    fn next_start(&mut self) -> Option<usize> {
        self.edits.peek().map(|edit| edit.old.start)
    }

    /// Takes the next edit if it touches these lines of the base, which then cover it too.
    fn take_into(&mut self, region: &mut Range<usize>) -> bool {
        let Some(edit) = self.edits.next_if(|edit| edit.old.start <= region.end) else {
            return false;
        };
        region.end = region.end.max(edit.old.end);
        self.last = edit;
        true
    }

    /// Where a line of the base, past the edits taken, stands on this side.
    fn own_line(&self, line: usize) -> usize {
        self.last.new.end + line - self.last.old.end
    }
}

/// As in git, edits conflict if they differ and no unchanged line parts them.
pub(super) fn merge(base: &str, head: &str, tip: &str) -> MergedText {
    let old: Vec<&str> = base.split_inclusive('\n').collect();
    let mut head = Side::new(base, head);
    let mut tip = Side::new(base, tip);
    let mut merged: Vec<&str> = Vec::new();
    let mut conflict = None;
    let mut done = 0;
    while let Some(start) = head.next_start().into_iter().chain(tip.next_start()).min() {
        let head_start = head.own_line(start);
        let tip_start = tip.own_line(start);
        let mut region = start..start;
        while head.take_into(&mut region) || tip.take_into(&mut region) {}
        let at_base = &old[region.clone()];
        let at_head = &head.lines[head_start..head.own_line(region.end)];
        let at_tip = &tip.lines[tip_start..tip.own_line(region.end)];
        if at_head != at_base && at_tip != at_base && at_head != at_tip {
            conflict.get_or_insert((head_start + 1).min(head.lines.len()) as u32);
        }
        merged.extend(&old[done..start]);
        merged.extend(if at_head == at_base { at_tip } else { at_head });
        done = region.end;
    }
    merged.extend(&old[done..]);
    MergedText {
        text: merged.concat(),
        conflict,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn edits_merge_unless_they_touch() {
        let lines = |letters: &str| {
            letters
                .chars()
                .map(|letter| format!("{letter}\n"))
                .collect::<String>()
        };
        for (head, tip, expected, conflict) in [
            ("aXcde", "abcYe", "aXcYe", None),
            ("XYabcde", "abce", "XYabce", None),
            ("aXcde", "aXcdeZ", "aXcdeZ", None),
            ("aXcde", "abYdeZ", "aXcdeZ", Some(2)),
            ("abcdeX", "ZabcdeY", "ZabcdeX", Some(6)),
            ("ae", "abYde", "ae", Some(2)),
        ] {
            let merged = super::merge(&lines("abcde"), &lines(head), &lines(tip));
            assert_eq!(
                (merged.text, merged.conflict),
                (lines(expected), conflict),
                "{head} with {tip}"
            );
        }
    }
}
