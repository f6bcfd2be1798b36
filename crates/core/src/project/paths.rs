//! What a file is, told from its path. These hold in every layout, wherever the project's root is.

use sweepcheck_shell::path::base_name;

use crate::upstream::recipes::SETUP_SCRIPTS;

/// The directory of the scripts and recipes that are targets.
pub(crate) const BENCHMARKS: &str = "benchmarks/";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// Bash, wherever it is.
    Script,
    /// A `.yaml` file in a folder of recipes under `benchmarks/`.
    Recipe,
    /// Another file in such a folder, such as a patch.
    RecipeData,
    Other,
}

impl FileKind {
    pub fn of(path: &str) -> Self {
        if is_script(path) {
            Self::Script
        } else if !is_benchmark(path) || !path.contains("recipes/") {
            Self::Other
        } else if path.ends_with(".yaml") {
            Self::Recipe
        } else {
            Self::RecipeData
        }
    }
}

pub(crate) fn is_script(path: &str) -> bool {
    [".sh", ".slurm", ".sbatch"]
        .iter()
        .any(|end| path.ends_with(end))
}

/// The path up to and including its last `/`; empty if it has none.
pub(crate) fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

pub(crate) fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

/// Whether the path is under `benchmarks/`.
pub(crate) fn is_benchmark(path: &str) -> bool {
    path.starts_with(BENCHMARKS) || path.contains("/benchmarks/")
}

pub(crate) fn is_launcher(path: &str) -> bool {
    path.contains("runners/launch")
}

pub(crate) fn is_library(path: &str) -> bool {
    path.ends_with("_lib.sh")
}

pub(crate) fn is_workflow(path: &str) -> bool {
    path.starts_with(".github/workflows/")
}

/// Whether the path is in the directory of set-up scripts.
pub(crate) fn is_setup_script(path: &str) -> bool {
    path.contains(SETUP_SCRIPTS)
}

/// The start of a file's name, which in a benchmark script is its model's prefix.
pub(crate) fn model_prefix(path: &str) -> &str {
    base_name(path).split('_').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::{FileKind, folder_of};

    #[test]
    fn a_folder_ends_at_the_last_slash() {
        for (path, folder) in [("a/b.sh", "a/"), ("b.sh", ""), ("a/é/", "a/é/")] {
            assert_eq!(folder_of(path), folder);
        }
    }

    #[test]
    fn only_yaml_among_the_benchmarks_recipes_is_a_recipe() {
        for (path, kind) in [
            ("benchmarks/srt-slurm-recipes/a.yaml", FileKind::Recipe),
            ("e2e/benchmarks/recipes/a.yaml", FileKind::Recipe),
            ("benchmarks/recipes/configs/a.sh", FileKind::Script),
            ("benchmarks/recipes/configs/a.patch", FileKind::RecipeData),
            ("configs/srt-recipes/agentic.yaml", FileKind::Other),
            ("benchmarks/models.yaml", FileKind::Other),
        ] {
            assert_eq!(FileKind::of(path), kind, "{path}");
        }
    }
}
