//! The `check` command.

use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result};
use sweepcheck_core::workspace::ChangeReview;
use sweepcheck_core::{Fixes, Report, Severity};

use crate::args::{CheckArgs, Cli, FailOn, Format};
use crate::{fix, github, render, source, stdio};

pub fn run(cli: &Cli, args: &CheckArgs) -> Result<bool> {
    let mut session = source::open(cli, &args.change, args.all)?;
    if args.fix {
        let root = source::work_tree(&cli.repo)?;
        fix::write(&root, &session.finish(|review| review.fix(Fixes::Safe))?)?;
    }
    let report = session.finish(ChangeReview::check)?;
    if args.patch {
        let files = session.finish(|review| review.fix(Fixes::All))?;
        stdio::print_exact(&files.iter().map(|file| file.patch()).collect::<String>())?;
    } else {
        print(&report, cli.format)?;
    }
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
    Ok(report.findings.iter().all(|finding| finding.severity > mildest))
}

fn print(report: &Report, format: Format) -> Result<()> {
    match format {
        Format::Text => stdio::print(&render::text::report(report)),
        Format::Json => stdio::print_json(report),
        Format::Sarif => stdio::print_json(&render::sarif::log(report)),
        Format::Markdown => stdio::print(&render::markdown::report(report)),
        Format::Github => {
            stdio::print_exact(&render::github::annotations(report))?;
            let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
                return Ok(());
            };
            let file = OpenOptions::new().create(true).append(true).open(&path);
            file.and_then(|mut file| file.write_all(render::markdown::report(report).as_bytes()))
                .context("cannot write the step summary")
        }
    }
}
