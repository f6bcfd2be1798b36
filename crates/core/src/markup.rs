//! Makes text from a pull request safe to print, and to post as Markdown.

use itertools::Itertools;

/// Text from a PR as one line that a terminal only displays: no escape, no line break, and no
/// change of writing direction.
pub fn plain(text: &str) -> String {
    let shown = |c: char| match c {
        '\t' | '\n' => ' ',
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ => c,
    };
    text.chars().map(shown).collect()
}

/// Text in a code span, inside which GitHub links, mentions and renders nothing.
pub fn code(text: &str) -> String {
    let text = plain(text).replace('`', "ˋ").replace('<', "‹");
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("`{text}`")
    }
}

/// A message whose backticks mark code. A PR can unbalance them, so any word outside them that
/// is more than letters and light punctuation becomes code too.
pub fn prose(text: &str) -> String {
    let harmless = |word: &str| {
        let linked = word.contains("www.")
            || word.contains("//")
            || word.starts_with(['-', '+'])
            || word.to_uppercase().contains("GH-");
        !linked
            && !word.trim_end_matches(':').contains(':')
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || ".,;:'\"()-/%?…→×—".contains(c))
    };
    let mut prose = String::new();
    for (index, part) in plain(text).split('`').enumerate() {
        let in_backticks = index % 2 == 1;
        let part = if in_backticks {
            code(part)
        } else {
            part.split(' ')
                .map(|word| {
                    if harmless(word) {
                        word.to_owned()
                    } else {
                        code(word)
                    }
                })
                .join(" ")
        };
        // Adjacent spans would make a double backtick.
        if prose.ends_with('`') && part.starts_with('`') {
            prose.push(' ');
        }
        prose += &part;
    }
    prose
}

#[cfg(test)]
mod tests {
    use super::prose;

    #[test]
    fn only_plain_words_stand_outside_code() {
        assert_eq!(
            prose("`a@b` is gone: use `c`, not d."),
            "`a@b` is gone: use `c`, not d."
        );
        assert_eq!(
            prose("`x` @team [a](https://b.example) <img> #1 `"),
            "`x` `@team` `[a](https://b.example)` `‹img>` `#1` "
        );
        assert_eq!(prose("`a`@b`c`"), "`a` `@b` `c`");
    }
}
