//! Asks container registries, anonymously, whether they have an image.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use sweepcheck_core::workspace::{Need, Supply};
use ureq::http::Response;

use crate::github::agent;

/// An image's name comes from the change, so only these are asked: the name, the registry's
/// address, and where it hands out tokens.
const KNOWN: [(&str, &str, &str); 5] = [
    (
        "docker.io",
        "https://registry-1.docker.io",
        "https://auth.docker.io",
    ),
    ("ghcr.io", "https://ghcr.io", "https://ghcr.io"),
    ("nvcr.io", "https://nvcr.io", "https://nvcr.io"),
    (
        "public.ecr.aws",
        "https://public.ecr.aws",
        "https://public.ecr.aws",
    ),
    ("quay.io", "https://quay.io", "https://quay.io"),
];
const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json";
const TIMEOUT: Duration = Duration::from_secs(10);
const AT_ONCE: usize = 8;

pub struct Registries {
    /// The user's own address, which is asked in place of every known registry.
    mirror: Option<String>,
}

impl Registries {
    pub fn new() -> Self {
        let mirror = std::env::var("SWEEPCHECK_REGISTRY_MIRROR")
            .ok()
            .filter(|address| !address.is_empty());
        Self {
            mirror: mirror.map(|address| address.trim_end_matches('/').to_owned()),
        }
    }

    pub fn answer(&self, needs: &[Need]) -> Vec<Supply> {
        let answer = |need| {
            self.look_up(need)
                .unwrap_or_else(|error| Supply::Unavailable(format!("{error:#}")))
        };
        let mut supplies = Vec::new();
        for batch in needs.chunks(AT_ONCE) {
            std::thread::scope(|scope| {
                let asked: Vec<_> = batch
                    .iter()
                    .map(|need| scope.spawn(move || answer(need)))
                    .collect();
                supplies.extend(asked.into_iter().flat_map(|thread| thread.join()));
            });
        }
        supplies
    }

    fn look_up(&self, need: &Need) -> Result<Supply> {
        let Need::Image {
            registry,
            name,
            reference,
            ..
        } = need
        else {
            bail!("it is not an image")
        };
        let known = KNOWN.iter().find(|(own, ..)| own == registry);
        let (_, address, issuer) = known
            .with_context(|| format!("`{registry}` is not a registry that sweepcheck asks"))?;
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-:".contains(c))
        };
        ensure!(
            name.split('/').all(is_plain) && is_plain(reference),
            "`{name}:{reference}` is not an image's name"
        );
        let url = format!(
            "{}/v2/{name}/manifests/{reference}",
            self.mirror.as_deref().unwrap_or(address)
        );
        let unreachable = || format!("{registry} could not be asked");
        let mut response = head(&url, None).with_context(unreachable)?;
        if response.status() == 401 {
            let token = token(&response, self.mirror.as_deref().unwrap_or(issuer), name)
                .with_context(unreachable)?;
            response = head(&url, Some(&token)).with_context(unreachable)?;
        }
        match response.status().as_u16() {
            200 => Ok(Supply::Present),
            404 => Ok(Supply::Absent),
            status => bail!("{registry} answered {status}"),
        }
    }
}

fn head(url: &str, token: Option<&str>) -> Result<Response<ureq::Body>> {
    let mut request = agent()?.head(url).header("accept", MANIFESTS);
    if let Some(token) = token {
        request = request.header("authorization", format!("Bearer {token}"));
    }
    Ok(request
        .config()
        .timeout_global(Some(TIMEOUT))
        .build()
        .call()?)
}

/// A token to pull the image, from where the challenge says, if that is at `issuer`.
fn token(challenge: &Response<ureq::Body>, issuer: &str, name: &str) -> Result<String> {
    let challenge = challenge
        .headers()
        .get("www-authenticate")
        .context("it wants a login")?
        .to_str()?;
    let parameter = |name: &str| {
        challenge
            .split_once(&format!("{name}=\""))?
            .1
            .split('"')
            .next()
    };
    let realm = parameter("realm").filter(|realm| realm.starts_with(&format!("{issuer}/")));
    let mut request = agent()?
        .get(realm.context("it sends us elsewhere for a token")?)
        .query("scope", format!("repository:{name}:pull"));
    if let Some(service) = parameter("service") {
        request = request.query("service", service);
    }
    let mut response = request
        .config()
        .timeout_global(Some(TIMEOUT))
        .build()
        .call()?;
    ensure!(
        response.status() == 200,
        "it gives no anonymous token ({})",
        response.status().as_u16()
    );
    let grant: serde_json::Value = serde_json::from_slice(&response.body_mut().read_to_vec()?)?;
    Ok(grant["token"]
        .as_str()
        .or(grant["access_token"].as_str())
        .context("its answer has no token")?
        .to_owned())
}
