//! Python or JavaScript as words, strings and bracketed groups. That is enough to read the
//! declarations and literals that we want, and it does not depend on either language's version.

use std::iter::Peekable;
use std::str::Chars;

/// Levels of brackets, and of indentation.
pub(super) const DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Python,
    /// Without regular expressions or JSX.
    JavaScript,
}

#[derive(Debug, PartialEq)]
pub(super) struct Token {
    pub kind: Kind,
    pub line: u32,
}

#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    /// A name, a keyword or a number.
    Word(String),
    /// Its value. Python's adjacent strings are one.
    Text(String),
    /// Python's f-string, whose value is not known.
    Template,
    Sign(char),
    /// With its opening bracket.
    Group(char, Vec<Token>),
    /// A line of Python begins, with this indentation.
    Line(usize),
}

impl Token {
    pub fn word(&self) -> Option<&str> {
        if let Kind::Word(word) = &self.kind {
            Some(word)
        } else {
            None
        }
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.word() == Some(word)
    }

    pub fn text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind {
            Some(text)
        } else {
            None
        }
    }

    pub fn is_sign(&self, sign: char) -> bool {
        self.kind == Kind::Sign(sign)
    }

    /// What stands inside it, if it is a group that opens with this bracket.
    pub fn group(&self, bracket: char) -> Option<&[Token]> {
        match &self.kind {
            Kind::Group(own, inside) if *own == bracket => Some(inside),
            _ => None,
        }
    }

    /// What stands inside it, if it is a group of any kind.
    pub fn inside(&self) -> &[Token] {
        if let Kind::Group(_, inside) = &self.kind {
            inside
        } else {
            &[]
        }
    }
}

/// The parts between commas.
pub(super) fn items(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens
        .split(|token| token.is_sign(','))
        .filter(|item| !item.is_empty())
}

/// The keys and values of the `{…}` that these tokens are.
pub(super) fn entries(tokens: &[Token]) -> impl Iterator<Item = (&str, &[Token])> {
    let inside = tokens
        .first()
        .and_then(|token| token.group('{'))
        .unwrap_or_default();
    items(inside).filter_map(|item| match item {
        [key, colon, value @ ..] if colon.is_sign(':') => Some((key.text().or(key.word())?, value)),
        _ => None,
    })
}

pub(super) fn entry<'a>(tokens: &'a [Token], key: &str) -> Option<&'a [Token]> {
    entries(tokens)
        .find(|(own, _)| *own == key)
        .map(|(_, value)| value)
}

/// The value of the one string that these tokens are.
pub(super) fn text(tokens: &[Token]) -> Option<&str> {
    if let [token] = tokens {
        token.text()
    } else {
        None
    }
}

/// These tokens, and the inside of each group at any depth.
pub(super) fn levels(tokens: &[Token]) -> Vec<&[Token]> {
    let mut levels = vec![tokens];
    let mut next = 0;
    while let Some(level) = levels.get(next) {
        levels.extend(
            level
                .iter()
                .map(Token::inside)
                .filter(|inside| !inside.is_empty()),
        );
        next += 1;
    }
    levels
}

/// Every token at any depth.
pub(super) fn flattened(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    levels(tokens).into_iter().flatten()
}

/// `None` if a string or a bracket is left open.
pub(super) fn read(source: &str, language: Language) -> Option<Vec<Token>> {
    Reader {
        chars: source.chars().peekable(),
        line: 1,
        language,
    }
    .until(None, 0)
}

struct Reader<'a> {
    chars: Peekable<Chars<'a>>,
    line: u32,
    language: Language,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let next = self.chars.next()?;
        if next == '\n' {
            self.line += 1;
        }
        Some(next)
    }

    fn takes(&mut self, expected: char) -> bool {
        self.chars.peek() == Some(&expected) && self.next().is_some()
    }

    fn skip_line(&mut self) {
        while self.chars.next_if(|next| *next != '\n').is_some() {}
    }

    fn until(&mut self, closing: Option<char>, depth: usize) -> Option<Vec<Token>> {
        let is_python = self.language == Language::Python;
        let mut tokens: Vec<Token> = Vec::new();
        loop {
            let line = self.line;
            let first = self.next();
            if first == closing {
                return Some(tokens);
            }
            let kind = match first? {
                '\n' if is_python && depth == 0 => Kind::Line(
                    std::iter::from_fn(|| self.chars.next_if(|next| " \t".contains(*next))).count(),
                ),
                '\\' => {
                    self.takes('\r');
                    self.takes('\n');
                    continue;
                }
                '#' if is_python => {
                    self.skip_line();
                    continue;
                }
                '/' if !is_python && self.takes('/') => {
                    self.skip_line();
                    continue;
                }
                '/' if !is_python && self.takes('*') => {
                    while !(self.next()? == '*' && self.takes('/')) {}
                    continue;
                }
                '(' | '[' | '{' if depth == DEPTH => return None,
                '(' => Kind::Group('(', self.until(Some(')'), depth + 1)?),
                '[' => Kind::Group('[', self.until(Some(']'), depth + 1)?),
                '{' => Kind::Group('{', self.until(Some('}'), depth + 1)?),
                ')' | ']' | '}' => return None,
                quote @ ('"' | '\'' | '`') => Kind::Text(self.string(quote)?),
                blank if blank.is_whitespace() => continue,
                letter if is_of_a_word(letter) => self.word(letter)?,
                sign => Kind::Sign(sign),
            };
            match (tokens.last_mut().map(|last| &mut last.kind), kind) {
                (Some(Kind::Text(start)), Kind::Text(rest)) if is_python => start.push_str(&rest),
                (_, kind) => tokens.push(Token { kind, line }),
            }
        }
    }

    /// A word, or the string that it is the prefix of.
    fn word(&mut self, first: char) -> Option<Kind> {
        let mut word = String::from(first);
        word.extend(std::iter::from_fn(|| {
            self.chars.next_if(|next| is_of_a_word(*next))
        }));
        let is_prefix = word.len() <= 2 && word.chars().all(|letter| "rbfuRBFU".contains(letter));
        if self.language == Language::Python
            && is_prefix
            && let Some(quote) = self.chars.next_if(|next| ['"', '\''].contains(next))
        {
            let text = self.string(quote)?;
            return Some(if word.contains(['f', 'F']) {
                Kind::Template
            } else {
                Kind::Text(text)
            });
        }
        Some(Kind::Word(word))
    }

    /// The rest of a string, after its first quote.
    fn string(&mut self, quote: char) -> Option<String> {
        let mut quotes = 1;
        if self.takes(quote) {
            if self.language == Language::JavaScript || !self.takes(quote) {
                return Some(String::new());
            }
            quotes = 3;
        }
        let mut text = String::new();
        let mut closing = 0;
        while closing < quotes {
            let next = self.next()?;
            closing = if next == quote { closing + 1 } else { 0 };
            text.push(if next == '\\' { self.escaped()? } else { next });
        }
        text.truncate(text.len() - quotes);
        Some(text)
    }

    fn escaped(&mut self) -> Option<char> {
        Some(match self.next()? {
            'n' | 't' => ' ',
            other => other,
        })
    }
}

fn is_of_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(source: &str, language: Language) -> Vec<(String, u32)> {
        let tokens = read(source, language).unwrap();
        flattened(&tokens)
            .filter_map(|token| Some((token.text()?.to_owned(), token.line)))
            .collect()
    }

    #[test]
    fn comments_and_strings_hide_brackets_and_quotes() {
        let python = "# it's (\nf('a\\'' \"(\",\n '''x\n\"y''', f'{z}', '')";
        assert_eq!(
            strings(python, Language::Python),
            [("a'(".into(), 2), ("x\n\"y".into(), 3), (String::new(), 4)]
        );
        let script = "/* it's **/ { a: `x\n'`, // (\n b: '#//' }";
        assert_eq!(
            strings(script, Language::JavaScript),
            [("x\n'".into(), 1), ("#//".into(), 3)]
        );
    }

    #[test]
    fn what_is_unbalanced_or_too_deep_is_refused() {
        for source in ["f(", "f)", "[}", "'a", "'''a''", &"(".repeat(100_000)] {
            assert_eq!(read(source, Language::Python), None);
        }
    }
}
