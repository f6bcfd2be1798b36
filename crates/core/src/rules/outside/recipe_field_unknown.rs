use std::collections::{HashMap, HashSet};

use super::Doubts;
use crate::outside::srt_slurm::{Schema, UnknownField};
use crate::resolve::recipe::{Checkout, InCheckout, Value};
use crate::rules::{Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::RecipeFieldUnknown.into_str(),
        summary: "A recipe sets a field that its version of srt-slurm does not know",
        explanation: "srt-slurm refuses such a recipe on the runner. Each variant that a job runs is merged, and held \
            against the schema at the revision that the launcher checks out, or at the submodule's commit. It is a \
            warning if that revision is a branch, or is patched. An engine's arguments and environment are \
            free-form.\n\n\
            When srt-slurm cannot be read, the rule only warns of a field in an override that is one letter from \
            a field beside it in `base`.",
        example: "override_tp8:\n  roles:\n    agg:\n      arg: {tp-size: 8}  # the field is `args`",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// Mappings whose keys srt-slurm hands on unread.
const FREE_FORM: [&str; 5] = ["args", "env", "environment", "_config", "mounts"];

fn check(cx: &Context, out: &mut Output) {
    let project = cx.project();
    let mut doubts = Doubts::default();
    let mut schemas = HashMap::new();
    let mut seen = HashSet::new();
    let jobs = super::jobs(cx);
    for job in jobs.iter().filter(|job| job.route.is_recipe()) {
        let FollowedJob { row, route, .. } = job;
        let key = &row.config.key;
        if !seen.insert((key, &route.launcher, &route.target, &route.variant)) {
            continue;
        }
        let Ok(recipe) = cx.side.recipes.recipe(project, row, route) else {
            continue;
        };
        let Some(checkout) = Checkout::of(project, route) else {
            doubts.add(
                key,
                "it is not evident which revision of srt-slurm runs them",
            );
            report_slips(cx, out, job);
            continue;
        };
        let id = (checkout.repository.clone(), checkout.revision.clone());
        match schemas
            .entry(id)
            .or_insert_with(|| Schema::read(checkout.remote(project)))
        {
            Ok(schema) => {
                for field in schema
                    .unknown_fields(&recipe)
                    .iter()
                    .filter(|field| !is_patched_in(cx, &field.name))
                {
                    out.report(refused(cx, &checkout, schema, field).key(key));
                }
            }
            Err(why) => {
                doubts.add(key, &*why);
                report_slips(cx, out, job);
            }
        }
    }
    for row in cx.rows() {
        for route in cx.side.routes(&row).iter() {
            if let InCheckout::Unread(why) = &route.in_checkout {
                doubts.add(&row.config.key, why);
            }
        }
    }
    doubts.report(out, "what srt-slurm makes of the recipes of");
}

/// Whether one of this repository's patches of srt-slurm names the field.
fn is_patched_in(cx: &Context, field: &str) -> bool {
    let paths = cx.snapshot().entries().iter().map(|entry| &entry.path);
    let patches = paths.filter(|path| path.ends_with(".patch") && path.contains("srt-slurm/"));
    let texts: Vec<_> = patches
        .filter_map(|path| cx.snapshot().text(path))
        .collect();
    texts.iter().any(|text| text.contains(field))
}

fn dotted(within: &str, name: &str) -> String {
    if within.is_empty() {
        name.to_owned()
    } else {
        format!("{within}.{name}")
    }
}

fn refused(cx: &Context, checkout: &Checkout, schema: &Schema, field: &UnknownField) -> Finding {
    let remote = checkout.remote(cx.project());
    let name = dotted(&field.within, &field.name);
    let message = format!("{remote} has no field `{name}`, so it refuses the recipe");
    let place = field.place.clone();
    let finding = if checkout.patched {
        Finding::warning(
            Effect::Job,
            name,
            place,
            format!("{message}, unless the launcher's patch adds the field"),
        )
    } else if remote.is_fixed() {
        Finding::error(Effect::Job, name, place, message)
    } else {
        Finding::warning(
            Effect::Job,
            name,
            place,
            format!("{message} as that branch is now"),
        )
    };
    let help = match words::nearest(&field.name, field.known.iter().map(String::as_str), 2).first()
    {
        Some((_, near)) => format!("did you mean `{near}`?"),
        None => "drop it, or use a revision of srt-slurm that has it".to_owned(),
    };
    finding
        .help(help)
        .related(checkout.place.clone(), "this chooses the revision")
        .related(schema.place.clone(), "the schema")
}

fn report_slips(cx: &Context, out: &mut Output, job: &FollowedJob) {
    let (Some(path), Some(variant)) = (&job.route.target, &job.route.variant) else {
        return;
    };
    if job.route.in_checkout == InCheckout::Found {
        return;
    }
    let Some(file) = crate::resolve::recipe::file(cx.snapshot(), path) else {
        return;
    };
    let block = file.get(variant.split('[').next().unwrap_or_default());
    if let Some((block, base)) = block.zip(file.get("base")) {
        for finding in slips(block, base, "") {
            out.report(finding.key(&job.row.config.key));
        }
    }
}

fn slips(block: &Value, base: &Value, within: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    for (name, value) in block.fields() {
        let path = dotted(within, name);
        if let Some(under) = base.stated(&[name]) {
            if !FREE_FORM.iter().any(|end| name.ends_with(end)) {
                found.extend(slips(value, under, &path));
            }
            continue;
        }
        // `isl` and `osl` are one letter apart, so a short name counts only with a letter added or lost.
        let others = base
            .fields()
            .map(|(other, _)| other)
            .filter(|other| other.len() != name.len() || name.len() > 4);
        if let Some((_, near)) = words::nearest(name, others, 1).first() {
            let message = format!(
                "the override sets `{path}` where `base` has `{near}`, so srt-slurm is likely to refuse the recipe"
            );
            found.push(
                Finding::warning(Effect::Job, path, value.place.clone(), message)
                    .help(format!("did you mean `{near}`?")),
            );
        }
    }
    found
}

#[cfg(test)]
mod tests;
