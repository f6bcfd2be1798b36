//! The inside of `[[ ]]`.

use super::ast::{Condition, Kind, Word};
use super::cursor::{Parsed, Parser};
use super::word::Context;

pub(crate) fn is_unary_test(operator: &str) -> bool {
    matches!(operator.as_bytes(), [b'-', letter] if b"abcdefghknoprstuvwxzGLNORS".contains(letter))
}

pub(crate) fn is_binary_test(operator: &str) -> bool {
    matches!(
        operator,
        "=" | "=="
            | "!="
            | "=~"
            | "<"
            | ">"
            | "-eq"
            | "-ne"
            | "-lt"
            | "-le"
            | "-gt"
            | "-ge"
            | "-nt"
            | "-ot"
            | "-ef"
    )
}

impl Parser<'_> {
    pub fn test(&mut self, line: u32) -> Parsed<Kind> {
        let condition = self.alternatives()?;
        self.expect("]]", line)?;
        Ok(Kind::Test(condition))
    }

    fn alternatives(&mut self) -> Parsed<Condition> {
        self.joined("||", Condition::Any, |parser| {
            parser.joined("&&", Condition::All, Self::term)
        })
    }

    fn joined(
        &mut self,
        operator: &str,
        join: fn(Vec<Condition>) -> Condition,
        operand: fn(&mut Self) -> Parsed<Condition>,
    ) -> Parsed<Condition> {
        let first = operand(self)?;
        if !self.sees(operator) {
            return Ok(first);
        }
        let mut all = vec![first];
        while self.eat(operator) {
            all.push(operand(self)?);
        }
        Ok(join(all))
    }

    fn term(&mut self) -> Parsed<Condition> {
        self.skip_lines();
        let line = self.line;
        let token = self.token();
        let term = if self.eat_keyword("!") {
            Condition::Not(Box::new(self.nested(Self::term)?))
        } else if self.eat("(") {
            let inner = self.nested(Self::alternatives)?;
            self.expect(")", line)?;
            inner
        } else if is_unary_test(token) {
            self.at += token.len();
            Condition::Unary(token.as_bytes()[1], self.operand(Context::Bare)?)
        } else {
            let left = self.operand(Context::Bare)?;
            self.skip_blanks();
            let operator = ["<", ">"]
                .into_iter()
                .find(|sign| self.sees(sign))
                .unwrap_or(self.token());
            if !is_binary_test(operator) {
                return Ok(Condition::Unary(b'n', left));
            }
            self.at += operator.len();
            let context = if operator == "=~" {
                Context::Regex
            } else {
                Context::Pattern
            };
            Condition::Binary(left, operator.into(), self.operand(context)?)
        };
        self.skip_lines();
        Ok(term)
    }

    fn operand(&mut self, context: Context) -> Parsed<Word> {
        self.skip_space();
        let opens_regex = context == Context::Regex && (self.sees("(") || self.sees("|"));
        if self.token() == "]]" || !(self.at_word() || opens_regex) {
            return Err(self.unexpected());
        }
        self.word_in(context)
    }
}
