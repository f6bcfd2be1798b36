//! What an edit of a shared file does to a key, told by the outcome of the key's jobs.

use std::cell::LazyCell;
use std::rc::Rc;

use itertools::Itertools;
use sweepcheck_shell::path::base_name;

use super::callable::{Callable, Edit};
use super::statements::Statements;
use super::{counterpart, settings};
use crate::expand::{self, Row};
use crate::project::Config;
use crate::project::paths::{folder_of, is_script, is_yaml};
use crate::resolve::launcher::{Footprint, may_import};
use crate::resolve::{Link, Revision, Route, Touch};
use crate::store::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Impact {
    /// Every job was followed past the edit, and does what it did.
    None,
    /// A job uses the file, and could not be followed far enough to tell.
    Unknown,
    /// A job's commands, environment, settings or executed lines differ.
    Alters,
}

/// A key at both revisions.
pub(super) struct KeyPair<'a> {
    pub base: &'a Revision,
    pub head: &'a Revision,
    pub before: Option<&'a Rc<Config>>,
    pub config: &'a Rc<Config>,
    /// Its master entry or its own files change too, which may be why a job differs.
    pub changes_itself: bool,
    /// Whether a file was lacking, so that the key will be compared again once it has come.
    pub has_missed: &'a dyn Fn() -> bool,
}

/// One job at both revisions.
struct JobPair<'a> {
    key: &'a KeyPair<'a>,
    /// `None` if the job is new.
    old: Option<(&'a Row, &'a Route)>,
    row: &'a Row,
    route: &'a Route,
}

/// What the jobs that have been followed show of one file.
struct Tally<'a> {
    touch: &'a Touch,
    impact: Impact,
    /// No job of the key can get to what differs in the file.
    is_out_of_reach: bool,
}

impl Tally<'_> {
    /// Whether no further job can add to it. Only a file that is followed can be shown to alter a job.
    fn is_final(&self) -> bool {
        let path = &self.touch.path;
        self.is_out_of_reach
            || self.impact == Impact::Alters
            || (self.impact == Impact::Unknown && !is_script(path) && !is_yaml(path))
    }
}

impl KeyPair<'_> {
    /// The impact of each touch, whose link must be one that is followed.
    pub fn impacts(&self, touches: &[&Touch]) -> Vec<Impact> {
        let mut tallies: Vec<Tally> = touches
            .iter()
            .map(|touch| Tally {
                touch,
                impact: Impact::None,
                is_out_of_reach: false,
            })
            .collect();
        // An edit that alters any job mostly alters the first of each way through the launchers.
        let firsts = expand::one_of_each_kind(self.config);
        self.follow(&firsts, &mut tallies);
        self.mark_out_of_reach(&mut tallies);

        let evals = firsts.iter().map(Row::as_eval);
        let is_first = |row: &Row| firsts.iter().any(|first| first.id() == row.id());
        let others = expand::rows(self.config)
            .into_iter()
            .filter(|row| !is_first(row));
        self.follow(&evals.chain(others).collect_vec(), &mut tallies);
        tallies.iter().map(|tally| tally.impact).collect()
    }

    fn mark_out_of_reach(&self, tallies: &mut [Tally]) {
        let (base, head) = (&self.base.project.snapshot, &self.head.project.snapshot);
        let new_code = LazyCell::new(|| Callable::of(self.head, self.config));
        let old_code = LazyCell::new(|| Callable::of(self.base, self.before?));
        for tally in tallies.iter_mut().filter(|tally| !tally.is_final()) {
            let Touch { path, link } = tally.touch;
            if *link == Link::Settings || is_yaml(path) {
                continue;
            }
            let Some(edit) = Edit::of(base, head, path) else {
                continue;
            };
            let lacks_it =
                |code: &Option<Callable>| code.as_ref().is_some_and(|code| !edit.is_named_in(code));
            tally.is_out_of_reach =
                lacks_it(&new_code) && (self.before.is_none() || lacks_it(&old_code));
        }
    }

    /// Raises each impact to what these jobs show.
    fn follow(&self, rows: &[Row], tallies: &mut [Tally]) {
        let old_rows = self.before.map(expand::rows).unwrap_or_default();
        for row in rows {
            if tallies.iter().all(Tally::is_final) {
                return;
            }
            let old_row = counterpart::of(&old_rows, row);
            let old_routes = old_row
                .as_ref()
                .map(|old| self.base.routes(old))
                .unwrap_or_default();
            for route in self.head.routes(row).iter() {
                let old = old_row.as_ref().zip(counterpart::route(&old_routes, route));
                let job = JobPair {
                    key: self,
                    old,
                    row,
                    route,
                };
                job.raise(tallies);
            }
            if (self.has_missed)() {
                return;
            }
        }
    }
}

impl JobPair<'_> {
    fn raise(&self, tallies: &mut [Tally]) {
        let in_reach = tallies.iter().filter(|tally| !tally.is_out_of_reach);
        let touches: Vec<&Touch> = in_reach.map(|tally| tally.touch).collect();
        let launcher = LazyCell::new(|| self.runs(false));
        let script = LazyCell::new(|| self.runs(true));
        let runs_for = |touch: &Touch| match touch.link {
            Link::Launcher => Some(&*launcher),
            Link::Script => Some(&*script),
            _ => None,
        };
        let is_explained = LazyCell::new(|| {
            self.key.changes_itself
                || touches
                    .iter()
                    .any(|touch| runs_for(touch).is_some_and(|runs| runs.lines_differ(&touch.path)))
        });
        // A script may take its settings from a YAML file, and then its commands differ too.
        let alters_settings = |runs: &Runs, path: &str| {
            is_yaml(path)
                && (self.route.is_recipe() || runs.effects_differ())
                && self.on_settings(path) == Impact::Alters
        };
        for Tally { touch, impact, .. } in tallies.iter_mut().filter(|tally| !tally.is_final()) {
            let of_job = match runs_for(touch) {
                Some(runs) if alters_settings(runs, &touch.path) => Impact::Alters,
                Some(runs) => runs.impact(&touch.path, || *is_explained),
                None => self.on_settings(&touch.path),
            };
            *impact = of_job.max(*impact);
        }
    }

    fn runs(&self, with_script: bool) -> Runs<'_> {
        let KeyPair { base, head, .. } = self.key;
        let footprint = |side: &Revision, row: &Row, route: &Route| {
            // The review goes on to compare the settings of each job of such a key.
            if with_script && self.key.changes_itself {
                side.footprint_beside_settings(row, route)
            } else {
                side.footprint(row, route, with_script)
            }
        };
        Runs {
            base: &base.project.snapshot,
            head: &head.project.snapshot,
            old: self
                .old
                .map(|(row, route)| footprint(base, row, route))
                .unwrap_or_default(),
            new: footprint(head, self.row, self.route),
        }
    }

    fn on_settings(&self, path: &str) -> Impact {
        let KeyPair { base, head, .. } = self.key;
        let new = head.effective(self.row, self.route);
        let old = match self.old {
            Some((row, route)) => base.effective(row, route),
            None => Some(Rc::default()),
        };
        let Some((old, new)) = old.zip(new) else {
            return Impact::Unknown;
        };
        let changes = settings::changes(&old, &new, &base.project.snapshot);
        let old_golden = self.old.and_then(|(row, route)| base.golden(row, route));
        let golden = head.golden(self.row, self.route);
        let is_its_curve = old_golden
            .iter()
            .chain(&golden)
            .any(|golden| *golden.place.path == *path);
        let golden_differs =
            old_golden.map(|golden| golden.value) != golden.map(|golden| golden.value);
        // An index of curves chooses among them, and is no curve itself.
        let moves_golden = golden_differs && (is_its_curve || !self.key.changes_itself);
        if moves_golden || changes.iter().any(|change| *change.place.path == *path) {
            Impact::Alters
        } else {
            Impact::None
        }
    }
}

/// What one job does in Bash at both revisions.
struct Runs<'a> {
    base: &'a Snapshot,
    head: &'a Snapshot,
    old: Footprint,
    new: Footprint,
}

impl Runs<'_> {
    /// `is_explained` says that another part of the change would account for a difference.
    fn impact(&self, path: &str, is_explained: impl Fn() -> bool) -> Impact {
        let either = |holds: &dyn Fn(&Footprint) -> bool| holds(&self.old) || holds(&self.new);
        let is_followed = either(&|run| run.followed().contains(path));
        let effects_differ = self.effects_differ();
        if self.lines_differ(path) || (is_followed && effects_differ && !is_explained()) {
            return Impact::Alters;
        }
        let is_run_unseen =
            !is_followed && (either(&|run| run.names(path)) || self.is_named_by_a_line(path));
        let siblings = self.head.starting_with(folder_of(path));
        let may_be_imported = siblings
            .iter()
            .any(|program| may_import(&program.path, path) && self.new.names(&program.path));
        if is_run_unseen
            || may_be_imported
            || either(&|run| run.is_open)
            || (is_followed && effects_differ)
        {
            return Impact::Unknown;
        }
        Impact::None
    }

    fn effects_differ(&self) -> bool {
        !self.new.has_effects_of(&self.old)
    }

    /// Whether a line that ran names the script, which may then be run through a variable.
    fn is_named_by_a_line(&self, script: &str) -> bool {
        let names_it = |file: &str| {
            let statements = Statements::of(self.head, file);
            statements
                .among(self.new.lines_of(file))
                .iter()
                .any(|line| line.contains(base_name(script)))
        };
        is_script(script)
            && self
                .new
                .followed()
                .filter(|file| is_script(file))
                .any(names_it)
    }

    fn lines_differ(&self, path: &str) -> bool {
        if !is_script(path) {
            return false;
        }
        let old = Statements::of(self.base, path);
        let new = Statements::of(self.head, path);
        old.among(self.old.lines_of(path)) != new.among(self.new.lines_of(path))
    }
}
