//! The changelog's conflict, in a merge, rebase or cherry-pick that has stopped at it and as git's
//! merge driver.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sweepcheck_core::changelog;

use crate::args::MergeDriverArgs;
use crate::source::Git;
use crate::{fix, stdio};

const CHANGELOG: &str = "perf-changelog.yaml";
const MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

/// Resolves the work tree's changelog if git has left it in conflict, or says why not.
pub fn resolve(root: &Path, base: Option<&str>) -> Result<()> {
    if !root.join(".git").exists() {
        return Ok(());
    }
    let mut git = Git::new(root);
    for path in git
        .unmerged()?
        .iter()
        .filter(|path| Path::new(path).ends_with(CHANGELOG))
    {
        let Ok(marked) = fs::read_to_string(root.join(path)) else {
            continue;
        };
        if !marked.lines().any(is_marker) {
            continue;
        }
        match resolution(&mut git, base, path, &marked) {
            Ok(merged) => {
                fix::replace(root, path, &marked.replace("\r\n", "\n"), &merged)?;
                stdio::tell(
                    "resolved",
                    &format!("the conflict in {path}; `git add` it to go on"),
                );
            }
            Err(why) => stdio::tell(
                "note",
                &format!("the conflict in {path} is left alone: {why:#}"),
            ),
        }
    }
    Ok(())
}

fn is_marker(line: &str) -> bool {
    MARKERS.iter().any(|marker| line.starts_with(marker))
}

/// Made from the index's three versions, since the marked file does not show what each side removed.
fn resolution(git: &mut Git, base: Option<&str>, path: &str, marked: &str) -> Result<String> {
    let mut stage = |number: u8| -> Result<String> {
        let contents = git
            .contents(&format!(":{number}:{path}"))?
            .context("one side has no such file")?;
        String::from_utf8(contents).context("one side is not UTF-8")
    };
    let [ancestor, ours, theirs] = [stage(1)?, stage(2)?, stage(3)?];
    let known: HashSet<&str> = [&ancestor, &ours, &theirs]
        .into_iter()
        .flat_map(|text| text.lines())
        .collect();
    let is_from_git =
        |line: &str| known.contains(line) || is_marker(line) || line.trim().is_empty();
    ensure!(
        marked.lines().all(is_from_git),
        "it has been edited since git marked it"
    );
    Ok(changelog::merge(
        &published(git, base, path)?,
        &ancestor,
        &ours,
        &theirs,
    )?)
}

/// The base branch's changelog; empty if it has none at this path.
fn published(git: &mut Git, base: Option<&str>, path: &str) -> Result<String> {
    let tip = git.tip(base)?;
    let contents = git.contents(&format!("{tip}:{path}"))?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&contents).into_owned())
}

/// Leaves the result in `ours`, and gives whether it is clean. What cannot be merged by entries is
/// left to git's usual merge, so that a conflict has its markers.
pub fn drive(repo: &Path, args: &MergeDriverArgs) -> Result<bool> {
    let MergeDriverArgs {
        ancestor,
        ours,
        theirs,
        path,
    } = args;
    let by_entries = || -> Result<String> {
        let read = |file: &Path| {
            fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
        };
        let published = published(&mut Git::new(repo), None, path)?;
        Ok(changelog::merge(
            &published,
            &read(ancestor)?,
            &read(ours)?,
            &read(theirs)?,
        )?)
    };
    match by_entries() {
        Ok(merged) => {
            fs::write(ours, merged).with_context(|| format!("cannot write {}", ours.display()))?;
            Ok(true)
        }
        Err(why) => {
            stdio::tell(
                "note",
                &format!("{path} is left to git's own merge: {why:#}"),
            );
            let mut merge = Command::new("git");
            merge.args([
                "merge-file",
                "-L",
                "ours",
                "-L",
                "ancestor",
                "-L",
                "theirs",
                "--",
            ]);
            Ok(merge
                .args([ours, ancestor, theirs])
                .status()
                .context("cannot run `git`")?
                .success())
        }
    }
}
