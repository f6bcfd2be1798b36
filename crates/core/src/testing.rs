//! Repositories in memory, so that every test goes through the whole review.
//!
//! ```text
//! let base = Repo::launchers();
//! let head = base.edit(NVIDIA, "tp: 4", "tp: 8").entry("tiny-fp8-h100-sglang");
//! let report = review(&base, &head);
//! assert_eq!(report.of("some-rule").len(), 1);
//! ```

use std::collections::BTreeMap;
use std::path::Path;

use crate::store::git_id;
use crate::{
    Entry, Error, Finding, Fixes, Input, Mode, Options, Report, Resolved, Review, Step, Tree,
};

pub(crate) const PR: u32 = 42;
pub(crate) const LINK: &str = "https://github.com/SemiAnalysisAI/InferenceX/pull/42";

#[derive(Clone, Default)]
pub(crate) struct Repo {
    pub files: BTreeMap<String, (Mode, String)>,
}

impl Repo {
    /// The launcher generation, from `tests/fixtures/launchers`.
    pub fn launchers() -> Self {
        Self::fixture("launchers")
    }

    /// The recipe generation, from `tests/fixtures/recipes`.
    pub fn recipes() -> Self {
        Self::fixture("recipes")
    }

    pub fn fixture(name: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../../tests/fixtures")
            .join(name);
        let (mut repo, mut pending) = (Self::default(), vec![root.clone()]);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else {
                let name = path
                    .strip_prefix(&root)
                    .unwrap()
                    .to_str()
                    .unwrap()
                    .replace('\\', "/");
                repo.files
                    .insert(name, (Mode::File, std::fs::read_to_string(&path).unwrap()));
            }
        }
        repo
    }

    pub fn text(&self, path: &str) -> &str {
        &self
            .files
            .get(path)
            .unwrap_or_else(|| panic!("no file {path}"))
            .1
    }

    pub fn write(&self, path: &str, text: &str) -> Self {
        self.with(path, Mode::File, text)
    }

    pub fn symlink(&self, path: &str, target: &str) -> Self {
        self.with(path, Mode::Symlink, target)
    }

    fn with(&self, path: &str, mode: Mode, text: &str) -> Self {
        let mut repo = self.clone();
        repo.files.insert(path.to_owned(), (mode, text.to_owned()));
        repo
    }

    pub fn append(&self, path: &str, text: &str) -> Self {
        self.write(path, &format!("{}{text}", self.text(path)))
    }

    /// Replaces the first `from`, which must be there.
    pub fn edit(&self, path: &str, from: &str, to: &str) -> Self {
        assert!(self.text(path).contains(from), "{path} lacks {from:?}");
        self.write(path, &self.text(path).replacen(from, to, 1))
    }

    pub fn remove(&self, path: &str) -> Self {
        let mut repo = self.clone();
        assert!(repo.files.remove(path).is_some(), "no file {path}");
        repo
    }

    pub fn rename(&self, from: &str, to: &str) -> Self {
        self.remove(from).write(to, self.text(from))
    }

    /// Appends a sound changelog entry that names the key.
    pub fn entry(&self, key: &str) -> Self {
        self.entry_with(key, "")
    }

    /// The same, with further lines such as `"  append-only: true\n"`.
    pub fn entry_with(&self, key: &str, lines: &str) -> Self {
        let path = self
            .files
            .keys()
            .find(|path| path.ends_with("perf-changelog.yaml"))
            .unwrap();
        self.append(path, &format!("\n- config-keys:\n    - \"{key}\"\n{lines}  description:\n    - \"Retune the server\"\n  pr-link: {LINK}\n"))
    }

    /// The line, from 1, on which `needle` first stands.
    pub fn line_of(&self, path: &str, needle: &str) -> u32 {
        self.text(path)
            .lines()
            .position(|line| line.contains(needle))
            .unwrap() as u32
            + 1
    }

    pub fn tree(&self, name: &str) -> Tree {
        let entry = |(path, (mode, text)): (&String, &(Mode, String))| Entry {
            path: path.clone(),
            mode: *mode,
            id: git_id(text),
        };
        Tree {
            name: name.to_owned(),
            entries: self.files.iter().map(entry).collect(),
        }
    }
}

/// A review under way, and the repositories that feed it.
pub(crate) struct Session<'a> {
    pub review: Review,
    trees: Vec<(&'a str, &'a Repo)>,
    /// Every path that the review has asked for.
    pub read: Vec<String>,
    pub batches: usize,
    /// How many of the files that it asks for are supplied at once.
    pub largest_batch: usize,
}

impl<'a> Session<'a> {
    pub fn new(base: &'a Repo, head: &'a Repo, tip: &'a Repo, options: Options) -> Self {
        let input = Input::Trees {
            base: base.tree("base"),
            head: head.tree("head"),
            tip: Some(tip.tree("tip")),
        };
        Self::over(
            Review::new(input, options),
            vec![("base", base), ("head", head), ("tip", tip)],
        )
    }

    pub fn of_diff(base: Option<&'a Repo>, diff: &str) -> Self {
        let input = Input::Diff {
            diff: diff.to_owned(),
            base: base.map(|base| base.tree("base")),
        };
        Self::over(
            Review::new(input, options()),
            base.map(|base| ("base", base)).into_iter().collect(),
        )
    }

    fn over(review: Review, trees: Vec<(&'a str, &'a Repo)>) -> Self {
        Self {
            review,
            trees,
            read: Vec::new(),
            batches: 0,
            largest_batch: usize::MAX,
        }
    }

    /// Lets the review read each file the moment that it wants it.
    pub fn keep_at_hand(&mut self) {
        let trees: BTreeMap<_, _> = self
            .trees
            .iter()
            .map(|(name, repo)| ((*name).to_owned(), (*repo).clone()))
            .collect();
        self.review
            .read_with(move |want| Some(trees[&want.tree].text(&want.path).into()));
    }

    pub fn finish<T>(
        &mut self,
        ask: impl Fn(&mut Review) -> Result<Step<T>, Error>,
    ) -> Result<T, Error> {
        loop {
            let wants = match ask(&mut self.review)? {
                Step::Done(value) => return Ok(value),
                Step::Need(wants) => wants,
            };
            assert!(!wants.is_empty(), "the review is stuck");
            self.batches += 1;
            for want in wants.into_iter().take(self.largest_batch) {
                let (_, repo) = self
                    .trees
                    .iter()
                    .find(|(name, _)| *name == want.tree)
                    .unwrap();
                self.review
                    .supply(&want.id, repo.text(&want.path).as_bytes());
                self.read.push(want.path);
            }
        }
    }
}

pub(crate) fn options() -> Options {
    Options {
        pr_number: Some(PR),
        date: Some("2026-08-01".into()),
        ..Options::default()
    }
}

pub(crate) fn review(base: &Repo, head: &Repo) -> Report {
    review_with(base, head, options())
}

/// The review, of which it is checked that batched and immediate reads give the same one.
pub(crate) fn review_with(base: &Repo, head: &Repo, options: Options) -> Report {
    review_behind(base, head, base, options)
}

/// The same, where the base branch has moved on to `tip`.
pub(crate) fn review_behind(base: &Repo, head: &Repo, tip: &Repo, options: Options) -> Report {
    let batched = Session::new(base, head, tip, options.clone())
        .finish(Review::check)
        .unwrap();
    let mut session = Session::new(base, head, tip, options);
    session.keep_at_hand();
    let immediate = session.finish(Review::check).unwrap();
    assert_eq!(
        batched, immediate,
        "the review depends on how its files arrive"
    );
    batched
}

/// The head after fixing, of which it is checked that fixing again changes nothing.
pub(crate) fn fixed(base: &Repo, head: &Repo, which: Fixes) -> Repo {
    let fix = |head: &Repo| {
        Session::new(base, head, base, options())
            .finish(|review| review.fix(which))
            .unwrap()
    };
    let fixed = fix(head).iter().fold(head.clone(), |repo, file| {
        repo.write(&file.path, &file.after)
    });
    assert_eq!(fix(&fixed), [], "fixing again changed something");
    fixed
}

pub(crate) fn resolve(repo: &Repo, key: &str) -> Resolved {
    Session::new(repo, repo, repo, options())
        .finish(|review| review.resolve(&[key.to_owned()]))
        .unwrap()
}

impl Report {
    /// The findings of one rule.
    pub(crate) fn of(&self, rule: &str) -> Vec<&Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.rule == rule)
            .collect()
    }

    /// The one finding of a rule.
    #[track_caller]
    pub(crate) fn only(&self, rule: &str) -> &Finding {
        match self.of(rule)[..] {
            [finding] => finding,
            _ => panic!("expected one `{rule}`, found {:#?}", self.findings),
        }
    }

    #[track_caller]
    pub(crate) fn assert_quiet(&self, rule: &str) {
        assert_eq!(self.of(rule), Vec::<&Finding>::new());
    }
}
