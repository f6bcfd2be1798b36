//! Reviews a change to InferenceX without running any of it: snapshots in, [`Report`] out.
//!
//! The crate is pure: no files, network, clock or processes. Make a [`Review`], call
//! [`Review::check`], and supply the contents that it asks for until it is done. A caller with
//! history, other repositories or many changes uses a [`workspace`] instead.

mod change;
pub mod changelog;
mod checklist;
mod compare;
mod error;
mod expand;
mod group;
pub mod limits;
pub mod markup;
mod options;
mod outside;
pub mod overview;
mod place;
mod plan;
mod project;
mod pull;
pub mod queue;
mod report;
mod resolve;
mod review;
mod revisions;
mod rules;
mod scores;
mod single;
mod store;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod typescript;
mod upstream;
mod words;
pub mod workspace;
mod yaml;

/// A key's settings beside those that its engine's cookbook publishes.
pub mod cookbook {
    pub use crate::outside::cookbook::{Agreement, CookbookSetting, CookbookTable};
}

/// Judging a sign-off.
pub mod signoff {
    pub use crate::checklist::{Outcome, Served};
    pub use crate::scores::{Artifact, Score};
}

pub use change::{ChangedFile, FileStatus};
pub use checklist::{
    Answers, Assessment, Blank, Evidence, Item, OwnerGroup, Ownership, Problem, Signoff, State,
    defuse, recipe_pulls,
};
pub use compare::{Movement, SettingChange};
pub use error::Error;
pub use options::Options;
pub use place::Place;
pub use pull::{Activity, CheckRun, Comment, CommitChecks, Pull, PullState};
pub use report::{
    DiffLine, FieldChange, FileDiff, Hunk, Job, JobKind, Key, KeyStatus, Point, PointStatus,
    Report, Resolution, Resolved, Settings, Subject,
};
pub use resolve::{Effective, Golden, Role, Setting, Status, Trace};
pub use review::{FixedFile, Fixes, Input};
pub use rules::{Effect, Finding, Fix, NotChecked, RuleInfo, Severity, rules};
pub use single::{Review, Step, Want};
pub use store::{Entry, Mode, Tree};
