//! The sweep's workflow files: the `with:` of each job that takes rows, then the `env:` and the
//! launching step of the template that this job calls.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use sweepcheck_shell::{ParseError, Script};

use super::expression::{self, Expression};
use crate::Place;
use crate::expand::Row;
use crate::project::paths::is_workflow;
use crate::store::Snapshot;
use crate::yaml::Node;

pub(super) const SWEEP: &str = ".github/workflows/run-sweep.yml";
/// The step that starts a launcher is the first that names this directory.
const LAUNCHERS: &str = "runners/launch";

/// Whether the file is the sweep's workflow, or a template that it may call.
pub(crate) fn is_of_the_sweep(path: &str) -> bool {
    path == SWEEP || (is_workflow(path) && path.ends_with("-tmpl.yml"))
}

type Fields<T = Expression> = IndexMap<Box<str>, T, FxBuildHasher>;

/// The sweep's jobs that call a template.
pub(super) struct Workflow(Vec<Caller>);

/// Revisions that have the same workflow files share both parts.
#[derive(Clone)]
pub(super) struct Caller {
    pub call: Rc<Call>,
    pub template: Rc<Template>,
}

/// What the sweep's own file says of such a job.
pub(super) struct Call {
    /// The expression that gives the job its rows. It names one of the planner's buckets.
    rows: String,
    bucket: Bucket,
    pub with: Fields,
    /// The template's path.
    uses: String,
}

/// The kind of rows that a job takes.
#[derive(Clone, Copy, PartialEq)]
struct Bucket {
    multinode: bool,
    agentic: bool,
    evals: bool,
}

impl Bucket {
    /// `None` for a job, such as the canary, that takes no bucket of its own.
    fn named_in(rows: &str) -> Option<Self> {
        let multinode = rows.contains("multi_node") || rows.contains("multinode");
        let evals = rows.contains("evals");
        if !multinode && !evals && !rows.contains("single_node") {
            return None;
        }
        Some(Self {
            multinode,
            agentic: rows.contains("agentic"),
            evals,
        })
    }
}

pub(super) struct Template {
    pub path: Rc<str>,
    pub inputs: Fields<Input>,
    pub env: Fields,
    pub step_env: Fields,
    run: Node,
    /// The pieces of the launching step's script.
    pub script: Vec<Expression>,
    /// The last script that was parsed. Most rows fill it in alike.
    parsed: RefCell<Option<(String, Rc<Script>)>>,
    pub directory: Option<Expression>,
}

pub(super) struct Input {
    pub kind: InputKind,
    pub default: Option<Expression>,
}

pub(super) enum InputKind {
    Boolean,
    Number,
    Text,
}

impl Input {
    fn read(node: &Node) -> Self {
        Self {
            kind: match node.get("type").and_then(Node::text) {
                Some("boolean") => InputKind::Boolean,
                Some("number") => InputKind::Number,
                _ => InputKind::Text,
            },
            default: node.get("default").map(Expression::of),
        }
    }
}

fn fields<T>(maps: &[Option<&Node>], read: fn(&Node) -> T) -> Fields<T> {
    maps.iter()
        .flatten()
        .flat_map(|map| map.fields())
        .map(|(name, value)| (name.into(), read(value)))
        .collect()
}

/// What `read` makes of a workflow file, once for each version of it. `None` unless it loads whole.
fn read_once<T: Clone + 'static>(
    snapshot: &Snapshot,
    path: &str,
    read: impl FnOnce(&Rc<str>, &Node) -> Option<T>,
) -> Option<T> {
    let root = snapshot.yaml_root(path)?;
    if snapshot.is_excerpt(path) {
        return None;
    }
    Option::clone(&*snapshot.parsed(path, |path, _| read(path, &root))?)
}

impl Call {
    fn read(job: &Node) -> Option<Self> {
        let (_, rows) = job.at(&["strategy", "matrix"])?.fields().next()?;
        let rows = rows.text()?;
        Some(Self {
            rows: rows.to_owned(),
            bucket: Bucket::named_in(rows)?,
            with: fields(&[job.get("with")], Expression::of),
            uses: job.get("uses")?.text()?.strip_prefix("./")?.to_owned(),
        })
    }
}

impl Workflow {
    pub fn read(snapshot: &Snapshot) -> Option<Self> {
        let calls: Rc<[Rc<Call>]> = read_once(snapshot, SWEEP, |_, root| {
            let jobs = root.get("jobs")?.fields();
            Some(
                jobs.filter_map(|(_, job)| Call::read(job))
                    .map(Rc::new)
                    .collect(),
            )
        })?;
        let callers = calls.iter().filter_map(|call| {
            Some(Caller {
                call: call.clone(),
                template: read_once(snapshot, &call.uses, Template::read)?,
            })
        });
        Some(Self(callers.collect()))
    }

    /// The job that takes the row. Where the sweep has no eval jobs of its kind, its throughput job.
    pub fn caller(&self, row: &Row) -> Option<&Caller> {
        let taking = |evals| {
            let bucket = Bucket {
                multinode: row.config.multinode,
                agentic: row.is_agentic(),
                evals,
            };
            let callers = self.0.iter().filter(|caller| caller.call.bucket == bucket);
            let workload = row.arm.workload.label();
            callers.min_by_key(|caller| !caller.call.rows.contains(&workload))
        };
        taking(row.eval.is_some()).or_else(|| taking(false))
    }
}

/// A step's script, as far as the line that starts the launcher.
fn up_to_launcher(run: &str) -> &str {
    // What follows the launcher is left out, unless it may close something that is open.
    let line = run
        .split_inclusive('\n')
        .rfind(|line| line.contains(LAUNCHERS))
        .unwrap_or(run);
    let is_plain =
        !line.starts_with([' ', '\t']) && line.trim_end().trim_end_matches('"').ends_with(".sh");
    match run.rfind(line) {
        Some(start) if is_plain => &run[..start + line.len()],
        _ => run,
    }
}

impl Template {
    fn read(path: &Rc<str>, root: &Node) -> Option<Rc<Self>> {
        let launches = |step: &&Node| {
            step.get("run")
                .and_then(Node::text)
                .is_some_and(|run| run.contains(LAUNCHERS))
        };
        let mut jobs = root.get("jobs")?.fields();
        let (job, step) = jobs
            .find_map(|(_, job)| Some((job, job.get("steps")?.items().iter().find(launches)?)))?;
        let default_directory = ["defaults", "run", "working-directory"];
        let directory = step
            .get("working-directory")
            .or_else(|| job.at(&default_directory))
            .or_else(|| root.at(&default_directory));
        let run = step.get("run")?;
        Some(Rc::new(Self {
            path: path.clone(),
            inputs: fields(&[root.at(&["on", "workflow_call", "inputs"])], Input::read),
            env: fields(&[root.get("env"), job.get("env")], Expression::of),
            step_env: fields(&[step.get("env")], Expression::of),
            run: run.clone(),
            script: expression::pieces(up_to_launcher(run.text()?)),
            parsed: RefCell::default(),
            directory: directory.map(Expression::of),
        }))
    }

    /// The launching step's script, once its expressions are filled in.
    pub fn parse(&self, text: String) -> Result<Rc<Script>, ParseError> {
        if let Some((last, script)) = &*self.parsed.borrow()
            && *last == text
        {
            return Ok(script.clone());
        }
        let script = Rc::new(Script::parse_at(&self.path, &text, self.place().line)?);
        self.parsed.replace(Some((text, script.clone())));
        Ok(script)
    }

    pub fn sets(&self, name: &str) -> bool {
        self.env.contains_key(name) || self.step_env.contains_key(name)
    }

    /// Where the launching step's script starts.
    pub fn place(&self) -> Place {
        let is_block = self.run.text().is_some_and(|text| text.contains('\n'));
        Place::line(self.path.clone(), self.run.span.line + u32::from(is_block))
    }
}
