//! `[[ ]]`, `[ ]` and patterns, in three-valued logic: `None` is not known.

use super::Shell;
use super::variables::Data;
use crate::glob::Glob;
use crate::host::PathKind;
use crate::posix_regex::{self, Dialect};
use crate::syntax::ast::{Condition, Part, Word};
use crate::syntax::{is_binary_test, is_name, is_unary_test};
use crate::text::Text;
use crate::transcript::{EventKind, Status};
use crate::value::Value;

/// Stops at the first that is true.
pub(super) fn any(mut truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut known = true;
    let found = truths.any(|truth| {
        known &= truth.is_some();
        truth == Some(true)
    });
    if found || known { Some(found) } else { None }
}

pub(super) fn all(truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    not(any(truths.map(not)))
}

fn not(truth: Option<bool>) -> Option<bool> {
    truth.map(|truth| !truth)
}

fn equal(a: &Text, b: &Text) -> Option<bool> {
    let can_be = |partial: &Text, known: &str| {
        known.starts_with(partial.known_prefix()) && known.ends_with(partial.known_suffix())
    };
    match (a.known(), b.known()) {
        (Some(a), Some(b)) => Some(a == b),
        (Some(known), None) if !can_be(b, known) => Some(false),
        (None, Some(known)) if !can_be(a, known) => Some(false),
        _ => None,
    }
}

fn compare(operator: &str, a: i64, b: i64) -> Option<bool> {
    Some(match operator {
        "-eq" => a == b,
        "-ne" => a != b,
        "-lt" => a < b,
        "-le" => a <= b,
        "-gt" => a > b,
        "-ge" => a >= b,
        _ => return None,
    })
}

fn is_numeric(operator: &str) -> bool {
    compare(operator, 0, 0).is_some()
}

fn compare_text(operator: &str, a: &Text, b: &Text) -> Option<bool> {
    match operator {
        "=" | "==" => equal(a, b),
        "!=" => not(equal(a, b)),
        "<" => Some(a.known()? < b.known()?),
        ">" => Some(a.known()? > b.known()?),
        _ => None,
    }
}

impl Shell<'_> {
    pub(super) fn condition(&mut self, condition: &Condition) -> Option<bool> {
        match condition {
            Condition::All(terms) => self.short_circuit(terms, false),
            Condition::Any(terms) => self.short_circuit(terms, true),
            Condition::Not(inner) => not(self.deeper(|shell| shell.condition(inner)).flatten()),
            Condition::Unary(operator, word) => {
                let operand = self.expand_text(word).text;
                self.unary(*operator, &operand)
            }
            Condition::Binary(left, operator, right) => {
                let left = self.expand_text(left);
                self.binary(&left, operator, right)
            }
        }
    }

    /// Tests terms until one gives `decisive`. Those after an unknown one may not be reached.
    fn short_circuit(&mut self, terms: &[Condition], decisive: bool) -> Option<bool> {
        let mut decided_early = None;
        let mut outcome = Some(!decisive);
        for term in terms {
            let truth = self.deeper(|shell| shell.condition(term)).flatten();
            if truth == Some(decisive) {
                outcome = truth;
                break;
            }
            if truth.is_none() && self.running() {
                outcome = None;
                decided_early.get_or_insert_with(|| self.fork());
            }
        }
        if let Some(state) = decided_early {
            self.rejoin(super::Waiting {
                state: Some(state),
                arrivals: 1,
            });
        }
        outcome
    }

    fn binary(&mut self, left: &Value, operator: &str, right: &Word) -> Option<bool> {
        match operator {
            "=" | "==" => self.matches(left, right),
            "!=" => not(self.matches(left, right)),
            "=~" => self.matches_regex(left, right),
            _ if is_numeric(operator) => {
                let left = self.arithmetic(left.raw());
                let right = self.arithmetic_word(right);
                compare(operator, left?, right?)
            }
            _ => compare_text(operator, &left.text, &self.expand_text(right).text),
        }
    }

    pub(super) fn matches(&mut self, subject: &Value, pattern: &Word) -> Option<bool> {
        if let [Part::Literal { text, quoted, .. }] = pattern.parts.as_slice()
            && (*quoted || !(pattern.special || text.raw().contains('(')))
        {
            return equal(&subject.text, text);
        }
        let glob = Glob::new(self.expand_pattern(pattern).raw())?;
        if !self.spend(subject.raw().len() * glob.len() / 1024) {
            return None;
        }
        glob.test(subject.raw())
    }

    fn matches_regex(&mut self, subject: &Value, pattern: &Word) -> Option<bool> {
        let pattern = self.expand_pattern(pattern);
        let affordable = self.spend(pattern.raw().len() * (1 + subject.raw().len() / 64));
        let regex = if affordable {
            posix_regex::compile(pattern.raw(), Dialect::Extended)
        } else {
            None
        };
        let groups = regex.zip(subject.known()).map(|(regex, text)| {
            let groups = regex.captures(text).map(|found| {
                found
                    .iter()
                    .map(|group| group.map_or("", |group| group.as_str()))
                    .collect::<Vec<_>>()
            });
            groups
                .unwrap_or_default()
                .into_iter()
                .map(|group| subject.with_text(group.into()))
                .collect::<Vec<_>>()
        });
        let matched = groups.as_ref().map(|groups| !groups.is_empty());
        self.set(
            &"BASH_REMATCH".into(),
            groups.map_or(Data::Unknown, Data::List),
        );
        matched
    }

    fn unary(&mut self, operator: u8, operand: &Text) -> Option<bool> {
        match operator {
            b'z' => operand.is_empty(),
            b'n' => not(operand.is_empty()),
            b'v' => self.inspect(
                operand.known().filter(|name| is_name(name))?,
                self.place.line,
                |data| match data {
                    Data::Unset => Some(false),
                    Data::Scalar(_) => Some(true),
                    _ => None,
                },
            ),
            b'o' | b't' | b'R' => None,
            _ => {
                let (path, file) = self.locate(operand);
                let entry = file.entry;
                self.emit(EventKind::FileTest {
                    path,
                    file: Box::new(file),
                });
                match (operator, entry) {
                    (_, PathKind::Unknown) => None,
                    (_, PathKind::Absent) => Some(false),
                    (b'e' | b'a' | b'r', _) => Some(true),
                    (b'f', _) => Some(entry == PathKind::File),
                    (b'd', _) => Some(entry == PathKind::Directory),
                    _ => None,
                }
            }
        }
    }

    /// `test` and `[`, without the closing bracket.
    pub(super) fn test(&mut self, args: &[Value]) -> Status {
        if !args.iter().all(|arg| arg.certain) {
            return Status::Unknown;
        }
        match args {
            [] => Status::Code(1),
            [left, operator, right] if is_binary_test(operator.raw()) => {
                if !is_numeric(operator.raw()) {
                    return Status::of(compare_text(operator.raw(), &left.text, &right.text));
                }
                let number = |value: &Value| value.known().map(|text| text.trim().parse::<i64>());
                match (number(left), number(right)) {
                    (Some(Ok(a)), Some(Ok(b))) => Status::of(compare(operator.raw(), a, b)),
                    (Some(Err(_)), _) | (_, Some(Err(_))) => Status::Code(2),
                    _ => Status::Unknown,
                }
            }
            [only] => Status::of(not(only.text.is_empty())),
            [operator, operand] if is_unary_test(operator.raw()) => {
                Status::of(self.unary(operator.raw().as_bytes()[1], &operand.text))
            }
            _ => self
                .deeper(|shell| shell.compound_test(args))
                .unwrap_or(Status::Unknown),
        }
    }

    fn compound_test(&mut self, args: &[Value]) -> Status {
        let has = |word: &str| args.iter().any(|arg| arg.text.is(word));
        match args {
            _ if has("(") => Status::Unknown,
            _ if has("-o") => Status::of(any(args
                .split(|arg| arg.text.is("-o"))
                .map(|term| self.test(term).succeeded()))),
            _ if has("-a") => Status::of(all(args
                .split(|arg| arg.text.is("-a"))
                .map(|term| self.test(term).succeeded()))),
            [bang, rest @ ..] if bang.text.is("!") => match self.test(rest) {
                Status::Code(2) => Status::Code(2),
                status => Status::of(not(status.succeeded())),
            },
            _ if args.iter().all(|arg| arg.known().is_some()) => Status::Code(2),
            _ => Status::Unknown,
        }
    }
}
