//! Where one revision keeps its files, told from its listing alone.

use crate::store::Snapshot;

pub(crate) const CHANGELOG: &str = "perf-changelog.yaml";
const MOVED_ROOT: &str = "inferencex-e2e/";
const MASTERS: [&str; 2] = ["amd-master.yaml", "nvidia-master.yaml"];

/// How a revision turns a row into a job, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Generation {
    /// Bash launchers, planned by the scripts in `utils/`.
    Scripts,
    /// Bash launchers, planned by the `infx` package, at the root or under `inferencex-e2e/`.
    Package,
    /// A Python launcher and complete recipes.
    PythonLauncher,
    /// Recipes are fragments, into which the master's values are written.
    Fragments,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// The project's root within the repository: empty, or ending in `/`.
    pub root: String,
    /// The directory of the masters and `runners.yaml`, ending in `/`. `None` if not found.
    pub configs: Option<String>,
    pub changelog: Option<String>,
    pub generation: Generation,
}

impl Layout {
    pub fn detect(snapshot: &Snapshot) -> Self {
        let has = |path: &str| snapshot.entry(path).is_some();
        let shallowest = |name: &str| {
            let holders = snapshot
                .entries()
                .iter()
                .filter_map(|entry| entry.path.strip_suffix(name));
            holders
                .filter(|dir| dir.ends_with('/'))
                .min_by_key(|dir| dir.matches('/').count())
                .map(str::to_owned)
        };
        let configs = [
            format!("{MOVED_ROOT}configs/"),
            "configs/".into(),
            ".github/configs/".into(),
        ]
        .into_iter()
        .find(|dir| MASTERS.iter().any(|name| has(&format!("{dir}{name}"))))
        .or_else(|| MASTERS.iter().find_map(|name| shallowest(name)));
        let beside = [MOVED_ROOT, ""]
            .into_iter()
            .find(|dir| has(&format!("{dir}{CHANGELOG}")));
        let changelog_dir = beside.map(str::to_owned).or_else(|| shallowest(CHANGELOG));
        let root = match configs
            .as_deref()
            .and_then(|dir| dir.strip_suffix("configs/"))
        {
            Some(".github/") => String::new(),
            Some(root) => root.to_owned(),
            None => changelog_dir.clone().unwrap_or_default(),
        };
        let under = |prefix: &str| {
            !snapshot
                .starting_with(&format!("{root}{prefix}"))
                .is_empty()
        };
        let generation = if under("configs/srt-recipes/") {
            Generation::Fragments
        } else if under("infx/launch/policy.py")
            || (root == MOVED_ROOT && !under("runners/launch_"))
        {
            Generation::PythonLauncher
        } else if under("infx/matrix/plan.py") || root == MOVED_ROOT {
            Generation::Package
        } else {
            Generation::Scripts
        };
        Self {
            root,
            configs,
            changelog: changelog_dir.map(|dir| dir + CHANGELOG),
            generation,
        }
    }

    /// A path of the project, as a path of the repository.
    pub fn path(&self, relative: &str) -> String {
        format!("{}{relative}", self.root)
    }

    pub fn has_bash_launchers(&self) -> bool {
        self.generation <= Generation::Package
    }

    /// The master files, in the order in which upstream loads them.
    pub fn masters(&self) -> Vec<String> {
        self.configs
            .iter()
            .flat_map(|dir| MASTERS.map(|name| format!("{dir}{name}")))
            .collect()
    }

    /// Whether the path is in the directory of the masters, or below it.
    pub fn is_config(&self, path: &str) -> bool {
        self.configs
            .as_ref()
            .is_some_and(|dir| path.starts_with(dir))
    }

    pub fn runners(&self) -> Option<String> {
        Some(format!("{}runners.yaml", self.configs.as_ref()?))
    }
}
