//! The page. It fetches, stores and shows; the core, in a worker, does all the reviewing.
//!
//! A module uses only those listed before it: `model` (plain data), `browser` (the browser's
//! services), `session` (opening a review, and the page's state), `ui` (parts), `views`, `app`.

mod app;
mod browser;
mod model;
mod session;
mod ui;
mod views;

fn main() {
    // The worker runs this module too, and has no window.
    if let Some(root) =
        web_sys::window().and_then(|window| window.document()?.get_element_by_id("app"))
    {
        yew::Renderer::<app::App>::with_root(root).render();
    }
}
