//! The cache of other repositories' files, on disk. A review never fails for it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;
use sweepcheck_github::Cache;

use crate::github::Http;

fn folder() -> Option<PathBuf> {
    let named = std::env::var_os("SWEEPCHECK_CACHE")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    Some(
        named
            .or_else(|| Some(dirs::cache_dir()?.join("sweepcheck")))?
            .join("files-1"),
    )
}

impl Cache for Http {
    async fn recall(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(folder()?.join(name)).ok()
    }

    async fn keep(&self, name: &str, entry: Vec<u8>) {
        if let Some(folder) = folder() {
            // What cannot be kept is fetched again next time.
            let _ = write(&folder, name, &entry, Self::ENTRIES);
        }
    }
}

fn write(folder: &Path, name: &str, entry: &[u8], most: usize) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let files = fs::read_dir(folder)?.flatten().map(|file| {
        (
            file.metadata().and_then(|own| own.modified()).ok(),
            file.path(),
        )
    });
    for (_, oldest) in files.sorted().rev().skip(most - 1) {
        fs::remove_file(oldest)?;
    }
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(entry)?;
    file.persist(folder.join(name))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_folder_holds_no_more_than_its_bound() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a", "b", "c", "d"] {
            super::write(folder.path(), name, b"x", 2).unwrap();
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        assert!(folder.path().join("d").exists());
    }
}
