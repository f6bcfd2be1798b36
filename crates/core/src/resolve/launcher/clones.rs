//! Which repository and revision a launcher has checked out when it submits a recipe.

use std::rc::Rc;

use sweepcheck_shell::{Command, Event, Text};

use super::machine::place;
use crate::resolve::recipe::Checkout;
use crate::store::Remote;

/// Git's options that take the next word as their value.
const VALUED: [&str; 10] = [
    "-C",
    "-c",
    "-b",
    "-B",
    "--branch",
    "--depth",
    "--origin",
    "-o",
    "--reference",
    "--filter",
];

/// The clones that a launcher has made so far, oldest first.
#[derive(Default)]
pub(super) struct Clones(Vec<Cloned>);

struct Cloned {
    directory: Text,
    /// `None` if the repository or the revision cannot be told.
    checkout: Option<Checkout>,
    /// It is made however the launcher's conditions come out.
    certain: bool,
    /// What `FETCH_HEAD` stands for.
    fetched: Option<String>,
}

/// The words of a `git` command.
struct Git<'a> {
    operands: Vec<&'a Text>,
    options: Vec<(&'a str, &'a Text)>,
}

impl<'a> Git<'a> {
    fn read(command: &'a Command) -> Self {
        let mut git = Self {
            operands: Vec::new(),
            options: Vec::new(),
        };
        let mut words = command.argv[1..].iter().map(|word| &word.text);
        while let Some(word) = words.next() {
            if let Some(name) = word.known().filter(|name| VALUED.contains(name)) {
                git.options.extend(words.next().map(|value| (name, value)));
            } else if word.is("--") || !word.known_prefix().starts_with('-') {
                git.operands.push(word);
            }
        }
        git
    }

    fn option(&self, names: &[&str]) -> Option<&'a Text> {
        self.options
            .iter()
            .find(|(name, _)| names.contains(name))
            .map(|(_, value)| *value)
    }
}

impl Clones {
    pub fn take(&mut self, event: &Event, command: &Command) {
        if command.program() != "git" {
            return;
        }
        let git = Git::read(command);
        let here = git
            .option(&["-C"])
            .map_or_else(|| command.cwd.clone(), |path| path.absolute(&command.cwd));
        let Some((verb, operands)) = git.operands.split_first() else {
            return;
        };
        if verb.is("clone") {
            return self.add(event, &git, &here);
        }
        let Some(clone) = self.0.iter_mut().rfind(|clone| clone.directory == here) else {
            return;
        };
        match (verb.known().unwrap_or_default(), operands) {
            ("fetch", [remote, wanted]) if remote.is("origin") => {
                clone.fetched = wanted.known().map(str::to_owned)
            }
            ("fetch", _) => clone.fetched = None,
            ("checkout" | "switch" | "reset", [revision]) => clone.move_to(revision, event),
            ("checkout" | "apply" | "am" | "cherry-pick" | "merge" | "pull", _) => {
                if let Some(checkout) = &mut clone.checkout {
                    checkout.patched = true;
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, event: &Event, git: &Git, here: &Text) {
        let Some(address) = git.operands.get(1) else {
            return;
        };
        let repository = address.known().and_then(Checkout::repository_at);
        let own_name = repository
            .as_ref()
            .and_then(|name| name.rsplit('/').next())
            .map(Text::from);
        let Some(directory) = git.operands.get(2).copied().or(own_name.as_ref()) else {
            return;
        };
        let directory = directory.absolute(here);
        let revision = git
            .option(&["-b", "--branch"])
            .map_or(Some(Remote::DEFAULT_BRANCH), Text::known);
        let checkout = repository
            .zip(revision)
            .map(|(repository, revision)| Checkout {
                repository,
                revision: revision.to_owned(),
                place: place(&event.place),
                patched: false,
                recipe: None,
            });
        if event.certain {
            self.0.retain(|earlier| earlier.directory != directory);
        }
        self.0.push(Cloned {
            directory,
            checkout,
            certain: event.certain,
            fetched: None,
        });
    }

    /// The checkout in which a command that submits `recipe` runs, if only one is possible.
    pub fn around(&self, command: &Command, recipe: &Text) -> Option<Rc<Checkout>> {
        let mut candidates = self.0.iter().filter(|clone| clone.directory == command.cwd);
        let checkout = candidates.next()?.checkout.clone()?;
        let is_alike = |other: &Checkout| {
            other.repository == checkout.repository && other.revision == checkout.revision
        };
        if !candidates.all(|other| other.checkout.as_ref().is_some_and(is_alike)) {
            return None;
        }
        let path = recipe.absolute(&command.cwd).to_string();
        let inside = path
            .strip_prefix(&format!("{}/", command.cwd))
            .map(str::to_owned);
        Some(Rc::new(Checkout {
            recipe: inside,
            ..checkout
        }))
    }
}

impl Cloned {
    fn move_to(&mut self, revision: &Text, event: &Event) {
        let revision = match revision.known() {
            Some("FETCH_HEAD") => self.fetched.as_deref(),
            Some("HEAD" | ".") => return,
            other => other.map(|name| name.trim_start_matches("origin/")),
        };
        match (&mut self.checkout, revision) {
            (Some(checkout), Some(revision)) if event.certain || !self.certain => {
                revision.clone_into(&mut checkout.revision);
                checkout.place = place(&event.place);
            }
            _ => self.checkout = None,
        }
    }
}
