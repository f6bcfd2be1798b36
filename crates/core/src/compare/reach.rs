//! Whether a change edits a key, and which of its files the key's jobs depend on.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::change::{ChangedFile, FileStatus};
use crate::project::{Config, Project, paths};
use crate::resolve::{Revision, Touch};

pub(crate) struct KeyChange {
    /// The same key at the base.
    pub before: Option<Rc<Config>>,
    /// The key is new, or its value differs.
    pub edited: bool,
    /// Sorted by path.
    pub touches: Vec<Touch>,
}

/// The changed files that a job could read.
#[derive(Default)]
pub(super) struct ChangedPaths {
    at_head: BTreeSet<String>,
    gone: BTreeSet<String>,
}

impl ChangedPaths {
    pub fn new(files: &[ChangedFile], base: &Project, head: &Project) -> Self {
        let mut changed = Self::default();
        for file in files {
            // Only a changed recipe can name a new set-up script, so the others need not be read for it.
            let is_new_setup = file.status == FileStatus::Added && paths::is_setup_script(&file.path);
            if file.status != FileStatus::Removed && !is_new_setup {
                changed.at_head.insert(file.path.clone());
            }
            if matches!(file.status, FileStatus::Removed | FileStatus::Renamed) {
                changed.gone.insert(file.base_path().to_owned());
            }
        }
        let layouts = [&base.layout, &head.layout];
        let compared_apart: Vec<String> = layouts
            .iter()
            .flat_map(|layout| layout.masters().into_iter().chain(layout.changelog.clone()))
            .collect();
        let is_read_by_jobs = |path: &String| !path.ends_with(".md") && !compared_apart.contains(path);
        changed.at_head.retain(is_read_by_jobs);
        changed.gone.retain(is_read_by_jobs);
        changed
    }
}

impl KeyChange {
    pub(super) fn new(base: &Revision, head: &Revision, paths: &ChangedPaths, config: &Rc<Config>) -> Self {
        let old = base.project.masters();
        let before = old.get(&config.key).cloned();
        let mut touches = touches_of(head, config, &paths.at_head);
        if let Some(before) = &before {
            touches.extend(touches_of(base, before, &paths.gone));
        }
        touches.extend(relabelled(&base.project, &head.project, &config.runner));
        touches.sort();
        touches.dedup_by(|a, b| a.path == b.path);
        let edited = match &before {
            Some(before) => before.node != config.node,
            // A key of a master that did not load at the base may well be as it was.
            None => old.unreadable.is_empty(),
        };
        Self { before, edited, touches }
    }
}

fn touches_of(side: &Revision, config: &Rc<Config>, paths: &BTreeSet<String>) -> Vec<Touch> {
    if paths.is_empty() {
        return Vec::new();
    }
    side.touches(config, &paths.iter().map(String::as_str).collect())
}

/// `runners.yaml`, if the label's runners, hardware or clusters differ between the sides.
fn relabelled(base: &Project, head: &Project, label: &str) -> Option<Touch> {
    let id = |project: &Project| Some(project.snapshot.file(&project.layout.runners()?)?.id.clone());
    if id(base) == id(head) {
        return None;
    }
    let old = base.runners()?;
    let new = head.runners()?;
    let is_same = old.label(label).map(|label| &label.runners)
        == new.label(label).map(|label| &label.runners)
        && old.root.at(&["hardware", label]) == new.root.at(&["hardware", label])
        && old.clusters(label) == new.clusters(label);
    (!is_same).then(|| Touch { path: new.path.clone(), shared: true })
}
