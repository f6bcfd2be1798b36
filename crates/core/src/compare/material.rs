//! Whether an edit can matter to a job at all.

use super::statements::Statements;
use crate::change::{ChangedFile, FileStatus};
use crate::project::paths::{is_script, is_yaml};
use crate::store::Snapshot;

/// Whether a changed file differs in more than its place, comments and blank lines.
pub(super) fn is_material(file: &ChangedFile, base: &Snapshot, head: &Snapshot) -> bool {
    let path = &file.path;
    if is_yaml(path)
        && let (Some(old), Some(new)) = (base.yaml_root(file.base_path()), head.yaml_root(path))
    {
        return old != new;
    }
    if !is_script(path) {
        return base.text(file.base_path()) != head.text(path);
    }
    // A script that moves must find its library by another path.
    let counts =
        |statement: &&str| file.status != FileStatus::Renamed || !statement.starts_with("source ");
    let old = Statements::of(base, file.base_path());
    let new = Statements::of(head, path);
    old.all().filter(counts).ne(new.all().filter(counts))
}
