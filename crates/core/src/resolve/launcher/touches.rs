//! Which of a change's files a key depends on. A file's name says nothing of that: each key's
//! launchers are followed, and its scripts are searched for the files that they name.

use std::rc::Rc;

use sweepcheck_shell::path::{base_name, dir_name};

use super::launchers::{FollowedRoute, Launchers};
use super::mentions;
use super::workflow::is_of_the_sweep;
use crate::FileStatus;
use crate::expand::{self, Row};
use crate::project::paths::{
    FileKind, is_benchmark, is_launcher, is_library, is_script, is_workflow,
};
use crate::project::{Config, Project};
use crate::resolve::{ChangedPaths, Link, Touch};

/// Whether a key reaches the file by naming it in its settings.
fn is_among_recipes(path: &str) -> bool {
    matches!(FileKind::of(path), FileKind::Recipe | FileKind::RecipeData)
}

/// The files among `changed` that the key's jobs depend on.
pub(crate) fn touches(
    launchers: &Launchers,
    project: &Project,
    config: &Rc<Config>,
    changed: &ChangedPaths,
) -> Vec<Touch> {
    let mut search = Search {
        launchers,
        project,
        changed,
        touches: Vec::new(),
    };
    search.through_recipes(config);
    search.through_scripts(config);
    search.touches
}

struct Search<'a> {
    launchers: &'a Launchers,
    project: &'a Project,
    changed: &'a ChangedPaths,
    touches: Vec<Touch>,
}

impl Search<'_> {
    fn touch(&mut self, path: &str, link: Link) {
        if self.changed.contains_key(path) {
            self.touches.push(Touch::new(path, link));
        }
    }

    fn through_recipes(&mut self, config: &Rc<Config>) {
        let names: Vec<_> = self
            .changed
            .keys()
            .filter(|path| is_among_recipes(path))
            .map(|path| base_name(path))
            .collect();
        for arm in &config.arms {
            if !names
                .iter()
                .any(|name| arm.launch_settings().any(|setting| setting.contains(name)))
            {
                continue;
            }
            let Some(row) = expand::rows_of(config, arm).next() else {
                continue;
            };
            for row in [&row, &row.as_eval()] {
                for followed in self.launchers.followed(self.project, row).iter() {
                    if let Some(target) = &followed.route.target {
                        self.touch(target, Link::Own);
                    }
                }
            }
        }
    }

    fn through_scripts(&mut self, config: &Rc<Config>) {
        let is_runnable = |path: &&String| {
            if is_workflow(path) {
                return is_of_the_sweep(path);
            }
            mentions::can_be_named(path)
                && !is_among_recipes(path)
                && !self.project.layout.is_config(path)
        };
        let runnable: Vec<&String> = self.changed.keys().filter(is_runnable).collect();
        if runnable.is_empty() {
            return;
        }
        for row in expand::one_of_each_kind(config) {
            if runnable.iter().any(|path| self.may_reach(&row, path)) {
                for followed in self.launchers.followed(self.project, &row).iter() {
                    self.along(followed, &runnable);
                }
            }
        }
    }

    /// Rules out cheaply that a row depends on a file, so that it need not be followed.
    fn may_reach(&self, row: &Row, path: &str) -> bool {
        // A row that names a recipe runs no script but what its launcher runs.
        let is_for_launchers = is_launcher(path) || (is_benchmark(path) && row.arm.names_recipe());
        if !is_for_launchers {
            return true;
        }
        let Self {
            launchers, project, ..
        } = *self;
        let names = |launcher: &str| {
            launcher == path || launchers.named_from(project, launcher).contains(path)
        };
        launchers.launchers_of(project, row).iter().any(|launcher| {
            launcher == path
                || project
                    .snapshot
                    .file(launcher)
                    .is_some_and(|real| names(&real.path))
        })
    }

    fn along(&mut self, followed: &FollowedRoute, runnable: &[&String]) {
        for path in followed.workflows() {
            self.touch(path, Link::Unfollowed);
        }
        for path in followed.depends_on() {
            self.touch(
                path,
                if is_benchmark(path) && !is_library(path) {
                    Link::Own
                } else {
                    Link::Launcher
                },
            );
        }
        let target = followed
            .route
            .target
            .as_deref()
            .filter(|target| is_script(target));
        if let Some(target) = target {
            self.touch(target, Link::Own);
        }
        // Only a script that changes too can name a new file, so the others need not be read for one.
        let any_may_name = runnable.iter().any(|path| {
            self.changed[*path] != FileStatus::Added && !is_launcher(path) && !is_workflow(path)
        });
        let launcher = followed
            .route
            .launcher
            .as_deref()
            .and_then(|path| self.project.snapshot.file(path));
        let scripts = launcher
            .map(|entry| entry.path.as_str())
            .into_iter()
            .chain(target);
        for script in scripts {
            if any_may_name || self.changed.contains_key(script) {
                self.through_names(script, Some(script) == target);
            }
        }
    }

    fn through_names(&mut self, script: &str, is_target: bool) {
        let link = if is_target {
            Link::Script
        } else {
            Link::Launcher
        };
        for path in self.launchers.named_from(self.project, script).iter() {
            if is_among_recipes(path) || is_launcher(path) {
                continue;
            }
            // A target may wrap the script beside it.
            let is_own = is_target
                && is_script(path)
                && !is_library(path)
                && dir_name(path) == dir_name(script);
            self.touch(path, if is_own { Link::Own } else { link });
            if path.ends_with(".py") {
                let modules = self
                    .changed
                    .keys()
                    .filter(|other| mentions::may_import(path, other));
                self.touches
                    .extend(modules.map(|module| Touch::new(module, link)));
            }
        }
    }
}
