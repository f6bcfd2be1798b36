use super::{conflict_markers, yaml_files};
use crate::Place;
use crate::rules::{Context, Finding, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::YamlSyntaxError.into_str(),
        summary: "A YAML file does not load",
        explanation: "YAML is read as PyYAML reads it, so a tab outside quotes, a reused anchor, an unknown tag, an impossible date \
            and a byte that is not UTF-8 count too. \
            Nothing else is reported about a file that does not load.",
        example: " - config-keys:  # one space too far in\n    - heron-fp8-h200-sglang",
    },
    scope: Scope::Side,
    works_on_hunks: true,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    for piece in yaml_files::pieces(cx) {
        let Err(fault) = &*piece.loaded else { continue };
        if cx
            .snapshot()
            .text(&piece.path)
            .is_some_and(|text| !conflict_markers::markers(&piece.path, &text).is_empty())
        {
            continue;
        }
        let (severity, effect) = yaml_files::weight(cx, &piece.path);
        let at = |line| piece.place(Place::line(piece.path.clone(), line));
        let mut finding = Finding::new(
            severity,
            effect,
            &*piece.path,
            at(fault.line),
            format!("this is not valid YAML: {}", fault.message),
        );
        if let Some((what, line)) = fault.context {
            finding = finding.related(at(line), format!("{what} that begins here"));
        }
        out.report(finding);
    }
}

#[cfg(test)]
mod tests {
    use crate::store::git_id;
    use crate::testing::{Repo, Session, options, review};
    use crate::{Effect, Review};

    const RULE: &str = "yaml-syntax-error";

    #[test]
    fn a_master_that_does_not_load_is_the_only_finding() {
        let base = Repo::launchers();
        let head = base
            .edit("configs/amd-master.yaml", "tp: 4,", "tp: tp: 4,")
            .entry("heron-fp8-mi355x-vllm");
        let report = review(&base, &head);
        assert_eq!(
            (
                report.only(RULE).effect,
                report.only(RULE).place.line,
                report.findings.len()
            ),
            (Effect::Setup, 14, 1)
        );
        assert!(
            report
                .not_checked
                .iter()
                .any(|item| item.what.contains("amd-master.yaml"))
        );
    }

    #[test]
    fn a_byte_of_another_encoding_fails_set_up() {
        let base = Repo::launchers();
        let master = "configs/amd-master.yaml";
        let head = base.append(master, "# a dash: ");
        let mut session = Session::new(&base, &head, &base, options());
        session.review.supply(
            &git_id(head.text(master)),
            &[head.text(master).as_bytes(), b"\x96\n"].concat(),
        );
        let report = session.finish(Review::check).unwrap();
        assert_eq!(
            (report.only(RULE).effect, report.only(RULE).place.line),
            (Effect::Setup, 15)
        );
    }

    #[test]
    fn a_misplaced_entry_header_points_at_its_line() {
        let base = Repo::launchers();
        let head = base.append(
            "perf-changelog.yaml",
            "\n - config-keys:\n    - x\n  description: [y]\n  pr-link: XXX\n",
        );
        let report = review(&base, &head);
        let line = head.line_of("perf-changelog.yaml", " - config-keys");
        assert_eq!(
            (
                report.only(RULE).effect,
                report.only(RULE).place.line,
                report.findings.len()
            ),
            (Effect::Setup, line, 1)
        );
    }
}
