//! Where the queue's pull requests come from.

use anyhow::Result;
use sweepcheck_core::queue::Row;
use sweepcheck_core::{Input, Options, Pull};

use crate::source::Source;

pub struct Listed {
    pub pull: Pull,
    pub updated_at: String,
    /// Why one that was named cannot be found.
    pub failure: Option<anyhow::Error>,
}

impl Listed {
    pub fn new(pull: Pull, updated_at: String) -> Self {
        Self {
            pull,
            updated_at,
            failure: None,
        }
    }

    pub fn missing(number: u32, why: anyhow::Error) -> Self {
        let mut pull = Pull::default();
        pull.number = number;
        Self {
            failure: Some(why),
            ..Self::new(pull, String::new())
        }
    }

    pub fn row(&self) -> Row {
        Row::new(&self.pull, &self.updated_at)
    }
}

pub trait Origin: Sync {
    /// Tells its remembered rows from those of any other.
    fn name(&self) -> String;

    /// Whether it can be read without spending a quota that is soon gone.
    fn is_free(&self) -> bool;

    /// Those with these numbers or, without any, all that are open.
    fn list(&self, numbers: &[u32]) -> Result<Vec<Listed>>;

    /// The commit that its base branch is at.
    fn tip(&self, pull: &Pull) -> Result<String>;

    /// What its review starts from, but for the date.
    fn open(&self, pull: &Pull) -> Result<(Input, Options)>;

    /// What answers the needs of a review that has these options.
    fn source(&self, options: &Options) -> Result<Box<dyn Source>>;

    /// Adds its comments and CI results, if those can be had.
    fn add_activity(&self, pull: &mut Pull) -> Result<()>;
}
