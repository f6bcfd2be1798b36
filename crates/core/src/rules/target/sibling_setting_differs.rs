use std::rc::Rc;

use itertools::Itertools;

use crate::expand::{self, Row};
use crate::project::{Config, Scenario};
use crate::resolve::{Revision, RoleKind};
use crate::rules::{
    Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};
use crate::{Effective, Place, Role, Setting, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::SiblingSettingDiffers.into_str(),
        summary: "A job lacks, or has just lost, a setting that all its siblings have",
        explanation: "Most changes copy a neighbour, and a line that gets lost on the way changes what is \
            measured. The rule looks for a tool-call parser, a reasoning parser, the gate on server metrics, \
            prefix caching turned off, and a node of their own for etcd and NATS. It never compares tuning \
            values.\n\n\
            A new job's siblings are the other jobs of its key. A new key's are the nearest keys of the same \
            framework and scenario; for a parser, only those of the same model. There must be at least three. \
            An old job needs none, if the change removes the setting. That is a warning when other jobs of the \
            key keep it, except for the node; all else is a note. \
            A setting that a new entry speaks of is left alone.",
        example: "vllm serve \"$MODEL\"  # every other fixed-length vLLM script has --no-enable-prefix-caching",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

const FEWEST_SIBLINGS: usize = 3;
/// Each sibling key costs a script or a recipe to read.
const MOST_SIBLINGS: usize = 12;

/// Something that jobs of one kind all do, in whatever spelling.
struct Habit {
    /// What a job without it does not do.
    does: &'static str,
    scenario: Option<Scenario>,
    /// Only jobs of the same model show whether it is needed.
    of_model: bool,
    /// How much it weighs when one job loses it and others of the key keep it.
    partial_loss: Severity,
    /// Parts of its settings' names, by which an entry speaks of it.
    names: &'static [&'static str],
    setting: fn(&Role) -> Option<&Setting>,
}

const HABITS: [Habit; 5] = [
    Habit {
        does: "set a tool-call parser",
        scenario: Some(Scenario::Agentic),
        of_model: true,
        partial_loss: Severity::Warning,
        names: &["parser"],
        setting: |role| {
            role.settings()
                .find(|setting| setting.is_about(&["tool-call-parser", "tool-parser"]))
        },
    },
    Habit {
        does: "set a reasoning parser",
        scenario: Some(Scenario::Agentic),
        of_model: true,
        partial_loss: Severity::Warning,
        names: &["parser"],
        setting: |role| {
            role.settings()
                .find(|setting| setting.is_about(&["reasoning-parser"]))
        },
    },
    Habit {
        does: "require the server's metrics",
        scenario: Some(Scenario::Agentic),
        of_model: false,
        partial_loss: Severity::Warning,
        names: &["metric"],
        setting: |role| {
            role.var("AIPERF_REQUIRED_SERVER_METRIC_PREFIX")
                .filter(|var| !var.is_off())
        },
    },
    Habit {
        does: "turn prefix caching off",
        scenario: Some(Scenario::Fixed),
        of_model: false,
        partial_loss: Severity::Warning,
        names: &["prefix cach", "radix", "block reuse"],
        setting: |role| {
            let disables = role.arg(&["no-enable-prefix-caching", "disable-radix-cache"]);
            let enables = role.arg(&[
                "enable-prefix-caching",
                "kv_cache_config.enable_block_reuse",
            ]);
            disables
                .filter(|arg| !arg.is_off())
                .or(enables.filter(|arg| arg.is_off()))
        },
    },
    Habit {
        does: "give etcd and NATS a node of their own",
        scenario: None,
        of_model: true,
        partial_loss: Severity::Note,
        names: &["etcd", "dedicated"],
        setting: |role| {
            role.arg(&["infra.etcd_nats_dedicated_node"])
                .filter(|arg| !arg.is_off())
        },
    },
];

impl Habit {
    fn shown_by(&self, effective: &Effective) -> Option<Setting> {
        effective.roles.iter().find_map(self.setting).cloned()
    }

    /// The setting in the first of these jobs and their number, if there are enough and all have it.
    fn shared_by(&self, jobs: &[Rc<Effective>]) -> Option<(Setting, usize)> {
        let settings: Vec<Setting> = jobs
            .iter()
            .map(|job| self.shown_by(job))
            .collect::<Option<_>>()?;
        if settings.len() < FEWEST_SIBLINGS {
            return None;
        }
        Some((settings.into_iter().next()?, jobs.len()))
    }
}

fn check(cx: &Context, out: &mut Output) {
    let bullets = cx
        .plan
        .entries()
        .iter()
        .flat_map(|entry| entry.description());
    let said = bullets
        .map(str::to_lowercase)
        .join(" ")
        .replace(['-', '_'], " ");
    for config in cx.configs.iter().filter(|config| {
        cx.plan
            .reach(&config.key)
            .is_some_and(|reach| reach.is_direct())
    }) {
        let jobs = Context {
            configs: std::slice::from_ref(config),
            ..*cx
        }
        .followed_jobs();
        for habit in HABITS
            .iter()
            .filter(|habit| !habit.names.iter().any(|name| said.contains(name)))
        {
            let lacks = |job: &&FollowedJob| {
                habit
                    .scenario
                    .is_none_or(|scenario| scenario == job.row.arm.workload.scenario())
                    && is_whole(&job.effective)
                    && habit.shown_by(&job.effective).is_none()
            };
            if let Some(finding) = jobs
                .iter()
                .filter(lacks)
                .find_map(|job| judge(cx, habit, job, &jobs))
            {
                out.report(finding.key(&config.key).cause(habit.does));
            }
        }
    }
}

fn is_whole(effective: &Effective) -> bool {
    effective.shows_servers() && effective.role(RoleKind::Client).is_some()
}

fn judge(
    cx: &Context,
    habit: &Habit,
    job: &FollowedJob,
    of_key: &[FollowedJob],
) -> Option<Finding> {
    let row = &job.row;
    let key = &row.config.key;
    let target = job.route.target.as_deref()?;
    let place = if cx.change.file(target).is_some() {
        own_place(job, target)
    } else {
        row.place()
    };
    let finding = |severity, message: String, setting: &Setting| {
        Finding::new(
            severity,
            Effect::Result,
            format!("{key} {}", habit.does),
            place.clone(),
            message,
        )
        .help(format!(
            "set `{}`, or say in the entry why it is left out",
            setting.name
        ))
    };
    let is_other = |other: &&FollowedJob| {
        other.row.arm.workload.scenario() == row.arm.workload.scenario()
            && (&other.route.target, &other.route.variant)
                != (&job.route.target, &job.route.variant)
    };
    let others: Vec<_> = of_key
        .iter()
        .filter(is_other)
        .map(|other| other.effective.clone())
        .collect();

    if let Some(before) = cx.comparison.before(row, &job.route) {
        let lost = habit.shown_by(&before)?;
        let is_kept = others.iter().any(|other| habit.shown_by(other).is_some());
        let (severity, rest) = if is_kept {
            (habit.partial_loss, ", while other jobs of the key still do")
        } else {
            (Severity::Note, "")
        };
        let message = format!(
            "{} loses `{}`, and so does not {}{rest}",
            row.label(),
            lost.name,
            habit.does
        );
        return Some(
            finding(severity, message, &lost)
                .related(cx.change.base.own(lost.place), "it was set here"),
        );
    }
    if let Some((setting, count)) = habit.shared_by(&others) {
        let message = format!(
            "{} does not {}, and the key's {count} other jobs all do",
            row.label(),
            habit.does
        );
        return Some(
            finding(Severity::Note, message, &setting).related(setting.place, "they set it here"),
        );
    }
    if cx.base.project.masters().get(key).is_some() {
        return None;
    }
    let (setting, count) = habit.shared_by(&sibling_keys(cx.base, row, habit))?;
    let message = format!(
        "`{key}` does not {}, and the nearest {} of `{}` all do",
        habit.does,
        words::count(
            count,
            &format!("{} key", row.arm.workload.scenario().name())
        ),
        row.config.framework
    );
    Some(
        finding(Severity::Note, message, &setting)
            .related(cx.change.base.own(setting.place), "one sets it here"),
    )
}

/// The job's variant in its recipe, or else its target as a whole.
fn own_place(job: &FollowedJob, target: &str) -> Place {
    let variant = job
        .route
        .steps
        .iter()
        .rfind(|step| *step.place.path == *target);
    variant.map_or_else(|| Place::file(target), |step| step.place.clone())
}

/// One job of each of the nearest keys, as far as they can be read whole.
fn sibling_keys(base: &Revision, row: &Row, habit: &Habit) -> Vec<Rc<Effective>> {
    let new = &row.config;
    let masters = base.project.masters();
    let is_sibling = |config: &&Rc<Config>| {
        config.framework == new.framework
            && config.multinode == new.multinode
            && (!habit.of_model || config.model_prefix == new.model_prefix)
    };
    let nearest_first = masters
        .configs
        .iter()
        .rev()
        .filter(is_sibling)
        .sorted_by_key(|config| {
            (
                config.model_prefix != new.model_prefix,
                config.sku() != new.sku(),
            )
        });
    let is_alike = |other: &Row| other.arm.workload.scenario() == row.arm.workload.scenario();
    let rows = nearest_first.filter_map(|config| expand::sample(config).into_iter().find(is_alike));
    let read = |row: Row| {
        base.routes(&row)
            .iter()
            .find_map(|route| base.effective(&row, route))
    };
    rows.take(MOST_SIBLINGS)
        .filter_map(read)
        .filter(|effective| is_whole(effective))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::today::{H200, H200_KEY, MASTER, edited};
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = super::RULE.info.id;
    const OFF: &str = "        disable-radix-cache: true\n";

    #[test]
    fn a_loss_is_a_warning_when_other_jobs_keep_the_setting() {
        let one = edited(
            H200_KEY,
            H200,
            "enable-dp-attention: true",
            "enable-dp-attention: true\n        disable-radix-cache: null",
        );
        assert_eq!(one.only(ID).severity, Severity::Warning);
        assert_eq!(
            edited(H200_KEY, H200, OFF, "").only(ID).severity,
            Severity::Note
        );
        edited(H200_KEY, H200, "        chunked-prefill-size: 32768\n", "").assert_quiet(ID);
    }

    #[test]
    fn a_loss_that_the_entry_speaks_of_is_left_alone() {
        let base = Repo::recipes();
        let head = base.edit(H200, OFF, "").entry(H200_KEY);
        let head = head.edit(
            "inferencex-e2e/perf-changelog.yaml",
            "Retune the server",
            "Use the radix cache",
        );
        review(&base, &head).assert_quiet(ID);
    }

    #[test]
    fn a_new_key_is_compared_with_three_siblings_or_more() {
        let fixture = Repo::recipes();
        let (original, _) = fixture.text(MASTER).split_once("\n\n").unwrap();
        let key = |name: &str| format!("\n{}\n", original.replace(H200_KEY, name));
        let added_to = |base: &Repo| {
            let head = base.write(
                &H200.replace("8k1k", "new"),
                &base.text(H200).replace(OFF, ""),
            );
            review(
                base,
                &head
                    .append(MASTER, &key("atlas-new").replace("8k1k.yaml", "new.yaml"))
                    .entry("atlas-new"),
            )
        };
        let two = fixture.append(MASTER, &key("atlas-b"));
        added_to(&two).assert_quiet(ID);
        let report = added_to(&two.append(MASTER, &key("atlas-c")));
        assert!(
            report
                .only(ID)
                .message
                .contains("does not turn prefix caching off, and the nearest 3")
        );
    }
}
