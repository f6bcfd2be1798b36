//! Which revision of an engine's source an image holds.

use crate::project::Image;
use crate::store::{Remote, Store};
use crate::upstream::Engine;
use crate::words;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Version {
    pub engine: Engine,
    /// A tag or a commit.
    pub revision: String,
    /// False if the image is only near that revision, as a nightly that is named for the last release is.
    pub exact: bool,
}

/// What a tag may add to a release's name: a toolkit, a GPU, an architecture or a system.
const PLATFORMS: [&str; 12] = [
    "cu", "cuda", "rocm", "mi", "b", "gb", "amd", "arm", "aarch", "x86_", "ubuntu", "runtime",
];

impl Version {
    /// `None` unless it is the engine's own image, and its tag names a release or a commit.
    pub fn of_image(reference: &str) -> Option<Self> {
        let image = Image::parse(reference);
        let (engine, (revision, exact)) = match image.repository.as_str() {
            "vllm/vllm-openai" | "vllm/vllm-openai-rocm" => (Engine::Vllm, of_tag(image.tag)?),
            "lmsysorg/sglang" | "lmsysorg/sglang-rocm" => (Engine::Sglang, of_tag(image.tag)?),
            "rocm/atom" => (Engine::Atom, of_atom_tag(image.tag)?),
            _ => return None,
        };
        Some(Self {
            engine,
            revision,
            exact,
        })
    }

    /// The release after this one. A nightly between the two may have the options of either.
    pub fn next(&self) -> Option<Self> {
        let [major, minor, patch] = numbers(self.revision.strip_prefix('v')?)?;
        let revision = match self.engine {
            Engine::Vllm => format!("v{major}.{}.0", minor.checked_add(1)?),
            _ => format!("v{major}.{minor}.{}", patch.checked_add(1)?),
        };
        Some(Self {
            revision,
            ..self.clone()
        })
    }

    pub(super) fn remote<'a>(&'a self, store: &'a Store) -> Remote<'a> {
        let repository = match self.engine {
            Engine::Vllm => "vllm-project/vllm",
            Engine::Atom => "ROCm/ATOM",
            _ => super::SGLANG,
        };
        Remote::new(store, repository, &self.revision)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let engine = match self.engine {
            Engine::Vllm => "vLLM",
            Engine::Atom => "ATOM",
            _ => "SGLang",
        };
        write!(f, "{engine} {}", words::short(&self.revision))
    }
}

fn of_tag(tag: &str) -> Option<(String, bool)> {
    let parts: Vec<&str> = tag.split('-').collect();
    let (first, rest) = parts.split_first()?;
    if first.strip_prefix('v').and_then(numbers).is_some() {
        let is_release = rest.iter().all(|part| is_platform(part));
        let is_nightly = rest.iter().all(|part| is_platform(part) || is_date(part));
        return if is_nightly {
            Some(((*first).to_owned(), is_release))
        } else {
            None
        };
    }
    let (last, before) = parts.split_last()?;
    if !before.contains(&"nightly") || !last.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    match last.len() {
        40 => Some(((*last).to_owned(), true)),
        8 if before.last().is_some_and(|part| is_date(part)) => Some(((*last).to_owned(), true)),
        // These are built by hand, and may carry more than the commit.
        7 => Some(((*last).to_owned(), false)),
        _ => None,
    }
}

/// ATOM's images bundle it with other packages, and are rebuilt under one version.
fn of_atom_tag(tag: &str) -> Option<(String, bool)> {
    let [major, minor, patch] = tag
        .split('_')
        .find_map(|part| numbers(part.strip_prefix("atom")?))?;
    Some((format!("v{major}.{minor}.{patch}"), false))
}

/// Of `1.2.3`, `1.2.3.post1` or `1.2.3rc1`.
fn numbers(version: &str) -> Option<[u32; 3]> {
    let mut parts = version.split(['.', 'r']).map(|part| part.parse().ok());
    Some([parts.next()??, parts.next()??, parts.next()??])
}

fn is_platform(part: &str) -> bool {
    let is_number = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || ".x".contains(c));
    PLATFORMS
        .iter()
        .any(|start| part.strip_prefix(start).is_some_and(is_number))
}

fn is_date(part: &str) -> bool {
    part.len() == 8 && part.starts_with("20") && part.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn a_tag_names_a_release_a_commit_or_nothing() {
        let commit = "0123456789".repeat(4);
        for (image, expected) in [
            (
                "vllm/vllm-openai:v0.20.1-ubuntu2404",
                Some(("v0.20.1", true)),
            ),
            (
                "lmsysorg/sglang:v0.5.8.post1-cu130-amd64@sha256:ab",
                Some(("v0.5.8.post1", true)),
            ),
            (
                "lmsysorg/sglang-rocm:v0.5.16-rocm720-mi35x-20260728",
                Some(("v0.5.16", false)),
            ),
            (
                "lmsysorg/sglang:nightly-dev-cu13-20260528-0abe6a85",
                Some(("0abe6a85", true)),
            ),
            (
                &format!("vllm/vllm-openai:cu134-nightly-{commit}"),
                Some((&commit, true)),
            ),
            (
                "vllm/vllm-openai:nightly-dev-arm64-cu13.0.1-426e59f",
                Some(("426e59f", false)),
            ),
            (
                "rocm/atom:rocm7.2.4_py3.12_atom0.1.3",
                Some(("v0.1.3", false)),
            ),
            ("lmsysorg/sglang:nightly-dev-20260528", None),
            ("vllm/vllm-openai:v0.20.0-heron", None),
            ("vllm/vllm-openai:heron-7a67223", None),
            ("fork/vllm-openai:v0.20.1", None),
        ] {
            let version = Version::of_image(image);
            assert_eq!(
                version
                    .as_ref()
                    .map(|version| (&*version.revision, version.exact)),
                expected,
                "{image}"
            );
        }
    }
}
