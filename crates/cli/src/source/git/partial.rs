//! A partial clone. Left to itself, git fetches each blob that it lacks in a request of its own.

use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, Result};
use sweepcheck_core::workspace::Need;

use super::{Git, output};

impl Git {
    /// The remote that has the blobs which this clone lacks.
    pub(super) fn promisor(&self) -> Option<String> {
        self.promisor.get_or_init(|| self.read_promisor()).clone()
    }

    fn read_promisor(&self) -> Option<String> {
        let settings = self
            .run(&[
                "config",
                "--type=bool",
                "--get-regexp",
                r"^remote\..*\.promisor$",
            ])
            .ok()?;
        let remote = settings
            .lines()
            .find_map(|line| line.strip_prefix("remote.")?.strip_suffix(".promisor true"));
        remote.map(str::to_owned)
    }

    /// Fetches, in one request, the files among these that the clone lacks. The clone keeps them.
    pub(super) fn fetch_missing(&mut self, needs: &[Need]) -> Result<()> {
        let Some(remote) = self.promisor() else {
            return Ok(());
        };
        let ids = needs.iter().filter_map(|need| match need {
            Need::File {
                repository: None,
                id,
                ..
            } => id.as_deref(),
            _ => None,
        });
        let mut check = self.command(&["cat-file", "--batch-check"]);
        let found = feed(check.env("GIT_NO_LAZY_FETCH", "1"), ids)?;
        let missing: Vec<&str> = found
            .lines()
            .filter_map(|line| line.strip_suffix(" missing"))
            .collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut fetch = self.command(&[
            "-c",
            "fetch.negotiationAlgorithm=noop",
            "fetch",
            "--quiet",
            "--stdin",
        ]);
        fetch.args([
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--filter=blob:none",
        ]);
        feed(fetch.args(["--", &remote]), missing)
            .context("cannot fetch the files that this partial clone lacks")?;
        Ok(())
    }
}

/// Runs a command with these lines as its input. They go through a file, which cannot fill as a pipe does.
fn feed<'a>(command: &mut Command, lines: impl IntoIterator<Item = &'a str>) -> Result<String> {
    let mut input = tempfile::tempfile()?;
    for line in lines {
        writeln!(input, "{line}")?;
    }
    input.rewind()?;
    output(command.stdin(input).spawn().context("cannot run `git`")?)
}
