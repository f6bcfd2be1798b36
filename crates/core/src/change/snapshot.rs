//! One revision of the repository: every path, and contents on demand.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::store::{Blob, Store};
use crate::{Error, limits, yaml};

/// The listing of one revision.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    /// The commit, or a label for files that are in none.
    pub name: String,
    pub entries: Vec<Entry>,
}

/// A file of a [`Tree`]. Directories are not listed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Relative to the repository's root, with `/` between its parts.
    pub path: String,
    pub mode: Mode,
    /// Names the contents, in every tree of a review: git's blob id, for example.
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

type Loaded = Result<yaml::Document, yaml::Fault>;

pub(crate) struct Snapshot {
    pub name: String,
    pub store: Rc<Store>,
    /// Sorted by path.
    entries: Vec<Entry>,
    has_links: bool,
    /// The snapshot that this one is an edit of. The caller knows contents only by that one's paths.
    origin: Option<Rc<Snapshot>>,
    /// Files known only by a diff's hunks; their other lines are blank.
    pub(super) excerpted: BTreeSet<String>,
    /// What following its scripts has taken so far.
    pub followed: Cell<sweepcheck_shell::Cost>,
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
            origin: None,
            excerpted: BTreeSet::new(),
            followed: Cell::default(),
        }
    }

    /// An edit of this snapshot, whose new contents are already in the store.
    pub fn edited(self: &Rc<Self>, tree: Tree) -> Rc<Self> {
        Rc::new(Self { origin: Some(self.clone()), ..Self::new(tree, &self.store) })
    }

    pub fn tree(&self) -> Tree {
        Tree { name: self.name.clone(), entries: self.entries.clone() }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The entry at exactly this path; links are not followed.
    pub fn entry(&self, path: &str) -> Option<&Entry> {
        let found = self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path));
        found.ok().map(|index| &self.entries[index])
    }

    /// The entries whose path starts with `prefix`. End it with `/` for a directory.
    pub fn starting_with(&self, prefix: &str) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|entry| entry.path.as_str() < prefix)..];
        &rest[..rest.partition_point(|entry| entry.path.starts_with(prefix))]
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
                && let Some(link) = self.entry(&real).filter(|entry| entry.mode == Mode::Symlink)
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
        self.entry(path).filter(regular).or_else(|| self.entry(&self.real_path(path)?).filter(regular))
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.file(path).is_some()
    }

    pub fn is_dir(&self, path: &str) -> bool {
        self.real_path(path)
            .is_some_and(|real| real.is_empty() || !self.starting_with(&format!("{real}/")).is_empty())
    }

    /// Whether only a diff's hunks of this file are known.
    pub fn is_excerpt(&self, path: &str) -> bool {
        self.excerpted.contains(path)
    }

    pub fn blob(&self, entry: &Entry) -> Option<Blob> {
        let inherited = self.origin.as_ref().and_then(|origin| {
            let mut candidates = origin.entry(&entry.path).into_iter().chain(origin.entries());
            Some(origin.blob(candidates.find(|old| old.id == entry.id)?))
        });
        inherited.unwrap_or_else(|| self.store.blob(&self.name, &entry.path, &entry.id))
    }

    /// A file's text. `None` if there is no such file, or it has yet to be supplied.
    pub fn text(&self, path: &str) -> Option<Rc<str>> {
        Some(self.blob(self.file(path)?)?.text)
    }

    /// What `parse` makes of a file's real path and text. It runs once for each type `T` and
    /// contents, whichever side asks, so it must not depend on anything else.
    pub fn parsed<T: 'static>(
        &self,
        path: &str,
        parse: impl FnOnce(&Rc<str>, &Rc<str>) -> T,
    ) -> Option<Rc<T>> {
        let entry = self.file(path)?;
        self.store.parsed(&entry.path, &entry.id, || {
            Some(parse(&entry.path.as_str().into(), &self.blob(entry)?.text))
        })
    }

    /// A file as YAML, or why it does not load. One that is past our limits ends the review.
    pub fn yaml(&self, path: &str) -> Option<Rc<Loaded>> {
        let parsed = self.parsed(path, |_, text| {
            let loaded = self
                .store
                .other_version::<Loaded>(path)
                .and_then(|(like, known)| yaml::reparse(text, &like, known.as_ref().as_ref().ok()?))
                .map_or_else(|| yaml::parse(text), Ok);
            if !self.store.afford_yaml(loaded.as_ref().map_or(0, |document| document.nodes)) {
                let limit = limits::TOTAL_YAML_NODES;
                self.store
                    .refuse(Error::TooLarge(format!("the YAML to read has more than {limit} values in all")));
            }
            loaded
        })?;
        self.refuse_over_limit(path, &parsed);
        Some(parsed)
    }

    pub fn refuse_over_limit(&self, path: &str, parsed: &Loaded) {
        if let Some(fault) = parsed.as_ref().err().filter(|fault| fault.over_limit) {
            self.store.refuse(Error::TooLarge(format!("{path}: {}", fault.message)));
        }
    }

    /// The root of a YAML file that is there and loads.
    pub fn yaml_root(&self, path: &str) -> Option<yaml::Node> {
        Some(self.yaml(path)?.as_ref().as_ref().ok()?.root.clone())
    }
}
