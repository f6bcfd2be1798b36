//! The changelog's merge, for a caller that has its versions at hand.

pub use crate::change::changelog::{Unmergeable, merge};
