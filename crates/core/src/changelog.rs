//! Writing the changelog: a new entry, and the merge of two versions.

pub use crate::change::changelog::{Unmergeable, merge};
pub use crate::rules::NewEntry;
