//! The `entry` command.

use anyhow::{Result, bail, ensure};
use sweepcheck_core::workspace::ChangeReview;

use crate::args::{ChangeArgs, Cli, Format};
use crate::{fix, source, stdio};

const RULE: &str = "changelog-entry-missing";

/// Prints the entry that the change needs and, if the change is the work tree's, appends it.
pub fn run(cli: &Cli, change: &ChangeArgs) -> Result<()> {
    ensure!(
        cli.format == Format::Text,
        "`entry` prints the entry as it stands in the changelog"
    );
    let mut session = source::open(cli, change, false)?;
    let report = session.finish(ChangeReview::check)?;
    let mut fixes = report
        .findings
        .iter()
        .filter_map(|finding| finding.fix.as_ref());
    let Some((fix, entry)) = fixes.find_map(|fix| Some((fix, fix.entry.as_ref()?))) else {
        if report
            .findings
            .iter()
            .any(|finding| finding.rule == "conflict-markers")
        {
            bail!("resolve the conflicts first; `sweepcheck check --fix` resolves the changelog's");
        }
        if let Some(doubt) = report
            .not_checked
            .iter()
            .find(|line| line.rule.as_deref() == Some(RULE))
        {
            bail!("cannot tell {}: {}", doubt.what, doubt.why);
        }
        stdio::tell("note", "no key that this change edits lacks an entry");
        return Ok(());
    };
    if let Some(saving) = &entry.saving {
        stdio::tell(
            "note",
            &format!("the change only adds points, so as `append-only` the entry runs {saving}"),
        );
    }
    if change.pr.is_some() || change.diff.is_some() || change.head.is_some() || change.staged {
        return stdio::print(&entry.text);
    }
    let files = session.finish(|review| review.edited_by(fix))?;
    fix::write(&source::work_tree(&cli.repo)?, &files)?;
    stdio::print(&entry.text)?;
    for file in &files {
        stdio::tell("appended", &format!("to {}", file.path));
    }
    Ok(())
}
