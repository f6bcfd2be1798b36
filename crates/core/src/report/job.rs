//! One job of the sweep.

use serde::{Deserialize, Serialize};

use crate::expand::Row;
use crate::resolve::Revision;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Job {
    pub config_key: String,
    pub kind: JobKind,
    pub gpus: u32,
    /// The matrix row, under upstream's field names.
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub row: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum JobKind {
    Throughput,
    Eval,
}

impl Job {
    pub(crate) fn new(side: &Revision, row: &Row) -> Self {
        let mut fields = row.matrix(&side.project);
        if row.config.multinode
            && let Some(nodes) = side.recipes.node_count(&side.project, row)
        {
            fields.insert("node-count".into(), nodes.into());
        }
        let kind = if row.eval.is_some() {
            JobKind::Eval
        } else {
            JobKind::Throughput
        };
        Self {
            config_key: row.config.key.to_string(),
            kind,
            gpus: side.gpus(row),
            row: fields,
        }
    }

    /// GPUs times the duration, if this is a throughput job whose row states one.
    pub fn gpu_hours(&self) -> Option<f64> {
        if self.kind == JobKind::Eval {
            return None;
        }
        let seconds = self.row.get("duration")?.as_f64()?;
        Some(f64::from(self.gpus) * seconds / 3600.0)
    }
}
