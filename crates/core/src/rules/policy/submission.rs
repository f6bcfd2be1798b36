//! What the policy rules, and the checklist after them, ask about a config.

use std::collections::HashMap;
use std::rc::Rc;

use crate::Setting;
use crate::project::{CLUSTER, Config, Workload};
use crate::resolve::Role;
use crate::resolve::RoleKind;
use crate::rules::{Context, FollowedJob};
use crate::upstream::Engine;

impl Config {
    /// The open engine that serves it, directly or behind a router such as Dynamo.
    pub fn open_engine(&self) -> Option<Engine> {
        [Engine::Vllm, Engine::Sglang]
            .into_iter()
            .find(|engine| self.framework.split('-').any(|part| part == engine.name()))
    }

    pub fn is_agentic(&self) -> bool {
        self.arms.iter().any(|arm| arm.workload == Workload::Agentic)
    }

    /// The GPU that its runner label names: `b200` for `b200-multinode` and `cluster:b200-east`.
    pub fn sku(&self) -> &str {
        let label = self.runner.strip_prefix(CLUSTER).unwrap_or(&self.runner);
        label.split(['-', '_']).next().unwrap_or_default()
    }
}

impl Role {
    pub(crate) fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.args.iter().chain(&self.env)
    }
}

impl Setting {
    /// Whether the name has any of these parts, which are given in lower case with `-` for `_`.
    pub(crate) fn is_about(&self, parts: &[&str]) -> bool {
        let name = self.name.to_ascii_lowercase().replace('_', "-");
        parts.iter().any(|part| name.contains(part))
    }

    pub(crate) fn is_off(&self) -> bool {
        ["", "0", "false", "no", "off", "none"].iter().any(|off| self.value.eq_ignore_ascii_case(off))
    }
}

/// A key that the change submits, and what could be read of it.
pub(crate) struct Submission {
    pub config: Rc<Config>,
    pub runs: Vec<FollowedJob>,
    /// Every row's target was read with no gap, so a setting that is not there is not set.
    pub complete: bool,
}

impl Submission {
    /// Each server of each run.
    pub fn servers(&self) -> impl Iterator<Item = (&FollowedJob, &Role)> {
        self.runs.iter().flat_map(|run| run.effective.servers().map(move |role| (run, role)))
    }
}

impl Context<'_> {
    /// The keys that the change concerns directly. Policy judges a key whole, unchanged files and all.
    pub fn submitted(&self) -> impl Iterator<Item = &Rc<Config>> {
        self.configs.iter().filter(|config| self.is_direct(&config.key))
    }

    /// The scripts that srt-slurm runs in the container before the servers: the one that the recipe
    /// names, and the one that the launcher does.
    pub fn setup_scripts(&self, run: &FollowedJob) -> impl Iterator<Item = Setting> + use<> {
        let own =
            run.effective.role(RoleKind::Recipe).and_then(|recipe| recipe.arg(&["setup_script"])).cloned();
        let launched = run.route.is_recipe() && run.route.launcher.is_some();
        let handed = if launched {
            self.side.launchers.handed(self.project(), &run.row, &run.route, "--setup-script")
        } else {
            None
        };
        own.into_iter().chain(handed)
    }

    /// [`Context::submitted`], with their runs.
    pub fn direct_submissions(&self) -> Vec<Submission> {
        Context { configs: &self.submitted().cloned().collect::<Vec<_>>(), ..*self }.submissions()
    }

    /// Each key to examine, direct or not, with its runs.
    pub fn submissions(&self) -> Vec<Submission> {
        let new = |config: &Rc<Config>| Submission {
            config: config.clone(),
            runs: Vec::new(),
            complete: config.complete,
        };
        let mut all: Vec<Submission> = self.configs.iter().map(new).collect();
        let positions: HashMap<&str, usize> =
            self.configs.iter().map(|config| &*config.key).zip(0..).collect();
        for row in self.rows() {
            let submission = &mut all[positions[&*row.config.key]];
            for route in self.side.routes(&row).iter() {
                let effective = self.side.effective(&row, route);
                submission.complete &= effective
                    .as_ref()
                    .is_some_and(|found| found.gaps.is_empty() && found.servers().next().is_some());
                if let Some(effective) = effective {
                    submission.runs.push(FollowedJob { row: row.clone(), route: route.clone(), effective });
                }
            }
        }
        all
    }
}
