//! What a review examines under one set of options, and what it has worked out so far. A pass
//! repeats only what lacked a file.

use std::rc::Rc;

use super::assemble;
use super::sides::Sides;
use crate::plan::Plan;
use crate::project::Config;
use crate::revisions::Revisions;
use crate::rules::{Context, Outputs};
use crate::store::Memo;
use crate::{Error, FileStatus, Options, Report};

pub(super) struct Agenda {
    plan: Plan,
    configs: Vec<Rc<Config>>,
    files: Vec<String>,
    pub rules: Outputs,
    /// The keys that the sign-off speaks for.
    pub concerned: Memo<(), Vec<Rc<Config>>>,
    /// That of the test merge, if there is one.
    pub merge: Option<Box<Agenda>>,
}

impl Agenda {
    pub fn new(sides: &Sides, options: &Options) -> Self {
        let Sides {
            change, comparison, ..
        } = sides;
        // The plan rests on this repository alone.
        comparison.head.project.store().follow_outside([]);
        let plan = Plan::new(comparison);
        let configs = if options.all {
            comparison.head.project.masters().configs.clone()
        } else {
            plan.reached
                .iter()
                .map(|reach| reach.config.clone())
                .collect()
        };
        let mut files: Vec<String> = if options.all {
            change
                .head
                .entries()
                .iter()
                .map(|entry| entry.path.clone())
                .collect()
        } else {
            let present = change
                .files
                .iter()
                .filter(|file| file.status != FileStatus::Removed);
            present.map(|file| file.path.clone()).collect()
        };
        files.retain(|path| !change.is_unfit(path));
        let merge = sides
            .merge
            .as_ref()
            .map(|merge| Box::new(Self::new(merge, options)));
        Self {
            plan,
            configs,
            files,
            rules: Outputs::default(),
            concerned: Memo::default(),
            merge,
        }
    }

    /// Lets the routes of the keys that the change concerns directly go on into other repositories.
    pub fn follow_outside(&self, sides: &Sides, options: &Options) {
        let keys = self.configs.iter().map(|config| config.key.clone());
        let is_direct = |key: &Rc<str>| {
            options.all || self.plan.reach(key).is_some_and(|reach| reach.is_direct())
        };
        sides
            .comparison
            .head
            .project
            .store()
            .follow_outside(keys.filter(is_direct));
    }

    pub fn report(
        &self,
        sides: &Sides,
        options: &Options,
        revisions: &Revisions,
    ) -> Result<Report, Error> {
        let merge = self.merge.as_deref().zip(sides.merge.as_deref());
        let merge =
            merge.map(|(agenda, sides)| (agenda.context(sides, options, revisions), agenda));
        assemble::report(&self.context(sides, options, revisions), self, merge)
    }

    fn context<'a>(
        &'a self,
        sides: &'a Sides,
        options: &'a Options,
        revisions: &'a Revisions,
    ) -> Context<'a> {
        let comparison = &sides.comparison;
        Context {
            options,
            revisions,
            change: &sides.change,
            comparison,
            plan: &self.plan,
            base: &comparison.base,
            head: &comparison.head,
            tip: &sides.tip.project,
            side: &comparison.head,
            configs: &self.configs,
            files: &self.files,
        }
    }
}
