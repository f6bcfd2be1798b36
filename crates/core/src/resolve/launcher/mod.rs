//! Resolution by following the repository's own workflows and Bash launchers.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Effective, Route, Touch};
use crate::expand::Row;
use crate::project::{Config, Project};

/// What one side remembers of its launchers.
#[derive(Default)]
pub(crate) struct Launchers {}

impl Launchers {
    pub fn routes(&self, _project: &Project, row: &Row) -> Vec<Route> {
        vec![Route::unknown(row.place(), "launchers are not followed yet")]
    }

    pub fn effective(&self, _project: &Project, _row: &Row, _route: &Route) -> Option<Rc<Effective>> {
        None
    }

    pub fn touches(&self, _project: &Project, _config: &Rc<Config>, _changed: &BTreeSet<&str>) -> Vec<Touch> {
        Vec::new()
    }
}
