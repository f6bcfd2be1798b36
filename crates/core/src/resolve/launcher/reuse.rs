//! Reuse of a launcher's run among rows that differ only in what it did not read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::inherited::Inherited;
use super::machine::Reads;

/// Earlier runs, each with what it read, so that rows which differ only in something unread cost nothing.
pub(super) struct Runs<T>(RefCell<HashMap<KeyAndScript, Earlier<T>>>);

type KeyAndScript = (Rc<str>, String);

type Earlier<T> = Vec<(Reads, Rc<T>)>;

/// Rows that are alike come together, so only the latest runs are worth comparing.
const COMPARED: usize = 4;

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Runs<T> {
    /// The run of `script` for the config `key`. `run` gives its reads, unless it must not be kept.
    pub fn get(
        &self,
        key: &Rc<str>,
        script: &str,
        inherited: &Inherited,
        run: impl FnOnce() -> (T, Option<Reads>),
    ) -> Rc<T> {
        let id = (key.clone(), script.to_owned());
        if let Some(earlier) = self.0.borrow().get(&id)
            && let Some((_, found)) = earlier
                .iter()
                .rev()
                .take(COMPARED)
                .find(|(reads, _)| reads.hold_in(inherited))
        {
            return found.clone();
        }
        let (result, reads) = run();
        let result = Rc::new(result);
        self.0
            .borrow_mut()
            .entry(id)
            .or_default()
            .extend(reads.map(|reads| (reads, result.clone())));
        result
    }
}
