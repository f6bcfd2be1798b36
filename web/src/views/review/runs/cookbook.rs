//! A key's settings beside those of the engine's cookbook, or of a command that the reader pastes.

use sweepcheck_core::cookbook::{Agreement, CookbookSetting, CookbookTable};
use sweepcheck_core::{Key, Report};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::session::{Action, Reviewed};
use crate::ui::hooks::{self, use_dispatch};
use crate::ui::status::Tone;
use crate::ui::text::{capitalised, count, prose, visible};
use crate::ui::{Fold, link};

pub fn tables(report: &Report, key: &Key) -> Html {
    let own: Vec<&CookbookTable> = report
        .cookbooks
        .iter()
        .filter(|table| table.config_key == key.config_key)
        .collect();
    html! {
        if !own.is_empty() {
            <section class="settings cookbook">
                <h3>{ "Beside the upstream recipe" }<span class="hint">{ "evidence, not a verdict" }</span></h3>
                { for own.into_iter().map(fold) }
            </section>
        }
    }
}

fn fold(table: &CookbookTable) -> Html {
    let major = table
        .settings
        .iter()
        .filter(|setting| setting.is_major_difference())
        .count();
    let summary = html! {
        <>
            <span><span class="role">{ visible(&table.role) }</span>{ prose(&capitalised(&table.title)) }</span>
            if major > 0 { { Tone::Caution.pill(&count(major, "major difference")) } }
        </>
    };
    let open = major > 0 || table.source.is_none();
    let id = format!("{} {}", table.role, table.title);
    let table = table.clone();
    html! { <Fold key={id} class="inline" {summary} {open} body={move |()| grid(&table)} /> }
}

fn grid(table: &CookbookTable) -> Html {
    html! {
        <div class="scroll boxed" tabindex="0" role="group" aria-label="Settings beside the upstream recipe">
            <table class="grid">
                <thead>
                    <tr>
                        for heading in ["Setting", "This PR", "Upstream", "Ours is"] { <th scope="col">{ heading }</th> }
                        <th scope="col" class="where">{ for table.source.iter().map(link::place) }</th>
                    </tr>
                </thead>
                <tbody>{ for table.settings.iter().map(row) }</tbody>
            </table>
        </div>
    }
}

fn row(setting: &CookbookSetting) -> Html {
    let tone = match setting.agreement {
        _ if setting.is_major_difference() => Tone::Caution,
        Agreement::Same => Tone::Good,
        Agreement::InText => Tone::Info,
        _ => Tone::Muted,
    };
    let values = |values: &[String]| match values {
        [] => html! { <span class="recede" title="Not set">{ "–" }</span> },
        _ => html! { { visible(&values.join(", ")) } },
    };
    let ours = values(&setting.ours);
    html! {
        <tr>
            <th scope="row">{ visible(&setting.name) }</th>
            <td>if let Some(place) = &setting.place { { link::labelled(place, ours) } } else { { ours } }</td>
            <td>{ values(&setting.theirs) }</td>
            <td>{ tone.pill(if setting.ours.is_empty() { "not set" } else { setting.agreement.label() }) }</td>
            <td class="where">{ for setting.source.iter().map(|place| link::labelled(place, html! { { format!("line {}", place.line) } })) }</td>
        </tr>
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub reviewed: Reviewed,
}

#[component]
pub fn PastedCommand(Props { reviewed }: &Props) -> Html {
    let dispatch = use_dispatch();
    let command = use_state(|| reviewed.upstream_command().to_owned());
    let failure = use_state(|| None);
    let typed = command.setter();
    let compare = {
        let (reviewed, command, failure) = (reviewed.clone(), command.clone(), failure.setter());
        move |_| {
            let (reviewed, command, failure, dispatch) = (
                reviewed.clone(),
                String::clone(&command),
                failure.clone(),
                dispatch.clone(),
            );
            spawn_local(async move {
                let revised = reviewed.with_upstream_command(command).await;
                failure.set(revised.as_ref().err().map(ToString::to_string));
                if let Ok(revised) = revised {
                    dispatch.emit(Action::Revised(revised));
                }
            });
        }
    };
    let compared = reviewed
        .report
        .cookbooks
        .iter()
        .filter(|table| table.source.is_none())
        .count();
    let outcome = match (&*failure, compared) {
        (Some(why), _) => Tone::Bad.remark(why),
        _ if reviewed.upstream_command().is_empty() => Html::default(),
        (None, 0) => Tone::Open.remark(
            "No key of this change has a server of that engine whose settings could be read.",
        ),
        (None, _) => Tone::Info.remark("Each key above now has a table for this command."),
    };
    let body = html! {
        <div class="fold-body stack tight">
            <textarea class="mono" rows="5" spellcheck="false" aria-label="Upstream command" placeholder="vllm serve …"
                value={String::clone(&command)} oninput={move |event: InputEvent| typed.set(hooks::value(&event))} />
            <div class="actions"><button type="button" class="button" onclick={compare}>{ "Compare" }</button></div>
            <div role="status">{ outcome }</div>
        </div>
    };
    html! { <Fold class="card" summary={html! { <h2>{ "Compare with an upstream command" }</h2> }} body={move |()| body.clone()} /> }
}
