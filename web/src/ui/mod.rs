//! Parts that several views use.

mod capped;
pub mod code;
mod copy;
mod dialog;
mod fold;
pub mod hooks;
mod icon;
mod kept;
pub mod link;
pub mod status;
pub mod text;
mod waiting;

pub use capped::Capped;
pub use copy::CopyButton;
pub use dialog::Dialog;
pub use fold::Fold;
pub use icon::Icon;
pub use kept::Kept;
pub use waiting::Waiting;
