//! A key's effective settings: changes first, then how its rows differ, then what they share.

use std::rc::Rc;

use itertools::Itertools;
use sweepcheck_core::overview::{Column, Held, Line, Overview};
use sweepcheck_core::{Key, Report, Setting, SettingChange};
use yew::prelude::*;

use crate::ui::text::{capitalised, file_name, prose, visible};
use crate::ui::{Fold, Icon, link};

/// A table with more lines than this starts folded.
const LINES_OPEN: usize = 14;

pub fn settings(report: &Rc<Report>, key: &Key) -> Html {
    let overview = Overview::new(report.resolutions_of(key));
    let Some(first) = overview.columns().first() else {
        return Html::default();
    };
    let fold = |title: &str, lines: usize, open: bool, table: fn(&Overview) -> Html| {
        let report = report.clone();
        let key = key.clone();
        let body = move |()| {
            html! {
                <div class="scroll boxed" tabindex="0" role="group" aria-label="Settings">
                    { table(&Overview::new(report.resolutions_of(&key))) }
                </div>
            }
        };
        let summary = html! { <>{ title }<span class="counter">{ lines }</span></> };
        html! { if lines > 0 { <Fold class="inline" {summary} {body} {open} /> } }
    };
    let changes = overview
        .changes()
        .iter()
        .map(|group| group.value.len())
        .sum();
    let siblings = overview.siblings();
    let from_siblings = siblings
        .iter()
        .flat_map(|(_, groups)| groups)
        .map(|group| group.value.len())
        .sum();
    let lines = overview.lines();
    let common = lines
        .iter()
        .filter_map(|line| overview.common(line))
        .count();
    let differing = lines.len() - common;
    html! {
        <section class="settings">
            <h3>
                { "Effective settings" }
                if let Some(engine) = &first.settings.effective.engine {
                    <span class="hint">{ visible(engine) }</span>
                }
            </h3>
            for gap in overview.gaps() {
                <p class="unread">{ prose(&format!("Not all were read for {}: {}", gap.jobs, gap.value)) }</p>
            }
            { fold("Changed by this PR", changes, true, changed_table) }
            { fold("How new jobs differ from their nearest sibling", from_siblings, true, sibling_table) }
            for (key, _) in siblings.iter().filter(|(_, groups)| groups.is_empty()) {
                <p class="unread">{ prose(&format!("New jobs are given the same as the nearest jobs of `{key}`")) }</p>
            }
            { fold("Different from job to job", differing, differing <= LINES_OPEN, differing_table) }
            { fold("The same in every job that has the role", common, false, common_table) }
        </section>
    }
}

/// One line for each way in which the key's jobs draft, with the golden length that they must simulate.
pub fn drafting(report: &Report, key: &Key) -> Html {
    html! {
        for held in Overview::new(report.resolutions_of(key)).drafting() {
            <dt>{ "speculation" }</dt>
            <dd>
                { prose(&capitalised(&held.value.summary())) }{ " " }
                if let Some(golden) = held.value.golden { { link::place(&golden.place) } }
                <span class="jobs">{ visible(&format!("For {}", held.jobs)) }</span>
            </dd>
        }
    }
}

pub fn transition(before: Option<&str>, after: Option<&str>) -> Html {
    html! {
        <span class="transition">
            if let Some(before) = before { <del>{ visible(before) }</del> } else { <i>{ "unset" }</i> }
            { Icon::Arrow.html() }
            if let Some(after) = after { <ins>{ visible(after) }</ins> } else { <i>{ "unset" }</i> }
        </span>
    }
}

fn changed_table(overview: &Overview) -> Html {
    html! { <table class="grid">{ differences(&overview.changes(), "For") }</table> }
}

fn sibling_table(overview: &Overview) -> Html {
    html! {
        <table class="grid">
            for (key, groups) in overview.siblings() { { differences(&groups, &format!("From {key}, for")) } }
        </table>
    }
}

fn differences(groups: &[Held<Vec<&SettingChange>>], title: &str) -> Html {
    let row = |change: &&SettingChange| {
        html! {
            <tr>
                { name(&change.role, change.env, &change.name) }
                <td>
                    { transition(change.before.as_deref(), change.after.as_deref()) }
                    if change.uncertain { <i>{ " depends on the runner" }</i> }
                </td>
                <td class="where">{ link::place(&change.place) }</td>
            </tr>
        }
    };
    html! {
        for group in groups {
            <tbody>
                <tr><th scope="rowgroup" colspan="3">{ visible(&format!("{title} {}", group.jobs)) }</th></tr>
                { for group.value.iter().map(row) }
            </tbody>
        }
    }
}

fn differing_table(overview: &Overview) -> Html {
    let one_target = overview
        .columns()
        .iter()
        .map(|column| &column.resolution.target)
        .all_equal();
    let heading = |column: &Column| {
        let resolution = column.resolution;
        let file = if one_target {
            None
        } else {
            resolution.target.as_deref().map(file_name)
        };
        let mut origin = file.into_iter().chain(resolution.variant.as_deref());
        html! {
            <th scope="col">
                { visible(&overview.jobs_of(column)) }<span class="hint">{ visible(&origin.join(":")) }</span>
            </th>
        }
    };
    let row = |line: &Line| {
        html! {
            <tr>
                { name(line.role, line.env, line.name) }
                for setting in &line.values {
                    <td>
                        if let Some(setting) = setting { { link::labelled(&setting.place, value(setting)) } }
                        else { <span class="recede" title="Not set">{ "–" }</span> }
                    </td>
                }
            </tr>
        }
    };
    let lines = overview.lines();
    html! {
        <table class="grid matrix">
            <thead>
                <tr><th scope="col">{ "Setting" }</th>{ for overview.columns().iter().map(heading) }</tr>
            </thead>
            <tbody>{ for lines.iter().filter(|line| overview.common(line).is_none()).map(row) }</tbody>
        </table>
    }
}

fn common_table(overview: &Overview) -> Html {
    let lines = overview.lines();
    let row = |line: &Line| {
        let setting = overview.common(line)?;
        Some(html! {
            <tr>
                { name(line.role, line.env, line.name) }
                <td>{ value(setting) }</td>
                <td class="where">{ link::place(&setting.place) }</td>
            </tr>
        })
    };
    html! {
        <table class="grid">
            <tbody>
                for role in lines.iter().map(|line| line.role).dedup() {
                    for command in overview.commands(role) {
                        <tr>
                            { name(role, false, "(command)") }
                            <td colspan="2">
                                { visible(command.value) }
                                <span class="jobs">{ visible(&format!("For {}", command.jobs)) }</span>
                            </td>
                        </tr>
                    }
                }
                { for lines.iter().filter_map(row) }
            </tbody>
        </table>
    }
}

fn name(role: &str, env: bool, name: &str) -> Html {
    let name = format!("{}{}", if env { "$" } else { "" }, visible(name));
    html! { <th scope="row"><span class="role">{ visible(role) }</span>{ name }</th> }
}

fn value(setting: &Setting) -> Html {
    html! {
        <>
            { if setting.value.is_empty() { "\"\"".to_owned() } else { visible(&setting.value) } }
            if !setting.certain { <i>{ " depends on the runner" }</i> }
        </>
    }
}
