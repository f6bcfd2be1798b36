//! Shell patterns, matched against text that may have holes.

use crate::text::HOLE;

#[derive(Debug, PartialEq)]
enum Token {
    Char(char),
    Any,
    Star,
    Set {
        negated: bool,
        ranges: Vec<(char, char)>,
    },
}

impl Token {
    fn accepts(&self, c: char) -> bool {
        match self {
            Self::Char(own) => *own == c,
            Self::Any | Self::Star => c != HOLE,
            Self::Set { negated, ranges } => {
                c != HOLE
                    && ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *negated
            }
        }
    }
}

/// A pattern in which a backslash makes the next character literal.
#[derive(Debug)]
pub(crate) struct Glob {
    tokens: Vec<Token>,
    has_star: bool,
}

/// The ranges of a POSIX class, as pairs of characters.
pub(crate) fn class_ranges(name: &str) -> Option<Vec<(char, char)>> {
    let pairs = match name {
        "alpha" => "azAZ",
        "alnum" => "azAZ09",
        "digit" => "09",
        "xdigit" => "09afAF",
        "lower" => "az",
        "upper" => "AZ",
        "space" => "\t\r  ",
        "blank" => "\t\t  ",
        "punct" => "!/:@[`{~",
        _ => return None,
    };
    Some(
        pairs
            .as_bytes()
            .chunks(2)
            .map(|pair| (pair[0].into(), pair[1].into()))
            .collect(),
    )
}

/// Reads a bracket expression after its `[`, and returns it with the text after its `]`.
fn bracket(text: &str) -> Option<(Token, &str)> {
    let negated = text.starts_with(['!', '^']);
    let mut rest = &text[usize::from(negated)..];
    let mut ranges = Vec::new();
    let next = |rest: &mut &str| {
        let mut chars = rest.strip_prefix('\\').unwrap_or(rest).chars();
        let c = chars.next()?;
        *rest = chars.as_str();
        Some(c)
    };
    loop {
        if !ranges.is_empty()
            && let Some(after) = rest.strip_prefix(']')
        {
            return Some((Token::Set { negated, ranges }, after));
        }
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|s| s.split_once(":]")) {
            ranges.extend(class_ranges(name)?);
            rest = after;
            continue;
        }
        let low = next(&mut rest)?;
        let mut high = low;
        if let Some(after) = rest.strip_prefix('-').filter(|s| !s.starts_with(']')) {
            rest = after;
            high = next(&mut rest)?;
        }
        ranges.push((low, high));
    }
}

/// Patterns longer than this are not matched, which bounds the cost of a match.
const LONGEST: usize = 1024;

impl Glob {
    /// `None` for a pattern with a hole or an extended group such as `@(a|b)`.
    pub(crate) fn new(pattern: &str) -> Option<Self> {
        if pattern.contains(HOLE) || pattern.len() > LONGEST {
            return None;
        }
        let mut tokens = Vec::with_capacity(pattern.len());
        let mut chars = pattern.chars();
        while let Some(c) = chars.next() {
            tokens.push(match c {
                '@' | '+' | '!' | '*' | '?' if chars.as_str().starts_with('(') => return None,
                '\\' => Token::Char(chars.next().unwrap_or('\\')),
                '*' => Token::Star,
                '?' => Token::Any,
                '[' => match bracket(chars.as_str()) {
                    Some((set, rest)) => {
                        chars = rest.chars();
                        set
                    }
                    None => Token::Char('['),
                },
                c => Token::Char(c),
            });
        }
        Some(Self {
            has_star: tokens.contains(&Token::Star),
            tokens,
        })
    }

    pub(crate) fn is_literal(&self) -> bool {
        self.tokens
            .iter()
            .all(|token| matches!(token, Token::Char(_)))
    }

    /// The most characters that a match can have, if there is a most.
    pub(crate) fn width(&self) -> Option<usize> {
        if self.has_star {
            None
        } else {
            Some(self.tokens.len())
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// For a pattern without `*`: the length of the start, or the end, of `text` that matches.
    pub(crate) fn fixed_match(&self, text: &str, at_end: bool) -> Option<usize> {
        if at_end {
            accepted_length(self.tokens.iter().rev(), text.chars().rev())
        } else {
            accepted_length(self.tokens.iter(), text.chars())
        }
    }

    /// Whether known text matches. A NUL in it is matched by `*` alone.
    pub(crate) fn matches(&self, text: &str) -> bool {
        let mut at = 0;
        let mut rest = text.chars();
        let mut star = None;
        loop {
            let mut ahead = rest.clone();
            match (self.tokens.get(at), ahead.next()) {
                (Some(Token::Star), _) if at + 1 == self.tokens.len() => return true,
                (Some(Token::Star), _) => {
                    at += 1;
                    star = Some((at, rest.clone()));
                }
                (Some(token), Some(c)) if token.accepts(c) => (at, rest) = (at + 1, ahead),
                (None, None) => return true,
                _ => {
                    let Some((after_star, from)) = &mut star else {
                        return false;
                    };
                    if from.next().is_none() {
                        return false;
                    }
                    at = *after_star;
                    rest = from.clone();
                }
            }
        }
    }

    /// Whether encoded text matches, if its holes do not matter.
    pub(crate) fn test(&self, raw: &str) -> Option<bool> {
        if !raw.contains(HOLE) {
            return Some(self.matches(raw));
        }
        let stretches: Vec<_> = raw.split(HOLE).step_by(2).collect();
        if self.matches(&stretches.join("\0")) {
            return Some(true);
        }
        let first = stretches.first()?;
        let last = stretches.last()?;
        let possible = can_start(self.tokens.iter(), first.chars())
            && can_start(self.tokens.iter().rev(), last.chars().rev());
        if possible { None } else { Some(false) }
    }
}

/// The bytes that the tokens take, if each accepts one character.
fn accepted_length<'a>(
    tokens: impl Iterator<Item = &'a Token>,
    mut text: impl Iterator<Item = char>,
) -> Option<usize> {
    let accepted = tokens.map(|token| text.next().filter(|c| token.accepts(*c)));
    accepted.map(|c| c.map(char::len_utf8)).sum()
}

fn can_start<'a>(
    mut tokens: impl Iterator<Item = &'a Token>,
    text: impl Iterator<Item = char>,
) -> bool {
    for c in text {
        match tokens.next() {
            Some(Token::Star) => return true,
            Some(token) if token.accepts(c) => {}
            _ => return false,
        }
    }
    true
}

/// Appends `text` so that it means itself in a pattern or a regular expression.
pub(crate) fn push_escaped(pattern: &mut String, text: &str) {
    for c in text.chars() {
        if r"\*?[](){}.+^$|".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
}
