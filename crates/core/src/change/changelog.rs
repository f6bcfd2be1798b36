//! The changelog as a list of entries, each a run of bytes. Entries share most of their lines, so
//! whatever merges or moves them line by line splices one into another.

use std::collections::HashMap;

use itertools::Itertools;

use super::markers;

/// The lines from one entry's header, with any comment above it, to the next one's.
#[derive(Clone)]
pub(crate) struct EntryText<'a> {
    pub text: &'a str,
    start: usize,
    /// Its lines without trailing blanks and without blank lines, by which entries are compared.
    filled: Vec<&'a str>,
}

/// Why two versions of the changelog need a person to merge them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unmergeable {
    #[error("one side holds the markers of an earlier conflict")]
    Markers,
    #[error("one side edits or removes an entry of the base branch")]
    EditsHistory,
    #[error("both sides edit the same entry")]
    SameEntry,
}

pub(crate) fn is_header(line: &str) -> bool {
    line.starts_with("- ") || line.trim_start().starts_with("- config-keys:")
}

pub(crate) fn is_link(line: &str) -> bool {
    line.trim_start().starts_with("pr-link:")
}

impl EntryText<'_> {
    /// Whether the two are versions of one entry: they link to the same PR, or differ only in their links.
    pub fn resembles(&self, other: &EntryText) -> bool {
        let is_to_a_pr =
            |line: &&&str| is_link(line) && line.ends_with(|last: char| last.is_ascii_digit());
        let same_pr = self
            .filled
            .iter()
            .filter(is_to_a_pr)
            .any(|link| other.filled.contains(link));
        let is_content = |line: &&&str| !is_link(line);
        same_pr
            || self
                .filled
                .iter()
                .filter(is_content)
                .eq(other.filled.iter().filter(is_content))
    }
}

pub(crate) fn entries(text: &str) -> Vec<EntryText<'_>> {
    let mut starts = vec![0];
    let mut offset = 0;
    let mut comment = None;
    for line in text.split_inclusive('\n') {
        if is_header(line) {
            starts.push(comment.unwrap_or(offset));
        }
        comment = if line.starts_with('#') {
            comment.or(Some(offset))
        } else {
            None
        };
        offset += line.len();
    }
    starts.push(text.len());
    let entry = |(start, end)| {
        let text: &str = &text[start..end];
        let filled = text
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty())
            .collect();
        EntryText {
            text,
            start,
            filled,
        }
    };
    starts
        .into_iter()
        .tuple_windows()
        .map(entry)
        .filter(|entry| !entry.filled.is_empty())
        .collect()
}

/// The entries that `others` lacks. Of an entry that stands more often than there, the last copies.
pub(crate) fn without<'a>(entries: &[EntryText<'a>], others: &[EntryText]) -> Vec<EntryText<'a>> {
    let mut copies: HashMap<&[&str], usize> = others.iter().map(|entry| &entry.filled[..]).counts();
    let mut rest = Vec::new();
    for entry in entries {
        match copies.get_mut(&entry.filled[..]) {
            Some(count) if *count > 0 => *count -= 1,
            _ => rest.push(entry.clone()),
        }
    }
    rest
}

/// What goes between a changelog and a new entry, so that one empty line parts them.
pub(crate) fn separator(changelog: &str) -> &'static str {
    if changelog.is_empty() || changelog.ends_with("\n\n") {
        ""
    } else if changelog.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    }
}

/// The one right form of a changelog: the base's bytes, then each new entry after an empty line.
pub(crate) fn appended<'a>(base: &str, entries: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = base.to_owned();
    for entry in entries {
        text += separator(&text);
        text += entry.replace("\r\n", "\n").trim_end();
        text.push('\n');
    }
    text
}

/// The head in the right form. `None` if that would drop more than white space.
pub(crate) fn tidied(base: &str, head: &str) -> Option<String> {
    let old = entries(base);
    let new = entries(head);
    if !without(&old, &new).is_empty() {
        return None;
    }
    with_new_entries(base, &without(&new, &old))
}

/// A head that holds conflict markers, in the right form. `None` unless one side of the conflict
/// is the base, and the other only adds entries.
pub(crate) fn unmarked(base: &str, head: &str) -> Option<String> {
    let old = entries(base);
    let [ours, theirs] = markers::sides(head)?;
    let mut sides = [entries(&ours), entries(&theirs)];
    sides.sort_by_key(|side| without(side, &old).len());
    let [main, branch] = sides;
    let added = without(&branch, &old);
    let lacking = without(&old, &branch);
    let is_edit = |entry: &EntryText| lacking.iter().any(|old| old.resembles(entry));
    if !without(&main, &old).is_empty()
        || !without(&old, &main).is_empty()
        || added.iter().any(is_edit)
    {
        return None;
    }
    with_new_entries(base, &added)
}

/// `None` if some of the text is no entry, and so may belong where it stands.
fn with_new_entries(base: &str, added: &[EntryText]) -> Option<String> {
    if !added.iter().all(|entry| entry.text.lines().any(is_header)) {
        return None;
    }
    Some(appended(base, added.iter().map(|entry| entry.text)))
}

/// Merges two versions of the changelog entry by entry: the file of the side that is nearer to the
/// base branch, byte for byte, and then the other side's entries. `published` is the base branch's
/// changelog, which tells the sides apart, in a merge as in a rebase.
pub fn merge(
    published: &str,
    ancestor: &str,
    ours: &str,
    theirs: &str,
) -> Result<String, Unmergeable> {
    if markers::any(ours) || markers::any(theirs) {
        return Err(Unmergeable::Markers);
    }
    let published = entries(published);
    let ancestor = entries(ancestor);
    let nearness = |side: &str| {
        let gained = without(&entries(side), &ancestor);
        let own = without(&gained, &published).len();
        (gained.len() - own, own == 0, gained.len())
    };
    let [main_text, branch_text] = if nearness(theirs) > nearness(ours) {
        [theirs, ours]
    } else {
        [ours, theirs]
    };
    let main = entries(main_text);
    let branch = entries(branch_text);

    // An edited entry is one removed and one added.
    let added = without(&without(&branch, &ancestor), &without(&main, &ancestor));
    let removed_by_branch = without(&ancestor, &branch);
    let removed = without(&removed_by_branch, &without(&ancestor, &main));
    if removed.len() < removed_by_branch.len() && !added.is_empty() {
        return Err(Unmergeable::SameEntry);
    }
    if without(&removed, &published).len() < removed.len() {
        return Err(Unmergeable::EditsHistory);
    }
    let is_removed = |entry: &EntryText| removed.iter().any(|gone| gone.filled == entry.filled);
    let Some(first) = main.iter().position(is_removed) else {
        return Ok(appended(main_text, added.iter().map(|entry| entry.text)));
    };

    // A later commit of a rebase edits an entry of an earlier one. The branch knows their order.
    let mut tail = without(&main[first..], &removed);
    tail.extend(added);
    tail.sort_by_key(|entry| branch.iter().rposition(|own| own.filled == entry.filled));
    let kept = &main_text[..main[first].start];
    let kept = kept
        .strip_suffix('\n')
        .filter(|text| text.ends_with('\n'))
        .unwrap_or(kept);
    Ok(appended(kept, tail.iter().map(|entry| entry.text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One entry for each word, which is its description and, by its first letter, its link.
    fn log(words: &str) -> String {
        let entry = |word: &str| {
            let number = word.as_bytes()[0];
            format!(
                "- config-keys:\n    - key\n  description:\n    - {word}\n  pr-link: pull/{number}\n"
            )
        };
        words.split_whitespace().map(entry).join("\n")
    }

    fn merged(
        published: &str,
        ancestor: &str,
        main: &str,
        branch: &str,
    ) -> Result<String, Unmergeable> {
        let [published, ancestor, main, branch] = [published, ancestor, main, branch].map(log);
        let result = merge(&published, &ancestor, &main, &branch);
        assert_eq!(
            result,
            merge(&published, &ancestor, &branch, &main),
            "the order of the sides matters"
        );
        result
    }

    #[test]
    fn the_base_branchs_entries_come_first() {
        assert_eq!(merged("a b c", "a", "a b", "a x y"), Ok(log("a b x y")));
        assert_eq!(merged("a b", "a", "a b", "x a"), Ok(log("a b x")));
        assert_eq!(merged("a b", "a", "a b", "a b x"), Ok(log("a b x")));
        assert_eq!(merged("a2 c", "a b", "a2 c", "a b x"), Ok(log("a2 c x")));
        assert_eq!(merged("a", "a b", "a", "a b x"), Ok(log("a x")));
    }

    #[test]
    fn a_later_commit_may_edit_or_remove_the_branchs_own_entry() {
        assert_eq!(
            merged("a b", "a x y", "a b x y", "a x2 y"),
            Ok(log("a b x2 y"))
        );
        assert_eq!(merged("a b", "a x", "a b x", "a"), Ok(log("a b")));
    }

    #[test]
    fn what_needs_judgement_is_refused() {
        assert_eq!(
            merged("a b c", "a b", "a b c", "a2 b x"),
            Err(Unmergeable::EditsHistory)
        );
        assert_eq!(
            merged("a b", "a x", "a b x2", "a x3"),
            Err(Unmergeable::SameEntry)
        );
        assert_eq!(
            merge("", "", "<<<<<<< HEAD\n", ""),
            Err(Unmergeable::Markers)
        );
    }

    #[test]
    fn a_marked_conflict_is_resolved_only_if_one_side_is_the_base() {
        let marked = |ours: &str, theirs: &str| {
            format!(
                "{}\n<<<<<<< HEAD\n{}=======\n{}>>>>>>> main\n",
                log("a"),
                log(ours),
                log(theirs)
            )
        };
        assert_eq!(unmarked(&log("a b"), &marked("x", "b")), Some(log("a b x")));
        assert_eq!(unmarked(&log("a b"), &marked("b", "x")), Some(log("a b x")));
        assert_eq!(unmarked(&log("a b"), &marked("b2", "b")), None);
        assert_eq!(unmarked(&log("a"), &marked("x", "b")), None);
    }
}
