//! Bounds on what is reviewed. Each is far above what real pull requests bring.

/// Bytes in one file that the review reads.
pub const FILE_BYTES: usize = 32 << 20;
/// Bytes in all the files that it reads.
pub(crate) const TOTAL_BYTES: usize = 256 << 20;
/// Lines in one file, in a diff, or before and between the hunks of a diff that has no base.
pub(crate) const LINES: usize = 1_000_000;
/// Bytes in a pasted diff.
pub const DIFF_BYTES: usize = 64 << 20;
/// Levels of nested YAML collections.
pub(crate) const YAML_DEPTH: usize = 64;
/// YAML nodes in one file.
pub(crate) const YAML_NODES: usize = 1_000_000;
/// YAML nodes in all the files that the review reads.
pub(crate) const TOTAL_YAML_NODES: usize = 4_000_000;
/// YAML nodes that the aliases of one file stand for.
pub(crate) const YAML_ALIASED_NODES: usize = 500_000;
/// Concurrency points in all configs together.
pub(crate) const POINTS: usize = 100_000;
/// Bytes of text in the rows of all configs together.
pub(crate) const ROW_BYTES: u64 = 48 << 20;
/// Concurrency points of the keys that a change edits or names, and so jobs in one sweep.
pub(crate) const SWEEP_POINTS: usize = 10_000;
/// Keys and patterns in a change's new changelog entries, and those entries themselves.
pub(crate) const ENTRY_NAMES: usize = 10_000;
/// Symbolic links followed for one path.
pub(crate) const LINKS: usize = 16;
/// Values in one recipe. A larger one is listed as not checked.
pub(crate) const RECIPE_VALUES: usize = 20_000;
/// Values in all the variants that one selector picks.
pub(crate) const VARIANT_VALUES: usize = 1_000_000;
/// Steps in all the runs of one revision's launchers and scripts.
pub(crate) const SHELL_STEPS: usize = 50_000_000;
/// Bytes that those runs keep.
pub(crate) const SHELL_BYTES: usize = 384 << 20;
/// Runs that reach a limit of their own. Each counts as this share of [`SHELL_STEPS`].
pub(crate) const RUNAWAY_SCRIPTS: usize = 16;
