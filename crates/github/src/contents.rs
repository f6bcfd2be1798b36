//! The contents of files: from raw URLs or else the API, and checked against their ids.

use std::collections::HashMap;

use crate::client::{Call, LONGEST_WAIT};
use crate::names::escaped;
use crate::{Client, Error, Repository, Response, Transport, object_id};

type Contents = Result<Vec<u8>, Error>;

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
    pub fn what(&self) -> String {
        if self.is_outside {
            return format!("the files of {}", self.repository);
        }
        format!("`{}` at {}", self.path, self.revision)
    }

    fn blob_id(&self) -> Option<&str> {
        self.id.filter(|id| object_id::is_id(id))
    }

    /// Refuses what cannot be this file. Where no id says, that is a web page, which GitHub never
    /// serves a file as.
    pub fn contents_in(&self, response: Response) -> Contents {
        let media = response.header("content-type").unwrap_or_default();
        let fault = match self.blob_id() {
            Some(id) if id != object_id::of_blob(&response.body) => {
                "it is not the file that the commit lists"
            }
            None if media.starts_with("text/html") => "it is a web page",
            _ => return Ok(response.body),
        };
        Err(Error::BadAnswer {
            what: self.what(),
            cause: format!("{fault}; a proxy or a login page may have answered instead"),
        })
    }
}

impl<T: Transport> Client<T> {
    /// The contents of each file, in order. What raw URLs do not give of the repository under
    /// review is asked of the API, if the quota allows. If not, their limit is waited out for as long
    /// as each wait brings more files.
    pub(crate) async fn contents(&self, files: &[FileAt<'_>]) -> Vec<Contents> {
        let is_batched = |file: &FileAt| !file.is_outside && file.blob_id().is_some();
        if self.spares_raw_urls && files.iter().all(is_batched) {
            return self.by_api(&Vec::from_iter(files)).await;
        }
        let mut results = self.by_raw_urls(&Vec::from_iter(files)).await;
        let mut lacking_before = usize::MAX;
        loop {
            let is_lacking = |index: &usize| self.is_worth_quota(&files[*index], &results[*index]);
            let lacking: Vec<usize> = (0..files.len()).filter(is_lacking).collect();
            let wanted: Vec<&FileAt> = lacking.iter().map(|index| &files[*index]).collect();
            if self.can_afford(wanted.len()) {
                for (index, result) in lacking.into_iter().zip(self.by_api(&wanted).await) {
                    results[index] = result;
                }
                return results;
            }
            match self.raw_wait() {
                Some(seconds) if seconds <= LONGEST_WAIT && lacking.len() < lacking_before => {
                    self.transport.pause(seconds).await;
                }
                _ => return results,
            }
            self.raw_reopens.set(0);
            lacking_before = lacking.len();
            for (index, result) in lacking.into_iter().zip(self.by_raw_urls(&wanted).await) {
                results[index] = result;
            }
        }
    }

    /// Raw URLs hide a private repository, so a file that is not found there may yet exist.
    fn is_worth_quota(&self, file: &FileAt, result: &Contents) -> bool {
        match result {
            Ok(_) => false,
            Err(_) if file.is_outside => false,
            Err(Error::NotFound { .. }) => file.id.is_some() || self.server.has_token(),
            Err(_) => true,
        }
    }

    fn can_afford(&self, files: usize) -> bool {
        let now = self.transport.now();
        let quota = self.rate_limit().filter(|quota| quota.reset > now);
        self.server.has_token() || quota.is_none_or(|quota| quota.remaining >= files as u64)
    }

    /// In batches where a token allows, and the rest at a request each.
    async fn by_api(&self, files: &[&FileAt<'_>]) -> Vec<Contents> {
        let ids: Vec<&str> = files.iter().filter_map(|file| file.blob_id()).collect();
        let mut batched = HashMap::new();
        if let Some(first) = files.first().filter(|_| self.server.has_token()) {
            let texts = self
                .blob_texts(&first.repository, &ids)
                .await
                .into_iter()
                .flatten();
            batched.extend(texts.map(|text| (object_id::of_blob(text.as_bytes()), text)));
        }
        let text_of = |file: &FileAt| batched.get(file.blob_id()?);
        let rest = files.iter().filter(|file| text_of(file).is_none());
        let calls = rest.map(|file| self.api_call(file)).collect();
        let mut responses = self.batch(calls).await.into_iter();
        let contents = |file: &&FileAt| match text_of(file) {
            Some(text) => Some(Ok(text.clone().into_bytes())),
            None => Some(
                responses
                    .next()?
                    .and_then(|response| file.contents_in(response)),
            ),
        };
        files.iter().filter_map(contents).collect()
    }

    /// A blob is asked for by its id where that is known, as `contents` follows symbolic links.
    fn api_call(&self, file: &FileAt) -> Call {
        let path = match file.blob_id() {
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
