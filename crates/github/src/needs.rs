//! Answers what a review asks for.

use sweepcheck_core::workspace::{Need, Supply, Version};

use crate::cache::keep_all;
use crate::contents::FileAt;
use crate::names::escaped;
use crate::{Client, Error, PullRef, Repository, Transport, object_id, wire};

impl<T: Transport> Client<T> {
    /// An answer to each need, in order. Only a listed file of the `reviewed` repository can make
    /// this fail, since the review can do without anything else.
    pub async fn answer(
        &self,
        reviewed: &Repository,
        needs: &[Need],
    ) -> Result<Vec<Supply>, Error> {
        let mut answers = Vec::new();
        for need in needs {
            let mut kept = None;
            if let Some(name) = lasting_name(need) {
                kept = self.slot(&name).read(&self.transport).await;
            }
            answers.push(kept.map(Ok));
        }
        let uncached = (0..needs.len()).filter(|index| answers[*index].is_none());
        let (places, files): (Vec<usize>, Vec<FileAt>) = uncached
            .filter_map(|index| Some((index, file_at(reviewed, &needs[index])?)))
            .unzip();
        let contents = self.contents(&files).await;
        // Also when another file fails, so that the next try starts further on.
        let lasting = places
            .iter()
            .zip(&contents)
            .filter_map(|(index, contents)| {
                // With no id to check it by, an empty answer may be a fault.
                let contents = contents.as_deref().ok().filter(|bytes| !bytes.is_empty())?;
                Some((self.slot(&lasting_name(&needs[*index])?), contents))
            });
        keep_all(&self.transport, lasting.collect()).await;
        for (index, contents) in places.into_iter().zip(contents) {
            answers[index] = Some(contents);
        }

        let mut supplies = Vec::new();
        for (need, contents) in needs.iter().zip(answers) {
            let answer = match contents {
                Some(contents) => contents.map(Supply::Contents),
                None => self.look_up(reviewed, need).await,
            };
            let is_essential = matches!(
                need,
                Need::File {
                    repository: None,
                    id: Some(_),
                    ..
                }
            );
            supplies.push(match answer {
                Ok(supply) => supply,
                Err(error) if is_essential => return Err(error),
                Err(Error::NotFound { .. }) => Supply::Absent,
                Err(error) => Supply::Unavailable(error.to_string()),
            });
        }
        Ok(supplies)
    }

    async fn look_up(&self, reviewed: &Repository, need: &Need) -> Result<Supply, Error> {
        match need {
            Need::Listing {
                repository: Some(other),
                revision,
                ..
            } => Ok(Supply::Listing(
                self.outside_tree(&other.parse()?, revision).await?,
            )),
            Need::Listing { revision, .. } => {
                let [tree] = self.trees(reviewed, [revision]).await?;
                Ok(Supply::Listing(tree))
            }
            Need::Image { .. } => Ok(Supply::Unavailable(
                "only the binary asks registries, with `--online`".into(),
            )),
            Need::History { revision, path, .. } => self.history(reviewed, revision, path).await,
            Need::MergeBase { revision, pull, .. } => {
                let wanted = PullRef {
                    repository: reviewed.clone(),
                    number: *pull,
                };
                let head = self.pull(&wanted).await?.head.sha;
                Ok(Supply::Commit(
                    self.compare(&wanted, revision, &head)
                        .await?
                        .merge_base_commit
                        .sha,
                ))
            }
            _ => Ok(Supply::Unavailable("it cannot be asked of GitHub".into())),
        }
    }

    /// One page of it. The version before each edit is that of the edit's first parent.
    async fn history(
        &self,
        repository: &Repository,
        revision: &str,
        path: &str,
    ) -> Result<Supply, Error> {
        let query = format!(
            "commits?sha={}&path={}&per_page=100",
            escaped(revision),
            escaped(path)
        );
        let edits: Vec<wire::Commit> = self
            .json(self.api(format!("the history of `{path}`"), repository, &query))
            .await?;
        let parents = edits
            .into_iter()
            .filter_map(|edit| edit.parents.into_iter().next());
        Ok(Supply::History(
            parents
                .map(|parent| Version::new(parent.sha, None))
                .collect(),
        ))
    }
}

/// A name to cache a file under, if its contents cannot change.
fn lasting_name(need: &Need) -> Option<String> {
    match need {
        Need::File { id: Some(id), .. } if object_id::is_id(id) => Some(id.clone()),
        _ => need.lasting_name(),
    }
}

fn named(reviewed: &Repository, other: &Option<String>) -> Result<Repository, Error> {
    match other {
        Some(name) => name.parse(),
        None => Ok(reviewed.clone()),
    }
}

fn file_at<'a>(reviewed: &Repository, need: &'a Need) -> Option<FileAt<'a>> {
    let Need::File {
        repository,
        revision,
        path,
        id,
        ..
    } = need
    else {
        return None;
    };
    Some(FileAt {
        repository: named(reviewed, repository).ok()?,
        revision,
        path,
        id: id.as_deref(),
        is_outside: repository.is_some(),
    })
}
