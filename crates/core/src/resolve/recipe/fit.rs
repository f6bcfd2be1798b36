//! Which variant serves a row: exactly one must.

use super::bundle::Variant;
use super::reference::Reference;
use super::speculation::Speculation;
use super::stop::{Obstacle, Stop};
use super::value::Value;
use super::view;
use crate::expand::Row;
use crate::project::{Project, Topology, Worker, Workload};
use crate::resolve::RoleKind;
use crate::upstream::Engine;
use crate::upstream::single_node::{self as upstream, Constraint, Wants};
use crate::{Place, Trace, words};

pub(super) fn choose(
    project: &Project,
    row: &Row,
    reference: &Reference,
    variants: &[Variant],
) -> Result<Variant, Stop> {
    let worker = match &row.arm.topology {
        Topology::Single(worker) if row.arm.workload != Workload::Video => worker,
        _ => return only(reference, variants.iter().collect(), None),
    };
    let point = Point::new(project, row, worker);
    // Most candidates serve another concurrency, which is quick to see.
    let fits = |variant: &&Variant| {
        point.named(variant).next().is_none() && point.misfits(variant).is_empty()
    };
    let fitting: Vec<&Variant> = variants.iter().filter(fits).collect();
    if fitting.len() > 1 && point.constraints.is_none() {
        let message = format!(
            "several variants could serve `{}`, a framework that is new to sweepcheck",
            row.config.framework
        );
        return Err(Stop::new(
            Obstacle::Unknown,
            reference.place.clone(),
            message,
        ));
    }
    if !fitting.is_empty() || variants.is_empty() {
        return only(reference, fitting, Some(row));
    }
    let details = point.ruled_out(variants);
    let manner = "no variant of the recipe fits ";
    Err(Stop::new(Obstacle::Variants, reference.place.clone(), manner)
        .naming_row(format!("{manner}{}", row.label()))
        .help("add a variant for this point, or make the nearest one, listed first, agree with the row")
        .details(details))
}

fn only(
    reference: &Reference,
    variants: Vec<&Variant>,
    fitted: Option<&Row>,
) -> Result<Variant, Stop> {
    let stop = |message: String| Stop::new(Obstacle::Variants, reference.place.clone(), message);
    match variants[..] {
        [variant] => Ok(variant.clone()),
        [] => Err(stop(
            "the recipe has a `base` and no override, and `base` runs only when it is selected"
                .into(),
        )
        .help("end the reference in `:base`")),
        _ => {
            let names = words::listed(variants.iter().map(|variant| variant.label()));
            let detail = |variant: &&Variant| {
                Trace::new(variant.place.clone(), format!("{} is one", variant.label()))
            };
            let several = format!("{} variants, and exactly one must", variants.len());
            let stop = match fitted {
                Some(row) => stop(format!(" fits {several}"))
                    .naming_row(format!("{} fits {several}", row.label())),
                None => stop(format!("the reference selects {several}")),
            };
            Err(stop
                .listing(&names)
                .help("name one with a selector, as in `recipe.yaml:override_name`")
                .details(variants.iter().map(detail)))
        }
    }
}

/// A single-node row, as candidates are tested against it.
struct Point<'a> {
    row: &'a Row,
    worker: &'a Worker,
    engine: Option<Engine>,
    constraints: Option<&'static [Constraint]>,
    /// Variables of `benchmark.env` that a variant may state to claim a point.
    variables: Vec<(&'static str, String)>,
}

impl<'a> Point<'a> {
    fn new(project: &Project, row: &'a Row, worker: &'a Worker) -> Self {
        let mut variables = vec![("CONC", words::listed(&row.conc))];
        match row.arm.workload {
            Workload::Fixed { isl, osl } => {
                variables.extend([("ISL", isl.to_string()), ("OSL", osl.to_string())])
            }
            _ => variables.push(("KV_OFFLOADING", row.arm.kv_offloading().to_owned())),
        }
        variables.extend(
            row.dram_gb(project)
                .ok()
                .flatten()
                .map(|gb| ("TOTAL_CPU_DRAM_GB", gb.to_string())),
        );
        let engine = Engine::of_framework(&row.config.framework);
        Self {
            row,
            worker,
            engine,
            constraints: engine.and_then(upstream::constraints),
            variables,
        }
    }

    /// Where the variant claims another point.
    fn named(&self, variant: &Variant) -> impl Iterator<Item = Trace> {
        self.variables.iter().filter_map(|(name, wanted)| {
            let value = variant
                .recipe
                .at(&["benchmark", "env", name])
                .filter(|value| value.text() != Some(wanted))?;
            Some(Trace::new(
                value.place.clone(),
                format!("`{name}` is {}, not {wanted}", value.shown()),
            ))
        })
    }

    /// What rules each variant out, nearest first. Those that fail on one line share a trace.
    fn ruled_out(&self, variants: &[Variant]) -> Vec<Trace> {
        let mut all: Vec<_> = variants
            .iter()
            .map(|variant| (variant, self.misfits(variant)))
            .collect();
        all.sort_by_key(|(_, misfits)| misfits.len());
        let mut traces: Vec<Trace> = Vec::new();
        for (variant, misfits) in all {
            let Some(first) = misfits.first() else {
                continue;
            };
            let reasons: Vec<&str> = misfits
                .iter()
                .map(|misfit| misfit.message.as_str())
                .collect();
            let message = format!("{}: {}", variant.label(), reasons.join("; "));
            match traces.iter_mut().find(|trace| trace.place == first.place) {
                Some(trace) => trace.message = format!("{}. {message}", trace.message),
                None => traces.push(Trace::new(first.place.clone(), message)),
            }
        }
        traces
    }

    /// Everything that rules the variant out.
    fn misfits(&self, variant: &Variant) -> Vec<Trace> {
        let recipe = &variant.recipe;
        let mut misfits: Vec<Trace> = self.named(variant).collect();
        let roles = view::roles(recipe);
        let agg = if roles.len() == 1 {
            recipe.at(&["roles", "agg"])
        } else {
            None
        };
        let Some(role) = agg else {
            misfits.push(Trace::new(
                variant.place.clone(),
                "its roles are not just `agg`",
            ));
            return misfits;
        };
        if let (Some(wanted), Some(engine)) = (self.engine, view::engine(recipe))
            && engine.text() != Some(wanted.name())
        {
            misfits.push(Trace::new(
                engine.place.clone(),
                format!("its engine is {}, not {wanted}", engine.shown()),
            ));
            return misfits;
        }
        misfits.extend(
            self.constraints
                .into_iter()
                .flatten()
                .filter_map(|constraint| self.argument(role, constraint)),
        );
        misfits.extend(self.counts(role));
        misfits.extend(self.drafting(role));
        misfits.extend(self.client(recipe));
        misfits
    }

    fn argument(&self, role: &Value, constraint: &Constraint) -> Option<Trace> {
        let Worker {
            tp,
            ep,
            pp,
            dcp,
            dp_attn,
            ..
        } = *self.worker;
        let stated = constraint
            .names
            .iter()
            .find_map(|name| Some((*name, role.at(&["args", name])?)));
        let (name, place) = match stated {
            Some((name, value)) => (name, &value.place),
            None => (*constraint.names.first()?, &role.place),
        };
        let size = stated.and_then(|(_, value)| value.number()).unwrap_or(1);
        let on = size > 1
            || stated.is_some_and(|(_, value)| {
                name != upstream::DATA_PARALLEL && value.switch() == Some(true)
            });
        let replicas = role
            .at(&["args", upstream::DATA_PARALLEL])
            .and_then(Value::number)
            .unwrap_or(1);
        let (agrees, row_says) = match constraint.wants {
            Wants::Tp => (size == tp, format!("`tp: {tp}`")),
            Wants::TpOverDp if replicas == 1 => (size == tp, format!("`tp: {tp}`")),
            Wants::TpOverDp => (
                size.saturating_mul(replicas) == tp,
                format!("`tp: {tp}` over {replicas} data-parallel ranks"),
            ),
            Wants::Ep => (size == ep, format!("`ep: {ep}`")),
            Wants::Pp => (size == pp, format!("`pp: {pp}`")),
            Wants::Dcp => (size == dcp, format!("`dcp-size: {dcp}`")),
            Wants::AttentionRanks if dp_attn => (size == tp, format!("`dp-attn` over `tp: {tp}`")),
            Wants::AttentionRanks => (size == 1, "no `dp-attn`".to_owned()),
            Wants::DpAttention => (on == dp_attn, format!("`dp-attn: {dp_attn}`")),
            Wants::ExpertsSplit => (on == (ep > 1), format!("`ep: {ep}`")),
        };
        let found = match stated {
            Some(_) if agrees => return None,
            None if agrees && !constraint.required => return None,
            Some((_, value)) => value.shown(),
            None => "not set".to_owned(),
        };
        Some(Trace::new(
            place.clone(),
            format!("`{name}` is {found}, and the row has {row_says}"),
        ))
    }

    /// Where the master states `gpus-per-worker`, these are written over and cannot disagree.
    fn counts(&self, role: &Value) -> Vec<Trace> {
        let wanted = [
            ("gpus", self.worker.gpus_each()),
            ("workers", 1),
            ("nodes", 1),
        ];
        let differs = |(name, wanted): (&str, u32)| {
            let value = role
                .get(name)
                .filter(|value| self.worker.gpus.is_none() && value.number() != Some(wanted))?;
            Some(Trace::new(
                value.place.clone(),
                format!("`{name}` is {}, not {wanted}", value.shown()),
            ))
        };
        wanted.into_iter().filter_map(differs).collect()
    }

    fn drafting(&self, role: &Value) -> Option<Trace> {
        let speculation = Speculation::of(
            self.engine?,
            &view::server(RoleKind::Agg, role.get("args"), &[]),
        );
        let label = &self.row.arm.spec_decoding;
        let misfit = |place: &Place, does: &str| {
            Trace::new(
                place.clone(),
                format!("it {does}, and the row has `spec-decoding: {label}`"),
            )
        };
        match (speculation, self.row.arm.speculates()) {
            (Some(speculation), false) => Some(misfit(&speculation.place, "drafts")),
            (None, true) => Some(misfit(&role.place, "does not draft")),
            _ => None,
        }
    }

    fn client(&self, recipe: &Value) -> Option<Trace> {
        if let Some(kind) = recipe
            .at(&["benchmark", "type"])
            .filter(|kind| kind.text() != Some("custom"))
        {
            return Some(Trace::new(
                kind.place.clone(),
                format!("`benchmark.type` is {}, not custom", kind.shown()),
            ));
        }
        // A shared block's command is upstream's own choice, whatever it is called by now.
        let command = recipe
            .at(&["benchmark", "command"])
            .filter(|command| command.place.path == recipe.place.path)?;
        let agentic = command.text()?.ends_with(upstream::AGENTIC_CLIENT);
        if agentic == self.row.is_agentic() {
            return None;
        }
        let is = if agentic { "is" } else { "is not" };
        Some(Trace::new(
            command.place.clone(),
            format!("its command {is} the agentic client"),
        ))
    }
}
