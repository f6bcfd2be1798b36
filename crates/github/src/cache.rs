//! Keeping files and listings between reviews. Only those that cannot change are kept.

use sha1_smol::{DIGEST_LENGTH, Sha1};

/// Files above this size are not kept.
const ENTRY_BYTES: usize = 1 << 20;

/// Storage that may lose or damage what it is given. Names are hexadecimal.
pub trait Cache {
    /// How many entries it may hold.
    const ENTRIES: usize = 1024;

    fn recall(&self, name: &str) -> impl Future<Output = Option<Vec<u8>>>;
    fn keep(&self, name: &str, entry: Vec<u8>) -> impl Future<Output = ()>;
    /// Drops the oldest entries past the bound. It is called after a batch has been kept.
    fn trim(&self) -> impl Future<Output = ()>;
}

pub(crate) async fn keep_all(cache: &impl Cache, mut entries: Vec<(Slot, &[u8])>) {
    entries.retain(|(_, contents)| contents.len() <= ENTRY_BYTES);
    for (slot, contents) in &entries {
        cache
            .keep(&slot.0, [&slot.sum(contents), *contents].concat())
            .await;
    }
    if !entries.is_empty() {
        cache.trim().await;
    }
}

/// One file's place in a cache.
pub(crate) struct Slot(String);

impl Slot {
    pub fn new(server: &str, file: &str) -> Self {
        Self(Sha1::from(format!("{server} {file}")).digest().to_string())
    }

    /// `None` also if the entry is damaged.
    pub async fn read(&self, cache: &impl Cache) -> Option<Vec<u8>> {
        let entry = cache.recall(&self.0).await?;
        let (sum, contents) = entry.split_at_checked(DIGEST_LENGTH)?;
        if sum == self.sum(contents) {
            Some(contents.to_vec())
        } else {
            None
        }
    }

    fn sum(&self, contents: &[u8]) -> [u8; DIGEST_LENGTH] {
        let mut sum = Sha1::from(&self.0);
        sum.update(contents);
        sum.digest().bytes()
    }
}
