//! Says that a request is slow or put off, wherever on the page it came from.

use yew::prelude::*;

use super::hooks::use_polled;
use super::status::Tone;
use super::text::count;
use crate::browser::traffic::{self, Wait};

#[component]
pub fn Waiting() -> Html {
    let Some(wait) = use_polled(traffic::wait) else {
        return Html::default();
    };
    let notice = Tone::Caution.notice(html! {
        <>
            if let Wait::Pause(seconds) = wait {
                <p>
                    { "GitHub has asked for a pause. " }
                    <span aria-live="off">{ format!("The page goes on in {}.", count(seconds as usize, "second")) }</span>
                </p>
            } else {
                <p>{ "A request has had no answer for several seconds." }</p>
            }
            <div class="actions">
                if wait == Wait::SlowRequest {
                    <button type="button" class="button" onclick={|_| traffic::send_again()}>{ "Send it again" }</button>
                }
                <button type="button" class="button" onclick={|_| traffic::cancel()}>{ "Cancel" }</button>
            </div>
        </>
    });
    html! { <aside class="waiting" aria-label="Network">{ notice }</aside> }
}
