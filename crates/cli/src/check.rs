//! The `check` command.

use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result};
use sweepcheck_core::workspace::ChangeReview;
use sweepcheck_core::{Fixes, Report, Severity};

use crate::args::{CheckArgs, Cli, FailOn, Format};
use crate::source::Session;
use crate::{conflict, fix, github, queue, render, source, stdio};

pub fn run(cli: &Cli, args: &CheckArgs) -> Result<bool> {
    let mut session = if args.fix {
        fixed(cli, args)?
    } else {
        source::open(cli, &args.change, args.all)?
    };
    if let Some(path) = &args.upstream_command {
        session.options.upstream_command = Some(stdio::read(path)?);
        session.review.set_options(session.options.clone());
    }
    let report = session.finish(ChangeReview::check)?;
    if args.patch {
        let files = session.finish(|review| review.fix(Fixes::All))?;
        stdio::print_exact(&files.iter().map(|file| file.patch()).collect::<String>())?;
    } else {
        print(&report, cli.format)?;
    }
    queue::mention_overlaps(cli, &report);
    if args.comment {
        github::comment(&session.options, &render::markdown::report(&report))?;
    }
    session.close();
    let mildest = match args.fail_on {
        FailOn::Error => Severity::Error,
        FailOn::Warning => Severity::Warning,
        FailOn::Note => Severity::Note,
        FailOn::Never => return Ok(true),
    };
    Ok(report
        .findings
        .iter()
        .all(|finding| finding.severity > mildest))
}

/// Fixes the work tree, and gives the review of the result.
fn fixed(cli: &Cli, args: &CheckArgs) -> Result<Session> {
    let root = source::work_tree(&cli.repo)?;
    if args.change.head.is_none() {
        conflict::resolve(&root, args.change.base.as_deref())?;
    }
    let mut session = source::open(cli, &args.change, args.all)?;
    let files = session.finish(|review| review.fix(Fixes::Safe))?;
    fix::write(&root, &files)?;
    for file in &files {
        stdio::tell("fixed", &file.path);
    }
    Ok(session)
}

fn print(report: &Report, format: Format) -> Result<()> {
    match format {
        Format::Text => stdio::print(&render::text::report(report)),
        Format::Concise => stdio::print(&render::concise::report(report)),
        Format::Json => stdio::print_json(report),
        Format::Sarif => stdio::print_json(&render::sarif::log(report)),
        Format::Markdown => stdio::print(&render::markdown::report(report)),
        Format::Github => {
            stdio::print_exact(&render::github::annotations(report))?;
            let Some(path) =
                std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty())
            else {
                return Ok(());
            };
            let file = OpenOptions::new().create(true).append(true).open(&path);
            file.and_then(|mut file| file.write_all(render::markdown::report(report).as_bytes()))
                .context("cannot write the step summary")
        }
    }
}
