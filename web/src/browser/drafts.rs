//! Keeps drafts. Each edit is applied to what is stored at that moment, so two tabs do not
//! overwrite each other; what cannot be stored is held here, and tried again with the next edit.

use std::cell::RefCell;
use std::collections::HashMap;

use super::storage::Storage;
use crate::model::draft::Draft;

const UNREADABLE: &str =
    "a draft that this version cannot read is stored for it, and is left as it is";

thread_local! {
    static UNSAVED: RefCell<HashMap<String, (Draft, &'static str)>> = RefCell::default();
}

#[derive(Clone, PartialEq)]
pub struct Kept {
    pub draft: Draft,
    /// Why edits are not being stored, as a clause.
    pub trouble: Option<&'static str>,
}

pub fn load(key: &str) -> Kept {
    let (edits, trouble) = UNSAVED
        .with_borrow(|unsaved| unsaved.get(key).cloned())
        .unzip();
    let stored = stored(key);
    let trouble = trouble.or(stored.as_ref().err().copied());
    let mut draft = stored.unwrap_or_default();
    draft.apply(edits.unwrap_or_default());
    Kept { draft, trouble }
}

pub fn edit(key: &str, edit: Draft) -> Kept {
    let (mut edits, _) = UNSAVED
        .with_borrow_mut(|unsaved| unsaved.remove(key))
        .unwrap_or_default();
    edits.apply(edit);
    let saved = stored(key).and_then(|mut draft| {
        draft.apply(edits.clone());
        Storage::Lasting.set(key, &draft.write())
    });
    if let Err(trouble) = saved {
        UNSAVED.with_borrow_mut(|unsaved| unsaved.insert(key.to_owned(), (edits, trouble)));
    }
    load(key)
}

pub fn discard(key: &str) -> Kept {
    UNSAVED.with_borrow_mut(|unsaved| unsaved.remove(key));
    Storage::Lasting.remove(key);
    load(key)
}

/// Whether closing the tab would lose something.
pub fn any_unsaved() -> bool {
    UNSAVED.with_borrow(|unsaved| !unsaved.is_empty())
}

fn stored(key: &str) -> Result<Draft, &'static str> {
    Storage::Lasting
        .get(key)
        .map_or(Ok(Draft::default()), |text| {
            Draft::read(&text).ok_or(UNREADABLE)
        })
}
