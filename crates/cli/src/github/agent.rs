//! The one HTTP agent, with the environment's proxy and certificate roots.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

/// Requests under way at once; GitHub's secondary limit is a hundred.
pub const CONNECTIONS: usize = 8;
/// In the order in which the agent looks at them.
const PROXY_VARIABLES: [&str; 6] = [
    "ALL_PROXY",
    "all_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
];
const ROOT_VARIABLES: [&str; 2] = ["SSL_CERT_FILE", "SSL_CERT_DIR"];

/// Built on first use, so that a local review pays nothing for it. It follows no redirect, since
/// the client decides who gets the token.
pub fn agent() -> Result<&'static Agent> {
    static AGENT: LazyLock<Result<Agent, String>> = LazyLock::new(build);
    AGENT.as_ref().map_err(|why| anyhow!("{why}"))
}

fn build() -> Result<Agent, String> {
    check_proxy()?;
    // The only failure is that one is installed already.
    #[allow(
        deprecated,
        reason = "the provider with post-quantum key exchange is a large C library"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let config = Agent::config_builder()
        .user_agent(concat!("sweepcheck/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(roots()?).build())
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections_per_host(CONNECTIONS);
    Ok(config.build().into())
}

fn first_set<'a>(names: &[&'a str]) -> Option<&'a str> {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    names.iter().copied().find(is_set)
}

/// The agent would pass over an address that it cannot use, and connect directly.
fn check_proxy() -> Result<(), String> {
    let is_usable = |name| std::env::var(name).is_ok_and(|address| Proxy::new(&address).is_ok());
    match first_set(&PROXY_VARIABLES) {
        // The address is not quoted, as it may hold a password.
        Some(name) if !is_usable(name) => Err(format!(
            "`{name}` is not the address of an HTTP or SOCKS proxy"
        )),
        _ => Ok(()),
    }
}

/// Those that a variable names, or else the system's. Mozilla's serve a system that has none.
fn roots() -> Result<RootCerts, String> {
    let found = rustls_native_certs::load_native_certs();
    if !found.certs.is_empty() {
        let certificates = found.certs.iter();
        return Ok(certificates
            .map(|der| Certificate::from_der(der).to_owned())
            .into());
    }
    match first_set(&ROOT_VARIABLES) {
        Some(name) => Err(format!("no certificate could be read from `{name}`")),
        None => Ok(RootCerts::WebPki),
    }
}
