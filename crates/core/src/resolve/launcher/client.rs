//! The script of the repository that a recipe's `benchmark.command` runs.

use std::rc::Rc;

use sweepcheck_shell::{Command, Exported, Next, Script, Start, Text};

use super::footprint::Footprint;
use super::handoff::script_word;
use super::inherited::Inherited;
use super::machine::Machine;
use super::mount::Mount;
use super::run::{Invocation, ScriptRun};
use crate::Place;
use crate::expand::{self, Row};
use crate::project::Config;
use crate::project::paths::{is_benchmark, is_script};
use crate::resolve::recipe::{self, Value};
use crate::resolve::{ChangedPaths, Link, Revision, Route, Status, Touch};
use crate::store::Snapshot;

/// Where srt-slurm mounts the project in a job's containers.
const MOUNT: &str = "/infmax-workspace";

/// A script that a recipe names as its benchmark.
pub(crate) struct Client {
    /// In the repository. It may not exist.
    pub path: String,
    /// The recipe's `benchmark.command`.
    pub place: Place,
    start: Start,
    mount: Mount,
    inherited: Inherited,
}

impl Revision {
    /// `None` if the route has no recipe, or its benchmark is no script of the repository.
    pub fn client(&self, row: &Row, route: &Route) -> Option<Client> {
        // srt-slurm runs an eval with a command of its own.
        if route.status != Status::Found || !route.is_recipe() || row.eval.is_some() {
            return None;
        }
        let project = &self.project;
        let recipe = self.recipes.recipe(project, row, route).ok()?;
        if recipe.at(&["benchmark", "type"])?.text() != Some("custom") {
            return None;
        }
        let written = recipe.at(&["benchmark", "command"])?;
        let place = written.place.clone();
        let script = Script::parse_at(&place.path, written.text()?, place.line).ok()?;

        // What a launcher that is written in Python exports cannot be seen.
        let submitted = if recipe::is_bound(project, &row.arm) {
            Inherited::Unknown
        } else {
            self.launchers.submitted_in(project, row, route)?
        };
        let inherited = Inherited::Benchmark(Rc::new(submitted), variables(&recipe).into());
        let mount = Mount {
            at: MOUNT.into(),
            directory: project.layout.root.trim_end_matches('/').to_owned(),
        };
        let named = |command: &Command| {
            let (index, name) = script_word(command)?;
            Some((
                index,
                mount.inside(name.absolute(&command.cwd).known()?)?,
                name,
            ))
        };
        let next = |_: &Machine, command: &Command| {
            if named(command).is_some() {
                Next::Stop
            } else {
                Next::Skip
            }
        };
        let cwd: Text = ["/".into(), Text::unknown("${PWD}")].into_iter().collect();
        let transcript = Machine::new(&project.snapshot, &mount, &inherited, &next)
            .follow(&script, &Start::new("bash", cwd));

        let mut surely_run = transcript.commands().filter(|(event, _)| event.certain);
        let (command, (index, path, name)) =
            surely_run.find_map(|(_, command)| Some((command, named(command)?)))?;
        let mut start = Start::new(name, command.cwd.clone());
        start.args = command.argv[index + 1..]
            .iter()
            .map(|word| word.text.clone())
            .collect();
        let inherited = Inherited::After(Rc::new(inherited), command.env.clone());
        Some(Client {
            path,
            place,
            start,
            mount,
            inherited,
        })
    }

    /// What that script does in the environment that the job gives it. `None` also if it is
    /// missing or does not parse.
    pub fn client_run(&self, row: &Row, route: &Route) -> Option<Rc<ScriptRun>> {
        let id = (row.id(), route.launcher.clone(), route.target.clone());
        self.launchers
            .client_runs
            .get(self.project.store(), id, || {
                self.client(row, route)?
                    .invocation(&self.project.snapshot)
                    .run(row.family())
                    .map(Rc::new)
            })
    }

    /// The files among `changed` that the key's recipes run as their benchmarks, or that those name.
    pub(in crate::resolve) fn client_touches(
        &self,
        config: &Rc<Config>,
        changed: &ChangedPaths,
    ) -> Vec<Touch> {
        // Every recipe must be read to tell, so that is not done for a script of another kind of job.
        let may_be_run = |path: &String| {
            is_benchmark(path)
                && is_script(path)
                && !(config.multinode && path.contains("single_node/"))
        };
        if !changed.keys().any(may_be_run) {
            return Vec::new();
        }
        let has_recipe =
            |row: &Row| row.arm.names_recipe() || recipe::is_bound(&self.project, &row.arm);
        let mut touches = Vec::new();
        for row in expand::sample(config).into_iter().filter(has_recipe) {
            for client in self
                .routes(&row)
                .iter()
                .filter_map(|route| self.client(&row, route))
            {
                let named = self.launchers.named_from(&self.project, &client.path);
                let used = named
                    .iter()
                    .chain([&client.path])
                    .filter(|path| changed.contains_key(*path));
                touches.extend(used.map(|path| Touch::new(path, Link::Script)));
            }
        }
        touches
    }
}

impl Client {
    fn invocation<'a>(&'a self, snapshot: &'a Rc<Snapshot>) -> Invocation<'a> {
        Invocation {
            snapshot,
            path: &self.path,
            start: &self.start,
            mount: &self.mount,
            inherited: self.inherited.clone(),
        }
    }

    pub fn footprint(&self, snapshot: &Rc<Snapshot>, row: &Row) -> Footprint {
        self.invocation(snapshot)
            .footprint(row.family())
            .unwrap_or_else(Footprint::unknown)
    }
}

/// The variables that the recipe gives its benchmark. Of a repeated one, the last counts.
fn variables(recipe: &Value) -> Vec<Exported> {
    let blocks = [recipe.get("environment"), recipe.at(&["benchmark", "env"])];
    let variable = |(name, value): (&str, &Value)| {
        let place = sweepcheck_shell::Place {
            file: value.place.path.clone(),
            line: value.place.line,
        };
        Exported {
            name: name.into(),
            value: Some(value.shown().into()),
            origin: place.clone(),
            place,
        }
    };
    blocks
        .into_iter()
        .flatten()
        .flat_map(Value::fields)
        .map(variable)
        .collect()
}
