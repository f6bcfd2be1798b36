//! `cargo xtask`: builds, serves, tests and measures sweepcheck, and gets the tools that takes.

mod bench;
mod fuzz;
mod process;
mod serve;
mod site;
mod test;
mod tools;
mod wasm;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser};

use crate::wasm::Profile;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Build the page and serve it on 127.0.0.1
    Serve {
        /// 0 takes any free port
        #[arg(long, default_value_t = 8080)]
        port: u16,
        /// Do not optimise: fast to build, and too slow for a real PR
        #[arg(long)]
        debug: bool,
        /// The default
        #[arg(long, hide = true, conflicts_with = "debug")]
        release: bool,
        #[command(flatten)]
        api: Api,
    },
    /// Write the static site to OUT/site and the JavaScript package to OUT/package
    Dist {
        /// [default: dist, at the top of the repository]
        #[arg(long)]
        out: Option<PathBuf>,
        /// Do not optimise: fast to build, and too slow for a real PR
        #[arg(long)]
        debug: bool,
        #[command(flatten)]
        api: Api,
    },
    /// Run every check, or the parts named
    Test { parts: Vec<test::Part> },
    /// Fuzz one of the readers; needs a C++ compiler
    Fuzz {
        #[arg(value_parser = ["diff", "yaml", "yaml-alone", "shell", "signoff"])]
        reader: String,
        #[arg(long, default_value_t = 300)]
        seconds: u32,
    },
    /// Measure speed and size
    #[command(subcommand)]
    Bench(bench::Bench),
}

#[derive(Args)]
struct Api {
    /// Another GitHub API server, which the page then allows and starts with
    #[arg(long = "api", value_name = "URL")]
    url: Option<String>,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Serve {
            port, debug, api, ..
        } => serve::serve(&site::site(Profile::of(debug), api.url.as_deref())?, port),
        Task::Dist { out, debug, api } => {
            let out = out.unwrap_or_else(|| process::root().join("dist"));
            let profile = Profile::of(debug);
            site::write(&site::site(profile, api.url.as_deref())?, &out.join("site"))?;
            site::write(&site::package(profile)?, &out.join("package"))?;
            eprintln!("Wrote the site and the package to {}", out.display());
            Ok(())
        }
        Task::Test { parts } => test::run(&parts),
        Task::Fuzz { reader, seconds } => fuzz::fuzz(&reader, seconds),
        Task::Bench(bench) => bench.run(),
    }
}
