//! Opens a change, has the worker review it, and holds the page's state.

mod connection;
mod failure;
mod form;
mod gathered;
mod open;
mod pasted;
mod queue;
mod reviewer;
mod state;
mod supplier;

pub use connection::Connection;
pub use failure::Failure;
pub use form::{Edit, Form};
pub use open::{Outside, Reviewed, open};
pub use pasted::{Base, Pasted};
pub use queue::{OpenPulls, QueueEvent};
pub use reviewer::{Rule, rules};
pub use state::{Action, Load, State};
pub use supplier::Folder;
