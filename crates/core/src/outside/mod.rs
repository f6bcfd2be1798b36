//! Reads what other repositories define: the engines' options, srt-slurm's schema and the
//! cookbooks. Nothing here is run. An error is a clause that says why something was not checked.

pub(crate) mod cookbook;
pub(crate) mod engine;
mod python;
pub(crate) mod srt_slurm;
mod tokens;
