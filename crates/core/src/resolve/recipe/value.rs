//! A recipe put together from several files, in which every value remembers where it came from.

use std::rc::Rc;

use itertools::Itertools;

use crate::Place;
use crate::yaml::{Data, Node, Scalar, Span};

/// Cheap to clone: variants share whatever they do not override.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub place: Place,
    shape: Shape,
}

#[derive(Clone, Debug)]
enum Shape {
    /// A scalar or a list, which merging replaces whole.
    Leaf(Node),
    Map(Rc<Vec<(Rc<str>, Value)>>),
}

/// What a null does to the value that it is merged over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Null {
    Replaces,
    Deletes,
}

impl Value {
    pub(super) fn read(path: &Rc<str>, node: &Node) -> Self {
        Self::read_at(&Place::file(path.clone()), node)
    }

    /// `file` is any place in the file that the node is from.
    pub(super) fn read_at(file: &Place, node: &Node) -> Self {
        let place_of = |node: &Node| Place {
            revision: file.revision.clone(),
            ..node.place(&file.path)
        };
        if !node.is_map() {
            return Self {
                place: place_of(node),
                shape: Shape::Leaf(node.clone()),
            };
        }
        // A mapping stands where its key does, not on its first field.
        let field = |(key, node): &(Node, Node)| {
            let value = Self::read_at(file, node);
            let place = if node.is_map() {
                place_of(key)
            } else {
                value.place
            };
            Some((
                key.text()?.into(),
                Self {
                    place,
                    shape: value.shape,
                },
            ))
        };
        Self::map(
            place_of(node),
            node.pairs().iter().filter_map(field).collect(),
        )
    }

    pub(super) fn of_text(text: &str, place: Place) -> Self {
        let node = Node {
            data: Data::Scalar(Scalar::Str, text.into()),
            span: Span::default(),
        };
        Self {
            place,
            shape: Shape::Leaf(node),
        }
    }

    fn map(place: Place, fields: Vec<(Rc<str>, Value)>) -> Self {
        Self {
            place,
            shape: Shape::Map(Rc::new(fields)),
        }
    }

    pub fn leaf(&self) -> Option<&Node> {
        match &self.shape {
            Shape::Leaf(node) => Some(node),
            Shape::Map(_) => None,
        }
    }

    pub fn is_map(&self) -> bool {
        self.leaf().is_none()
    }

    pub fn is_null(&self) -> bool {
        self.leaf().is_some_and(Node::is_null)
    }

    pub fn text(&self) -> Option<&str> {
        self.leaf()?.text()
    }

    pub fn number(&self) -> Option<u32> {
        self.leaf()?.as_u32()
    }

    pub fn switch(&self) -> Option<bool> {
        self.leaf()?.as_bool()
    }

    /// A list's items; nothing for any other value.
    pub fn items(&self) -> Vec<Self> {
        self.leaf()
            .into_iter()
            .flat_map(Node::items)
            .map(|item| Self::read_at(&self.place, item))
            .collect()
    }

    /// A mapping's entries, nulls included.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        let fields = match &self.shape {
            Shape::Map(fields) => &fields[..],
            Shape::Leaf(_) => &[],
        };
        fields.iter().map(|(name, value)| (&**name, value))
    }

    /// The value at a path of keys, even if it is null.
    pub fn stated(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |value, key| {
            Some(value.fields().find(|(name, _)| name == key)?.1)
        })
    }

    /// The value at a path of keys; a null counts as absent.
    pub fn at(&self, keys: &[&str]) -> Option<&Self> {
        self.stated(keys).filter(|value| !value.is_null())
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.at(&[key])
    }

    /// This value over `under`: mappings merge, and anything else replaces.
    pub(super) fn over(&self, under: &Self, null: Null) -> Self {
        let (Shape::Map(top), Shape::Map(bottom)) = (&self.shape, &under.shape) else {
            return self.clone();
        };
        let mut fields = bottom.to_vec();
        for (name, value) in top.iter() {
            let known = fields[..bottom.len()]
                .iter_mut()
                .find(|(other, _)| other == name);
            match known {
                Some((_, old)) => *old = value.over(old, null),
                None => fields.push((name.clone(), value.clone())),
            }
        }
        if null == Null::Deletes {
            fields.retain(|(name, value)| !value.is_null() || self.stated(&[name]).is_none());
        }
        Self::map(self.place.clone(), fields)
    }

    /// Writes a value at a path of keys, making the mappings that lead there.
    pub(super) fn set(&mut self, keys: &[&str], value: Self) {
        let nest =
            |inner: Self, key: &&str| Self::map(self.place.clone(), vec![((*key).into(), inner)]);
        *self = keys
            .iter()
            .rev()
            .fold(value, nest)
            .over(self, Null::Replaces);
    }

    /// The same mappings, with each leaf replaced by what `change` makes of it, if anything.
    pub(super) fn with_leaves(&self, change: &impl Fn(&Self) -> Option<Self>) -> Self {
        let Shape::Map(fields) = &self.shape else {
            return change(self).unwrap_or_else(|| self.clone());
        };
        let field = |(name, value): &(Rc<str>, Self)| (name.clone(), value.with_leaves(change));
        Self::map(self.place.clone(), fields.iter().map(field).collect())
    }

    /// Visits every leaf under its dotted name. Lists that hold mappings are entered, by index.
    pub fn walk(&self, name: &str, visit: &mut impl FnMut(&str, &Self)) {
        let inner = |part: &str| {
            if name.is_empty() {
                part.to_owned()
            } else {
                format!("{name}.{part}")
            }
        };
        match self.leaf() {
            None => self
                .fields()
                .for_each(|(part, value)| value.walk(&inner(part), visit)),
            Some(node) if node.items().iter().any(Node::is_map) => {
                for (index, item) in self.items().iter().enumerate() {
                    item.walk(&inner(&index.to_string()), visit);
                }
            }
            Some(_) => visit(name, self),
        }
    }

    /// How many mappings and leaves it has.
    pub(super) fn size(&self) -> usize {
        1 + self.fields().map(|(_, value)| value.size()).sum::<usize>()
    }

    /// A scalar as written, with booleans in one spelling; anything else as JSON.
    pub fn shown(&self) -> String {
        match (self.leaf().and_then(Node::scalar), self.text()) {
            (Some(Scalar::Bool(value)), _) => value.to_string(),
            (_, Some(text)) => text.to_owned(),
            _ => self.to_json().to_string(),
        }
    }

    /// With keys in order, so that equal values print alike.
    pub(super) fn to_json(&self) -> serde_json::Value {
        if let Some(node) = self.leaf() {
            return node.to_json();
        }
        let fields = self.fields().sorted_by_key(|(name, _)| *name);
        fields
            .map(|(name, value)| (name, value.to_json()))
            .collect()
    }
}
