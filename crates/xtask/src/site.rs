//! Gathers the files of the static site and of the JavaScript package.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::process::root;
use crate::wasm::{self, Profile};

/// Contents by relative path.
pub type Files = BTreeMap<String, Vec<u8>>;

const GITHUB_API: &str = "https://api.github.com";
/// Each is a diff in `web/examples` over the fixture repository of the same name.
const EXAMPLES: [&str; 2] = ["launchers", "recipes"];

pub fn site(profile: Profile, api: Option<&str>) -> Result<Files> {
    let shell = shell(&fs::read_to_string(root().join("index.html"))?, api)?;
    let mut files = folder(&root().join("web/static"))?;
    files.insert("index.html".into(), shell.into());
    files.insert(
        "style.css".into(),
        folder(&root().join("web/styles"))?
            .into_values()
            .flatten()
            .collect(),
    );
    for name in EXAMPLES {
        files.insert(
            format!("examples/{name}.json"),
            example(name)?.to_string().into(),
        );
    }
    let bindings = wasm::build(profile)?;
    for name in ["page.js", "page_bg.wasm"] {
        files.insert(name.into(), read(&bindings.join(name))?);
    }
    Ok(files)
}

pub fn package(profile: Profile) -> Result<Files> {
    let mut files = folder(&root().join("crates/wasm/js"))?;
    // As text, since the order of its export conditions matters.
    let manifest =
        str::from_utf8(&files["package.json"])?.replace("0.0.0", env!("CARGO_PKG_VERSION"));
    files.insert("package.json".into(), manifest.into());
    files.insert("LICENSE".into(), read(&root().join("LICENSE"))?);
    files.insert(
        "README.md".into(),
        read(&root().join("docs/javascript.md"))?,
    );
    let bindings = wasm::build(profile)?;
    for name in ["core.js", "core_bg.wasm"] {
        files.insert(name.into(), read(&bindings.join(name))?);
    }
    Ok(files)
}

pub fn write(files: &Files, out: &Path) -> Result<()> {
    for (name, contents) in files {
        let path = out.join(name);
        fs::create_dir_all(path.parent().unwrap_or(out))
            .and_then(|()| fs::write(&path, contents))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// `index.html`, with another API server allowed by its policy and listed first among its servers.
fn shell(html: &str, api: Option<&str>) -> Result<String> {
    let Some(api) = api.map(|api| api.trim_end_matches('/')) else {
        return Ok(html.to_owned());
    };
    let plain = api
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || ":/.-_".contains(letter));
    ensure!(
        plain && (api.starts_with("https://") || api.starts_with("http://")),
        "--api takes a URL such as https://github.example/api/v3, not `{api}`"
    );
    let origin = api.split('/').take(3).collect::<Vec<_>>().join("/");
    Ok(html
        .replace(
            "connect-src 'self'",
            &format!("connect-src 'self' {origin}"),
        )
        .replace(
            &format!("content=\"{GITHUB_API}\""),
            &format!("content=\"{api} {GITHUB_API}\""),
        ))
}

fn example(name: &str) -> Result<Value> {
    let files = folder(&root().join("tests/fixtures").join(name))?.into_iter();
    let files = files.map(|(path, bytes)| Ok((path, String::from_utf8(bytes)?.into())));
    let diff = String::from_utf8(read(&root().join(format!("web/examples/{name}.diff")))?)?;
    Ok(json!({ "diff": diff, "files": files.collect::<Result<serde_json::Map<_, _>>>()? }))
}

fn folder(path: &Path) -> Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(path).with_context(|| format!("cannot list {}", path.display()))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() {
            let inside = folder(&entry.path())?.into_iter();
            files.extend(inside.map(|(rest, contents)| (format!("{name}/{rest}"), contents)));
        } else {
            files.insert(name, read(&entry.path())?);
        }
    }
    Ok(files)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HTML: &str = include_str!("../../../index.html");

    #[test]
    fn another_server_is_allowed_by_origin_and_listed_first() {
        let html = shell(HTML, Some("https://github.example/api/v3/")).unwrap();
        assert!(html.contains("connect-src 'self' https://github.example https://api.github.com"));
        assert!(html.contains(r#"content="https://github.example/api/v3 https://api.github.com""#));
    }

    #[test]
    fn a_server_cannot_add_to_the_policy() {
        let refusal = shell(HTML, Some("https://github.example; script-src *")).unwrap_err();
        assert!(refusal.to_string().starts_with("--api takes a URL"));
    }
}
