//! Accounts for every changed file: what it reaches, or that it was not examined.

use serde::{Deserialize, Serialize};

use crate::compare::{Comparison, Impact};
use crate::project::Project;
use crate::project::paths::{FileKind, is_benchmark, is_launcher};
use crate::upstream::acceptance::CURVE_DIRS;
use crate::{ChangedFile, NotChecked, words};

/// What a changed file does to the keys of the head.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct FileReach {
    pub path: String,
    pub role: FileRole,
    /// The keys of which some job does something else now.
    pub alters: Vec<String>,
    /// The keys that use it, and could not be followed far enough to tell.
    pub may_alter: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileRole {
    /// A master config or the changelog, which are compared key by key and entry by entry.
    Config,
    Documentation,
    /// Some key's own script or recipe.
    Target,
    /// A file that keys share.
    Shared,
    /// A script, recipe or curve that no key leads to.
    Unused,
    /// No job was seen to use it, and following cannot rule that out.
    NotExamined,
}

impl FileReach {
    /// What the change to the file does, as a clause.
    pub fn summary(&self) -> String {
        let keys = |keys: &[String]| match keys {
            [key] => format!("`{key}`"),
            _ => words::count(keys.len(), "key"),
        };
        match (self.role, &self.alters[..], &self.may_alter[..]) {
            (FileRole::Config, ..) => "compared key by key, or entry by entry".to_owned(),
            (FileRole::Documentation, ..) => "documentation, which no job reads".to_owned(),
            (FileRole::Unused, ..) => "no key leads to it".to_owned(),
            (FileRole::NotExamined, ..) => "not examined".to_owned(),
            (_, [], []) => "no job was seen to do anything else now".to_owned(),
            (_, alters, []) => format!("alters {}", keys(alters)),
            (_, [], may_alter) => format!("may alter {}", keys(may_alter)),
            (_, alters, may_alter) => {
                format!("alters {}, and may alter {}", keys(alters), keys(may_alter))
            }
        }
    }
}

pub(crate) fn reach(comparison: &Comparison, file: &ChangedFile) -> FileReach {
    let mut reach = FileReach {
        path: file.path.clone(),
        role: role_by_path(comparison, file),
        alters: Vec::new(),
        may_alter: Vec::new(),
    };
    if matches!(reach.role, FileRole::Config | FileRole::Documentation) {
        return reach;
    }
    for config in &comparison.head.project.masters().configs {
        let change = comparison.key(config);
        let touches = change
            .touches
            .iter()
            .filter(|touch| [&file.path, file.base_path()].contains(&&*touch.path));
        let Some(touch) = touches.max_by_key(|touch| change.impacts[&touch.path]) else {
            continue;
        };
        if !touch.is_shared() {
            reach.role = FileRole::Target;
        } else if reach.role != FileRole::Target {
            reach.role = FileRole::Shared;
        }
        match change.impacts[&touch.path] {
            Impact::Alters => reach.alters.push(config.key.to_string()),
            Impact::Unknown => reach.may_alter.push(config.key.to_string()),
            Impact::None => {}
        }
    }
    reach
}

/// The role of a file that no key uses.
fn role_by_path(comparison: &Comparison, file: &ChangedFile) -> FileRole {
    let path = &file.path;
    let project = &comparison.head.project;
    let layout = &project.layout;
    let is_curve = CURVE_DIRS
        .iter()
        .any(|dir| path.starts_with(&layout.path(dir)))
        && path.ends_with(".yaml");
    let is_followed = match FileKind::of(path) {
        FileKind::Script => {
            is_launcher(path)
                || (is_benchmark(path) && layout.has_bash_launchers() && !path.contains("recipes/"))
        }
        FileKind::Recipe => !is_named_by_a_row(project, path),
        FileKind::RecipeData | FileKind::Other => is_curve,
    };
    if layout.masters().contains(path) || layout.changelog.as_ref() == Some(path) {
        FileRole::Config
    } else if path.ends_with(".md") {
        FileRole::Documentation
    } else if layout.runners().as_ref() == Some(path) {
        FileRole::Shared
    } else if is_followed && project.masters().unreadable.is_empty() {
        FileRole::Unused
    } else {
        FileRole::NotExamined
    }
}

/// A row that names a recipe and stops short of it may still be meant to run it.
fn is_named_by_a_row(project: &Project, recipe: &str) -> bool {
    let Some((_, end)) = recipe.split_once("recipes/") else {
        return false;
    };
    let masters = project.masters();
    let arms = masters.configs.iter().flat_map(|config| &config.arms);
    arms.flat_map(|arm| arm.launch_settings())
        .any(|setting| setting.contains(end))
}

/// One line for all the files that were not examined.
pub(crate) fn unexamined(files: &[FileReach]) -> Option<NotChecked> {
    let paths: Vec<&str> = files
        .iter()
        .filter(|file| file.role == FileRole::NotExamined)
        .map(|file| file.path.as_str())
        .collect();
    if paths.is_empty() {
        return None;
    }
    Some(NotChecked::new(
        format!(
            "what the change to {} does to jobs and results",
            words::quoted(paths)
        ),
        "no job was followed to it; only workflow templates, launchers, scripts, recipes and curves can be",
    ))
}
