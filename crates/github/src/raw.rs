//! Raw URLs. They cost no quota, but GitHub limits them by address, token or not.

use crate::client::Call;
use crate::contents::FileAt;
use crate::names::escaped;
use crate::{Client, Error, Response, Transport};

/// Files asked for before looking whether the limit has been reached.
const WAVE: usize = 48;
/// A `Retry-After` of up to so many seconds is a better way on than the API's quota.
const SHORT_WAIT: u64 = 5;
/// What GitHub advises where it gives no `Retry-After`. A page is never shown a raw URL's.
const DEFAULT_WAIT: u64 = 60;

impl<T: Transport> Client<T> {
    /// The contents of each file, in order. Once the limit is reached, none is asked for until it lifts.
    pub(crate) async fn by_raw_urls(&self, files: &[&FileAt<'_>]) -> Vec<Result<Vec<u8>, Error>> {
        let mut results = Vec::new();
        for wave in files.chunks(WAVE) {
            if let Some(seconds) = self.raw_wait() {
                results.extend(wave.iter().map(|file| Err(self.limited(file, seconds))));
                continue;
            }
            let calls = wave.iter().map(|file| self.raw_call(file)).collect();
            let responses = self.batch(calls).await;
            let answered = wave.iter().zip(responses);
            results.extend(answered.map(|(file, response)| self.judge_raw(file, response)));
        }
        results
    }

    /// The seconds until the limit lifts, if it has been reached.
    pub(crate) fn raw_wait(&self) -> Option<u64> {
        let seconds = self.raw_reopens.get().checked_sub(self.transport.now());
        seconds.filter(|seconds| *seconds > 0)
    }

    fn raw_call(&self, file: &FileAt) -> Call {
        let url = format!(
            "{}/{}/{}/{}",
            self.server.raw(),
            file.repository,
            escaped(file.revision),
            escaped(file.path)
        );
        let call = Call::get(file.what(), url);
        if file.is_outside {
            call.in_haste()
        } else if self.server.has_token() {
            call.waiting_up_to(0)
        } else {
            call.waiting_up_to(SHORT_WAIT)
        }
    }

    fn judge_raw(
        &self,
        file: &FileAt,
        response: Result<Response, Error>,
    ) -> Result<Vec<u8>, Error> {
        let Err(Error::RateLimited { retry_after, .. }) = response else {
            return file.contents_in(response?);
        };
        let seconds = retry_after.unwrap_or(DEFAULT_WAIT).max(1);
        // The review asks no more of another repository that fails, so that needs no pause.
        if !file.is_outside {
            self.raw_reopens
                .set(self.transport.now().saturating_add(seconds));
        }
        Err(self.limited(file, seconds))
    }

    fn limited(&self, file: &FileAt, retry_after: u64) -> Error {
        Error::FilesLimited {
            retry_after,
            api_would_do: !file.is_outside && !self.server.has_token(),
        }
    }
}
