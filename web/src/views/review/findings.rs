//! The findings by consequence, beside what was not checked and what holds.

use sweepcheck_core::{Finding, NotChecked, Report};
use yew::prelude::*;

use super::finding;
use crate::session::Reviewed;
use crate::ui::Capped;
use crate::ui::status::Tone;
use crate::ui::text::{capitalised, prose};

const ASIDE_SHOWN: usize = 8;
const GROUP_SHOWN: usize = 10;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub reviewed: Reviewed,
}

#[component]
pub fn Findings(Props { reviewed }: &Props) -> Html {
    let report = &*reviewed.report;
    let holds = |line: &String| html! { <li>{ Tone::Good.remark(&capitalised(line)) }</li> };
    let not_checked = aside(
        "Not checked",
        "Nothing was left out.",
        gaps(&report.not_checked),
    );
    let checked = aside(
        "Checked, and holds",
        "Nothing to list.",
        report.verified.iter().map(holds).collect(),
    );
    if report.findings.is_empty() {
        return html! { <div class="split even">{ checked }{ not_checked }</div> };
    }
    html! {
        <div class="split">
            <div class="stack">
                for (prediction, findings) in groups(report) { { group(prediction, &findings, report) } }
            </div>
            <div class="stack">{ not_checked }{ checked }</div>
        </div>
    }
}

/// The findings that predict the same, worst first.
fn groups(report: &Report) -> Vec<(&'static str, Vec<&Finding>)> {
    let mut groups: Vec<(&str, Vec<&Finding>)> = Vec::new();
    for finding in &report.findings {
        let prediction = finding.effect.prediction(finding.severity);
        match groups.iter_mut().find(|(other, _)| *other == prediction) {
            Some((_, alike)) => alike.push(finding),
            None => groups.push((prediction, vec![finding])),
        }
    }
    groups
}

fn group(prediction: &str, findings: &[&Finding], report: &Report) -> Html {
    let card = |finding: &&Finding| html! { <li>{ finding::card(finding, Some(report)) }</li> };
    let items: Vec<Html> = findings.iter().map(card).collect();
    let title = capitalised(prediction);
    html! {
        <section>
            <h2 class="section">
                { title }<span class="counter">{ findings.len() }</span>
            </h2>
            <Capped class="stack tight" {items} limit={GROUP_SHOWN} />
        </section>
    }
}

/// Things left out for one reason stand together.
fn gaps(gaps: &[NotChecked]) -> Vec<Html> {
    let mut by_reason: Vec<(&str, Vec<Html>)> = Vec::new();
    for gap in gaps {
        let what = html! { <li>{ prose(&capitalised(&gap.what)) }</li> };
        match by_reason.iter_mut().find(|(why, _)| *why == gap.why) {
            Some((_, things)) => things.push(what),
            None => by_reason.push((&gap.why, vec![what])),
        }
    }
    let entry = |(why, items): (&str, Vec<Html>)| {
        html! {
            <li class="remark">
                { Tone::Open.icon() }
                <div>
                    <Capped class="things" {items} limit=2 /><p class="hint">{ prose(&capitalised(why)) }</p>
                </div>
            </li>
        }
    };
    by_reason.into_iter().map(entry).collect()
}

fn aside(title: &str, none: &str, items: Vec<Html>) -> Html {
    html! {
        <section class="aside">
            <h2 class="section">{ title }</h2>
            if items.is_empty() {
                <p class="hint">{ none }</p>
            } else {
                <Capped class="stack tight" {items} limit={ASIDE_SHOWN} />
            }
        </section>
    }
}
