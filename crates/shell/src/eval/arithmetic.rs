//! `$(( ))`, over 64-bit integers that may be unknown.

use std::rc::Rc;

use super::Shell;
use super::variables::Data;
use crate::syntax::ast::Word;
use crate::syntax::name_length;
use crate::text::{HOLE, Text};

/// `None` is a number that is not known.
type Number = Option<i64>;

/// Binary operators and their precedence, longer spellings first.
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<=", 7),
    (">=", 7),
    ("<<", 8),
    (">>", 8),
    ("**", 11),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

impl Shell<'_> {
    /// `None` if the value is unknown or the expression is wrong.
    pub(super) fn arithmetic(&mut self, raw: &str) -> Number {
        let raw = raw.trim();
        if raw.bytes().all(|byte| byte.is_ascii_digit()) {
            return if raw.is_empty() {
                Some(0)
            } else {
                literal(raw)
            };
        }
        self.spend(raw.len() / 16);
        let mut reader = Reader {
            shell: self,
            rest: raw,
            effects: Some(true),
        };
        let number = reader.sequence()?;
        if reader.rest.trim_start().is_empty() {
            number
        } else {
            None
        }
    }

    pub(super) fn arithmetic_word(&mut self, word: &Word) -> Number {
        let expression = self.expand_text(word);
        self.arithmetic(expression.raw())
    }

    pub(super) fn arithmetic_text(&mut self, raw: &str) -> Text {
        self.arithmetic(raw).map_or_else(
            || Text::unknown("$((…))"),
            |number| number.to_string().into(),
        )
    }
}

fn literal(text: &str) -> Number {
    let (radix, digits) = match (
        text.split_once('#'),
        text.strip_prefix("0x").or(text.strip_prefix("0X")),
    ) {
        (Some((radix, digits)), _) => (
            radix
                .parse()
                .ok()
                .filter(|radix| (2..=36).contains(radix))?,
            digits,
        ),
        (_, Some(digits)) => (16, digits),
        _ => (if text.starts_with('0') { 8 } else { 10 }, text),
    };
    i64::from_str_radix(digits, radix).ok()
}

fn apply(operator: &str, left: Number, right: Number) -> Number {
    let truths = [left, right].into_iter().map(|number| Some(number? != 0));
    match operator {
        "&&" => return super::test::all(truths).map(i64::from),
        "||" => return super::test::any(truths).map(i64::from),
        _ => {}
    }
    let a = left?;
    let b = right?;
    Some(match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "**" => a.wrapping_pow(u32::try_from(b).ok()?),
        "<<" => a.wrapping_shl(b as u32),
        ">>" => a.wrapping_shr(b as u32),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "<" => (a < b).into(),
        _ => (a > b).into(),
    })
}

/// Evaluates as it parses. Each method gives `None` for a syntax error.
struct Reader<'a, 'h> {
    shell: &'a mut Shell<'h>,
    rest: &'a str,
    /// Whether this part is evaluated: `&&`, `||` and `?:` skip some.
    effects: Option<bool>,
}

/// A variable, or an item of one.
type Target<'a> = (&'a str, Option<&'a str>);

impl<'a> Reader<'a, '_> {
    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(text) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn nested(&mut self, read: impl FnOnce(&mut Reader) -> Option<Number>) -> Option<Number> {
        let rest = self.rest;
        let effects = self.effects;
        let (number, left) = self.shell.deeper(|shell| {
            let mut reader = Reader {
                shell,
                rest,
                effects,
            };
            (read(&mut reader), reader.rest.len())
        })?;
        self.rest = &rest[rest.len() - left..];
        number
    }

    fn only_if(
        &mut self,
        condition: Option<bool>,
        read: impl FnOnce(&mut Reader) -> Option<Number>,
    ) -> Option<Number> {
        let outer = self.effects;
        self.effects = super::test::all([outer, condition].into_iter());
        let number = self.nested(read);
        self.effects = outer;
        number
    }

    fn sequence(&mut self) -> Option<Number> {
        loop {
            let number = self.assignment()?;
            if !self.eat(",") {
                return Some(number);
            }
        }
    }

    fn assignment(&mut self) -> Option<Number> {
        let start = self.rest;
        if let Some(target) = self.target() {
            let operator = ["", "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"]
                .into_iter()
                .find(|operator| {
                    let after = self.rest.trim_start().strip_prefix(operator);
                    after.is_some_and(|after| after.starts_with('=') && !after.starts_with("=="))
                });
            if let Some(operator) = operator.filter(|operator| self.eat(operator) && self.eat("="))
            {
                let right = self.nested(|reader| reader.assignment())?;
                let number = if operator.is_empty() {
                    right
                } else {
                    apply(operator, self.load(target), right)
                };
                self.save(target, number);
                return Some(number);
            }
        }
        self.rest = start;
        let condition = self.binary(1)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let truth = condition.map(|number| number != 0);
        let yes = self.only_if(truth, |reader| reader.sequence())?;
        if !self.eat(":") {
            return None;
        }
        let no = self.only_if(truth.map(|truth| !truth), |reader| reader.assignment())?;
        Some(truth.and_then(|truth| if truth { yes } else { no }))
    }

    fn binary(&mut self, lowest: u8) -> Option<Number> {
        let mut left = self.unary()?;
        loop {
            let rest = self.rest.trim_start();
            let next = OPERATORS
                .into_iter()
                .find(|(operator, _)| rest.starts_with(operator));
            let Some((operator, precedence)) = next.filter(|(_, precedence)| *precedence >= lowest)
            else {
                return Some(left);
            };
            self.eat(operator);
            let needed = match operator {
                "&&" => left.map(|number| number != 0),
                "||" => left.map(|number| number == 0),
                _ => Some(true),
            };
            let right = self.only_if(needed, |reader| {
                reader.binary(precedence + u8::from(operator != "**"))
            })?;
            left = apply(operator, left, right);
        }
    }

    fn unary(&mut self) -> Option<Number> {
        let start = self.rest;
        if let Some((step, target)) = self.step().zip(self.target()) {
            let number = apply("+", self.load(target), Some(step));
            self.save(target, number);
            return Some(number);
        }
        self.rest = start;
        if let Some(sign) = ["-", "+", "!", "~"].into_iter().find(|sign| self.eat(sign)) {
            return Some(
                self.nested(|reader| reader.unary())?
                    .map(|number| match sign {
                        "-" => number.wrapping_neg(),
                        "!" => (number == 0).into(),
                        "~" => !number,
                        _ => number,
                    }),
            );
        }
        if self.eat("(") {
            let number = self.nested(|reader| reader.sequence())?;
            return if self.eat(")") { Some(number) } else { None };
        }
        if let Some(target) = self.target() {
            let number = self.load(target);
            if let Some(step) = self.step() {
                self.save(target, apply("+", number, Some(step)));
            }
            return Some(number);
        }
        let rest = self.rest.trim_start();
        let token = crate::text::split_known(rest, |c| !c.is_ascii_alphanumeric() && c != '#')
            .next()
            .filter(|token| !token.is_empty())?;
        self.rest = &rest[token.len()..];
        if token.contains(HOLE) {
            Some(None)
        } else {
            literal(token).map(Some)
        }
    }

    fn step(&mut self) -> Option<i64> {
        [("++", 1), ("--", -1)]
            .into_iter()
            .find(|(operator, _)| self.eat(operator))
            .map(|(_, step)| step)
    }

    fn target(&mut self) -> Option<Target<'a>> {
        let rest = self.rest.trim_start();
        let (name, after) = rest.split_at(name_length(rest));
        if name.is_empty() {
            return None;
        }
        let indexed = after
            .strip_prefix('[')
            .and_then(|inside| inside.split_once(']'));
        self.rest = indexed.map_or(after, |(_, after)| after);
        Some((name, indexed.map(|(index, _)| index)))
    }

    fn load(&mut self, (name, index): Target) -> Number {
        if self.effects == Some(false) {
            return Some(0);
        }
        let effects = self.effects;
        let number = self.shell.deeper(|shell| {
            let line = shell.place.line;
            let value = match index {
                Some(index) => shell.item(name, &Text::from_raw(index), line),
                None => shell.scalar(name),
            };
            if value.is_none() && index.is_none() && effects.is_some() {
                shell.read_unset(&name.into(), line);
            }
            match value {
                Some(value) => shell.arithmetic(value.raw()),
                None => Some(0),
            }
        });
        number.flatten()
    }

    fn save(&mut self, (name, index): Target, number: Number) {
        if self.effects == Some(false) {
            return;
        }
        let name: Rc<str> = name.into();
        let text = match number {
            Some(number) if self.effects.is_some() => number.to_string().into(),
            _ => Text::unknown_variable(&name),
        };
        let value = self.shell.value(text);
        match index {
            Some(index) => drop(
                self.shell
                    .deeper(|shell| shell.assign_item(&name, &Text::from_raw(index), value, false)),
            ),
            None => self.shell.set(&name, Data::Scalar(value)),
        }
    }
}
