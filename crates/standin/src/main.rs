//! Serves a git directory as GitHub would, on a free loopback port, until it is killed.

use std::path::Path;

use anyhow::{Context, Result};
use sweepcheck_standin::Standin;

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let directory = args.next().context("usage: standin GIT_DIR [SCENE_JSON]")?;
    let scene = serde_json::from_str(args.next().as_deref().unwrap_or("{}"))
        .context("the scene is not JSON")?;
    let standin = Standin::start(Path::new(&directory), scene)?;
    println!("{}", standin.url());
    loop {
        std::thread::park();
    }
}
