//! Which API server the page asks, and with what token. A token is stored under the server that
//! it was given for, so choosing another server never sends it there.

use gloo::utils::document;

use super::storage::Storage;

const SERVER: &str = "server";

#[derive(Clone, PartialEq, Eq)]
pub struct Access {
    pub server: String,
    /// Empty if there is none.
    pub token: String,
    /// The token is kept beyond the tab.
    pub remember: bool,
}

/// The servers that this site's security policy allows, the default first.
pub fn servers() -> Vec<String> {
    let tag = document()
        .query_selector("meta[name=sweepcheck-servers]")
        .ok()
        .flatten();
    let listed = tag
        .and_then(|tag| tag.get_attribute("content"))
        .unwrap_or_default();
    listed.split_whitespace().map(str::to_owned).collect()
}

impl Access {
    pub fn load() -> Self {
        let servers = servers();
        let chosen = Storage::Lasting
            .get(SERVER)
            .filter(|server| servers.contains(server));
        Self::of(chosen.or(servers.into_iter().next()).unwrap_or_default())
    }

    /// A server, with the token that was given for it.
    pub fn of(server: String) -> Self {
        let key = token_key(&server);
        let kept = Storage::Lasting.get(&key);
        Self {
            server,
            remember: kept.is_some(),
            token: kept.or(Storage::Tab.get(&key)).unwrap_or_default(),
        }
    }

    pub fn save(&self) -> Result<(), &'static str> {
        let key = token_key(&self.server);
        Storage::Tab.remove(&key);
        Storage::Lasting.remove(&key);
        if !self.token.is_empty() {
            let storage = if self.remember {
                Storage::Lasting
            } else {
                Storage::Tab
            };
            storage.set(&key, &self.token)?;
        }
        Storage::Lasting.set(SERVER, &self.server)
    }
}

fn token_key(server: &str) -> String {
    format!("token:{server}")
}
