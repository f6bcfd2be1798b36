//! The API server and its token.

use sweepcheck_github::RateLimit;
use yew::prelude::*;

use crate::browser::access::{self, Access};
use crate::browser::clock_time;
use crate::session::{Action, Connection};
use crate::ui::hooks::{checked, use_dispatch, value};
use crate::ui::status::Tone;
use crate::ui::text::capitalised;
use crate::ui::{Dialog, link};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub access: Access,
    pub quota: Option<RateLimit>,
}

#[component]
pub fn Settings(props: &Props) -> Html {
    let dispatch = use_dispatch();
    let form = use_state(|| props.access.clone());
    let trouble = use_state(|| None);
    let onsubmit = {
        let dispatch = dispatch.clone();
        let form = form.clone();
        let trouble = trouble.setter();
        move |event: SubmitEvent| {
            event.prevent_default();
            match connect(&form, &dispatch) {
                Ok(()) => dispatch.emit(Action::ShowSettings(false)),
                Err(why) => trouble.set(Some(why)),
            }
        }
    };
    let edit = |change: fn(Access, &Event) -> Access| {
        let form = form.clone();
        Callback::from(move |event: Event| form.set(change(Access::clone(&form), &event)))
    };
    let on_server = edit(|_, event| Access::of(value(event)));
    let on_token = edit(|access, event| Access {
        token: value(event).trim().to_owned(),
        ..access
    });
    let on_remember = edit(|access, event| Access {
        remember: checked(event),
        ..access
    });
    let onclose = dispatch.reform(|()| Action::ShowSettings(false));
    html! {
        <Dialog class="modal" title={html! { "GitHub access" }} {onclose}>
            <form class="form" {onsubmit}>
                <label class="field">
                    <span>{ "API server" }</span>
                    <select onchange={on_server}>
                        for server in access::servers() {
                            <option selected={server == form.server}>{ server.clone() }</option>
                        }
                    </select>
                </label>
                <label class="field">
                    <span>{ "Token" }</span>
                    <input type="password" autocomplete="off" value={form.token.clone()}
                        aria-describedby="token-hint" oninput={on_token.reform(Into::into)} />
                </label>
                <p class="hint" id="token-hint">
                    { "Optional. It raises GitHub's limit from 60 requests an hour to 5,000, and needs no \
                       permission for a public repository. It is sent only to the server above. " }
                    { link::new_token(&form.server, "") }
                </p>
                <label class="choice">
                    <input type="checkbox" checked={form.remember} onchange={on_remember} />
                    { "Keep the token after this tab is closed" }
                </label>
                if let Some(why) = &*trouble { { Tone::Bad.notice(html! { <p>{ capitalised(why) }</p> }) } }
                <div class="actions">
                    <button class="button primary">{ "Save" }</button>
                    if let Some(RateLimit { limit, remaining, reset, .. }) = props.quota {
                        <span class="hint">
                            { format!("{remaining} of {limit} requests left until {}", clock_time(reset)) }
                        </span>
                    }
                </div>
            </form>
        </Dialog>
    }
}

fn connect(access: &Access, dispatch: &Callback<Action>) -> Result<(), String> {
    let connection = Connection::new(access.clone());
    connection.github().map_err(|why| why.to_string())?;
    dispatch.emit(Action::Connect(connection));
    access
        .save()
        .map_err(|why| format!("{why}, so these settings last only until the page is reloaded"))
}
