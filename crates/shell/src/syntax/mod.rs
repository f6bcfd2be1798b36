//! A single-pass recursive-descent parser for Bash.

pub(crate) mod ast;
mod command;
mod compound;
mod condition;
mod cursor;
mod heredoc;
mod parameter;
mod word;

use std::rc::Rc;

pub(crate) use condition::{is_binary_test, is_unary_test};
pub(crate) use word::unescape;

/// A parsed file.
#[derive(Debug)]
pub struct Script {
    pub(crate) name: Rc<str>,
    pub(crate) body: ast::List,
    comments: Vec<Comment>,
    definitions: Vec<Definition>,
    oddities: Vec<Oddity>,
}

impl Script {
    /// Reads `source` in time linear in its length. Places in traces carry `name`.
    pub fn parse(name: &str, source: &str) -> Result<Self, ParseError> {
        Self::parse_at(name, source, 1)
    }

    /// Like [`Script::parse`], for a script that starts at `line` of a larger file.
    pub fn parse_at(name: &str, source: &str, line: u32) -> Result<Self, ParseError> {
        Self::read(
            name.into(),
            cursor::Parser::new(crate::Text::from(source).raw(), line),
        )
    }

    /// Reads text that a script has put together, in which holes may stand for parts of words.
    pub(crate) fn parse_value(text: &crate::Value) -> Result<Self, ParseError> {
        let places = text.places();
        let start = places.at(0);
        let mut parser = cursor::Parser::new(text.raw(), start.line);
        parser.places = Some(&places);
        Self::read(start.file.clone(), parser)
    }

    fn read(name: Rc<str>, mut parser: cursor::Parser) -> Result<Self, ParseError> {
        let body = parser.program()?;
        Ok(Self {
            name,
            body,
            comments: parser.comments,
            definitions: parser.definitions,
            oddities: parser.oddities,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn comments(&self) -> &[Comment] {
        &self.comments
    }

    /// The functions that are not inside another, in order.
    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// What Bash accepts, though its author is unlikely to have meant it.
    pub fn oddities(&self) -> &[Oddity] {
        &self.oddities
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub line: u32,
    /// What follows the `#`.
    pub text: Box<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: Rc<str>,
    /// From its name to the end of its body, in the source without any NUL.
    pub bytes: std::ops::Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Oddity {
    pub line: u32,
    pub kind: OddityKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OddityKind {
    /// A backslash escapes a blank, not the end of its line.
    BlankAfterBackslash,
    /// A comment ends a command that the line before it continued.
    CommentInContinuation,
    /// A line starts with what looks like the rest of the command above: a flag, a variable's
    /// bare name, or a redirection that ends in `&`.
    ArgumentAsCommand(Box<str>),
    /// An `elif` or a `case` pattern repeats the one at line `first`, so it is never chosen.
    RepeatedBranch { first: u32 },
    /// A here-document's delimiter never comes, so it takes the rest of the file.
    UnendedHeredoc(Box<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: u32,
    pub message: String,
    /// Bash would refuse the file. Otherwise it is only beyond this parser.
    pub refused: bool,
    /// A `case` pattern stands where the arm before it has not ended.
    pub unended_arm: bool,
}

/// Whether `text` can name a variable.
pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// The length of the variable name that `text` starts with.
pub(crate) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes()
        .take_while(|b| b.is_ascii_alphanumeric() || *b == b'_')
        .count()
}
