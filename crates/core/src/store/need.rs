//! What the core asks of its caller, and the answers that it takes.

use serde::{Deserialize, Serialize};

use super::Tree;

/// A question for whoever has the repositories. Without a `repository`, it is about the one under
/// review; another is named as `owner/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Need {
    /// Answer with [`Supply::Contents`], or with [`Supply::Absent`] if no `id` is given.
    #[non_exhaustive]
    File {
        repository: Option<String>,
        revision: String,
        path: String,
        /// The `id` of its entry, if the revision has been listed.
        id: Option<String>,
    },
    /// The files of a commit, branch or tag. Answer with [`Supply::Listing`].
    #[non_exhaustive]
    Listing {
        repository: Option<String>,
        revision: String,
    },
    /// The versions that a file had before `revision`. Answer with [`Supply::History`].
    #[non_exhaustive]
    History { revision: String, path: String },
    /// The merge base of a pull request with `revision`. Answer with [`Supply::Commit`].
    #[non_exhaustive]
    MergeBase { revision: String, pull: u32 },
    /// Whether a registry has a container image. Answer with [`Supply::Present`] or [`Supply::Absent`].
    #[non_exhaustive]
    Image {
        /// As the change names it, so ask only those that you trust. Docker Hub is `docker.io`.
        registry: String,
        name: String,
        /// A tag or a digest.
        reference: String,
    },
}

/// Who, outside the repository under review, answers a need. If one need fails, so would the next.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Files(String),
    Listings(String),
}

impl Need {
    /// The other repository that it is about.
    pub fn other_repository(&self) -> Option<&str> {
        match self {
            Self::File { repository, .. } | Self::Listing { repository, .. } => {
                repository.as_deref()
            }
            _ => None,
        }
    }

    pub(super) fn is_outside(&self) -> bool {
        self.other_repository().is_some() || matches!(self, Self::Image { .. })
    }

    pub(super) fn origin(&self) -> Option<Origin> {
        match self {
            Self::File {
                repository: Some(name),
                ..
            } => Some(Origin::Files(name.clone())),
            Self::Listing {
                repository: Some(name),
                ..
            } => Some(Origin::Listings(name.clone())),
            _ => None,
        }
    }

    /// For another repository's file at a commit or a release, a name under which to cache it.
    pub fn lasting_name(&self) -> Option<String> {
        let Self::File {
            repository: Some(repository),
            revision,
            path,
            ..
        } = self
        else {
            return None;
        };
        if super::remote::is_fixed(revision) {
            Some(format!("{repository}/{revision}/{path}"))
        } else {
            None
        }
    }
}

/// The answer to a [`Need`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Supply {
    Contents(Vec<u8>),
    Listing(Tree),
    /// Newest first. It may stop early; the rest is then asked for from its last commit.
    History(Vec<Version>),
    Commit(String),
    /// There is such a thing.
    Present,
    /// There is no such thing.
    Absent,
    /// It cannot be had, for this reason. For a listed file of the repository under review, that
    /// ends the review. Anything else is reported as not checked.
    Unavailable(String),
}

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Version {
    /// The last commit that had it.
    pub commit: String,
    /// Git's blob id, if the history states it. It is all zeros where there was no such file.
    pub id: Option<String>,
}

impl Version {
    pub fn new(commit: impl Into<String>, id: Option<String>) -> Self {
        Self {
            commit: commit.into(),
            id,
        }
    }
}

/// Why a question has no answer to go on with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lack {
    /// It has been noted for the caller, and this pass will be thrown away.
    Pending,
    Absent,
    Unavailable(String),
}
