//! The virtual file system: the script's changes, laid over the host's files.

use std::rc::Rc;

use super::Shell;
use crate::glob::Glob;
use crate::host::{Host, PathKind};
use crate::path;
use crate::text::Text;
use crate::transcript::{Change, ChangeKind, Command, Files, Located};

/// Copies of copies are followed this many times in one look-up.
const MOST_HOPS: u32 = 64;
const MOST_CHANGES: usize = 2000;

impl Command {
    /// What a path leads to when this command starts.
    pub fn locate(&self, path: &Text, host: &dyn Host) -> Located {
        self.files.locate(&path.absolute(&self.cwd), host)
    }
}

impl Files {
    /// What an absolute, normalised path leads to.
    pub fn locate(&self, path: &Text, host: &dyn Host) -> Located {
        look_up(&self.0, path.raw(), host, &mut { MOST_HOPS })
    }

    /// Adds the other branch's changes. What only one branch did becomes doubtful.
    pub(super) fn merge(&mut self, other: &Self) -> usize {
        if Rc::ptr_eq(&self.0, &other.0) {
            return 0;
        }
        let shared = self.0.iter().zip(other.0.iter()).take_while(|(a, b)| Rc::ptr_eq(a, b)).count();
        let (own, others) = (&self.0[shared..], &other.0[shared..]);
        let mut merged = self.0[..shared].to_vec();
        let doubted = |change: &Rc<Change>| Rc::new(Change { certain: false, ..(**change).clone() });
        for change in own {
            let twin = others.iter().find(|other| other.repeats(change));
            merged.push(if twin.is_some_and(|twin| twin.certain) { change.clone() } else { doubted(change) });
        }
        merged.extend(
            others.iter().filter(|other| !own.iter().any(|change| other.repeats(change))).map(doubted),
        );
        let work = (merged.len() + own.len() * others.len()) / 16;
        self.0 = Rc::new(merged);
        work
    }
}

impl Change {
    fn repeats(&self, other: &Self) -> bool {
        use ChangeKind::{Clone, Copy, Directory, Removed, Written};
        self.path == other.path
            && match (&self.kind, &other.kind) {
                (Directory, Directory) | (Clone, Clone) | (Removed, Removed) => true,
                (Copy(a), Copy(b)) => a == b,
                (Written(a), Written(b)) => a.as_ref().map(|a| &a.text) == b.as_ref().map(|b| &b.text),
                _ => false,
            }
    }
}

fn look_up(changes: &[Rc<Change>], path: &str, host: &dyn Host, hops: &mut u32) -> Located {
    let mut copies = Vec::new();
    // What the newest doubtful change would have left at the path.
    let mut doubtful: Option<Located> = None;
    let mut found = None;
    for (index, change) in changes.iter().enumerate().rev() {
        let entry = |entry| Located { entry, ..Located::default() };
        let outcome = match (path::below(change.path.raw(), path), &change.kind) {
            (None, ChangeKind::Removed) => continue,
            (None, _) if path::below(path, change.path.raw()).is_some() => entry(PathKind::Directory),
            (Some(""), ChangeKind::Directory | ChangeKind::Clone) => entry(PathKind::Directory),
            (Some(""), ChangeKind::Written(contents)) => {
                Located { contents: contents.clone(), ..entry(PathKind::File) }
            }
            // Where the host cannot see, a program may have put something there since.
            (Some(_), ChangeKind::Removed) if host.entry(path) == PathKind::Unknown => {
                entry(PathKind::Unknown)
            }
            (Some(_), ChangeKind::Removed) => entry(PathKind::Absent),
            (Some(_), ChangeKind::Clone) => {
                Located { clone: Some(change.place.clone()), ..entry(PathKind::Unknown) }
            }
            (Some(rest), ChangeKind::Copy(from)) if *hops > 0 => {
                *hops -= 1;
                let from = path::absolute(from.raw(), rest);
                let copied = look_up(&changes[..index], &from, host, hops);
                copies.push((change.place.clone(), Text::from_raw(&from)));
                if copied.entry == PathKind::Absent {
                    continue;
                }
                copied
            }
            (Some(_), ChangeKind::Copy(_)) => entry(PathKind::Unknown),
            _ => continue,
        };
        if change.certain {
            found = Some(outcome);
            break;
        }
        doubtful.get_or_insert(outcome);
    }
    let mut found = found.unwrap_or_else(|| {
        let entry = if path.contains(crate::text::HOLE) { PathKind::Unknown } else { host.entry(path) };
        let source = matches!(entry, PathKind::File | PathKind::Directory).then(|| path.to_owned());
        Located { entry, source, ..Located::default() }
    });
    if let Some(doubtful) = doubtful {
        let entry = if doubtful.entry == found.entry { found.entry } else { PathKind::Unknown };
        let contents = found.contents.zip(doubtful.contents).map(|(old, new)| old.either(&new, "…"));
        found = Located {
            entry,
            contents,
            source: doubtful.source.or(found.source),
            clone: doubtful.clone.or(found.clone),
            ..found
        };
    }
    copies.append(&mut found.copies);
    Located { copies, ..found }
}

impl Shell<'_> {
    pub(super) fn absolute(&self, path: &Text) -> Text {
        path.absolute(&self.state.cwd)
    }

    /// A path made absolute, and what it leads to.
    pub(super) fn locate(&mut self, path: &Text) -> (Text, Located) {
        let absolute = self.absolute(path);
        if path.is("") {
            return (path.clone(), Located { entry: PathKind::Absent, ..Located::default() });
        }
        let mut hops = MOST_HOPS;
        let file = look_up(&self.state.files.0, absolute.raw(), self.host, &mut hops);
        self.spend(self.state.files.0.len() * (1 + MOST_HOPS - hops) as usize / 16);
        (absolute, file)
    }

    pub(super) fn change(&mut self, path: Text, kind: ChangeKind) {
        if self.state.files.0.len() >= MOST_CHANGES {
            self.give_up("it changes files more than 2,000 times");
        }
        let contents = if let ChangeKind::Written(Some(value)) = &kind { value.bytes() } else { 0 };
        // A command that has seen the list keeps its own copy.
        let files = &self.state.files.0;
        let copied = if Rc::strong_count(files) > 1 { size_of_val(&files[..]) } else { 0 };
        if self.keep(size_of::<Change>() + path.raw().len() + contents + copied) {
            let change = Change { path, kind, place: self.place.clone(), certain: true };
            Rc::make_mut(&mut self.state.files.0).push(Rc::new(change));
        }
    }

    /// The paths that a pattern matches, if its directory is the host's own and only its last part is wild.
    pub(super) fn glob(&mut self, pattern: &str) -> Option<Vec<String>> {
        let (directory, name) = pattern.split_at(pattern.rfind('/').map_or(0, |slash| slash + 1));
        Glob::new(directory).filter(Glob::is_literal)?;
        let directory = directory.replace('\\', "");
        let glob = Glob::new(name)?;
        let absolute = path::absolute(self.state.cwd.raw(), &directory);
        let touches = |change: &Rc<Change>| {
            path::below(&absolute, change.path.raw()).or(path::below(change.path.raw(), &absolute)).is_some()
        };
        if absolute.contains(crate::text::HOLE) || self.state.files.0.iter().any(touches) {
            return None;
        }
        let names = self.host.list(&absolute)?;
        self.spend(names.len());
        let matching = names
            .iter()
            .filter(|entry| (name.starts_with('.') || !entry.starts_with('.')) && glob.matches(entry));
        Some(matching.map(|entry| format!("{directory}{entry}")).collect())
    }
}
