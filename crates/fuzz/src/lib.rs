//! Gives arbitrary bytes to each reader. The repositories around them are cut to a few files, so
//! that the time goes to the reader.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use sweepcheck_core::{
    Assessment, Entry, Error, Fixes, Input, Mode, Options, Report, Review, Step, Tree,
};
use sweepcheck_shell::{Host, Script, Start, Text, follow};
use walkdir::WalkDir;

type Files = BTreeMap<String, Vec<u8>>;

const KEYS: &str = "\n- config-keys: [heron-fp8-mi355x-vllm, atlas-fp4-mi355x-atom]\n  description: [Retune]\n  pr-link: XXX\n";
const FUZZED: &str = "fuzzed";

pub enum Reader {
    Diff(Files),
    /// The input replaces one of these files, chosen by its length.
    Yaml(Vec<(Files, String)>),
    /// The input is the only file of a repository, so that nearly all the time goes to loading it.
    YamlAlone,
    Shell,
    Signoff(Box<Assessment>),
}

impl Reader {
    /// `diff`, `yaml`, `yaml-alone`, `shell` or `signoff`.
    pub fn named(name: &str) -> Self {
        let launchers = fixture("launchers", &["changelog.yaml", "amd-master.yaml"]);
        let recipes = fixture(
            "recipes",
            &[
                "changelog.yaml",
                "amd-master.yaml",
                "runners.yaml",
                "mi355x-fp4/8k1k.yaml",
                "sequence-single.yaml",
            ],
        );
        let places = |files: &Files| {
            files
                .keys()
                .map(|path| (files.clone(), path.clone()))
                .collect::<Vec<_>>()
        };
        match name {
            "diff" => Self::Diff(launchers),
            "yaml" => Self::Yaml([places(&launchers), places(&recipes)].concat()),
            "yaml-alone" => Self::YamlAlone,
            "shell" => Self::Shell,
            "signoff" => Self::Signoff(Box::new(
                replacing(&fixture("launchers", &[""]), "", b"")
                    .map(|report| report.assessment)
                    .unwrap_or_default(),
            )),
            _ => panic!("there is no reader `{name}`"),
        }
    }

    /// Whether the input was understood; it may well be refused, but never with a panic.
    pub fn read(&self, input: &[u8]) -> bool {
        let text = String::from_utf8_lossy(input);
        match self {
            Self::Diff(files) => [None, Some(tree(files))].map(|base| {
                review(
                    files,
                    Input::Diff {
                        diff: text.to_string(),
                        base,
                    },
                    &[],
                )
                .is_some()
            })[1],
            Self::Yaml(places) => {
                let (files, path) = &places[input.len() % places.len()];
                replacing(files, path, input).is_some()
            }
            Self::YamlAlone => loads_alone(input),
            Self::Shell => Script::parse("run.sh", &text).is_ok_and(|script| {
                !follow(&script, &Start::new("run.sh", "/"), &Inputs)
                    .events
                    .is_empty()
            }),
            Self::Signoff(assessment) => !assessment.verify(&text).is_empty(),
        }
    }
}

fn loads_alone(input: &[u8]) -> bool {
    let master = Entry {
        path: "configs/amd-master.yaml".into(),
        mode: Mode::File,
        id: FUZZED.into(),
    };
    let tree = Tree {
        name: "fixture".into(),
        entries: vec![master],
    };
    let mut review = Review::new(
        Input::Trees {
            base: tree.clone(),
            head: tree,
            tip: None,
        },
        Options::default(),
    );
    review.supply(FUZZED, input);
    // No key has this name, so the file is loaded and nothing is resolved.
    matches!(
        review.resolve(&["\0".to_owned()]),
        Err(Error::BadRequest(_))
    )
}

struct Inputs;

impl Host for Inputs {
    fn variable(&self, name: &str) -> Option<Text> {
        if name.contains(char::is_lowercase) {
            return None;
        }
        Some(if name.len() > 4 { "org/Model-1" } else { "4" }.into())
    }
}

/// The fixture's files whose paths end in one of these ways.
fn fixture(name: &str, ends: &[&str]) -> Files {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../tests/fixtures")
        .join(name);
    let file = |entry: walkdir::DirEntry| {
        Some((
            entry.path().strip_prefix(&root).ok()?.to_str()?.to_owned(),
            fs::read(entry.path()).ok()?,
        ))
    };
    WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter_map(file)
        .filter(|(path, _)| ends.iter().any(|end| path.ends_with(end)))
        .collect()
}

fn tree(files: &Files) -> Tree {
    let entries = files.keys().map(|path| Entry {
        path: path.clone(),
        mode: Mode::File,
        id: path.clone(),
    });
    Tree {
        name: "fixture".into(),
        entries: entries.collect(),
    }
}

/// The review of a change that sweeps two keys and gives one file these contents.
fn replacing(files: &Files, path: &str, contents: &[u8]) -> Option<Report> {
    let mut head = tree(files);
    let mut changelog = Vec::new();
    for entry in &mut head.entries {
        if entry.path == path {
            entry.id = FUZZED.into();
        } else if entry.path.ends_with("perf-changelog.yaml") {
            changelog = [&files[&entry.path], KEYS.as_bytes()].concat();
            entry.id = KEYS.into();
        }
    }
    review(
        files,
        Input::Trees {
            base: tree(files),
            head,
            tip: None,
        },
        &[(FUZZED, contents), (KEYS, &changelog)],
    )
}

fn review(files: &Files, input: Input, more: &[(&str, &[u8])]) -> Option<Report> {
    let mut review = Review::new(input, Options::default());
    files
        .iter()
        .for_each(|(path, contents)| review.supply(path, contents));
    more.iter()
        .for_each(|(id, contents)| review.supply(id, contents));
    let Step::Done(report) = review.check().ok()? else {
        panic!("the review wants a file that no tree has")
    };
    review.diff().ok()?;
    if report.findings.iter().any(|finding| finding.fix.is_some()) {
        review.fix(Fixes::All).ok()?;
    }
    Some(report)
}
