//! From an address to a finished review.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use sweepcheck_core::signoff::Score;
use sweepcheck_core::workspace::BaseKind;
use sweepcheck_core::{Input, Options, Pull, Report};
use sweepcheck_github::{PullRef, Repository};

use super::failure::cancellable;
use super::reviewer::Reviewer;
use super::supplier::{Supplier, tree};
use super::{Base, Connection, Failure, Pasted, gathered};
use crate::browser::{self, fetch, worker::Worker};
use crate::model::route::{Example, Source};

/// Cheap to clone and to compare.
#[derive(Clone)]
pub struct Reviewed {
    pub report: Rc<Report>,
    pub reviewer: Rc<Reviewer>,
    pub outside: Outside,
    options: Rc<Options>,
    /// Its CI results and comments were read before the review was last opened, and may be out of date.
    pub has_earlier_activity: bool,
    /// Where the sign-off's draft is stored.
    pub draft_key: Rc<str>,
}

/// Whether a report has what other repositories add to it.
#[derive(Clone, PartialEq)]
pub enum Outside {
    Reading,
    Read,
    Failed(Failure),
}

struct Change {
    input: Input,
    options: Options,
    supplier: Supplier,
    draft_key: String,
}

/// The number that the examples' changelog entries link to.
const EXAMPLE_NUMBER: u32 = 42;

pub async fn open(
    source: &Source,
    connection: &Connection,
    diff: &Pasted,
    progress: &dyn Fn(String),
) -> Result<Reviewed, Failure> {
    let worker = Worker::start().map_err(Failure::Crash)?;
    let Change {
        input,
        mut options,
        supplier,
        draft_key,
    } = match source {
        Source::Pull(wanted) => {
            progress(format!("Asking GitHub about {wanted}"));
            pull(wanted, connection).await?
        }
        Source::Example(which) => example(*which).await?,
        Source::Pasted => pasted(diff, connection, progress).await?,
    };
    options.date = Some(browser::today());
    gathered::restore(&draft_key, &mut options);
    let has_earlier_activity = options
        .pull
        .as_ref()
        .is_some_and(|pull| pull.activity.is_some());
    let reviewer = Rc::new(Reviewer::new(worker, input, supplier));
    let so_far = std::cell::Cell::new(0);
    let reading = |files| {
        so_far.set(so_far.get() + files);
        progress(format!(
            "Reading the files that matter ({} so far)",
            so_far.get()
        ));
    };
    let first = reviewer.check_first(&options, &reading).await?;
    let outside = if first.is_whole {
        Outside::Read
    } else {
        Outside::Reading
    };
    Ok(Reviewed {
        report: first.report.into(),
        reviewer,
        outside,
        has_earlier_activity,
        options: options.into(),
        draft_key: draft_key.into(),
    })
}

async fn pull(wanted: &PullRef, connection: &Connection) -> Result<Change, Failure> {
    let server = &connection.access.server;
    let opened = connection
        .ask(async |github| github.open(wanted).await)
        .await?;
    Ok(Change {
        draft_key: format!("draft:{server}/{}#{}", opened.repository, wanted.number).to_lowercase(),
        input: opened.input,
        options: opened.options,
        supplier: Supplier::GitHub(connection.clone(), opened.repository),
    })
}

async fn example(example: Example) -> Result<Change, Failure> {
    #[derive(Deserialize)]
    struct Bundle {
        diff: String,
        files: BTreeMap<String, String>,
    }
    let path = format!("examples/{}.json", example.name());
    let unusable = |why: String| Failure::Input(format!("cannot load the example: {why}"));
    let bundle = cancellable(async { fetch::site_file(&path).await.map_err(unusable) }).await?;
    let Bundle { diff, files } =
        serde_json::from_slice(&bundle).map_err(|why| unusable(why.to_string()))?;
    let mut options = Options::default();
    options.pr_number = Some(EXAMPLE_NUMBER);
    Ok(Change {
        input: Input::Pasted {
            diff,
            base: tree("example", files.keys()),
            base_kind: BaseKind::Tip,
        },
        options,
        supplier: Supplier::Texts(files),
        draft_key: format!("draft:example/{}", example.name()),
    })
}

async fn pasted(
    pasted: &Pasted,
    connection: &Connection,
    progress: &dyn Fn(String),
) -> Result<Change, Failure> {
    let refuse = |why: &str| Err(Failure::Input(why.to_owned()));
    let mut options = Options::default();
    options.pr_number = pasted.number;
    if pasted.diff.is_empty() {
        return refuse("this tab has no diff: a link does not carry one");
    }
    let diff = pasted.diff.clone();
    let (input, supplier) = match (pasted.base, &pasted.folder) {
        (Base::Folder, None) => {
            return refuse("choose the folder again: a browser forgets it on a reload");
        }
        (Base::Folder, Some(folder)) => {
            let base = tree(&folder.name, folder.files.keys());
            (
                Input::Pasted {
                    diff,
                    base,
                    base_kind: BaseKind::FolderWithoutLinks,
                },
                Supplier::Folder(folder.clone()),
            )
        }
        (Base::None, _) => (
            Input::Diff { diff, base: None },
            Supplier::Texts(BTreeMap::new()),
        ),
        (Base::GitHub, _) => {
            let repository: Repository = pasted.repository.parse()?;
            progress(format!("Asking GitHub for the files of {repository}"));
            let (base, base_kind) = connection
                .ask(async |github| github.base(&repository, &pasted.revision).await)
                .await?;
            options.repository = Some(repository.to_string());
            (
                Input::Pasted {
                    diff,
                    base,
                    base_kind,
                },
                Supplier::GitHub(connection.clone(), repository),
            )
        }
    };
    Ok(Change {
        input,
        options,
        supplier,
        draft_key: pasted.draft_key(),
    })
}

impl Reviewed {
    pub fn pull(&self) -> Option<&Pull> {
        self.options.pull.as_ref()
    }

    /// The eval scores that the reviewer gave.
    pub fn scores(&self) -> Option<&Vec<Score>> {
        self.options.scores.as_ref()
    }

    /// The review again with these scores, after asking GitHub for the PR's CI results and comments
    /// if `activity`, and for the state of each recipe PR that `text` links.
    pub async fn with_evidence(
        &self,
        activity: bool,
        text: &str,
        scores: Option<Vec<Score>>,
    ) -> Result<Self, Failure> {
        let mut options = Options::clone(&self.options);
        options.scores = scores;
        if let (Some(pull), Supplier::GitHub(connection, repository)) =
            (&mut options.pull, &self.reviewer.supplier)
        {
            if activity {
                connection
                    .ask(async |github| github.evidence(repository, pull).await)
                    .await?;
            }
            connection
                .ask(async |github| github.look_up_links(pull, text).await)
                .await?;
        }
        gathered::keep(&self.draft_key, &options);
        let has_earlier_activity = self.has_earlier_activity && !activity;
        Ok(Self {
            has_earlier_activity,
            ..self.with_options(options).await?
        })
    }

    /// The review again, with what other repositories add. If that fails, the review stands as it is.
    pub async fn with_outside(&self) -> Self {
        let whole = self.with_options(Options::clone(&self.options)).await;
        whole.unwrap_or_else(|failure| Self {
            outside: Outside::Failed(failure),
            ..self.clone()
        })
    }

    pub fn upstream_command(&self) -> &str {
        self.options.upstream_command.as_deref().unwrap_or_default()
    }

    /// The review again, with each key's settings beside this command's.
    pub async fn with_upstream_command(&self, command: String) -> Result<Self, Failure> {
        let mut options = Options::clone(&self.options);
        options.upstream_command = Some(command).filter(|command| !command.trim().is_empty());
        self.with_options(options).await
    }

    async fn with_options(&self, options: Options) -> Result<Self, Failure> {
        let report = self.reviewer.check(&options).await?.into();
        Ok(Self {
            report,
            outside: Outside::Read,
            options: options.into(),
            ..self.clone()
        })
    }
}

impl PartialEq for Reviewed {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.report, &other.report) && self.outside == other.outside
    }
}
