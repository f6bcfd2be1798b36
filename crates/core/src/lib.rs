//! Reviews a change to InferenceX without running any of it: snapshots in, [`Report`] out.
//!
//! The crate is pure: no files, network, clock or processes. Make a [`Review`], call
//! [`Review::check`], and supply the contents that it asks for until it is done.

mod change;
mod checklist;
mod error;
mod expand;
mod group;
pub mod limits;
mod options;
mod place;
mod plan;
mod project;
mod pull;
mod report;
mod resolve;
mod review;
mod rules;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod typescript;
mod upstream;
mod words;
mod yaml;

pub use change::{ChangedFile, Entry, FileStatus, Mode, Tree, Want};
pub use checklist::{
    Answers, Assessment, Blank, Evidence, Item, OwnerGroup, Ownership, Problem, Signoff, State, defuse,
    recipe_pulls,
};
pub use error::Error;
pub use options::Options;
pub use place::Place;
pub use pull::{Activity, CheckRun, Comment, CommitChecks, Pull, PullState};
pub use report::{
    DiffLine, FieldChange, FileDiff, Hunk, Job, JobKind, Key, KeyStatus, Movement, Point, PointStatus,
    Report, Resolution, Resolved, SettingChange, Settings, Subject,
};
pub use resolve::{Effective, Golden, Role, Setting, Status, Trace};
pub use review::{FixedFile, Fixes, Input, Review, Step};
pub use rules::{Effect, Finding, Fix, NotChecked, RuleInfo, Severity, rules};
