//! The repository's review checklist: each item's state and evidence, the sign-off, and its verification.

use serde::{Deserialize, Serialize};

use crate::rules::{Context, Output};

/// What the review has to say about signing off. Its fields stand at the top of the report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Assessment {
    pub checklist: Vec<String>,
}

/// `output` holds what the rules said, before any finding was silenced. What cannot be checked
/// is added to it.
pub(crate) fn assess(_cx: &Context, _output: &mut Output) -> Assessment {
    Assessment::default()
}
