//! Files and master configs on their own.

use super::Rule;

pub(super) const RULES: &[Rule] = &[];
