//! The files that a script names, for the reach of a change.
//!
//! Following a script stops where it hands over to another machine, but what it names there is
//! still its own. Names are also far cheaper to find than a run.

use std::collections::BTreeSet;
use std::rc::Rc;

use sweepcheck_shell::path;

use crate::project::paths::{is_benchmark, is_script};
use crate::store::Snapshot;

const OTHERS: [&str; 8] = [".py", ".yaml", ".yml", ".json", ".jinja", ".patch", ".diff", ".txt"];

/// The literal ends of the paths in a script, outside its comment lines.
struct Mentions(BTreeSet<String>);

fn read(text: &str) -> Mentions {
    let code = text.lines().filter(|line| line.contains('.') && !line.trim_start().starts_with('#'));
    let words =
        code.flat_map(|line| line.split(|c: char| !(c.is_ascii_alphanumeric() || "._-/$".contains(c))));
    let paths = words.filter(|word| is_script(word) || OTHERS.iter().any(|end| word.ends_with(end)));
    let literal_end = |word: &str| {
        let mut parts: Vec<_> = word
            .rsplit('/')
            .take_while(|part| !["", ".", ".."].contains(part) && !part.contains('$'))
            .collect();
        parts.reverse();
        parts.join("/")
    };
    Mentions(paths.map(literal_end).filter(|end| !end.is_empty()).collect())
}

/// The file that a name in `script` most likely means: the nearest whose path ends that way.
fn nearest<'a>(snapshot: &'a Snapshot, script: &str, name: &str) -> Option<&'a str> {
    let mut directory = path::dir_name(script);
    let names = || std::iter::successors(Some(name), |name| Some(name.split_once('/')?.1));
    loop {
        let prefix = if directory == "." { String::new() } else { format!("{directory}/") };
        if let Some(entry) = names().find_map(|name| snapshot.entry(&format!("{prefix}{name}"))) {
            return Some(&entry.path);
        }
        if matches!(directory, "." | "/") {
            break;
        }
        directory = path::dir_name(directory);
    }
    let end = format!("/{name}");
    let top = &script[..script.find('/').map_or(0, |slash| slash + 1)];
    let shared = |other: &&str| other.bytes().zip(script.bytes()).take_while(|(a, b)| a == b).count();
    snapshot
        .starting_with(top)
        .iter()
        .map(|entry| entry.path.as_str())
        .filter(|other| other.ends_with(&end))
        .max_by_key(shared)
}

/// The repository's files that a script names.
pub(super) fn named_by(snapshot: &Snapshot, script: &str) -> Rc<[String]> {
    let Some(mentions) = snapshot.parsed(script, |_, text| read(text)) else {
        ask_for_companions(snapshot, script);
        return Rc::default();
    };
    mentions.0.iter().filter_map(|name| nearest(snapshot, script, name)).map(str::to_owned).collect()
}

/// The helpers in a small folder name one another in a chain, which would take a batch for each link.
fn ask_for_companions(snapshot: &Snapshot, script: &str) {
    const FEW: usize = 24;
    let folder = snapshot.starting_with(&format!("{}/", path::dir_name(script)));
    let scripts: Vec<_> = folder.iter().filter(|entry| is_script(&entry.path)).take(FEW + 1).collect();
    if is_benchmark(script) && snapshot.is_file(script) && scripts.len() <= FEW {
        for entry in scripts {
            snapshot.text(&entry.path);
        }
    }
}
