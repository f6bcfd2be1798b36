//! Every check that a change must pass.

use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::process::{command, root, run as execute, target};
use crate::tools;
use crate::wasm::{self, Profile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Part {
    /// rustfmt
    Format,
    /// clippy on every target of every crate, with warnings denied
    Clippy,
    /// The tests of every crate
    Rust,
    /// JavaScript lint and type check
    Js,
    /// The package and the page as they are shipped, and the page's size
    Shipped,
    /// Only the package, installed from its tarball, in a build that is quick to make
    Package,
    /// Only the page, in Chromium, in a build that is quick to make
    Browser,
}

const EVERY_CHECK: [Part; 5] = [
    Part::Format,
    Part::Clippy,
    Part::Rust,
    Part::Js,
    Part::Shipped,
];

/// A part that fails does not keep the others from running.
pub fn run(parts: &[Part]) -> Result<()> {
    let parts = if parts.is_empty() {
        &EVERY_CHECK
    } else {
        parts
    };
    // Any build gives the types of the bindings, so none is made for them alone.
    let typed_by = if parts.contains(&Part::Shipped) {
        Profile::Shipped
    } else {
        Profile::Debug
    };
    let mut failed = Vec::new();
    for part in parts {
        let name = format!("{part:?}").to_lowercase();
        eprintln!("==> {name}");
        if let Err(why) = part.run(typed_by) {
            eprintln!("error: {why:#}");
            failed.push(name);
        }
    }
    ensure!(
        failed.is_empty(),
        "some checks failed. To repeat them: cargo xtask test {}",
        failed.join(" ")
    );
    eprintln!("All checks passed");
    Ok(())
}

impl Part {
    fn run(self, typed_by: Profile) -> Result<()> {
        match self {
            Self::Format => {
                tools::cargo_component("fmt", "rustfmt")?;
                execute(&mut command("cargo", "fmt --all --check"))
            }
            Self::Clippy => {
                tools::cargo_component("clippy", "clippy")?;
                execute(&mut command(
                    "cargo",
                    "clippy --locked --workspace --all-targets -- -D warnings",
                ))
            }
            Self::Rust => execute(&mut command(
                "cargo",
                "test --locked --workspace --no-fail-fast",
            )),
            Self::Js => check_javascript(typed_by),
            Self::Package => node_tests(&["package"], Profile::Debug),
            Self::Browser => node_tests(&["browser"], Profile::Debug),
            Self::Shipped => node_tests(&["package", "browser", "shipped"], Profile::Shipped),
        }
    }
}

fn check_javascript(typed_by: Profile) -> Result<()> {
    tools::node()?;
    let bindings = wasm::build(typed_by)?;
    // tests/tsconfig.json names this place, so it does not follow CARGO_TARGET_DIR.
    let types = root().join("target/bindings/types");
    fs::create_dir_all(&types)?;
    for name in ["core.d.ts", "page.d.ts"] {
        fs::copy(bindings.join(name), types.join(name))?;
    }
    execute(command("npm", "run --silent check").current_dir(root().join("tests")))
}

fn node_tests(folders: &[&str], profile: Profile) -> Result<()> {
    let mut node = node_with_browser("--test --test-concurrency=1 --test-reporter=spec", profile)?;
    for folder in folders {
        for entry in fs::read_dir(root().join("tests").join(folder))? {
            let path = entry?.path();
            if path.to_string_lossy().ends_with(".test.js") {
                node.arg(path);
            }
        }
    }
    execute(&mut node)
}

/// `node`, told where to find the browser and the programs that scripts under `tests/` start.
pub fn node_with_browser(words: &str, profile: Profile) -> Result<Command> {
    tools::node()?;
    // With a test among the targets, features are those of `cargo test`, whose build is reused.
    execute(&mut command(
        "cargo",
        "build --workspace --bin sweepcheck --bin standin --test check",
    ))?;
    wasm::build(profile)?;
    let mut node = command("node", words);
    node.env("CHROMIUM", tools::chromium()?)
        .env("SWEEPCHECK_PROFILE", format!("{profile:?}"));
    node.env("SWEEPCHECK_PROGRAMS", target().join("debug"))
        .env("SWEEPCHECK_XTASK", env::current_exe()?);
    Ok(node)
}
