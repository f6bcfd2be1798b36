//! The `sweepcheck` binary. It gathers files for the core and prints what the core says.

mod args;
mod cache;
mod check;
mod conflict;
mod entry;
mod fix;
mod github;
mod outside;
mod queue;
mod render;
mod signoff;
mod source;
mod stdio;

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::{CommandFactory, Parser};

use args::{Cli, Command, Format};

/// A review is mostly small allocations, on which this is faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The review could not be made.
const FAILURE: u8 = 2;

fn main() -> ExitCode {
    let cli = Cli::parse();
    anstream::ColorChoice::from(cli.color).write_global();
    match run(&cli) {
        Ok(clean) => ExitCode::from(u8::from(!clean)),
        Err(error) => {
            stdio::tell("error", &format!("{error:#}"));
            ExitCode::from(FAILURE)
        }
    }
}

/// Whether all is well, which decides between exit status 0 and 1.
fn run(cli: &Cli) -> Result<bool> {
    match &cli.command {
        Command::Check(args) => return check::run(cli, args),
        Command::Entry(change) => entry::run(cli, change)?,
        Command::Signoff(args) => signoff::draft(cli, args)?,
        Command::Verify(args) => return signoff::verify(cli, args),
        Command::List { words } => github::list::run(cli.format, words)?,
        Command::Queue(args) => return queue::run(cli, args),
        Command::Resolve { keys, rev } => {
            let resolved = source::open_revision(cli, rev.as_deref())?
                .finish(|review| review.resolve(keys))?;
            match cli.format {
                Format::Text => stdio::print(&render::text::resolved(&resolved, !keys.is_empty()))?,
                Format::Json => stdio::print_json(&resolved)?,
                _ => bail!("`resolve` prints `--format text` or `json`"),
            }
        }
        Command::Rules { id } => {
            let rules: Vec<_> = sweepcheck_core::rules()
                .filter(|rule| id.as_deref().is_none_or(|id| id == rule.id))
                .collect();
            let first = rules.first().with_context(|| {
                format!(
                    "there is no rule `{}`; `sweepcheck rules` lists them",
                    id.as_deref().unwrap_or_default()
                )
            })?;
            match cli.format {
                Format::Text if id.is_some() => stdio::print(&render::rules::page(first))?,
                Format::Text => stdio::print(&render::rules::list(&rules))?,
                Format::Markdown => stdio::print(&render::rules::manual(&rules))?,
                Format::Json => stdio::print_json(&rules)?,
                _ => bail!("`rules` prints `--format text`, `json` or `markdown`"),
            }
        }
        Command::MergeDriver(args) => return conflict::drive(&cli.repo, args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "sweepcheck", &mut script);
            stdio::print_exact(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(true)
}
