//! What benchmark scripts do when they are followed.

use super::Rule;

pub(super) const RULES: &[Rule] = &[];
