//! A diff that the reader gave, and what it applies to.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use sweepcheck_github::Repository;

use super::Folder;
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

impl Pasted {
    /// What this tab last reviewed, or an empty form.
    pub fn load() -> Self {
        Storage::Tab.get(KEY).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_else(|| Self {
            diff: String::new(),
            base: Base::GitHub,
            repository: Repository::default().to_string(),
            revision: String::new(),
            number: None,
            folder: None,
        })
    }

    /// If it does not fit, a reload asks for the diff again, and does not show an earlier one.
    pub fn save(&self) {
        if Storage::Tab.set(KEY, &serde_json::to_string(self).unwrap_or_default()).is_err() {
            Storage::Tab.remove(KEY);
        }
    }

    /// Names the diff in stored drafts, so it must never change: 64-bit FNV-1a.
    pub fn fingerprint(&self) -> u64 {
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.diff.bytes().fold(0xcbf2_9ce4_8422_2325, mix)
    }
}
