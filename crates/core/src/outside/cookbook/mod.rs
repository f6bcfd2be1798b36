//! A server's settings beside those that its engine's cookbook gives for the model and hardware.

mod mentions;
mod names;
mod sglang;
mod spelling;
mod table;
mod vllm;

pub(crate) use names::is_family;
pub(crate) use table::Published;
pub use table::{Agreement, CookbookSetting, CookbookTable};

use crate::Role;
use crate::project::Config;
use crate::store::Store;
use crate::upstream::Engine;

/// What the engine's cookbook publishes for this server of the key.
pub(crate) fn published(
    store: &Store,
    engine: Engine,
    config: &Config,
    server: &Role,
) -> Result<Published, String> {
    match engine {
        Engine::Vllm => vllm::published(store, config, server),
        Engine::Sglang => sglang::published(store, config),
        _ => Err("only the cookbooks of vLLM and SGLang are read".to_owned()),
    }
}

/// Servers of one key for which this is equal are compared with the same command.
pub(crate) fn strategy(engine: Engine, config: &Config, server: &Role) -> String {
    if engine == Engine::Vllm {
        vllm::strategy(config, server)
    } else {
        String::new()
    }
}
