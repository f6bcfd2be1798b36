use crate::resolve::recipe;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ArgumentInvalidJson.into_str(),
        summary: "A server's argument is written as JSON, and does not parse",
        explanation: "To YAML and to Bash the text is only a string, so a doubled or trailing comma passes \
            until something reads it. It is an error for the arguments that are known to take strict JSON, \
            such as `speculative-config`, and a warning for others and for a recipe that a Bash launcher may \
            edit. A value that depends on the runner is left alone.",
        example: "speculative-config: '{\"method\": \"mtp\", \"num_speculative_tokens\": 3,}'",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// Arguments that vLLM and SGLang read with `json.loads`.
const STRICT: [&str; 5] = [
    "speculative-config",
    "kv-transfer-config",
    "hf-overrides",
    "json-model-override-args",
    "model-loader-extra-config",
];

fn check(cx: &Context, out: &mut Output) {
    for run in cx.followed_jobs() {
        let as_written = !run.route.is_recipe() || recipe::is_bound(cx.project(), &run.row.arm);
        for arg in run.effective.servers().flat_map(|server| &server.args) {
            let Some(fault) = arg.json_fault() else {
                continue;
            };
            let strict = as_written && STRICT.contains(&arg.name.replace('_', "-").as_str());
            let severity = if strict {
                Severity::Error
            } else {
                Severity::Warning
            };
            let subject = format!("{} {}", arg.place.path, arg.name);
            let message = format!(
                "`{}` is not valid JSON {}, so the server does not start",
                arg.name,
                position(&arg.value, &fault)
            );
            let finding = Finding::new(severity, Effect::Job, subject, arg.place.clone(), message);
            out.report(
                finding
                    .help(format!("mend the text: {fault}"))
                    .key(&run.row.config.key),
            );
        }
    }
}

/// Where parsing stopped, by the text that leads up to it.
fn position(json: &str, fault: &serde_json::Error) -> String {
    const SHOWN: usize = 30;
    let line = json
        .lines()
        .nth(fault.line().saturating_sub(1))
        .unwrap_or_default();
    let near = line
        .char_indices()
        .filter(|(at, _)| (fault.column().saturating_sub(SHOWN)..fault.column()).contains(at));
    format!(
        "at `{}`",
        words::clipped(&near.map(|(_, c)| c).collect::<String>())
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};
    use super::*;

    const ID: &str = RULE.info.id;

    #[test]
    fn a_broken_speculative_config_is_an_error_and_has_no_golden_length() {
        let drafting = |end: &str| {
            let json = format!(
                r#"speculative-config: '{{"method":"mtp","num_speculative_tokens":4{end}'"#
            );
            today::edited(
                today::AGG_KEY,
                today::AGG,
                "speculative-config:",
                &format!("{json}\n      unused:"),
            )
        };
        let is_golden = |report: &crate::Report| {
            report
                .verified
                .iter()
                .any(|line| line.contains("golden curve"))
        };
        let sound = drafting("}");
        sound.assert_quiet(ID);
        assert!(is_golden(&sound));
        for end in [",}", ",,\"a\":1}", ""] {
            let report = drafting(end);
            assert_eq!(
                (report.only(ID).severity, &*report.only(ID).place.path),
                (Severity::Error, today::AGG)
            );
            assert!(!is_golden(&report), "{end}");
        }
    }

    #[test]
    fn a_scripts_json_is_judged_where_all_of_it_is_known() {
        let passing = |argument: &str| {
            launchers::edited(
                launchers::H200_KEY,
                launchers::H200,
                "--port",
                &format!("{argument} --port"),
            )
        };
        assert!(
            passing(r#"--json-model-override-args '{"a": 1,,}'"#)
                .only(ID)
                .message
                .contains("1,,`")
        );
        assert_eq!(
            passing(r#"--other '{"a": 1,,}'"#).only(ID).severity,
            Severity::Warning
        );
        for fine in [
            r#"--other "{\"a\": $(nproc)}""#,
            r#"--other '{"a": NaN}'"#,
            "--other '{node}'",
        ] {
            passing(fine).assert_quiet(ID);
        }
    }
}
