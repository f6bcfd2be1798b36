//! The pull requests that a repository has fetched, as `refs/pull/N/head`.

use anyhow::{Context, Result};
use jiff::Timestamp;
use sweepcheck_core::{Input, Pull, Tree};

use super::{Git, output, tree};

const FORMAT: &str =
    "--format=%(refname)%00%(objectname)%00%(committerdate:unix)%00%(authorname)%00%(subject)";

impl Git {
    /// Each with when it was last committed to. The head commit gives its title and author. With
    /// `unmerged_in`, those whose head that commit contains are left out.
    pub fn pulls(&self, unmerged_in: Option<&str>) -> Result<Vec<(Pull, String)>> {
        let mut args = vec!["for-each-ref", FORMAT];
        args.extend(
            unmerged_in
                .iter()
                .flat_map(|commit| ["--no-merged", commit]),
        );
        args.push("refs/pull/*/head");
        let pull = |line: &str| {
            let [name, head, seconds, author, subject] = line.split('\0').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let mut pull = Pull::default();
            pull.number = name.split('/').nth(2)?.parse().ok()?;
            pull.head = head.to_owned();
            pull.author = author.to_owned();
            pull.title = subject.to_owned();
            let time = Timestamp::from_second(seconds.parse().ok()?).ok()?;
            Some((pull, time.to_string()))
        };
        Ok(self.run(&args)?.lines().filter_map(pull).collect())
    }

    /// The change of a commit, from a tip that has been listed already.
    pub fn change_from(&self, tip: &Tree, head: &str) -> Result<Input> {
        let fork = self.spawn(&["merge-base", &tip.name, head])?;
        let listed = tree(head, self.list(head)?);
        let fork = output(fork).ok().context(
            "it has no common ancestor with the base here; a shallow clone needs `git fetch --unshallow`",
        )?;
        self.sides(&fork, listed?, tip.clone())
    }
}
