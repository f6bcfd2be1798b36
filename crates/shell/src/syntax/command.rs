//! Lists, pipelines, simple commands, assignments and redirections.

use super::ast::{
    Assigned, Assignment, Command, Declared, Kind, List, Pipeline, Redirect, RedirectKind,
    Statement, Word,
};
use super::cursor::{Parsed, Parser, ends_word, unclosed};
use super::word::Context;
use super::{OddityKind, name_length};

const CLOSERS: [&str; 10] = [
    "then", "elif", "else", "fi", "do", "done", "esac", "}", "in", "]]",
];
const DECLARERS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

impl Parser<'_> {
    pub fn program(&mut self) -> Parsed<List> {
        let list = self.list()?;
        self.read_heredocs();
        if self.peek().is_some() {
            Err(self.unexpected())
        } else {
            Ok(list)
        }
    }

    /// Statements, up to the first thing that cannot start one.
    pub fn list(&mut self) -> Parsed<List> {
        let mut list = Vec::new();
        loop {
            self.skip_lines();
            if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.contains(&self.token()) {
                return Ok(list);
            }
            let mut statement = self.statement()?;
            statement.background = self.eat("&");
            let ends_arm = self.sees(";;") || self.sees(";&");
            let separated = statement.background || self.sees("\n") || (!ends_arm && self.eat(";"));
            list.push(statement);
            if !separated {
                return Ok(list);
            }
        }
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        loop {
            let on_success = self.eat("&&");
            if !on_success && !self.eat("||") {
                return Ok(Statement {
                    first,
                    rest,
                    background: false,
                });
            }
            self.skip_lines();
            rest.push((on_success, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let start = self.at;
        let mut negated = false;
        loop {
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.eat_keyword("time") {
                self.skip_blanks();
                self.eat_keyword("-p");
            } else {
                break;
            }
            self.skip_space();
        }
        if self.at > start && matches!(self.peek(), None | Some(b'\n' | b';')) {
            return Ok(Pipeline {
                negated,
                commands: Vec::new(),
            });
        }
        let mut commands = vec![self.command()?];
        while !self.sees("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            commands.push(self.command()?);
        }
        Ok(Pipeline { negated, commands })
    }

    pub fn command(&mut self) -> Parsed<Command> {
        let line = self.line;
        if CLOSERS.contains(&self.token()) {
            return Err(self.unexpected());
        }
        let Some(kind) = self.nested(Self::compound)? else {
            return self.simple();
        };
        let mut redirects = Vec::new();
        loop {
            self.skip_space();
            match self.redirect()? {
                Some(redirect) => redirects.push(redirect),
                None => {
                    return Ok(Command {
                        line,
                        kind,
                        redirects,
                    });
                }
            }
        }
    }

    fn simple(&mut self) -> Parsed<Command> {
        let start = self.at;
        let line = self.line;
        let mut assignments = Vec::new();
        let mut words = Vec::new();
        let mut redirects = Vec::new();
        let mut declared = Vec::new();
        let mut declarer = None;
        while self.another_word() {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if !self.at_word() {
                break;
            } else if declarer.is_some() {
                declared.push(match self.assignment()? {
                    Some(assignment) => Declared::Assignment(assignment),
                    None => Declared::Word(self.word()?),
                });
            } else if !words.is_empty() {
                words.push(self.word()?);
            } else if let Some(assignment) = self.assignment()? {
                assignments.push(assignment);
            } else {
                declarer = DECLARERS.into_iter().find(|name| self.eat_keyword(name));
                if declarer.is_none() {
                    words.push(self.command_name(assignments.is_empty())?);
                }
            }
        }
        if self.at == start {
            return Err(self.unexpected());
        }
        if self.sees("(")
            && matches!(words.first().and_then(Word::plain), Some(name) if name.is("eval") || name.is("let"))
        {
            return Err(self.unsupported("an array as an argument"));
        }
        if words.is_empty()
            && assignments.is_empty()
            && declarer.is_none()
            && self.sees("&")
            && !self.sees("&&")
        {
            self.note(
                line,
                OddityKind::ArgumentAsCommand(self.source[start..self.at].trim_end().into()),
            );
        }
        let kind = match declarer {
            Some(builtin) => Kind::Declare {
                builtin: builtin.into(),
                args: declared,
            },
            None => Kind::Simple { assignments, words },
        };
        Ok(Command {
            line,
            kind,
            redirects,
        })
    }

    fn command_name(&mut self, starts_command: bool) -> Parsed<Word> {
        let token = self.token();
        let is_flag = token.len() > 1 && token.starts_with('-');
        let is_variable =
            token.len() > 1 && super::is_name(token) && !token.contains(char::is_lowercase);
        if starts_command && (is_flag || (is_variable && !self.functions.contains(token))) {
            self.note(self.line, OddityKind::ArgumentAsCommand(token.into()));
        }
        self.word()
    }

    /// Passes over blanks, and says whether the command may go on.
    fn another_word(&mut self) -> bool {
        let continued = self.skip_blanks();
        if !self.sees("#") {
            return true;
        }
        if continued {
            self.note(self.line, OddityKind::CommentInContinuation);
        }
        self.skip_space();
        false
    }

    pub fn at_word(&self) -> bool {
        self.peek().is_some_and(|byte| !ends_word(byte)) || self.sees("<(") || self.sees(">(")
    }

    /// Whether a `[key]=` or `[key]+=` starts `ahead` bytes on.
    fn sees_key(&self, ahead: usize) -> bool {
        const LONGEST_KEY: usize = 512;
        let rest = &self.rest().as_bytes()[ahead..];
        let mut open = 0;
        let closes = |byte: &u8| {
            open += i32::from(*byte == b'[') - i32::from(*byte == b']');
            open == 0 || *byte == b'\n'
        };
        rest.starts_with(b"[")
            && (rest.iter().take(LONGEST_KEY).position(closes)).is_some_and(|end| {
                rest[end..].starts_with(b"]=") || rest[end..].starts_with(b"]+=")
            })
    }

    pub fn key(&mut self) -> Parsed<Word> {
        let line = self.line;
        self.eat("[");
        let key = self.word_in(Context::Key)?;
        if self.eat("]") {
            Ok(key)
        } else {
            Err(unclosed("]", line))
        }
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let line = self.line;
        let length = name_length(self.rest());
        let after = &self.rest()[length..];
        if length == 0
            || !(after.starts_with('=') || after.starts_with("+=") || self.sees_key(length))
        {
            return Ok(None);
        }
        let name = self.take(length).into();
        let index = if self.sees("[") {
            Some(self.key()?)
        } else {
            None
        };
        let append = self.eat("+");
        self.eat("=");
        let value = if self.eat("(") {
            self.array()?
        } else {
            Assigned::Scalar(self.word_in(Context::Bare)?)
        };
        Ok(Some(Assignment {
            line,
            name,
            index,
            append,
            value,
        }))
    }

    fn array(&mut self) -> Parsed<Assigned> {
        let line = self.line;
        let mut items = Vec::new();
        loop {
            self.skip_lines();
            if !self.at_word() {
                self.expect(")", line)?;
                if self.at_word() {
                    return Err(self.unsupported("text straight after an array"));
                }
                return Ok(Assigned::Array(items));
            }
            let key = if self.sees_key(0) {
                Some(self.key()?)
            } else {
                None
            };
            if key.is_some() {
                self.eat("+");
                self.eat("=");
            }
            items.push((key, self.word_in(Context::Bare)?));
        }
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        const OPERATORS: [&str; 12] = [
            "<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">",
        ];
        if !matches!(self.peek(), Some(b'0'..=b'9' | b'<' | b'>' | b'&' | b'{')) {
            return Ok(None);
        }
        let prefix = self.token();
        let named = prefix
            .strip_prefix('{')
            .and_then(|s| s.strip_suffix('}'))
            .is_some_and(super::is_name);
        let after = &self.rest()[prefix.len()..];
        let operator = OPERATORS
            .into_iter()
            .find(|operator| after.starts_with(operator));
        let numbered = named || prefix.bytes().all(|byte| byte.is_ascii_digit());
        let Some(operator) =
            operator.filter(|op| numbered && (prefix.is_empty() || !op.starts_with('&')))
        else {
            return Ok(None);
        };
        if after.starts_with("<(") || after.starts_with(">(") {
            return Ok(None);
        }
        let descriptor = if prefix.is_empty() {
            u32::from(!operator.starts_with('<'))
        } else {
            prefix.parse().unwrap_or(u32::MAX)
        };
        self.at += prefix.len() + operator.len();
        self.skip_space();
        let kind = match operator {
            "<<" | "<<-" => RedirectKind::Heredoc(self.heredoc(operator == "<<-")?),
            "<<<" => RedirectKind::HereString(self.word()?),
            "<&" | ">&" => RedirectKind::Duplicate(self.word()?),
            "<" | "<>" => RedirectKind::Read(self.word()?),
            _ => RedirectKind::Write {
                target: self.word()?,
                append: operator.ends_with(">>"),
            },
        };
        Ok(Some(Redirect { descriptor, kind }))
    }
}
