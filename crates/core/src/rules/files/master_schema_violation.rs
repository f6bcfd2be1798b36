use std::cell::LazyCell;
use std::collections::HashSet;

use super::master_constraints;
use crate::Place;
use crate::project::Masters;
use crate::rules::schema::report_violations;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::upstream::schema as upstream;
use crate::yaml::Node;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::MasterSchemaViolation.into_str(),
        summary: "A master config breaks that revision's schema",
        explanation: "Set-up validates every key of the master configs, whether or not the PR selects it. Fields, types and \
            required values are read from the revision's own `validation.py`, and the constraints that it states in code \
            are mirrored.\n\n\
            A field or value that is new to sweepcheck passes if the validator names it or the base already uses it. \
            Where the validator cannot be read it is a note, unless it is a slip for a known one.",
        example: "      - { tp: 8, conc-strat: 4, conc-end: 64 }  # conc-start",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let project = cx.project();
    let masters = project.masters();
    let schema = project.schema();
    let base = cx.base.project.masters();
    let used = LazyCell::new(|| vocabulary(&base));
    let stated = LazyCell::new(|| vocabulary(&masters));
    // Without a change, the base is no witness for the head.
    let compared = !cx.change.files.is_empty();
    let in_use = |word: &str| compared && used.contains(word);
    let configs = if cx.plan.additions.is_some() && cx.at_head() {
        &masters.configs
    } else {
        cx.configs
    };
    for config in configs {
        let key = &*config.key;
        let refuse = |place, message: String| {
            Finding::error(Effect::Setup, format!("{key} {message}"), place, &message)
                .cause(message)
                .key(key)
        };
        if !config.node.is_map() || key.contains('*') {
            out.report(refuse(
                config.place.clone(),
                format!("`{key}` is not a config: a key has no `*`, and its value is a mapping"),
            ));
            continue;
        }
        let model = if config.multinode {
            upstream::MULTI_NODE
        } else {
            upstream::SINGLE_NODE
        };
        let mut violations = schema.validate(model, &config.node, &in_use);
        if !schema.is_own() {
            // A field that no key has, here or at the base, is one that this revision has yet to gain.
            violations.retain(|violation| {
                stated.contains(&*violation.name) || used.contains(&*violation.name)
            });
        }
        let sound = violations.is_empty();
        violations.retain(|violation| violation.is_refused() || cx.is_direct(key));
        let place = |node: &Node| {
            if node.span.start == config.node.span.start && node.is_map() {
                config.place.clone()
            } else {
                config.place_of(node)
            }
        };
        report_violations(out, key, violations, place, |_, finding| finding.key(key));
        if sound {
            for (node, message) in master_constraints::breaches(cx, &schema, config) {
                out.report(refuse(config.place_of(&node), message));
            }
        }
    }
    for config in &masters.repeated {
        let mut finding = Finding::error(
            Effect::Setup,
            &*config.key,
            config.place.clone(),
            format!("`{}` is a key of both master configs", config.key),
        );
        if let Some(first) = masters.get(&config.key) {
            finding = finding.related(first.place.clone(), "also here");
        }
        out.report(finding);
    }
    let loads = |path: &&String| {
        !project.snapshot.is_excerpt(path) && project.snapshot.yaml_root(path).is_some()
    };
    for path in masters.unreadable.iter().filter(loads) {
        out.report(Finding::error(
            Effect::Setup,
            path,
            Place::file(path.as_str()),
            "a master config must be a mapping from keys to configs",
        ));
    }
    super::runners_constraints::check(cx, out);
}

/// Every field name and text in the configs.
fn vocabulary(masters: &Masters) -> HashSet<&str> {
    let mut pending: Vec<&Node> = masters.configs.iter().map(|config| &config.node).collect();
    let mut words = HashSet::new();
    while let Some(node) = pending.pop() {
        words.extend(node.as_str());
        pending.extend(
            node.items()
                .iter()
                .chain(node.pairs().iter().flat_map(|(key, value)| [key, value])),
        );
    }
    words
}

#[cfg(test)]
mod tests {
    use crate::testing::{Repo, review};
    use crate::{Effect, Severity};

    const RULE: &str = "master-schema-violation";
    const AMD: &str = "configs/amd-master.yaml";
    const TODAY: &str = "inferencex-e2e/configs/amd-master.yaml";

    /// A validator of its own, which has `cooling` and lacks `conc-list`.
    const VALIDATOR: &str = r#"
class Names(Enum):
    """Names, with a "quote" and a (bracket."""
    PREFIX = 'model-prefix'  # not model_prefix
class Point(BaseModel):
    model_config = ConfigDict(extra="forbid")
    tp: int = Field(gt=0)
    conc_start: Optional[int] = Field(
        default=None, alias="conc-start"
    )
    conc_end: int | None = Field(default=None, alias="conc-end")
class Lengths(BaseModel):
    search_space: List[Point] = Field(alias="search-space")
class Scenarios(BaseModel):
    fixed: list[Lengths] = Field(default=[], alias="fixed-seq-len")
class SingleNodeMasterConfigEntry(BaseModel):
    prefix: str = Field(alias=Names.PREFIX.value)
    cooling: Literal["air", "water"] = "air"
    scenarios: Scenarios

    def helper(self):
        local: int = 1
class MultiNodeMasterConfigEntry(BaseModel):
    pass
class ChangelogEntry(BaseModel):
    pass
"#;

    #[test]
    fn the_revisions_own_validator_decides() {
        let base = Repo::launchers()
            .remove("configs/nvidia-master.yaml")
            .write("utils/matrix_logic/validation.py", VALIDATOR);
        review(
            &base,
            &base.edit(AMD, "  runner:", "  cooling: water\n  runner:"),
        )
        .assert_quiet(RULE);
        for (from, to, message) in [
            (
                "  runner:",
                "  cooling: ice\n  runner:",
                "`cooling` cannot be `ice`",
            ),
            (
                "conc-start: 8, conc-end: 48",
                "conc-list: [8]",
                "`conc-list` is not a field",
            ),
            ("tp: 4", "tp: 4, fan-speed: 2", "`fan-speed` is not a field"),
            ("tp: 4", "tp: 0", "`tp` must be above 0"),
            ("  model-prefix: heron\n", "", "`model-prefix` is missing"),
            ("conc-start: 8", "conc-start: 64", "above `conc-end`"),
        ] {
            let report = review(&base, &base.edit(AMD, from, to));
            assert!(
                report.only(RULE).message.contains(message)
                    && report.only(RULE).effect == Effect::Setup,
                "{:?}",
                report.findings
            );
        }
    }

    #[test]
    fn a_field_is_not_missing_before_any_key_has_it() {
        let base = Repo::launchers().remove("configs/nvidia-master.yaml").edit(
            AMD,
            "  multinode: false\n",
            "",
        );
        review(&base, &base.edit(AMD, "v0.19.0", "v0.20.0")).assert_quiet(RULE);
    }

    #[test]
    fn the_validator_judges_the_runners_hardware_too() {
        let models = r#"
class Hardware(BaseModel):
    model_config = ConfigDict(extra="forbid")
    dram: int = Field(alias="available-cpu-dram-mib")
    gpus: int = Field(alias="gpus-per-node", gt=0)
class RunnerConfig(BaseModel):
    labels: Dict[str, List[str]]
    hardware: Dict[str, Hardware] = Field(default_factory=dict)
"#;
        let validator = format!("{VALIDATOR}{models}");
        let base = Repo::launchers()
            .remove("configs/nvidia-master.yaml")
            .write("utils/matrix_logic/validation.py", &validator);
        let with = |line| {
            review(
                &base,
                &base.edit("configs/runners.yaml", "gpus-per-node: 8", line),
            )
        };
        with("gpus-per-node: 4").assert_quiet(RULE);
        for (line, message) in [
            ("gpus-per-node: 0", "must be above 0"),
            ("gpus-per-node: eight", "must be an integer"),
            ("gpu-per-node: 8", "is not a field"),
        ] {
            assert!(with(line).only(RULE).message.contains(message), "{line}");
        }
    }

    #[test]
    fn a_comment_in_the_validator_allows_no_field() {
        let base = Repo::launchers()
            .remove("configs/nvidia-master.yaml")
            .write(
                "utils/matrix_logic/validation.py",
                &format!("{VALIDATOR}# Soon: 'fan-speed'\n"),
            );
        let report = review(&base, &base.edit(AMD, "tp: 4", "tp: 4, fan-speed: 2"));
        assert_eq!(report.only(RULE).severity, Severity::Error);
    }

    #[test]
    fn a_slip_is_an_error_with_a_suggestion() {
        let base = Repo::recipes();
        let report = review(
            &base,
            &base.edit(TODAY, "gpus-per-worker", "gpu-per-worker"),
        );
        assert_eq!(
            (
                report.only(RULE).severity,
                report.only(RULE).help.as_deref()
            ),
            (Severity::Error, Some("did you mean `gpus-per-worker`?"))
        );
    }

    #[test]
    fn underscores_are_never_right_in_a_master() {
        let base = Repo::recipes();
        let report = review(&base, &base.edit(TODAY, "spec-decoding", "spec_decoding"));
        assert_eq!(
            report.only(RULE).help.as_deref(),
            Some("did you mean `spec-decoding`?")
        );
        let lenient = VALIDATOR.replace(
            "extra=\"forbid\"",
            "extra=\"forbid\", populate_by_name=True",
        );
        let base = Repo::launchers()
            .remove("configs/nvidia-master.yaml")
            .write("utils/matrix_logic/validation.py", &lenient);
        assert_eq!(
            review(&base, &base.edit(AMD, "conc-end", "conc_end"))
                .only(RULE)
                .effect,
            Effect::Result
        );
    }

    #[test]
    fn what_is_newer_than_we_are_is_at_most_a_note() {
        let base = Repo::recipes();
        for (from, to, word) in [
            ("  runner:", "  energy-class: a\n  runner:", "energy-class"),
            (
                "  scenarios:\n",
                "  scenarios:\n    speech-to-text:\n    - clips: 4\n",
                "speech-to-text",
            ),
            (
                "spec-decoding: mtp",
                "spec-decoding: lookahead",
                "lookahead",
            ),
        ] {
            let report = review(&base, &base.edit(TODAY, from, to).entry("atlas-*-mi355x-*"));
            assert_eq!(
                report.count(Severity::Error) + report.count(Severity::Warning),
                0,
                "{:#?}",
                report.findings
            );
            assert!(
                report
                    .not_checked
                    .iter()
                    .any(|item| item.what.contains(word)),
                "{word}"
            );
        }
    }

    #[test]
    fn an_old_fault_of_another_key_still_fails_this_sweep() {
        let base = Repo::launchers().edit(AMD, "  precision: fp8\n", "");
        assert!(
            review(&base, &base.entry("heron-fp8-h200-sglang"))
                .only(RULE)
                .preexisting
        );
    }

    #[test]
    fn cpu_power_needs_power_and_sizes_belong_to_workers() {
        use crate::rules::today::{AGG_KEY, MASTER, edited};
        let with = |line: &str| {
            edited(
                AGG_KEY,
                MASTER,
                "conc-list: [4, 16]",
                &format!("conc-list: [4, 16]\n        {line}"),
            )
        };
        assert!(
            with("cpu-power: true")
                .only(super::RULE.info.id)
                .message
                .contains("needs `power: true`")
        );
        assert!(
            with("dcp-size: 8")
                .only(super::RULE.info.id)
                .message
                .contains("belongs in `worker`")
        );
        with("cpu-power: true\n        power: true").assert_quiet(super::RULE.info.id);
    }
}
