//! What one revision's launchers do with its rows, worked out on demand and remembered.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use sweepcheck_shell::{Event, Next};

use super::footprint::Footprint;
use super::inherited::Inherited;
use super::job::WorkflowJob;
use super::launch::{self, Branch, Launch};
use super::machine::{Machine, place};
use super::mentions;
use super::mount::Mount;
use super::reuse::Reusable;
use super::run::{Invocation, ScriptRun};
use super::step::{self, Selected, Step};
use super::workflow::{self, Caller, Workflow};
use crate::expand::{Row, RowId};
use crate::project::Project;
use crate::project::paths::{is_script, model_prefix};
use crate::resolve::{Route, Setting, Status, Trace};
use crate::store::Memo;
use crate::words::is_in_name;

/// A row, its launcher and its target.
type RunId = (RowId, Option<String>, Option<String>);

/// What one side remembers of its launchers.
#[derive(Default)]
pub(crate) struct Launchers {
    workflow: Memo<(), Option<Rc<Workflow>>>,
    /// For a template and a label, the first runner that selects each launcher.
    runners: Memo<(Rc<str>, String), Rc<[Runner]>>,
    followed: Memo<RowId, Rc<[FollowedRoute]>>,
    runs: Memo<RunId, Option<Rc<ScriptRun>>>,
    pub(super) client_runs: Memo<RunId, Option<Rc<ScriptRun>>>,
    explored: Memo<(String, bool), Option<Rc<ScriptRun>>>,
    mentions: Memo<String, Rc<[String]>>,
    named: Memo<String, Rc<BTreeSet<String>>>,
    offered: Memo<(), Option<Rc<HashSet<String>>>>,
    models: Memo<(), Rc<HashSet<String>>>,
}

/// A route, and what is needed to go on from its end.
pub(super) struct FollowedRoute {
    pub route: Route,
    /// `None` if no launcher was reached.
    through: Option<Through>,
}

/// A launcher, what it did, and which of its branches a route took.
#[derive(Clone)]
struct Through {
    /// Kept for other revisions to reuse.
    _step: Rc<Reusable<Step>>,
    selected: Rc<Selected>,
    launch: Rc<Reusable<Launch>>,
    index: usize,
}

impl Through {
    fn branch(&self) -> &Branch {
        &self.launch.branches[self.index]
    }

    fn invocation<'a>(&'a self, project: &'a Project) -> Option<Invocation<'a>> {
        let script = self.branch().script.as_ref()?;
        let mut inherited = Inherited::After(
            Rc::new(self.selected.inherited.clone()),
            script.exports.clone(),
        );
        if let Some(container) = &script.container {
            inherited = Inherited::Inside(Rc::new(inherited), container.clone());
        }
        Some(Invocation {
            snapshot: &project.snapshot,
            path: script.path.as_ref()?,
            start: &script.start,
            mount: &script.mount,
            inherited,
        })
    }
}

impl FollowedRoute {
    /// The files that decided it, apart from its target.
    pub fn depends_on(&self) -> impl Iterator<Item = &str> {
        self.through.iter().flat_map(
            |Through {
                 selected, launch, ..
             }| {
                let files = selected
                    .loaded
                    .iter()
                    .chain(&launch.depends_on)
                    .chain([&selected.launcher]);
                files.map(String::as_str)
            },
        )
    }

    /// The workflow files that give the job its variables and steps.
    pub fn workflows(&self) -> impl Iterator<Item = &str> {
        self.through
            .iter()
            .flat_map(|through| [workflow::SWEEP, &*through.selected.step.place.path])
    }

    fn is(&self, route: &Route) -> bool {
        self.route.launcher == route.launcher && self.route.target == route.target
    }
}

impl From<Route> for FollowedRoute {
    fn from(route: Route) -> Self {
        Self {
            route,
            through: None,
        }
    }
}

impl Launchers {
    pub fn routes(&self, project: &Project, row: &Row) -> Vec<Route> {
        self.followed(project, row)
            .iter()
            .map(|followed| followed.route.clone())
            .collect()
    }

    /// What the route's script does for the row. `None` if it is no script, or does not parse.
    pub fn run(&self, project: &Project, row: &Row, route: &Route) -> Option<Rc<ScriptRun>> {
        let id = (row.id(), route.launcher.clone(), route.target.clone());
        self.runs.get(project.store(), id, || {
            self.run_once(project, row, route).map(Rc::new)
        })
    }

    /// The same, without remembering it.
    pub fn run_once(&self, project: &Project, row: &Row, route: &Route) -> Option<ScriptRun> {
        self.through(project, row, route)?
            .invocation(project)?
            .run(row.family())
    }

    /// What the launcher does for the row and, `with_script`, what its script does then. That run
    /// is not kept, as an edit of a library has those of all jobs compared.
    pub fn footprint(
        &self,
        project: &Project,
        row: &Row,
        route: &Route,
        with_script: bool,
    ) -> Footprint {
        let Some(through) = self.through(project, row, route) else {
            return Footprint::unknown();
        };
        let mut footprint =
            launch::footprint(&project.snapshot, &through.selected, &row.config.key);
        footprint.is_open |= with_script && route.status == Status::Unknown;
        if with_script && through.branch().script.is_some() {
            let of_script = through
                .invocation(project)
                .and_then(|script| script.footprint(row.family()));
            footprint.extend(of_script.unwrap_or_else(Footprint::unknown));
        }
        footprint
    }

    /// What a script does when nothing is known of its variables.
    pub fn explore(&self, project: &Project, path: &str) -> Option<Rc<ScriptRun>> {
        self.explored
            .get(project.store(), (path.to_owned(), false), || {
                ScriptRun::explore(&project.snapshot, path, Inherited::Unknown).map(Rc::new)
            })
    }

    /// The same for a script that no row reaches. If it is written as a single-node target, it
    /// is given only the variables that some workflow or launcher has.
    pub fn rehearse(&self, project: &Project, path: &str) -> Option<Rc<ScriptRun>> {
        let is_target = project.layout.has_bash_launchers()
            && path.contains("single_node/")
            && self.is_of_a_model(project, path);
        if !is_target {
            return self.explore(project, path);
        }
        let Some(offered) = self.offered(project) else {
            return self.explore(project, path);
        };
        self.explored
            .get(project.store(), (path.to_owned(), true), || {
                ScriptRun::explore(&project.snapshot, path, Inherited::Offered(offered))
                    .map(Rc::new)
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
            texts.extend(
                snapshot
                    .text(&project.layout.path("benchmarks/runtime_settings.sh"))
                    .map(Some),
            );
            let texts: Vec<_> = texts.into_iter().collect::<Option<_>>()?;
            let words = texts.iter().flat_map(|text| text.split(|c| !is_in_name(c)));
            let names: HashSet<&str> = words
                .filter(|word| !word.contains(char::is_lowercase))
                .collect();
            Some(Rc::new(names.into_iter().map(str::to_owned).collect()))
        })
    }

    /// A file, such as `srtslurm.yaml`, as the launcher has written it in its working directory
    /// when it hands off. Parts that only the runner knows stand as `${NAME}` or `$(command)`.
    pub fn written(
        &self,
        project: &Project,
        row: &Row,
        route: &Route,
        name: &str,
    ) -> Option<String> {
        let through = self.through(project, row, route)?;
        let mount = Mount::workspace();
        let machine = Machine::new(
            &project.snapshot,
            &mount,
            &through.selected.inherited,
            &|_, _| Next::Skip,
        );
        Some(
            through
                .branch()
                .command
                .as_ref()?
                .locate(&name.into(), &machine)
                .contents?
                .text
                .to_string(),
        )
    }

    /// The word after an option, such as `--setup-script`, in the command that hands off.
    pub fn handed(
        &self,
        project: &Project,
        row: &Row,
        route: &Route,
        option: &str,
    ) -> Option<Setting> {
        let through = self.through(project, row, route)?;
        let words = &through.branch().command.as_ref()?.argv;
        let word = words
            .iter()
            .skip_while(|word| !word.text.is(option))
            .nth(1)?;
        Some(Setting::new(
            option,
            word.text.to_string(),
            place(&word.origin),
        ))
    }

    /// The environment in which the launcher submits the route's recipe.
    pub(super) fn submitted_in(
        &self,
        project: &Project,
        row: &Row,
        route: &Route,
    ) -> Option<Inherited> {
        let through = self.through(project, row, route)?;
        let exports = through.branch().command.as_ref()?.env.clone();
        Some(Inherited::After(
            Rc::new(through.selected.inherited.clone()),
            exports,
        ))
    }

    /// Gives each launcher's sourcing of files and fatal reads of unset variables, for a row.
    pub fn launcher_events(&self, project: &Project, row: &Row, mut each: impl FnMut(&[Event])) {
        for followed in self.followed(project, row).iter() {
            if let Some(through) = &followed.through {
                each(&through.launch.events);
            }
        }
    }

    /// Gives what the route's launcher does for the row before it hands off, as far as it is remembered.
    pub fn route_events(
        &self,
        project: &Project,
        row: &Row,
        route: &Route,
        each: impl FnMut(&Event),
    ) {
        if let Some(through) = self.through(project, row, route) {
            through.launch.events.iter().for_each(each);
        }
    }

    /// The files that the workflow's step and the launchers run or test for, before a row's target.
    pub fn files_before_target(&self, project: &Project, row: &Row) -> Vec<String> {
        let routes = self.followed(project, row);
        let files = routes.iter().flat_map(FollowedRoute::depends_on);
        files.map(str::to_owned).collect()
    }

    fn through(&self, project: &Project, row: &Row, route: &Route) -> Option<Through> {
        self.followed(project, row)
            .iter()
            .find(|followed| followed.is(route))?
            .through
            .clone()
    }

    /// Whether a file is named for one of the configured models, as targets and their helpers are.
    fn is_of_a_model(&self, project: &Project, file: &str) -> bool {
        let models = self.models.get(project.store(), (), || {
            Rc::new(
                project
                    .masters()
                    .configs
                    .iter()
                    .map(|config| config.model_prefix.clone())
                    .collect(),
            )
        });
        models.contains(model_prefix(file))
    }

    /// The files that a script names, and those that they name in turn.
    pub fn named_from(&self, project: &Project, script: &str) -> Rc<BTreeSet<String>> {
        self.named.get(project.store(), script.to_owned(), || {
            let mut found = BTreeSet::new();
            let mut pending = vec![script.to_owned()];
            while let Some(script) = pending.pop() {
                let named = self.mentions.get(project.store(), script.clone(), || {
                    mentions::named_by(&project.snapshot, &script)
                });
                for path in named.iter() {
                    if found.insert(path.clone()) && is_script(path) {
                        pending.push(path.clone());
                    }
                }
            }
            Rc::new(found)
        })
    }

    fn workflow(&self, project: &Project) -> Option<Rc<Workflow>> {
        self.workflow.get(project.store(), (), || {
            Workflow::read(&project.snapshot).map(Rc::new)
        })
    }

    /// The job that takes a row, and its label's runners.
    fn dispatch(&self, project: &Project, row: &Row) -> Option<(Caller, Rc<[Runner]>)> {
        // Asked for together, so that they come in one batch.
        let workflow = self.workflow(project);
        project.runners();
        let caller = workflow?.caller(row)?.clone();
        let id = (caller.template.path.clone(), row.config.runner.clone());
        let runners = self.runners.get(project.store(), id, || {
            distinct_runners(project, row, &caller)
        });
        Some((caller, runners))
    }

    pub(super) fn launchers_of(&self, project: &Project, row: &Row) -> Vec<String> {
        let runners = self
            .dispatch(project, row)
            .map(|(_, runners)| runners)
            .unwrap_or_default();
        runners
            .iter()
            .filter_map(|runner| runner.launcher.clone())
            .collect()
    }

    pub(super) fn followed(&self, project: &Project, row: &Row) -> Rc<[FollowedRoute]> {
        self.followed.get(project.store(), row.id(), || {
            let Some((caller, runners)) = self.dispatch(project, row) else {
                let why = format!(
                    "no job of `{}` could be found that launches such a row",
                    workflow::SWEEP
                );
                return [Route::unknown(row.place(), why).into()].into();
            };
            if runners.is_empty() {
                let why = format!(
                    "no runner is known to have the label `{}`",
                    row.config.runner
                );
                return [Route::unknown(row.field_place("runner"), why).into()].into();
            }
            let matrix = Rc::new(row.matrix(project).into());
            runners
                .iter()
                .flat_map(|runner| {
                    self.follow_on(
                        project,
                        row,
                        WorkflowJob::new(&caller, &matrix, &runner.name),
                    )
                })
                .collect()
        })
    }

    fn follow_on(&self, project: &Project, row: &Row, job: WorkflowJob) -> Vec<FollowedRoute> {
        let label = project
            .runners()
            .and_then(|runners| Some(runners.label(&row.config.runner)?.place.clone()));
        let first = label.map(|at| {
            Trace::new(
                at,
                format!(
                    "the label `{}` has the runner `{}`",
                    row.config.runner, job.runner
                ),
            )
        });
        let step = step::follow(&project.snapshot, job, row.family());
        let selected = match &step.selected {
            Ok(selected) => selected,
            Err(problem) => {
                return vec![
                    Route {
                        problem: Some(problem.clone()),
                        ..Route::new(Status::Unknown)
                    }
                    .into(),
                ];
            }
        };
        let launch = launch::launch(&project.snapshot, selected, &row.config.key);
        let followed = |(index, branch): (usize, &Branch)| {
            let steps = first
                .iter()
                .chain([&selected.step])
                .chain(&branch.route.steps);
            let route = Route {
                launcher: Some(selected.launcher.clone()),
                steps: steps.cloned().collect(),
                ..branch.route.clone()
            };
            FollowedRoute {
                route,
                through: Some(Through {
                    _step: step.clone(),
                    selected: selected.clone(),
                    launch: launch.clone(),
                    index,
                }),
            }
        };
        launch.branches.iter().enumerate().map(followed).collect()
    }
}

struct Runner {
    name: String,
    launcher: Option<String>,
}

/// The first runner of a row's label that selects each launcher.
fn distinct_runners(project: &Project, row: &Row, caller: &Caller) -> Rc<[Runner]> {
    let matrix = Rc::new(row.matrix(project).into());
    let runner = |name: &String| {
        let job = WorkflowJob::new(caller, &matrix, name);
        let step = step::follow(&project.snapshot, job, row.family());
        let selected = step.selected.as_ref().ok();
        Runner {
            name: name.clone(),
            launcher: selected.map(|selected| selected.launcher.clone()),
        }
    };
    let runners = project.runners();
    let Some(label) = runners
        .as_ref()
        .and_then(|runners| runners.label(&row.config.runner))
    else {
        // A config may name one runner, and runners carry their pool's name as a label.
        let named = runner(&row.config.runner);
        let exists = named
            .launcher
            .as_ref()
            .is_some_and(|path| project.snapshot.entry(path).is_some());
        return if exists {
            Rc::new([named])
        } else {
            Rc::default()
        };
    };
    // Runners that differ only in their number are one pool.
    let firsts = label
        .runners
        .iter()
        .unique_by(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()));
    firsts
        .map(runner)
        .unique_by(|runner| runner.launcher.clone())
        .collect()
}
