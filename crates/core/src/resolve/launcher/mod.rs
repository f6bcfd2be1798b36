//! Resolution by following the repository's own workflows and Bash launchers.
//!
//! A row's label names runners; the workflow's step turns a runner's name into a launcher; the
//! launcher is followed up to the command that hands off to a script or a recipe; and a script is
//! followed in the environment that this command gives it.

mod budget;
mod container;
mod expression;
mod handoff;
mod inherited;
mod launch;
mod machine;
mod mentions;
mod options;
mod roles;
mod run;
#[cfg(test)]
mod tests;
mod touches;
mod workflow;

use std::collections::HashSet;
use std::rc::Rc;

use sweepcheck_shell::{Event, Next};

pub(crate) use handoff::is_benchmark;
pub(crate) use launch::exit_reason;
pub(crate) use machine::{in_workspace, parsed, place};
pub(crate) use mentions::is_script;
pub(crate) use options::{Flag, flags, may_be_flags};
pub(crate) use roles::Process;
pub(crate) use run::ScriptRun;
pub(crate) use touches::one_of_each_kind;

use super::{Effective, Route, Setting, Status, Trace};
use crate::change::Memo;
use crate::expand::{Row, RowId};
use crate::project::Project;
use inherited::Inherited;
use launch::{Launch, Outcome, Selected};
use machine::{Machine, Mount, Runs};
use workflow::{Caller, Workflow, WorkflowJob};

/// The longest text that a workflow's expressions may build.
const LONGEST_VALUE: usize = 1 << 20;

/// A row, its launcher and its target.
type RunId = (RowId, Option<String>, Option<String>);

/// What one side remembers of its launchers.
#[derive(Default)]
pub(crate) struct Launchers {
    workflow: Memo<(), Option<Rc<Workflow>>>,
    /// For a template and a label, the first runner that selects each launcher.
    runners: Memo<(Rc<str>, String), Rc<[Runner]>>,
    claimed: Memo<String, bool>,
    ways: Memo<RowId, Rc<[Way]>>,
    launches: Runs<Launch>,
    runs: Memo<RunId, Option<Rc<ScriptRun>>>,
    explored: Memo<(String, bool), Option<Rc<ScriptRun>>>,
    mentions: Memo<String, Rc<[String]>>,
    offered: Memo<(), Option<Rc<HashSet<String>>>>,
    models: Memo<(), Rc<HashSet<String>>>,
}

/// A route, and what is needed to go on from its end.
struct Way {
    route: Route,
    /// The launcher, what it did, and which of its outcomes this is.
    through: Option<(Rc<Selected>, Rc<Launch>, usize)>,
}

impl Way {
    fn outcome(&self) -> Option<(&Selected, &Outcome)> {
        self.through.as_ref().map(|(selected, launch, index)| (&**selected, &launch.outcomes[*index]))
    }

    /// The files that decided it, apart from its target.
    fn depends_on(&self) -> impl Iterator<Item = &str> {
        self.through.iter().flat_map(|(selected, launch, _)| {
            let files = selected.loaded.iter().chain(&launch.depends_on).chain([&selected.launcher]);
            files.map(String::as_str).chain([&*selected.step.place.path])
        })
    }

    fn is(&self, route: &Route) -> bool {
        self.route.launcher == route.launcher && self.route.target == route.target
    }
}

impl From<Route> for Way {
    fn from(route: Route) -> Self {
        Self { route, through: None }
    }
}

impl Launchers {
    pub fn routes(&self, project: &Project, row: &Row) -> Vec<Route> {
        self.ways(project, row).iter().map(|way| way.route.clone()).collect()
    }

    pub fn effective(&self, project: &Project, row: &Row, route: &Route) -> Option<Rc<Effective>> {
        Some(self.run(project, row, route)?.effective().clone())
    }

    /// What the route's script does for the row. `None` if it is no script, or does not parse.
    pub fn run(&self, project: &Project, row: &Row, route: &Route) -> Option<Rc<ScriptRun>> {
        self.runs.get(project.store(), (row.id(), route.launcher.clone(), route.target.clone()), || {
            let ways = self.ways(project, row);
            let (selected, outcome) = ways.iter().find(|way| way.is(route))?.outcome()?;
            let script = outcome.script.as_ref()?;
            let mut inherited = Inherited::After(Rc::new(selected.inherited.clone()), script.exports.clone());
            if let Some(container) = &script.container {
                inherited = Inherited::Inside(Rc::new(inherited), container.clone());
            }
            ScriptRun::new(&project.snapshot, script.path.as_ref()?, &script.start, &script.mount, inherited)
                .map(Rc::new)
        })
    }

    /// What a script does when nothing is known of its variables.
    pub fn explore(&self, project: &Project, path: &str) -> Option<Rc<ScriptRun>> {
        self.explored.get(project.store(), (path.to_owned(), false), || {
            ScriptRun::explore(&project.snapshot, path, Inherited::Unknown).map(Rc::new)
        })
    }

    /// The same for a script that no row reaches. If it is written as a single-node target, it
    /// is given only the variables that some workflow or launcher has.
    pub fn rehearse(&self, project: &Project, path: &str) -> Option<Rc<ScriptRun>> {
        let is_target = project.layout.has_bash_launchers()
            && path.contains("single_node/")
            && self.is_of_a_model(project, path);
        let Some(offered) = is_target.then(|| self.offered(project)).flatten() else {
            return self.explore(project, path);
        };
        self.explored.get(project.store(), (path.to_owned(), true), || {
            ScriptRun::explore(&project.snapshot, path, Inherited::Offered(offered)).map(Rc::new)
        })
    }

    /// Every variable that a workflow or a launcher could hand to a single-node script.
    fn offered(&self, project: &Project) -> Option<Rc<HashSet<String>>> {
        self.offered.get(project.store(), (), || {
            let snapshot = &project.snapshot;
            let launchers = snapshot
                .starting_with(&project.layout.path("runners/"))
                .iter()
                .filter(|entry| is_script(&entry.path));
            let mut texts: Vec<_> = launchers.map(|entry| snapshot.text(&entry.path)).collect();
            let workflows = snapshot
                .starting_with(".github/workflows/")
                .iter()
                .filter(|entry| entry.path.ends_with(".yml"));
            texts.extend(
                workflows
                    .filter(|entry| entry.path.contains("bench"))
                    .map(|entry| snapshot.text(&entry.path)),
            );
            self.workflow(project)?;
            texts.extend(snapshot.text(&project.layout.path("benchmarks/runtime_settings.sh")).map(Some));
            let texts: Vec<_> = texts.into_iter().collect::<Option<_>>()?;
            let words =
                texts.iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
            let names: HashSet<&str> = words.filter(|word| !word.contains(char::is_lowercase)).collect();
            Some(Rc::new(names.into_iter().map(str::to_owned).collect()))
        })
    }

    /// A file, such as `srtslurm.yaml`, as the launcher has written it in its working directory
    /// when it hands off. Parts that only the runner knows stand as `${NAME}` or `$(command)`.
    pub fn written(&self, project: &Project, row: &Row, route: &Route, name: &str) -> Option<String> {
        let ways = self.ways(project, row);
        let (selected, outcome) = ways.iter().find(|way| way.is(route))?.outcome()?;
        let mount = Mount::workspace();
        let machine = Machine::new(&project.snapshot, &mount, &selected.inherited, &|_, _| Next::Skip);
        Some(outcome.command.as_ref()?.locate(&name.into(), &machine).contents?.text.to_string())
    }

    /// The word after an option, such as `--setup-script`, in the command that hands off.
    pub fn handed(&self, project: &Project, row: &Row, route: &Route, option: &str) -> Option<Setting> {
        let ways = self.ways(project, row);
        let words = &ways.iter().find(|way| way.is(route))?.outcome()?.1.command.as_ref()?.argv;
        let word = words.iter().skip_while(|word| !word.text.is(option)).nth(1)?;
        Some(Setting::new(option, word.text.to_string(), place(&word.origin)))
    }

    /// Gives each launcher's sourcing of files and fatal reads of unset variables, for a row.
    pub fn launcher_events(&self, project: &Project, row: &Row, mut each: impl FnMut(&[Event])) {
        self.ways(project, row)
            .iter()
            .flat_map(|way| &way.through)
            .for_each(|(_, launch, _)| each(&launch.events));
    }

    fn workflow(&self, project: &Project) -> Option<Rc<Workflow>> {
        self.workflow.get(project.store(), (), || Workflow::read(&project.snapshot).map(Rc::new))
    }

    /// The job that takes a row, and its label's runners.
    fn dispatch(&self, project: &Project, row: &Row) -> Option<(Rc<Caller>, Rc<[Runner]>)> {
        // Asked for together, so that they come in one batch.
        let (workflow, _) = (self.workflow(project), project.runners());
        let caller = workflow?.caller(row)?.clone();
        let id = (caller.template.path.clone(), row.config.runner.clone());
        let runners = self.runners.get(project.store(), id, || distinct_runners(project, row, &caller));
        Some((caller, runners))
    }

    fn launchers_of(&self, project: &Project, row: &Row) -> Vec<String> {
        let runners = self.dispatch(project, row).map(|(_, runners)| runners).unwrap_or_default();
        runners.iter().filter_map(|runner| runner.launcher.clone()).collect()
    }

    fn ways(&self, project: &Project, row: &Row) -> Rc<[Way]> {
        self.ways.get(project.store(), row.id(), || {
            let Some((caller, runners)) = self.dispatch(project, row) else {
                let why = format!("no job of `{}` could be found that launches such a row", workflow::SWEEP);
                return [Route::unknown(row.place(), why).into()].into();
            };
            if runners.is_empty() {
                let why = format!("no runner is known to have the label `{}`", row.config.runner);
                return [Route::unknown(row.field_place("runner"), why).into()].into();
            }
            let matrix = Rc::new(row.matrix(project).into());
            runners
                .iter()
                .flat_map(|runner| {
                    self.ways_on(project, row, WorkflowJob::new(&caller, &matrix, &runner.name))
                })
                .collect()
        })
    }

    fn ways_on(&self, project: &Project, row: &Row, job: WorkflowJob) -> Vec<Way> {
        let label =
            project.runners().and_then(|runners| Some(runners.label(&row.config.runner)?.place.clone()));
        let first = label.map(|at| {
            Trace::new(at, format!("the label `{}` has the runner `{}`", row.config.runner, job.runner))
        });
        let selected = match launch::select(&project.snapshot, job) {
            Ok(selected) => Rc::new(selected),
            Err(problem) => {
                return vec![Route { problem: Some(problem), ..Route::new(Status::Unknown) }.into()];
            }
        };
        let launch = self.launches.get(&row.config.key, &selected.launcher, &selected.inherited, || {
            launch::launch(&project.snapshot, &selected)
        });
        let way = |(index, outcome): (usize, &Outcome)| {
            let mut route = Route { launcher: Some(selected.launcher.clone()), ..outcome.route.clone() };
            route.steps.splice(..0, first.iter().chain([&selected.step]).cloned());
            Way { route, through: Some((selected.clone(), launch.clone(), index)) }
        };
        launch.outcomes.iter().enumerate().map(way).collect()
    }
}

struct Runner {
    name: String,
    launcher: Option<String>,
}

/// The first runner of a row's label that selects each launcher.
fn distinct_runners(project: &Project, row: &Row, caller: &Rc<Caller>) -> Rc<[Runner]> {
    let matrix = Rc::new(row.matrix(project).into());
    let runner = |name: &String| {
        let selected = launch::select(&project.snapshot, WorkflowJob::new(caller, &matrix, name));
        Runner { name: name.clone(), launcher: selected.ok().map(|selected| selected.launcher) }
    };
    let runners = project.runners();
    let Some(label) = runners.as_ref().and_then(|runners| runners.label(&row.config.runner)) else {
        // A config may name one runner, and runners carry their pool's name as a label.
        let exists = |runner: &Runner| {
            runner.launcher.as_ref().is_some_and(|path| project.snapshot.entry(path).is_some())
        };
        return Some(runner(&row.config.runner)).filter(exists).into_iter().collect();
    };
    // Runners that differ only in their number are one pool.
    let (mut pools, mut launchers) = (HashSet::new(), HashSet::new());
    let firsts =
        label.runners.iter().filter(|name| pools.insert(name.trim_end_matches(|c: char| c.is_ascii_digit())));
    firsts.map(runner).filter(|runner| launchers.insert(runner.launcher.clone())).collect()
}
