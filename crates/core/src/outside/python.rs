//! The statements of a Python file. They are only read, never run.

use std::iter::Peekable;
use std::rc::Rc;

use super::tokens::{self, DEPTH, Kind, Language, Token};
use crate::store::{Remote, RemoteFile};

/// Names that are followed to other names, for one value.
const HOPS: usize = 6;

/// A logical line, and the block that it heads.
pub(super) struct Statement {
    pub tokens: Vec<Token>,
    pub body: Vec<Statement>,
}

pub(super) struct Module {
    pub file: RemoteFile,
    statements: Rc<Vec<Statement>>,
}

/// A class's `name: annotation = default`.
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub line: u32,
    pub annotation: &'a [Token],
    pub default: &'a [Token],
}

pub(super) struct Call<'a> {
    /// The word before the last dot, as `parser` in `parser.add_argument(…)`.
    pub receiver: Option<&'a str>,
    pub name: &'a str,
    pub line: u32,
    pub arguments: &'a [Token],
}

impl Module {
    pub fn read(remote: Remote, file: RemoteFile) -> Result<Self, String> {
        Ok(Self {
            statements: remote.parsed(&file, parse)?,
            file,
        })
    }

    /// Those of these files that are there.
    pub fn read_all<P: AsRef<str>>(
        remote: Remote,
        paths: impl IntoIterator<Item = P>,
    ) -> Result<Vec<Self>, String> {
        remote
            .find_all(paths)?
            .into_iter()
            .map(|file| Self::read(remote, file))
            .collect()
    }

    /// Every statement, at any depth.
    pub fn statements(&self) -> Vec<&Statement> {
        self.statements
            .iter()
            .flat_map(Statement::with_descendants)
            .collect()
    }

    pub fn classes(&self) -> impl Iterator<Item = (&str, &Statement)> {
        self.statements
            .iter()
            .filter_map(|statement| Some((statement.declares("class")?, statement)))
    }

    pub fn class(&self, name: &str) -> Option<&Statement> {
        self.classes()
            .find(|(own, _)| *own == name)
            .map(|(_, class)| class)
    }

    /// For each `from a.b import c, d` at the top, `a/b.py` and the names.
    pub fn imports(&self) -> impl Iterator<Item = (String, Vec<&str>)> {
        self.statements.iter().filter_map(|statement| {
            let (from, rest) = statement.tokens.split_first()?;
            let import = rest.iter().position(|token| token.is_word("import"))?;
            if !from.is_word("from") {
                return None;
            }
            let parts: Vec<&str> = rest[..import].iter().filter_map(Token::word).collect();
            let names = tokens::flattened(&rest[import + 1..])
                .filter_map(Token::word)
                .collect();
            Some((format!("{}.py", parts.join("/")), names))
        })
    }

    /// The value of a name that is given one at the top, and is not added to there.
    pub fn constant(&self, name: &str) -> Option<&[Token]> {
        let mut uses = self
            .statements
            .iter()
            .filter(|statement| statement.tokens[0].is_word(name));
        let (_, value) = uses.next()?.assignment()?;
        if uses.next().is_none() {
            Some(value)
        } else {
            None
        }
    }
}

/// The first of these modules' constants that has this name.
pub(super) fn constant<'a>(modules: &'a [Module], name: &str) -> Option<&'a [Token]> {
    modules.iter().find_map(|module| module.constant(name))
}

/// The strings that a list, a set, a tuple or a union of `Literal`s allows. `None` if it may allow others.
pub(super) fn strings(modules: &[Module], expression: &[Token]) -> Option<Vec<String>> {
    let mut strings = Vec::new();
    let mut pending = vec![(expression, 0)];
    let mut followed = std::collections::HashSet::new();
    while let Some((expression, hops)) = pending.pop() {
        for part in
            expression.split(|token| [',', '|', '+'].iter().any(|sign| token.is_sign(*sign)))
        {
            match part {
                [] => {}
                [
                    Token {
                        kind: Kind::Text(text),
                        ..
                    },
                ] => strings.push(text.clone()),
                [
                    Token {
                        kind: Kind::Group(_, inside),
                        ..
                    },
                ] => pending.push((inside, hops)),
                [none] if none.is_word("None") => strings.push("None".to_owned()),
                [
                    Token {
                        kind: Kind::Word(name),
                        ..
                    },
                ] if hops < HOPS => {
                    if followed.insert(name) {
                        pending.push((constant(modules, name)?, hops + 1));
                    }
                }
                [wrapper, group]
                    if ["Literal", "Optional"]
                        .iter()
                        .any(|name| wrapper.is_word(name)) =>
                {
                    pending.push((group.group('[')?, hops));
                }
                _ => return None,
            }
        }
    }
    Some(strings)
}

impl Statement {
    pub fn with_descendants(&self) -> Vec<&Self> {
        std::iter::once(self)
            .chain(self.body.iter().flat_map(Self::with_descendants))
            .collect()
    }

    /// The name after `class` or `def`.
    pub fn declares(&self, keyword: &str) -> Option<&str> {
        match &self.tokens[..] {
            [first, name, ..] if first.is_word(keyword) => name.word(),
            _ => None,
        }
    }

    /// The words in a class's parentheses.
    pub fn bases(&self) -> impl Iterator<Item = &str> {
        self.tokens
            .iter()
            .flat_map(Token::inside)
            .filter_map(Token::word)
    }

    /// `name = value` or `name: annotation = value`.
    pub fn assignment(&self) -> Option<(&str, &[Token])> {
        if let Some(field) = self.field() {
            return Some((field.name, field.default));
        }
        match &self.tokens[..] {
            [name, equals, value @ ..] if equals.is_sign('=') => Some((name.word()?, value)),
            _ => None,
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.body.iter().filter_map(Self::field)
    }

    fn field(&self) -> Option<Field<'_>> {
        let [name, colon, rest @ ..] = &self.tokens[..] else {
            return None;
        };
        if !colon.is_sign(':') || rest.is_empty() {
            return None;
        }
        let mut sides = rest.splitn(2, |token| token.is_sign('='));
        let annotation = sides.next()?;
        Some(Field {
            name: name.word()?,
            line: name.line,
            annotation,
            default: sides.next().unwrap_or_default(),
        })
    }
}

/// Every call among these tokens, at any depth.
pub(super) fn calls(tokens: &[Token]) -> Vec<Call<'_>> {
    let mut calls = Vec::new();
    for level in tokens::levels(tokens) {
        for (index, pair) in level.windows(2).enumerate() {
            let (Some(name), Some(arguments)) = (pair[0].word(), pair[1].group('(')) else {
                continue;
            };
            let receiver = match &level[..index] {
                [.., keyword] if keyword.is_word("def") => continue,
                [.., receiver, dot] if dot.is_sign('.') => receiver.word(),
                _ => None,
            };
            calls.push(Call {
                receiver,
                name,
                line: pair[0].line,
                arguments,
            });
        }
    }
    calls
}

impl<'a> Call<'a> {
    /// The arguments that are neither `name=value` nor `**more`.
    pub fn positional(&self) -> impl Iterator<Item = &'a [Token]> + use<'a> {
        let is_named = |item: &[Token]| {
            item.get(1)
                .is_some_and(|sign| sign.is_sign('=') || sign.is_sign('*'))
        };
        tokens::items(self.arguments).take_while(move |item| !is_named(item))
    }

    pub fn keyword(&self, name: &str) -> Option<&'a [Token]> {
        tokens::items(self.arguments).find_map(|item| match item {
            [own, equals, value @ ..] if own.is_word(name) && equals.is_sign('=') => Some(value),
            _ => None,
        })
    }
}

fn parse(source: &str) -> Option<Vec<Statement>> {
    let mut lines = vec![(0, Vec::new())];
    for token in tokens::read(source, Language::Python)? {
        match token.kind {
            Kind::Line(indent) => lines.push((indent, Vec::new())),
            _ => lines.last_mut()?.1.push(token),
        }
    }
    lines.retain(|(_, tokens)| !tokens.is_empty());
    block(&mut lines.into_iter().peekable(), 0, 0)
}

/// The statements that are indented by `least` or more.
fn block(
    lines: &mut Peekable<impl Iterator<Item = (usize, Vec<Token>)>>,
    least: usize,
    depth: usize,
) -> Option<Vec<Statement>> {
    if depth > DEPTH {
        return None;
    }
    let mut statements = Vec::new();
    while let Some((indent, tokens)) = lines.next_if(|(indent, _)| *indent >= least) {
        statements.push(Statement {
            tokens,
            body: block(lines, indent + 1, depth + 1)?,
        });
    }
    Some(statements)
}
