//! A key's effective settings side by side, each value and change with the jobs that it holds for.

use std::collections::HashSet;
use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use sweepcheck_shell::path::base_name;

pub use crate::compare::Sibling;
pub use crate::report::JobName;
use crate::report::describe;
pub use crate::report::files::{FileReach, FileRole};
use crate::{Golden, Resolution, Setting, SettingChange, Settings, group, words};

/// Something, and the jobs of the key for which it holds.
#[non_exhaustive]
pub struct Held<T> {
    pub value: T,
    /// In words: `every job`, or `8k1k TP8 at concurrency 4 and 8`.
    pub jobs: String,
}

/// Jobs that are given the same, and the target that they run.
#[non_exhaustive]
pub struct Column<'a> {
    pub resolution: &'a Resolution,
    pub settings: &'a Settings,
}

/// One argument or variable of one role.
#[non_exhaustive]
pub struct Line<'a> {
    pub role: &'a str,
    pub env: bool,
    pub name: &'a str,
    /// For each column, what it is set to.
    pub values: Vec<Option<&'a Setting>>,
}

/// How jobs draft.
#[non_exhaustive]
pub struct Drafting<'a> {
    /// As in [`Settings::draft_length`].
    pub length: Option<u32>,
    pub golden: Option<&'a Golden>,
}

pub struct Overview<'a> {
    columns: Vec<Column<'a>>,
}

impl<'a> Overview<'a> {
    /// The resolutions are those of one key.
    pub fn new(resolutions: impl IntoIterator<Item = &'a Resolution>) -> Self {
        let columns = |resolution: &'a Resolution| {
            resolution.effective.iter().map(move |settings| Column {
                resolution,
                settings,
            })
        };
        Self {
            columns: resolutions.into_iter().flat_map(columns).collect(),
        }
    }

    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// The jobs of one column, in words.
    pub fn jobs_of(&self, column: &Column) -> String {
        self.name_jobs(&column.settings.jobs.iter().collect::<Vec<_>>())
    }

    /// The changes, gathered under the jobs that have them. The widest come first.
    pub fn changes(&self) -> Vec<Held<Vec<&'a SettingChange>>> {
        self.by_jobs(self.settings().flat_map(|settings| {
            settings
                .changes
                .iter()
                .map(move |change| (change, settings))
        }))
    }

    /// For each key that new jobs are most like, how they differ from its nearest jobs.
    pub fn siblings(&self) -> Vec<(&'a str, Vec<Held<Vec<&'a SettingChange>>>)> {
        let with_sibling = self
            .settings()
            .filter_map(|settings| Some((settings.sibling.as_ref()?, settings)));
        let of_key = |group: Vec<(&'a Sibling, &'a Settings)>| {
            let each = group.iter().flat_map(|(sibling, settings)| {
                sibling.differences.iter().map(|change| (change, *settings))
            });
            (group[0].0.config_key.as_str(), self.by_jobs(each))
        };
        group::as_met(with_sibling, |(sibling, _)| &sibling.config_key)
            .into_iter()
            .map(of_key)
            .collect()
    }

    fn by_jobs(
        &self,
        each: impl Iterator<Item = (&'a SettingChange, &'a Settings)>,
    ) -> Vec<Held<Vec<&'a SettingChange>>> {
        let identity = |change: &&'a SettingChange| {
            (
                &change.role,
                change.env,
                &change.name,
                &change.before,
                &change.after,
                change.uncertain,
            )
        };
        let mut changes = gather(each, identity);
        changes.sort_by_key(|(_, jobs)| std::cmp::Reverse(jobs.len()));
        let mut by_jobs: IndexMap<String, Vec<&SettingChange>> = IndexMap::new();
        for (change, jobs) in changes {
            by_jobs
                .entry(self.name_jobs(&jobs))
                .or_default()
                .push(change);
        }
        by_jobs
            .into_iter()
            .map(|(jobs, value)| Held { value, jobs })
            .collect()
    }

    /// How the throughput jobs draft. Empty if none is known to.
    pub fn drafting(&self) -> Vec<Held<Drafting<'a>>> {
        let throughput = self
            .settings()
            .filter(|settings| settings.jobs.iter().any(|job| !job.eval));
        if !throughput
            .clone()
            .any(|settings| settings.draft_length > Some(0) || settings.golden.is_some())
        {
            return Vec::new();
        }
        let drafting = |settings: &'a Settings| Drafting {
            length: settings.draft_length,
            golden: settings.golden.as_ref(),
        };
        self.held(
            throughput.map(|settings| (drafting(settings), settings)),
            |drafting| (drafting.length, drafting.golden.map(|golden| &golden.place)),
        )
    }

    /// Why settings could not be read.
    pub fn gaps(&self) -> Vec<Held<&'a str>> {
        let each = self.settings().flat_map(|settings| {
            settings
                .effective
                .gaps
                .iter()
                .map(move |gap| (gap.as_str(), settings))
        });
        self.held(each, |gap| *gap)
    }

    /// Grouped by role, arguments before variables, and otherwise in the order of the source.
    pub fn lines(&self) -> Vec<Line<'a>> {
        let mut lines = IndexMap::new();
        let mut roles = IndexSet::new();
        for (index, settings) in self.settings().enumerate() {
            for role in &settings.effective.roles {
                roles.insert(role.name.as_str());
                let args = role.args.iter().map(|arg| (false, arg));
                for (env, setting) in args.chain(role.env.iter().map(|var| (true, var))) {
                    let line = lines
                        .entry((&role.name, env, &setting.name))
                        .or_insert_with(|| Line {
                            role: &role.name,
                            env,
                            name: &setting.name,
                            values: vec![None; self.columns.len()],
                        });
                    line.values[index] = Some(setting);
                }
            }
        }
        lines.sort_by_key(|_, line| (roles.get_index_of(line.role), line.env));
        lines.into_values().collect()
    }

    /// Each distinct value of a line. Jobs that do not set it are left out.
    pub fn values(&self, line: &Line<'a>) -> Vec<Held<&'a Setting>> {
        let each = line
            .values
            .iter()
            .zip(self.settings())
            .filter_map(|(value, settings)| Some(((*value)?, settings)));
        self.held(each, |setting| (&setting.value, setting.certain))
    }

    /// The line's setting, if it has one value in every job that has its role.
    pub fn common(&self, line: &Line<'a>) -> Option<&'a Setting> {
        let values = self.with_role(line).map(|(value, _)| value);
        let is_common = values
            .clone()
            .map(|setting| setting.map(|setting| (&setting.value, setting.certain)))
            .all_equal();
        if is_common {
            values.flatten().next()
        } else {
            None
        }
    }

    /// Whether every job that has the line's role sets it to its own concurrency.
    pub fn is_concurrency(&self, line: &Line<'a>) -> bool {
        self.with_role(line).all(|(value, settings)| {
            let level = value
                .and_then(Setting::known)
                .and_then(|value| value.parse::<u32>().ok());
            level.is_some_and(|level| settings.jobs.iter().all(|job| job.conc == [level]))
        })
    }

    /// The jobs that have a role, in words. An eval has no benchmark client, for example.
    pub fn jobs_with(&self, role: &str) -> String {
        let settings = self.settings().filter(|settings| has_role(settings, role));
        self.name_jobs(
            &settings
                .flat_map(|settings| &settings.jobs)
                .collect::<Vec<_>>(),
        )
    }

    fn with_role(
        &self,
        line: &Line<'a>,
    ) -> impl Iterator<Item = (Option<&'a Setting>, &'a Settings)> + Clone {
        line.values
            .iter()
            .copied()
            .zip(self.settings())
            .filter(|(_, settings)| has_role(settings, line.role))
    }

    /// The words before a role's options, where a script starts it.
    pub fn commands(&self, role: &str) -> Vec<Held<&'a str>> {
        let each = self.settings().filter_map(|settings| {
            let role = settings
                .effective
                .roles
                .iter()
                .find(|own| own.name == role)?;
            Some((role.command.as_deref()?, settings))
        });
        self.held(each, |command| *command)
    }

    fn settings(&self) -> impl Iterator<Item = &'a Settings> + Clone {
        self.columns.iter().map(|column| column.settings)
    }

    fn held<T, K: Eq + Hash>(
        &self,
        each: impl Iterator<Item = (T, &'a Settings)>,
        identity: impl Fn(&T) -> K,
    ) -> Vec<Held<T>> {
        gather(each, identity)
            .into_iter()
            .map(|(value, jobs)| Held {
                value,
                jobs: self.name_jobs(&jobs),
            })
            .collect()
    }

    /// A launcher or cluster is named only for a job that is given something else on another.
    fn name_jobs(&self, jobs: &[&JobName]) -> String {
        let chosen: HashSet<&JobName> = jobs.iter().copied().collect();
        let all: Vec<&JobName> = self
            .settings()
            .flat_map(|settings| &settings.jobs)
            .collect();
        let is_exactly = |wanted: fn(&JobName) -> bool| {
            all.iter().all(|job| chosen.contains(job) == wanted(job))
        };
        if chosen.len() > 1 {
            if is_exactly(|_| true) {
                return "every job".to_owned();
            }
            if is_exactly(|job| !job.eval) {
                return "every throughput job".to_owned();
            }
        }
        let is_twin =
            |a: &JobName, b: &JobName| (&a.curve, &a.conc, a.eval) == (&b.curve, &b.conc, b.eval);
        let place = |job: &JobName| {
            let holds_everywhere = all
                .iter()
                .all(|other| !is_twin(job, other) || chosen.contains(other));
            if holds_everywhere {
                None
            } else {
                job.on.clone()
            }
        };
        let name = |jobs: Vec<&JobName>| match place(jobs[0]) {
            Some(on) => format!("{} on {}", describe(jobs), base_name(&on)),
            None => describe(jobs),
        };
        group::as_met(jobs.iter().copied(), |job| place(job))
            .into_iter()
            .map(name)
            .join("; ")
    }
}

impl Drafting<'_> {
    /// As a clause about the jobs.
    pub fn summary(&self) -> String {
        let length = match self.length {
            Some(0) => "no drafting".to_owned(),
            Some(length) => format!("drafts {}", words::count(length as usize, "token")),
            None => "draft length not known".to_owned(),
        };
        match self.golden {
            Some(golden) => {
                format!(
                    "{length}, golden acceptance {:.2} from `{}`",
                    golden.value, golden.curve
                )
            }
            None => length,
        }
    }
}

/// The first of each set of values with one identity, and all the jobs that have one of them.
fn gather<'a, T, K: Eq + Hash>(
    each: impl Iterator<Item = (T, &'a Settings)>,
    identity: impl Fn(&T) -> K,
) -> Vec<(T, Vec<&'a JobName>)> {
    let mut gathered = IndexMap::new();
    for (value, settings) in each {
        let (_, jobs) = gathered
            .entry(identity(&value))
            .or_insert((value, Vec::new()));
        jobs.extend(&settings.jobs);
    }
    gathered.into_values().collect()
}

fn has_role(settings: &Settings, role: &str) -> bool {
    settings.effective.roles.iter().any(|own| own.name == role)
}
