//! What the passes of a review have worked out so far, so that a pass repeats only what lacked a file.

use std::rc::Rc;

use super::Sides;
use crate::change::Memo;
use crate::plan::Plan;
use crate::project::Config;
use crate::rules::{Context, Outputs};
use crate::{FileStatus, Options};

/// It holds for one plan and one set of options.
pub(super) struct Progress {
    plan: Rc<Plan>,
    configs: Vec<Rc<Config>>,
    files: Vec<String>,
    pub rules: Outputs,
    /// The keys that the sign-off speaks for.
    pub concerned: Memo<(), Vec<Rc<Config>>>,
}

impl Progress {
    pub fn of(sides: &Sides, options: &Options) -> Rc<Self> {
        sides.progress.get(&sides.change.head.store, (), || Rc::new(Self::start(sides, options)))
    }

    fn start(sides: &Sides, options: &Options) -> Self {
        let Sides { change, base, head, plan, .. } = sides;
        let plan = plan.get(&change.head.store, (), || Rc::new(Plan::new(change, base, head)));
        let configs = match options.all {
            true => head.project.masters().configs.clone(),
            false => plan.reached.iter().map(|reach| reach.config.clone()).collect(),
        };
        let present = change.files.iter().filter(|file| file.status != FileStatus::Removed);
        let files = match options.all {
            true => change.head.entries().iter().map(|entry| entry.path.clone()).collect(),
            false => present.map(|file| file.path.clone()).collect(),
        };
        Self { plan, configs, files, rules: Outputs::default(), concerned: Memo::default() }
    }

    pub fn context<'a>(&'a self, sides: &'a Sides, options: &'a Options) -> Context<'a> {
        let (Sides { change, base, head, tip, .. }, Self { plan, configs, files, .. }) = (sides, self);
        Context { options, change, plan, base, head, tip, side: head, configs, files }
    }
}
