//! The cache of files and listings, in the browser's Cache Storage. A review never fails for it.

use js_sys::{Array, Promise, Uint8Array};
use sweepcheck_github::Cache;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::Response;

use super::fetch::Fetch;
use super::storage::stored_as;

impl Cache for Fetch {
    async fn recall(&self, name: &str) -> Option<Vec<u8>> {
        read(name).await.ok()
    }

    async fn keep(&self, name: &str, mut entry: Vec<u8>) {
        // What cannot be kept is fetched again next time.
        let _ = write(name, &mut entry).await;
    }

    async fn trim(&self) {
        // It is tried again after the next batch.
        let _ = drop_oldest().await;
    }
}

async fn settled<T: JsCast>(promise: Promise) -> Result<T, JsValue> {
    JsFuture::from(promise).await?.dyn_into()
}

/// A page that is served without TLS has none.
async fn open() -> Result<web_sys::Cache, JsValue> {
    let storage: web_sys::CacheStorage =
        JsValue::from(gloo::utils::window().caches()?).dyn_into()?;
    settled(storage.open(&stored_as("files"))).await
}

async fn read(name: &str) -> Result<Vec<u8>, JsValue> {
    let response: Response = settled(open().await?.match_with_str(&format!("/{name}"))).await?;
    Ok(Uint8Array::new(&settled::<JsValue>(response.array_buffer()?).await?).to_vec())
}

async fn write(name: &str, entry: &mut [u8]) -> Result<(), JsValue> {
    let cache = open().await?;
    settled::<JsValue>(cache.put_with_str(
        &format!("/{name}"),
        &Response::new_with_opt_u8_array(Some(entry))?,
    ))
    .await?;
    Ok(())
}

async fn drop_oldest() -> Result<(), JsValue> {
    let cache = open().await?;
    // They are listed oldest first.
    let kept: Array = settled(cache.keys()).await?;
    for oldest in kept.iter().rev().skip(Fetch::ENTRIES) {
        settled::<JsValue>(cache.delete_with_request(oldest.unchecked_ref())).await?;
    }
    Ok(())
}
