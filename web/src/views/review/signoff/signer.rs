//! Whether a sign-off is needed, whether this reviewer may give it, and whether one exists to edit.

use sweepcheck_core::Signoff;
use yew::prelude::*;

use super::item::evidence;
use crate::ui::hooks::value;
use crate::ui::status::Tone;

pub fn signer(signoff: &Signoff, login: &str, on_login: &Callback<String>) -> Html {
    let allowed = (!login.trim().is_empty()).then(|| signoff.ownership.may_sign(login));
    html! {
        <>
            { Tone::Info.remark(&signoff.ownership.summary) }
            <div class="signer">
                <label class="field">
                    <span>{ "Your GitHub login" }</span>
                    <input type="text" value={login.to_owned()} spellcheck="false" autocapitalize="off"
                        oninput={on_login.reform(|event: InputEvent| value(&event))} />
                </label>
                <div role="status">{ allowed.map(|(state, why)| Tone::from(state).remark(&why)) }</div>
            </div>
            if !signoff.existing.is_empty() {
                { Tone::Info.notice(html! { <ul>{ for signoff.existing.iter().map(evidence) }</ul> }) }
            }
            { signoff.advice(login).map(|advice| Tone::Caution.remark(advice)) }
        </>
    }
}
