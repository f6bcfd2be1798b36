//! The changelog's new entries, and what the change does to its old ones.

use super::Rule;

pub(super) const RULES: &[Rule] = &[];
