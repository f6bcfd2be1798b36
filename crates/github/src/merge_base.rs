//! Works out the merge base's listing from the head's, which saves a request.

use std::collections::HashMap;

use sweepcheck_core::{Entry, Mode, Tree};

use crate::cache::keep_all;
use crate::contents::FileAt;
use crate::{Client, Repository, Transport, object_id, wire};

/// With more files to read than this, the request is the cheaper way.
const OLD_FILES: usize = 24;

impl<T: Transport> Client<T> {
    /// The head's listing, with the changed files undone. A comparison gives neither their old ids
    /// nor their modes, and may leave files out. So they are read, and given the mode that they have
    /// at the tip, and the result is `None` unless it has the id of the merge base's tree.
    pub(crate) async fn derive_merge_base(
        &self,
        repository: &Repository,
        comparison: &wire::Comparison,
        head: &Tree,
        tip: &Tree,
    ) -> Option<Tree> {
        let commit = &comparison.merge_base_commit;
        let tree_id = &commit.commit.as_ref()?.tree.sha;
        let at_tip = by_path(tip);
        let mut kept = by_path(head);
        let mut modes = Vec::new();
        let mut old_files = Vec::new();
        for file in comparison.files.as_ref()? {
            let new = kept.remove(file.filename.as_str());
            if ["added", "copied"].contains(&file.status.as_str()) {
                continue;
            }
            let path = file.previous_filename.as_ref().unwrap_or(&file.filename);
            let later = at_tip.get(path.as_str()).copied().or(new);
            modes.push(later.map_or(Mode::File, |entry| entry.mode));
            old_files.push(FileAt {
                repository: repository.clone(),
                revision: &commit.sha,
                path,
                id: None,
                is_outside: false,
            });
        }
        if old_files.len() > OLD_FILES {
            return None;
        }
        let contents = self.by_raw_urls(&Vec::from_iter(&old_files)).await;
        let mut entries: Vec<Entry> = kept.into_values().cloned().collect();
        let mut blobs = Vec::new();
        for ((file, mode), contents) in old_files.iter().zip(modes).zip(&contents) {
            let contents = contents.as_deref().ok()?;
            let id = object_id::of_blob(contents);
            blobs.push((self.slot(&id), contents));
            let path = file.path.to_owned();
            entries.push(Entry { path, mode, id });
        }
        if object_id::of_tree(&entries)? != *tree_id {
            return None;
        }
        keep_all(&self.transport, blobs).await;
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        let name = commit.sha.clone();
        Some(Tree { name, entries })
    }
}

fn by_path(tree: &Tree) -> HashMap<&str, &Entry> {
    let entries = tree.entries.iter();
    entries.map(|entry| (entry.path.as_str(), entry)).collect()
}
