//! Why a row does not bind to a recipe.

use crate::{Place, Status, Trace};

#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub kind: Obstacle,
    /// What is wrong, as a clause, and the line that is to blame.
    pub problem: Box<Trace>,
    /// The problem without the row's name or a closing list, and so the same for rows that stop alike.
    pub manner: String,
    /// The problem names the row, with its concurrency.
    pub names_row: bool,
    /// What would be right.
    pub help: Option<String>,
    /// Other lines involved: each candidate and what rules it out, for example.
    pub details: Vec<Trace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The file, block or index is not there.
    Missing,
    /// The file is not in this repository, and the srt-slurm checkout may hold it.
    External,
    /// A fragment states what the master owns.
    OwnedKey,
    /// No variant fits, or several do.
    Variants,
    /// The row and the recipe disagree on whether to draft.
    Speculation,
    /// The row's workers do not fit the recipe's roles or the cluster's nodes.
    Placement,
    /// The master lacks, or contradicts, the version of something that the recipe installs.
    Component,
    /// A cluster lacks what the recipe takes from it.
    Cluster,
    /// We cannot tell; nothing is known to be wrong.
    Unknown,
}

impl Stop {
    pub(super) fn new(kind: Obstacle, place: Place, message: impl Into<String>) -> Self {
        let problem = Box::new(Trace::new(place, message));
        Self {
            kind,
            manner: problem.message.clone(),
            names_row: false,
            problem,
            help: None,
            details: Vec::new(),
        }
    }

    /// Ends the problem with a list.
    pub(super) fn listing(mut self, list: &str) -> Self {
        self.problem.message += &format!(": {list}");
        self
    }

    /// Words the problem for one row.
    pub(super) fn naming_row(mut self, message: String) -> Self {
        self.problem.message = message;
        Self {
            names_row: true,
            ..self
        }
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub(super) fn details(self, details: impl IntoIterator<Item = Trace>) -> Self {
        Self {
            details: details.into_iter().collect(),
            ..self
        }
    }

    pub(super) fn status(&self) -> Status {
        match self.kind {
            Obstacle::Missing => Status::Missing,
            Obstacle::External => Status::External,
            Obstacle::Unknown => Status::Unknown,
            _ => Status::Rejected,
        }
    }
}
