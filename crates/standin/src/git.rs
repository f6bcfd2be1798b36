//! Reads the git directory. Whatever git does not find is `None`, and so a 404.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

pub(crate) struct Git(pub PathBuf);

impl Git {
    /// `operands` come from requests, so they are never taken for options.
    fn run(&self, command: &[&str], operands: &[&str]) -> Option<Vec<u8>> {
        let mut git = Command::new("git");
        let output = git
            .arg("-C")
            .arg(&self.0)
            .args(command)
            .arg("--end-of-options")
            .args(operands)
            .output()
            .ok()?;
        output.status.success().then_some(output.stdout)
    }

    pub fn text(&self, command: &[&str], operands: &[&str]) -> Option<String> {
        Some(
            String::from_utf8_lossy(&self.run(command, operands)?)
                .trim_end_matches('\n')
                .to_owned(),
        )
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        self.text(
            &["rev-parse", "--verify"],
            &[&format!("{revision}^{{commit}}")],
        )
    }

    pub fn history(&self, start: &str, path: Option<&str>) -> Option<Vec<Value>> {
        let mut operands = vec![start, "--"];
        operands.extend(path);
        // Not `rev-list --parents`, which gives the nearest ancestors that touch the path.
        let log = self.text(
            &["--literal-pathspecs", "log", "--format=%H %T %cI %P"],
            &operands,
        )?;
        let commit = |line: &str| {
            let mut words = line.split_whitespace();
            let sha = words.next()?;
            let tree = words.next()?;
            let date = words.next()?;
            let parents: Value = words.map(|sha| json!({ "sha": sha })).collect();
            let details = json!({ "tree": { "sha": tree }, "committer": { "date": date } });
            Some(json!({ "sha": sha, "commit": details, "parents": parents }))
        };
        log.lines().map(commit).collect()
    }

    pub fn blob(&self, name: &str) -> Option<Vec<u8>> {
        self.run(&["cat-file", "blob"], &[name])
    }

    pub fn pull_numbers(&self) -> Vec<u32> {
        let refs = self
            .text(
                &["for-each-ref", "--format=%(refname)"],
                &["refs/pull/*/head"],
            )
            .unwrap_or_default();
        refs.lines()
            .filter_map(|name| name.split('/').nth(2)?.parse().ok())
            .collect()
    }

    pub fn tree(&self, id: &str, recursive: bool) -> Option<Vec<Value>> {
        let command: &[&str] = if recursive {
            &["ls-tree", "-z", "-r", "-t"]
        } else {
            &["ls-tree", "-z"]
        };
        let node = |line: &str| {
            let (facts, path) = line.split_once('\t')?;
            let [mode, kind, sha] = facts.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(json!({ "path": path, "mode": mode, "type": kind, "sha": sha }))
        };
        Some(
            self.text(command, &[id])?
                .split('\0')
                .filter_map(node)
                .collect(),
        )
    }

    /// The changed files. Their `changes` is 1 if the contents differ, and they have no patches.
    pub fn changes(&self, base: &str, head: &str, counted: bool) -> Option<Vec<Value>> {
        let raw = self.text(&["diff-tree", "-r", "-z", "-M"], &[base, head])?;
        let mut fields = raw.split_terminator('\0');
        let mut files = Vec::new();
        while let Some(facts) = fields.next() {
            let [_, _, old, new, letter] = facts.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let status = match &letter[..1] {
                "A" => "added",
                "D" => "removed",
                "R" => "renamed",
                "T" => "changed",
                _ => "modified",
            };
            let previous = if status == "renamed" {
                fields.next()
            } else {
                None
            };
            let changes = u8::from(counted && old != new);
            files.push(json!({ "filename": fields.next()?, "previous_filename": previous, "status": status, "changes": changes }));
        }
        Some(files)
    }
}
