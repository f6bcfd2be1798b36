//! Config key to matrix rows.

mod matrix;

use std::rc::Rc;

use itertools::Itertools;

use crate::project::{Arm, Config, Topology, Worker, Workload};
use crate::yaml::Node;
use crate::{Place, project};

/// One job of a sweep.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub config: Rc<Config>,
    pub arm: Rc<Arm>,
    /// One level, or several where one job runs through them all.
    pub conc: Vec<u32>,
    /// `Some` for an eval-only job.
    pub eval: Option<Eval>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Eval {
    /// The level at which a multi-node job evaluates; `None` means each of the row's.
    pub conc: Option<u32>,
    /// The framework and suite of a vendor's eval; `None` is the default eval.
    pub suite: Option<(&'static str, &'static str)>,
}

/// Identifies a row within one side, for remembering things about it.
pub(crate) type RowId = (Rc<str>, usize, Vec<u32>, Option<Eval>);

/// A config's throughput rows, in upstream's order.
pub(crate) fn rows(config: &Rc<Config>) -> Vec<Row> {
    config
        .arms
        .iter()
        .flat_map(|arm| rows_of(config, arm))
        .collect()
}

pub(crate) fn rows_of(config: &Rc<Config>, arm: &Rc<Arm>) -> impl Iterator<Item = Row> {
    let batched = match arm.workload {
        Workload::Fixed { .. } => config.multinode,
        Workload::Agentic => false,
        Workload::Video => true,
    };
    let size = if batched {
        arm.concurrencies.len().max(1)
    } else {
        1
    };
    let row = |conc: &[u32]| Row {
        config: config.clone(),
        arm: arm.clone(),
        conc: conc.to_vec(),
        eval: None,
    };
    arm.concurrencies.chunks(size).map(row)
}

/// A config's first row for each scenario, way of drafting and set of additional settings:
/// what launchers choose a target by.
pub(crate) fn sample(config: &Rc<Config>) -> Vec<Row> {
    sample_by(config, |setting| setting)
}

/// The same, where only the part of each setting that `kind` keeps tells rows apart.
pub(crate) fn sample_by(config: &Rc<Config>, kind: fn(&str) -> &str) -> Vec<Row> {
    let firsts = config
        .arms
        .iter()
        .filter_map(|arm| Some((arm, rows_of(config, arm).next()?)));
    let distinct = firsts.unique_by(|(arm, _)| {
        let named: Vec<&str> = arm.launch_settings().map(kind).collect();
        (arm.workload.scenario(), &arm.spec_decoding, named)
    });
    distinct.map(|(_, row)| row).collect()
}

impl Row {
    pub fn id(&self) -> RowId {
        (
            self.config.key.clone(),
            self.arm.index,
            self.conc.clone(),
            self.eval.clone(),
        )
    }

    /// What it has in common with the same job in another revision.
    pub fn family(&self) -> (&str, &[u32]) {
        (&self.config.key, &self.conc)
    }

    /// The eval-only job of the same point.
    pub fn as_eval(&self) -> Self {
        let conc = if self.config.multinode {
            self.conc.iter().copied().max()
        } else {
            None
        };
        Self {
            eval: Some(Eval { conc, suite: None }),
            ..self.clone()
        }
    }

    pub fn is_agentic(&self) -> bool {
        self.arm.workload == Workload::Agentic
    }

    /// Where the row's search-space entry stands.
    pub fn place(&self) -> Place {
        self.config.place_of(&self.arm.node)
    }

    /// A field of the row's entry or, failing that, of its block or its config.
    pub fn field(&self, name: &str) -> Option<&Node> {
        [&self.arm.node, &self.arm.block, &self.config.node]
            .into_iter()
            .find_map(|node| project::field(node, name))
    }

    /// Where [`Row::field`] finds its value; the entry's place if nowhere.
    pub fn field_place(&self, name: &str) -> Place {
        self.field(name)
            .map_or_else(|| self.place(), |node| self.config.place_of(node))
    }

    /// The GPUs that the row's servers use, as far as the master tells.
    pub fn gpus(&self) -> u32 {
        let each = self
            .arm
            .workers()
            .into_iter()
            .map(|worker| worker.count.saturating_mul(worker.gpus_used()));
        each.fold(0, u32::saturating_add)
    }

    /// `TP8 EP8 DPA`, or `1P×TP4 + 2D×TP8`, and how the row drafts and offloads.
    pub fn topology(&self) -> String {
        let mut label = match &self.arm.topology {
            Topology::Single(worker) if self.arm.workload == Workload::Video => {
                format!("{} GPUs", worker.tp)
            }
            Topology::Single(worker) => shape(worker),
            Topology::Multi { prefill, decode } if decode.count == 0 => {
                format!("{}×{}", prefill.count, shape(prefill))
            }
            Topology::Multi { prefill, decode } => {
                format!(
                    "{}P×{} + {}D×{}",
                    prefill.count,
                    shape(prefill),
                    decode.count,
                    shape(decode)
                )
            }
        };
        if self.arm.speculates() {
            label = format!("{label}, {}", self.arm.spec_decoding);
        }
        if self.arm.kv_offloading() != "none" {
            label = format!(
                "{label}, {} offload",
                self.arm.kv_backend().unwrap_or(self.arm.kv_offloading())
            );
        }
        label
    }

    /// The row in a few words, for messages: `8k1k TP8 at concurrency 4`.
    pub fn label(&self) -> String {
        let levels = crate::words::listed(&self.conc);
        format!(
            "{} {} at concurrency {levels}",
            self.arm.workload.label(),
            self.topology()
        )
    }
}

fn shape(worker: &Worker) -> String {
    let others = [
        ("EP", worker.ep),
        ("PP", worker.pp),
        ("DCP", worker.dcp),
        ("PCP", worker.pcp),
    ];
    let mut parts = vec![format!("TP{}", worker.tp)];
    parts.extend(
        others
            .iter()
            .filter(|(_, size)| *size > 1)
            .map(|(name, size)| format!("{name}{size}")),
    );
    if worker.dp_attn {
        parts.push("DPA".to_owned());
    }
    parts.join(" ")
}

/// A row for each way through the launchers. Rows that differ only in the name of their recipe,
/// or in a number, go the same way.
pub(crate) fn one_of_each_kind(config: &Rc<Config>) -> Vec<Row> {
    sample_by(config, |setting| {
        match setting.rsplit_once('/').or(setting.split_once('=')) {
            Some((start, _)) => start,
            None => setting,
        }
    })
}
