//! An entry of the changelog, typed. Reading is lenient: the schema rule judges it.

use std::rc::Rc;

use itertools::Itertools;

use super::{Config, Masters, Scenario, field};
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub(crate) struct ChangelogEntry {
    pub node: Node,
}

impl ChangelogEntry {
    /// The keys and patterns that it names.
    pub fn keys(&self) -> &[Node] {
        field(&self.node, "config-keys")
            .map(Node::items)
            .unwrap_or_default()
    }

    /// The configs that it names, each once, in its own order.
    pub fn configs(&self, masters: &Masters) -> Vec<Rc<Config>> {
        let configs = self
            .keys()
            .iter()
            .filter_map(Node::text)
            .flat_map(|pattern| masters.matching(pattern));
        configs.unique_by(|config| &config.key).cloned().collect()
    }

    /// The items of its description.
    pub fn bullets(&self) -> &[Node] {
        self.node
            .get("description")
            .map(Node::items)
            .unwrap_or_default()
    }

    pub fn description(&self) -> Vec<&str> {
        self.bullets()
            .iter()
            .filter_map(Node::text)
            .map(str::trim)
            .collect()
    }

    pub fn link(&self) -> Option<&Node> {
        field(&self.node, "pr-link")
    }

    /// Whether a switch such as `append-only` is on.
    pub fn is(&self, switch: &str) -> bool {
        field(&self.node, switch)
            .and_then(Node::as_bool)
            .unwrap_or(false)
    }

    pub fn scenarios(&self) -> Vec<Scenario> {
        match field(&self.node, "scenario-type") {
            Some(names) => names
                .items()
                .iter()
                .filter_map(|name| Scenario::named(name.text()?))
                .collect(),
            None => vec![Scenario::Fixed, Scenario::Agentic],
        }
    }
}
