//! What a rule can see.

use std::collections::HashSet;
use std::rc::Rc;

use crate::change::Change;
use crate::compare::{Comparison, Coverage};
use crate::expand::Row;
use crate::plan::Plan;
use crate::project::{Config, Project};
use crate::resolve::{Effective, Revision, Route};
use crate::revisions::Revisions;
use crate::store::Snapshot;
use crate::{Finding, Options, Setting};

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub options: &'a Options,
    /// For a revision besides the change's own, such as the commit of an earlier sweep.
    pub revisions: &'a Revisions,
    pub change: &'a Change,
    pub comparison: &'a Rc<Comparison>,
    pub plan: &'a Plan,
    pub base: &'a Revision,
    pub head: &'a Revision,
    /// The base branch's tip: the template, owners and policies are read here.
    pub tip: &'a Project,
    /// The side under examination: the head or, to learn what was there before, the base.
    pub side: &'a Revision,
    /// That side's keys to examine: those that the change reaches, or all with `--all`.
    pub configs: &'a [Rc<Config>],
    /// That side's files to examine: the changed ones, or all with `--all`.
    pub files: &'a [String],
}

/// A row, where it goes, and what it runs with there.
pub(crate) struct FollowedJob {
    pub row: Row,
    pub route: Route,
    pub effective: Rc<Effective>,
}

impl FollowedJob {
    /// Whether the row says that it drafts, or any server's settings suggest so.
    pub fn speculates(&self) -> bool {
        let hints = |arg: &Setting| arg.is_about(&["speculative", "with-mtp"]) && !arg.is_off();
        self.row.arm.speculates()
            || self
                .effective
                .servers()
                .any(|role| role.args.iter().any(hints))
    }
}

impl<'a> Context<'a> {
    pub fn project(&self) -> &'a Project {
        &self.side.project
    }

    pub fn snapshot(&self) -> &'a Snapshot {
        &self.side.project.snapshot
    }

    pub fn at_head(&self) -> bool {
        std::ptr::eq(self.side, self.head)
    }

    /// Whether the change concerns this key itself, and not only a file that many keys share.
    pub fn is_direct(&self, key: &str) -> bool {
        self.options.all || self.plan.reach(key).is_some_and(|reach| reach.is_direct())
    }

    /// The keys that the change concerns directly, and that none of these findings names.
    pub fn direct_configs_not_in(&self, findings: &[Finding]) -> Vec<&'a Rc<Config>> {
        let named = findings.iter().flat_map(|finding| &finding.config_keys);
        let faulty: HashSet<&str> = named.map(String::as_str).collect();
        self.configs
            .iter()
            .filter(|config| self.is_direct(&config.key) && !faulty.contains(&*config.key))
            .collect()
    }

    /// The throughput rows to examine. A key that the change reaches only through a shared file
    /// gives one row for each scenario and way of drafting. `Row::as_eval` gives a row's eval,
    /// and `plan.jobs` the evals that will really run.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.configs
            .iter()
            .flat_map(|config| self.coverage(&config.key).rows(config))
    }

    pub fn coverage(&self, key: &str) -> Coverage {
        if self.is_direct(key) {
            Coverage::Every
        } else {
            Coverage::Sample
        }
    }

    /// [`Context::rows`], with each route whose target was found and could be read.
    pub fn followed_jobs(&self) -> Vec<FollowedJob> {
        let mut runs = Vec::new();
        for row in self.rows() {
            for route in self.side.routes(&row).iter() {
                let run = |effective| FollowedJob {
                    row: row.clone(),
                    route: route.clone(),
                    effective,
                };
                runs.extend(self.side.effective(&row, route).map(run));
            }
        }
        runs
    }
}
