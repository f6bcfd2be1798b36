//! The virtual file system: a script's changes, laid over the host's files.

use std::rc::Rc;

use crate::host::{Host, PathKind};
use crate::path;
use crate::text::Text;
use crate::value::{Place, Value};

/// Copies of copies are followed this many times in one look-up.
pub(crate) const MOST_HOPS: u32 = 64;

/// The changes that a script has made to the host's files, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files(pub(crate) Rc<Vec<Rc<Change>>>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub path: Text,
    pub kind: ChangeKind,
    pub place: Place,
    pub certain: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ChangeKind {
    Directory,
    /// A directory of unknown contents.
    Clone,
    Removed,
    Written(Option<Value>),
    /// A copy of, or a link to, another path.
    Copy(Text),
    /// Another path, which hides whatever was here.
    Mount(Text),
}

/// What a path leads to.
#[derive(Clone, Debug, Default)]
pub struct Located {
    pub entry: PathKind,
    /// The host's path that holds it, through any copies.
    pub source: Option<String>,
    /// The contents, if the script wrote them.
    pub contents: Option<Value>,
    /// The copies that cover the path, newest first: where each was made, and the path that it
    /// would have come from.
    pub copies: Vec<(Place, Text)>,
    /// Where the clone that may hold it was made.
    pub clone: Option<Place>,
}

impl Located {
    /// The host's file that it surely is.
    pub(crate) fn unchanged_source(self) -> Option<String> {
        if self.entry == PathKind::File && self.contents.is_none() {
            self.source
        } else {
            None
        }
    }
}

impl Files {
    /// What an absolute, normalised path leads to.
    pub fn locate(&self, path: &Text, host: &dyn Host) -> Located {
        look_up(&self.0, path.raw(), host, &mut { MOST_HOPS })
    }

    /// Adds the other branch's changes. What only one branch did becomes doubtful.
    pub(crate) fn merge(&mut self, other: &Self) -> usize {
        if Rc::ptr_eq(&self.0, &other.0) {
            return 0;
        }
        let shared = self
            .0
            .iter()
            .zip(other.0.iter())
            .take_while(|(a, b)| Rc::ptr_eq(a, b))
            .count();
        let own = &self.0[shared..];
        let others = &other.0[shared..];
        let mut merged = self.0[..shared].to_vec();
        let doubted = |change: &Rc<Change>| {
            Rc::new(Change {
                certain: false,
                ..(**change).clone()
            })
        };
        for change in own {
            let twin = others.iter().find(|other| other.repeats(change));
            merged.push(if twin.is_some_and(|twin| twin.certain) {
                change.clone()
            } else {
                doubted(change)
            });
        }
        merged.extend(
            others
                .iter()
                .filter(|other| !own.iter().any(|change| other.repeats(change)))
                .map(doubted),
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
                (Written(a), Written(b)) => {
                    a.as_ref().map(|a| &a.text) == b.as_ref().map(|b| &b.text)
                }
                _ => false,
            }
    }
}

pub(crate) fn look_up(
    changes: &[Rc<Change>],
    path: &str,
    host: &dyn Host,
    hops: &mut u32,
) -> Located {
    let mut copies = Vec::new();
    // What the newest doubtful change would have left at the path.
    let mut doubtful: Option<Located> = None;
    let mut found = None;
    for (index, change) in changes.iter().enumerate().rev() {
        let entry = |entry| Located {
            entry,
            ..Located::default()
        };
        let outcome = match (path::below(change.path.raw(), path), &change.kind) {
            (None, ChangeKind::Removed) => continue,
            (None, _) if path::below(path, change.path.raw()).is_some() => {
                entry(PathKind::Directory)
            }
            (Some(""), ChangeKind::Directory | ChangeKind::Clone) => entry(PathKind::Directory),
            (Some(""), ChangeKind::Written(contents)) => Located {
                contents: contents.clone(),
                ..entry(PathKind::File)
            },
            // Where the host cannot see, a program may have put something there since.
            (Some(_), ChangeKind::Removed) if host.entry(path) == PathKind::Unknown => {
                entry(PathKind::Unknown)
            }
            (Some(_), ChangeKind::Removed) => entry(PathKind::Absent),
            (Some(_), ChangeKind::Clone) => Located {
                clone: Some(change.place.clone()),
                ..entry(PathKind::Unknown)
            },
            (Some(rest), ChangeKind::Copy(from) | ChangeKind::Mount(from)) if *hops > 0 => {
                *hops -= 1;
                let from = path::absolute(from.raw(), rest);
                let copied = look_up(&changes[..index], &from, host, hops);
                copies.push((change.place.clone(), Text::from_raw(&from)));
                if copied.entry == PathKind::Absent && matches!(change.kind, ChangeKind::Copy(_)) {
                    continue;
                }
                copied
            }
            (Some(_), ChangeKind::Copy(_) | ChangeKind::Mount(_)) => entry(PathKind::Unknown),
            _ => continue,
        };
        if change.certain {
            found = Some(outcome);
            break;
        }
        doubtful.get_or_insert(outcome);
    }
    let mut found = found.unwrap_or_else(|| {
        let entry = if path.contains(crate::text::HOLE) {
            PathKind::Unknown
        } else {
            host.entry(path)
        };
        let source = matches!(entry, PathKind::File | PathKind::Directory).then(|| path.to_owned());
        Located {
            entry,
            source,
            ..Located::default()
        }
    });
    if let Some(doubtful) = doubtful {
        let entry = if doubtful.entry == found.entry {
            found.entry
        } else {
            PathKind::Unknown
        };
        let contents = found
            .contents
            .zip(doubtful.contents)
            .map(|(old, new)| old.either(&new, "…"));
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
