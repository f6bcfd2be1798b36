//! `runners.yaml`, in its three shapes: bare labels, labels with `hardware`, labels with `clusters`.

use std::rc::Rc;

use itertools::Itertools;

use crate::Place;
use crate::yaml::Node;

pub(crate) struct Runners {
    pub path: Rc<str>,
    pub root: Node,
    pub labels: Vec<Label>,
}

pub(crate) struct Label {
    pub name: String,
    pub place: Place,
    /// The names of the runners that take its jobs.
    pub runners: Vec<String>,
}

pub(crate) const CLUSTER: &str = "cluster:";

impl Runners {
    pub(super) fn read(path: Rc<str>, root: Node) -> Self {
        let pairs = root.get("labels").unwrap_or(&root).pairs();
        let label = |(name, runners): &(Node, Node)| Label {
            name: name.text().unwrap_or_default().to_owned(),
            place: name.place(&path),
            runners: runners
                .items()
                .iter()
                .filter_map(Node::text)
                .map(str::to_owned)
                .collect(),
        };
        Self {
            labels: pairs.iter().map(label).collect(),
            path,
            root,
        }
    }

    pub fn label(&self, name: &str) -> Option<&Label> {
        self.labels.iter().find(|label| label.name == name)
    }

    /// The clusters that a label's jobs can land on: each one's id and its record in `clusters`.
    pub fn clusters(&self, label: &str) -> Vec<(&str, &Node)> {
        let Some(label) = self.label(label) else {
            return Vec::new();
        };
        let shares = |other: &&Label| {
            other
                .runners
                .iter()
                .any(|runner| label.runners.contains(runner))
        };
        let ids = self
            .labels
            .iter()
            .filter(shares)
            .filter_map(|other| other.name.strip_prefix(CLUSTER));
        ids.filter_map(|id| Some((id, self.root.at(&["clusters", id])?)))
            .collect()
    }

    /// A number that describes the label's machines, such as `gpus-per-node`, if they agree on it.
    pub fn hardware(&self, label: &str, fact: &str) -> Option<u32> {
        if let Some(value) = self.root.at(&["hardware", label, fact]) {
            return value.as_u32();
        }
        let clusters = self.clusters(label);
        let mut values = clusters
            .iter()
            .map(|(_, cluster)| cluster.get(fact).and_then(Node::as_u32));
        values.all_equal_value().ok()?
    }
}
