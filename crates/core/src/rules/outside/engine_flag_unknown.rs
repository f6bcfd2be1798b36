use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::Doubts;
use super::servers::{self, Given};
use crate::expand::{self, Row};
use crate::outside::engine::dynamo::Worker;
use crate::outside::engine::{Definition, Match, Parser, Standing, Version};
use crate::project::Config;
use crate::rules::{
    Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope, Severity, policy,
};
use crate::{group, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::EngineFlagUnknown.into_str(),
        summary: "A server is given an option or a choice that its image's engine does not take",
        explanation: "The server exits as it starts, after the job has queued for GPUs. The options are read from \
            the source of vLLM, SGLang or ATOM, at the tag or commit that the image names. A unique prefix of a \
            name is accepted, as are vLLM's underscores, dotted keys and `--no-` forms. A Dynamo worker also takes \
            Dynamo's own options, and none of those of vLLM's HTTP front end.\n\n\
            It is an error only if the version is exact and all its definitions were read. A dated nightly, and a \
            value outside an option's choices, give a warning. When an image bump deprecates an option in use, \
            that is a note. A patched engine is not judged.",
        example: "vllm serve $MODEL --disable-log-requests  # vLLM v0.17.0 has no such option",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// An engine at one version.
struct Read {
    version: Version,
    parser: Rc<Parser>,
}

/// Why a parser refuses an option.
enum Refusal<'a> {
    Unknown,
    Ambiguous(Vec<&'a str>),
    Removed(&'a Definition, &'a str),
    FrontEnd(&'a Definition),
    Choice(&'a Definition, &'a str),
}

fn check(cx: &Context, out: &mut Output) {
    let mut doubts = Doubts::default();
    let jobs = super::jobs(cx);
    for (key, jobs) in group::by_key(jobs.iter().map(|job| (&job.row.config.key, job))) {
        let config = &jobs[0].row.config;
        let engine = match Read::of_image(cx, &config.image) {
            Ok(engine) => engine,
            Err(why) => {
                doubts.add(key, why);
                continue;
            }
        };
        let findings = judge_key(cx, config, &engine, &jobs, &mut doubts);
        let is_whole = engine.version.exact && shows_all_servers(cx, config);
        if findings.is_empty() && is_whole && !doubts.is_about(key) {
            let text = format!(
                "the benchmark servers of `{key}` are given no option that {} refuses by name",
                engine.version
            );
            out.verify(Some(key), config.field_place("image"), text);
        }
        for finding in findings {
            out.report(finding.key(key));
        }
    }
    doubts.report(out, "the engine's options for");
}

fn shows_all_servers(cx: &Context, config: &Rc<Config>) -> bool {
    let is_shown = |row: &Row| {
        let routes = cx.side.routes(row);
        routes.iter().all(|route| {
            cx.side
                .effective(row, route)
                .is_some_and(|effective| effective.shows_servers())
        })
    };
    config.expands_whole() && expand::rows(config).iter().all(is_shown)
}

fn judge_key(
    cx: &Context,
    config: &Rc<Config>,
    engine: &Read,
    jobs: &[&FollowedJob],
    doubts: &mut Doubts,
) -> Vec<Finding> {
    let before = image_before(cx, config).and_then(|image| Read::of_image(cx, image).ok());
    let mut findings = Vec::new();
    let mut workers = HashMap::new();
    let mut seen = HashSet::new();
    let mut of_patched = BTreeSet::new();
    let is_patched = LazyCell::new(|| policy::patches_engine(cx, config));
    for server in jobs.iter().flat_map(|job| servers::of(cx, job)) {
        if server.engine != Some(engine.version.engine) {
            doubts.add(
                &config.key,
                "a server is not the one that the image is named for",
            );
            continue;
        }
        let revision = server.dynamo.as_ref().map(|dynamo| dynamo.revision.clone());
        for given in &server.options {
            if !seen.insert((
                given.name.clone(),
                given.value.clone(),
                given.place.clone(),
                revision.clone(),
            )) {
                continue;
            }
            let Some(refusal) = engine.refusal(given, revision.is_some()) else {
                let note = before
                    .as_ref()
                    .and_then(|before| newly_deprecated(engine, before, given));
                findings.extend(
                    note.map(|note| note.related(config.field_place("image"), "the image")),
                );
                continue;
            };
            let worker = revision.as_ref().map(|revision| {
                let read = || {
                    Worker::read(
                        cx.project().store(),
                        engine.version.engine,
                        revision.as_deref(),
                    )
                };
                &*workers.entry(revision.clone()).or_insert_with(read)
            });
            if worker.is_some_and(|worker| worker.takes(&given.name))
                || engine.may_come_next(cx, given, worker.is_some())
            {
                continue;
            }
            // No patch of the engine gives a worker a front end.
            if !matches!(refusal, Refusal::FrontEnd(_)) && *is_patched {
                of_patched.insert(given.name.clone());
                continue;
            }
            let finding = finding(engine, before.as_ref(), given, &refusal, worker);
            findings.push(finding.related(config.field_place("image"), "the image"));
        }
    }
    if !of_patched.is_empty() {
        let names = words::quoted(of_patched);
        doubts.add(
            &config.key,
            format!(
                "{} would refuse {names}, but the job patches it",
                engine.version
            ),
        );
    }
    findings
}

/// The key's image at the base, if the change replaces it.
fn image_before<'a>(cx: &Context<'a>, config: &Config) -> Option<&'a str> {
    let before = cx.plan.reach(&config.key)?.before.as_ref()?;
    if before.image == config.image {
        None
    } else {
        Some(&before.image)
    }
}

impl Read {
    fn of_image(cx: &Context, image: &str) -> Result<Self, String> {
        Self::at(
            cx,
            Version::of_image(image).ok_or("the image names no version of vLLM, SGLang or ATOM")?,
        )
    }

    fn at(cx: &Context, version: Version) -> Result<Self, String> {
        Ok(Self {
            parser: cx
                .revisions
                .engines
                .parser(cx.project().store(), &version)?,
            version,
        })
    }

    fn refusal<'a>(&'a self, given: &'a Given, is_worker: bool) -> Option<Refusal<'a>> {
        let definition = match self.parser.find(&given.name) {
            Match::None => return Some(Refusal::Unknown),
            Match::Several(names) => return Some(Refusal::Ambiguous(names)),
            Match::One(definition) => definition,
        };
        if let Standing::Removed(advice) = &definition.standing {
            return Some(Refusal::Removed(definition, advice));
        }
        if is_worker && definition.front_end {
            return Some(Refusal::FrontEnd(definition));
        }
        let value = given
            .value
            .as_deref()
            .filter(|value| !given.name.contains('.') && !definition.takes(value))?;
        Some(Refusal::Choice(definition, value))
    }

    /// Whether the image is a nightly after this release, and the next release takes the option.
    fn may_come_next(&self, cx: &Context, given: &Given, is_worker: bool) -> bool {
        if self.version.exact {
            return false;
        }
        let next = self.version.next().and_then(|next| Self::at(cx, next).ok());
        next.is_some_and(|next| next.refusal(given, is_worker).is_none())
    }

    fn definition(&self, given: &Given) -> Option<&Definition> {
        if let Match::One(definition) = self.parser.find(&given.name) {
            Some(definition)
        } else {
            None
        }
    }
}

fn finding(
    engine: &Read,
    before: Option<&Read>,
    given: &Given,
    refusal: &Refusal,
    worker: Option<&Worker>,
) -> Finding {
    let Read { version, parser } = engine;
    let name = &given.name;
    let earlier = before.filter(|before| before.refusal(given, worker.is_some()).is_none());
    let earlier = earlier.and_then(|before| Some((&before.version, before.definition(given)?)));
    let (problem, help, definition) = match refusal {
        Refusal::Unknown => {
            let help = match (
                earlier.map(|(_, definition)| &definition.standing),
                parser.nearest(name),
            ) {
                (Some(Standing::Deprecated(Some(replacement))), _) => {
                    format!("use `{replacement}`")
                }
                (_, Some(near)) => format!("drop it, unless `{near}` is meant"),
                (_, None) => "drop it, or use an image that has it".to_owned(),
            };
            (format!("{version} has no option `{name}`"), help, None)
        }
        Refusal::Ambiguous(names) => (
            format!("in {version}, `{name}` is only the start of several options"),
            format!("write one of {}", words::quoted(names)),
            None,
        ),
        Refusal::Removed(definition, advice) => (
            format!("{version} has removed `{name}`"),
            (*advice).to_owned(),
            Some(definition),
        ),
        Refusal::FrontEnd(definition) => (
            format!(
                "`{name}` belongs to the HTTP front end of {version}, which a Dynamo worker does not have"
            ),
            "drop it; a worker's parsers are chosen with Dynamo's `--dyn-` options".to_owned(),
            Some(definition),
        ),
        Refusal::Choice(definition, value) => (
            format!("in {version}, `{value}` is not among the choices of `{name}`"),
            format!(
                "it takes {}",
                words::quoted(definition.choices.iter().flatten())
            ),
            Some(definition),
        ),
    };
    let unless = if !version.exact {
        Some("the image, which is not exactly that version, differs")
    } else if matches!(refusal, Refusal::Choice(..)) {
        Some("a plugin adds it")
    } else if worker.is_some_and(|worker| !worker.exact) {
        Some("this version of Dynamo, which could not be read, takes it itself")
    } else if parser.unread.is_some() {
        Some("it is among the definitions that could not be read")
    } else if !given.certain {
        Some("the runner takes another branch")
    } else {
        None
    };
    let (severity, message) = match unless {
        Some(unless) => (
            Severity::Warning,
            format!("{problem}, so the server exits as it starts, unless {unless}"),
        ),
        None => (
            Severity::Error,
            format!("{problem}, so the server exits as it starts"),
        ),
    };
    let subject = format!("{} {}", version.engine, parser.spelling(name));
    let finding =
        Finding::new(severity, Effect::Job, subject, given.place.clone(), message).help(help);
    let mut finding = match definition {
        Some(definition) => finding.related(definition.place.clone(), "its definition"),
        None => finding.related(
            parser.unread.as_ref().unwrap_or(&parser.place).clone(),
            "the engine's options",
        ),
    };
    if let Some((version, definition)) = earlier {
        finding = finding.related(
            definition.place.clone(),
            format!("{version}, which the key ran before, took it"),
        );
    }
    finding
}

fn newly_deprecated(engine: &Read, before: &Read, given: &Given) -> Option<Finding> {
    let definition = engine.definition(given)?;
    let (Standing::Deprecated(replacement), Standing::Current) =
        (&definition.standing, &before.definition(given)?.standing)
    else {
        return None;
    };
    let message = format!(
        "`{}` was deprecated between {} and {}",
        given.name, before.version, engine.version
    );
    let mut note = Finding::note(
        Effect::Hygiene,
        format!("deprecated {}", given.name),
        given.place.clone(),
        message,
    );
    note.help = replacement
        .as_ref()
        .map(|replacement| format!("use `{replacement}`"));
    Some(note.related(definition.place.clone(), "its definition"))
}

#[cfg(test)]
mod tests;
