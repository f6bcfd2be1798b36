//! Tells the faults that a change brings from those that the base has too.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use super::{Context, Effect, Finding, Output, Severity};
use crate::project::Config;
use crate::resolve::{Revision, Route};
use crate::{Place, Status, expand};

/// Runs the rule again at the base, over only the keys that it found fault with.
pub(super) fn mark(cx: &Context, findings: &mut [Finding], check: impl Fn(&Context) -> Output) {
    let masters = cx.base.project.masters();
    let keys: BTreeSet<&str> = findings
        .iter()
        .flat_map(|finding| &finding.config_keys)
        .map(String::as_str)
        .collect();
    let configs: Vec<_> = keys
        .into_iter()
        .filter_map(|key| masters.get(key).cloned())
        .collect();
    let at_base = |path: &String| {
        cx.change
            .file(path)
            .map_or(path.as_str(), |file| file.base_path())
            .to_owned()
    };
    let files: Vec<String> = cx
        .files
        .iter()
        .map(at_base)
        .filter(|path| cx.change.base.is_file(path))
        .collect();
    let before = check(&Context {
        side: cx.base,
        configs: &configs,
        files: &files,
        ..*cx
    });

    let renamed: HashMap<&str, &str> = cx.change.renames().collect();
    let mut known: HashMap<String, HashSet<&str>> = HashMap::new();
    for old in &before.findings {
        let paths: BTreeSet<&str> = places(old).map(|place| &*place.path).collect();
        let subject = paths
            .into_iter()
            .fold(old.subject.clone(), |subject, path| {
                let new = renamed
                    .get(path)
                    .map(|new| (*new).to_owned())
                    .or_else(|| successor(cx, old, path));
                new.map_or_else(|| subject.clone(), |new| subject.replace(path, &new))
            });
        known
            .entry(subject)
            .or_default()
            .extend(old.config_keys.iter().map(String::as_str));
    }
    for finding in findings {
        let covers = |keys: &HashSet<&str>| {
            keys.is_empty()
                || finding
                    .config_keys
                    .iter()
                    .all(|key| keys.contains(key.as_str()))
        };
        finding.preexisting =
            known.get(&finding.subject).is_some_and(covers) || was_out_of_sight(cx, finding);
    }
}

fn places(finding: &Finding) -> impl Iterator<Item = &Place> {
    std::iter::once(&finding.place).chain(finding.related.iter().map(|trace| &trace.place))
}

fn routes(side: &Revision, config: &Rc<Config>) -> Vec<Route> {
    expand::sample(config)
        .iter()
        .flat_map(|row| side.routes(row).to_vec())
        .collect()
}

/// The new file that a finding's key runs in place of a removed one: the same script, renamed and edited.
fn successor(cx: &Context, old: &Finding, path: &str) -> Option<String> {
    if cx.change.head.is_file(path) {
        return None;
    }
    let reach = cx.plan.reach(old.config_keys.first()?)?;
    let targets = routes(cx.head, &reach.config)
        .into_iter()
        .filter_map(|route| route.target);
    targets
        .filter(|target| !cx.change.base.is_file(target))
        .unique()
        .exactly_one()
        .ok()
}

/// Whether the fault lies wholly in files that the change leaves alone, and the base shows no
/// sign of it only because no row of these keys got that far.
fn was_out_of_sight(cx: &Context, finding: &Finding) -> bool {
    let unfollowed = |key: &String| {
        let before = cx.plan.reach(key).and_then(|reach| reach.before.as_ref());
        before.is_some_and(|config| {
            routes(cx.base, config)
                .iter()
                .all(|route| route.status == Status::Unknown)
        })
    };
    let untouched = places(finding).all(|place| cx.change.file(&place.path).is_none());
    let of_the_file = finding.effect == Effect::Hygiene
        || (finding.effect == Effect::Result && finding.config_keys.iter().all(unfollowed));
    untouched && !finding.config_keys.is_empty() && of_the_file
}

/// An old fault stays in the review if it will hurt this change's own sweep.
pub(crate) fn still_matters(cx: &Context, finding: &Finding) -> bool {
    let runs = |key: &String| cx.plan.reach(key).is_some_and(|reach| reach.runs);
    cx.options.all
        || match finding.effect {
            Effect::Setup => finding.severity == Severity::Error,
            Effect::Job | Effect::Result | Effect::Policy => finding.config_keys.iter().any(runs),
            Effect::Merge | Effect::Hygiene => false,
        }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Repo, review};

    #[test]
    fn a_fault_stays_old_when_its_script_is_renamed_and_edited() {
        let (old, new) = (
            "benchmarks/single_node/heron_fp8_mi355x.sh",
            "benchmarks/single_node/heron_fp8_mi355x_vllm.sh",
        );
        let base = Repo::launchers().edit(old, "check_env_vars", "check_env_vars UNHEARD_OF");
        let head = base.rename(old, new).edit(new, "0.9", "0.8").edit(
            "runners/launch_mi355x-lab.sh",
            "mi355x.sh",
            "mi355x_${FRAMEWORK}.sh",
        );
        assert!(
            review(&base, &head.entry("heron-fp8-mi355x-vllm"))
                .only("shell-undefined-variable")
                .preexisting
        );
    }
}
