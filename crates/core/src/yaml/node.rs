//! The tree that a YAML file parses to.

use std::rc::Rc;

use itertools::Itertools;
use serde_json::Value;

use super::Scalar;
use crate::Place;

/// Where a node stands: byte offsets, and lines and columns from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
    pub line: u32,
    pub column: u32,
    /// Zero when the node runs over several lines.
    pub end_column: u32,
}

/// A value, cheap to clone. An alias is its anchor's node, and merge keys are already applied.
/// Equality is that of the loaded values: position, quoting and key order don't count.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub data: Data,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Data {
    /// What the scalar means, and its text without quotes.
    Scalar(Scalar, Rc<str>),
    List(Rc<[Node]>),
    /// Keys are distinct: of repeated ones, the last has won.
    Map(Rc<[(Node, Node)]>),
}

impl Node {
    /// The key and the value of a mapping's entry.
    pub fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.pairs()
            .iter()
            .find(|(name, _)| name.text() == Some(key))
    }

    /// The value of a mapping's entry; a null counts as absent.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key)
            .map(|(_, value)| value)
            .filter(|value| !value.is_null())
    }

    /// The value at a path of keys through nested mappings.
    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// A mapping's entries; nothing for any other node.
    pub fn pairs(&self) -> &[(Node, Node)] {
        match &self.data {
            Data::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// A mapping's entries by the text of their keys.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.pairs()
            .iter()
            .filter_map(|(key, value)| Some((key.text()?, value)))
    }

    /// A list's items; nothing for any other node.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.data, Data::List(_))
    }

    pub fn is_null(&self) -> bool {
        self.scalar() == Some(Scalar::Null)
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self.data {
            Data::Scalar(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// The text of any scalar, as written.
    pub fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Scalar(_, text) => Some(text),
            _ => None,
        }
    }

    /// The text of a scalar that loads as a string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Scalar(Scalar::Str, text) => Some(text),
            _ => None,
        }
    }

    /// An integer, also from the other spellings that pydantic takes for one.
    pub fn as_int(&self) -> Option<i64> {
        match self.scalar()? {
            Scalar::Int(value) => Some(value),
            Scalar::Bool(value) => Some(value.into()),
            Scalar::Float(value) if value.fract() == 0.0 => Some(value as i64),
            Scalar::Str => self.text()?.trim().parse().ok(),
            _ => None,
        }
    }

    pub fn as_u32(&self) -> Option<u32> {
        self.as_int()?.try_into().ok()
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self.scalar()? {
            Scalar::Int(value) => Some(value as f64),
            Scalar::Float(value) => Some(value),
            Scalar::Str => self.text()?.trim().parse().ok(),
            _ => None,
        }
    }

    /// A boolean, also from the other spellings that pydantic takes for one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Scalar::Bool(value) = self.scalar()? {
            return Some(value);
        }
        match self.text()?.to_ascii_lowercase().as_str() {
            "1" | "true" | "t" | "yes" | "y" | "on" => Some(true),
            "0" | "false" | "f" | "no" | "n" | "off" => Some(false),
            _ => None,
        }
    }

    /// The length of all its text, with aliases expanded.
    pub fn bytes(&self) -> usize {
        match &self.data {
            Data::Scalar(_, text) => text.len() + 1,
            Data::List(items) => items.iter().map(Self::bytes).sum(),
            Data::Map(pairs) => pairs
                .iter()
                .map(|(key, value)| key.bytes() + value.bytes())
                .sum(),
        }
    }

    /// What sort of value this is, for messages.
    pub fn kind(&self) -> &'static str {
        match self.data {
            Data::Scalar(Scalar::Null, _) => "nothing",
            Data::Scalar(Scalar::Bool(_), _) => "a boolean",
            Data::Scalar(Scalar::Int(_) | Scalar::Float(_), _) => "a number",
            Data::Scalar(Scalar::Date, _) => "a date",
            Data::Scalar(Scalar::Str, _) => "a string",
            Data::List(_) => "a list",
            Data::Map(_) => "a mapping",
        }
    }

    pub fn place(&self, path: &Rc<str>) -> Place {
        let Span {
            line,
            column,
            end_column,
            ..
        } = self.span;
        let mut place = Place::line(path.clone(), line.max(1));
        if end_column > column {
            place.column = Some(column);
            place.end_column = Some(end_column);
        }
        place
    }

    pub fn to_json(&self) -> Value {
        match &self.data {
            Data::Scalar(Scalar::Null, _) => Value::Null,
            Data::Scalar(Scalar::Bool(value), _) => (*value).into(),
            Data::Scalar(Scalar::Int(value), _) => (*value).into(),
            Data::Scalar(Scalar::Float(value), _) => (*value).into(),
            Data::Scalar(_, text) => (**text).into(),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(_) => self
                .fields()
                .map(|(key, value)| (key, value.to_json()))
                .collect(),
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Scalar(a, a_text), Data::Scalar(b, b_text)) => {
                let textual = matches!(a, Scalar::Str | Scalar::Date);
                let is_nan =
                    |scalar: &Scalar| matches!(scalar, Scalar::Float(value) if value.is_nan());
                (a == b && (!textual || a_text == b_text)) || (is_nan(a) && is_nan(b))
            }
            (Data::List(a), Data::List(b)) => Rc::ptr_eq(a, b) || a == b,
            (Data::Map(a), Data::Map(b)) => {
                // Keys are rarely moved, so they are sorted only if they stand in another order.
                let in_order = || a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0);
                let same = || {
                    if in_order() {
                        a == b
                    } else {
                        by_key(a).eq(by_key(b))
                    }
                };
                Rc::ptr_eq(a, b) || (a.len() == b.len() && same())
            }
            _ => false,
        }
    }
}

fn by_key(pairs: &[(Node, Node)]) -> impl Iterator<Item = &(Node, Node)> {
    pairs.iter().sorted_by_key(|(key, _)| key.text())
}
