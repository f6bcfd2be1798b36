//! The rules, one to a file: id, explanation, check, fix and tests.

mod anchor;
mod changelog;
mod context;
mod engine;
mod files;
mod finding;
mod fix;
mod follow_on;
mod id;
mod in_merge;
mod jobs;
mod outside;
pub(crate) mod policy;
mod preexisting;
mod prose;
mod schema;
mod script;
mod settings;
mod statements;
mod target;

pub(crate) use context::{Context, FollowedJob};
pub(crate) use engine::{Outputs, fingerprint, run};
pub(crate) use finding::Output;
pub use finding::{Effect, Finding, NotChecked, Severity};
pub(crate) use fix::Edit;
pub use fix::{Fix, NewEntry};
pub(crate) use id::RuleId;
pub(crate) use in_merge::reconcile;
pub(crate) use outside::cookbook_tables;
pub(crate) use outside::srt_slurm::setup_scripts as srt_slurm_scripts;
pub(crate) use preexisting::still_matters;
use serde::Serialize;
pub(crate) use settings::apply as apply_settings;
pub(crate) use statements::statements;
#[cfg(test)]
pub(crate) use target::fixtures::{launchers, today};

/// A rule's page of the manual. Names and values in its texts stand in backticks.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Rule"))]
#[non_exhaustive]
pub struct RuleInfo {
    pub id: &'static str,
    /// What it reports, in a line.
    pub summary: &'static str,
    /// Why that matters, and what the rule leaves alone. Blank lines part paragraphs.
    pub explanation: &'static str,
    /// A few lines that it reports, with a comment that says what is wrong.
    pub example: &'static str,
}

pub(crate) struct Rule {
    pub info: RuleInfo,
    pub scope: Scope,
    /// It still has something to say when only a diff's hunks are known.
    pub works_on_hunks: bool,
    pub check: fn(&Context, &mut Output),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// It judges the change, and runs once, with the head as its side.
    Change,
    /// It judges one revision. What it finds at the head is looked for again at the base, and
    /// is pre-existing if it is there too.
    Side,
}

fn all() -> impl Iterator<Item = &'static Rule> {
    [
        changelog::RULES,
        files::RULES,
        target::RULES,
        script::RULES,
        policy::RULES,
        outside::RULES,
        settings::RULES,
    ]
    .into_iter()
    .flatten()
}

/// Every rule, by family.
pub fn rules() -> impl Iterator<Item = RuleInfo> {
    all().map(|rule| rule.info)
}
