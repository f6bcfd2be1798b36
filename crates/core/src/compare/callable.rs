//! Whether a key's scripts can get to what an edit changes, judged by names alone.
//!
//! Most edits of a library are inside a few functions. Where no script of a key names one of them,
//! directly or through other functions, following more of its jobs could show no difference.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use sweepcheck_shell::path::{base_name, dir_name};

use super::statements::Statements;
use crate::expand::{self, Row};
use crate::project::Config;
use crate::project::paths::is_script;
use crate::resolve::launcher::{may_import, parsed};
use crate::resolve::{Revision, Status};
use crate::store::Snapshot;
use crate::words::is_in_name;

/// A script, cut into its functions and the code between them.
struct Outline(Vec<Part>);

struct Part {
    /// `None` for code that runs when the script is read.
    function: Option<Rc<str>>,
    statements: Vec<String>,
    words: FxHashSet<Box<str>>,
    /// The words that an expansion continues, as in `run_$KIND` and `${KIND}_setup`.
    starts: BTreeSet<Box<str>>,
    ends: BTreeSet<Box<str>>,
}

impl Outline {
    /// `None` if the script cannot be had whole, or does not parse.
    fn of(snapshot: &Snapshot, path: &str) -> Option<Rc<Self>> {
        let script = parsed(snapshot, path)?.ok()?;
        snapshot.parsed(path, |_, text| {
            let text = text.replace('\0', "");
            let mut parts = Vec::new();
            let mut at = 0;
            for definition in script.definitions() {
                let bytes = definition.bytes.clone();
                parts.push(Part::new(None, &text[at..bytes.start]));
                at = bytes.end;
                parts.push(Part::new(Some(&definition.name), &text[bytes]));
            }
            parts.push(Part::new(None, &text[at..]));
            parts.retain(|part| !part.statements.is_empty());
            Self(parts)
        })
    }

    /// The functions that are added, removed or edited. `None` if anything else differs too.
    fn edited_functions<'a>(&'a self, other: &'a Self) -> Option<HashSet<&'a str>> {
        let (own, others) = (self.functions(), other.functions());
        let names = own.keys().chain(others.keys()).copied();
        let edited: HashSet<&str> = names
            .filter(|name| own.get(name) != others.get(name))
            .collect();
        let rest = |outline: &'a Self| {
            let is_kept = |part: &&Part| {
                part.function
                    .as_ref()
                    .is_none_or(|name| !edited.contains(&**name))
            };
            outline
                .0
                .iter()
                .filter(is_kept)
                .flat_map(|part| &part.statements)
                .collect_vec()
        };
        (rest(self) == rest(other)).then_some(edited)
    }

    /// Each definition of each function.
    fn functions(&self) -> HashMap<&str, Vec<&[String]>> {
        self.0
            .iter()
            .filter_map(|part| Some((part.function.as_deref()?, &part.statements[..])))
            .into_group_map()
    }
}

impl Part {
    fn new(function: Option<&Rc<str>>, text: &str) -> Self {
        let mut part = Self {
            function: function.cloned(),
            statements: Statements::read(text).all().map(str::to_owned).collect(),
            words: FxHashSet::default(),
            starts: BTreeSet::new(),
            ends: BTreeSet::new(),
        };
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        code.for_each(|line| part.add_words(line));
        part
    }

    fn add_words(&mut self, line: &str) {
        let mut at = 0;
        for word in line
            .split(|c| !is_in_name(c))
            .filter(|word| !word.is_empty())
        {
            let start = at + line[at..].find(is_in_name).unwrap_or_default();
            at = start + word.len();
            let before = line[..start].trim_end_matches('"');
            let after = line[at..].trim_start_matches('"');
            let is_piece = word != "_";
            if is_piece && word.ends_with('_') && after.starts_with('$') && !before.ends_with('$') {
                self.starts.insert(word.into());
            }
            if is_piece && word.starts_with('_') && before.ends_with(['}', ')']) {
                self.ends.insert(word.into());
            }
            self.words.insert(word.into());
        }
    }

    /// Whether it has each word of a function's or a file's name, or may put the name together.
    fn names(&self, name: &str) -> bool {
        name.split(|c| !is_in_name(c))
            .all(|word| word.is_empty() || self.words.contains(word))
            || self.starts.iter().any(|start| name.starts_with(&**start))
            || self.ends.iter().any(|end| name.ends_with(&**end))
    }
}

/// The code that a key's jobs may run at one revision.
pub(super) struct Callable<'a> {
    snapshot: &'a Snapshot,
    /// Each as its script and its index there.
    parts: Vec<(Rc<Outline>, usize)>,
}

impl<'a> Callable<'a> {
    /// `None` if some job's scripts are not all known.
    pub fn of(side: &'a Revision, config: &Rc<Config>) -> Option<Self> {
        let snapshot = &*side.project.snapshot;
        let mut uncalled = Vec::new();
        let mut parts = Vec::new();
        for path in scripts(side, config)? {
            let outline = Outline::of(snapshot, &path)?;
            for (index, part) in outline.0.iter().enumerate() {
                match &part.function {
                    Some(name) => uncalled.push((name.clone(), (outline.clone(), index))),
                    None => parts.push((outline.clone(), index)),
                }
            }
        }
        let mut searched = 0;
        while let Some((outline, index)) = parts.get(searched).cloned() {
            let called = uncalled.extract_if(.., |(name, _)| outline.0[index].names(name));
            parts.extend(called.map(|(_, function)| function));
            searched += 1;
        }
        Some(Self { snapshot, parts })
    }

    fn names(&self, name: &str) -> bool {
        self.parts
            .iter()
            .any(|(outline, index)| outline.0[*index].names(name))
    }

    /// Whether it names a file, or a Python program that may import it.
    fn names_file(&self, path: &str) -> bool {
        let siblings = self
            .snapshot
            .starting_with(dir_name(path).trim_start_matches('.'));
        let mut programs = siblings
            .iter()
            .filter(|program| program.path.ends_with(".py") && may_import(&program.path, path));
        let stem = |path: &'_ str| base_name(path).trim_end_matches(".py").to_owned();
        self.names(&stem(path)) || programs.any(|program| self.names(&stem(&program.path)))
    }
}

/// What differs in a file.
pub(super) enum Edit<'a> {
    /// The functions of a script that are added, removed or edited. The rest of it is the same.
    Functions(Vec<String>),
    /// A file that is no script, and so matters only where it is named.
    File(&'a str),
}

impl<'a> Edit<'a> {
    /// `None` if any job that reads the script may run what differs.
    pub fn of(base: &Snapshot, head: &Snapshot, path: &'a str) -> Option<Self> {
        if !is_script(path) {
            return Some(Self::File(path));
        }
        let before = Outline::of(base, path)?;
        let after = Outline::of(head, path)?;
        let edited = before.edited_functions(&after)?;
        Some(Self::Functions(
            edited.into_iter().map(str::to_owned).collect(),
        ))
    }

    pub fn is_named_in(&self, code: &Callable) -> bool {
        match self {
            Self::Functions(functions) => functions.iter().any(|name| code.names(name)),
            Self::File(path) => code.names_file(path),
        }
    }
}

/// The launchers, targets and clients of a key's jobs, and the scripts that those name.
fn scripts(side: &Revision, config: &Rc<Config>) -> Option<BTreeSet<String>> {
    let project = &side.project;
    let mut started = BTreeSet::new();
    let kinds = expand::one_of_each_kind(config);
    let evals: Vec<Row> = kinds.iter().map(Row::as_eval).collect();
    // Each recipe names its own client.
    for row in expand::sample(config).iter().chain(&evals) {
        for route in side.routes(row).iter() {
            if route.status == Status::Unknown {
                return None;
            }
            started.extend(route.launcher.iter().chain(&route.target).cloned());
            started.extend(side.client(row, route).map(|client| client.path));
        }
        started.extend(side.launchers.files_before_target(project, row));
    }
    started.retain(|path| is_script(path) && project.snapshot.is_file(path));
    let mut scripts = started.clone();
    for script in &started {
        let named = side.launchers.named_from(project, script);
        scripts.extend(named.iter().filter(|path| is_script(path)).cloned());
    }
    Some(scripts)
}
