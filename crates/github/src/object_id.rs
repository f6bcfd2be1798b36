//! The ids that git gives to files and to listings, by which both are checked.

use itertools::Itertools;
use sha1_smol::{DIGEST_LENGTH, Digest, Sha1};
use sweepcheck_core::{Entry, Mode};

/// Whether this is an object's id in full, and so names the same thing for ever.
pub(crate) fn is_id(text: &str) -> bool {
    text.len() == 2 * DIGEST_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(crate) fn of_blob(contents: &[u8]) -> String {
    digest("blob", contents).to_string()
}

/// `None` if an entry's id is not one of git's.
pub(crate) fn of_tree(entries: &[Entry]) -> Option<String> {
    // Git orders a directory as if its name ended in a slash, which is the order of whole paths.
    let files = entries.iter().map(|entry| (entry.path.as_str(), entry));
    let files = files.sorted_by_key(|(path, _)| *path).collect_vec();
    Some(directory(&files)?.to_string())
}

/// `files` are sorted, and have their paths within the directory.
fn directory(files: &[(&str, &Entry)]) -> Option<Digest> {
    let mut object = Vec::new();
    for group in files.chunk_by(|a, b| a.0.split('/').next() == b.0.split('/').next()) {
        let (path, entry) = group[0];
        let (mode, name, id) = match path.split_once('/') {
            Some((name, _)) => {
                let inside = group
                    .iter()
                    .map(|(path, entry)| Some((path.split_once('/')?.1, *entry)));
                (
                    "40000",
                    name,
                    directory(&inside.collect::<Option<Vec<_>>>()?)?,
                )
            }
            None if is_id(&entry.id) => (octal(entry.mode), path, entry.id.parse().ok()?),
            None => return None,
        };
        object.extend(format!("{mode} {name}\0").bytes().chain(id.bytes()));
    }
    Some(digest("tree", &object))
}

fn octal(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "100644",
        Mode::Executable => "100755",
        Mode::Symlink => "120000",
        Mode::Submodule => "160000",
    }
}

fn digest(kind: &str, object: &[u8]) -> Digest {
    let mut hash = Sha1::from(format!("{kind} {}\0", object.len()));
    hash.update(object);
    hash.digest()
}
