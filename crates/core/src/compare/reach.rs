//! Whether a change edits a key, and which of its files the key's jobs depend on.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::impact::{Impact, KeyPair};
use crate::change::{ChangedFile, FileStatus};
use crate::project::{Config, Project, paths};
use crate::resolve::{ChangedPaths, Link, Revision, Touch};

pub(crate) struct KeyChange {
    /// The same key at the base.
    pub before: Option<Rc<Config>>,
    /// The key is new, or its value differs.
    pub edited: bool,
    /// Sorted by path.
    pub touches: Vec<Touch>,
    /// What each of them does to the key.
    pub impacts: BTreeMap<Rc<str>, Impact>,
}

/// The changed files that a job could read.
#[derive(Default)]
pub(super) struct JobFiles {
    at_head: ChangedPaths,
    gone: ChangedPaths,
}

impl JobFiles {
    pub fn new(files: &[ChangedFile], base: &Project, head: &Project) -> Self {
        let mut changed = Self::default();
        for file in files {
            // Only a changed recipe can name a new set-up script, so the others need not be read for it.
            let is_new_setup =
                file.status == FileStatus::Added && paths::is_setup_script(&file.path);
            if file.status != FileStatus::Removed && !is_new_setup {
                changed.at_head.insert(file.path.clone(), file.status);
            }
            if matches!(file.status, FileStatus::Removed | FileStatus::Renamed) {
                changed
                    .gone
                    .insert(file.base_path().to_owned(), FileStatus::Removed);
            }
        }
        let layouts = [&base.layout, &head.layout];
        let compared_apart: Vec<String> = layouts
            .iter()
            .flat_map(|layout| layout.masters().into_iter().chain(layout.changelog.clone()))
            .collect();
        let is_read_by_jobs =
            |path: &String| !path.ends_with(".md") && !compared_apart.contains(path);
        changed.at_head.retain(|path, _| is_read_by_jobs(path));
        changed.gone.retain(|path, _| is_read_by_jobs(path));
        changed
    }
}

impl KeyChange {
    /// `known` is what the same edits do to the same key on another base.
    pub(super) fn new(
        base: &Revision,
        head: &Revision,
        files: &JobFiles,
        config: &Rc<Config>,
        known: Option<&Self>,
        is_material: impl Fn(&str) -> bool,
    ) -> Self {
        let has_missed = head.project.store().watch_for_misses();
        let old = base.project.masters();
        let before = old.get(&config.key).cloned();
        let edited = match &before {
            Some(before) => before.node != config.node,
            // A key of a master that did not load at the base may well be as it was.
            None => old.unreadable.is_empty(),
        };
        let mut touches = touches_of(head, config, &files.at_head);
        if let Some(before) = &before {
            touches.extend(touches_of(base, before, &files.gone));
        }
        touches.sort();
        touches.dedup_by(|a, b| a.path == b.path);

        let mut impacts = BTreeMap::new();
        let mut to_follow = Vec::new();
        for touch in &touches {
            // A file that is gone is missed, whatever it held.
            let impact = if !files.gone.contains_key(&*touch.path) && !is_material(&touch.path) {
                Impact::None
            } else if touch.link == Link::Own {
                Impact::Alters
            } else if touch.link == Link::Unfollowed {
                Impact::Unknown
            } else if let Some(impact) = known.and_then(|known| known.impacts.get(&touch.path)) {
                *impact
            } else {
                to_follow.push(touch);
                continue;
            };
            impacts.insert(touch.path.clone(), impact);
        }
        if !to_follow.is_empty() {
            let changes_itself = edited || impacts.values().any(|impact| *impact == Impact::Alters);
            let pair = KeyPair {
                base,
                head,
                before: before.as_ref(),
                config,
                changes_itself,
                has_missed: &has_missed,
            };
            impacts.extend(
                to_follow
                    .iter()
                    .map(|touch| touch.path.clone())
                    .zip(pair.impacts(&to_follow)),
            );
        }
        if let Some(runners) = relabelled(&base.project, &head.project, &config.runner) {
            impacts.insert(runners.path.clone(), Impact::Alters);
            touches.push(runners);
            touches.sort();
        }
        Self {
            before,
            edited,
            touches,
            impacts,
        }
    }
}

fn touches_of(side: &Revision, config: &Rc<Config>, paths: &ChangedPaths) -> Vec<Touch> {
    if paths.is_empty() {
        Vec::new()
    } else {
        side.touches(config, paths)
    }
}

/// `runners.yaml`, if the label's runners, hardware or clusters differ between the sides.
fn relabelled(base: &Project, head: &Project, label: &str) -> Option<Touch> {
    let id = |project: &Project| {
        Some(
            project
                .snapshot
                .file(&project.layout.runners()?)?
                .id
                .clone(),
        )
    };
    if id(base) == id(head) {
        return None;
    }
    let old = base.runners()?;
    let new = head.runners()?;
    let is_same = old.label(label).map(|label| &label.runners)
        == new.label(label).map(|label| &label.runners)
        && old.root.at(&["hardware", label]) == new.root.at(&["hardware", label])
        && old.clusters(label) == new.clusters(label);
    (!is_same).then(|| Touch::new(&new.path, Link::Unfollowed))
}
