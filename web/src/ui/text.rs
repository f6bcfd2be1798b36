//! Words on the page. Whatever comes from a PR goes through here or into a text node, never into markup.

use yew::prelude::*;

/// Text in which backticks mark names and values.
pub fn prose(text: &str) -> Html {
    let text = visible(text);
    let parts: Vec<&str> = text.split('`').collect();
    let part = |(index, part): (usize, &&str)| match (index % 2 == 1, index + 1 == parts.len()) {
        (false, _) => html! { { *part } },
        (true, false) => html! { <code>{ *part }</code> },
        (true, true) => html! { { format!("`{part}") } },
    };
    parts.iter().enumerate().map(part).collect()
}

/// A clause as a sentence starts, unless it starts with a name.
pub fn capitalised(text: &str) -> String {
    let first = text.split([' ', ',']).next().unwrap_or_default();
    if first == "sweepcheck"
        || !first
            .chars()
            .all(|letter| letter.is_lowercase() || letter == '\'')
    {
        return text.to_owned();
    }
    let mut letters = text.chars();
    letters
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(letters)
        .collect()
}

/// Spells out the characters that would hide or reorder the text around them.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\t' | '\n' => shown.push(letter),
            '\r' => shown.push('␍'),
            '\0'..='\x1f'
            | '\u{200b}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\u{feff}' => {
                shown.extend(letter.escape_unicode());
            }
            _ => shown.push(letter),
        }
    }
    shown
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A commit as people quote it; any other name is left whole.
pub fn short(revision: &str) -> &str {
    let is_commit = revision.len() >= 40 && revision.bytes().all(|digit| digit.is_ascii_hexdigit());
    if is_commit { &revision[..7] } else { revision }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A path whose folders recede behind the file's name.
pub fn path(path: &str) -> Html {
    let name = file_name(path);
    let folders = visible(&path[..path.len() - name.len()]);
    html! { <span class="path"><span class="folders">{ folders }</span>{ visible(name) }</span> }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ordinary_word_is_capitalised() {
        assert_eq!(capitalised("the label exists"), "The label exists");
        for name in [
            "vLLM is not named",
            "srt-slurm may hold it",
            "decode: `tp`",
            "sweepcheck cannot",
        ] {
            assert_eq!(capitalised(name), name);
        }
    }

    #[test]
    fn characters_that_reorder_text_are_spelled_out() {
        assert_eq!(visible("镜像\u{202e}hs.a\r"), "镜像\\u{202e}hs.a␍");
    }
}
