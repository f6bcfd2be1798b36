use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use crate::project::{Arm, Config};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::yaml::Node;
use crate::{group, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::RowsDuplicated.into_str(),
        summary: "Two search-space entries give the same job",
        explanation: "The point then takes GPUs twice, and one result stands for both. Entries of one key are \
            compared, and those of keys that differ only in name, which gives a note. A field that states its \
            default counts as absent.\n\n\
            Entries that differ in anything else, such as their recipe or offload, are left alone.",
        example: "- { tp: 8, conc-start: 4, conc-end: 64 }\n- { tp: 8, ep: 1, conc-list: [64, 128] }  # 64 runs twice",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let masters = cx.project().masters();
    for config in cx.configs.iter().filter(|config| cx.is_direct(&config.key)) {
        let shared = |config: &Config| stated(&config.node, &["scenarios", "seq-len-configs"]);
        let is_twin = |other: &&Rc<Config>| {
            other.key != config.key
                && other.image == config.image
                && other.runner == config.runner
                && shared(other) == shared(config)
        };
        let mut first: HashMap<(String, u32), (&Rc<Config>, &Arm)> = HashMap::new();
        for twin in masters.configs.iter().filter(is_twin) {
            for arm in &twin.arms {
                let job = job(arm);
                first.extend(
                    arm.concurrencies
                        .iter()
                        .map(|level| ((job.clone(), *level), (twin, &**arm))),
                );
            }
        }
        for arm in &config.arms {
            let job = job(arm);
            let mut repeated = Vec::new();
            for level in &arm.concurrencies {
                if let Some((owner, earlier)) = first.insert((job.clone(), *level), (config, arm)) {
                    repeated.push((
                        (owner.key == config.key, owner.place_of(&earlier.node)),
                        *level,
                    ));
                }
            }
            for ((is_own, earlier), levels) in group::by_key(repeated) {
                let (severity, whose) = if is_own {
                    (Severity::Warning, "this key")
                } else {
                    (Severity::Note, "another key")
                };
                let message = format!(
                    "{whose} already runs the same job at concurrency {}",
                    words::listed(&levels)
                );
                let subject = format!("{} {job} {levels:?}", config.key);
                let finding = Finding::new(
                    severity,
                    Effect::Hygiene,
                    subject,
                    config.place_of(&arm.node),
                    message,
                )
                .related(earlier, "this entry has it too")
                .help("list each point once");
                out.report(finding.key(&config.key).cause(&*config.key));
            }
        }
    }
}

/// Text that is equal for two entries exactly when their jobs differ only in concurrency.
fn job(arm: &Arm) -> String {
    let block = stated(&arm.block, &["search-space"]);
    let entry = stated(&arm.node, &["conc-list", "conc-start", "conc-end"]);
    format!("{} {block} {entry}", arm.workload.label())
}

/// A mapping in the order of its names, without these fields and those that state their default.
fn stated(node: &Node, without: &[&str]) -> Value {
    if !node.is_map() {
        return node.to_json();
    }
    let mut fields: Vec<_> = node
        .fields()
        .filter(|(name, value)| !without.contains(name) && !is_default(name, value))
        .collect();
    fields.sort_by_key(|(name, _)| *name);
    fields
        .into_iter()
        .map(|(name, value)| (name, stated(value, &[])))
        .collect()
}

fn is_default(name: &str, value: &Node) -> bool {
    match name {
        "ep" | "pp" | "dcp-size" | "pcp-size" => value.as_u32() == Some(1),
        "spec-decoding" | "kv-offloading" => value.text() == Some("none"),
        _ => value.as_bool() == Some(false),
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::launchers::{H200_KEY, MASTER, edited};
    use crate::testing::{Repo, review};

    const ID: &str = super::RULE.info.id;

    #[test]
    fn a_shared_point_is_reported_however_the_defaults_are_spelt() {
        let with = |entry| {
            edited(
                H200_KEY,
                MASTER,
                "{ tp: 8, ep: 8, conc-list: [128, 256] }",
                entry,
            )
        };
        let report = with("{ ep: 1, tp: 4, dp-attn: false, conc-list: [64, 128] }");
        assert!(
            report
                .only(ID)
                .message
                .starts_with("this key already runs the same job at concurrency 64")
        );
        with("{ tp: 4, ep: 4, conc-list: [64, 128] }").assert_quiet(ID);
        with("{ tp: 4, conc-list: [128] }").assert_quiet(ID);
    }

    #[test]
    fn a_key_that_differs_only_in_name_repeats_its_original() {
        let base = Repo::launchers();
        let (original, _) = base.text(MASTER).split_once("\n\n").unwrap();
        let copy = format!("\n{}\n", original.replace(H200_KEY, "heron-copy"));
        let report = review(&base, &base.append(MASTER, &copy).entry("heron-copy"));
        assert_eq!(report.only(ID).config_keys, ["heron-copy"]);
    }
}
