//! The keys that a change reaches: edited, named by an entry, or downstream of an edited file.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::jobs;
use crate::change::{Change, FileStatus};
use crate::expand::Row;
use crate::project::paths;
use crate::project::{ChangelogEntry, Config, Project};
use crate::resolve::{Revision, Touch};

pub(crate) struct Reach {
    pub config: Rc<Config>,
    /// The same key at the base.
    pub before: Option<Rc<Config>>,
    /// The key is new, or its value differs.
    pub edited: bool,
    /// A new entry names it.
    pub named: bool,
    /// The sweep has jobs of it.
    pub runs: bool,
    pub touches: Vec<Touch>,
}

impl Reach {
    /// Whether the change concerns this key itself, and not only a file that many keys share.
    pub fn is_direct(&self) -> bool {
        self.edited || self.named || self.touches.iter().any(|touch| !touch.shared)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        let Self { config, before, edited, named, runs, touches } = self;
        Rc::ptr_eq(config, &other.config)
            && before.as_ref().map(Rc::as_ptr) == other.before.as_ref().map(Rc::as_ptr)
            && (*edited, *named, *runs, touches) == (other.edited, other.named, other.runs, &other.touches)
    }
}

pub(super) fn reached(
    change: &Change,
    base: &Revision,
    head: &Revision,
    entries: &[ChangelogEntry],
    jobs: &[Row],
) -> Vec<Reach> {
    let (old, new) = (base.project.masters(), head.project.masters());
    let named: HashSet<Rc<str>> =
        entries.iter().flat_map(|entry| jobs::named(entry, &new)).map(|config| config.key.clone()).collect();
    let running: HashSet<&str> = jobs.iter().map(|row| &*row.config.key).collect();
    let own_files: Vec<String> = [base, head]
        .iter()
        .flat_map(|side| {
            side.project.layout.masters().into_iter().chain(side.project.layout.changelog.clone())
        })
        .collect();
    let relevant = |path: &&str| !path.ends_with(".md") && !own_files.iter().any(|own| own == path);
    // Only a changed recipe can name a new set-up script, so the others need not be read for it.
    let present = change.files.iter().filter(|file| match file.status {
        FileStatus::Added => !paths::is_setup_script(&file.path),
        status => status != FileStatus::Removed,
    });
    let present: BTreeSet<&str> = present.map(|file| file.path.as_str()).filter(relevant).collect();
    let gone =
        change.files.iter().filter(|file| matches!(file.status, FileStatus::Removed | FileStatus::Renamed));
    let gone: BTreeSet<&str> = gone.map(|file| file.base_path()).filter(relevant).collect();

    let reach = |config: &Rc<Config>| {
        let before = old.get(&config.key).cloned();
        let mut touches = if present.is_empty() { Vec::new() } else { head.touches(config, &present) };
        if let Some(before) = before.as_ref().filter(|_| !gone.is_empty()) {
            touches.extend(base.touches(before, &gone));
        }
        touches.extend(relabelled(&base.project, &head.project, &config.runner));
        touches.sort();
        touches.dedup_by(|a, b| a.path == b.path);
        // A key of a master that did not load at the base may well be as it was.
        let edited = before.as_ref().map_or(old.unreadable.is_empty(), |before| before.node != config.node);
        let reach = Reach {
            config: config.clone(),
            before,
            edited,
            named: named.contains(&config.key),
            runs: running.contains(&*config.key),
            touches,
        };
        (reach.is_direct() || !reach.touches.is_empty()).then_some(reach)
    };
    new.configs.iter().filter_map(reach).collect()
}

/// `runners.yaml`, if the label's runners, hardware or clusters differ between the sides.
pub(crate) fn relabelled(base: &Project, head: &Project, label: &str) -> Option<Touch> {
    let id = |project: &Project| Some(project.snapshot.file(&project.layout.runners()?)?.id.clone());
    if id(base) == id(head) {
        return None;
    }
    let (old, new) = (base.runners()?, head.runners()?);
    let [before, after] = [&old, &new].map(|runners| {
        (
            runners.label(label).map(|label| &label.runners),
            runners.root.at(&["hardware", label]),
            runners.clusters(label),
        )
    });
    (before != after).then(|| Touch { path: new.path.clone(), shared: true })
}
