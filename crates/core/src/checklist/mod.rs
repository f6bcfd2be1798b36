//! The repository's review checklist: each item's state and evidence, the sign-off, and its verification.

mod assessment;
mod links;
mod signoff;
mod template;
mod topic;
mod trigger;

pub use assessment::{Assessment, Blank, Evidence, Item, OwnerGroup, Ownership, Signoff, State};
pub use links::recipe_pulls;
pub use signoff::{Answers, Problem};
pub use trigger::defuse;

use crate::rules::{Context, Output};

/// `output` holds what the rules said, before any finding was silenced. What cannot be checked
/// is added to it.
pub(crate) fn assess(_cx: &Context, _output: &mut Output) -> Assessment {
    Assessment::default()
}
