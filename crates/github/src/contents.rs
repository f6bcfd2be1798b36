//! The contents of files.

use sweepcheck_core::Want;

use crate::client::Call;
use crate::names::escaped;
use crate::{Client, Error, Repository, Transport};

impl<T: Transport> Client<T> {
    /// The contents of each file, in order. They come from raw URLs, which cost no quota. Those
    /// hide a private repository, so what is not found there is asked of the API.
    pub async fn contents(&self, repository: &Repository, wants: &[Want]) -> Result<Vec<Vec<u8>>, Error> {
        let what = |want: &Want| format!("`{}` at {}", want.path, want.tree);
        let raw = |want: &Want| {
            let (commit, path) = (escaped(&want.tree), escaped(&want.path));
            Call::get(what(want), format!("{}/{repository}/{commit}/{path}", self.server.raw()))
        };
        let by_api = |want: &Want| {
            // A blob is asked for by its id where that is known, as `contents` follows symbolic links.
            let path = match want.id.contains(':') {
                true => format!("contents/{}?ref={}", escaped(&want.path), escaped(&want.tree)),
                false => format!("git/blobs/{}", escaped(&want.id)),
            };
            self.api(what(want), repository, &path).accepting("application/vnd.github.raw+json")
        };
        let mut results = self.batch(wants.iter().map(raw).collect()).await;
        let hidden: Vec<usize> =
            (0..wants.len()).filter(|index| matches!(results[*index], Err(Error::NotFound { .. }))).collect();
        let retried = self.batch(hidden.iter().map(|index| by_api(&wants[*index])).collect()).await;
        for (index, result) in hidden.into_iter().zip(retried) {
            results[index] = result;
        }
        results.into_iter().map(|result| Ok(result?.body)).collect()
    }
}
