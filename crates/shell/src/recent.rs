//! What has been parsed from texts that scripts put together, such as that of `bash -c`.
//! Each task of a Slurm job, and each job of a key, puts mostly the same ones together.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::value::Value;

/// Once the texts come to more than this, all are forgotten.
const MOST_BYTES: usize = 256 << 10;

/// A text counts as the same only if each part of it was written at the same place.
pub(crate) struct Recent<T> {
    parsed: FxHashMap<Value, Option<Rc<T>>>,
    bytes: usize,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self {
            parsed: FxHashMap::default(),
            bytes: 0,
        }
    }
}

impl<T> Recent<T> {
    /// What `parse` makes of the text, on which alone it must depend.
    pub fn get(&mut self, text: &Value, parse: fn(&Value) -> Option<T>) -> Option<Rc<T>> {
        if let Some(known) = self.parsed.get(text) {
            return known.clone();
        }
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        let parsed = parse(text).map(Rc::new);
        self.bytes += text.bytes();
        self.parsed.insert(text.clone(), parsed.clone());
        parsed
    }
}
