//! Writes fixed files to the work tree.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sweepcheck_core::FixedFile;
use tempfile::NamedTempFile;

/// Changes no file unless every one is as it was reviewed, and replaces each in one step.
pub fn write(root: &Path, files: &[FixedFile]) -> Result<()> {
    let mut staged = Vec::new();
    for FixedFile {
        path,
        before,
        after,
        ..
    } in files
    {
        staged.push((
            path,
            stage(root, path, before, after).with_context(|| format!("cannot fix {path}"))?,
        ));
    }
    for (path, file) in staged {
        file.persist(root.join(path))
            .with_context(|| format!("cannot replace {path}"))?;
    }
    Ok(())
}

/// The same for one file.
pub fn replace(root: &Path, path: &str, before: &str, after: &str) -> Result<()> {
    let file = stage(root, path, before, after).with_context(|| format!("cannot fix {path}"))?;
    file.persist(root.join(path))
        .with_context(|| format!("cannot replace {path}"))?;
    Ok(())
}

fn stage(root: &Path, path: &str, before: &str, after: &str) -> Result<NamedTempFile> {
    let path = root.canonicalize()?.join(path);
    ensure!(path.canonicalize()? == path, "a symbolic link leads to it");
    let on_disk = fs::read_to_string(&path)?;
    let is_exact = on_disk == before;
    ensure!(
        is_exact || on_disk.replace("\r\n", "\n") == before,
        "the work tree's copy is not the one reviewed; `--patch` prints the fixes"
    );
    // Where git converts a checkout's line endings, the file keeps those that it has.
    let is_converted = !is_exact
        && on_disk
            .split('\n')
            .next()
            .is_some_and(|line| line.ends_with('\r'));
    let text = if is_converted {
        after.replace('\n', "\r\n")
    } else {
        after.to_owned()
    };
    let mut staged = NamedTempFile::new_in(path.parent().unwrap_or(root))?;
    staged.write_all(text.as_bytes())?;
    staged
        .as_file()
        .set_permissions(fs::metadata(&path)?.permissions())?;
    staged.as_file().sync_all()?;
    Ok(staged)
}
