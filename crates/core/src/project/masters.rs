//! The master configs of one revision, taken together.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Config, Layout};
use crate::store::Snapshot;
use crate::yaml::Node;
use crate::{Error, limits, words};

#[derive(Default)]
pub(crate) struct Masters {
    /// In upstream's order.
    pub configs: Vec<Rc<Config>>,
    /// Master files that do not load as a mapping, so that their keys are unknown.
    pub unreadable: Vec<String>,
    /// Keys that a second master file states again; the first stays in `configs`.
    pub repeated: Vec<Rc<Config>>,
    /// Some entry states `gpus-per-worker`, which is then required of all.
    pub counts_gpus: bool,
    by_key: HashMap<Rc<str>, usize>,
}

/// The keys of one file, shared by the sides that have the same file.
struct MasterFile(Vec<Rc<Config>>);

impl MasterFile {
    /// `None` unless the whole file loads as a mapping.
    fn read(snapshot: &Snapshot, path: &str) -> Option<Rc<Self>> {
        if snapshot.is_excerpt(path) {
            return None;
        }
        let root = snapshot.yaml_root(path).filter(Node::is_map)?;
        snapshot.parsed(path, |path, _| {
            Self(
                root.pairs()
                    .iter()
                    .map(|(key, node)| Rc::new(Config::read(path, key, node)))
                    .collect(),
            )
        })
    }
}

impl Config {
    /// Whether every job of the key can be told from it.
    pub fn expands_whole(&self) -> bool {
        self.complete && self.unknown_scenarios.is_empty()
    }
}

impl Masters {
    pub(super) fn read(snapshot: &Snapshot, layout: &Layout) -> Self {
        let mut masters = Self::default();
        for path in layout
            .masters()
            .into_iter()
            .filter(|path| snapshot.is_file(path))
        {
            match MasterFile::read(snapshot, &path) {
                Some(file) => file.0.iter().for_each(|config| masters.add(config)),
                None => masters.unreadable.push(path),
            }
        }
        let mut workers = masters
            .configs
            .iter()
            .flat_map(|config| &config.arms)
            .flat_map(|arm| arm.workers());
        masters.counts_gpus = workers.any(|worker| worker.node.get("gpus-per-worker").is_some());
        if let Some(why) = masters.excess() {
            snapshot.store.refuse(Error::TooLarge(format!(
                "the master configs expand to more than {why}"
            )));
            return Self::default();
        }
        masters
    }

    /// The limit that the rows would be past. Each row holds a copy of its config's texts.
    fn excess(&self) -> Option<String> {
        let copied = |node: &Node, but: [&str; 2]| {
            node.fields()
                .filter(|(name, _)| !but.contains(name))
                .map(|(_, value)| value.bytes() as u64)
                .sum::<u64>()
        };
        let mut points = 0;
        let mut bytes = 0;
        for config in &self.configs {
            let shared =
                config.key.len() as u64 + copied(&config.node, ["scenarios", "seq-len-configs"]);
            for arm in &config.arms {
                points += arm.concurrencies.len();
                bytes += arm.concurrencies.len() as u64
                    * (shared + copied(&arm.node, ["conc-list", ""]));
            }
        }
        if points > limits::POINTS {
            return Some(format!("{} jobs", limits::POINTS));
        }
        if bytes > limits::ROW_BYTES {
            return Some(format!("{} MiB of rows", limits::ROW_BYTES >> 20));
        }
        None
    }

    fn add(&mut self, config: &Rc<Config>) {
        if self.by_key.contains_key(&config.key) {
            self.repeated.push(config.clone());
        } else {
            self.by_key.insert(config.key.clone(), self.configs.len());
            self.configs.push(config.clone());
        }
    }

    pub fn get(&self, key: &str) -> Option<&Rc<Config>> {
        self.by_key.get(key).map(|index| &self.configs[*index])
    }

    /// The configs that a key, or a pattern with `*`, names.
    pub fn matching(&self, pattern: &str) -> Vec<&Rc<Config>> {
        if !pattern.contains('*') {
            return self.get(pattern).into_iter().collect();
        }
        self.configs
            .iter()
            .filter(|config| words::wildcard(pattern, &config.key))
            .collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.configs.iter().map(|config| &*config.key)
    }
}
