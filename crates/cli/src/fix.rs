//! Writes fixed files to the work tree.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sweepcheck_core::FixedFile;
use tempfile::NamedTempFile;

use crate::stdio;

/// Changes no file unless every one is as it was reviewed, and replaces each in one step.
pub fn write(root: &Path, files: &[FixedFile]) -> Result<()> {
    let root = root.canonicalize()?;
    let staged =
        files.iter().map(|file| stage(&root, file).with_context(|| format!("cannot fix {}", file.path)));
    for (file, staged) in files.iter().zip(staged.collect::<Result<Vec<_>>>()?) {
        staged.persist(root.join(&file.path)).with_context(|| format!("cannot replace {}", file.path))?;
        stdio::tell("fixed", &file.path);
    }
    Ok(())
}

fn stage(root: &Path, file: &FixedFile) -> Result<NamedTempFile> {
    let path = root.join(&file.path);
    ensure!(path.canonicalize()? == path, "a symbolic link leads to it");
    ensure!(
        fs::read(&path)? == file.before.as_bytes(),
        "the work tree's copy is not the one reviewed; `--patch` prints the fixes"
    );
    let mut staged = NamedTempFile::new_in(path.parent().unwrap_or(root))?;
    staged.write_all(file.after.as_bytes())?;
    staged.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
    staged.as_file().sync_all()?;
    Ok(staged)
}
