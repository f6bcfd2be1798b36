//! Finds the file patches in a text. Whatever stands between them is passed over.

use super::file_patch::{FilePatch, Hunk, Sign, bad};
use super::names;
use crate::{Error, Mode};

struct Reader<'a> {
    lines: Vec<&'a str>,
    at: usize,
    /// The present file's header lines end in CR, so each of its lines gained one on the way here.
    crlf: bool,
}

pub(super) fn parse(text: &str) -> Result<Vec<FilePatch>, Error> {
    let mut reader = Reader {
        lines: text.split_terminator('\n').collect(),
        at: 0,
        crlf: false,
    };
    let mut patches = Vec::new();
    let mut commit = 0;
    while let Some(&raw) = reader.lines.get(reader.at) {
        reader.crlf = raw.ends_with('\r');
        let line = raw.trim_end_matches('\r');
        let number = reader.at + 1;
        let mut patch = FilePatch {
            line: number,
            commit,
            ..FilePatch::default()
        };
        if let Some(names) = line.strip_prefix("diff --git ") {
            reader.git_header(names, &mut patch)?;
        } else if let Some((old, new)) = reader.plain_header() {
            (patch.old, patch.new) = (old, new);
            reader.at += 2;
        } else {
            refuse_stray(line, number)?;
            commit += usize::from(starts_commit(line));
            reader.at += 1;
            continue;
        }
        while reader.peek().is_some_and(|line| line.starts_with("@@ -")) {
            patch.hunks.push(reader.hunk()?);
        }
        patches.push(patch);
    }
    if patches.is_empty() {
        let what = if text.trim().is_empty() {
            "it is empty"
        } else {
            "no line starts a unified diff (`diff --git`, or `---`, `+++` and `@@`)"
        };
        return Err(Error::BadDiff(what.into()));
    }
    Ok(patches)
}

fn starts_commit(line: &str) -> bool {
    let id = line
        .strip_prefix("From ")
        .or_else(|| line.strip_prefix("commit "));
    id.and_then(|id| id.get(..40))
        .is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Lines that show a part of the change which we would otherwise leave out unnoticed.
fn refuse_stray(line: &str, number: usize) -> Result<(), Error> {
    let why = if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
        "this is the combined diff of a merge; make one against its first parent"
    } else if line.starts_with("@@ -") {
        "this hunk belongs to no file; the lines before it are damaged or missing"
    } else if line.starts_with("Only in ") && line.contains(": ") {
        "a file that is on one side only has no contents here; make the diff with `diff -ruN`"
    } else {
        return Ok(());
    };
    Err(bad(number, why))
}

impl<'a> Reader<'a> {
    fn line(&self, at: usize) -> Option<&'a str> {
        let line = *self.lines.get(at)?;
        Some(if self.crlf {
            line.strip_suffix('\r').unwrap_or(line)
        } else {
            line
        })
    }

    fn peek(&self) -> Option<&'a str> {
        self.line(self.at)
    }

    /// The names of a `---` and `+++` pair here, if a hunk follows it.
    fn plain_header(&self) -> Option<(Option<String>, Option<String>)> {
        let (old, new) = (
            self.peek()?.strip_prefix("--- ")?,
            self.line(self.at + 1)?.strip_prefix("+++ ")?,
        );
        self.line(self.at + 2)?
            .starts_with("@@ -")
            .then(|| (names::of_header(old), names::of_header(new)))
    }

    fn git_header(&mut self, names: &str, patch: &mut FilePatch) -> Result<(), Error> {
        let same = names::of_git_line(names);
        patch.old = same.clone();
        patch.new = same;
        patch.rooted = true;
        let mut edits = false;
        let mut says_something = false;
        self.at += 1;
        while let Some(line) = self.peek() {
            let after =
                |prefixes: &[&str]| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix));
            if let Some(mode) = after(&["new file mode "]) {
                patch.old = None;
                patch.mode = Mode::from_git(mode.trim());
            } else if let Some(mode) = after(&["new mode "]) {
                patch.mode = Mode::from_git(mode.trim());
            } else if line.starts_with("deleted file mode ") {
                patch.new = None;
            } else if let Some(name) = after(&["rename from ", "copy from "]) {
                patch.old = Some(names::unquoted(name));
                patch.copy = line.starts_with("copy");
            } else if let Some(name) = after(&["rename to ", "copy to "]) {
                patch.new = Some(names::unquoted(name));
            } else if let Some((old, new)) =
                after(&["index "]).and_then(|ids| ids.split(' ').next()?.split_once(".."))
            {
                const EMPTY_BLOB: &str = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
                edits =
                    patch.new.is_some() && (patch.old.is_some() || !EMPTY_BLOB.starts_with(new));
                patch.index = Some((old.to_owned(), new.to_owned()));
            } else if after(&["Binary files ", "GIT binary patch"]).is_some() {
                patch.binary = true;
            } else if after(&["old mode ", "similarity index ", "dissimilarity index "]).is_none() {
                break;
            }
            says_something = true;
            self.at += 1;
        }
        let header = self.plain_header();
        if header.is_none()
            && !patch.binary
            && (edits
                || !says_something
                || self.peek().is_some_and(|line| line.starts_with("--- ")))
        {
            return Err(bad(
                patch.line,
                "this file's diff is cut short: it has no hunk",
            ));
        }
        if let Some((old, new)) = header {
            self.at += 2;
            if patch.old.is_none() && patch.new.is_none() {
                (patch.old, patch.new) = (old, new);
                patch.rooted = false;
            } else {
                (patch.old, patch.new) = (old.and(patch.old.take()), new.and(patch.new.take()));
            }
        }
        Ok(())
    }

    fn hunk(&mut self) -> Result<Hunk, Error> {
        let line = self.at + 1;
        let ((start, mut old), (_, mut new)) = self
            .peek()
            .and_then(ranges)
            .ok_or_else(|| bad(line, "this hunk's header is malformed"))?;
        let mut hunk = Hunk {
            line,
            start: if old == 0 {
                start
            } else {
                start.saturating_sub(1)
            },
            ..Hunk::default()
        };
        self.at += 1;
        while let Some(text) = self.peek() {
            let sign = match text.chars().next() {
                Some('\\') => {
                    if let Some((_, last)) = hunk.lines.last_mut() {
                        last.truncate(last.trim_end_matches('\n').len());
                    }
                    self.at += 1;
                    continue;
                }
                Some(' ' | '\u{a0}' | '\r') | None if old > 0 && new > 0 => Sign::Context,
                Some('-')
                    if old > 0 && self.plain_header().is_none_or(|_| (old, new) == (1, 1)) =>
                {
                    Sign::Removed
                }
                Some('+') if new > 0 => Sign::Added,
                _ => break,
            };
            old -= usize::from(sign != Sign::Added);
            new -= usize::from(sign != Sign::Removed);
            hunk.lines.push((
                sign,
                format!(
                    "{}\n",
                    text.strip_prefix([' ', '\u{a0}', '-', '+']).unwrap_or(text)
                ),
            ));
            self.at += 1;
        }
        if self.peek().is_some_and(|text| text.starts_with('+')) {
            return Err(bad(
                self.at + 1,
                format!("the hunk of line {line} has more lines than its header announces"),
            ));
        }
        hunk.short = old;
        if old != new {
            Err(hunk.cut_short())
        } else {
            Ok(hunk)
        }
    }
}

fn ranges(header: &str) -> Option<((usize, usize), (usize, usize))> {
    let range = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        Some((
            start.parse::<u32>().ok()? as usize,
            count.parse::<u32>().ok()? as usize,
        ))
    };
    let (old, new) = header
        .strip_prefix("@@ -")?
        .split_once(" @@")?
        .0
        .split_once(" +")?;
    Some((range(old)?, range(new)?))
}
