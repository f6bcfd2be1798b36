//! Where a row ends up, and how it got there.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::recipe::{Checkout, InCheckout};
use crate::project::paths::is_yaml;
use crate::store::{HIDDEN_LINK, Snapshot};
use crate::{FileStatus, Place};

/// One way that a row can go. A label with several launchers or clusters gives several.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Route {
    /// The `runners/launch_*.sh` that the runner's name selects.
    pub launcher: Option<String>,
    pub cluster: Option<String>,
    /// The first benchmark script or recipe that the launcher hands off to.
    pub target: Option<String>,
    /// The block of a recipe bundle: `override_x` or `zip_override_x[0]`.
    pub variant: Option<String>,
    pub status: Status,
    /// Why the status is not `found`, as a clause, and the line that is to blame.
    pub problem: Option<Trace>,
    pub steps: Vec<Trace>,
    /// The srt-slurm that a launcher submits its recipe to, if that is evident.
    pub checkout: Option<Rc<Checkout>>,
    pub in_checkout: InCheckout,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Found,
    /// The target is not there, and nothing else could supply it.
    Missing,
    /// The target is not in this repository, and the srt-slurm checkout may hold it.
    External,
    /// The launcher or the planner stops for this row.
    Rejected,
    /// The row could not be followed.
    Unknown,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Something that happens at a line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Trace {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

impl Trace {
    pub(crate) fn new(place: Place, message: impl Into<String>) -> Self {
        Self {
            place,
            message: message.into(),
        }
    }
}

impl Route {
    /// A route that leads nowhere yet.
    pub fn new(status: Status) -> Self {
        Self {
            launcher: None,
            cluster: None,
            target: None,
            variant: None,
            status,
            problem: None,
            steps: Vec::new(),
            checkout: None,
            in_checkout: InCheckout::NotSought,
        }
    }

    pub fn unknown(place: Place, why: impl Into<String>) -> Self {
        Self {
            problem: Some(Trace::new(place, why)),
            ..Self::new(Status::Unknown)
        }
    }

    /// Whether its target is a recipe and not a script. The recipe may be outside the repository.
    /// A file is missing only if the listing would show it.
    pub fn unless_hidden(mut self, snapshot: &Snapshot) -> Self {
        if self.status == Status::Missing
            && let Some(path) = self.target.as_ref().or(self.launcher.as_ref())
            && snapshot.may_hide(path)
            && let Some(problem) = &mut self.problem
        {
            problem.message = format!("`{path}` is not listed; {HIDDEN_LINK}");
            self.status = Status::Unknown;
        }
        self
    }

    pub fn is_recipe(&self) -> bool {
        self.target.as_deref().is_some_and(is_yaml)
    }
}

/// Changed files by path, and what became of each.
pub(crate) type ChangedPaths = BTreeMap<String, FileStatus>;

/// A changed file that a key depends on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Touch {
    pub path: Rc<str>,
    pub link: Link,
}

/// How a key depends on a file, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Link {
    /// It is the key's own script or recipe.
    Own,
    /// The key's jobs use it, in a way that is not followed: a workflow, or a set-up script.
    Unfollowed,
    /// Its values show in the key's settings: a shared block, or a golden curve.
    Settings,
    /// The key's script names it, or a script that this one names.
    Script,
    /// It is the key's launcher, or only that names it.
    Launcher,
}

impl Touch {
    pub fn new(path: &str, link: Link) -> Self {
        Self {
            path: path.into(),
            link,
        }
    }

    /// Whether the file serves keys in general.
    pub fn is_shared(&self) -> bool {
        self.link != Link::Own
    }
}

/// The acceptance length that a speculative agentic run must simulate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Golden {
    /// The curve's name: its file, without directory or extension.
    pub curve: String,
    pub draft_length: u32,
    pub value: f64,
    /// The cell of the curve.
    #[serde(flatten)]
    pub place: Place,
}
