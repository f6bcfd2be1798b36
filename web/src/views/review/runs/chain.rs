//! The way from a key to each script or recipe that it runs, and the steps that chose it.

use std::mem::discriminant;

use indexmap::IndexMap;
use std::collections::BTreeSet;

use sweepcheck_core::{Key, Movement, Place, Report, Resolution, Status};
use yew::prelude::*;

use crate::ui::status::Tone;
use crate::ui::text::{self, capitalised, count, file_name, prose, visible};
use crate::ui::{Capped, Fold, Icon, link};

const CHAINS_SHOWN: usize = 7;

pub fn status(status: Status) -> Html {
    match status {
        Status::Found => Html::default(),
        Status::Missing => Tone::Bad.pill("target missing"),
        Status::External => Tone::Caution.pill("outside this repository"),
        Status::Rejected => Tone::Bad.pill("rejected"),
        Status::Unknown => Tone::Open.pill("not followed"),
    }
}

/// One chain for each target: launchers that agree, and a recipe's variants, stand together.
pub fn chains(report: &Report, key: &Key) -> Html {
    let mut groups: IndexMap<_, Vec<&Resolution>> = IndexMap::new();
    for resolution in report.resolutions_of(key) {
        groups
            .entry((&resolution.target, discriminant(&resolution.status)))
            .or_default()
            .push(resolution);
    }
    groups.sort_by_key(|_, group| group[0].status == Status::Found);
    let items: Vec<Html> = groups.values().map(|group| chain(group)).collect();
    html! {
        if !items.is_empty() {
            <section>
                <h3>{ "Resolves to" }</h3>
                <Capped class="chains" {items} limit={CHAINS_SHOWN} />
            </section>
        }
    }
}

fn chain(group: &[&Resolution]) -> Html {
    let first = group[0];
    let launchers: BTreeSet<&str> = group
        .iter()
        .filter_map(|each| each.launcher.as_deref())
        .collect();
    let clusters: BTreeSet<&str> = group
        .iter()
        .flat_map(|each| &each.clusters)
        .map(String::as_str)
        .collect();
    let launcher =
        |path: &&str| link::labelled(&Place::line(*path, 1), visible(file_name(path)).into());
    let hops: Vec<Html> = if launchers.is_empty() {
        clusters
            .iter()
            .map(|cluster| html! { <span>{ visible(cluster) }</span> })
            .collect()
    } else {
        launchers.iter().map(launcher).collect()
    };
    html! {
        <li>
            <div class="chain">
                <span class="hop">{ visible(&first.runner) }</span>
                if !hops.is_empty() { { Icon::Arrow.html() }<span class="hop">{ hops }</span> }
                if let Some(target) = target(first) {
                    { Icon::Arrow.html() }<span class="hop target">{ target }</span>
                }
                { status(first.status) }
                if group.iter().all(|each| each.eval_only) { { Tone::Muted.pill("evals only") } }
                if group.iter().any(|each| each.movement == Some(Movement::Moved)) {
                    { Tone::Caution.pill("moved") }
                }
            </div>
            <ul class="chain-notes">{ notes(group) }</ul>
            { steps(group) }
        </li>
    }
}

fn target(resolution: &Resolution) -> Option<Html> {
    let path = resolution.target.as_deref()?;
    Some(match resolution.status {
        Status::Missing | Status::External => text::path(path),
        _ => link::labelled(&Place::line(path, 1), text::path(path)),
    })
}

/// Why it stops, and where it went before.
fn notes(group: &[&Resolution]) -> Vec<Html> {
    let mut notes: Vec<(String, Option<&Place>)> = Vec::new();
    for each in group {
        let problem = each
            .problem
            .iter()
            .map(|problem| (capitalised(&problem.message), Some(&problem.place)));
        let moves = each
            .moved_from
            .iter()
            .map(|path| (format!("Before this change it ran `{path}`"), None));
        for note in problem.chain(moves) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    let note = |(text, place): &(String, Option<&Place>)| {
        html! {
            <li>{ prose(text) }{ " " }{ place.map(link::place) }</li>
        }
    };
    notes.iter().map(note).collect()
}

fn steps(group: &[&Resolution]) -> Html {
    let name = |each: &Resolution| {
        let parts: Vec<&str> = each
            .launcher
            .as_deref()
            .map(file_name)
            .into_iter()
            .chain(each.variant.as_deref())
            .collect();
        parts.join(" · ")
    };
    let ways: Vec<_> = group
        .iter()
        .map(|each| (name(each), each.steps.clone()))
        .collect();
    if ways.iter().all(|(_, steps)| steps.is_empty()) {
        return Html::default();
    }
    let variants = group
        .iter()
        .filter_map(|each| each.variant.as_deref())
        .collect::<BTreeSet<_>>()
        .len();
    let summary = match variants {
        0 => html! { "Steps" },
        _ => html! { { format!("Steps for {}", count(variants, "variant")) } },
    };
    let body = move |()| {
        html! {
            <div class="ways">
                for (name, steps) in &ways {
                    if !name.is_empty() { <p class="mono hint">{ visible(name) }</p> }
                    <ol class="steps">{ for steps.iter().map(link::trace) }</ol>
                }
            </div>
        }
    };
    html! { <Fold class="inline" {summary} {body} /> }
}
