//! `$name` and `${...}`.

use super::ast::{Operation, Parameter, Subscript, Word};
use super::cursor::{Parsed, Parser, unclosed};
use super::name_length;
use super::word::Context;

impl Parser<'_> {
    /// Reads from the `$` on. `None` if it stands for itself.
    pub fn parameter(&mut self, quoted: bool) -> Parsed<Option<Parameter>> {
        let line = self.line;
        self.at += 1;
        if !self.eat("{") {
            let length = self.parameter_name(1);
            let name = self.take(length).into();
            if length == 0 {
                return Ok(None);
            }
            let plain = Parameter {
                line,
                name,
                subscript: None,
                indirect: false,
                operation: Operation::None,
            };
            return Ok(Some(plain));
        }
        let prefixed = self
            .peek_at(1)
            .is_some_and(|b| b.is_ascii_alphanumeric() || b"_@*".contains(&b));
        let measured = prefixed && self.eat("#");
        let indirect = prefixed && !measured && self.eat("!");
        let name = self.take(self.parameter_name(usize::MAX));
        let subscript = self.subscript()?;
        let operation = match self.operation(quoted)? {
            Operation::None if measured => Operation::Length,
            _ if measured || name.is_empty() => Operation::Other,
            operation => operation,
        };
        if !self.eat("}") {
            return Err(unclosed("}", line));
        }
        Ok(Some(Parameter {
            line,
            name: name.into(),
            subscript,
            indirect,
            operation,
        }))
    }

    fn parameter_name(&self, most_digits: usize) -> usize {
        match self.peek() {
            Some(b'0'..=b'9') => self
                .rest()
                .bytes()
                .take(most_digits)
                .take_while(u8::is_ascii_digit)
                .count(),
            Some(b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => 1,
            _ => name_length(self.rest()),
        }
    }

    fn subscript(&mut self) -> Parsed<Option<Subscript>> {
        Ok(if self.eat("[@]") {
            Some(Subscript::Each)
        } else if self.eat("[*]") {
            Some(Subscript::Joined)
        } else if self.sees("[") {
            Some(Subscript::Index(self.key()?))
        } else {
            None
        })
    }

    fn operand_until(&mut self, stop: u8) -> Parsed<Word> {
        self.word_in(Context::Operand {
            quoted: false,
            stop,
        })
    }

    fn operation(&mut self, quoted: bool) -> Parsed<Operation> {
        let colon = self.eat(":");
        let operator = self.peek().unwrap_or(b'}');
        if b"-=?+".contains(&operator) {
            self.at += 1;
            let word = self.word_in(Context::Operand { quoted, stop: b'}' })?;
            return Ok(Operation::Default {
                operator,
                colon,
                word,
            });
        }
        if colon {
            let offset = self.operand_until(b':')?;
            let length = if self.eat(":") {
                Some(self.operand_until(b'}')?)
            } else {
                None
            };
            return Ok(Operation::Slice { offset, length });
        }
        let doubled = self.peek_at(1) == Some(operator);
        Ok(match operator {
            b'}' => Operation::None,
            b'#' | b'%' => {
                self.at += 1 + usize::from(doubled);
                Operation::Trim {
                    suffix: operator == b'%',
                    longest: doubled,
                    pattern: self.operand_until(b'}')?,
                }
            }
            b'/' => self.replacement()?,
            b'^' | b',' if self.peek_at(1 + usize::from(doubled)) == Some(b'}') => {
                self.at += 1 + usize::from(doubled);
                Operation::Case {
                    upper: operator == b'^',
                    all: doubled,
                }
            }
            _ => {
                self.operand_until(b'}')?;
                Operation::Other
            }
        })
    }

    fn replacement(&mut self) -> Parsed<Operation> {
        self.at += 1;
        let mode = self
            .peek()
            .filter(|byte| b"/#%".contains(byte))
            .unwrap_or(0);
        self.at += usize::from(mode != 0);
        // In `${path////-}` the third slash is the pattern.
        let slash = mode == b'/' && self.eat("/");
        let mut pattern = self.operand_until(b'/')?;
        if slash {
            pattern.parts.insert(
                0,
                super::ast::Part::Literal {
                    text: "/".into(),
                    quoted: true,
                    line: self.line,
                    origin: None,
                },
            );
        }
        self.eat("/");
        Ok(Operation::Replace {
            mode,
            pattern,
            with: self.operand_until(b'}')?,
        })
    }
}
