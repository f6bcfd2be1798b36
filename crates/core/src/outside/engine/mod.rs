//! The options that an engine's server takes, from its source at one version.

mod argparse;
pub(crate) mod dynamo;
mod sglang;
mod version;
mod vllm;

use std::rc::Rc;

pub(crate) use version::Version;

use super::python::Module;
use crate::store::{Memo, Remote, Store};
use crate::upstream::Engine;
use crate::{Place, words};

pub(super) const SGLANG: &str = "sgl-project/sglang";

/// The versions that a workspace has read.
#[derive(Default)]
pub(crate) struct Engines(Memo<Version, Result<Rc<Parser>, String>>);

/// An engine's command line.
pub(crate) struct Parser {
    engine: Engine,
    definitions: Vec<Definition>,
    /// The file that defines most of them.
    pub place: Place,
    /// A line that adds options which could not be read.
    pub unread: Option<Place>,
}

pub(crate) struct Definition {
    /// With their dashes.
    pub names: Vec<String>,
    pub place: Place,
    /// `None` if it may take any value.
    pub choices: Option<Vec<String>>,
    pub standing: Standing,
    /// It belongs to vLLM's HTTP front end, and not to the engine.
    pub front_end: bool,
    /// It may have a `--no-` form.
    negatable: bool,
}

pub(crate) enum Standing {
    Current,
    /// With the option that replaces it.
    Deprecated(Option<String>),
    /// It is defined only to be refused, with this advice.
    Removed(String),
}

/// What a parser makes of an option's name.
pub(crate) enum Match<'a> {
    One(&'a Definition),
    /// It is only the start of these names.
    Several(Vec<&'a str>),
    None,
}

impl Engines {
    pub fn parser(&self, store: &Store, version: &Version) -> Result<Rc<Parser>, String> {
        self.0.get(store, version.clone(), || {
            Parser::read(version.remote(store), version.engine).map(Rc::new)
        })
    }
}

impl Definition {
    fn new(names: Vec<String>, place: Place) -> Self {
        Self {
            names,
            place,
            choices: None,
            standing: Standing::Current,
            front_end: false,
            negatable: false,
        }
    }

    /// Engines fold some values before they look at them, so case and underscores do not count.
    pub fn takes(&self, value: &str) -> bool {
        let fold = |text: &str| text.to_lowercase().replace('-', "_");
        let Some(choices) = &self.choices else {
            return true;
        };
        value
            .split(' ')
            .all(|word| word == "None" || choices.iter().any(|choice| fold(choice) == fold(word)))
    }
}

impl Parser {
    fn read(remote: Remote, engine: Engine) -> Result<Self, String> {
        let (parser, usual) = match engine {
            Engine::Vllm => (
                vllm::read(remote)?,
                ["--tensor-parallel-size", "--max-model-len", "--port"],
            ),
            Engine::Atom => (
                atom(remote)?,
                ["--tensor-parallel-size", "--model", "--host"],
            ),
            _ => (
                sglang::read(remote)?,
                ["--tp-size", "--model-path", "--port"],
            ),
        };
        // Every version has these, so without one the definitions have moved where we do not look.
        if let Some(lacking) = usual
            .iter()
            .find(|name| !matches!(parser.find(name), Match::One(_)))
        {
            return Err(format!(
                "{remote} defines its options in a way that is new: not even `{lacking}` was found"
            ));
        }
        Ok(parser)
    }

    fn new(engine: Engine, main: &Module) -> Self {
        Self {
            engine,
            definitions: Vec::new(),
            place: main.file.place.clone(),
            unread: None,
        }
    }

    /// The name that argparse is given for an option as it is written, with its dashes.
    pub fn spelling(&self, written: &str) -> String {
        match self.engine {
            Engine::Vllm if written.starts_with("-O") => "--optimization-level".to_owned(),
            Engine::Vllm => written
                .split('.')
                .next()
                .unwrap_or_default()
                .replace('_', "-"),
            _ => written.to_owned(),
        }
    }

    /// As argparse does it: the exact name, or else the one name that starts so.
    pub fn find(&self, written: &str) -> Match<'_> {
        let name = self.spelling(written);
        let exact = |name: &str| {
            self.definitions
                .iter()
                .find(|own| own.names.iter().any(|own| own == name))
        };
        if let Some(definition) = exact(&name) {
            return Match::One(definition);
        }
        if let Some(positive) = name.strip_prefix("--no-") {
            let start = format!("--{positive}");
            let negated = self
                .starting_with(&start)
                .into_iter()
                .find(|(definition, _)| definition.negatable);
            if let Some((definition, _)) = negated {
                return Match::One(
                    exact(&start)
                        .filter(|own| own.negatable)
                        .unwrap_or(definition),
                );
            }
        }
        match &self.starting_with(&name)[..] {
            [] => Match::None,
            [(definition, _)] => Match::One(definition),
            several => Match::Several(several.iter().map(|(_, name)| *name).collect()),
        }
    }

    fn starting_with(&self, start: &str) -> Vec<(&Definition, &str)> {
        let mut found: Vec<(&Definition, &str)> = Vec::new();
        for definition in &self.definitions {
            // An option may be defined once in each branch of an `if`.
            if let Some(name) = definition.names.iter().find(|name| name.starts_with(start))
                && found.iter().all(|(_, other)| other != name)
            {
                found.push((definition, name));
            }
        }
        found
    }

    /// The current option whose name is nearest to one that is not there.
    pub fn nearest(&self, written: &str) -> Option<&str> {
        let name = self.spelling(written).replace('_', "-");
        let current = self
            .definitions
            .iter()
            .filter(|own| matches!(own.standing, Standing::Current));
        let names: Vec<&str> = current
            .flat_map(|own| &own.names)
            .map(String::as_str)
            .collect();
        let most = (name.len() / 6).min(3);
        words::nearest(&name, names, most)
            .first()
            .map(|(_, near)| *near)
    }
}

fn atom(remote: Remote) -> Result<Parser, String> {
    let files = [
        "atom/model_engine/arg_utils.py",
        "atom/entrypoints/openai_server.py",
    ]
    .map(|path| remote.file(path));
    let moved = Module::read_all(remote, ["atom/entrypoints/openai/api_server.py"]);
    let mut modules = Vec::new();
    for file in files {
        modules.push(Module::read(remote, file?)?);
    }
    modules.extend(moved?);
    let mut parser = Parser::new(Engine::Atom, &modules[0]);
    for module in &modules {
        argparse::read(&mut parser, module, &modules, |_, _| {});
    }
    if modules.iter().any(|module| {
        module
            .imports()
            .any(|(_, names)| names.contains(&"FlexibleArgumentParser"))
    }) {
        for definition in &mut parser.definitions {
            let respelt = |name: &String| {
                let stem = name.strip_prefix("--")?;
                Some([
                    format!("--{}", stem.replace('_', "-")),
                    format!("--{}", stem.replace('-', "_")),
                ])
            };
            let others: Vec<String> = definition
                .names
                .iter()
                .filter_map(respelt)
                .flatten()
                .collect();
            definition.names.extend(others);
        }
    }
    Ok(parser)
}
