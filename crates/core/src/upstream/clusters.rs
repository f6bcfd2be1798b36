//! From `infx/clusters/`: the fields of `runners.yaml`. Every record refuses a field that it lacks.

/// The code that these tables mirror.
pub(crate) const MODELS: &str = "infx/clusters/";

/// A kind of mapping, and where it stands. `*` is any name.
pub(crate) struct Record {
    pub path: &'static [&'static str],
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
}

/// A cluster has the record that its `scheduler` names. This is the one that is known.
pub(crate) const SLURM: &str = "slurm";

/// A cluster's fields that must be integers above zero.
pub(crate) const POSITIVE: [&str; 2] = ["gpus-per-node", "available-cpu-dram-mib"];

pub(crate) const RECORDS: [Record; 4] = [
    Record {
        path: &[],
        required: &["labels", "clusters"],
        optional: &[],
    },
    Record {
        path: &["clusters", "*"],
        required: &["gpus-per-node", "arch", "scheduler"],
        optional: &[SLURM, "available-cpu-dram-mib", "env", "models"],
    },
    Record {
        path: &["clusters", "*", "models"],
        required: &[],
        optional: &["entries", "download-root"],
    },
    Record {
        path: &["clusters", "*", "models", "entries", "*"],
        required: &["root", "dir"],
        optional: &[],
    },
];
