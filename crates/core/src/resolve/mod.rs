//! Row to target and effective settings, on demand and remembered for each side.
//! Launchers and recipes each have an implementation; later stages don't ask which.

mod effective;
mod gpus;
pub(crate) mod injection;
pub(crate) mod launcher;
pub(crate) mod recipe;
mod route;

use std::rc::Rc;

pub use effective::{Effective, Role, Setting};
pub(crate) use effective::{GapIn, RoleKind, hints_at_drafting};
pub(crate) use route::{ChangedPaths, Link, Route, Touch};
pub use route::{Golden, Status, Trace};

use crate::expand::{Row, RowId};
use crate::project::{Config, Project};
use crate::store::{Memo, Pool};

type RouteId = (RowId, Option<String>, Option<String>, Option<String>);

/// One side of the change: its project, and what has been resolved in it.
pub(crate) struct Revision {
    pub project: Project,
    pub launchers: launcher::Launchers,
    pub recipes: recipe::Recipes,
    keeps_runs: bool,
    routes: Memo<RowId, Rc<[Route]>>,
    effective: Memo<RouteId, Option<Rc<Effective>>>,
}

impl Revision {
    pub fn new(project: Project) -> Self {
        Self {
            project,
            launchers: Default::default(),
            recipes: Default::default(),
            keeps_runs: true,
            routes: Memo::default(),
            effective: Memo::default(),
        }
    }

    /// One of which mostly the settings are wanted, such as a base. It keeps those, and not the
    /// far larger runs that they come from.
    pub fn for_comparison(project: Project) -> Self {
        Self {
            keeps_runs: false,
            ..Self::new(project)
        }
    }

    /// Every way that the row can go; never empty.
    pub fn routes(&self, row: &Row) -> Rc<[Route]> {
        let routes = self.own_routes(row);
        let leaves = routes.iter().any(|route| route.status == Status::External);
        if leaves && self.project.store().follows_outside(&row.config.key) {
            return routes
                .iter()
                .map(|route| recipe::follow_into_checkout(&self.project, route))
                .collect();
        }
        routes
    }

    /// The same, as far as this repository shows.
    fn own_routes(&self, row: &Row) -> Rc<[Route]> {
        self.routes.get(self.project.store(), row.id(), || {
            if recipe::is_bound(&self.project, &row.arm) {
                self.recipes.routes(&self.project, row).into()
            } else {
                let routes = self.launchers.routes(&self.project, row);
                routes
                    .into_iter()
                    .map(|route| route.unless_hidden(&self.project.snapshot))
                    .collect()
            }
        })
    }

    /// What the route's target runs with, if it was found and can be read.
    pub fn effective(&self, row: &Row, route: &Route) -> Option<Rc<Effective>> {
        if route.status != Status::Found {
            return None;
        }
        let id = (
            row.id(),
            route.launcher.clone().or_else(|| route.cluster.clone()),
            route.target.clone(),
            route.variant.clone(),
        );
        self.effective.get(self.project.store(), id, || {
            let effective = self.work_out_effective(row, route)?;
            let target = route.target.as_deref()?;
            let Some(pool) = Pool::of(&self.project.snapshot, target) else {
                return Some(effective);
            };
            // Most jobs have the same settings in the base, the head and the test merge.
            let same = pool.find(&row.family(), |other| effective.is_identical(other));
            if same.is_none() {
                pool.add(&row.family(), &effective);
            }
            same.or(Some(effective))
        })
    }

    fn work_out_effective(&self, row: &Row, route: &Route) -> Option<Rc<Effective>> {
        if route.is_recipe() {
            let mut effective = self.recipes.effective(&self.project, row, route)?;
            injection::apply(self, row, route, Rc::make_mut(&mut effective));
            return Some(effective);
        }
        let effective = if self.keeps_runs {
            self.launchers.run(&self.project, row, route)?.effective()
        } else {
            self.launchers
                .run_once(&self.project, row, route)?
                .effective()
        };
        Some(Rc::new(effective))
    }

    /// What stands for the settings of a target that was found and cannot be read.
    pub fn unreadable() -> Rc<Effective> {
        let mut effective = Effective::default();
        effective.add_gap(
            GapIn::Target,
            "the script could not be read whole, or does not parse",
        );
        Rc::new(effective)
    }

    /// The tokens that the job's server drafts in a step, if that is certain; 0 if it does not draft.
    pub fn draft_length(&self, row: &Row, route: &Route) -> Option<u32> {
        let effective = self.effective(row, route)?;
        match recipe::CurveQuery::of(row, &effective) {
            Some(query) if query.speculation.certain => query.speculation.length,
            None if effective.cannot_draft() => Some(0),
            _ => None,
        }
    }

    /// The golden acceptance length of a speculative agentic throughput row, if one was found.
    pub fn golden(&self, row: &Row, route: &Route) -> Option<Golden> {
        if !row.is_agentic() || row.eval.is_some() {
            return None;
        }
        self.recipes
            .golden(&self.project, row, &*self.effective(row, route)?)
    }

    /// What a job does in Bash. The script after the launcher is followed only `with_script`.
    pub fn footprint(&self, row: &Row, route: &Route, with_script: bool) -> launcher::Footprint {
        let mut footprint = if recipe::is_bound(&self.project, &row.arm) {
            launcher::Footprint::unknown()
        } else {
            self.launchers
                .footprint(&self.project, row, route, with_script)
        };
        if with_script && let Some(client) = self.client(row, route) {
            footprint.extend(client.footprint(&self.project.snapshot, row));
        }
        footprint
    }

    /// The footprint with the script, of a job whose settings will be wanted too. One run gives both.
    pub fn footprint_beside_settings(&self, row: &Row, route: &Route) -> launcher::Footprint {
        // Both find this run for as long as it is held.
        let _run = self.launchers.run_once(&self.project, row, route);
        self.effective(row, route);
        self.footprint(row, route, true)
    }

    /// The files among `changed` that the key's jobs depend on, apart from its master.
    pub fn touches(&self, config: &Rc<Config>, changed: &ChangedPaths) -> Vec<Touch> {
        let paths = changed.keys().map(String::as_str).collect();
        let mut touches = self.recipes.touches(&self.project, config, &paths);
        if !config
            .arms
            .iter()
            .all(|arm| recipe::is_bound(&self.project, arm))
        {
            touches.extend(launcher::touches(
                &self.launchers,
                &self.project,
                config,
                changed,
            ));
        }
        touches.extend(self.client_touches(config, changed));
        touches
    }
}
