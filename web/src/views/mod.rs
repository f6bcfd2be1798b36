//! What the reader sees: the bar, and a page for each route.

mod bar;
mod paste;
mod pulls;
mod review;
mod rules;
mod settings;

pub use bar::Bar;
pub use paste::PasteForm;
pub use pulls::Pulls;
pub use review::{ReviewPage, viewer};
pub use rules::Rules;
pub use settings::Settings;
