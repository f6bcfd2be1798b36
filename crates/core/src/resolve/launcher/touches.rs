//! Which of a change's files a key depends on.

use std::collections::BTreeSet;
use std::rc::Rc;

use sweepcheck_shell::path;

use super::handoff::is_benchmark;
use super::mentions::{self, is_script};
use super::{Launchers, Way};
use crate::expand::{self, Row};
use crate::project::{Arm, Config, Project};
use crate::resolve::Touch;

fn is_recipe(path: &str) -> bool {
    is_benchmark(path) && path.contains("recipes/") && !is_script(path)
}

/// Whether a launcher or a script could read the file.
fn is_runnable(path: &str) -> bool {
    (is_benchmark(path) || path.contains("runners/") || path.ends_with("-tmpl.yml")) && !is_recipe(path)
}

/// The start of a script's name.
fn model(script: &str) -> &str {
    path::base_name(script).split('_').next().unwrap_or_default()
}

fn takes_recipe(row: &Row) -> bool {
    row.arm.launch_settings().any(|setting| setting.contains(".yaml"))
}

/// A row for each way through the launchers. Rows that differ only in the name of their recipe,
/// or in a number, go the same way.
pub(crate) fn one_of_each_kind(config: &Rc<Config>) -> Vec<Row> {
    expand::sample_by(config, |setting| {
        setting.rsplit_once('/').or(setting.split_once('=')).map_or(setting, |(start, _)| start)
    })
}

impl Launchers {
    /// The files among `changed` that the key's jobs depend on.
    pub fn touches(&self, project: &Project, config: &Rc<Config>, changed: &BTreeSet<&str>) -> Vec<Touch> {
        let mut touches = Vec::new();
        let mut touch = |path: &str, shared: bool| {
            touches.extend(changed.contains(path).then(|| Touch { path: path.into(), shared }))
        };
        let recipes: Vec<_> =
            changed.iter().filter(|path| is_recipe(path)).map(|path| path::base_name(path)).collect();
        let names_one = |arm: &&Rc<Arm>| {
            recipes.iter().any(|name| arm.launch_settings().any(|setting| setting.contains(name)))
        };
        for row in config.arms.iter().filter(names_one).filter_map(|arm| expand::rows_of(config, arm).next())
        {
            for row in [row.clone(), row.as_eval()] {
                self.ways(project, &row)
                    .iter()
                    .filter_map(|way| way.route.target.as_deref())
                    .for_each(|target| touch(target, false));
            }
        }
        let runnable: Vec<&str> = changed.iter().copied().filter(|path| is_runnable(path)).collect();
        for row in if runnable.is_empty() { Vec::new() } else { one_of_each_kind(config) } {
            if runnable.iter().any(|path| self.may_reach(project, &row, path)) {
                self.ways(project, &row)
                    .iter()
                    .for_each(|way| self.way_touches(project, way, changed, &mut touch));
            }
        }
        touches.sort();
        touches.dedup_by(|a, b| a.path == b.path);
        touches
    }

    /// Rules out cheaply that a row depends on a file, so that most rows are never followed.
    fn may_reach(&self, project: &Project, row: &Row, path: &str) -> bool {
        if is_benchmark(path) && !takes_recipe(row) {
            return row.config.model_prefix == model(path) || !self.is_claimed(project, path);
        }
        if self.is_of_a_model(project, path) {
            return false;
        }
        // The workflow's own step may read anything but a launcher or a benchmark.
        let is_for_launchers = path.contains("runners/launch") || is_benchmark(path);
        let names = |launcher: &str| launcher == path || self.named_from(project, launcher).contains(path);
        let real = |launcher: &str| project.snapshot.file(launcher).map(|entry| entry.path.as_str());
        !is_for_launchers
            || self
                .launchers_of(project, row)
                .iter()
                .any(|launcher| launcher == path || real(launcher).is_some_and(names))
    }

    /// Whether a file is named for a model, and is the target of one of that model's keys.
    fn is_claimed(&self, project: &Project, path: &str) -> bool {
        // A pass that lacks files cannot tell yet, and should not ask for every other key's.
        self.claimed.get(project.store(), path.to_owned(), || {
            let masters = project.masters();
            let own = masters.configs.iter().filter(|config| config.model_prefix == model(path));
            let mut rows = own.flat_map(one_of_each_kind).filter(|row| !takes_recipe(row));

            rows.any(|row| {
                self.ways(project, &row).iter().any(|way| way.route.target.as_deref() == Some(path))
            })
        }) || (project.store().waiting() && self.is_of_a_model(project, path))
    }

    fn way_touches(
        &self,
        project: &Project,
        way: &Way,
        changed: &BTreeSet<&str>,
        touch: &mut dyn FnMut(&str, bool),
    ) {
        way.depends_on().for_each(|path| touch(path, !is_benchmark(path) || path.ends_with("_lib.sh")));
        let Some(target) = way.route.target.as_deref().filter(|target| is_script(target)) else { return };
        touch(target, false);
        // Finding all that wrap a model's script would take reading every script, so only that
        // model's are read. Any other file may be anyone's.
        let is_wrapped = |path: &str| {
            model(path) == model(target)
                && project.snapshot.text(target).is_some_and(|text| text.contains(path::base_name(path)))
        };
        let may_name = |path: &&str| {
            *path != target
                && is_benchmark(path)
                && is_runnable(path)
                && (!self.is_of_a_model(project, path) || is_wrapped(path))
        };
        if changed.iter().any(may_name) {
            for path in self.named_from(project, target).iter() {
                touch(path, !self.is_of_a_model(project, path));
            }
        }
    }

    /// Whether a file is named for one of the configured models, as targets and their helpers are.
    pub(super) fn is_of_a_model(&self, project: &Project, file: &str) -> bool {
        let models = self.models.get(project.store(), (), || {
            Rc::new(project.masters().configs.iter().map(|config| config.model_prefix.clone()).collect())
        });
        models.contains(model(file))
    }

    /// The files that a script names, and those that they name in turn.
    pub fn named_from(&self, project: &Project, script: &str) -> BTreeSet<String> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![script.to_owned()]);
        while let Some(script) = pending.pop() {
            let named = self
                .mentions
                .get(project.store(), script.clone(), || mentions::named_by(&project.snapshot, &script));
            pending.extend(
                named.iter().filter(|path| found.insert((*path).clone()) && is_script(path)).cloned(),
            );
        }
        found
    }
}
