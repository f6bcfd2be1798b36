//! Resolution of rows that name a recipe, and the reading of recipes in either generation.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Effective, Golden, Route, Touch};
use crate::expand::Row;
use crate::project::{Config, Project};

/// What one side remembers of its recipes.
#[derive(Default)]
pub(crate) struct Recipes {}

impl Recipes {
    pub fn routes(&self, _project: &Project, row: &Row) -> Vec<Route> {
        vec![Route::unknown(row.place(), "recipes are not resolved yet")]
    }

    pub fn effective(&self, _project: &Project, _row: &Row, _route: &Route) -> Option<Rc<Effective>> {
        None
    }

    pub fn golden(&self, _project: &Project, _row: &Row, _effective: &Effective) -> Option<Golden> {
        None
    }

    /// The `node-count` of a multi-node row.
    pub fn node_count(&self, _project: &Project, _row: &Row) -> Option<u32> {
        None
    }

    /// The bound recipe's `environment` and every role's `env`, as text that is equal exactly
    /// when they are. Agentic evals are grouped by it.
    pub fn engine_environment(&self, _project: &Project, _row: &Row) -> String {
        String::new()
    }

    pub fn touches(&self, _project: &Project, _config: &Rc<Config>, _changed: &BTreeSet<&str>) -> Vec<Touch> {
        Vec::new()
    }
}
