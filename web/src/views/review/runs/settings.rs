//! A key's effective settings: changes first, then how its rows differ, then what they share.

use std::rc::Rc;

use sweepcheck_core::{Key, Report, Setting, SettingChange};
use yew::prelude::*;

use crate::model::compare::{Column, Comparison, Line};
use crate::ui::text::{count, file_name, visible};
use crate::ui::{Fold, Icon, link};

/// A table with more lines than this starts folded.
const LINES_OPEN: usize = 14;

pub fn settings(report: &Rc<Report>, key: &Key) -> Html {
    let Comparison { columns, changes, differing, common } = Comparison::new(report.resolutions_of(key));
    let Some(first) = columns.first() else { return Html::default() };
    let fold = |title: String, lines: usize, open: bool, table: fn(&Comparison) -> Html| {
        let report = report.clone();
        let key = key.clone();
        let body = move |()| {
            html! {
                <div class="scroll boxed" tabindex="0" role="group" aria-label="Settings">
                    { table(&Comparison::new(report.resolutions_of(&key))) }
                </div>
            }
        };
        let summary = html! { <>{ title }<span class="counter">{ lines }</span></> };
        html! { if lines > 0 { <Fold class="inline" {summary} {body} {open} /> } }
    };
    let few = differing.len() <= LINES_OPEN;
    let rows = count(columns.len(), "row");
    let shared = match columns.len() {
        1 => "All settings".to_owned(),
        2 => "The same in both rows".to_owned(),
        _ => format!("The same in all {rows}"),
    };
    html! {
        <section class="settings">
            <h3>
                { "Effective settings" }
                if let Some(engine) = &first.settings.effective.engine {
                    <span class="hint">{ visible(engine) }</span>
                }
            </h3>
            { fold("Changed by this PR".into(), changes.len(), true, changed_table) }
            { fold(format!("Different across {rows}"), differing.len(), few, differing_table) }
            { fold(shared, common.len(), false, common_table) }
        </section>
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

fn changed_table(comparison: &Comparison) -> Html {
    let total = comparison.columns.len();
    let row = |(change, rows): &(&SettingChange, Vec<&str>)| {
        html! {
            <tr>
                { name(&change.role, change.env, &change.name) }
                <td>{ transition(change.before.as_deref(), change.after.as_deref()) }</td>
                <td class="where">
                    if rows.len() < total {
                        <span title={rows.join("\n")}>{ format!("{} of {total} rows ", rows.len()) }</span>
                    }
                    if change.after.is_some() { { link::place(&change.place) } }
                </td>
            </tr>
        }
    };
    html! { <table class="grid"><tbody>{ for comparison.changes.iter().map(row) }</tbody></table> }
}

fn differing_table(comparison: &Comparison) -> Html {
    let first = comparison.columns.first().map(|column| &column.resolution.target);
    let one_target = comparison.columns.iter().all(|column| Some(&column.resolution.target) == first);
    let heading = |Column { resolution, settings }: &Column| {
        let file = if one_target { None } else { resolution.target.as_deref().map(file_name) };
        let origin: Vec<&str> = file.into_iter().chain(resolution.variant.as_deref()).collect();
        html! {
            <th scope="col">
                { visible(&settings.row) }<span class="hint">{ visible(&origin.join(":")) }</span>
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
    html! {
        <table class="grid matrix">
            <thead>
                <tr><th scope="col">{ "Setting" }</th>{ for comparison.columns.iter().map(heading) }</tr>
            </thead>
            <tbody>{ for comparison.differing.iter().map(row) }</tbody>
        </table>
    }
}

fn common_table(comparison: &Comparison) -> Html {
    let roles = comparison.columns.iter().take(1).flat_map(|column| &column.settings.effective.roles);
    let commands = roles.filter_map(|role| Some((&role.name, role.command.as_ref()?)));
    let row = |line: &Line| {
        let setting = line.values[0]?;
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
                for (role, command) in commands {
                    <tr>{ name(role, false, "(command)") }<td colspan="2">{ visible(command) }</td></tr>
                }
                { for comparison.common.iter().filter_map(row) }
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
