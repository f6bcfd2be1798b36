//! The listings and files of the scene's other repositories.

use serde_json::json;

use crate::git::Git;
use crate::http::Reply;
use crate::scene::Other;

impl Other {
    /// `file` is a revision, which may have slashes, and then a path.
    pub fn raw(&self, file: &str) -> Option<Reply> {
        let git = Git(self.directory.clone());
        let at = |(end, _): (usize, &str)| {
            git.blob(&format!(
                "{}:{}",
                self.revision(&file[..end]),
                &file[end + 1..]
            ))
        };
        Some(Reply::new(200, file.match_indices('/').find_map(at)?))
    }

    pub fn listing(&self, revision: &str) -> Option<Reply> {
        let nodes = Git(self.directory.clone()).tree(self.revision(revision), true)?;
        Some(Reply::json(
            &json!({ "sha": revision, "tree": nodes, "truncated": false }),
        ))
    }

    fn revision<'a>(&'a self, name: &'a str) -> &'a str {
        match &self.main {
            Some(main) if name == "HEAD" => main,
            _ => name,
        }
    }
}
