//! Measurements. The docs state their results.

mod page;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Bench {
    /// What the page downloads, and how long its review takes
    Page(page::Page),
}

impl Bench {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Page(page) => page.run(),
        }
    }
}
