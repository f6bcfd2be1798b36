//! A persistent map, so that forking a state costs nothing and merging costs only what differs.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

const BUCKETS: usize = 32;

type Bucket<T> = Option<Rc<Vec<(Rc<str>, Rc<T>)>>>;

pub(super) struct Table<T>(Rc<[Bucket<T>; BUCKETS]>);

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Rc::new([const { None }; BUCKETS]))
    }
}

fn bucket_of(name: &str) -> usize {
    FxBuildHasher.hash_one(name.as_bytes()) as usize % BUCKETS
}

fn entries<T>(bucket: &Bucket<T>) -> &[(Rc<str>, Rc<T>)] {
    bucket.as_deref().map_or(&[], Vec::as_slice)
}

fn find<'a, T>(bucket: &'a Bucket<T>, name: &str) -> Option<&'a Rc<T>> {
    entries(bucket)
        .iter()
        .find(|(key, _)| **key == *name)
        .map(|(_, value)| value)
}

impl<T> Table<T> {
    /// The most names that a table may hold, which keeps its buckets short.
    pub const ROOM: usize = BUCKETS * 128;

    pub fn get(&self, name: &str) -> Option<&Rc<T>> {
        find(&self.0[bucket_of(name)], name)
    }

    pub fn is_full(&self, name: &str) -> bool {
        entries(&self.0[bucket_of(name)]).len() > Self::ROOM / BUCKETS
    }

    /// Sets or removes a name, and returns what it held.
    pub fn put(&mut self, name: &Rc<str>, value: Option<Rc<T>>) -> Option<Rc<T>> {
        let bucket =
            Rc::make_mut(Rc::make_mut(&mut self.0)[bucket_of(name)].get_or_insert_default());
        match (bucket.iter().position(|(key, _)| key == name), value) {
            (Some(at), Some(value)) => Some(std::mem::replace(&mut bucket[at].1, value)),
            (Some(at), None) => Some(bucket.swap_remove(at).1),
            (None, value) => {
                bucket.extend(value.map(|value| (name.clone(), value)));
                None
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Rc<str>, Rc<T>)> {
        self.0.iter().flat_map(entries)
    }

    /// The names whose entries are not shared with `other`.
    pub fn differences(&self, other: &Self) -> Vec<Rc<str>> {
        let mut names = Vec::new();
        if Rc::ptr_eq(&self.0, &other.0) {
            return names;
        }
        for (own, others) in self.0.iter().zip(other.0.iter()) {
            if own.as_ref().map(Rc::as_ptr) == others.as_ref().map(Rc::as_ptr) {
                continue;
            }
            // A value belongs to one name, so most entries are settled without comparing names.
            let is_in = |bucket: &Bucket<T>, value: &Rc<T>| {
                entries(bucket)
                    .iter()
                    .any(|(_, own)| Rc::ptr_eq(own, value))
            };
            let changed = entries(own)
                .iter()
                .filter(|(_, value)| !is_in(others, value));
            let added = entries(others)
                .iter()
                .filter(|(name, value)| !is_in(own, value) && find(own, name).is_none());
            names.extend(changed.chain(added).map(|(name, _)| name.clone()));
        }
        names
    }
}
