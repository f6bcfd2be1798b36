//! Compound commands and function definitions.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::OddityKind;
use super::ast::{ArmEnd, CaseArm, Kind, List, Word};
use super::cursor::{Parsed, Parser};
use super::word::Context;

/// The lines of the branches seen so far in one `if` or `case`, by their text.
type Branches<'a> = FxHashMap<&'a str, u32>;

impl<'a> Parser<'a> {
    /// `None` if a simple command is next.
    pub fn compound(&mut self) -> Parsed<Option<Kind>> {
        let line = self.line;
        if self.sees_arithmetic() {
            return Ok(Some(Kind::Arithmetic(self.arithmetic()?)));
        }
        if self.eat("(") {
            return Ok(Some(Kind::Subshell(self.block(")", line)?)));
        }
        let keyword = self.token();
        let parse: fn(&mut Self, u32) -> Parsed<Kind> = match keyword {
            "{" => |parser, line| parser.block("}", line).map(Kind::Group),
            "if" => Self::if_chain,
            "while" => |parser, line| parser.while_loop(true, line),
            "until" => |parser, line| parser.while_loop(false, line),
            "for" => Self::for_loop,
            "case" => Self::case,
            "[[" => Self::test,
            "function" => Self::function,
            "select" | "coproc" => return Err(self.unsupported(&format!("`{keyword}`"))),
            _ if self.sees_function(keyword) => return self.function(line).map(Some),
            _ => return Ok(None),
        };
        self.at += keyword.len();
        parse(self, line).map(Some)
    }

    fn sees_function(&self, name: &str) -> bool {
        let after = self.rest()[name.len()..].trim_start_matches([' ', '\t']);
        after
            .strip_prefix('(')
            .is_some_and(|s| s.trim_start_matches([' ', '\t']).starts_with(')'))
            && !name.is_empty()
            && !name.contains(['=', '$', '"', '\'', '`', '\\'])
    }

    fn function(&mut self, line: u32) -> Parsed<Kind> {
        self.skip_blanks();
        let start = self.at;
        let name = self.token();
        let has_parentheses = self.sees_function(name);
        self.take(name.len());
        self.functions.insert(name);
        if has_parentheses {
            for parenthesis in ["(", ")"] {
                self.skip_blanks();
                self.expect(parenthesis, line)?;
            }
        }
        self.skip_lines();
        let openers = ["{", "if", "while", "until", "for", "case", "[[", "select"];
        if name.is_empty() || !(self.sees("(") || openers.contains(&self.token())) {
            return Err(self.unexpected());
        }
        let outer_definitions = self.definitions.len();
        let body = Rc::new(self.command()?);
        let name: Rc<str> = name.into();
        self.definitions.truncate(outer_definitions);
        self.definitions.push(super::Definition {
            name: name.clone(),
            bytes: start..self.at,
        });
        Ok(Kind::Function { name, body })
    }

    /// One statement or more.
    fn body(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() && self.peek().is_some() {
            Err(self.unexpected())
        } else {
            Ok(list)
        }
    }

    fn block(&mut self, closer: &str, opened: u32) -> Parsed<List> {
        let list = self.body()?;
        self.expect(closer, opened)?;
        Ok(list)
    }

    fn note_branch(&mut self, seen: &mut Branches<'a>, text: &'a str, line: u32) {
        match seen.get(text) {
            Some(&first) => self.note(line, OddityKind::RepeatedBranch { first }),
            None => drop(seen.insert(text, line)),
        }
    }

    fn if_chain(&mut self, opened: u32) -> Parsed<Kind> {
        let mut arms = Vec::new();
        let mut seen = Branches::default();
        loop {
            let start = self.at;
            let line = self.line;
            let condition = self.body()?;
            let text = self.source[start..self.at].trim_matches([' ', '\t', '\n', ';']);
            // A condition that runs a program may come out differently the second time.
            if text.starts_with('[') && !text.contains("$(") && !text.contains('`') {
                self.note_branch(&mut seen, text, line);
            }
            self.expect("then", line)?;
            arms.push((condition, self.body()?));
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if self.eat_keyword("else") {
            self.body()?
        } else {
            Vec::new()
        };
        self.expect("fi", opened)?;
        Ok(Kind::If { arms, otherwise })
    }

    fn while_loop(&mut self, wanted: bool, line: u32) -> Parsed<Kind> {
        let condition = self.block("do", line)?;
        Ok(Kind::While {
            wanted,
            condition,
            body: self.block("done", line)?,
        })
    }

    fn for_loop(&mut self, line: u32) -> Parsed<Kind> {
        self.skip_blanks();
        if self.eat("((") {
            let mut clauses: [Word; 3] = Default::default();
            for (clause, closer) in clauses.iter_mut().zip([";", ";", "))"]) {
                *clause = self.word_in(Context::Clause)?;
                self.expect(closer, line)?;
            }
            return Ok(Kind::Count {
                clauses: Box::new(clauses),
                body: self.loop_body(line)?,
            });
        }
        let start = self.at;
        self.word()?;
        let name = self.source[start..self.at].into();
        self.skip_lines();
        let mut words = None;
        if self.eat_keyword("in") {
            let words = words.insert(Vec::new());
            self.skip_space();
            while self.at_word() {
                words.push(self.word()?);
                self.skip_space();
            }
        }
        Ok(Kind::For {
            name,
            words,
            body: self.loop_body(line)?,
        })
    }

    fn loop_body(&mut self, line: u32) -> Parsed<List> {
        self.skip_space();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("{") {
            return self.block("}", line);
        }
        self.expect("do", line)?;
        self.block("done", line)
    }

    fn case(&mut self, line: u32) -> Parsed<Kind> {
        self.skip_space();
        let subject = self.word()?;
        self.skip_lines();
        self.expect("in", line)?;
        let mut arms = Vec::new();
        let mut seen = Branches::default();
        loop {
            self.skip_lines();
            if self.token() == "esac" || self.peek().is_none() {
                break;
            }
            let patterns = self.patterns(&mut seen)?;
            let body = self.list()?;
            let ends = [
                (";;&", ArmEnd::TestNext),
                (";;", ArmEnd::Leave),
                (";&", ArmEnd::FallThrough),
            ];
            let end = ends
                .into_iter()
                .find(|(text, _)| self.eat(text))
                .map(|(_, end)| end);
            arms.push(CaseArm {
                patterns,
                body,
                end: end.unwrap_or(ArmEnd::Leave),
            });
            match end {
                None => break,
                Some(ArmEnd::Leave) => {}
                Some(_) => seen.clear(),
            }
        }
        self.expect("esac", line)?;
        Ok(Kind::Case { subject, arms })
    }

    fn patterns(&mut self, seen: &mut Branches<'a>) -> Parsed<Vec<Word>> {
        let mut patterns = Vec::new();
        self.eat("(");
        loop {
            self.skip_space();
            let start = self.at;
            let line = self.line;
            patterns.push(self.word()?);
            self.note_branch(seen, &self.source[start..self.at], line);
            self.skip_space();
            if !self.eat("|") {
                self.expect(")", line)?;
                return Ok(patterns);
            }
        }
    }
}
