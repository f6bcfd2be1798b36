//! Small helpers for the wording of messages.

use std::fmt::Display;

use wildmatch::WildMatchPattern;

/// "1 job", "2 jobs".
pub(crate) fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{n} {stem}ries"),
        _ => format!("{n} {noun}s"),
    }
}

/// "`a`, `b` and `c`"; a long list ends in "and 3 more".
pub(crate) fn quoted<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    listed(items.into_iter().map(|item| format!("`{item}`")))
}

/// "a, b and c"; a long list ends in "and 3 more".
pub(crate) fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 6;
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > SHOWN + 1 {
        let more = items.split_off(SHOWN).len();
        items.push(format!("{more} more"));
    }
    all_listed(items)
}

/// "a, b and c", however many there are.
pub(crate) fn all_listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The start of a commit's id. Any other name of a revision stays whole.
pub(crate) fn short(revision: &str) -> &str {
    let is_commit = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_commit { &revision[..9] } else { revision }
}

/// The text, cut to a length that fits in a message.
pub(crate) fn clipped(text: &str) -> String {
    const SHOWN: usize = 100;
    let line = text.trim().lines().next().unwrap_or_default();
    match line.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

/// Markdown with the `](address)` of each link taken out.
pub(crate) fn without_addresses(text: &str) -> String {
    let mut parts = text.split("](");
    let first = parts.next();
    first
        .into_iter()
        .chain(parts.map(|part| part.split_once(')').map_or(part, |(_, rest)| rest)))
        .collect()
}

/// Whether the text has this name, and not only as part of a longer one.
pub(crate) fn has_whole(text: &str, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let is_whole = |(start, _)| {
        !text[..start].trim_end_matches('-').ends_with(continues)
            && !text[start + name.len()..].starts_with(continues)
    };
    text.match_indices(name).any(is_whole)
}

/// Whether the character can be part of the name of a Bash variable or function.
pub(crate) fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The candidates at most `most` edits from `word`, with their distance, nearest first.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    most: usize,
) -> Vec<(usize, &'a str)> {
    let mut near: Vec<_> = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= most && word.len() <= 256)
        .map(|candidate| (strsim::osa_distance(word, candidate), candidate))
        .filter(|(distance, _)| *distance <= most)
        .collect();
    near.sort();
    near.dedup();
    near
}

/// Whether `pattern`, in which `*` stands for any text, matches the whole of `text`.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    // Upstream's patterns have no wildcard for one character, so that is given to NUL.
    WildMatchPattern::<'*', '\0'>::new(pattern).matches(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_whole_names() {
        assert!(wildcard("a-*-c*", "a-b-c"));
        assert!(wildcard("*", ""));
        assert!(!wildcard("a*a", "a"));
        assert!(!wildcard("*-b", "a-b-c"));
        assert!(!wildcard("a*x*c", "a-b-c"));
    }

    #[test]
    fn lists_read_as_prose() {
        assert_eq!(quoted(["a", "b", "c"]), "`a`, `b` and `c`");
        assert_eq!(listed(1..=9), "1, 2, 3, 4, 5, 6 and 3 more");
        assert_eq!(count(2, "entry"), "2 entries");
    }
}
