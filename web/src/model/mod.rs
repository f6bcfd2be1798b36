//! Plain data and functions of it, which need no browser.

pub mod draft;
pub mod route;
pub mod selection;
pub mod syntax;
pub mod typed;
