use super::yaml_files;
use crate::Place;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ConflictMarkers.into_str(),
        summary: "A file holds the markers of a merge conflict",
        explanation: "Git's markers are valid in none of the files that a sweep reads. A row of `=` on its own counts only \
            in YAML and shell scripts, where it cannot be a heading's underline.",
        example: "<<<<<<< HEAD\n  image: lmsysorg/sglang:v0.5.9-cu130\n=======",
    },
    scope: Scope::Side,
    works_on_hunks: true,
    check,
};

const KINDS: [&str; 6] = [".yaml", ".yml", ".sh", ".py", ".md", "CODEOWNERS"];

/// The lines, from 1, that are markers.
pub(super) fn markers(path: &str, text: &str) -> Vec<u32> {
    if !["<<<<<<<", ">>>>>>>", "\n=======\n"].iter().any(|marker| text.contains(marker)) {
        return Vec::new();
    }
    let is_marker = |line: &str| {
        let sided = ["<<<<<<<", ">>>>>>>"].iter().any(|marker| {
            line.strip_prefix(marker).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        });
        sided || (line == "=======" && !path.ends_with(".md") && !path.ends_with(".py"))
    };
    (1..).zip(text.lines()).filter(|(_, line)| is_marker(line)).map(|(number, _)| number).collect()
}

fn check(cx: &Context, out: &mut Output) {
    // With `--all`, only what a sweep reads; unchanged prose and tools would each be a request.
    let examined = |path: &&String| {
        KINDS.iter().any(|kind| path.ends_with(kind))
            && (cx.change.file(path).is_some() || !path.ends_with(".md") && !path.ends_with(".py"))
    };
    for path in cx.files.iter().filter(examined) {
        let lines = cx.snapshot().text(path).map(|text| markers(path, &text)).unwrap_or_default();
        let Some((first, others)) = lines.split_first() else { continue };
        let (severity, effect) = match path.rsplit('.').next() {
            Some("yaml" | "yml") => yaml_files::weight(cx, path),
            Some("sh" | "py") => (Severity::Error, Effect::Job),
            _ => (Severity::Warning, Effect::Hygiene),
        };
        let finding = Finding::new(
            severity,
            effect,
            path,
            Place::line(path.as_str(), *first),
            "a merge conflict's markers are committed",
        );
        let finding = others
            .iter()
            .take(8)
            .fold(finding, |finding, line| finding.related(Place::line(path.as_str(), *line), "and here"));
        out.report(finding.help("resolve the conflict"));
    }
}

#[cfg(test)]
mod tests {
    use crate::Effect;
    use crate::testing::{Repo, review};

    #[test]
    fn markers_are_the_only_finding_about_their_file() {
        let base = Repo::launchers();
        let head = base
            .append("perf-changelog.yaml", "<<<<<<< HEAD\n")
            .entry("heron-fp8-h200-sglang")
            .append("perf-changelog.yaml", "=======\n>>>>>>> main\n");
        let report = review(&base, &head);
        assert_eq!(
            (report.only("conflict-markers").effect, report.findings.len()),
            (Effect::Setup, 1),
            "{:#?}",
            report.findings
        );
    }

    #[test]
    fn an_underline_is_no_marker() {
        let base = Repo::launchers();
        review(&base, &base.write("NOTES.md", "Heading\n=======\n").write("run.sh", "# =======\n"))
            .assert_quiet("conflict-markers");
    }
}
