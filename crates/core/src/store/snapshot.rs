//! The files of one revision: every path, and contents on demand.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Blob, Entry, Mode, Store, Tree};
use crate::place::RevisionName;
use crate::{Error, Place, limits, yaml};

/// Why what [`Snapshot::may_hide`] is not checked.
pub(crate) const HIDDEN_LINK: &str =
    "it may be a symbolic link, which a browser leaves out of a folder";

type Loaded = Result<yaml::Document, yaml::Fault>;

pub(crate) struct Snapshot {
    pub name: String,
    pub store: Rc<Store>,
    /// Sorted by path.
    entries: Vec<Entry>,
    has_links: bool,
    /// The snapshots that this one was made from. The caller knows contents only by their paths.
    origins: Vec<Rc<Snapshot>>,
    /// Files whose contents are not known whole, as when only a diff's hunks show them.
    pub excerpted: BTreeSet<String>,
    /// The listing leaves out symbolic links, so it does not prove that a path is absent.
    pub hides_links: bool,
}

impl Snapshot {
    pub fn new(tree: Tree, store: &Rc<Store>) -> Self {
        let Tree { name, mut entries } = tree;
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path);
        let has_links = entries.iter().any(|entry| entry.mode == Mode::Symlink);
        Self {
            name,
            store: store.clone(),
            entries,
            has_links,
            origins: Vec::new(),
            excerpted: BTreeSet::new(),
            hides_links: false,
        }
    }

    /// This snapshot with some paths replaced, or removed where they have no entry. Contents that
    /// it lacks must be in the store.
    pub fn edited(self: &Rc<Self>, name: &str, edits: BTreeMap<String, Option<Entry>>) -> Self {
        let kept = self
            .entries
            .iter()
            .filter(|entry| !edits.contains_key(&entry.path));
        let mut entries: Vec<Entry> = kept.cloned().collect();
        entries.extend(edits.into_values().flatten());
        Self {
            origins: vec![self.clone()],
            excerpted: self.excerpted.clone(),
            hides_links: self.hides_links,
            ..Self::new(
                Tree {
                    name: name.to_owned(),
                    entries,
                },
                &self.store,
            )
        }
    }

    /// For a merge, some of whose files are those of a second snapshot.
    pub fn also_made_from(mut self, origin: &Rc<Self>) -> Self {
        self.origins.push(origin.clone());
        self
    }

    /// Says of a place that it is in this revision, and not at the head.
    pub fn own(&self, place: Place) -> Place {
        let revision = RevisionName {
            repository: None,
            name: self.name.clone(),
        };
        Place {
            revision: Some(revision.into()),
            ..place
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The entry at exactly this path; links are not followed.
    pub fn entry(&self, path: &str) -> Option<&Entry> {
        let found = self
            .entries
            .binary_search_by(|entry| entry.path.as_str().cmp(path));
        found.ok().map(|index| &self.entries[index])
    }

    /// The entries whose path starts with `prefix`. End it with `/` for a directory.
    pub fn starting_with(&self, prefix: &str) -> &[Entry] {
        let rest = &self.entries[self
            .entries
            .partition_point(|entry| entry.path.as_str() < prefix)..];
        &rest[..rest.partition_point(|entry| entry.path.starts_with(prefix))]
    }

    /// The entries directly in a folder, which ends in `/`.
    pub fn files_in<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let start = folder.len();
        let below = self.starting_with(folder).iter();
        below.filter(move |entry| !entry.path[start..].contains('/'))
    }

    /// The path without `.`, `..` or symbolic links, whether or not anything is there.
    /// `None` if it leaves the repository or its links loop.
    pub fn real_path(&self, path: &str) -> Option<String> {
        let mut pending: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
        let mut real = String::with_capacity(path.len());
        let mut links = 0;
        let parent = |real: &str| real.rfind('/').unwrap_or(0);
        while let Some(part) = pending.pop() {
            match part.as_str() {
                "" | "." => continue,
                ".." if real.is_empty() => return None,
                ".." => {
                    real.truncate(parent(&real));
                    continue;
                }
                _ if real.is_empty() => {}
                _ => real.push('/'),
            }
            real.push_str(&part);
            if self.has_links
                && let Some(link) = self
                    .entry(&real)
                    .filter(|entry| entry.mode == Mode::Symlink)
            {
                let target = self.blob(link)?.text;
                links += 1;
                if target.starts_with('/') || links > limits::LINKS {
                    return None;
                }
                real.truncate(parent(&real));
                pending.extend(target.rsplit('/').map(str::to_owned));
            }
        }
        Some(real)
    }

    /// The regular file that the path leads to, through any links.
    pub fn file(&self, path: &str) -> Option<&Entry> {
        let regular = |entry: &&Entry| matches!(entry.mode, Mode::File | Mode::Executable);
        self.entry(path)
            .filter(regular)
            .or_else(|| self.entry(&self.real_path(path)?).filter(regular))
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.file(path).is_some()
    }

    pub fn is_dir(&self, path: &str) -> bool {
        self.real_path(path).is_some_and(|real| {
            real.is_empty() || !self.starting_with(&format!("{real}/")).is_empty()
        })
    }

    /// Whether a path that is not listed may be there all the same, as a symbolic link.
    pub fn may_hide(&self, path: &str) -> bool {
        let is_or_was_listed = |snapshot: &Self| snapshot.entry(path).is_some();
        self.hides_links
            && !is_or_was_listed(self)
            && !self.origins.iter().any(|origin| is_or_was_listed(origin))
    }

    /// Whether this file's contents are not known whole.
    pub fn is_excerpt(&self, path: &str) -> bool {
        self.excerpted.contains(path)
    }

    pub fn blob(&self, entry: &Entry) -> Option<Blob> {
        if !self.origins.is_empty() && !self.store.has_contents(&entry.id) {
            for origin in &self.origins {
                let mut candidates = origin
                    .entry(&entry.path)
                    .into_iter()
                    .chain(origin.entries());
                if let Some(inherited) = candidates.find(|old| old.id == entry.id) {
                    return origin.blob(inherited);
                }
            }
        }
        self.store.own_file(&self.name, entry)
    }

    /// A file's text. `None` if there is no such file, or it has yet to be supplied.
    pub fn text(&self, path: &str) -> Option<Rc<str>> {
        Some(self.blob(self.file(path)?)?.text)
    }

    /// What `parse` makes of a file's real path and text. It runs once for each type `T` and
    /// contents, whichever revision asks, so it must not depend on anything else.
    pub fn parsed<T: 'static>(
        &self,
        path: &str,
        parse: impl FnOnce(&Rc<str>, &Rc<str>) -> T,
    ) -> Option<Rc<T>> {
        let entry = self.file(path)?;
        self.blob(entry)?.parsed(&*self.store, &entry.path, parse)
    }

    /// A file as YAML, or why it does not load. One that is past our limits ends the review.
    pub fn yaml(&self, path: &str) -> Option<Rc<Loaded>> {
        let is_utf8 = self.blob(self.file(path)?)?.exact;
        let parsed = self.parsed(path, |path, text| {
            if !is_utf8 && let Some(fault) = yaml::Fault::of_encoding(text) {
                return Err(fault);
            }
            let loaded = self.store.yaml.parse(path, text);
            if let Ok(document) = &loaded
                && let Err(refusal) = self.store.account().spend_yaml(document.nodes)
            {
                self.store.refuse(refusal);
            }
            loaded
        })?;
        self.refuse_over_limit(path, &parsed);
        Some(parsed)
    }

    pub fn refuse_over_limit(&self, path: &str, parsed: &Loaded) {
        if let Err(fault) = parsed
            && fault.over_limit
        {
            self.store
                .refuse(Error::TooLarge(format!("{path}: {}", fault.message)));
        }
    }

    /// The root of a YAML file that is there and loads.
    pub fn yaml_root(&self, path: &str) -> Option<yaml::Node> {
        Some(self.yaml(path)?.as_ref().as_ref().ok()?.root.clone())
    }
}
