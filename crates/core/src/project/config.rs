//! One key of a master config, typed. Reading is lenient: the schema rule judges it.

use std::rc::Rc;

use strum::{EnumString, IntoStaticStr};

use super::CLUSTER;
use crate::upstream::Engine;
use crate::yaml::Node;
use crate::{Place, limits};

#[derive(Debug)]
pub(crate) struct Config {
    pub key: Rc<str>,
    /// Where the key stands.
    pub place: Place,
    pub node: Node,
    pub image: String,
    pub model: String,
    pub model_prefix: String,
    pub precision: String,
    pub framework: String,
    pub runner: String,
    pub multinode: bool,
    pub disagg: bool,
    /// In the order in which upstream expands them.
    pub arms: Vec<Rc<Arm>>,
    /// Scenario types that we cannot expand.
    pub unknown_scenarios: Vec<String>,
    /// False when something that rows need is absent or malformed.
    pub complete: bool,
}

/// One entry of a search space: a topology and its concurrencies.
#[derive(Debug)]
pub(crate) struct Arm {
    /// Its position among the config's arms.
    pub index: usize,
    pub node: Node,
    /// The block that holds the search space.
    pub block: Node,
    pub workload: Workload,
    pub topology: Topology,
    pub concurrencies: Vec<u32>,
    /// `none`, `mtp`, `draft_model`, or something newer.
    pub spec_decoding: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString, IntoStaticStr)]
pub(crate) enum Scenario {
    #[strum(serialize = "fixed-seq-len")]
    Fixed,
    #[strum(serialize = "agentic-coding")]
    Agentic,
    #[strum(serialize = "video-generation")]
    Video,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Workload {
    Fixed { isl: u32, osl: u32 },
    Agentic,
    Video,
}

#[derive(Debug)]
pub(crate) enum Topology {
    Single(Worker),
    /// A `worker` block is read as `prefill`, with a `decode` copy that has no workers.
    Multi {
        prefill: Worker,
        decode: Worker,
    },
}

/// The servers of one role. A single-node arm has one.
#[derive(Clone, Debug)]
pub(crate) struct Worker {
    pub node: Node,
    pub count: u32,
    pub tp: u32,
    pub ep: u32,
    pub pp: u32,
    pub dcp: u32,
    pub pcp: u32,
    pub dp_attn: bool,
    /// `gpus-per-worker`, where the master states it.
    pub gpus: Option<u32>,
    /// The `NAME=value` items of `additional-settings`.
    pub settings: Vec<Node>,
}

impl Scenario {
    pub const ALL: [Self; 3] = [Self::Fixed, Self::Agentic, Self::Video];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

impl Workload {
    pub fn scenario(self) -> Scenario {
        match self {
            Self::Fixed { .. } => Scenario::Fixed,
            Self::Agentic => Scenario::Agentic,
            Self::Video => Scenario::Video,
        }
    }

    /// `8k1k`, `agentic` and so on.
    pub fn label(self) -> String {
        match self {
            Self::Fixed { isl, osl }
                if [1024, 8192].contains(&isl) && [1024, 8192].contains(&osl) =>
            {
                format!("{}k{}k", isl / 1024, osl / 1024)
            }
            Self::Fixed { isl, osl } => format!("{isl}_{osl}"),
            Self::Agentic => "agentic".into(),
            Self::Video => "video".into(),
        }
    }
}

/// A field by its name, or by the underscore spelling that pydantic also takes.
pub(crate) fn field<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    let spelled = |key: &str| {
        key.len() == name.len()
            && key
                .bytes()
                .zip(name.bytes())
                .all(|pair| pair.0 == pair.1 || pair == (b'_', b'-'))
    };
    node.fields()
        .find(|(key, _)| spelled(key))
        .map(|(_, value)| value)
        .filter(|value| !value.is_null())
}

fn number(node: &Node, name: &str) -> Option<u32> {
    field(node, name)?.as_u32()
}

fn switch(node: &Node, name: &str) -> bool {
    field(node, name).and_then(Node::as_bool).unwrap_or(false)
}

fn blocks(config: &Node, scenario: Scenario) -> &[Node] {
    let blocks = match config.get("scenarios") {
        Some(scenarios) => field(scenarios, scenario.name()),
        None if scenario == Scenario::Fixed => config.get("seq-len-configs"),
        None => None,
    };
    blocks.map(Node::items).unwrap_or_default()
}

impl Config {
    pub(super) fn read(path: &Rc<str>, key: &Node, node: &Node) -> Self {
        let mut complete = true;
        let mut text = |name: &str| {
            let value = field(node, name).and_then(Node::text);
            complete &= value.is_some();
            value.unwrap_or_default().to_owned()
        };
        let scenarios = node.get("scenarios");
        let names = scenarios
            .iter()
            .flat_map(|scenarios| scenarios.fields())
            .map(|(name, _)| name);
        let mut config = Self {
            key: key.text().unwrap_or_default().into(),
            place: key.place(path),
            node: node.clone(),
            image: text("image"),
            model: text("model"),
            model_prefix: text("model-prefix"),
            precision: text("precision"),
            framework: text("framework"),
            runner: text("runner"),
            multinode: switch(node, "multinode"),
            disagg: switch(node, "disagg"),
            arms: Vec::new(),
            unknown_scenarios: names
                .filter(|name| Scenario::named(name).is_none())
                .map(str::to_owned)
                .collect(),
            complete,
        };
        for scenario in Scenario::ALL {
            for block in blocks(node, scenario) {
                let space = field(block, "search-space").filter(|space| space.is_list());
                config.complete &= space.is_some();
                for entry in space.map(Node::items).unwrap_or_default() {
                    match Arm::read(config.arms.len(), scenario, config.multinode, block, entry) {
                        Some(arm) => config.arms.push(Rc::new(arm)),
                        None => config.complete = false,
                    }
                }
            }
        }
        config
    }

    /// The blocks of a scenario, each of which holds a search space.
    pub fn blocks(&self, scenario: Scenario) -> &[Node] {
        blocks(&self.node, scenario)
    }

    /// Where a node of this config stands.
    pub fn place_of(&self, node: &Node) -> Place {
        node.place(&self.place.path)
    }

    /// Where a top-level field's value stands; the key's place if there is no such field.
    pub fn field_place(&self, name: &str) -> Place {
        field(&self.node, name).map_or_else(|| self.place.clone(), |node| self.place_of(node))
    }

    /// The open engine that serves it, directly or behind a router such as Dynamo.
    pub fn open_engine(&self) -> Option<Engine> {
        [Engine::Vllm, Engine::Sglang].into_iter().find(|engine| {
            Engine::of_framework(&self.framework) == Some(*engine)
                || self.framework.split('-').any(|part| part == engine.name())
        })
    }

    pub fn is_agentic(&self) -> bool {
        self.arms
            .iter()
            .any(|arm| arm.workload == Workload::Agentic)
    }

    /// The GPU that its runner label names: `b200` for `b200-multinode` and `cluster:b200-east`.
    pub fn sku(&self) -> &str {
        let label = self.runner.strip_prefix(CLUSTER).unwrap_or(&self.runner);
        label.split(['-', '_']).next().unwrap_or_default()
    }
}

impl Arm {
    /// What it tells a launcher beyond its shape: its workers' additional settings, and its recipe.
    pub fn launch_settings(&self) -> impl Iterator<Item = &str> {
        let workers = self
            .workers()
            .into_iter()
            .flat_map(|worker| &worker.settings);
        workers
            .chain(self.node.get("srt-recipe"))
            .filter_map(Node::text)
    }

    fn read(
        index: usize,
        scenario: Scenario,
        multinode: bool,
        block: &Node,
        node: &Node,
    ) -> Option<Self> {
        let workload = match scenario {
            Scenario::Fixed => Workload::Fixed {
                isl: number(block, "isl")?,
                osl: number(block, "osl")?,
            },
            Scenario::Agentic => Workload::Agentic,
            Scenario::Video => Workload::Video,
        };
        let topology = if scenario == Scenario::Video {
            let gpus = number(node, "gpus")?;
            Topology::Single(Worker {
                gpus: Some(gpus),
                ..Worker::with_tp(node, gpus)
            })
        } else if !multinode {
            Topology::Single(Worker::read(node)?)
        } else if let Some(worker) = node.get("worker") {
            let prefill = Worker::read(worker)?;
            let decode = Worker {
                count: 0,
                settings: Vec::new(),
                ..prefill.clone()
            };
            Topology::Multi { prefill, decode }
        } else {
            Topology::Multi {
                prefill: Worker::read(node.get("prefill")?)?,
                decode: Worker::read(node.get("decode")?)?,
            }
        };
        let spec_decoding = field(node, "spec-decoding")
            .and_then(Node::text)
            .unwrap_or("none")
            .to_owned();
        Some(Self {
            index,
            node: node.clone(),
            block: block.clone(),
            workload,
            topology,
            concurrencies: concurrencies(node)?,
            spec_decoding,
        })
    }

    pub fn names_recipe(&self) -> bool {
        self.launch_settings()
            .any(|setting| setting.contains(".yaml"))
    }

    pub fn speculates(&self) -> bool {
        self.spec_decoding != "none"
    }

    /// `none`, `dram`, or something newer.
    pub fn kv_offloading(&self) -> &str {
        field(&self.node, "kv-offloading")
            .and_then(Node::text)
            .unwrap_or("none")
    }

    /// The backend's name, from a plain string or from a `{name, version}` block.
    pub fn kv_backend(&self) -> Option<&str> {
        let backend = field(&self.node, "kv-offload-backend")?;
        backend.get("name").unwrap_or(backend).text()
    }

    /// The one worker of a single-node arm, or `prefill` and then `decode`.
    pub fn workers(&self) -> Vec<&Worker> {
        match &self.topology {
            Topology::Single(worker) => vec![worker],
            Topology::Multi { prefill, decode } => vec![prefill, decode],
        }
    }

    /// The value that `additional-settings` gives a variable, and the item that does so.
    pub fn setting(&self, name: &str) -> Option<(&str, &Node)> {
        let mut items = self
            .workers()
            .into_iter()
            .flat_map(|worker| &worker.settings)
            .rev();
        items.find_map(|item| Some((item.text()?.strip_prefix(name)?.strip_prefix('=')?, item)))
    }
}

impl Worker {
    fn read(node: &Node) -> Option<Self> {
        Some(Self::with_tp(node, number(node, "tp")?))
    }

    fn with_tp(node: &Node, tp: u32) -> Self {
        let size = |name| number(node, name).unwrap_or(1);
        Self {
            node: node.clone(),
            count: size("num-worker"),
            tp,
            ep: size("ep"),
            pp: size("pp"),
            dcp: size("dcp-size"),
            pcp: size("pcp-size"),
            dp_attn: switch(node, "dp-attn"),
            gpus: number(node, "gpus-per-worker"),
            settings: field(node, "additional-settings")
                .map(Node::items)
                .unwrap_or_default()
                .to_vec(),
        }
    }

    /// The GPUs of one server: as stated, or else as its parallelism implies.
    pub fn gpus_each(&self) -> u32 {
        self.gpus
            .unwrap_or(self.tp.saturating_mul(self.pp).saturating_mul(self.pcp))
    }

    /// The same, counting what upstream's planner does not: each expert-parallel rank has a GPU.
    pub fn gpus_used(&self) -> u32 {
        self.gpus
            .unwrap_or(self.gpus_each().max(self.ep.saturating_mul(self.pp)))
    }
}

/// The list, or the range: it doubles from its start, and ends exactly on its end.
fn concurrencies(node: &Node) -> Option<Vec<u32>> {
    if let Some(list) = field(node, "conc-list").filter(|list| !list.items().is_empty()) {
        return list
            .items()
            .iter()
            .take(limits::POINTS + 1)
            .map(Node::as_u32)
            .collect();
    }
    let start = number(node, "conc-start")?;
    let end = number(node, "conc-end")?;
    if start == 0 || start > end {
        return None;
    }
    let mut levels = vec![start];
    let mut level = start;
    while level < end {
        level = level.saturating_mul(2).min(end);
        levels.push(level);
    }
    Some(levels)
}
