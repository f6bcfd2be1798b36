//! The way from a row to its target, and whether the two agree.

use super::Rule;

pub(super) const RULES: &[Rule] = &[];
