//! The two GraphQL queries that are served: the token's owner, and blobs by id.

use serde_json::{Map, Value, json};

use crate::git::Git;
use crate::http::{Reply, Request};
use crate::scene::Scene;

/// A blob's `text` is cut off here.
const TEXT_BYTES: usize = 512_000;

pub(crate) fn answer(request: &Request, scene: &Scene, git: &Git) -> Option<Reply> {
    if request.token().is_none() {
        return Some(Reply::refusal(
            401,
            "This endpoint requires you to be authenticated.",
        ));
    }
    let body: Value = serde_json::from_slice(&request.body).ok()?;
    let query = body["query"].as_str()?;
    let data = if query.contains("viewer") {
        json!({ "viewer": { "login": scene.login() } })
    } else {
        json!({ "repository": blobs(query, git) })
    };
    Some(Reply::json(&json!({ "data": data })))
}

/// Each is asked for as `ALIAS: object(oid: "ID")`. A binary file has no text.
fn blobs(query: &str, git: &Git) -> Map<String, Value> {
    let pieces: Vec<&str> = query.split(": object(oid: \"").collect();
    let blob = |pair: &[&str]| {
        let alias = pair[0].split_whitespace().last()?;
        let found = git.blob(pair[1].split('"').next()?).map(|bytes| {
            let text = str::from_utf8(&bytes).ok();
            json!({ "text": text.map(|text| &text[..text.floor_char_boundary(TEXT_BYTES)]) })
        });
        Some((alias.to_owned(), json!(found)))
    };
    pieces.windows(2).filter_map(blob).collect()
}
