//! Drafts a sign-off and verifies one. Both are functions of an [`super::Assessment`] alone, so
//! the page can call them on each keystroke without the rest of the review.

mod details;
mod draft;
mod matching;
mod problem;
mod verify;

pub use draft::Answers;
pub(super) use draft::{draft, is_ticked};
pub use problem::{Outcome, Problem};
pub(super) use verify::verify;

/// Opens the detail section, and so marks a sign-off as one that was drafted here.
const COMMIT: &str = "**Commit reviewed**";
/// Stands in the detail section for a box that the reviewer has neither ticked nor explained.
const UNCONFIRMED: &str = "Not confirmed.";
/// Stands for a fact that a ticked box needs and that the reviewer has not given.
const UNFILLED: &str = "TO FILL IN";
