//! Bounds on what is reviewed. Each is far above what real pull requests bring.

/// Bytes in one file that the review reads.
pub const FILE_BYTES: usize = 32 << 20;
/// Bytes in a pasted diff.
pub const DIFF_BYTES: usize = 64 << 20;
/// Lines before and between the hunks of a diff that has no base.
pub(crate) const EXCERPT_LINES: usize = 2_000_000;
/// Levels of nested YAML collections.
pub(crate) const YAML_DEPTH: usize = 64;
/// YAML nodes in one file.
pub(crate) const YAML_NODES: usize = 2_000_000;
/// YAML nodes that the aliases of one file stand for.
pub(crate) const YAML_ALIASED_NODES: usize = 500_000;
/// Concurrency points in all configs together, and so jobs in one sweep.
pub(crate) const POINTS: usize = 100_000;
/// Symbolic links followed for one path.
pub(crate) const LINKS: usize = 16;
/// Values in one recipe. A larger one is listed as not checked.
pub(crate) const RECIPE_VALUES: usize = 20_000;
/// Values in all the variants that one selector picks.
pub(crate) const VARIANT_VALUES: usize = 1_000_000;
