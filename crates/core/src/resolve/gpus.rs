//! How many GPUs a job's servers take.

use super::{Revision, Role, RoleKind, recipe};
use crate::expand::Row;

impl Revision {
    /// As the row's recipe states them and, where it has none, as the row implies them.
    pub fn gpus(&self, row: &Row) -> u32 {
        if !row.config.multinode {
            return row.gpus();
        }
        // An eval takes the GPUs of its benchmark.
        let row = &Row {
            eval: None,
            ..row.clone()
        };
        let routes = self.routes(row);
        let effective = routes
            .iter()
            .filter(|route| route.is_recipe())
            .find_map(|route| self.effective(row, route));
        let Some(recipe) = effective
            .as_ref()
            .and_then(|effective| effective.role(RoleKind::Recipe))
        else {
            return row.gpus();
        };
        let of_roles = recipe::workers(row).into_iter().map(|(role, worker)| {
            let workers = stated(
                recipe,
                &format!("resources.{role}_workers"),
                &format!("roles.{role}.workers"),
            );
            let each = stated(
                recipe,
                &format!("resources.gpus_per_{role}"),
                &format!("roles.{role}.gpus"),
            );
            workers
                .unwrap_or(worker.count)
                .saturating_mul(each.unwrap_or(worker.gpus_used()))
        });
        of_roles.fold(0, u32::saturating_add)
    }
}

/// A number of the recipe, under the older schema's name or the newer one's.
fn stated(recipe: &Role, older: &str, newer: &str) -> Option<u32> {
    recipe.arg(&[older, newer])?.value.parse().ok()
}
