//! The browser's services, each with its failures as values.

pub mod access;
pub mod cache;
mod clock;
pub mod drafts;
pub mod fetch;
pub mod history;
pub mod storage;
pub mod traffic;
pub mod worker;

use gloo::utils::{document, window};
use js_sys::Date;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

/// Whether the text reached the clipboard, which a page served without TLS does not have.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(text)).await.is_ok()
}

/// `YYYY-MM-DD`, in UTC.
pub fn today() -> String {
    String::from(Date::new_0().to_iso_string())
        .chars()
        .take(10)
        .collect()
}

/// In seconds since 1970.
pub fn now() -> u64 {
    (Date::now() / 1000.0) as u64
}

/// Seconds since 1970 as `HH:MM`, on the reader's clock.
pub fn clock_time(seconds: u64) -> String {
    let time = Date::new(&JsValue::from(seconds as f64 * 1000.0));
    format!("{:02}:{:02}", time.get_hours(), time.get_minutes())
}

pub fn minutes_since(iso_time: &str) -> usize {
    ((Date::now() - Date::parse(iso_time)) / 60_000.0) as usize
}

/// Scrolls to the element with this id, unfolds it, and moves the keyboard there.
pub fn reveal(id: &str) {
    let Some(element) = document().get_element_by_id(id) else {
        return;
    };
    if let Some(fold) = element.dyn_ref::<web_sys::HtmlDetailsElement>() {
        fold.set_open(true);
    }
    element.scroll_into_view();
    if let Ok(Some(control)) = element.query_selector("summary, input, a") {
        let _ = control.unchecked_ref::<web_sys::HtmlElement>().focus();
    }
}

fn describe(error: JsValue) -> String {
    error
        .dyn_ref::<js_sys::Error>()
        .map_or_else(|| format!("{error:?}"), |error| error.message().into())
}
