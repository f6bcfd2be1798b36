//! Drives the stages. The core reads no file itself: it says which contents it needs, the caller
//! supplies them as one batch, and the same call goes on from what is already parsed.

mod assemble;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::change::{Change, Snapshot, Store};
use crate::project::Project;
use crate::report::{self, FileDiff, Report, Resolved};
use crate::resolve::Side;
use crate::{Error, Options, Tree, Want, words};

/// The change to review.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Input {
    /// The merge base, the head, and the base branch's tip if it has moved on from the merge base.
    Trees { base: Tree, head: Tree, tip: Option<Tree> },
    /// A unified diff over a base. Without a base, only what the hunks show is checked.
    Diff { diff: String, base: Option<Tree> },
}

/// A result, or the files to supply before asking again.
#[derive(Clone, Debug, PartialEq)]
pub enum Step<T> {
    Need(Vec<Want>),
    Done(T),
}

pub struct Review {
    store: Rc<Store>,
    options: Options,
    input: Input,
    sides: Option<Rc<Sides>>,
}

struct Sides {
    change: Change,
    base: Side,
    head: Side,
    tip: Project,
}

impl Review {
    pub fn new(input: Input, options: Options) -> Self {
        Self { store: Rc::default(), options, input, sides: None }
    }

    /// Replaces the options; what has been read and resolved is kept.
    pub fn set_options(&mut self, options: Options) {
        self.options = options;
    }

    /// Gives the contents of the entries that have this id.
    pub fn supply(&mut self, id: &str, contents: &[u8]) {
        self.store.supply(id, contents);
    }

    /// The review.
    pub fn check(&mut self) -> Result<Step<Report>, Error> {
        self.pass(assemble::report)
    }

    /// What these keys or patterns run at the head; every key if none is named.
    pub fn resolve(&mut self, keys: &[String]) -> Result<Step<Resolved>, Error> {
        self.pass(|sides, _| {
            let masters = sides.head.project.masters();
            let mut not_checked = assemble::unread(&sides.head.project);
            if let Some(unknown) = keys
                .iter()
                .find(|key| masters.matching(key).is_empty())
                .filter(|_| !sides.change.head.store.waiting())
            {
                let near = words::nearest(unknown, masters.keys(), 4);
                let hint =
                    near.first().map(|(_, key)| format!("; the nearest is `{key}`")).unwrap_or_default();
                return Err(Error::BadRequest(format!("no master config has the key `{unknown}`{hint}")));
            }
            let named = masters
                .configs
                .iter()
                .filter(|config| keys.is_empty() || keys.iter().any(|key| words::wildcard(key, &config.key)));
            let resolutions = named
                .flat_map(|config| report::resolutions(&sides.head, None, config, true, &mut not_checked))
                .collect();
            Ok(Some(Resolved {
                schema_version: report::SCHEMA_VERSION,
                resolutions,
                not_checked: assemble::distinct(not_checked),
            }))
        })
    }

    /// The hunks of every changed file.
    pub fn diff(&mut self) -> Result<Step<Vec<FileDiff>>, Error> {
        self.pass(|sides, _| {
            Ok(Some(sides.change.files.iter().map(|file| report::file_diff(&sides.change, file)).collect()))
        })
    }

    /// The text of a file at the head, or `None` if there is no such file.
    pub fn file(&mut self, path: &str) -> Result<Step<Option<String>>, Error> {
        self.pass(|sides, _| Ok(Some(sides.change.head.text(path).map(|text| text.to_string()))))
    }

    /// Runs one pass. `work` may give up with `None` once it has met a gap.
    fn pass<T>(
        &mut self,
        work: impl FnOnce(&Sides, &Options) -> Result<Option<T>, Error>,
    ) -> Result<Step<T>, Error> {
        let result =
            self.sides().and_then(|sides| sides.map_or(Ok(None), |sides| work(&sides, &self.options)));
        let wants = self.store.end_pass()?;
        if !wants.is_empty() {
            return Ok(Step::Need(wants));
        }
        Ok(result?.map_or(Step::Need(wants), Step::Done))
    }

    fn sides(&mut self) -> Result<Option<Rc<Sides>>, Error> {
        if self.sides.is_none()
            && let Some(change) = self.change()?
        {
            let [base, head, tip] =
                [&change.base, &change.head, &change.tip].map(|snapshot| Project::new(snapshot.clone()));
            let recognised =
                |project: &Project| project.layout.configs.is_some() || project.layout.changelog.is_some();
            if !change.hunks_only && !recognised(&base) && !recognised(&head) {
                return Err(Error::NotInferenceX(format!(
                    "{} has no perf-changelog.yaml and no master config",
                    change.head.name
                )));
            }
            self.sides = Some(Rc::new(Sides { change, base: Side::new(base), head: Side::new(head), tip }));
        }
        Ok(self.sides.clone())
    }

    fn change(&mut self) -> Result<Option<Change>, Error> {
        let store = &self.store;
        let snapshot = |tree: Tree| Rc::new(Snapshot::new(tree, store));
        match self.input.clone() {
            Input::Trees { base, head, tip } => {
                let base = snapshot(base);
                let tip = tip.map_or_else(|| base.clone(), snapshot);
                Ok(Some(Change::new(base, snapshot(head), tip)))
            }
            Input::Diff { .. } => Err(Error::BadDiff("diffs are not read yet".into())),
        }
    }
}
