//! The names in a diff, as paths of the repository.

use super::file_patch::{FilePatch, bad};
use crate::Error;
use crate::store::Snapshot;

/// Undoes git's C-style quoting.
pub(super) fn unquoted(name: &str) -> String {
    let Some(inner) = name
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'))
    else {
        return name.to_owned();
    };
    let mut bytes = Vec::new();
    let mut rest = inner.bytes();
    while let Some(byte) = rest.next() {
        bytes.push(
            match (byte, (byte == b'\\').then(|| rest.next()).flatten()) {
                (_, Some(first @ b'0'..=b'3')) => rest
                    .by_ref()
                    .take(2)
                    .fold(first - b'0', |value, digit| value << 3 | digit & 7),
                (_, Some(escape)) => b"abtnvfr"
                    .iter()
                    .position(|known| *known == escape)
                    .map_or(escape, |index| index as u8 + 7),
                (byte, None) => byte,
            },
        );
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The name after `---` or `+++`; `None` if the file is not on that side.
pub(super) fn of_header(text: &str) -> Option<String> {
    let (name, time) = text.split_once('\t').unwrap_or((text.trim_end(), ""));
    let epoch = time.starts_with("1970-01-01") || time.starts_with("1969-12-31");
    (name != "/dev/null" && !epoch).then(|| unquoted(name))
}

/// The path in a `diff --git` line that names one file twice, with or without prefixes.
pub(super) fn of_git_line(names: &str) -> Option<String> {
    let same = |(space, _): (usize, &str)| {
        let (old, new) = (unquoted(&names[..space]), unquoted(&names[space + 1..]));
        if old == new {
            return Some(old);
        }
        let (old, new) = (old.split_once('/')?.1, new.split_once('/')?.1);
        (old == new).then(|| old.to_owned())
    };
    names.trim_end().match_indices(' ').take(64).find_map(same)
}

/// Makes every name a path from the repository's root, and refuses one that leads out of it.
pub(super) fn root(patches: &mut [FilePatch], base: Option<&Snapshot>) -> Result<(), Error> {
    // `diff` names each file from the two folders that it compared. A file that the base has
    // shows how much of a name that is, and new files follow suit.
    let found = |name: &Option<String>| {
        let name = name.as_deref()?;
        let base = base?;
        let path = suffixes(name).find(|path| base.entry(path).is_some())?;
        Some((name[..name.len() - path.len()].to_owned(), path.to_owned()))
    };
    let folder = patches
        .iter()
        .filter(|patch| !patch.rooted && patch.old.is_some())
        .find_map(|patch| Some(found(&patch.new)?.0));
    for patch in patches {
        if !patch.rooted {
            let known = if patch.old.is_some() {
                found(&patch.new).or_else(|| found(&patch.old))
            } else {
                None
            };
            let path = known.map_or_else(|| guess(patch, folder.as_deref()), |(_, path)| path);
            for name in [&mut patch.old, &mut patch.new].into_iter().flatten() {
                name.clone_from(&path);
            }
        }
        if patch.old.is_none() && patch.new.is_none() {
            return Err(bad(patch.line, "cannot tell which file this is about"));
        }
        let leaves = |path: &&String| {
            path.split(['/', '\\'])
                .any(|part| ["", ".", "..", ".git"].contains(&part))
        };
        if let Some(path) = patch.old.iter().chain(&patch.new).find(leaves) {
            return Err(bad(
                patch.line,
                format!("the path `{path}` leads outside the repository's files"),
            ));
        }
    }
    Ok(())
}

fn suffixes(name: &str) -> impl Iterator<Item = &str> {
    std::iter::once(name).chain(name.match_indices('/').map(|(slash, _)| &name[slash + 1..]))
}

fn guess(patch: &FilePatch, folder: Option<&str>) -> String {
    let name = patch
        .new
        .as_deref()
        .or(patch.old.as_deref())
        .unwrap_or_default();
    let shared = match (&patch.old, &patch.new) {
        (Some(old), Some(new)) => {
            suffixes(new).find(|path| suffixes(old).any(|other| other == *path))
        }
        _ => None,
    };
    let bare = || {
        folder
            .into_iter()
            .chain(["a/", "b/", "./"])
            .find_map(|prefix| name.strip_prefix(prefix))
    };
    shared
        .or_else(bare)
        .unwrap_or(name)
        .trim_start_matches("./")
        .to_owned()
}
