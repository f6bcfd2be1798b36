//! The parser's position, and the blanks, comments and keywords between words.

use super::heredoc::Pending;
use super::{Comment, Definition, Oddity, OddityKind, ParseError};
use crate::value::{Place, Places};

pub(super) type Parsed<T> = Result<T, ParseError>;

/// Real scripts nest about a dozen deep. This keeps far inside the WebAssembly stack.
const DEEPEST: u32 = 64;

pub(super) struct Parser<'a> {
    pub source: &'a str,
    pub at: usize,
    pub line: u32,
    /// Where the source was written, if a script has put it together.
    pub places: Option<&'a Places>,
    pub depth: u32,
    pub in_substitution: bool,
    /// The script may turn on patterns such as `@(a|b)`, which Bash otherwise refuses.
    pub extglob: bool,
    pub functions: rustc_hash::FxHashSet<&'a str>,
    pub heredocs: Vec<Pending>,
    pub comments: Vec<Comment>,
    pub definitions: Vec<Definition>,
    pub oddities: Vec<Oddity>,
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>'
    )
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, line: u32) -> Self {
        Self {
            source,
            at: 0,
            line,
            places: None,
            depth: 0,
            in_substitution: false,
            extglob: source.contains("extglob"),
            functions: Default::default(),
            heredocs: Vec::new(),
            comments: Vec::new(),
            definitions: Vec::new(),
            oddities: Vec::new(),
        }
    }

    /// A parser for text that Bash reads only when it comes to run it.
    pub fn inner<'b>(&self, source: &'b str, line: u32) -> Parser<'b> {
        Parser {
            source,
            line,
            depth: self.depth,
            extglob: self.extglob,
            ..Parser::new("", line)
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.source.as_bytes().get(self.at + ahead).copied()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.source.as_bytes()[self.at..].starts_with(text.as_bytes())
    }

    /// Passes over `text`, which holds no newline, if it is next.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        if found {
            self.at += text.len();
        }
        found
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let text = &self.rest()[..length];
        self.line += text.bytes().filter(|&b| b == b'\n').count() as u32;
        self.at += length;
        text
    }

    pub fn take_char(&mut self) -> &'a str {
        self.take(self.rest().chars().next().map_or(0, char::len_utf8))
    }

    /// The text up to the next operator or blank.
    pub fn token(&self) -> &'a str {
        let rest = self.rest();
        let token = &rest[..rest.bytes().position(ends_word).unwrap_or(rest.len())];
        match token.strip_suffix('\\') {
            Some(continued) if rest[token.len()..].starts_with('\n') => continued,
            _ => token,
        }
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.sees(keyword) && self.token() == keyword && self.eat(keyword)
    }

    /// Passes over the keyword that must come next in the construct opened at line `opened`.
    pub fn expect(&mut self, keyword: &str, opened: u32) -> Parsed<()> {
        if self.eat_keyword(keyword) || (keyword.bytes().all(ends_word) && self.eat(keyword)) {
            return Ok(());
        }
        if self.peek().is_none() {
            return Err(unclosed(keyword, opened));
        }
        let mut error = self.unexpected();
        error.unended_arm = keyword == "esac" && self.sees(")");
        error.message += &format!(" where `{keyword}` should be");
        Err(error)
    }

    /// Passes over blanks and continued lines, and says whether a line was continued.
    pub fn skip_blanks(&mut self) -> bool {
        let mut continued = false;
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\\') if self.peek_at(1) == Some(b'\n') => {
                    self.take(2);
                    continued = true;
                }
                _ => break,
            }
        }
        if let Some(places) = self.places
            && places.at(self.at).file == places.at(0).file
        {
            self.line = places.at(self.at).line;
        }
        continued
    }

    /// Where the next character was written, if a script has put the source together.
    pub fn origin(&self) -> Option<Place> {
        self.places.map(|places| places.at(self.at).clone())
    }

    /// Passes over blanks and a comment, up to the end of the line.
    pub fn skip_space(&mut self) {
        self.skip_blanks();
        if self.eat("#") {
            let rest = self.rest();
            let text = &rest[..rest.find('\n').unwrap_or(rest.len())];
            self.at += text.len();
            self.comments.push(Comment {
                line: self.line,
                text: text.into(),
            });
        }
    }

    pub fn skip_lines(&mut self) {
        loop {
            self.skip_space();
            if !self.eat("\n") {
                return;
            }
            self.line += 1;
            self.read_heredocs();
        }
    }

    pub fn note(&mut self, line: u32, kind: OddityKind) {
        self.oddities.push(Oddity { line, kind });
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= DEEPEST {
            return Err(self.unsupported(&format!("nesting deeper than {DEEPEST} levels")));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    pub fn unexpected(&self) -> ParseError {
        let operator = [";;", "&&", "||"]
            .into_iter()
            .find(|operator| self.sees(operator));
        let found = match (self.peek(), operator, self.token()) {
            (None, ..) => "end of file".to_owned(),
            (Some(b'\n'), ..) => "end of line".to_owned(),
            (_, Some(operator), _) => format!("`{operator}`"),
            (Some(byte), _, "") => format!("`{}`", char::from(byte)),
            (.., token) => format!(
                "`{}`",
                token
                    .chars()
                    .take(40)
                    .collect::<String>()
                    .replace('\r', "\\r")
            ),
        };
        ParseError {
            line: self.line,
            message: format!("unexpected {found}"),
            refused: true,
            unended_arm: false,
        }
    }

    pub fn unsupported(&self, what: &str) -> ParseError {
        ParseError {
            line: self.line,
            message: format!("{what} is not supported"),
            refused: false,
            unended_arm: false,
        }
    }
}

pub(super) fn unclosed(closer: &str, opened: u32) -> ParseError {
    let message = format!("the file ends before the `{closer}` that this line needs");
    ParseError {
        line: opened,
        message,
        refused: true,
        unended_arm: false,
    }
}
