//! The `signoff` and `verify` commands. Neither posts anything.

use std::path::Path;

use anyhow::{Context, Error, Result, bail, ensure};
use serde_json::json;
use sweepcheck_core::signoff::{Outcome, Score};
use sweepcheck_core::workspace::ChangeReview;
use sweepcheck_core::{Assessment, Problem};

use crate::args::{ChangeArgs, Cli, Format, SignoffArgs, VerifyArgs};
use crate::render::checklist;
use crate::{github, source, stdio};

/// The sign-off goes to standard output, so that it can be piped to the clipboard; what is left to
/// do goes to standard error.
pub fn draft(cli: &Cli, args: &SignoffArgs) -> Result<()> {
    ensure!(
        matches!(cli.format, Format::Text | Format::Markdown | Format::Json),
        "`signoff` prints text or `--format json`"
    );
    let assessment = assess(cli, &args.change, args.evals.as_deref(), &args.words())?;
    let answers = args.answers(&assessment)?;
    let text = assessment.draft(&answers).context("there is no template")?;
    let problems = assessment.verify(&text);
    if cli.format == Format::Json {
        return stdio::print_exact(&format!(
            "{:#}\n",
            json!({ "signoff": text, "problems": problems })
        ));
    }
    stdio::print_exact(&text)?;
    if let Some(signoff) = assessment
        .signoff
        .as_ref()
        .filter(|signoff| !signoff.ownership.needed)
    {
        stdio::tell("note", &signoff.ownership.summary);
        return Ok(());
    }
    stdio::print_aside(&format!(
        "\n{}\n{}",
        checklist::open_items(&assessment, &answers),
        checklist::progress(&problems)
    ));
    Ok(())
}

/// False only if it would be rejected, and so true where that cannot be told yet.
pub fn verify(cli: &Cli, args: &VerifyArgs) -> Result<bool> {
    ensure!(
        args.change.diff.as_ref() != Some(&args.file),
        "the sign-off and the diff cannot be the same input"
    );
    let text = stdio::read(&args.file)?;
    let problems: Vec<Problem> =
        assess(cli, &args.change, args.evals.as_deref(), &text)?.verify(&text);
    let outcome = Outcome::of(&problems);
    match cli.format {
        Format::Text => stdio::print(&checklist::problems(&problems, Some(&args.file)))?,
        Format::Json => stdio::print_json(&json!({ "outcome": outcome, "problems": problems }))?,
        _ => bail!("`verify` prints `--format text` or `json`"),
    }
    Ok(outcome != Outcome::Rejected)
}

/// `text` is what the reviewer wrote, whose recipe links are looked up.
fn assess(cli: &Cli, change: &ChangeArgs, evals: Option<&Path>, text: &str) -> Result<Assessment> {
    let scores = evals.map(scores).transpose()?;
    let mut session = source::open(cli, change, false)?;
    session.options.scores = scores;
    github::add_evidence(&mut session.options, text)?;
    session.review.set_options(session.options.clone());
    let report = session.finish(ChangeReview::check)?;
    ensure!(
        report.assessment.signoff.is_some(),
        "the base branch, at {}, has no PR_REVIEW_CHECKLIST.md with a template",
        report.subject.tip
    );
    Ok(report.assessment)
}

fn scores(path: &Path) -> Result<Vec<Score>> {
    let cannot = || format!("cannot read {}", path.display());
    let bytes = std::fs::read(path).with_context(cannot)?;
    sweepcheck_github::read_scores(&bytes)
        .map_err(Error::msg)
        .with_context(cannot)
}
