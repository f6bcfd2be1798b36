//! The limit on raw URLs, as GitHub's users report it.

use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::http::Reply;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RawLimit {
    /// After so many, the answer is 429.
    reads: u64,
    /// Seconds from the first 429 until as many are allowed again. Without it, none ever are.
    retry_after: Option<u64>,
    #[serde(skip)]
    served: u64,
    #[serde(skip)]
    refused_at: Option<Instant>,
}

impl RawLimit {
    /// Counts a read, and gives its refusal if it is past the limit.
    pub fn refuse(&mut self) -> Option<Reply> {
        if let (Some(since), Some(seconds)) = (self.refused_at, self.retry_after)
            && since.elapsed() >= Duration::from_secs(seconds)
        {
            self.served = 0;
            self.refused_at = None;
        }
        if self.served < self.reads {
            self.served += 1;
            return None;
        }
        self.refused_at.get_or_insert_with(Instant::now);
        let refusal = Reply::new(429, "429: Too Many Requests");
        Some(match self.retry_after {
            Some(seconds) => refusal.with("retry-after", seconds),
            None => refusal,
        })
    }
}
