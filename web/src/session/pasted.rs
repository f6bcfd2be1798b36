//! A diff that the reader gave, and what it applies to.

use std::hash::Hasher;
use std::rc::Rc;

use fnv::FnvHasher;
use serde::{Deserialize, Serialize};
use sweepcheck_github::Repository;

use super::Folder;
use crate::browser::drafts;
use crate::browser::storage::Storage;

const KEY: &str = "pasted:1";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pasted {
    pub diff: String,
    pub base: Base,
    /// As typed.
    pub repository: String,
    /// A branch or commit; empty for the default branch.
    pub revision: String,
    pub number: Option<u32>,
    /// The key of the last sign-off draft that this tab had for a diff with other text.
    #[serde(default)]
    pub earlier_draft: Option<String>,
    /// A browser gives access to a folder only until the page is left.
    #[serde(skip)]
    pub folder: Option<Rc<Folder>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Base {
    GitHub,
    Folder,
    None,
}

impl Default for Pasted {
    fn default() -> Self {
        Self {
            diff: String::new(),
            base: Base::GitHub,
            repository: Repository::default().to_string(),
            revision: String::new(),
            number: None,
            earlier_draft: None,
            folder: None,
        }
    }
}

impl Pasted {
    /// What this tab last reviewed, or an empty form.
    pub fn load() -> Self {
        Storage::Tab
            .get(KEY)
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default()
    }

    pub fn has_base_of(&self, other: &Self) -> bool {
        self.base == other.base
            && self.repository == other.repository
            && self.revision == other.revision
            && self.folder == other.folder
    }

    pub fn take_base_of(&mut self, other: &Self) {
        self.base = other.base;
        self.repository.clone_from(&other.repository);
        self.revision.clone_from(&other.revision);
        self.folder.clone_from(&other.folder);
    }

    /// Notes which draft to offer, since a diff with other text has a draft of its own.
    pub fn follow(&mut self, last: &Self) {
        let key = last.draft_key();
        if self.diff != last.diff && !drafts::load(&key).draft.is_empty() {
            self.earlier_draft = Some(key);
        } else {
            self.earlier_draft.clone_from(&last.earlier_draft);
        }
    }

    /// If it does not fit, a reload asks for the diff again, and does not show an earlier one.
    pub fn save(&self) {
        if Storage::Tab
            .set(KEY, &serde_json::to_string(self).unwrap_or_default())
            .is_err()
        {
            Storage::Tab.remove(KEY);
        }
    }

    /// Names the diff in stored drafts, so it must never change: 64-bit FNV-1a.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = FnvHasher::default();
        hasher.write(self.diff.as_bytes());
        hasher.finish()
    }

    pub fn draft_key(&self) -> String {
        format!("draft:diff/{:016x}", self.fingerprint())
    }
}

#[cfg(test)]
mod tests {
    use super::Pasted;

    #[test]
    fn a_draft_is_kept_under_the_diffs_fnv_1a_hash() {
        let pasted = Pasted {
            diff: "foobar".to_owned(),
            ..Pasted::default()
        };
        assert_eq!(pasted.draft_key(), "draft:diff/85944171f73967e8");
    }
}
