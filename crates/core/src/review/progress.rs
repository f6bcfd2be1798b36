//! What the passes of a review have worked out so far, so that a pass repeats only what lacked a file.

use std::cell::Cell;
use std::rc::Rc;

use super::Sides;
use crate::change::Memo;
use crate::plan::{Additions, Plan};
use crate::project::Config;
use crate::rules::{Context, Outputs};
use crate::{FileStatus, Options};

#[derive(Default)]
pub(super) struct Memory {
    additions: Memo<(), Option<Rc<Additions>>>,
    plan: Memo<(), Rc<Plan>>,
    latest: Cell<Option<Rc<Progress>>>,
}

impl Memory {
    /// Drops all that may rest on the options.
    pub fn forget_options(&self) {
        self.latest.take();
    }
}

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
        // A plan that lacked a file is made again, and mostly comes out the same.
        let fresh = Self::start(sides, options);
        let holds = |earlier: &Rc<Self>| {
            earlier.plan.is_same(&fresh.plan)
                && earlier.configs.iter().map(Rc::as_ptr).eq(fresh.configs.iter().map(Rc::as_ptr))
        };
        let progress = sides.memory.latest.take().filter(holds).unwrap_or_else(|| Rc::new(fresh));
        sides.memory.latest.set(Some(progress.clone()));
        progress
    }

    fn start(sides: &Sides, options: &Options) -> Self {
        let Sides { change, base, head, memory, .. } = sides;
        let store = &change.head.store;
        let additions =
            || memory.additions.get(store, (), || Additions::read(&base.project, &head.project).map(Rc::new));
        let plan = memory.plan.get(store, (), || Rc::new(Plan::new(change, base, head, additions())));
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
