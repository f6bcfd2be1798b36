//! The contents of files.

use crate::client::Call;
use crate::names::escaped;
use crate::{Client, Error, Repository, Transport};

/// A file at a commit, branch or tag.
pub(crate) struct FileAt<'a> {
    pub repository: Repository,
    pub revision: &'a str,
    pub path: &'a str,
    /// The id of its entry, if the revision was listed, so that the file is known to be there.
    pub id: Option<&'a str>,
    /// It is not of the repository under review. The change may have named it, so it is read
    /// only if it is public, and never with the token.
    pub is_outside: bool,
}

impl FileAt<'_> {
    fn what(&self) -> String {
        if self.is_outside {
            return format!("the files of {}", self.repository);
        }
        format!("`{}` at {}", self.path, self.revision)
    }
}

impl<T: Transport> Client<T> {
    /// The contents of each file, in order. They come from raw URLs, which cost no quota. Those
    /// hide a private repository, so a listed file that is not found there is asked of the API.
    pub(crate) async fn contents(&self, files: &[FileAt<'_>]) -> Vec<Result<Vec<u8>, Error>> {
        let mut results = self
            .batch(files.iter().map(|file| self.by_raw_url(file)).collect())
            .await;
        let may_be_hidden = |index: &usize| {
            let is_worth_quota = files[*index].id.is_some() || self.server.has_token();
            is_worth_quota
                && !files[*index].is_outside
                && matches!(results[*index], Err(Error::NotFound { .. }))
        };
        let hidden: Vec<usize> = (0..files.len()).filter(may_be_hidden).collect();
        let retried = self
            .batch(
                hidden
                    .iter()
                    .map(|index| self.by_api(&files[*index]))
                    .collect(),
            )
            .await;
        for (index, result) in hidden.into_iter().zip(retried) {
            results[index] = result;
        }
        results.into_iter().map(|result| Ok(result?.body)).collect()
    }

    fn by_raw_url(&self, file: &FileAt) -> Call {
        let FileAt {
            repository,
            revision,
            path,
            ..
        } = file;
        let call = Call::get(
            file.what(),
            format!(
                "{}/{repository}/{}/{}",
                self.server.raw(),
                escaped(revision),
                escaped(path)
            ),
        );
        if file.is_outside {
            call.in_haste()
        } else {
            call
        }
    }

    /// A blob is asked for by its id where that is known, as `contents` follows symbolic links.
    fn by_api(&self, file: &FileAt) -> Call {
        let blob = file
            .id
            .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let path = match blob {
            Some(id) => format!("git/blobs/{id}"),
            None => format!(
                "contents/{}?ref={}",
                escaped(file.path),
                escaped(file.revision)
            ),
        };
        self.api(file.what(), &file.repository, &path)
            .accepting("application/vnd.github.raw+json")
    }
}
