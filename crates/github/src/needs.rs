//! Answers what a review asks for.

use sweepcheck_core::workspace::{Need, Supply, Version};

use crate::cache::Slot;
use crate::contents::FileAt;
use crate::names::escaped;
use crate::{Cache, Client, Error, PullRef, Repository, Transport, wire};

impl<T: Transport + Cache> Client<T> {
    /// An answer to each need, in order. Only a listed file of the `reviewed` repository can make
    /// this fail, since the review can do without anything else.
    pub async fn answer(
        &self,
        reviewed: &Repository,
        needs: &[Need],
    ) -> Result<Vec<Supply>, Error> {
        let slot = |need: &Need| Some(Slot::new(&self.server.api, &need.lasting_name()?));
        let mut supplies = vec![Supply::Absent; needs.len()];
        let mut uncached = Vec::new();
        for (index, need) in needs.iter().enumerate() {
            if let Some(slot) = slot(need)
                && let Some(contents) = slot.read(&self.transport).await
            {
                supplies[index] = Supply::Contents(contents);
            } else {
                uncached.push(index);
            }
        }
        let wanted: Vec<&Need> = uncached.iter().map(|index| &needs[*index]).collect();
        for (index, supply) in uncached
            .into_iter()
            .zip(self.fetch(reviewed, &wanted).await?)
        {
            if let (Some(slot), Supply::Contents(contents)) = (slot(&needs[index]), &supply) {
                slot.write(&self.transport, contents).await;
            }
            supplies[index] = supply;
        }
        Ok(supplies)
    }

    async fn fetch(&self, reviewed: &Repository, needs: &[&Need]) -> Result<Vec<Supply>, Error> {
        let files: Vec<Option<FileAt>> = needs.iter().map(|need| file_at(reviewed, need)).collect();
        let is_file: Vec<bool> = files.iter().map(Option::is_some).collect();
        let files: Vec<FileAt> = files.into_iter().flatten().collect();
        let mut contents = self.contents(&files).await.into_iter();
        let mut supplies = Vec::new();
        for (need, is_file) in needs.iter().zip(is_file) {
            let fetched = if is_file { contents.next() } else { None };
            let answer = match fetched {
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
