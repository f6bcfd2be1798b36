//! The ways to give a change.

use serde::{Deserialize, Serialize};

use crate::Tree;

/// The change to review.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Input {
    /// The merge base, the head, and the base branch's tip if it has moved on from the merge base.
    Trees {
        base: Tree,
        head: Tree,
        tip: Option<Tree>,
    },
    /// A unified diff over a base that is [`BaseKind::Commit`]. Without a base, only what the
    /// hunks show is checked.
    Diff { diff: String, base: Option<Tree> },
    /// A unified diff, made from this base or from a commit before it.
    Pasted {
        diff: String,
        base: Tree,
        base_kind: BaseKind,
    },
}

/// What is known of a diff's base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BaseKind {
    /// The default branch, as it is now.
    Tip,
    /// Some commit, which may be old.
    Commit,
    /// Files with no history.
    Folder,
    /// The same, as a browser lists them: without symbolic links.
    FolderWithoutLinks,
}
