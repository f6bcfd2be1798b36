//! Reuse of a script's run wherever it would go the same way: for another row, or in another
//! revision. A run depends on nothing but its start and the answers that the machine gave it.

use std::hash::Hash;
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sweepcheck_shell::{PathKind, Start, Text};

use super::disk::Disk;
use super::inherited::Inherited;
use super::machine::Machine;
use super::mount::Mount;
use crate::store::{Entry, Pool};

/// The questions that a run asked of its machine, and their answers. Paths are the repository's.
#[derive(Default)]
pub(super) struct Reads {
    pub values: Vec<(Box<str>, Option<Text>)>,
    pub presences: Vec<(Box<str>, bool)>,
    pub kinds: FxHashMap<String, Option<PathKind>>,
    pub folders: Vec<(String, Vec<String>)>,
    /// In the order in which they were read.
    pub files: Vec<(String, Option<Entry>)>,
}

impl Reads {
    /// The repository's files that were sourced, run or read.
    pub fn loaded(&self) -> impl Iterator<Item = &String> {
        self.files.iter().map(|(path, _)| path)
    }

    fn hold_in(&self, disk: Disk, inherited: &Inherited) -> bool {
        let same_file =
            |(path, file): &(String, Option<Entry>)| disk.whole_file(path) == file.as_ref();
        let same_value = |(name, value): &(Box<str>, Option<Text>)| inherited.get(name) == *value;
        let same_presence = |(name, present): &(Box<str>, bool)| inherited.has(name) == *present;
        let same_kind = |(path, kind): (&String, &Option<PathKind>)| disk.kind(path) == *kind;
        let same_names = |(folder, names): &(String, Vec<String>)| disk.names(folder) == *names;
        // What tells rows apart tends to be read late.
        self.values.iter().rev().all(same_value)
            && self.files.iter().all(same_file)
            && self.presences.iter().all(same_presence)
            && self.kinds.iter().all(same_kind)
            && self.folders.iter().all(same_names)
    }
}

/// What was made of a run, with all that it depends on.
pub(crate) struct Reusable<T> {
    made: T,
    pub(super) start: Start,
    pub(super) mount: Mount,
    pub(super) reads: Reads,
}

impl<T> Reusable<T> {
    /// `machine` has made the run, and nothing else.
    pub(super) fn new(made: T, machine: &Machine, start: &Start) -> Self {
        let mut reads = machine.reads.take();
        reads.values.shrink_to_fit();
        reads.presences.shrink_to_fit();
        Self {
            made,
            start: start.clone(),
            mount: machine.disk.mount.clone(),
            reads,
        }
    }
}

impl<T> Deref for Reusable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.made
    }
}

/// What `make` gives for the script at `path`, or gave before in the same [family](Pool).
pub(super) fn reuse<T: 'static>(
    machine: &Machine,
    path: &str,
    start: &Start,
    family: impl Hash,
    make: impl FnOnce() -> T,
) -> Rc<Reusable<T>> {
    reuse_if(machine, path, start, family, |_| true, make)
}

/// The same, for what depends on more than the run. `fits` says whether that is the same too.
pub(super) fn reuse_if<T: 'static>(
    machine: &Machine,
    path: &str,
    start: &Start,
    family: impl Hash,
    fits: impl Fn(&T) -> bool,
    make: impl FnOnce() -> T,
) -> Rc<Reusable<T>> {
    let Machine {
        disk, inherited, ..
    } = *machine;
    let runs = Pool::of(disk.snapshot, path);
    let is_the_same = |run: &Reusable<T>| {
        fits(run)
            && run.start == *start
            && run.mount == *disk.mount
            && run.reads.hold_in(disk, inherited)
    };
    if let Some(same) = runs
        .as_ref()
        .and_then(|runs| runs.find(&family, is_the_same))
    {
        return same;
    }
    let run = Rc::new(Reusable::new(make(), machine, start));
    if let Some(runs) = runs
        && !machine.incomplete.get()
    {
        runs.add(&family, &run);
    }
    run
}
