//! What the sweep's workflow files set for a row: the `with:` of the job that takes it, then the
//! `env:` and the launching step of the template that this job calls.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;
use sweepcheck_shell::{ParseError, Script, Text};

use super::expression::{self, Contexts, Known};
use super::mount::WORKSPACE;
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

type Fields = FxHashMap<Rc<str>, Node>;

/// The sweep's jobs that call a template.
pub(super) struct Workflow(Vec<Rc<Caller>>);

pub(super) struct Caller {
    /// The expression that gives the job its rows. It names one of the planner's buckets.
    rows: String,
    bucket: Bucket,
    with: Fields,
    pub template: Rc<Template>,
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
    inputs: Fields,
    env: Fields,
    step_env: Fields,
    run: Node,
    script: String,
    /// The last script that was parsed. Most rows fill it in alike.
    parsed: RefCell<Option<(String, Rc<Script>)>>,
    directory: Option<Node>,
}

fn fields<'a>(maps: impl IntoIterator<Item = Option<&'a Node>>) -> Fields {
    maps.into_iter()
        .flatten()
        .flat_map(Node::fields)
        .map(|(name, value)| (name.into(), value.clone()))
        .collect()
}

impl Workflow {
    pub fn read(snapshot: &Snapshot) -> Option<Self> {
        let root = snapshot.yaml_root(SWEEP)?;
        if snapshot.is_excerpt(SWEEP) {
            return None;
        }
        let mut templates = HashMap::new();
        let callers = root.get("jobs")?.fields().filter_map(|(_, job)| {
            let rows = job
                .at(&["strategy", "matrix"])?
                .fields()
                .next()?
                .1
                .text()?
                .to_owned();
            let path = job.get("uses")?.text()?.strip_prefix("./")?;
            let template = templates
                .entry(path)
                .or_insert_with(|| Template::read(snapshot, path).map(Rc::new));
            Some(Rc::new(Caller {
                bucket: Bucket::named_in(&rows)?,
                rows,
                with: fields([job.get("with")]),
                template: template.clone()?,
            }))
        });
        Some(Self(callers.collect()))
    }

    /// The job that takes the row. Where the sweep has no eval jobs of its kind, its throughput job.
    pub fn caller(&self, row: &Row) -> Option<&Rc<Caller>> {
        let taking = |evals| {
            let bucket = Bucket {
                multinode: row.config.multinode,
                agentic: row.is_agentic(),
                evals,
            };
            let callers = self.0.iter().filter(|caller| caller.bucket == bucket);
            let workload = row.arm.workload.label();
            callers.min_by_key(|caller| !caller.rows.contains(&workload))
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
    fn read(snapshot: &Snapshot, path: &str) -> Option<Self> {
        let root = snapshot.yaml_root(path)?;
        if snapshot.is_excerpt(path) {
            return None;
        }
        let launches = |step: &&Node| {
            step.get("run")
                .and_then(Node::text)
                .is_some_and(|run| run.contains(LAUNCHERS))
        };
        let mut jobs = root.get("jobs")?.fields();
        let (job, step) = jobs
            .find_map(|(_, job)| Some((job, job.get("steps")?.items().iter().find(launches)?)))?;
        let default = |node: &Node| node.at(&["defaults", "run", "working-directory"]).cloned();
        Some(Self {
            path: path.into(),
            inputs: fields([root.at(&["on", "workflow_call", "inputs"])]),
            env: fields([root.get("env"), job.get("env")]),
            step_env: fields([step.get("env")]),
            run: step.get("run")?.clone(),
            script: up_to_launcher(step.get("run")?.text()?).to_owned(),
            parsed: RefCell::default(),
            directory: step
                .get("working-directory")
                .cloned()
                .or_else(|| default(job))
                .or_else(|| default(&root)),
        })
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

/// One row on one runner. Its variables are worked out only when a script reads them.
pub(super) struct WorkflowJob {
    pub caller: Rc<Caller>,
    matrix: Rc<Value>,
    pub runner: Rc<str>,
    /// A value is being read through `env.`, where a further `env.` is not allowed.
    in_env: Cell<bool>,
    /// The template-wide variables that have been worked out.
    known: RefCell<FxHashMap<Rc<str>, Text>>,
}

/// The calling workflow's side of a job, where `matrix` is in reach and `inputs` is not.
struct Calling(Rc<Value>);

impl Contexts for Calling {
    fn get(&self, context: &str, name: &str) -> Known<'_> {
        match context {
            "matrix" => Some(Cow::Borrowed(&self.0)),
            _ => github(context, name),
        }
    }
}

fn github<'a>(context: &str, name: &str) -> Known<'a> {
    match (context, name) {
        ("github", "workspace") => Some(Cow::Owned(WORKSPACE.into())),
        // A pull request with none of the labels that alter a run.
        ("github", "event") => Some(Cow::Owned(Value::Null)),
        _ => None,
    }
}

fn value<'a>(node: &Node, contexts: &'a dyn Contexts) -> Known<'a> {
    match node.as_str() {
        Some(text) => expression::evaluate(text, contexts),
        None => Some(Cow::Owned(node.to_json())),
    }
}

impl Contexts for WorkflowJob {
    fn get(&self, context: &str, name: &str) -> Known<'_> {
        match (context, name) {
            ("inputs", _) => self.input(name).map(Cow::Owned),
            ("env", _) if !self.in_env.replace(true) => {
                let found = self.shared_variable(name).unwrap_or_default();
                self.in_env.set(false);
                Some(Cow::Owned(found.known()?.into()))
            }
            ("runner", "name") => Some(Cow::Owned((*self.runner).into())),
            _ => github(context, name),
        }
    }
}

impl WorkflowJob {
    pub fn new(caller: &Rc<Caller>, matrix: &Rc<Value>, runner: &str) -> Self {
        Self {
            caller: caller.clone(),
            matrix: matrix.clone(),
            runner: runner.into(),
            in_env: Cell::new(false),
            known: RefCell::default(),
        }
    }

    fn input(&self, name: &str) -> Option<Value> {
        let Some(declared) = self.caller.template.inputs.get(name) else {
            return Some(Value::Null);
        };
        let calling = Calling(self.matrix.clone());
        let given = self.caller.with.get(name).or(declared.get("default"));
        let given = match given {
            Some(node) => value(node, &calling)?,
            None => Cow::Owned(Value::Null),
        };
        Some(match declared.get("type").and_then(Node::text) {
            Some("boolean") => (expression::string(&given) == "true").into(),
            Some("number") => given.into_owned(),
            _ => expression::string(&given).into(),
        })
    }

    /// A variable that the template sets.
    pub fn variable(&self, name: &str) -> Option<Text> {
        match self.caller.template.step_env.get(name) {
            Some(node) => Some(self.text(name, node)),
            None => self.shared_variable(name),
        }
    }

    fn shared_variable(&self, name: &str) -> Option<Text> {
        let (name, node) = self.caller.template.env.get_key_value(name)?;
        if let Some(known) = self.known.borrow().get(name) {
            return Some(known.clone());
        }
        let text = self.text(name, node);
        Some(
            self.known
                .borrow_mut()
                .entry(name.clone())
                .or_insert(text)
                .clone(),
        )
    }

    fn text(&self, name: &str, node: &Node) -> Text {
        let known = value(node, self).map(|value| Text::from(&*expression::string(&value)));
        known.unwrap_or_else(|| Text::unknown_variable(name))
    }

    /// The launching step's script, with its expressions filled in.
    pub fn script(&self) -> Result<Rc<Script>, ParseError> {
        let template = &self.caller.template;
        let text = self.script_text();
        if let Some((_, script)) = template
            .parsed
            .borrow()
            .as_ref()
            .filter(|(last, _)| *last == text)
        {
            return Ok(script.clone());
        }
        let script = Rc::new(Script::parse_at(
            &template.path,
            &text,
            template.place().line,
        )?);
        template.parsed.replace(Some((text, script.clone())));
        Ok(script)
    }

    fn script_text(&self) -> String {
        let run = &self.caller.template.script;
        let mut script = String::new();
        for piece in expression::pieces(run, self) {
            if script.len() <= expression::LONGEST_VALUE {
                script.push_str(&piece.unwrap_or("$(github)".into()));
            }
        }
        script
    }

    /// Where that script runs.
    pub fn directory(&self) -> Text {
        let directory = self
            .caller
            .template
            .directory
            .as_ref()
            .map(|node| value(node, self));
        match directory {
            None => WORKSPACE.into(),
            Some(None) => Text::unknown("${PWD}"),
            Some(Some(directory)) => {
                Text::from(&*expression::string(&directory)).absolute(&WORKSPACE.into())
            }
        }
    }
}
