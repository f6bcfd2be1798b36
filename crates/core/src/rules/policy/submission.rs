//! What the policy rules, and the checklist after them, ask about a config.

use std::collections::HashMap;
use std::rc::Rc;

use crate::Setting;
use crate::project::Config;
use crate::resolve::Role;
use crate::resolve::RoleKind;
use crate::rules::{Context, FollowedJob, jobs};

/// A key that the change submits, and what could be read of it.
pub(crate) struct Submission {
    pub config: Rc<Config>,
    pub runs: Vec<FollowedJob>,
    /// Every row's target was read with no gap, so a setting that is not there is not set.
    pub complete: bool,
    /// Each way of each eval; `None` for one that could not be followed.
    pub evals: Vec<Option<FollowedJob>>,
}

impl Submission {
    /// The runs, and the evals that could be followed.
    pub fn jobs(&self) -> impl Iterator<Item = &FollowedJob> {
        self.runs.iter().chain(self.evals.iter().flatten())
    }

    /// Whether the servers of every job were seen, evals included.
    pub fn shows_every_server(&self) -> bool {
        let shows = |eval: &Option<FollowedJob>| {
            eval.as_ref()
                .is_some_and(|eval| eval.effective.servers().next().is_some())
        };
        self.complete && self.evals.iter().all(shows)
    }

    /// Each server of each run.
    pub fn servers(&self) -> impl Iterator<Item = (&FollowedJob, &Role)> {
        self.runs
            .iter()
            .flat_map(|run| run.effective.servers().map(move |role| (run, role)))
    }
}

/// The keys that the change concerns directly. Policy judges a key whole, unchanged files and all.
pub(crate) fn submitted<'a>(cx: &'a Context) -> impl Iterator<Item = &'a Rc<Config>> {
    cx.configs.iter().filter(|config| cx.is_direct(&config.key))
}

/// The scripts that srt-slurm runs in the container before the servers: the one that the recipe
/// names, and the one that the launcher does.
pub(crate) fn setup_scripts(
    cx: &Context,
    run: &FollowedJob,
) -> impl Iterator<Item = Setting> + use<> {
    let own = run
        .effective
        .role(RoleKind::Recipe)
        .and_then(|recipe| recipe.arg(&["setup_script"]))
        .cloned();
    let launched = run.route.is_recipe() && run.route.launcher.is_some();
    let handed = if launched {
        cx.side
            .launchers
            .handed(cx.project(), &run.row, &run.route, "--setup-script")
    } else {
        None
    };
    own.into_iter().chain(handed)
}

/// [`submitted`], with their runs.
pub(crate) fn direct_submissions(cx: &Context) -> Vec<Submission> {
    let configs: Vec<_> = submitted(cx).cloned().collect();
    submissions(&Context {
        configs: &configs,
        ..*cx
    })
}

/// Each key to examine, direct or not, with its runs.
pub(crate) fn submissions(cx: &Context) -> Vec<Submission> {
    let new = |config: &Rc<Config>| Submission {
        config: config.clone(),
        runs: Vec::new(),
        complete: config.expands_whole(),
        evals: jobs::followed_evals(cx, config),
    };
    let mut all: Vec<Submission> = cx.configs.iter().map(new).collect();
    let positions: HashMap<&str, usize> = cx
        .configs
        .iter()
        .map(|config| &*config.key)
        .zip(0..)
        .collect();
    for row in cx.rows() {
        let submission = &mut all[positions[&*row.config.key]];
        for route in cx.side.routes(&row).iter() {
            let effective = cx.side.effective(&row, route);
            submission.complete &= effective
                .as_ref()
                .is_some_and(|found| found.gaps.is_empty() && found.servers().next().is_some());
            if let Some(effective) = effective {
                submission.runs.push(FollowedJob {
                    row: row.clone(),
                    route: route.clone(),
                    effective,
                });
            }
        }
    }
    all
}
