//! Drives the stages for one change.

mod agenda;
mod assemble;
mod change_review;
mod edits;
mod fixing;
mod forecast;
mod input;
#[cfg(test)]
mod merge_tests;
#[cfg(test)]
mod pasted_tests;
mod sides;
mod test_merge;
#[cfg(test)]
mod tests;

pub use change_review::{ChangeReview, FirstReport, Progress};
pub use edits::FixedFile;
pub use fixing::Fixes;
pub use input::{BaseKind, Input};
