//! What can be fetched or worked out again, in the browser's Cache Storage. Nothing fails for it.

use js_sys::{Array, Promise, Uint8Array};
use sweepcheck_github::Cache;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::Response;

use super::fetch::Fetch;
use super::storage::stored_as;

/// A cache that drops its oldest entries.
#[derive(Clone, Copy)]
pub enum Shelf {
    Files,
    /// The rows of the queue.
    Reviews,
}

/// A review does not wait for its writes.
impl Cache for Fetch {
    async fn recall(&self, name: &str) -> Option<Vec<u8>> {
        Shelf::Files.recall(name).await
    }

    async fn keep(&self, name: &str, entry: Vec<u8>) {
        let name = name.to_owned();
        spawn_local(async move { Shelf::Files.keep(&name, entry).await });
    }

    async fn trim(&self) {
        spawn_local(Shelf::Files.trim());
    }
}

impl Shelf {
    pub async fn recall(self, name: &str) -> Option<Vec<u8>> {
        self.read(name).await.ok()
    }

    pub async fn keep(self, name: &str, mut entry: Vec<u8>) {
        // What cannot be kept is made again next time.
        let _ = self.write(name, &mut entry).await;
    }

    pub async fn trim(self) {
        // It is tried again after the next writes.
        let _ = self.drop_oldest().await;
    }

    fn name_and_size(self) -> (&'static str, usize) {
        match self {
            Self::Files => ("files", Fetch::ENTRIES),
            Self::Reviews => ("reviews", 2000),
        }
    }

    /// A page that is served without TLS has none.
    async fn open(self) -> Result<web_sys::Cache, JsValue> {
        let storage: web_sys::CacheStorage =
            JsValue::from(gloo::utils::window().caches()?).dyn_into()?;
        let (name, _) = self.name_and_size();
        settled(storage.open(&stored_as(name))).await
    }

    async fn read(self, name: &str) -> Result<Vec<u8>, JsValue> {
        let response: Response = settled(self.open().await?.match_with_str(&address(name))).await?;
        Ok(Uint8Array::new(&settled::<JsValue>(response.array_buffer()?).await?).to_vec())
    }

    async fn write(self, name: &str, entry: &mut [u8]) -> Result<(), JsValue> {
        let cache = self.open().await?;
        let response = Response::new_with_opt_u8_array(Some(entry))?;
        settled::<JsValue>(cache.put_with_str(&address(name), &response)).await?;
        Ok(())
    }

    async fn drop_oldest(self) -> Result<(), JsValue> {
        let cache = self.open().await?;
        let (_, size) = self.name_and_size();
        // They are listed oldest first.
        let kept: Array = settled(cache.keys()).await?;
        for oldest in kept.iter().rev().skip(size) {
            settled::<JsValue>(cache.delete_with_request(oldest.unchecked_ref())).await?;
        }
        Ok(())
    }
}

fn address(name: &str) -> String {
    format!("/{}", js_sys::encode_uri_component(name))
}

async fn settled<T: JsCast>(promise: Promise) -> Result<T, JsValue> {
    JsFuture::from(promise).await?.dyn_into()
}
