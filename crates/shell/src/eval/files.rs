//! Looking paths up, changing files, and expanding file name patterns.

use std::rc::Rc;

use super::Shell;
use crate::files::{Change, ChangeKind, Located, MOST_HOPS, look_up};
use crate::glob::Glob;
use crate::host::PathKind;
use crate::path;
use crate::text::Text;

const MOST_CHANGES: usize = 2000;

impl Shell<'_> {
    pub(super) fn absolute(&self, path: &Text) -> Text {
        path.absolute(&self.state.cwd)
    }

    /// A path made absolute, and what it leads to.
    pub(super) fn locate(&mut self, path: &Text) -> (Text, Located) {
        let absolute = self.absolute(path);
        if path.is("") {
            return (
                path.clone(),
                Located {
                    entry: PathKind::Absent,
                    ..Located::default()
                },
            );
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
        let contents = if let ChangeKind::Written(Some(value)) = &kind {
            value.bytes()
        } else {
            0
        };
        // A command that has seen the list keeps its own copy.
        let files = &self.state.files.0;
        let copied = if Rc::strong_count(files) > 1 {
            size_of_val(&files[..])
        } else {
            0
        };
        if self.keep(size_of::<Change>() + path.raw().len() + contents + copied) {
            let change = Change {
                path,
                kind,
                place: self.place.clone(),
                certain: true,
            };
            Rc::make_mut(&mut self.state.files.0).push(Rc::new(change));
        }
    }

    /// The paths that a pattern matches, if its directory is the host's own and only its last part is wild.
    pub(super) fn glob(&mut self, pattern: &str) -> Option<Vec<String>> {
        let (directory, name) = pattern.split_at(pattern.rfind('/').map_or(0, |slash| slash + 1));
        if !Glob::new(directory)?.is_literal() {
            return None;
        }
        let directory = directory.replace('\\', "");
        let glob = Glob::new(name)?;
        let absolute = path::absolute(self.state.cwd.raw(), &directory);
        let touches = |change: &Rc<Change>| {
            path::below(&absolute, change.path.raw())
                .or(path::below(change.path.raw(), &absolute))
                .is_some()
        };
        if absolute.contains(crate::text::HOLE) || self.state.files.0.iter().any(touches) {
            return None;
        }
        let names = self.host.list(&absolute)?;
        self.spend(names.len());
        let matching = names.iter().filter(|entry| {
            (name.starts_with('.') || !entry.starts_with('.')) && glob.matches(entry)
        });
        Some(
            matching
                .map(|entry| format!("{directory}{entry}"))
                .collect(),
        )
    }
}
