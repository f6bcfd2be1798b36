//! A row under upstream's field names, as its workflows receive it.

use serde_json::{Map, Value, json};

use super::Row;
use crate::project::{Generation, Project, Topology, Worker, Workload};
use crate::upstream::matrix as upstream;
use crate::yaml::Node;

type Fields = Map<String, Value>;

fn extend(fields: &mut Fields, more: Value) {
    if let Value::Object(more) = more {
        fields.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
}

impl Row {
    /// Everything but `node-count`, which takes the recipe, and `recipe-fingerprint`.
    pub fn matrix(&self, project: &Project) -> Fields {
        let config = &self.config;
        let arm = &self.arm;
        let mut fields = Fields::new();
        extend(
            &mut fields,
            json!({
                "image": config.image,
                "model": config.model,
                "model-prefix": config.model_prefix,
                "precision": config.precision,
                "framework": config.framework,
                "runner": config.runner,
                "spec-decoding": arm.spec_decoding,
                "exp-name": self.experiment_name(),
                "router": self.field("router").map(Node::to_json),
                "srt-recipe": self.recipe_reference("srt-recipe"),
                "eval-srt-recipe": self.recipe_reference("eval-srt-recipe"),
            }),
        );
        extend(&mut fields, self.topology_fields());
        extend(&mut fields, self.workload_fields(project));
        for name in upstream::COPIED_FIELDS {
            extend(
                &mut fields,
                json!({ name: self.field(name).map(Node::to_json) }),
            );
        }
        if let Some(eval) = &self.eval {
            fields.remove("require-power");
            extend(
                &mut fields,
                json!({"run-eval": true, "eval-only": true, "eval-conc": eval.conc}),
            );
            if config.multinode && eval.conc.is_none() {
                extend(&mut fields, json!({"eval-all-concs": true}));
            }
            if project.layout.generation > Generation::Scripts {
                let (framework, suite) = eval.suite.unwrap_or(upstream::DEFAULT_EVAL);
                extend(
                    &mut fields,
                    json!({"eval-framework": framework, "eval-suite": suite}),
                );
            }
        }
        fields
    }

    /// The recipe that `srt-recipe` or `eval-srt-recipe` names, from the project's root,
    /// with its selector.
    pub fn recipe_reference(&self, name: &str) -> Option<String> {
        let reference = self.arm.node.get(name)?.text()?;
        let Some(dir) = self.config.node.get("srt-recipe-dir").and_then(Node::text) else {
            return Some(reference.to_owned());
        };
        let nodes = if self.config.multinode {
            "multi"
        } else {
            "single"
        };
        Some(format!(
            "benchmarks/{nodes}_node/srt-slurm-recipes/{dir}/{reference}"
        ))
    }

    fn topology_fields(&self) -> Value {
        match &self.arm.topology {
            Topology::Single(worker) if self.arm.workload == Workload::Video => {
                json!({"gpus": worker.tp, "conc-list": self.conc, "dp-attn": false})
            }
            Topology::Single(worker) => {
                let mut fields = parallelism(worker);
                extend(&mut fields, json!({"conc": self.conc.first()}));
                fields.into()
            }
            Topology::Multi { prefill, decode } => json!({
                "prefill": role(prefill),
                "decode": role(decode),
                "conc": self.conc,
                "disagg": self.config.disagg,
                "kv-p2p-transfer": self.field("kv-p2p-transfer").map(Node::to_json),
            }),
        }
    }

    fn workload_fields(&self, project: &Project) -> Value {
        let scenario = self.arm.workload.scenario().name();
        match self.arm.workload {
            Workload::Fixed { isl, osl } => json!({
                "isl": isl,
                "osl": osl,
                "max-model-len": u64::from(isl) + u64::from(osl) + upstream::CONTEXT_MARGIN,
                "disagg": self.config.disagg,
                "run-eval": false,
                "eval-only": false,
            }),
            Workload::Agentic => json!({
                "scenario-type": scenario,
                "kv-offloading": self.arm.kv_offloading(),
                "kv-offload-backend": self.field("kv-offload-backend").map(Node::to_json),
                "offloading": self.field("offloading").map(Node::to_json),
                "duration": self.duration(),
                "total-cpu-dram-gb": self.dram_gb(project).ok().flatten(),
            }),
            Workload::Video => json!({
                "scenario-type": scenario,
                "spec": self.field("spec").map(Node::to_json),
                "set": self.field("set").map(Node::to_json),
                "disagg": false,
                "run-eval": false,
            }),
        }
    }

    /// The seconds that an agentic row replays for.
    pub fn duration(&self) -> Option<u32> {
        if !self.is_agentic() {
            return None;
        }
        Some(
            self.field("duration")
                .and_then(Node::as_u32)
                .unwrap_or(upstream::AGENTIC_SECONDS),
        )
    }

    /// The host memory that an agentic row may offload to, where the planner computes it.
    /// An error is the reason for which the planner stops.
    pub fn dram_gb(&self, project: &Project) -> Result<Option<u64>, String> {
        let workers = self.arm.workers();
        let Some(worker) = workers
            .first()
            .filter(|worker| self.is_agentic() && worker.gpus.is_none())
        else {
            return Ok(None);
        };
        if let Some(stated) = self.field("total-cpu-dram-gb").and_then(Node::as_u32) {
            return Ok(Some(stated.into()));
        }
        if self.arm.kv_offloading() == "none" {
            return Ok(Some(0));
        }
        let (Some(share), Some(runners)) = (
            self.field("dram-utilization").and_then(Node::as_f64),
            project.runners(),
        ) else {
            return Ok(None);
        };
        let runner = &self.config.runner;
        let fact = |name: &str| {
            let stated = self
                .field(name)
                .and_then(Node::as_u32)
                .or_else(|| runners.hardware(runner, name));
            stated
                .filter(|value| *value > 0)
                .ok_or_else(|| format!("`{}` gives no `{name}` for `{runner}`", runners.path))
        };
        let mib = fact("available-cpu-dram-mib")?;
        let per_node = fact("gpus-per-node")?;
        let gpus = worker.gpus_each();
        let fits = if self.config.multinode {
            gpus > 0 && (gpus.is_multiple_of(per_node) || per_node.is_multiple_of(gpus))
        } else {
            gpus <= per_node
        };
        if !fits {
            return Err(format!(
                "a server of {gpus} GPUs does not fit the {per_node}-GPU nodes of `{runner}`"
            ));
        }
        Ok(Some(upstream::dram_gb(
            mib,
            share,
            gpus.min(per_node),
            per_node,
        )))
    }

    fn experiment_name(&self) -> String {
        let prefix = &self.config.model_prefix;
        let levels: Vec<String> = self.conc.iter().map(u32::to_string).collect();
        let offload = match (self.arm.kv_offloading(), self.arm.kv_backend()) {
            (mode, Some(backend)) if mode != "none" => format!("_kv{mode}-{backend}"),
            (mode, _) => format!("_kv{mode}"),
        };
        match (self.arm.workload, &self.arm.topology) {
            (Workload::Fixed { .. }, _) => format!("{prefix}_{}", self.arm.workload.label()),
            (Workload::Video, _) => {
                let text = |name| self.field(name).and_then(Node::text).unwrap_or_default();
                format!(
                    "{prefix}_video_{}_{}_g{}",
                    text("spec").trim_end_matches(".yaml"),
                    text("set"),
                    self.gpus()
                )
            }
            (Workload::Agentic, Topology::Single(worker)) => {
                let drafting = if self.arm.speculates() {
                    format!("_spec-{}", self.arm.spec_decoding)
                } else {
                    String::new()
                };
                format!(
                    "{prefix}_tp{}_conc{}{offload}{drafting}",
                    worker.tp,
                    levels.join("x")
                )
            }
            (Workload::Agentic, Topology::Multi { prefill, decode }) => {
                let offload = offload.trim_end_matches("_kvnone");
                format!(
                    "{prefix}_p{}_d{}_conc{}{offload}",
                    role_tag(prefill),
                    role_tag(decode),
                    levels.join("x")
                )
            }
        }
    }
}

fn parallelism(worker: &Worker) -> Fields {
    let mut fields = Fields::new();
    extend(
        &mut fields,
        json!({
            "tp": worker.tp,
            "pp": worker.pp,
            "dcp-size": worker.dcp,
            "pcp-size": worker.pcp,
            "ep": worker.ep,
            "dp-attn": worker.dp_attn,
            "gpus-per-worker": worker.gpus,
        }),
    );
    fields
}

fn role(worker: &Worker) -> Fields {
    let mut fields = Fields::new();
    extend(&mut fields, worker.node.to_json());
    fields.extend(parallelism(worker));
    let settings: Vec<Value> = worker.settings.iter().map(Node::to_json).collect();
    extend(
        &mut fields,
        json!({"num-worker": worker.count, "additional-settings": settings}),
    );
    fields
}

fn role_tag(worker: &Worker) -> String {
    let ep = if worker.ep == 1 {
        String::new()
    } else {
        format!("ep{}", worker.ep)
    };
    let dwdp = worker
        .node
        .get("dwdp-size")
        .and_then(Node::as_u32)
        .filter(|size| *size > 1);
    let dwdp = dwdp.map(|size| format!("dwdp{size}")).unwrap_or_default();
    format!(
        "{}x{}{ep}{}{dwdp}",
        worker.count,
        worker.tp,
        if worker.dp_attn { "dpa" } else { "" }
    )
}
