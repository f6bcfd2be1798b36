//! The environment that a script starts in: the workflow's, changed by each script before it.

use std::collections::HashSet;
use std::rc::Rc;

use sweepcheck_shell::{Container, Environment, Exported, Text};

use super::job::WorkflowJob;
use super::mount::WORKSPACE;

/// Variables that the runner, Slurm or an image sets. One that ends in `_` is a prefix.
const AMBIENT: [&str; 24] = [
    "HOME",
    "USER",
    "LOGNAME",
    "PATH",
    "LANG",
    "TERM",
    "CI",
    "LD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "PYTHONPATH",
    "CUDA_HOME",
    "ROCM_PATH",
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "NVIDIA_",
    "GITHUB_",
    "RUNNER_",
    "SLURM_JOB",
    "SLURM_NODE",
    "SLURM_STEP",
    "SLURM_PROCID",
    "SLURM_NNODES",
    "SLURMD_",
];

fn is_ambient(name: &str) -> bool {
    let is_prefix = |own: &str| own.ends_with('_') || own.starts_with("SLURM");
    AMBIENT.iter().any(|own| {
        if is_prefix(own) {
            name.starts_with(own)
        } else {
            name == *own
        }
    })
}

/// A variable that is unknown if it may be set, and otherwise unset.
fn unknown_if(may_be_set: bool, name: &str) -> Option<Text> {
    if may_be_set {
        Some(Text::unknown_variable(name))
    } else {
        None
    }
}

/// A variable in a container that is not given it.
pub(super) fn of_image(name: &str) -> Option<Text> {
    let is_the_runners = ["GITHUB_", "RUNNER_"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    unknown_if(is_ambient(name) && !is_the_runners, name)
}

#[derive(Clone)]
pub(super) enum Inherited {
    /// Any variable may be set, to anything.
    Unknown,
    /// These variables may be set, to anything: the ones that workflows and launchers name.
    Offered(Rc<HashSet<String>>),
    Job(Rc<WorkflowJob>),
    /// After a script's exports.
    After(Rc<Inherited>, Environment),
    Inside(Rc<Inherited>, Rc<Container>),
    /// With the variables that a recipe gives its benchmark.
    Benchmark(Rc<Inherited>, Rc<[Exported]>),
    /// With one variable's value replaced, to see what depends on it.
    With(Rc<Inherited>, &'static str, Text),
}

impl Inherited {
    pub fn get(&self, name: &str) -> Option<Text> {
        match self {
            // Wherever a container has the repository, such a variable says where.
            Self::Unknown | Self::Offered(_) if name.ends_with("_WORKSPACE") => {
                Some(WORKSPACE.into())
            }
            Self::Unknown => Some(Text::unknown_variable(name)),
            Self::Offered(names) => unknown_if(names.contains(name) || is_ambient(name), name),
            Self::Job(job) => job.variable(name).or_else(|| match name {
                "GITHUB_WORKSPACE" => Some(WORKSPACE.into()),
                "RUNNER_NAME" => Some((*job.runner).into()),
                _ => unknown_if(is_ambient(name), name),
            }),
            Self::After(outer, changes) => match changes.get(name) {
                Some(var) => var.value.clone(),
                None => outer.get(name).or_else(|| unknown_if(changes.open, name)),
            },
            Self::Inside(outer, container) => match container.sets(name) {
                Some(var) => var.value.clone(),
                None if container.passes(name) => outer.get(name),
                None => unknown_if(container.may_set_more() || is_ambient(name), name),
            },
            Self::Benchmark(outer, variables) => {
                match variables.iter().rfind(|var| &*var.name == name) {
                    Some(var) => var.value.clone(),
                    None => outer.get(name),
                }
            }
            Self::With(_, own, value) if *own == name => Some(value.clone()),
            Self::With(outer, ..) => outer.get(name),
        }
    }

    /// Whether the variable is surely in the environment.
    pub fn has(&self, name: &str) -> bool {
        match self {
            Self::Unknown | Self::Offered(_) => false,
            Self::Job(job) => job.caller.template.sets(name),
            Self::After(outer, changes) => match changes.get(name) {
                Some(var) => var.value.is_some(),
                None => outer.has(name),
            },
            Self::Inside(outer, container) => {
                container.sets(name).is_some() || (container.passes(name) && outer.has(name))
            }
            Self::Benchmark(outer, variables) => {
                variables.iter().any(|var| &*var.name == name) || outer.has(name)
            }
            Self::With(outer, ..) => outer.has(name),
        }
    }

    pub fn is_of_a_benchmark(&self) -> bool {
        match self {
            Self::Benchmark(..) => true,
            Self::After(outer, _) | Self::Inside(outer, _) | Self::With(outer, ..) => {
                outer.is_of_a_benchmark()
            }
            Self::Unknown | Self::Offered(_) | Self::Job(_) => false,
        }
    }

    /// Where a launcher's container leaves out a variable that is set outside it.
    pub fn withholds(&self, name: &str) -> Option<&Container> {
        match self {
            Self::Inside(outer, container) if outer.has(name) && !self.has(name) => Some(container),
            _ => None,
        }
    }

    /// What the launcher adds to the workflow's variables, earliest first.
    pub fn launcher_exports(&self) -> Vec<&Exported> {
        match self {
            Self::After(outer, _) if matches!(**outer, Self::Job(_)) => Vec::new(),
            Self::After(_, changes) => changes.iter().collect(),
            Self::Inside(outer, container) => {
                let mut exports = outer.launcher_exports();
                exports.retain(|var| container.passes(&var.name));
                exports.extend(&container.variables);
                exports
            }
            Self::Benchmark(outer, _) | Self::With(outer, ..) => outer.launcher_exports(),
            Self::Unknown | Self::Offered(_) | Self::Job(_) => Vec::new(),
        }
    }
}
