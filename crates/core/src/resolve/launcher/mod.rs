//! Resolution by following the repository's own workflows and Bash launchers.
//!
//! A row's label names runners; the workflow's step turns a runner's name into a launcher; the
//! launcher is followed up to the command that hands off to a script or a recipe; and a script is
//! followed in the environment that this command gives it.

mod client;
mod clones;
mod data;
mod disk;
mod exit;
mod expression;
mod footprint;
mod handoff;
mod inherited;
mod job;
#[cfg(test)]
mod job_tests;
mod launch;
mod launchers;
mod machine;
mod mentions;
mod mount;
mod options;
mod process;
mod reuse;
mod run;
mod step;
#[cfg(test)]
mod tests;
mod touches;
mod unfollowed;
mod workflow;

pub(crate) use exit::{ExitReason, exit_reason};
pub(crate) use footprint::Footprint;
pub(crate) use launchers::Launchers;
pub(crate) use machine::{parsed, place};
pub(crate) use mentions::may_import;
pub(crate) use mount::in_workspace;
pub(crate) use options::{Flag, flags, json_fields, may_be_flags};
pub(crate) use process::Process;
pub(crate) use run::ScriptRun;
pub(super) use touches::touches;
pub(crate) use workflow::is_of_the_sweep;
