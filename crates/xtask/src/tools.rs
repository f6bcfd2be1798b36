//! Finds the tools that a task needs, installs those that it can, and names the rest.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};

use crate::process::{command, on_path, output, root, run};

pub const WASM: &str = "wasm32-unknown-unknown";
/// The compiler to take from conda-forge where rustup cannot add the wasm target.
const CONDA_RUST: &str = "1.96.0";
/// Without a route to its server, rustup waits for ever instead of failing.
const RUSTUP_PATIENCE: Duration = Duration::from_secs(45);
const OLDEST_NODE: u32 = 20;

/// A `cargo` that can build for wasm.
pub fn wasm_cargo(words: &str) -> Result<Command> {
    if has_wasm(Path::new("rustc")) {
        return Ok(command("cargo", words));
    }
    let prefix = cache()?.join("rust");
    let bin = prefix.join("bin");
    if !has_wasm(&bin.join("rustc")) {
        if rustup(&format!("target add {WASM}")) && has_wasm(Path::new("rustc")) {
            return Ok(command("cargo", words));
        }
        ensure!(
            on_path("micromamba").is_some(),
            "Rust's wasm target is missing. Run `rustup target add {WASM}`, or install micromamba, \
             with which this command fetches a compiler that has it"
        );
        eprintln!(
            "Installing Rust {CONDA_RUST} with the wasm target in {}",
            prefix.display()
        );
        let create = format!(
            "create -y -q -c conda-forge rust={CONDA_RUST} rust-std-{WASM}={CONDA_RUST} -p"
        );
        run(command("micromamba", &create).arg(&prefix))?;
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let mut cargo = command(bin.join("cargo"), words);
    cargo.env(
        "PATH",
        env::join_paths(std::iter::once(bin).chain(env::split_paths(&path)))?,
    );
    // rustup points these at its own compiler's libraries.
    cargo
        .env_remove("LD_LIBRARY_PATH")
        .env_remove("DYLD_FALLBACK_LIBRARY_PATH")
        .env_remove("CARGO");
    Ok(cargo)
}

/// Makes sure that `cargo <subcommand>` exists.
pub fn cargo_component(subcommand: &str, component: &str) -> Result<()> {
    let present = || output(command("cargo", subcommand).arg("--version")).is_some();
    let add = format!("component add {component}");
    ensure!(
        present() || rustup(&add) && present(),
        "{component} is missing. Run `rustup {add}`"
    );
    Ok(())
}

/// Makes sure of Node.js and of the packages that `tests/package.json` names.
pub fn node() -> Result<()> {
    let version = output(&mut command(
        "node",
        "--print parseInt(process.versions.node)",
    ));
    ensure!(
        version.and_then(|major| major.parse::<u32>().ok()) >= Some(OLDEST_NODE),
        "Node.js {OLDEST_NODE} or later, with npm, is missing. Install it from https://nodejs.org"
    );
    let tests = root().join("tests");
    let modified = |path: &str| {
        fs::metadata(tests.join(path))
            .and_then(|file| file.modified())
            .ok()
    };
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        run(command("npm", "ci").current_dir(&tests))?;
    }
    Ok(())
}

/// The browser for tests: `$CHROMIUM`, or one that is installed. Root gets Debian's if there is none.
pub fn chromium() -> Result<PathBuf> {
    let find = || {
        let mac = PathBuf::from("/Applications/Google Chrome.app/Contents/MacOS/Google Chrome");
        env::var_os("CHROMIUM")
            .map(PathBuf::from)
            .or_else(|| {
                ["chromium", "chromium-browser", "google-chrome"]
                    .into_iter()
                    .find_map(on_path)
            })
            .or_else(|| mac.is_file().then_some(mac))
    };
    let is_root = || output(&mut command("id", "-u")).is_some_and(|id| id == "0");
    if find().is_none() && on_path("apt-get").is_some() && is_root() {
        eprintln!("Installing Chromium");
        for words in [
            "update -q",
            "install -q -y --no-install-recommends chromium fonts-liberation",
        ] {
            run(command("apt-get", words).env("DEBIAN_FRONTEND", "noninteractive"))?;
        }
    }
    find().context(
        "no browser found. Install Chromium (`sudo apt-get install chromium`) or Chrome, \
         or set CHROMIUM to the path of either",
    )
}

fn has_wasm(rustc: &Path) -> bool {
    let mut print = command(rustc, &format!("--print target-libdir --target {WASM}"));
    output(&mut print).is_some_and(|libraries| Path::new(&libraries).is_dir())
}

fn cache() -> Result<PathBuf> {
    match (
        env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()),
        env::home_dir(),
    ) {
        (Some(cache), _) => Ok(Path::new(&cache).join("sweepcheck")),
        (None, Some(home)) => Ok(home.join(".cache/sweepcheck")),
        (None, None) => bail!("there is no home folder to keep tools in. Set XDG_CACHE_HOME"),
    }
}

/// Whether `rustup <words>` succeeds in time.
fn rustup(words: &str) -> bool {
    let Ok(mut child) = command("rustup", words).stdin(Stdio::null()).spawn() else {
        return false;
    };
    eprintln!(
        "Trying `rustup {words}` for up to {} s",
        RUSTUP_PATIENCE.as_secs()
    );
    let started = Instant::now();
    while started.elapsed() < RUSTUP_PATIENCE {
        if let Ok(Some(status)) = child.try_wait() {
            return status.success();
        }
        thread::sleep(Duration::from_millis(200));
    }
    // Either call fails only if it has just ended by itself.
    let _ = child.kill();
    let _ = child.wait();
    false
}
