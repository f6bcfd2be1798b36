//! Resolution of rows that name a recipe, and the reading of recipes in either generation.
//!
//! A row goes through upstream's own steps: its `reference` names a file, which is laid over the
//! shared blocks and expanded (`bundle`); one variant must `fit`; and the master's values are
//! written into it (`bind`). Each step can end in a [`Stop`].

mod bind;
mod bundle;
mod checkout;
mod fit;
mod golden;
mod impact;
mod nodes;
mod owned;
mod reference;
mod speculation;
mod stop;
#[cfg(test)]
mod tests;
mod value;
mod view;

use std::collections::BTreeSet;
use std::rc::Rc;

pub(crate) use bind::workers;
use bundle::Variant;
pub(crate) use bundle::variant_names;
pub(crate) use checkout::{Checkout, InCheckout, follow as follow_into_checkout};
pub(crate) use golden::{CurveQuery, NoGolden, inject_golden, is_injected};

pub(crate) use reference::Reference;
pub(crate) use speculation::Speculation;
pub(crate) use stop::{Obstacle, Stop};
use value::Null;
pub(crate) use value::Value;

use super::{Effective, GapIn, Golden, RoleKind, Route, Status, Touch, Trace};
use crate::expand::{Row, RowId};
use crate::store::{HIDDEN_LINK, Memo, Snapshot};

use crate::project::{Arm, CLUSTER, Config, Generation, Project, Workload};
use crate::upstream::Engine;

use crate::{Place, words};

type Shared<T> = Result<Rc<T>, Rc<Stop>>;

/// What one side remembers of its recipes.
#[derive(Default)]
pub(crate) struct Recipes {
    /// By file, selector and shared blocks.
    selections: Memo<(String, Option<String>, Vec<String>), Shared<Selection>>,
    /// By file, and whether its rows are agentic and multi-node.
    owned_keys: Memo<(String, bool, bool), Result<(), Rc<Stop>>>,
    bindings: Memo<RowId, Shared<Variant>>,
    /// By the checkout that names the file, and the selector.
    of_checkouts: Memo<(Rc<Checkout>, Option<String>), Shared<Selection>>,
}

/// The variants that a selector picks, and what they take from the cluster.
struct Selection {
    variants: Vec<Variant>,
    fabric: Vec<Value>,
}

/// A recipe as it is written, if it loads.
pub(crate) fn file(snapshot: &Snapshot, path: &str) -> Option<Rc<Value>> {
    bundle::load(snapshot, path).ok()
}

/// Each server role of a recipe, with its arguments as they are written.
pub(crate) fn arguments(recipe: &Value) -> Vec<(RoleKind, &Value)> {
    view::roles(recipe)
        .into_iter()
        .filter_map(|role| Some((role.kind, role.args?)))
        .collect()
}

/// Whether an entry's rows go to their recipe by the master's word, and not through a Bash launcher.
pub(crate) fn is_bound(project: &Project, arm: &Arm) -> bool {
    !project.layout.has_bash_launchers() || arm.node.get("srt-recipe").is_some()
}

impl Recipes {
    /// One route for each cluster that the row's label reaches.
    pub fn routes(&self, project: &Project, row: &Row) -> Vec<Route> {
        let route = self.route(project, row);
        let Some(runners) = project.runners() else {
            return vec![route];
        };
        let on = |(id, _): &(&str, _)| {
            let place = match runners.label(&format!("{CLUSTER}{id}")) {
                Some(label) => label.place.clone(),
                None => row.field_place("runner"),
            };
            let mut route = Route {
                cluster: Some((*id).to_owned()),
                ..route.clone()
            };
            route.steps.insert(
                0,
                Trace::new(
                    place,
                    format!("`{}` runs on cluster `{id}`", row.config.runner),
                ),
            );
            route
        };
        let routes: Vec<Route> = runners
            .clusters(&row.config.runner)
            .iter()
            .map(on)
            .collect();
        if routes.is_empty() {
            vec![route]
        } else {
            routes
        }
    }

    fn route(&self, project: &Project, row: &Row) -> Route {
        let mut route = Route::new(Status::Found);
        if let Some(reference) = Reference::of(project, row) {
            route.steps.push(Trace::new(
                reference.place,
                format!("the row names `{}`", reference.path),
            ));
            route.target = Some(reference.path);
            route.variant = reference.selector;
        }
        match self.binding(project, row) {
            Ok(variant) => {
                let laid_over = |block: String| {
                    Trace::new(
                        Place::file(block),
                        "the recipe is laid over this shared block",
                    )
                };
                route.steps.extend(
                    reference::shared_blocks(project, row)
                        .into_iter()
                        .map(laid_over),
                );
                route.steps.push(Trace::new(
                    variant.place.clone(),
                    format!("{} serves the row", variant.label()),
                ));
                route.variant.clone_from(&variant.name);
            }
            Err(stop) => {
                route.status = stop.status();
                route.problem = Some(Trace::clone(&stop.problem));
                route.steps.extend(stop.details.iter().cloned());
            }
        }
        route
    }

    /// Why a row that [`is_bound`] does not reach its recipe.
    pub fn stop(&self, project: &Project, row: &Row) -> Option<Rc<Stop>> {
        self.binding(project, row).err()
    }

    fn binding(&self, project: &Project, row: &Row) -> Shared<Variant> {
        self.bindings.get(project.store(), row.id(), || {
            self.bind(project, row).map(Rc::new)
        })
    }

    fn bind(&self, project: &Project, row: &Row) -> Result<Variant, Rc<Stop>> {
        let reference = Reference::of(project, row)
            .ok_or_else(|| Stop::new(Obstacle::Unknown, row.place(), "the row names no recipe"))?;
        if project.snapshot.may_hide(&reference.path) && !reference.overlaid {
            let why = format!("`{}` is not listed; {HIDDEN_LINK}", reference.path);
            return Err(Stop::new(Obstacle::Unknown, reference.place, why).into());
        }
        if !project.snapshot.is_file(&reference.path) {
            let kind = if reference.overlaid {
                Obstacle::External
            } else {
                Obstacle::Missing
            };
            return Err(Stop::new(
                kind,
                reference.place,
                format!("`{}` does not exist", reference.path),
            )
            .into());
        }
        bundle::check_mapping(&project.snapshot, &reference.path)?;
        let selection = self.selection(
            project,
            &reference.path,
            reference.selector.as_deref(),
            reference::shared_blocks(project, row),
        )?;
        if project.layout.generation < Generation::Fragments {
            // Complete recipes were matched by rules that we mirror only in their later form.
            let unsure = |stop: Stop| Stop {
                kind: Obstacle::Unknown,
                ..stop
            };
            return match &selection.variants[..] {
                [variant] => Ok(variant.clone()),
                variants => Ok(fit::choose(project, row, &reference, variants).map_err(unsure)?),
            };
        }
        if row.arm.workload != Workload::Video {
            let agentic = row.is_agentic();
            let multinode = row.config.multinode;
            self.owned_keys.get(
                project.store(),
                (reference.path.clone(), agentic, multinode),
                || {
                    let file = bundle::load(&project.snapshot, &reference.path)?;
                    Ok(owned::check(project, &file, agentic, multinode)?)
                },
            )?;
        }
        let variant = fit::choose(project, row, &reference, &selection.variants)?;
        nodes::check(project, row, &variant.recipe)?;
        bind::check_fabric(project, row, &selection.fabric)?;
        Ok(Variant {
            recipe: bind::bind(project, row, &variant.recipe)?,
            ..variant
        })
    }

    fn selection(
        &self,
        project: &Project,
        path: &str,
        selector: Option<&str>,
        blocks: Vec<String>,
    ) -> Shared<Selection> {
        let key = (path.to_owned(), selector.map(str::to_owned), blocks.clone());
        self.selections.get(project.store(), key, || {
            // All are asked for before any is judged, so that they are fetched in one batch.
            let file = bundle::load(&project.snapshot, path);
            let layers: Vec<_> = blocks
                .iter()
                .map(|block| bundle::load(&project.snapshot, block))
                .collect();
            let mut shared: Option<Value> = None;
            for layer in layers {
                let layer = layer?;
                shared = Some(match shared {
                    Some(under) => layer.over(&under, Null::Replaces),
                    None => (*layer).clone(),
                });
            }
            let variants = bundle::select(&*file?, shared.as_ref(), selector)?;
            let refers = project
                .snapshot
                .text(path)
                .is_some_and(|text| text.contains(crate::upstream::recipes::FABRIC));
            let mut fabric = Vec::new();
            if refers {
                fabric.extend(
                    variants
                        .iter()
                        .flat_map(|variant| bind::fabric_references(&variant.recipe)),
                );
            }
            Ok(Rc::new(Selection { variants, fabric }))
        })
    }

    /// The one recipe that a found route runs, in either generation.
    pub fn recipe(&self, project: &Project, row: &Row, route: &Route) -> Result<Value, Rc<Stop>> {
        let path = route.target.as_deref().unwrap_or_default();
        let selection = match &route.checkout {
            Some(checkout) if route.in_checkout == InCheckout::Found => self.of_checkouts.get(
                project.store(),
                (checkout.clone(), route.variant.clone()),
                || {
                    let variants =
                        bundle::select(&checkout.load(project)?, None, route.variant.as_deref())?;
                    Ok(Rc::new(Selection {
                        variants,
                        fabric: Vec::new(),
                    }))
                },
            )?,
            _ if is_bound(project, &row.arm) => {
                return Ok(self.binding(project, row)?.recipe.clone());
            }
            _ => {
                bundle::check_mapping(&project.snapshot, path)?;
                self.selection(project, path, route.variant.as_deref(), Vec::new())?
            }
        };
        match &selection.variants[..] {
            [variant] => Ok(variant.recipe.clone()),
            variants => {
                let message = format!(
                    "the row runs {} of the recipe, not one",
                    words::count(variants.len(), "variant")
                );
                let place = variants
                    .first()
                    .map_or_else(|| row.place(), |first| first.place.clone());
                Err(Stop::new(Obstacle::Unknown, place, message).into())
            }
        }
    }

    pub fn effective(&self, project: &Project, row: &Row, route: &Route) -> Option<Rc<Effective>> {
        let recipe = match self.recipe(project, row, route) {
            Ok(recipe) => recipe,
            Err(stop) => {
                let mut unread = Effective::default();
                unread.add_gap(GapIn::Target, &stop.problem.message);
                return Some(Rc::new(unread));
            }
        };
        let placed = route
            .cluster
            .as_ref()
            .and_then(|id| bind::on_cluster(project, id, &recipe));
        let mut effective = view::effective(placed.as_ref().unwrap_or(&recipe));
        let framework = &row.config.framework;
        if row.arm.workload == Workload::Video {
            effective.clear_gaps();
            effective.add_gap(
                GapIn::Target,
                "a video server is a free-form command, of which only the GPU count is checked",
            );
        } else if Engine::of_framework(framework).is_none() {
            effective.add_gap(GapIn::Target,format!(
                "`{framework}` is a framework that is new to sweepcheck, so its arguments are not compared \
                 with the row"
            ));
        }
        Some(Rc::new(effective))
    }

    pub fn golden(&self, project: &Project, row: &Row, effective: &Effective) -> Option<Golden> {
        CurveQuery::of(row, effective)?.golden(project).ok()
    }

    /// The `node-count` of a multi-node row.
    pub fn node_count(&self, project: &Project, row: &Row) -> Option<u32> {
        // An eval queues for the nodes of its benchmark, whichever recipe it runs.
        let binding = self.binding(
            project,
            &Row {
                eval: None,
                ..row.clone()
            },
        );
        nodes::count(
            project,
            row,
            binding.as_ref().ok().map(|variant| &variant.recipe),
        )
    }

    /// The bound recipe's `environment` and every role's `env`, as text that is equal exactly
    /// when they are. Agentic evals are grouped by it.
    pub fn engine_environment(&self, project: &Project, row: &Row) -> String {
        let Ok(variant) = self.binding(project, row) else {
            return String::new();
        };
        let of_roles = view::roles(&variant.recipe)
            .into_iter()
            .map(|role| (role.kind.name(), role.env));
        let blocks = [("environment", variant.recipe.get("environment"))]
            .into_iter()
            .chain(of_roles);
        let stated = blocks.filter_map(|(name, env)| {
            Some((name, env.filter(|env| env.fields().next().is_some())?))
        });
        stated
            .map(|(name, env)| format!("{name}{}", env.to_json()))
            .collect()
    }

    pub fn touches(
        &self,
        project: &Project,
        config: &Rc<Config>,
        changed: &BTreeSet<&str>,
    ) -> Vec<Touch> {
        impact::touches(project, config, changed)
    }
}
