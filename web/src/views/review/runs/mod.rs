//! What will run: the sweep's size, and for each key its points, chains and settings.

mod chain;
mod cookbook;
mod settings;
mod sweep;

use std::rc::Rc;

use sweepcheck_core::overview::FileReach;
use sweepcheck_core::{Job, JobKind, Key, KeyStatus, Movement, Report, Resolution, Status};
use yew::prelude::*;

pub use self::cookbook::tables as cookbook_tables;
pub use self::settings::settings;
use crate::session::Reviewed;
use crate::ui::status::{self, Tone};
use crate::ui::text::{self, count, prose, visible};
use crate::ui::{Capped, Fold, link};

/// With more keys than this, only the first starts open.
const KEYS_OPEN: usize = 4;
const SHARED_SHOWN: usize = 12;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub reviewed: Reviewed,
}

#[component]
pub fn Runs(Props { reviewed }: &Props) -> Html {
    let report = &reviewed.report;
    if report.subject.hunks_only {
        return status::empty(
            "What will run cannot be told from the hunks alone. Give the diff a base.",
        );
    }
    let (mut shared, mut direct): (Vec<usize>, Vec<usize>) =
        (0..report.keys.len()).partition(|index| report.keys[*index].shared_only);
    let calm: Vec<bool> = report
        .keys
        .iter()
        .map(|key| alert(report, key).is_none())
        .collect();
    for keys in [&mut direct, &mut shared] {
        keys.sort_by_key(|index| calm[*index]);
    }
    let open = |rank| rank == 0 || direct.len() <= KEYS_OPEN;
    let (unfollowed, altered): (Vec<usize>, Vec<usize>) = shared
        .into_iter()
        .partition(|index| report.keys[*index].unfollowed);
    let folded = |keys: &[usize]| {
        keys.iter()
            .map(|index| html! { <li>{ key(report, *index, false) }</li> })
            .collect()
    };
    let file = |file: &FileReach| html! { <li>{ text::path(&file.path) }{ ": " }{ prose(&file.summary()) }</li> };
    html! {
        <div class="stack">
            <div class="overview">
                { figures(report) }
                if !direct.is_empty() { { sweep::legend() } }
            </div>
            if let Some(note) = report.subject.merge_note() { <p class="hint">{ prose(&note) }</p> }
            if report.keys.is_empty() { { status::empty("This change reaches no config key.") } }
            <div class="stack tight">
                for (rank, index) in direct.iter().enumerate() { { key(report, *index, open(rank)) } }
            </div>
            if !direct.is_empty() { <cookbook::PastedCommand reviewed={reviewed.clone()} /> }
            { section("Altered through a shared file, and not run", folded(&altered)) }
            { section("Downstream of a shared file, and not followed far enough to tell", folded(&unfollowed)) }
            { section("Changed files", report.reach.iter().map(file).collect()) }
        </div>
    }
}

fn section(title: &str, items: Vec<Html>) -> Html {
    html! {
        if !items.is_empty() {
            <section>
                <h2 class="section">{ title }<span class="counter">{ items.len() }</span></h2>
                <Capped class="stack tight" {items} limit={SHARED_SHOWN} />
            </section>
        }
    }
}

fn figures(report: &Report) -> Html {
    let jobs = &report.jobs;
    let evals = jobs.iter().filter(|job| job.kind == JobKind::Eval).count();
    let hours: Vec<f64> = jobs.iter().filter_map(Job::gpu_hours).collect();
    let gpus = jobs.iter().map(|job| u64::from(job.gpus));
    let figure =
        |label: String, value: String| html! { <div><dt>{ label }</dt><dd>{ value }</dd></div> };
    html! {
        <dl class="figures">
            { figure("Throughput jobs".into(), (jobs.len() - evals).to_string()) }
            { figure("Evals".into(), evals.to_string()) }
            { figure("GPUs, all jobs".into(), gpus.clone().sum::<u64>().to_string()) }
            { figure("GPUs, widest job".into(), gpus.max().unwrap_or(0).to_string()) }
            if !hours.is_empty() {
                { figure(
                    format!("GPU-hours, {}", count(hours.len(), "timed job")),
                    format!("{:.0}", hours.iter().sum::<f64>()),
                ) }
            }
        </dl>
    }
}

/// What a reader must not miss about a key while it is folded.
fn alert(report: &Report, key: &Key) -> Option<Html> {
    let worst = report
        .resolutions_of(key)
        .map(|each| each.status)
        .filter(|status| *status != Status::Found)
        .min();
    let moved = report
        .resolutions_of(key)
        .any(|each| each.movement == Some(Movement::Moved));
    worst
        .map(chain::status)
        .or_else(|| moved.then(|| Tone::Caution.pill("moved")))
}

/// Its jobs or, for a key that has none to count, whether the change moved it.
fn outcome(report: &Report, key: &Key) -> String {
    let stays = |each: &Resolution| each.movement == Some(Movement::Same) && each.target.is_some();
    let mut resolutions = report.resolutions_of(key).peekable();
    if key.shared_only && resolutions.peek().is_some() && resolutions.all(stays) {
        "the same target as before".to_owned()
    } else {
        report.workload(Some(key))
    }
}

fn key(report: &Rc<Report>, index: usize, open: bool) -> Html {
    let key = &report.keys[index];
    let summary = html! {
        <>
            <h2 class="mono">{ visible(&key.config_key) }</h2>
            { match key.status {
                KeyStatus::Added => Tone::Good.pill("added"),
                KeyStatus::Edited => Tone::Info.pill("edited"),
                KeyStatus::Removed => Tone::Bad.pill("removed"),
                KeyStatus::Unchanged => Html::default(),
            } }
            { alert(report, key) }
            <span class="hint end">{ outcome(report, key) }</span>
        </>
    };
    let report = report.clone();
    html! {
        <Fold class="card key" {summary} {open} body={move |()| details(&report, &report.keys[index])} />
    }
}

fn details(report: &Rc<Report>, key: &Key) -> Html {
    let unchanged = |name: &str| key.changes.iter().all(|change| change.name != name);
    let through: Vec<String> = key.through.iter().map(|path| format!("`{path}`")).collect();
    html! {
        <div class="fold-body">
            <dl class="facts">
                for change in &key.changes {
                    <dt>{ visible(&change.name) }</dt>
                    <dd>{ settings::transition(change.before.as_deref(), change.after.as_deref()) }</dd>
                }
                if unchanged("image") { <dt>{ "image" }</dt><dd class="mono">{ visible(&key.image) }</dd> }
                if key.status != KeyStatus::Removed {
                    <dt>{ "defined at" }</dt><dd>{ link::place(&key.place) }</dd>
                }
                { settings::drafting(report, key) }
                if key.shared_only { <dt>{ "through" }</dt><dd>{ prose(&through.join(", ")) }</dd> }
            </dl>
            { sweep::picture(&key.points) }
            { chain::chains(report, key) }
            { settings(report, key) }
            { cookbook::tables(report, key) }
        </div>
    }
}
