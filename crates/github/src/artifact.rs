//! A sweep's eval scores: finding its artifact, downloading that, and reading it.

use std::io::{Cursor, Read};

use sweepcheck_core::signoff::{Artifact, Score};
use sweepcheck_core::{Pull, limits};
use zip::ZipArchive;

use crate::{Client, Repository, Transport, wire};

/// The scores in the artifact's zip, or in the JSON file from it. The error is a clause.
pub fn read_scores(bytes: &[u8]) -> Result<Vec<Score>, String> {
    let parse = |json: &[u8]| {
        serde_json::from_slice(json).map_err(|why| {
            format!(
                "it is not a list of eval scores like `{}` ({why})",
                Artifact::FILE
            )
        })
    };
    if !bytes.starts_with(b"PK") {
        return parse(bytes);
    }
    let damaged = |why: &dyn std::error::Error| format!("the zip cannot be read ({why})");
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|why| damaged(&why))?;
    let index = zip
        .index_for_name(Artifact::FILE)
        .ok_or_else(|| format!("the zip has no `{}`", Artifact::FILE))?;
    let file = zip.by_index(index).map_err(|why| damaged(&why))?;
    let mut json = Vec::new();
    file.take(limits::FILE_BYTES as u64 + 1)
        .read_to_end(&mut json)
        .map_err(|why| damaged(&why))?;
    if json.len() > limits::FILE_BYTES {
        return Err(format!(
            "`{}` is over {} MiB",
            Artifact::FILE,
            limits::FILE_BYTES >> 20
        ));
    }
    parse(&json)
}

impl<T: Transport> Client<T> {
    /// The rest of the evidence stands without the artifact, so a failure is only recorded.
    pub(crate) async fn find_artifact(&self, repository: &Repository, run: &str) -> Artifact {
        let path = format!("actions/runs/{run}/artifacts?name={}", Artifact::NAME);
        let call = self.api(format!("the artifacts of run {run}"), repository, &path);
        let mut artifact = Artifact::default();
        match self.json::<wire::Artifacts>(call).await {
            Ok(listed) => {
                let named = listed
                    .artifacts
                    .iter()
                    .filter(|found| found.name == Artifact::NAME);
                match named.max_by_key(|found| found.id) {
                    Some(newest) if newest.expired => {
                        artifact.trouble = Some("it has expired".to_owned())
                    }
                    Some(newest) => artifact.id = Some(newest.id),
                    None => artifact.trouble = Some("the run has no such artifact".to_owned()),
                }
            }
            Err(why) => artifact.trouble = Some(why.to_string()),
        }
        artifact
    }

    /// Adds the scores of the artifact that [`Client::evidence`] found. GitHub serves it only with a
    /// token, and from a host that a page may not reach.
    pub async fn download_scores(&self, repository: &Repository, pull: &mut Pull) {
        let Some(artifact) = pull
            .activity
            .as_mut()
            .map(|activity| &mut activity.artifact)
        else {
            return;
        };
        let Some(id) = artifact.id else { return };
        if !self.server.has_token() {
            artifact.trouble = Some("downloading it takes a token".to_owned());
            return;
        }
        let call = self.api(
            "the eval scores",
            repository,
            &format!("actions/artifacts/{id}/zip"),
        );
        let response = self.one(call).await.map_err(|why| why.to_string());
        match response.and_then(|response| read_scores(&response.body)) {
            Ok(scores) => artifact.scores = Some(scores),
            Err(why) => artifact.trouble = Some(why),
        }
    }
}
