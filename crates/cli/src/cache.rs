//! What is kept on disk between runs. A review never fails for it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;
use sweepcheck_github::Cache;

use crate::github::Http;

const FILES: &str = "files-1";
const FILES_BYTES: u64 = 256 << 20;

/// One part of the cache.
pub fn folder(name: &str) -> Option<PathBuf> {
    let named = std::env::var_os("SWEEPCHECK_CACHE")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    let root = named.or_else(|| Some(dirs::cache_dir()?.join("sweepcheck")))?;
    Some(root.join(name))
}

/// Another process sees the entry whole or not at all, and no other user can read it.
pub fn write(folder: &Path, name: &str, entry: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(entry)?;
    file.persist(folder.join(name))?;
    Ok(())
}

impl Cache for Http {
    const ENTRIES: usize = 4096;

    async fn recall(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(folder(FILES)?.join(name)).ok()
    }

    async fn keep(&self, name: &str, entry: Vec<u8>) {
        if let Some(folder) = folder(FILES) {
            // What cannot be kept is fetched again next time.
            let _ = write(&folder, name, &entry);
        }
    }

    async fn trim(&self) {
        if let Some(folder) = folder(FILES) {
            // It is tried again after the next batch.
            let _ = drop_oldest(&folder, Self::ENTRIES, FILES_BYTES);
        }
    }
}

fn drop_oldest(folder: &Path, most_entries: usize, most_bytes: u64) -> io::Result<()> {
    let files = fs::read_dir(folder)?.flatten().filter_map(|file| {
        let facts = file.metadata().ok()?;
        Some((facts.modified().ok(), file.path(), facts.len()))
    });
    let mut bytes = 0;
    for (newer, (_, path, size)) in files.sorted().rev().enumerate() {
        bytes += size;
        if newer >= most_entries || bytes > most_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_folder_holds_no_more_than_its_bounds() {
        for (entries, bytes) in [(2, 100), (100, 5)] {
            let folder = tempfile::tempdir().unwrap();
            for name in ["a", "b", "c", "d"] {
                super::write(folder.path(), name, b"xy").unwrap();
            }
            super::drop_oldest(folder.path(), entries, bytes).unwrap();
            assert_eq!(folder.path().read_dir().unwrap().count(), 2);
            assert!(folder.path().join("d").exists());
        }
    }
}
