//! GitHub's `${{ }}` expressions, as far as workflows use them to pass a row on. Each is parsed
//! once, and evaluated for every job.

mod parse;
mod values;

use std::borrow::Cow;
use std::cmp::Ordering;

use serde_json::Value;

pub(super) use parse::pieces;
pub(super) use values::string;
use values::{call, compare, member, truthy};

use crate::yaml::Node;

/// `None` is a value that only GitHub knows, such as a secret.
pub(super) type Known<'a> = Option<Cow<'a, Value>>;

/// The contexts that an expression can name.
pub(super) trait Contexts {
    /// The value of `context.name`.
    fn get(&self, context: &str, name: &str) -> Known<'_>;
}

/// The longest text that a workflow's expressions may build.
pub(super) const LONGEST_VALUE: usize = 1 << 20;

pub(super) enum Expression {
    /// One that could not be read.
    Unknown,
    Constant(Value),
    /// Literal text and expressions, joined as a string.
    Text(Vec<Self>),
    /// A context, and the name of one of its values.
    Named(Box<str>, Box<Self>),
    /// A value, and the keys that lead into it.
    Members(Box<Self>, Vec<Self>),
    /// A function in lower case, and its arguments.
    Call(String, Vec<Self>),
    Not(Box<Self>),
    /// `holds` is given `None` if the two cannot be compared.
    Comparison {
        sides: Box<[Self; 2]>,
        holds: fn(Option<Ordering>) -> bool,
    },
    /// `||` or `&&`: the first operand whose truth is `decisive`, or else the last.
    Chain {
        decisive: bool,
        operands: Vec<Self>,
    },
}

impl Expression {
    /// What a workflow means by a YAML value.
    pub fn of(node: &Node) -> Self {
        match node.as_str() {
            Some(text) => parse::scalar(text),
            None => Self::Constant(node.to_json()),
        }
    }

    pub fn evaluate<'a>(&'a self, contexts: &'a dyn Contexts) -> Known<'a> {
        let value_of = |part: &'a Self| part.evaluate(contexts);
        let made: Value = match self {
            Self::Unknown => return None,
            Self::Constant(value) => return Some(Cow::Borrowed(value)),
            Self::Named(context, name) => return contexts.get(context, &string(&*value_of(name)?)),
            Self::Members(whole, keys) => {
                let mut value = value_of(whole)?;
                for key in keys {
                    value = member(value, &*value_of(key)?);
                }
                return Some(value);
            }
            Self::Chain { decisive, operands } => {
                let (last, earlier) = operands.split_last()?;
                for operand in earlier {
                    let value = value_of(operand)?;
                    if truthy(&value) == *decisive {
                        return Some(value);
                    }
                }
                return value_of(last);
            }
            Self::Text(pieces) => {
                let mut text = String::new();
                for piece in pieces {
                    text.push_str(&string(&*value_of(piece)?));
                }
                text.into()
            }
            Self::Call(function, args) => {
                let args: Vec<_> = args.iter().map(value_of).collect::<Option<_>>()?;
                call(function, &args)?
            }
            Self::Not(operand) => (!truthy(&*value_of(operand)?)).into(),
            Self::Comparison { sides, holds } => {
                let [left, right] = &**sides;
                holds(compare(&*value_of(left)?, &*value_of(right)?)).into()
            }
        };
        Some(Cow::Owned(made))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    impl Contexts for Value {
        fn get(&self, context: &str, name: &str) -> Known<'_> {
            Value::get(self, context).map(|context| Cow::Borrowed(&context[name]))
        }
    }

    #[test]
    fn expressions_mean_what_github_makes_of_them() {
        let contexts =
            json!({"matrix": {"row": {"conc": [4, 8], "dp-attn": false, "kind": "Agentic"}}});
        for (text, expected) in [
            (
                "${{ matrix.row.kind == 'agentic' && 'a/' || 'b/' }}",
                Some(json!("a/")),
            ),
            ("${{ matrix.row['dp-attn'] }}", Some(json!(false))),
            (
                "${{ matrix.row.absent.name || 'it''s' }}",
                Some(json!("it's")),
            ),
            (
                "c${{ join(fromJson(toJson(matrix.row.conc)), 'x') }}_${{ matrix.row.conc[0] }}",
                Some(json!("c4x8_4")),
            ),
            (
                "${{ !(matrix.row.conc[1] >= '8') || format('{0}-{1}', 1, true) }}",
                Some(json!("1-true")),
            ),
            ("${{ false && secrets.TOKEN }}", Some(json!(false))),
            ("a ${{ secrets.TOKEN }}", None),
            ("${{ hashFiles('a') }}", None),
            ("${{ 1 + }}", None),
            (
                "${{ 'a' != 1 && 1 < 2 && 2 <= 2 && 2 > 1 }}",
                Some(json!(true)),
            ),
            ("${{ 'a' == 1 || 'a' < 1 || 'a' >= 1 }}", Some(json!(false))),
            ("${{ secrets.TOKEN || 'a' }}", None),
            ("${{ (true }}", None),
            ("no ${{ end", Some(json!("no ${{ end"))),
        ] {
            assert_eq!(
                parse::scalar(text).evaluate(&contexts).map(Cow::into_owned),
                expected,
                "{text}"
            );
        }
    }
}
