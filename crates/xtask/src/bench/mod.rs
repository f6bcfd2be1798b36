//! Measurements. The docs state their results.

mod binary;
mod measure;
mod page;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Bench {
    /// The binary on generated repositories of upstream's size, and of ten times that
    Binary,
    /// Any command as a whole process, for comparing side by side
    Command {
        program: String,
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// What the page downloads, and how long its review takes
    Page(page::Page),
}

impl Bench {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Binary => binary::run_all(),
            Self::Command { program, args } => {
                println!(
                    "{}",
                    measure::measure(std::process::Command::new(program).args(args), 15)?
                );
                Ok(())
            }
            Self::Page(page) => page.run(),
        }
    }
}
