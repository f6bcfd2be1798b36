//! Where a runner or a container has the repository.

use sweepcheck_shell::{Text, path};

/// Stands for `$GITHUB_WORKSPACE`.
pub(super) const WORKSPACE: &str = "/github/workspace";

/// A directory of the repository, and where the machine has it.
#[derive(Clone, PartialEq)]
pub(super) struct Mount {
    pub at: String,
    /// Empty for the repository's root.
    pub directory: String,
}

impl Mount {
    pub fn workspace() -> Self {
        Self {
            at: WORKSPACE.into(),
            directory: String::new(),
        }
    }

    /// The repository's path for an absolute one.
    pub fn inside(&self, absolute: &str) -> Option<String> {
        let rest = path::below(&self.at, absolute)?;
        Some(if self.directory.is_empty() {
            rest.to_owned()
        } else {
            format!("{}/{rest}", self.directory)
        })
    }
}

/// The repository's path for an absolute path on the runner.
pub(crate) fn in_workspace(path: &Text) -> Option<String> {
    Mount::workspace().inside(path.known()?)
}
