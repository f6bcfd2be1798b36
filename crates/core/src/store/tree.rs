//! The listing of a revision, as the caller gives it.

use serde::{Deserialize, Serialize};

/// The listing of one revision.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    /// The commit, or a label for files that are in none.
    pub name: String,
    pub entries: Vec<Entry>,
}

/// A file of a [`Tree`]. Directories are not listed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// Relative to the repository's root, with `/` between its parts.
    pub path: String,
    pub mode: Mode,
    /// Names the contents, in every tree of a workspace: git's blob id, for example.
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    File,
    Executable,
    /// Its contents are the path that it points to.
    Symlink,
    Submodule,
}

impl Mode {
    /// Reads git's octal mode. A directory's, or anything else, gives `None`.
    pub fn from_git(mode: &str) -> Option<Self> {
        match mode {
            "100644" | "100664" => Some(Self::File),
            "100755" => Some(Self::Executable),
            "120000" => Some(Self::Symlink),
            "160000" => Some(Self::Submodule),
            _ => None,
        }
    }
}
