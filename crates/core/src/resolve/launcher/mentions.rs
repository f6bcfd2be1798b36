//! The files that a script names, for the reach of a change.
//!
//! Following a script stops where it hands over to another machine, but what it names there is
//! still its own. Names are also far cheaper to find than a run.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;
use sweepcheck_shell::path;

use crate::project::paths::is_script;
use crate::store::Snapshot;

const OTHERS: [&str; 8] = [
    ".py", ".yaml", ".yml", ".json", ".jinja", ".patch", ".diff", ".txt",
];

/// Whether a name of this kind of file is looked for.
pub(super) fn can_be_named(path: &str) -> bool {
    is_script(path) || OTHERS.iter().any(|end| path.ends_with(end))
}

/// Python is not read, so a program is taken to import the modules beside it.
pub(crate) fn may_import(program: &str, module: &str) -> bool {
    module.ends_with(".py")
        && path::dir_name(program) == path::dir_name(module)
        && !path::base_name(module).starts_with("test_")
}

/// The literal ends of the paths in a script, outside its comment lines.
struct Mentions(BTreeSet<String>);

fn read(text: &str) -> Mentions {
    let code = text
        .lines()
        .filter(|line| line.contains('.') && !line.trim_start().starts_with('#'));
    let is_in_path =
        |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-' | '/' | '$');
    let words = code.flat_map(|line| line.split(|c| !is_in_path(c)));
    let paths = words.filter(|word| !word.is_empty() && can_be_named(word));
    let literal_end = |word: &str| {
        let mut parts: Vec<_> = word
            .rsplit('/')
            .take_while(|part| !["", ".", ".."].contains(part) && !part.contains('$'))
            .collect();
        parts.reverse();
        parts.join("/")
    };
    Mentions(
        paths
            .map(literal_end)
            .filter(|end| !end.is_empty())
            .collect(),
    )
}

/// The files that a name in `script` may mean: the nearest whose path ends that way or, of several
/// that are as near, those in a folder that the script's `text` names.
fn nearest<'a>(snapshot: &'a Snapshot, script: &str, text: &str, name: &str) -> Vec<&'a str> {
    let mut directory = path::dir_name(script);
    let names = || std::iter::successors(Some(name), |name| Some(name.split_once('/')?.1));
    loop {
        let prefix = if directory == "." {
            String::new()
        } else {
            format!("{directory}/")
        };
        if let Some(entry) = names().find_map(|name| snapshot.entry(&format!("{prefix}{name}"))) {
            return vec![&entry.path];
        }
        if matches!(directory, "." | "/") {
            break;
        }
        directory = path::dir_name(directory);
    }
    let end = format!("/{name}");
    let top = &script[..script.find('/').map_or(0, |slash| slash + 1)];
    let likeness = |other: &&str| {
        let shared_folders = other
            .split('/')
            .zip(script.split('/'))
            .take_while(|(a, b)| a == b)
            .count();
        (
            text.contains(path::base_name(path::dir_name(other))),
            shared_folders,
        )
    };
    let paths = snapshot
        .starting_with(top)
        .iter()
        .map(|entry| entry.path.as_str());
    paths
        .filter(|other| other.ends_with(&end))
        .max_set_by_key(likeness)
}

/// The repository's files that a script names.
pub(super) fn named_by(snapshot: &Snapshot, script: &str) -> Rc<[String]> {
    let Some(mentions) = snapshot.parsed(script, |_, text| read(text)) else {
        return Rc::default();
    };
    let text = snapshot.text(script).unwrap_or_default();
    mentions
        .0
        .iter()
        .flat_map(|name| nearest(snapshot, script, &text, name))
        .map(str::to_owned)
        .collect()
}
