//! One revision, parsed into typed values with positions. Everything is read on first use.

mod changelog;
mod config;
mod image;
mod layout;
mod masters;
mod models;
mod owners;
pub(crate) mod paths;
mod policy;
mod runners;
mod schema;

use std::rc::Rc;

pub(crate) use changelog::ChangelogEntry;
pub(crate) use config::{Arm, Config, Scenario, Topology, Worker, Workload, field};
pub(crate) use image::Image;
pub(crate) use layout::{CHANGELOG, Generation, Layout};
pub(crate) use masters::Masters;
use models::Models;
pub(crate) use models::Standing;
use owners::Owners;
pub(crate) use policy::Policy;
pub(crate) use runners::{CLUSTER, Runners};
pub(crate) use schema::{Breach, Schema, Violation};

use crate::store::{Memo, Snapshot, Store};

pub(crate) struct Project {
    pub snapshot: Rc<Snapshot>,
    pub layout: Layout,
    masters: Memo<(), Rc<Masters>>,
    runners: Memo<(), Option<Rc<Runners>>>,
}

impl Project {
    pub fn new(snapshot: Rc<Snapshot>) -> Self {
        let layout = Layout::detect(&snapshot);
        Self {
            snapshot,
            layout,
            masters: Memo::default(),
            runners: Memo::default(),
        }
    }

    pub fn store(&self) -> &Store {
        &self.snapshot.store
    }

    pub fn masters(&self) -> Rc<Masters> {
        self.masters.get(self.store(), (), || {
            Rc::new(Masters::read(&self.snapshot, &self.layout))
        })
    }

    /// `None` if the file is absent or does not load.
    pub fn runners(&self) -> Option<Rc<Runners>> {
        self.runners.get(self.store(), (), || {
            let path = self
                .layout
                .runners()
                .filter(|path| !self.snapshot.is_excerpt(path))?;
            let root = self.snapshot.yaml_root(&path)?;
            Some(Rc::new(Runners::read(path.into(), root)))
        })
    }

    pub fn schema(&self) -> Rc<Schema> {
        Schema::read(&self.snapshot, &self.layout)
    }

    /// Files that are named like masters, beside those that we read.
    pub fn other_masters(&self) -> Vec<String> {
        let known = self.layout.masters();
        let dir = self.layout.configs.as_deref();
        let beside = dir.iter().flat_map(|dir| self.snapshot.files_in(dir));
        beside
            .map(|entry| entry.path.clone())
            .filter(|path| path.ends_with("-master.yaml") && !known.contains(path))
            .collect()
    }

    pub fn models(&self) -> Option<Rc<Models>> {
        self.snapshot
            .parsed(&self.document("MODELS.md")?, |path, text| {
                Models::read(path, text)
            })
    }

    pub fn owners(&self) -> Option<Rc<Owners>> {
        let path = owners::LOCATIONS
            .into_iter()
            .find(|path| self.snapshot.is_file(path))?;
        self.snapshot
            .parsed(path, |path, text| Owners::read(path, text))
    }

    /// The document of this name. Documents have moved before, so any of the usual folders will do.
    fn document(&self, name: &str) -> Option<String> {
        let root = &self.layout.root;
        let folders = [
            &format!("{root}docs/"),
            root,
            "docs/",
            "",
            ".github/",
            ".github/workflows/",
        ];
        folders
            .into_iter()
            .map(|folder| format!("{folder}{name}"))
            .find(|path| self.snapshot.is_file(path))
    }

    /// The path and the text of the review checklist.
    pub fn checklist(&self) -> Option<(String, Rc<str>)> {
        let path = self
            .document(policy::CHECKLIST)
            .filter(|path| !self.snapshot.is_excerpt(path))?;
        self.snapshot.text(&path).map(|text| (path, text))
    }

    /// The text of the first of these files, relative to the project's root, that is there.
    pub fn first_text(&self, candidates: &[&str]) -> Option<(String, Rc<str>)> {
        let mut paths = candidates.iter().map(|relative| self.layout.path(relative));
        let path = paths.find(|path| self.snapshot.is_file(path))?;
        self.snapshot.text(&path).map(|text| (path, text))
    }
}
