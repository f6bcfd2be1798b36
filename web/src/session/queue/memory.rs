//! Remembers each row's review for as long as its head and its base branch stay where they are.

use serde::{Deserialize, Serialize};
use sweepcheck_core::Pull;
use sweepcheck_core::queue::{Digest, memory_key};

use crate::browser::{self, cache::Shelf};

/// The reviews of one repository on one server.
pub(super) struct Memory(pub String);

#[derive(Serialize, Deserialize)]
struct Remembered {
    key: String,
    digest: Digest,
}

impl Memory {
    /// The last review, if the pull request is as it was then. The caller checks its `tip`.
    pub async fn recall(&self, pull: &Pull) -> Option<Digest> {
        let entry = Shelf::Reviews.recall(&self.name(pull)).await?;
        let Remembered { key, digest } = serde_json::from_slice(&entry).ok()?;
        (key == self.key(pull, &digest)).then_some(digest)
    }

    pub async fn keep(&self, pull: &Pull, digest: Digest) {
        let key = self.key(pull, &digest);
        let entry = serde_json::to_vec(&Remembered { key, digest }).unwrap_or_default();
        Shelf::Reviews.keep(&self.name(pull), entry).await;
        Shelf::Reviews.trim().await;
    }

    fn name(&self, pull: &Pull) -> String {
        format!("{}#{}", self.0, pull.number)
    }

    fn key(&self, pull: &Pull, digest: &Digest) -> String {
        memory_key(pull, &digest.tip, &[&self.0, &browser::today()])
    }
}
