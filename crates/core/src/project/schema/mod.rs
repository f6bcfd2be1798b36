//! The schema of changelog entries and master configs, read from the revision's own validator.

mod python;
mod validate;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use python::Model;
pub(crate) use validate::{Breach, Violation};

use super::{Generation, Layout};
use crate::store::Snapshot;
use crate::upstream::schema::{self as upstream, Constraint};

pub(crate) struct Schema {
    /// The validator's code, without comments and docstrings; empty if there is none.
    source: Rc<str>,
    /// Its models, if it declares those that we start from.
    own: Option<HashMap<String, Model>>,
    known: HashMap<String, Model>,
    constraints: RefCell<HashMap<&'static str, bool>>,
}

impl Schema {
    pub(super) fn read(snapshot: &Snapshot, layout: &Layout) -> Rc<Self> {
        let mut paths = upstream::VALIDATORS.iter().map(|path| layout.path(path));
        let path = paths.find(|path| snapshot.is_file(path) && !snapshot.is_excerpt(path));
        let read =
            path.and_then(|path| snapshot.parsed(&path, |_, source| Self::of(source.clone())));
        read.unwrap_or_else(|| Rc::new(Self::of("".into())))
    }

    fn of(source: Rc<str>) -> Self {
        let declares = |models: &HashMap<String, Model>| {
            [upstream::ENTRY, upstream::SINGLE_NODE, upstream::MULTI_NODE]
                .iter()
                .all(|name| models.contains_key(*name))
        };
        Self {
            own: Some(python::models(&source)).filter(declares),
            known: python::models(upstream::KNOWN),
            constraints: RefCell::default(),
            source: python::statements(&source).join("\n").into(),
        }
    }

    /// Whether the revision's own validator was read, so that its verdicts are certain.
    pub fn is_own(&self) -> bool {
        self.own.is_some()
    }

    /// Without a validator to read, today's constraints are assumed for today's layout.
    pub fn applies(&self, constraint: Constraint, layout: &Layout) -> bool {
        if !self.is_own() {
            return layout.generation == Generation::Fragments;
        }
        *self
            .constraints
            .borrow_mut()
            .entry(constraint.0)
            .or_insert_with(|| self.source.contains(constraint.0))
    }

    /// Whether the validator has this word as a string or a declaration.
    fn names(&self, word: &str) -> bool {
        let forms = [
            format!("\"{word}\""),
            format!("'{word}'"),
            format!(" {}:", word.replace('-', "_")),
        ];
        forms.iter().any(|form| self.source.contains(form))
    }

    fn knows(&self, field: &str) -> bool {
        self.known
            .values()
            .flat_map(|model| &model.fields)
            .any(|known| known.name == field)
    }
}
