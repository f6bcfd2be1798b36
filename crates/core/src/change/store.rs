//! File contents, and what has been derived from them.
//!
//! Reading a file that the caller has not supplied yet yields nothing and notes a [`Want`]. The
//! review carries on, so that one pass gathers as many wants as it can, and then throws that
//! pass's result away. Code that reads files therefore needs no "pending" case; it only has to
//! remember things through [`Memo`], which forgets whatever was computed from a gap.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{Error, limits};

/// A file whose contents the review needs next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Want {
    /// The `name` of a tree that holds the file.
    pub tree: String,
    pub path: String,
    /// The `id` of the file's entry; supply the contents under it.
    pub id: String,
}

impl Want {
    pub fn new(tree: impl Into<String>, path: impl Into<String>, id: impl Into<String>) -> Self {
        Self { tree: tree.into(), path: path.into(), id: id.into() }
    }
}

#[derive(Clone)]
pub(crate) struct Blob {
    pub text: Rc<str>,
    /// False when bytes that are not UTF-8 were replaced.
    pub exact: bool,
}

/// By type and path, and then by the id of the contents.
type Parsed = HashMap<(TypeId, String), BTreeMap<String, Rc<dyn Any>>>;

pub(crate) type Reader = Box<dyn Fn(&Want) -> Option<Vec<u8>>>;

#[derive(Default)]
pub(crate) struct Store {
    /// Supplies a file the moment that it is wanted.
    pub reader: RefCell<Option<Reader>>,
    /// Contents, or the limit that they are past.
    blobs: RefCell<HashMap<String, Result<Blob, String>>>,
    bytes: Cell<usize>,
    yaml_nodes: Cell<usize>,
    parsed: RefCell<Parsed>,
    wants: RefCell<BTreeMap<String, Want>>,
    /// How often a read has met a gap.
    gaps: Cell<u64>,
    pass: Cell<u64>,
    refusal: RefCell<Option<Error>>,
}

impl Store {
    pub fn supply(&self, id: &str, bytes: &[u8]) {
        self.bytes.set(self.bytes.get().saturating_add(bytes.len()));
        let blob = if bytes.len() > limits::FILE_BYTES {
            Err(format!("is over {} MiB", limits::FILE_BYTES >> 20))
        } else if self.bytes.get() > limits::TOTAL_BYTES {
            Err(format!("takes the files to read past {} MiB in all", limits::TOTAL_BYTES >> 20))
        } else if bytes.len() > limits::LINES
            && bytes.iter().filter(|byte| **byte == b'\n').count() > limits::LINES
        {
            Err(format!("has more than {} lines", limits::LINES))
        } else {
            let text = String::from_utf8_lossy(bytes);
            Ok(Blob { exact: matches!(text, Cow::Borrowed(_)), text: text.into() })
        };
        self.blobs.borrow_mut().insert(id.to_owned(), blob);
    }

    /// Whether the limit on YAML in all files still holds with these further nodes.
    pub(super) fn afford_yaml(&self, nodes: usize) -> bool {
        self.yaml_nodes.set(self.yaml_nodes.get() + nodes);
        self.yaml_nodes.get() <= limits::TOTAL_YAML_NODES
    }

    pub(super) fn blob(&self, tree: &str, path: &str, id: &str) -> Option<Blob> {
        let want = || Want::new(tree, path, id);
        // Once the review is refused, nothing more is worth reading.
        self.refusal.borrow().is_none().then_some(())?;
        let known = self.blobs.borrow().contains_key(id);
        if !known && let Some(bytes) = self.reader.borrow().as_ref().and_then(|read| read(&want())) {
            self.supply(id, &bytes);
        }
        match self.blobs.borrow().get(id) {
            Some(Ok(blob)) => return Some(blob.clone()),
            Some(Err(why)) => self.refuse(Error::TooLarge(format!("{path} {why}"))),
            None => {
                self.gaps.set(self.gaps.get() + 1);
                self.wants.borrow_mut().entry(id.to_owned()).or_insert_with(want);
            }
        }
        None
    }

    pub(super) fn parsed<T: 'static>(
        &self,
        path: &str,
        id: &str,
        parse: impl FnOnce() -> Option<T>,
    ) -> Option<Rc<T>> {
        let key = (TypeId::of::<T>(), path.to_owned());
        if let Some(known) = self.parsed.borrow().get(&key).and_then(|versions| versions.get(id)) {
            return known.clone().downcast().ok();
        }
        let value = Rc::new(parse()?);
        self.parsed.borrow_mut().entry(key).or_default().insert(id.to_owned(), value.clone());
        Some(value)
    }

    /// A version of the file that has already been parsed into a `T`, with its text.
    pub(super) fn other_version<T: 'static>(&self, path: &str) -> Option<(Rc<str>, Rc<T>)> {
        let parsed = self.parsed.borrow();
        let (id, value) = parsed.get(&(TypeId::of::<T>(), path.to_owned()))?.first_key_value()?;
        Some((self.blobs.borrow().get(id)?.as_ref().ok()?.text.clone(), value.clone().downcast().ok()?))
    }

    /// Ends the review with this error, unless an earlier one already has.
    pub fn refuse(&self, error: Error) {
        self.refusal.borrow_mut().get_or_insert(error);
    }

    /// Whether this pass has met a gap, so that its result will be thrown away. Whatever rests on
    /// a yes is forgotten too.
    pub fn waiting(&self) -> bool {
        let waiting = !self.wants.borrow().is_empty();
        self.gaps.set(self.gaps.get() + u64::from(waiting));
        waiting
    }

    /// Ends a pass, and gives the files that it lacked.
    pub fn end_pass(&self) -> Result<Vec<Want>, Error> {
        self.pass.set(self.pass.get() + 1);
        let wants = self.wants.take().into_values().collect();
        self.refusal.borrow().clone().map_or(Ok(wants), Err)
    }
}

/// Remembers values computed from files. One that met a gap lasts only for the present pass.
pub(crate) struct Memo<K, V>(RefCell<HashMap<K, (V, Option<u64>)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, store: &Store, key: K, compute: impl FnOnce() -> V) -> V {
        match self.0.borrow().get(&key) {
            Some((value, None)) => return value.clone(),
            Some((value, Some(pass))) if *pass == store.pass.get() => {
                store.gaps.set(store.gaps.get() + 1);
                return value.clone();
            }
            _ => {}
        }
        let gaps = store.gaps.get();
        let value = compute();
        let only_in = (store.gaps.get() != gaps).then(|| store.pass.get());
        self.0.borrow_mut().insert(key, (value.clone(), only_in));
        value
    }
}
