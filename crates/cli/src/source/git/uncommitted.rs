//! The work tree and the index, seen exactly as a commit would hold them. Both go through a
//! scratch index and object store, so that the repository itself is not written to.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use sweepcheck_core::Tree;

use super::{Git, tree};

pub(super) const WORK_TREE: &str = "work tree";
pub(super) const INDEX: &str = "index";

impl Git {
    /// The parents that the next commit would have: `HEAD`, and in a merge what is being merged.
    pub(super) fn next_parents(&mut self) -> Result<Vec<String>> {
        let mut parents = vec![self.commit("HEAD")?];
        parents.extend(self.find_commit("MERGE_HEAD")?);
        Ok(parents)
    }

    /// The paths whose conflicts git still holds open, from the repository's root.
    pub fn unmerged(&self) -> Result<Vec<String>> {
        let stages = self.run(&["ls-files", "--unmerged", "-z", "--full-name", ":/"])?;
        let paths = stages
            .split('\0')
            .filter_map(|stage| Some(stage.split_once('\t')?.1));
        Ok(paths.dedup().map(str::to_owned).collect())
    }

    pub fn has_staged_changes(&self) -> Result<bool> {
        Ok(!self
            .run(&["diff-index", "--cached", "--name-only", "HEAD"])?
            .is_empty())
    }

    pub(super) fn index(&mut self) -> Result<Tree> {
        self.dir = self
            .top_level()
            .with_context(|| format!("{} has no index to review", self.dir.display()))?;
        let unmerged = self.unmerged()?;
        ensure!(
            unmerged.is_empty(),
            "the index has unresolved conflicts, in {}",
            unmerged.join(", ")
        );
        self.through_scratch(INDEX, |_| Ok(()))
    }

    pub(super) fn work_tree(&mut self, root: PathBuf) -> Result<Tree> {
        self.dir = root;
        self.through_scratch(WORK_TREE, Self::add_everything)
    }

    fn add_everything(&self) -> Result<()> {
        // Only a repository of its own is listed as a folder. It is no part of the change.
        let untracked = self.run(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let nested = untracked
            .split('\0')
            .filter_map(|path| path.strip_suffix('/'));
        let excluded: Vec<String> = nested
            .map(|folder| format!(":(exclude,literal){folder}"))
            .collect();
        let mut add = vec![
            "-c",
            "core.safecrlf=false",
            "add",
            "--all",
            "--sparse",
            "--",
            ".",
        ];
        add.extend(excluded.iter().map(String::as_str));
        self.run(&add)?;
        Ok(())
    }

    /// Lists a copy of the index, after `stage` has worked on it.
    fn through_scratch(
        &mut self,
        name: &str,
        stage: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Tree> {
        let own = |name| self.run(&["rev-parse", "--path-format=absolute", "--git-path", name]);
        let index = own("index")?;
        let objects = own("objects")?;
        let scratch = tempfile::tempdir()?;
        let scratch_index = scratch.path().join("index");
        let scratch_objects = scratch.path().join("objects");
        fs::create_dir(&scratch_objects)?;
        if let Ok(written) = fs::metadata(&index).and_then(|metadata| metadata.modified()) {
            // Git distrusts its cache for files as new as the index, so the copy keeps its time.
            fs::copy(&index, &scratch_index)?;
            fs::File::options()
                .append(true)
                .open(&scratch_index)?
                .set_modified(written)?;
        }
        self.env = vec![
            ("GIT_INDEX_FILE", scratch_index.into()),
            ("GIT_OBJECT_DIRECTORY", scratch_objects.clone().into()),
            (ALTERNATES, alternate(&objects).into()),
        ];
        stage(self)?;
        let listing = tree(
            name,
            self.list(&self.run(&["write-tree", "--missing-ok"])?)?,
        )?;

        // From here on the scratch is only read, so what a partial clone fetches stays in the clone.
        self.env = vec![(
            ALTERNATES,
            alternate(&scratch_objects.to_string_lossy()).into(),
        )];
        self.batch = None;
        self.scratch = Some(scratch);
        Ok(listing)
    }
}

const ALTERNATES: &str = "GIT_ALTERNATE_OBJECT_DIRECTORIES";

/// Quoted, since git would split the path at a colon.
fn alternate(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""))
}
