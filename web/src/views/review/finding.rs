//! One finding, on its own or under its line of a listing.

use std::collections::HashSet;

use sweepcheck_core::{Finding, Fix, Place, Report, Trace};
use yew::prelude::*;

use crate::model::syntax::Language;
use crate::ui::code::{self, Line};
use crate::ui::status::Tone;
use crate::ui::text::{self, capitalised, count, prose};
use crate::ui::{Capped, CopyButton, Fold, Icon, link};

const RELATED_SHOWN: usize = 3;
/// Lines on each side of the one at fault.
const MARGIN: u32 = 2;

/// With `report`, it shows its own excerpt.
pub fn card(finding: &Finding, report: Option<&Report>) -> Html {
    let tone = Tone::from(finding.severity);
    // Each line is quoted once.
    let mut quoted = HashSet::from([(&finding.place.path, finding.place.line)]);
    let mut places = Vec::new();
    for trace in &finding.related {
        let first_time = quoted.insert((&trace.place.path, trace.place.line));
        places.push(related(trace, if first_time { report } else { None }));
    }
    html! {
        <article class={classes!("finding", tone.class())}>
            <div class="finding-head">
                { tone.icon() }
                <p class="message">{ prose(&capitalised(&finding.message)) }</p>
                <p class="meta">
                    <span class={classes!("toned", tone.class())}>{ finding.severity.name() }</span>
                    { link::rule(&finding.rule) }
                    if finding.preexisting { { Tone::Muted.pill("already on the base") } }
                    if finding.only_in_merge { { Tone::Muted.pill("only in the merge") } }
                    { keys(&finding.config_keys) }
                </p>
            </div>
            if let Some(report) = report { { excerpt(&finding.place, report) } }
            if !places.is_empty() { <Capped class="related" items={places} limit={RELATED_SHOWN} /> }
            if let Some(help) = &finding.help {
                <p class="help">{ Icon::Arrow.html() }<span>{ prose(&capitalised(help)) }</span></p>
            }
            if let Some(offered) = &finding.fix { { fix(offered) } }
        </article>
    }
}

/// What findings have to say about this line of the head.
pub fn annotations(findings: &[&Finding], path: &str, line: u32) -> Html {
    let here =
        |place: &Place| *place.path == *path && place.line == line && place.revision.is_none();
    let annotate = |finding: &&Finding| {
        let body = match finding.related.iter().find(|trace| here(&trace.place)) {
            _ if here(&finding.place) => card(finding, None),
            Some(trace) => html! {
                <p class="remark">
                    { Tone::from(finding.severity).icon() }
                    <span>
                        { prose(&capitalised(&trace.message)) }{ " · " }{ link::rule(&finding.rule) }
                        { " at " }{ link::place(&finding.place) }
                    </span>
                </p>
            },
            None => return None,
        };
        Some(html! { <div class="annotation">{ body }</div> })
    };
    findings.iter().filter_map(annotate).collect()
}

/// The findings that have a place in this file.
pub fn concerning<'a>(report: &'a Report, path: &str) -> Vec<&'a Finding> {
    let concerns = |finding: &&Finding| {
        *finding.place.path == *path
            || finding
                .related
                .iter()
                .any(|trace| *trace.place.path == *path)
    };
    report.findings.iter().filter(concerns).collect()
}

fn keys(keys: &[String]) -> Html {
    match keys {
        [] => Html::default(),
        [key] => html! { <span class="mono">{ text::visible(key) }</span> },
        _ => html! { <span title={keys.join("\n")}>{ count(keys.len(), "config key") }</span> },
    }
}

fn excerpt(place: &Place, report: &Report) -> Html {
    if report.line_at(place).is_none() {
        return html! { <div class="code boxed"><div class="gap">{ link::place(place) }</div></div> };
    }
    let around = place.line.saturating_sub(MARGIN)..=place.line.saturating_add(MARGIN);
    let lines = report
        .excerpts
        .get(&*place.path)
        .into_iter()
        .flat_map(|lines| lines.range(around.clone()));
    let row = |(number, text): (&u32, &String)| {
        let current = *number == place.line;
        let mark = if current {
            code::span(place, text)
        } else {
            None
        };
        Line {
            numbers: &[Some(*number)],
            text,
            current,
            mark,
            ..Line::default()
        }
        .html(Language::of(&place.path))
    };
    html! {
        <div class="code boxed">
            <div class="gap">
                { link::labelled(place, html! { <>{ text::path(&place.path) }{ ":" }{ place.line }</> }) }
            </div>
            { for lines.map(row) }
        </div>
    }
}

fn related(trace: &Trace, report: Option<&Report>) -> Html {
    let Trace { place, message, .. } = trace;
    let line = report.and_then(|report| report.line_at(place));
    html! {
        <li>
            { prose(&capitalised(message)) }{ " " }{ link::place(place) }
            if let Some(line) = line { <div class="quoted">{ text::visible(line.trim()) }</div> }
        </li>
    }
}

fn fix(fix: &Fix) -> Html {
    let patch = fix.patch.clone();
    let summary = html! {
        <span>
            <b>{ "Fix: " }</b>{ prose(&fix.title) }
            if !fix.safe { <span class="hint">{ " · read it before applying" }</span> }
            if let Some(caveat) = fix.caveat() { <span class="hint">{ " · " }{ prose(&caveat) }</span> }
        </span>
    };
    if let Some(entry) = &fix.entry {
        let text = entry.text.clone();
        let body = move |()| {
            let line = |text| {
                Line {
                    numbers: &[None],
                    text,
                    ..Line::default()
                }
                .html(Language::Yaml)
            };
            html! { <div class="code">{ for text.lines().map(line) }</div> }
        };
        return html! {
            <div class="fix">
                <Fold open=true {summary} {body} />
                <CopyButton class="small" label="Copy entry" text={entry.text.clone()} />
            </div>
        };
    }
    html! {
        <div class="fix">
            <Fold {summary} body={move |()| code::patch(&patch)} />
            <CopyButton class="small" label="Copy patch" text={fix.patch.clone()} />
        </div>
    }
}
