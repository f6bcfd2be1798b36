//! One revision of another repository, read a file at a time.

use std::rc::Rc;

use super::{Blob, Lack, Store, Tree};
use crate::place::RevisionName;
use crate::{Place, words, yaml};

/// Its errors say why something was not checked, as a clause.
#[derive(Clone, Copy)]
pub(crate) struct Remote<'a> {
    store: &'a Store,
    pub repository: &'a str,
    pub revision: &'a str,
}

#[derive(Clone)]
pub(crate) struct RemoteFile {
    blob: Blob,
    /// The file as a whole.
    pub place: Place,
}

impl<'a> Remote<'a> {
    pub const DEFAULT_BRANCH: &'static str = "HEAD";

    pub fn new(store: &'a Store, repository: &'a str, revision: &'a str) -> Self {
        Self {
            store,
            repository,
            revision,
        }
    }

    /// Whether its files are the same tomorrow.
    pub fn is_fixed(&self) -> bool {
        is_fixed(self.revision)
    }

    /// `None` if there is no such file, or no such revision.
    pub fn find(&self, path: &str) -> Result<Option<RemoteFile>, String> {
        // The change under review may have chosen all three, and they become part of an address.
        if let Some(odd) = [self.repository, self.revision, path]
            .into_iter()
            .find(|name| !is_plain(name))
        {
            return Err(format!(
                "`{}` is not a name that can be looked up",
                words::clipped(odd)
            ));
        }
        match self
            .store
            .file(Some(self.repository), self.revision, path, None)
        {
            Ok(blob) => {
                let name = RevisionName {
                    repository: Some(self.repository.into()),
                    name: self.revision.into(),
                };
                Ok(Some(RemoteFile {
                    blob,
                    place: Place {
                        revision: Some(name.into()),
                        ..Place::file(path)
                    },
                }))
            }
            Err(Lack::Absent) => Ok(None),
            Err(Lack::Pending) => Err(PENDING.into()),
            Err(Lack::Unavailable(why)) => Err(why),
        }
    }

    pub fn file(&self, path: &str) -> Result<RemoteFile, String> {
        self.find(path)?
            .ok_or_else(|| format!("{self} has no `{path}`"))
    }

    /// Those of these files that are there. All are asked for in one batch.
    pub fn find_all<P: AsRef<str>>(
        &self,
        paths: impl IntoIterator<Item = P>,
    ) -> Result<Vec<RemoteFile>, String> {
        let found: Vec<_> = paths
            .into_iter()
            .map(|path| self.find(path.as_ref()))
            .collect();
        found.into_iter().filter_map(Result::transpose).collect()
    }

    /// On GitHub this costs an API request, where a file costs none.
    pub fn listing(&self) -> Result<Rc<Tree>, String> {
        self.store
            .listing(Some(self.repository), self.revision)
            .map_err(|lack| match lack {
                Lack::Absent => format!("{} was not found", self.repository),
                Lack::Pending => PENDING.into(),
                Lack::Unavailable(why) => why,
            })
    }

    /// What `parse` makes of a file. It runs once for each type `T`.
    pub fn parsed<T: 'static>(
        &self,
        file: &RemoteFile,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Rc<T>, String> {
        let parsed = file.blob.parsed(self.store, &file.place.path, |_, text| {
            parse(text).map(Rc::new)
        });
        let parsed = parsed.and_then(|parsed| Option::clone(&parsed));
        parsed.ok_or_else(|| {
            format!(
                "`{}` of {self} is in a form that sweepcheck cannot read",
                file.place.path
            )
        })
    }

    pub fn yaml(&self, file: &RemoteFile) -> Result<Rc<yaml::Node>, String> {
        self.parsed(file, |text| {
            Some(yaml::parse(text).ok()?.root).filter(yaml::Node::is_map)
        })
    }
}

impl std::fmt::Display for Remote<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.revision == Self::DEFAULT_BRANCH {
            return f.write_str(self.repository);
        }
        write!(
            f,
            "{} at `{}`",
            self.repository,
            words::short(self.revision)
        )
    }
}

impl RemoteFile {
    pub fn text(&self) -> &str {
        &self.blob.text
    }

    pub fn line(&self, line: u32) -> Place {
        Place {
            revision: self.place.revision.clone(),
            ..Place::line(self.place.path.clone(), line)
        }
    }
}

/// No report shows this, since the pass is thrown away.
const PENDING: &str = "it has yet to be supplied";

fn is_plain(name: &str) -> bool {
    let is_plain_part = |part: &str| !["", ".", ".."].contains(&part) && !part.starts_with('-');
    name.split('/').all(is_plain_part)
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"/._-+=,".contains(&byte))
}

/// Whether a revision is named by a commit's id or a release's tag.
pub(super) fn is_fixed(revision: &str) -> bool {
    let is_commit = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut numbers = revision.strip_prefix('v').unwrap_or_default().split('.');
    let is_release = (0..3).all(|_| {
        numbers
            .next()
            .is_some_and(|number| number.parse::<u32>().is_ok())
    });
    is_commit || is_release
}

#[cfg(test)]
mod tests {
    use super::{is_fixed, is_plain};

    #[test]
    fn only_commits_and_releases_are_fixed() {
        assert_eq!(
            ["217f9438", "v1.0.25", "v0.5.8.post1"].map(is_fixed),
            [true; 3]
        );
        assert_eq!(
            ["HEAD", "main", "v1", "v1.2.x", "v0.20.0-fixes", "bed"].map(is_fixed),
            [false; 6]
        );
    }

    #[test]
    fn a_name_cannot_leave_its_repository() {
        assert!(is_plain("team/topic-1.2"));
        assert_eq!(
            ["../other", "a//b", "/a", "a?b", "a%2f", "--all", "HEAD:x"].map(is_plain),
            [false; 7]
        );
    }
}
