//! Makes a mapping of the pairs that a text states: merge keys apply, and a repeated key's last value wins.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Fault, Node, Scalar};

pub(super) const MERGE: &str = "<<";

/// What makes two keys one in a Python dictionary: `1`, `1.0` and `true` are one, and `"1"` is another.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity<'a> {
    Null,
    Integer(i64),
    /// The bits of a number that is not whole.
    Fraction(u64),
    Date(&'a str),
    Text(&'a str),
}

impl<'a> Identity<'a> {
    pub fn of(key: &'a Node) -> Self {
        let text = key.text().unwrap_or_default();
        match key.scalar() {
            Some(Scalar::Null) => Self::Null,
            Some(Scalar::Bool(value)) => Self::Integer(value.into()),
            Some(Scalar::Int(value)) => Self::Integer(value),
            Some(Scalar::Float(value)) if value == (value as i64) as f64 => {
                Self::Integer(value as i64)
            }
            Some(Scalar::Float(value)) => Self::Fraction(value.to_bits()),
            Some(Scalar::Date) => Self::Date(text),
            _ => Self::Text(text),
        }
    }
}

/// `source` is the whole text. Each key that is stated again is added to `duplicates`, after its first.
pub(super) fn build(
    source: &str,
    stated: Vec<(Node, Node)>,
    duplicates: &mut Vec<(Node, Node)>,
) -> Result<Rc<[(Node, Node)]>, Fault> {
    /// Up to this many keys, comparing each with each is quicker than hashing them.
    const FEW: usize = 16;
    if let Some((key, _)) = stated.iter().find(|(key, _)| key.text().is_none()) {
        return Err(Fault::at(
            key.span.line,
            "found a list or mapping used as a key",
        ));
    }
    // In quotes it is an ordinary key.
    let is_merge =
        |key: &Node| source.get(key.span.start as usize..key.span.end as usize) == Some(MERGE);
    let keys = || stated.iter().map(|(key, _)| key);
    let differ = |(a, b)| Identity::of(a) != Identity::of(b);
    if stated.len() <= FEW && !keys().any(is_merge) && keys().tuple_combinations().all(differ) {
        return Ok(stated.into());
    }
    let mut pairs = IndexMap::new();
    for (key, value) in stated.iter().filter(|(key, _)| is_merge(key)) {
        let sources = if value.is_list() {
            value.items()
        } else {
            std::slice::from_ref(value)
        };
        if !sources.iter().all(Node::is_map) {
            return Err(Fault::at(
                key.span.line,
                "expected a mapping or a list of mappings after `<<`",
            ));
        }
        pairs.extend(
            sources
                .iter()
                .rev()
                .flat_map(Node::pairs)
                .map(|pair| (Identity::of(&pair.0), pair)),
        );
    }
    let mut seen = HashMap::new();
    for pair @ (key, _) in stated.iter().filter(|(key, _)| !is_merge(key)) {
        if let Some(earlier) = seen.insert(Identity::of(key), key) {
            duplicates.push((earlier.clone(), key.clone()));
        }
        pairs.insert(Identity::of(key), pair);
    }
    Ok(pairs.into_values().cloned().collect())
}
