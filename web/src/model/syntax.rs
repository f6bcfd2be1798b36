//! Syntax colour, a line at a time, so that a hunk or an excerpt needs nothing before it.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Yaml,
    Shell,
    Python,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Comment,
    Text,
    Literal,
    Key,
    Keyword,
    Variable,
}

const SHELL_WORDS: &str = "case declare do done elif else esac exec exit export fi for function if in local \
                           return set source then unset until while";
const PYTHON_WORDS: &str = "and as assert class def elif else except finally for from if import in is lambda \
                            not or pass raise return try while with yield";
const CONSTANTS: &str = "true false null True False None";

impl Language {
    pub fn of(path: &str) -> Self {
        match path.rsplit('.').next() {
            Some("yaml" | "yml" | "json") => Self::Yaml,
            Some("sh" | "bash" | "slurm" | "sbatch") => Self::Shell,
            Some("py") => Self::Python,
            _ => Self::Plain,
        }
    }
}

/// The coloured byte ranges of a line, in order.
pub fn tokens(line: &str, language: Language) -> Vec<(Range<usize>, Token)> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < line.len() && language != Language::Plain {
        let (length, token) = next(&line[..at], &line[at..], language);
        found.extend(token.map(|token| (at..at + length, token)));
        at += length;
    }
    found
}

fn next(before: &str, rest: &str, language: Language) -> (usize, Option<Token>) {
    let starts_word = before.is_empty() || before.ends_with([' ', '\t']);
    let first = rest.chars().next().unwrap_or(' ');
    match first {
        '#' if starts_word => (rest.len(), Some(Token::Comment)),
        '"' | '\'' if language != Language::Yaml || !before.ends_with(char::is_alphanumeric) => {
            (quoted(rest, first), Some(Token::Text))
        }
        '$' if language == Language::Shell && rest.starts_with("${") => (
            rest.find('}').map_or(rest.len(), |end| end + 1),
            Some(Token::Variable),
        ),
        '$' if language == Language::Shell => (1 + word(&rest[1..], "_"), Some(Token::Variable)),
        _ => match word(
            rest,
            if language == Language::Python {
                "_"
            } else {
                "_-./+"
            },
        ) {
            0 => (first.len_utf8(), None),
            length => (
                length,
                classify(&rest[..length], &rest[length..], starts_word, language),
            ),
        },
    }
}

fn classify(word: &str, after: &str, starts_word: bool, language: Language) -> Option<Token> {
    let among = |words: &str| words.split(' ').any(|known| known == word);
    let number = word.starts_with(|first: char| first.is_ascii_digit())
        && word
            .chars()
            .all(|digit| digit.is_ascii_digit() || "._".contains(digit));
    match language {
        Language::Yaml if after == ":" || after.starts_with(": ") => Some(Token::Key),
        Language::Shell if starts_word && word.starts_with("--") => Some(Token::Key),
        Language::Shell if starts_word && after.starts_with('=') => Some(Token::Variable),
        Language::Shell if starts_word && among(SHELL_WORDS) => Some(Token::Keyword),
        Language::Python if among(PYTHON_WORDS) => Some(Token::Keyword),
        _ => (number || among(CONSTANTS)).then_some(Token::Literal),
    }
}

fn word(text: &str, joiners: &str) -> usize {
    text.find(|letter: char| !letter.is_alphanumeric() && !joiners.contains(letter))
        .unwrap_or(text.len())
}

/// The length of the string that starts here; one that is not closed takes the rest of the line.
fn quoted(text: &str, quote: char) -> usize {
    let mut escaped = false;
    for (at, letter) in text.char_indices().skip(1) {
        if letter == quote && !escaped {
            return at + 1;
        }
        escaped = letter == '\\' && quote == '"' && !escaped;
    }
    text.len()
}

/// The bytes that a finding's columns stand for. Columns count characters, from 1.
pub fn columns(line: &str, start: u32, end: u32) -> Range<usize> {
    let byte = |column: u32| {
        line.char_indices()
            .nth(column.saturating_sub(1) as usize)
            .map_or(line.len(), |(at, _)| at)
    };
    byte(start)..byte(end)
}

/// The whole words of `line` that differ from `other`, if the two are mostly alike.
pub fn difference(line: &str, other: &str) -> Option<Range<usize>> {
    let is_break = |letter: char| !letter.is_alphanumeric() && letter != '.';
    let same = |(ours, theirs): (char, char)| (ours == theirs).then_some(ours.len_utf8());
    let prefix: usize = line.chars().zip(other.chars()).map_while(same).sum();
    let start = line[..prefix]
        .trim_end_matches(|letter| !is_break(letter))
        .len();
    let suffix: usize = line[start..]
        .chars()
        .rev()
        .zip(other[start..].chars().rev())
        .map_while(same)
        .sum();
    let end = line.len()
        - line[line.len() - suffix..]
            .trim_start_matches(|letter| !is_break(letter))
            .len();
    let kept = line[..start].trim().len() + line[end..].trim().len();
    (start < end && kept * 4 >= end - start).then_some(start..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coloured(line: &str, language: Language) -> Vec<(&str, Token)> {
        tokens(line, language)
            .into_iter()
            .map(|(range, token)| (&line[range], token))
            .collect()
    }

    #[test]
    fn a_hash_or_colon_inside_a_yaml_value_is_plain() {
        assert_eq!(
            coloured("image: nvcr.io#nvidia/trt:rc1 # 镜像", Language::Yaml),
            [("image", Token::Key), ("# 镜像", Token::Comment)]
        );
    }

    #[test]
    fn shell_has_keywords_options_variables_and_strings() {
        assert_eq!(
            coloured(r#"exec serve --tp $TP "a \" b" 8"#, Language::Shell),
            [
                ("exec", Token::Keyword),
                ("--tp", Token::Key),
                ("$TP", Token::Variable),
                (r#""a \" b""#, Token::Text),
                ("8", Token::Literal)
            ]
        );
    }

    #[test]
    fn columns_count_characters() {
        let line = "说明: 更新镜像 v2";
        assert_eq!(&line[columns(line, 5, 9)], "更新镜像");
        assert_eq!(&line[columns(line, 10, 99)], "v2");
    }

    #[test]
    fn the_difference_is_whole_words_of_lines_that_are_alike() {
        let line = "image: sglang:v0.5.21-cu130";
        assert_eq!(
            &line[difference(line, "image: sglang:v0.5.20-cu130").unwrap()],
            "v0.5.21"
        );
        assert_eq!(difference("precision: fp8", "exit"), None);
    }
}
