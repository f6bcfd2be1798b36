//! The two things that are asked of the GraphQL API, which takes a token.

use serde_json::{Value, json};

use crate::client::Call;
use crate::{Client, Error, Repository, Transport};

/// Files in one query.
const BLOBS: usize = 50;

impl<T: Transport> Client<T> {
    /// The text of each blob, if a query gives one. It may be cut short, or differ in its encoding.
    pub(crate) async fn blob_texts(
        &self,
        repository: &Repository,
        ids: &[&str],
    ) -> Vec<Option<String>> {
        let repository = repository.to_string();
        let (owner, name) = repository.split_once('/').unwrap_or_default();
        let mut texts = Vec::new();
        for ids in ids.chunks(BLOBS) {
            let field = |(index, id)| {
                format!("f{index}: object(oid: \"{id}\") {{ ... on Blob {{ text }} }} ")
            };
            let fields: String = ids.iter().enumerate().map(field).collect();
            let query =
                format!("{{ repository(owner: \"{owner}\", name: \"{name}\") {{ {fields}}} }}");
            // What this fails to give is asked for file by file, which says why.
            let data = self
                .query("a batch of files", &query)
                .await
                .unwrap_or_default();
            let text = |index| {
                data["repository"][format!("f{index}")]["text"]
                    .as_str()
                    .map(str::to_owned)
            };
            texts.extend((0..ids.len()).map(text));
        }
        texts
    }

    /// The login that an App's or a workflow's token writes as.
    pub(crate) async fn bot_login(&self) -> Result<String, Error> {
        let what = "the token's owner";
        let data = self.query(what, "{ viewer { login } }").await?;
        let login = data["viewer"]["login"]
            .as_str()
            .ok_or_else(|| Error::BadAnswer {
                what: what.to_owned(),
                cause: "it names nobody".to_owned(),
            })?;
        // GraphQL does not always spell a bot's login as the REST API does.
        Ok(format!("{}[bot]", login.trim_end_matches("[bot]")))
    }

    async fn query(&self, what: &str, query: &str) -> Result<Value, Error> {
        let call = Call::query(what, self.server.graphql(), &json!({ "query": query }));
        let answer: Value = self.json(call).await?;
        Ok(answer["data"].clone())
    }
}
