//! The one comparison of two revisions, key by key and job by job. The plan, the rules, the
//! checklist and the report all read it.

mod callable;
mod counterpart;
mod impact;
mod material;
mod movement;
mod reach;
mod settings;
mod sibling;
mod statements;
#[cfg(test)]
mod tests;

use std::rc::Rc;

pub(crate) use impact::Impact;
pub use movement::Movement;
pub(crate) use movement::{Coverage, RouteChange};
use reach::JobFiles;
pub(crate) use reach::KeyChange;
pub use settings::SettingChange;
pub use sibling::Sibling;

use crate::change::{ChangedFile, changed_files};
use crate::expand::{self, Row, RowId};
use crate::project::Config;
use crate::resolve::{Revision, Route, Status};
use crate::store::Memo;

/// A row, and its route's launcher, cluster, target and variant.
type JobId = (RowId, [Option<String>; 4]);

pub(crate) struct Comparison {
    pub base: Rc<Revision>,
    pub head: Rc<Revision>,
    /// Sorted by path.
    pub files: Vec<ChangedFile>,
    paths: JobFiles,
    /// The same change on another base, from which the impact of shared files is taken.
    original: Option<Rc<Comparison>>,
    material: Memo<String, bool>,
    keys: Memo<Rc<str>, Rc<KeyChange>>,
    jobs: Memo<JobId, Option<Rc<JobChange>>>,
}

/// How a job of the head differs from the same job at the base.
pub(crate) struct JobChange {
    /// It reaches another target, or ends another way.
    pub rerouted: bool,
    /// The fields of its search-space entry.
    pub fields: Vec<SettingChange>,
    /// Its effective settings.
    pub settings: Vec<SettingChange>,
}

impl Comparison {
    pub fn new(base: Rc<Revision>, head: Rc<Revision>) -> Self {
        let files = changed_files(&base.project.snapshot, &head.project.snapshot);
        let paths = JobFiles::new(&files, &base.project, &head.project);
        Self {
            base,
            head,
            files,
            paths,
            original: None,
            material: Memo::default(),
            keys: Memo::default(),
            jobs: Memo::default(),
        }
    }

    /// The change of `original`, carried over to another base, as in a test merge. A key that is the
    /// same in both and uses the same changed files does not have its jobs compared a second time.
    pub fn carried_over(base: Rc<Revision>, head: Rc<Revision>, original: &Rc<Self>) -> Self {
        Self {
            original: Some(original.clone()),
            ..Self::new(base, head)
        }
    }

    /// What the change does to a key of the head.
    pub fn key(&self, config: &Rc<Config>) -> Rc<KeyChange> {
        self.keys
            .get(self.head.project.store(), config.key.clone(), || {
                let known = self.original.as_ref().and_then(|original| {
                    let masters = original.head.project.masters();
                    Some(
                        original.key(
                            masters
                                .get(&config.key)
                                .filter(|own| own.node == config.node)?,
                        ),
                    )
                });
                let is_material = |path: &str| self.is_material(path);
                Rc::new(KeyChange::new(
                    &self.base,
                    &self.head,
                    &self.paths,
                    config,
                    known.as_deref(),
                    is_material,
                ))
            })
    }

    /// Whether the file changes in more than its place, comments and blank lines.
    pub fn is_material(&self, path: &str) -> bool {
        self.material
            .get(self.head.project.store(), path.to_owned(), || {
                let file = self.files.iter().find(|file| file.path == path);
                file.is_some_and(|file| {
                    material::is_material(
                        file,
                        &self.base.project.snapshot,
                        &self.head.project.snapshot,
                    )
                })
            })
    }

    /// `None` if the job is new.
    pub fn job(&self, row: &Row, route: &Route) -> Option<Rc<JobChange>> {
        let way = [
            &route.launcher,
            &route.cluster,
            &route.target,
            &route.variant,
        ]
        .map(Clone::clone);
        self.jobs
            .get(self.head.project.store(), (row.id(), way), || {
                self.compare_job(row, route).map(Rc::new)
            })
    }

    /// What the job ran with at the base. `None` if it is new, or could not be read there.
    pub fn before(&self, row: &Row, route: &Route) -> Option<Rc<crate::Effective>> {
        let old_rows = expand::rows(self.base.project.masters().get(&row.config.key)?);
        let old = counterpart::of(&old_rows, row)?;
        self.base
            .effective(&old, counterpart::route(&self.base.routes(&old), route)?)
    }

    fn compare_job(&self, row: &Row, route: &Route) -> Option<JobChange> {
        let old_rows = expand::rows(self.base.project.masters().get(&row.config.key)?);
        let old = counterpart::of(&old_rows, row)?;
        let old_routes = self.base.routes(&old);
        let old_route = counterpart::route(&old_routes, route)?;

        let base = &self.base.project.snapshot;
        // The head comes first, as it keeps its run for the base to reuse.
        let after = self.head.effective(row, route);
        let before = self.base.effective(&old, old_route);
        Some(JobChange {
            rerouted: old_route.status != route.status || old_route.target != route.target,
            fields: settings::field_changes(&old, row, base),
            // A side that could not be read shows nothing of what was or is set.
            settings: before
                .zip(after)
                .map(|(old, new)| settings::changes(&old, &new, base))
                .unwrap_or_default(),
        })
    }

    /// How a new job differs from the job of the base that is most like it.
    pub fn sibling(&self, row: &Row, route: &Route) -> Option<Sibling> {
        sibling::of(&self.base, &self.head, row, route)
    }

    /// The first of these rows that the base has too and runs with other settings, and one such setting.
    pub fn first_altered(
        &self,
        rows: impl IntoIterator<Item = Row>,
    ) -> Option<(Row, SettingChange)> {
        for row in rows {
            for route in self.head.routes(&row).iter() {
                let Some(job) = self.job(&row, route) else {
                    continue;
                };
                // One that is still set has a line at the head to show.
                if let Some(change) = job
                    .settings
                    .iter()
                    .min_by_key(|change| change.after.is_none())
                {
                    return Some((row, change.clone()));
                }
            }
        }
        None
    }

    /// Whether each of these rows goes where it went at the base, with the same settings.
    pub fn run_as_before(&self, rows: &[Row]) -> bool {
        let is_unaltered = |job: Rc<JobChange>| !job.rerouted && job.settings.is_empty();
        rows.iter().all(|row| {
            self.head
                .routes(row)
                .iter()
                .all(|route| self.job(row, route).is_some_and(is_unaltered))
        })
    }

    /// How a route compares with where the key's rows went. `None` if the key is new.
    pub fn route(&self, row: &Row, route: &Route, coverage: Coverage) -> Option<RouteChange> {
        movement::of(&self.base, &self.head, row, route, coverage)
    }

    /// A route's status, given the change. A recipe that the change removes is missing, unless the
    /// launcher changes too, and so may now take it from srt-slurm.
    pub fn status(&self, route: &Route) -> Status {
        let base = &self.base.project.snapshot;
        let head = &self.head.project.snapshot;
        let is_removed = route
            .target
            .as_ref()
            .is_some_and(|path| base.is_file(path) && !head.is_file(path));
        let launcher_changes = route
            .launcher
            .as_ref()
            .is_some_and(|path| self.files.iter().any(|file| file.path == *path));
        if route.status == Status::External && is_removed && !launcher_changes {
            return Status::Missing;
        }
        route.status
    }
}
