//! Commands that start another one elsewhere: `sbatch`, `srun` and `docker run`.

use std::rc::Rc;

use super::Shell;
use super::redirect::Sink;
use super::variables::{Data, Variable};
use crate::container::{Container, Runtime};
use crate::files::ChangeKind;
use crate::text::Text;
use crate::transcript::Command;
use crate::value::{Place, Value};

pub(super) const RANK: &str = "SLURM_PROCID";

/// With more tasks than this, one is followed, and its rank is unknown.
const MOST_TASKS: usize = 8;

/// A command that is started elsewhere, and its surroundings.
pub(super) struct Remote {
    container: Container,
    argv: Vec<Value>,
    /// `argv` is a script for `sbatch`.
    is_batch: bool,
}

impl Shell<'_> {
    /// What the command starts, if that is to be followed and can be.
    pub(super) fn remote(&mut self, command: &Command) -> Option<Remote> {
        if !self.follows_jobs || command.program() == "salloc" {
            return None;
        }
        let (container, argv) = Container::started_by(command)?;
        let is_batch = command.program() == "sbatch";
        if is_batch {
            let (_, file) = self.locate(&argv[0].text);
            self.load(&file)?;
        }
        Some(Remote {
            container,
            argv,
            is_batch,
        })
    }

    /// Follows what is started. Nothing of it comes back: not its output, its status or its files.
    pub(super) fn follow_remote(&mut self, remote: Remote) {
        let Remote {
            mut container,
            argv,
            is_batch,
        } = remote;
        self.read_env_files(&mut container);
        if is_batch {
            return self.inside(&container, |shell| {
                shell.allocate(&container);
                shell.bash(&argv);
            });
        }
        if container.runtime == Runtime::Docker {
            return self.inside(&container, |shell| shell.program(argv));
        }
        let read_outside = self.rank_was_read.replace(false);
        for rank in self.ranks(&container) {
            self.inside(&container, |shell| {
                shell.provide(RANK, rank, &container.place);
                shell.program(argv.clone());
            });
            // The other tasks would do just the same.
            if !self.rank_was_read.get() {
                break;
            }
        }
        self.rank_was_read.set(read_outside);
    }

    fn read_env_files(&mut self, container: &mut Container) {
        // An option on the command line wins over a file.
        let given = std::mem::take(&mut container.variables);
        for path in container.env_files.clone() {
            let Some(contents) = self.locate(&path).1.contents else {
                container.open = true;
                continue;
            };
            self.spend_bytes(contents.raw().len());
            for line in contents
                .text
                .split('\n')
                .filter(|line| !line.is("") && !line.raw().starts_with('#'))
            {
                container.give(&contents.with_text(line));
            }
        }
        container.variables.extend(given);
    }

    /// Sets what Slurm tells a batch script of its allocation.
    fn allocate(&mut self, container: &Container) {
        self.provide("SLURM_SUBMIT_DIR", self.state.cwd.clone(), &container.place);
        for (name, count) in [
            ("SLURM_NNODES", &container.nodes),
            ("SLURM_JOB_NUM_NODES", &container.nodes),
            ("SLURM_NTASKS", &container.tasks),
        ] {
            let count = count
                .clone()
                .unwrap_or_else(|| Text::unknown_variable(name));
            self.provide(name, count, &container.place);
        }
    }

    /// The rank of each task that `srun` starts.
    fn ranks(&self, container: &Container) -> Vec<Text> {
        let count = container
            .tasks
            .clone()
            .or_else(|| Some(self.scalar("SLURM_NTASKS")?.text));
        match count.and_then(|count| count.known()?.parse().ok()) {
            Some(count @ 1..=MOST_TASKS) => {
                (0..count).map(|rank| rank.to_string().into()).collect()
            }
            _ => vec![Text::unknown_variable(RANK)],
        }
    }

    fn inside(&mut self, container: &Container, work: impl FnOnce(&mut Self)) {
        let before = self.state.clone();
        let sink = std::mem::replace(&mut self.sink, Sink::Terminal);
        let in_job = std::mem::replace(&mut self.in_job, true);
        self.subshell(|shell| {
            shell.set_up(container);
            work(shell);
        });
        self.in_job = in_job;
        self.sink = sink;
        self.state = before;
    }

    fn set_up(&mut self, container: &Container) {
        self.state.input = None;
        if let Some(passed) = &container.passed {
            let values: Vec<_> = passed
                .iter()
                .filter_map(|name| Some((name, self.exported(name)?)))
                .collect();
            self.state.variables = Default::default();
            self.state.functions = Default::default();
            self.state.environment = None;
            self.state.isolated = true;
            self.state.open = false;
            for (name, value) in values {
                self.provide(name, value.text, &value.origin);
            }
        }
        if container.open {
            self.lose_sight();
        }
        for variable in &container.variables {
            self.provide(
                &variable.name,
                variable.value.clone().unwrap_or_default(),
                &variable.place,
            );
        }
        for (from, to) in &container.mounts {
            if from != to {
                self.change(to.clone(), ChangeKind::Mount(from.clone()));
            }
        }
        if let Some(workdir) = &container.workdir {
            self.state.cwd = workdir.clone();
        } else if container.runtime == Runtime::Docker {
            self.state.cwd = [Text::from("/"), Text::unknown_variable("PWD")]
                .into_iter()
                .collect();
        }
    }

    fn provide(&mut self, name: &str, text: Text, place: &Place) {
        let data = Data::Scalar(Value::new(text, place.clone()));
        let variable = Variable {
            data,
            exported: true,
            place: place.clone(),
            ..self.blank(name)
        };
        self.store(&name.into(), Some(Rc::new(variable)));
    }
}
