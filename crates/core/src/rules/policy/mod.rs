//! What the repository's checklist and verifier forbid.

use super::Rule;

pub(super) const RULES: &[Rule] = &[];
