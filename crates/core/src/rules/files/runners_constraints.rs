//! What set-up demands of `runners.yaml`.
//!
//! The tables are a mirror, so the repository outranks them: what the base already does is taken
//! to be allowed, and nothing is certain in a change that edits the code that they mirror.

use std::collections::HashMap;

use crate::project::{CLUSTER, Runners};
use crate::rules::schema::report_violations;
use crate::rules::{Context, Effect, Finding, Output, Severity};
use crate::upstream::clusters::{self as upstream, Record};
use crate::upstream::schema::RUNNERS;
use crate::yaml::Node;
use crate::{Place, words};

pub(super) fn check(cx: &Context, out: &mut Output) {
    let Some(runners) = cx.project().runners() else {
        return;
    };
    for label in runners
        .labels
        .iter()
        .filter(|label| label.runners.is_empty())
    {
        let message = format!("the label `{}` must list at least one runner", label.name);
        out.report(Finding::error(
            Effect::Setup,
            &label.name,
            label.place.clone(),
            message,
        ));
    }
    let before = if cx.change.files.is_empty() {
        None
    } else {
        cx.base.project.runners()
    };
    let before = before.as_ref().map(|before| &before.root);
    let has_clusters = |root: &Node| root.get("clusters").is_some();
    if cx.project().layout.has_bash_launchers()
        || !before.into_iter().chain([&runners.root]).any(has_clusters)
    {
        let violations = cx
            .project()
            .schema()
            .validate(RUNNERS, &runners.root, &|_| false);
        return report_violations(
            out,
            &runners.path,
            violations,
            |node| node.place(&runners.path),
            |_, finding| finding,
        );
    }
    let code = cx.project().layout.path(upstream::MODELS);
    let certain = !cx
        .change
        .files
        .iter()
        .any(|file| file.path.starts_with(&code));
    let file = RunnersFile {
        runners: &runners,
        before,
        certain,
    };
    for record in &upstream::RECORDS {
        file.records(record, out);
    }
    file.sizes(out);
    file.pairing(out);
    file.schedulers(out);
}

struct RunnersFile<'a> {
    runners: &'a Runners,
    before: Option<&'a Node>,
    certain: bool,
}

/// The entries at a path, each as its key and its value. The root stands for its own key.
fn entries<'a>(root: &'a Node, path: &[&str]) -> Vec<(&'a Node, &'a Node)> {
    path.iter().fold(vec![(root, root)], |found, step| {
        let pairs = found.into_iter().flat_map(|(_, node)| node.pairs());
        pairs
            .filter(|(key, _)| *step == "*" || key.text() == Some(step))
            .map(|(key, value)| (key, value))
            .collect()
    })
}

fn named(key: &Node) -> String {
    match key.text() {
        Some(name) => format!("`{name}`"),
        None => "the file".into(),
    }
}

/// The known name of which this one is a misspelling.
fn meant<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let most = if name.len() < 8 { 1 } else { 2 };
    words::nearest(&name.replace('_', "-"), known, most)
        .first()
        .map(|(_, near)| *near)
}

impl RunnersFile<'_> {
    fn refusal(&self, place: Place, problem: String) -> Finding {
        let severity = if self.certain {
            Severity::Error
        } else {
            Severity::Warning
        };
        let message = format!("{problem}, so set-up refuses `runners.yaml`");
        Finding::new(severity, Effect::Setup, problem, place, message)
    }

    fn records(&self, record: &Record, out: &mut Output) {
        let path = &self.runners.path;
        let now = entries(&self.runners.root, record.path);
        let old = self
            .before
            .map(|root| entries(root, record.path))
            .unwrap_or_default();
        let known = || record.required.iter().chain(record.optional).copied();
        let is_demanded = |name: &str| {
            if old.is_empty() {
                now.iter().any(|(_, node)| node.get(name).is_some())
            } else {
                old.iter().all(|(_, node)| node.get(name).is_some())
            }
        };
        for (owner, node) in &now {
            let mut missing: Vec<&str> = record.required.to_vec();
            if node.get("scheduler").and_then(Node::text) == Some(upstream::SLURM) {
                missing.push(upstream::SLURM);
            }
            missing.retain(|name| node.get(name).is_none() && is_demanded(name));
            for (key, value) in node.pairs() {
                let Some(name) = key
                    .text()
                    .filter(|name| !known().any(|known| known == *name))
                else {
                    continue;
                };
                let in_use = old.iter().any(|(_, node)| node.entry(name).is_some());
                let is_kept = |(was, node): &(&Node, &Node)| {
                    was.text() == owner.text()
                        && node.entry(name).is_some_and(|(_, old)| old == value)
                };
                match meant(name, known().filter(|known| node.entry(known).is_none())) {
                    Some(near) if !in_use => {
                        missing.retain(|name| *name != near);
                        let problem = format!("`{name}` is not a field of {}", named(owner));
                        let mut finding = self.refusal(key.place(path), problem);
                        if name.replace('_', "-") == near {
                            // A pydantic model may take its fields under their Python names too.
                            finding.severity = Severity::Warning;
                        }
                        out.report(finding.help(format!("did you mean `{near}`?")));
                    }
                    _ if self.before.is_some() && !old.iter().any(is_kept) => out.skip(
                        format!("`{name}` of {} in `runners.yaml`", named(owner)),
                        "the field is new to sweepcheck; set-up refuses it unless upstream's code has it",
                    ),
                    _ => {}
                }
            }
            if !missing.is_empty() {
                let problem = format!("{} lacks {}", named(owner), words::quoted(missing));
                out.report(self.refusal(owner.place(path), problem));
            }
        }
    }

    fn sizes(&self, out: &mut Output) {
        for (id, cluster) in self
            .runners
            .root
            .get("clusters")
            .into_iter()
            .flat_map(Node::fields)
        {
            for name in upstream::POSITIVE {
                if let Some(value) = cluster.get(name)
                    && value.as_int().is_none_or(|number| number <= 0)
                {
                    let problem = format!("`{name}` of `{id}` is not an integer above 0");
                    out.report(self.refusal(value.place(&self.runners.path), problem));
                }
            }
        }
    }

    /// Labels and records pair one to one, and each runner is in exactly one cluster.
    fn pairing(&self, out: &mut Output) {
        let Runners { path, root, labels } = self.runners;
        let (Some(_), Some(records)) = (root.get("labels"), root.get("clusters")) else {
            return;
        };
        let clusters = || {
            labels
                .iter()
                .filter_map(|label| Some((label.name.strip_prefix(CLUSTER)?, label)))
        };
        let mut unlabelled: Vec<(&str, &Node)> = records
            .pairs()
            .iter()
            .filter_map(|(key, _)| Some((key.text()?, key)))
            .collect();
        unlabelled.retain(|(id, _)| clusters().all(|(labelled, _)| labelled != *id));
        for (id, label) in clusters().filter(|(id, _)| records.entry(id).is_none()) {
            let problem = format!("the label `{}` has no record in `clusters`", label.name);
            let finding = self.refusal(label.place.clone(), problem);
            let near = meant(id, unlabelled.iter().map(|(id, _)| *id));
            out.report(
                match unlabelled
                    .extract_if(.., |(id, _)| Some(*id) == near)
                    .next()
                {
                    Some((near, key)) => finding
                        .help(format!("give it and the record `{near}` one name"))
                        .related(key.place(path), "this record has no label"),
                    None => finding.help(format!("add the record `{id}`, or remove the label")),
                },
            );
        }
        for (id, key) in &unlabelled {
            let finding = self.refusal(
                key.place(path),
                format!("the cluster `{id}` has no label `{CLUSTER}{id}`"),
            );
            out.report(
                finding.help("add the label with the cluster's runners, or remove the record"),
            );
        }
        let mut homes: HashMap<&str, Vec<&str>> = HashMap::new();
        for (id, label) in clusters() {
            for runner in &label.runners {
                homes.entry(runner).or_default().push(id);
            }
        }
        homes.values_mut().for_each(Vec::dedup);
        for label in labels {
            for runner in &label.runners {
                let problem = match homes.get(runner.as_str()) {
                    // The label that it needs has been reported as missing.
                    None if !unlabelled.is_empty() => continue,
                    None => format!("the runner `{runner}` is in no `{CLUSTER}` label"),
                    Some(ids) if ids.len() > 1 && label.name.starts_with(CLUSTER) => {
                        format!(
                            "the runner `{runner}` is in the clusters {}",
                            words::quoted(ids)
                        )
                    }
                    Some(_) => continue,
                };
                let finding = self.refusal(label.place.clone(), problem);
                out.report(
                    finding.help(format!("list each runner in exactly one `{CLUSTER}` label")),
                );
            }
        }
    }

    fn schedulers(&self, out: &mut Output) {
        let Some(before) = self.before else { return };
        for (id, cluster) in self
            .runners
            .root
            .get("clusters")
            .into_iter()
            .flat_map(Node::fields)
        {
            let record = cluster.get(upstream::SLURM);
            if record.is_some() && record != before.at(&["clusters", id, upstream::SLURM]) {
                out.skip(
                    format!("the `slurm` record of `{id}`"),
                    "its fields change too often to mirror",
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Severity;
    use crate::testing::{Repo, review};

    const RULE: &str = "master-schema-violation";
    const RUNNERS: &str = "inferencex-e2e/configs/runners.yaml";

    #[test]
    fn each_fault_is_one_error() {
        let base = Repo::recipes();
        for (from, to, problem) in [
            (
                "gpus-per-node",
                "gpu-per-node",
                "did you mean `gpus-per-node`?",
            ),
            (
                "gpus-per-node: 8",
                "gpus-per-node: 0",
                "is not an integer above 0",
            ),
            (
                "gpus-per-node: 8",
                "gpus-per-node: eight",
                "is not an integer above 0",
            ),
            ("entries:", "entires:", "did you mean `entries`?"),
            ("\nclusters:", "\ncluster:", "did you mean `clusters`?"),
            ("    arch: x86_64\n", "", "`h200-east` lacks `arch`"),
            (
                "    slurm: { partition: main, volumes: {}, srt-slurm: {} }\n",
                "",
                "lacks `slurm`",
            ),
            (
                "  cluster:h200-east: [h200-east_00, h200-east_01]\n",
                "",
                "has no label `cluster:h200-east`",
            ),
            (
                "labels:\n",
                "labels:\n  cluster:spare: [spare_00]\n",
                "has no record",
            ),
            (
                "cluster:h200-east",
                "cluster:h200-eats",
                "the record `h200-east` one name",
            ),
            (
                "h200: [",
                "h200: [h200-east_02, ",
                "`h200-east_02` is in no `cluster:` label",
            ),
            (
                "[gb200-north_00]",
                "[gb200-north_00, b200-east_00]",
                "is in the clusters",
            ),
        ] {
            let report = review(&base, &base.edit(RUNNERS, from, to));
            let finding = report.only(RULE);
            let related = finding.related.iter().map(|trace| &trace.message);
            let mut texts = related.chain([&finding.message]).chain(&finding.help);
            assert!(texts.any(|text| text.contains(problem)), "{finding:?}");
            assert_eq!(finding.severity, Severity::Error);
        }
    }

    #[test]
    fn a_new_field_is_not_checked_where_the_change_touches_it() {
        let base = Repo::recipes();
        let head = base.edit(RUNNERS, "    arch:", "    cooling: liquid\n    arch:");
        for (base, head, listed) in [
            (&base, &head, true),
            (&head, &head.edit(RUNNERS, "850_000", "1"), false),
        ] {
            let report = review(base, head);
            report.assert_quiet(RULE);
            assert_eq!(
                report
                    .not_checked
                    .iter()
                    .any(|gap| gap.what.contains("`cooling`")),
                listed
            );
        }
    }

    #[test]
    fn the_repository_outranks_the_mirror() {
        let base = Repo::recipes();
        let head = base.edit(RUNNERS, "    arch: x86_64\n", "");
        review(&head, &head.entry("atlas-fp8-h200-sglang")).assert_quiet(RULE);
        let with_code = head.write("inferencex-e2e/infx/clusters/model.py", "arch = None\n");
        assert_eq!(
            review(&base, &with_code).only(RULE).severity,
            Severity::Warning
        );
    }
}
