//! The constraints on a config that upstream's validator and generator state in code.

use std::rc::Rc;

use itertools::Itertools;

use crate::expand;
use crate::project::{CLUSTER, Config, Generation, Project, Scenario, Schema, Workload, field};
use crate::rules::Context;
use crate::upstream::schema::{self as upstream, Constraint};
use crate::yaml::Node;

struct Checker<'a> {
    config: &'a Config,
    applies: &'a dyn Fn(Constraint) -> bool,
    /// The masters own GPU counts, and no longer size host memory or count nodes.
    counts_gpus: bool,
    breaches: Vec<(Node, String)>,
}

/// For a config whose fields and types are sound.
pub(super) fn breaches(cx: &Context, schema: &Schema, config: &Rc<Config>) -> Vec<(Node, String)> {
    let project = cx.project();
    let applies = |constraint| schema.applies(constraint, &project.layout);
    let mut checker = Checker {
        config,
        applies: &applies,
        counts_gpus: project.masters().counts_gpus,
        breaches: Vec::new(),
    };
    checker.whole();
    for scenario in [Scenario::Fixed, Scenario::Agentic] {
        for block in config.blocks(scenario) {
            for arm in field(block, "search-space")
                .map(Node::items)
                .unwrap_or_default()
            {
                checker.concurrencies(arm);
                checker.topology(arm);
                checker.components(arm);
                checker.recipe(arm);
                if scenario == Scenario::Agentic {
                    checker.offload(block, arm);
                    checker.sizes(arm);
                }
                checker.power(arm);
            }
        }
    }
    // These stop the generator, so they count only for the keys that it is asked to expand.
    if checker.breaches.is_empty() && cx.plan.reach(&config.key).is_some_and(|reach| reach.runs) {
        for row in expand::rows(config) {
            if let Err(why) = row.dram_gb(project)
                && (!config.multinode || sizes_multi_node_dram(project))
            {
                checker.breaches.push((
                    row.arm.node.clone(),
                    format!("DRAM offload cannot be sized: {why}"),
                ));
            }
            if let Workload::Fixed { isl, osl } = row.arm.workload
                && project.layout.generation == Generation::Fragments
            {
                checker.require(
                    upstream::LENGTHS.contains(&(isl, osl)),
                    &row.arm.block,
                    "only 1024/1024 and 8192/1024 can be swept",
                );
            }
        }
    }
    checker.breaches
}

fn sizes_multi_node_dram(project: &Project) -> bool {
    let (path, function) = upstream::SIZES_MULTI_NODE_DRAM;
    project
        .first_text(&[path])
        .is_none_or(|(_, source)| source.contains(function))
}

impl Checker<'_> {
    fn require(&mut self, holds: bool, node: &Node, message: &str) {
        if !holds {
            self.breaches.push((node.clone(), message.to_owned()));
        }
    }

    fn under(&mut self, constraint: Constraint, holds: bool, node: &Node, message: &str) {
        self.require(holds || !(self.applies)(constraint), node, message);
    }

    fn whole(&mut self) {
        let config = self.config;
        let node = &self.config.node;
        let has = |scenario| !config.blocks(scenario).is_empty();
        self.require(
            Scenario::ALL.into_iter().any(has) || !config.unknown_scenarios.is_empty(),
            node,
            "the config has no scenario",
        );
        let runner = node.get("runner").unwrap_or(node);
        self.under(
            upstream::AGENTIC_ON_CLUSTER,
            !has(Scenario::Agentic) || config.runner.starts_with(CLUSTER),
            runner,
            "an agentic config needs a `cluster:` runner",
        );
        self.under(
            upstream::NAMES_RECIPES,
            node.get("srt-recipe-dir").is_some(),
            node,
            "the required field `srt-recipe-dir` is missing",
        );
        self.version(node, "router");
        if config.multinode {
            return;
        }
        for power in config.arms.iter().filter_map(|arm| arm.node.get("power")) {
            self.under(
                upstream::NAMES_RECIPES,
                power.as_bool() != Some(true),
                power,
                "`power` is for multi-node entries",
            );
        }
    }

    fn concurrencies(&mut self, arm: &Node) {
        let start = field(arm, "conc-start").and_then(Node::as_int);
        let end = field(arm, "conc-end").and_then(Node::as_int);
        let list: Vec<i64> = field(arm, "conc-list")
            .map(Node::items)
            .unwrap_or_default()
            .iter()
            .filter_map(Node::as_int)
            .collect();
        let range = start.zip(end);
        self.require(
            range.is_some() == list.is_empty(),
            arm,
            "give either `conc-list`, or both `conc-start` and `conc-end`",
        );
        self.require(
            range.is_none_or(|(start, end)| start <= end),
            arm,
            "`conc-start` is above `conc-end`",
        );
        self.require(
            list.iter().chain(&start).all(|level| *level > 0),
            arm,
            "a concurrency must be above 0",
        );
        self.under(
            upstream::DISTINCT_CONCURRENCIES,
            list.iter().all_unique(),
            arm,
            "`conc-list` repeats a concurrency",
        );
        self.under(
            upstream::DISTINCT_CONCURRENCIES,
            list.is_empty() || range.is_some() || start.or(end).is_none(),
            arm,
            "`conc-list` excludes `conc-start` and `conc-end`",
        );
    }

    fn topology(&mut self, arm: &Node) {
        let tp = field(arm, "tp");
        let worker = field(arm, "worker");
        let prefill = field(arm, "prefill");
        let decode = field(arm, "decode");
        let nodes = field(arm, "num-nodes");
        let multinode = self.config.multinode;
        let disagg = self.config.disagg;
        let paired = prefill.zip(decode);
        let roles: Vec<&Node> = [worker, prefill, decode].into_iter().flatten().collect();
        if multinode {
            self.require(
                tp.is_none()
                    && roles.len() == if paired.is_some() { 2 } else { 1 }
                    && (worker.is_some() || paired.is_some()),
                arm,
                "a multi-node entry has `prefill` and `decode`, or `worker`, and no `tp` of its own",
            );
            self.under(
                upstream::WORKERS_FIT_DISAGG,
                !disagg || worker.or(nodes).is_none(),
                arm,
                "`disagg: true` takes `prefill` and `decode`, and neither `worker` nor `num-nodes`",
            );
            self.under(
                upstream::WORKERS_FIT_DISAGG,
                disagg || paired.is_none(),
                arm,
                "`disagg: false` takes one `worker`, not `prefill` and `decode`",
            );
            self.under(
                upstream::WORKERS_FIT_DISAGG,
                worker.is_none() || disagg || nodes.is_some() || self.counts_gpus,
                arm,
                "a `worker` entry needs `num-nodes`",
            );
        } else {
            self.require(
                tp.is_some() && roles.is_empty(),
                arm,
                "a single-node entry has `tp`, and no `worker`, `prefill` or `decode`",
            );
        }
        for server in if multinode { roles } else { vec![arm] } {
            let size = |name| field(server, name).and_then(Node::as_u32).unwrap_or(1);
            self.under(
                upstream::CONTEXT_DIVIDES_TP,
                size("tp").is_multiple_of(size("dcp-size")),
                server,
                "`tp` must be divisible by `dcp-size`",
            );
            self.require(
                !self.counts_gpus || server.get("gpus-per-worker").is_some(),
                server,
                "the required field `gpus-per-worker` is missing",
            );
            let alone = ["tp", "ep", "pp", "dcp-size", "pcp-size"]
                .into_iter()
                .all(|name| size(name) == 1)
                && decode.is_none_or(|decode| !std::ptr::eq(decode, server));
            self.under(
                upstream::DWDP_ALONE,
                size("dwdp-size") == 1 || alone,
                server,
                "`dwdp-size` is for prefill workers with no other parallelism",
            );
        }
        let hardware = paired.is_none_or(|(prefill, decode)| {
            prefill.get("hardware").is_some() == decode.get("hardware").is_some()
        });
        self.under(
            upstream::HARDWARE_IN_PAIRS,
            hardware,
            arm,
            "`hardware` must be given for both `prefill` and `decode`, or for neither",
        );
    }

    fn sizes(&mut self, arm: &Node) {
        if !self.config.multinode {
            return;
        }
        for name in ["gpus-per-worker", "pp", "dcp-size", "pcp-size"] {
            if let Some(size) = field(arm, name) {
                let message = format!(
                    "in a multi-node entry, `{name}` belongs in `worker`, `prefill` or `decode`"
                );
                self.under(upstream::SIZES_IN_WORKERS, false, size, &message);
            }
        }
    }

    fn power(&mut self, arm: &Node) {
        let is_on = |name| field(arm, name).and_then(Node::as_bool) == Some(true);
        self.under(
            upstream::CPU_POWER_NEEDS_POWER,
            is_on("power") || !is_on("cpu-power"),
            arm,
            "`cpu-power` needs `power: true`",
        );
    }

    fn components(&mut self, arm: &Node) {
        let top = &self.config.node;
        let once = ["router", "kv-p2p-transfer"]
            .iter()
            .all(|name| field(top, name).and(field(arm, name)).is_none());
        self.under(
            upstream::COMPONENT_SCOPE,
            once,
            arm,
            "`router` and `kv-p2p-transfer` each belong at the top level or in the entries, not both",
        );
        let transfer = field(top, "kv-p2p-transfer")
            .or(field(arm, "kv-p2p-transfer"))
            .is_some();
        self.under(
            upstream::COMPONENT_SCOPE,
            transfer || !self.config.disagg,
            arm,
            "`disagg: true` needs `kv-p2p-transfer`",
        );
        self.under(
            upstream::COMPONENT_SCOPE,
            !transfer || self.config.multinode,
            arm,
            "`kv-p2p-transfer` is for multi-node configs",
        );
        self.version(arm, "router");
        self.version(arm, "kv-offload-backend");
    }

    fn version(&mut self, holder: &Node, component: &str) {
        if let Some(version) = holder.at(&[component, "version"]) {
            let holds = !version.text().unwrap_or_default().starts_with("image:");
            self.under(
                upstream::VERSION_IS_NO_IMAGE,
                holds,
                version,
                "a component's `version` is a release or a commit, not an image",
            );
        }
    }

    fn offload(&mut self, block: &Node, arm: &Node) {
        let mode = field(arm, "kv-offloading").and_then(Node::text);
        let offloads = mode.is_some_and(|mode| mode != "none");
        let backend = field(arm, "kv-offload-backend").is_some();
        self.under(
            upstream::OFFLOAD_HAS_BACKEND,
            mode.is_some() || self.config.multinode,
            arm,
            "a single-node agentic entry needs `kv-offloading`",
        );
        self.under(
            upstream::OFFLOAD_HAS_BACKEND,
            offloads == backend,
            arm,
            "`kv-offload-backend` is given exactly when `kv-offloading` is not `none`",
        );
        let sized =
            mode != Some("dram") || self.counts_gpus || field(block, "dram-utilization").is_some();
        self.under(
            upstream::OFFLOAD_HAS_SHARE,
            sized,
            arm,
            "`kv-offloading: dram` needs `dram-utilization` beside its `search-space`",
        );
    }

    fn recipe(&mut self, arm: &Node) {
        self.under(
            upstream::NAMES_RECIPES,
            arm.get("srt-recipe").is_some(),
            arm,
            "the required field `srt-recipe` is missing",
        );
        self.under(
            upstream::NAMES_RECIPES,
            self.config.multinode || arm.get("eval-srt-recipe").is_none(),
            arm,
            "`eval-srt-recipe` is for multi-node configs",
        );
        for reference in [
            arm.get("srt-recipe"),
            arm.get("eval-srt-recipe"),
            self.config.node.get("srt-recipe-dir"),
        ]
        .into_iter()
        .flatten()
        {
            let path = reference
                .text()
                .and_then(|text| text.split(':').next())
                .unwrap_or_default();
            let normal = path.split('/').all(|part| !["", ".", ".."].contains(&part));
            self.under(
                upstream::NAMES_RECIPES,
                normal,
                reference,
                "a recipe's path must be relative, without `.`, `..` or a final `/`",
            );
        }
        let settings = ["worker", "prefill", "decode"]
            .into_iter()
            .filter_map(|role| arm.at(&[role, "additional-settings"]))
            .flat_map(Node::items);
        for setting in settings {
            let name = setting
                .text()
                .and_then(|text| text.split('=').next())
                .unwrap_or_default();
            self.under(
                upstream::NAMES_RECIPES,
                !["CONFIG_FILE", "EVAL_CONFIG_FILE"].contains(&name),
                setting,
                "a recipe is named by `srt-recipe` or `eval-srt-recipe`, not by a setting",
            );
        }
    }
}
