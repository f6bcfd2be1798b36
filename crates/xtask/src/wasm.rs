//! Compiles the page and the package to wasm, and writes their JavaScript bindings.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::process::{run, target};
use crate::tools::{WASM, wasm_cargo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Debug,
    Shipped,
}

impl Profile {
    pub fn of(debug: bool) -> Self {
        if debug { Self::Debug } else { Self::Shipped }
    }
}

/// Gives the folder with `page.js`, `core.js`, and the `_bg.wasm` and `.d.ts` of each.
pub fn build(profile: Profile) -> Result<PathBuf> {
    let (name, folder) = match profile {
        Profile::Debug => ("dev", "debug"),
        Profile::Shipped => ("wasm", "wasm"),
    };
    let packages = "--package sweepcheck-web --package sweepcheck-wasm";
    run(&mut wasm_cargo(&format!(
        "build --target {WASM} --profile {name} {packages}"
    ))?)?;
    let bindings = target().join("bindings").join(folder);
    for (module, name) in [
        ("sweepcheck-web.wasm", "page"),
        ("sweepcheck-package.wasm", "core"),
    ] {
        bind(
            &target().join(WASM).join(folder).join(module),
            name,
            profile,
            &bindings,
        )?;
    }
    Ok(bindings)
}

fn bind(module: &Path, name: &str, profile: Profile, out: &Path) -> Result<()> {
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let finished = out.join(format!("{name}.finished"));
    if modified(&finished) > modified(module) {
        return Ok(());
    }
    Bindgen::new()
        .input_path(module)
        .out_name(name)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .demangle(false)
        .remove_name_section(profile == Profile::Shipped)
        .remove_producers_section(true)
        .generate(out)?;
    Ok(fs::write(finished, "")?)
}
