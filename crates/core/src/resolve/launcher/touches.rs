//! Which of a change's files a key depends on.

use std::collections::BTreeSet;
use std::rc::Rc;

use sweepcheck_shell::path::base_name;

use super::launchers::{FollowedRoute, Launchers};
use crate::expand::{self, Row};
use crate::project::paths::{FileKind, is_benchmark, is_script, model_prefix};
use crate::project::{Config, Project};
use crate::resolve::Touch;

/// Whether a key reaches the file by naming it in its settings.
fn is_among_recipes(path: &str) -> bool {
    matches!(FileKind::of(path), FileKind::Recipe | FileKind::RecipeData)
}

/// Whether a launcher or a script could read the file.
fn is_runnable(path: &str) -> bool {
    (is_benchmark(path) || path.contains("runners/") || path.ends_with("-tmpl.yml"))
        && !is_among_recipes(path)
}

/// The files among `changed` that the key's jobs depend on.
pub(crate) fn touches(
    launchers: &Launchers,
    project: &Project,
    config: &Rc<Config>,
    changed: &BTreeSet<&str>,
) -> Vec<Touch> {
    let mut search = Search { launchers, project, changed, touches: Vec::new() };
    search.through_recipes(config);
    search.through_scripts(config);
    let mut touches = search.touches;
    touches.sort();
    touches.dedup_by(|a, b| a.path == b.path);
    touches
}

struct Search<'a> {
    launchers: &'a Launchers,
    project: &'a Project,
    changed: &'a BTreeSet<&'a str>,
    touches: Vec<Touch>,
}

impl Search<'_> {
    fn touch(&mut self, path: &str, shared: bool) {
        if self.changed.contains(path) {
            self.touches.push(Touch { path: path.into(), shared });
        }
    }

    fn is_of_a_model(&self, path: &str) -> bool {
        self.launchers.is_of_a_model(self.project, path)
    }

    fn through_recipes(&mut self, config: &Rc<Config>) {
        let names: Vec<_> =
            self.changed.iter().filter(|path| is_among_recipes(path)).map(|path| base_name(path)).collect();
        for arm in &config.arms {
            if !names.iter().any(|name| arm.launch_settings().any(|setting| setting.contains(name))) {
                continue;
            }
            let Some(row) = expand::rows_of(config, arm).next() else { continue };
            for row in [&row, &row.as_eval()] {
                for followed in self.launchers.followed(self.project, row).iter() {
                    if let Some(target) = &followed.route.target {
                        self.touch(target, false);
                    }
                }
            }
        }
    }

    fn through_scripts(&mut self, config: &Rc<Config>) {
        let runnable: Vec<&str> = self.changed.iter().copied().filter(|path| is_runnable(path)).collect();
        if runnable.is_empty() {
            return;
        }
        for row in expand::one_of_each_kind(config) {
            if runnable.iter().any(|path| self.may_reach(&row, path)) {
                for followed in self.launchers.followed(self.project, &row).iter() {
                    self.along(followed);
                }
            }
        }
    }

    /// Rules out cheaply that a row depends on a file, so that most rows are never followed.
    fn may_reach(&self, row: &Row, path: &str) -> bool {
        let Self { launchers, project, .. } = *self;
        if is_benchmark(path) && !row.arm.names_recipe() {
            return row.config.model_prefix == model_prefix(path) || !launchers.is_claimed(project, path);
        }
        if self.is_of_a_model(path) {
            return false;
        }
        // The workflow's own step may read anything but a launcher or a benchmark.
        if !path.contains("runners/launch") && !is_benchmark(path) {
            return true;
        }
        let names =
            |launcher: &str| launcher == path || launchers.named_from(project, launcher).contains(path);
        launchers.launchers_of(project, row).iter().any(|launcher| {
            launcher == path || project.snapshot.file(launcher).is_some_and(|real| names(&real.path))
        })
    }

    fn along(&mut self, followed: &FollowedRoute) {
        for path in followed.depends_on() {
            self.touch(path, !is_benchmark(path) || path.ends_with("_lib.sh"));
        }
        let Some(target) = followed.route.target.as_deref().filter(|target| is_script(target)) else {
            return;
        };
        self.touch(target, false);
        // Finding all that wrap a model's script would take reading every script, so only that
        // model's are read. Any other file may be anyone's.
        let is_wrapped = |path: &str| {
            model_prefix(path) == model_prefix(target)
                && self.project.snapshot.text(target).is_some_and(|text| text.contains(base_name(path)))
        };
        let may_name = |path: &&str| {
            *path != target
                && is_benchmark(path)
                && is_runnable(path)
                && (!self.is_of_a_model(path) || is_wrapped(path))
        };
        if self.changed.iter().any(may_name) {
            for path in self.launchers.named_from(self.project, target) {
                self.touch(&path, !self.is_of_a_model(&path));
            }
        }
    }
}
