use super::yaml_files;
use crate::Place;
use crate::change::changelog;
use crate::change::markers::{self, CLOSING, MIDDLE, OPENING};
use crate::rules::{
    Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ConflictMarkers.into_str(),
        summary: "A file holds the markers of a merge conflict",
        explanation: "Git's markers are valid in none of the files that a sweep reads. A row of `=` on its own counts only \
            in YAML and shell scripts, where it cannot be a heading's underline.\n\n\
            In the changelog, the fix is the base's file and then this branch's entries. No other fix touches a file \
            while it holds markers.",
        example: "<<<<<<< HEAD\n  image: lmsysorg/sglang:v0.5.9-cu130\n=======",
    },
    scope: Scope::Side,
    works_on_hunks: true,
    check,
};

const KINDS: [&str; 6] = [".yaml", ".yml", ".sh", ".py", ".md", "CODEOWNERS"];

/// The lines, from 1, that are markers.
pub(super) fn markers(path: &str, text: &str) -> Vec<u32> {
    if ![OPENING, CLOSING, MIDDLE]
        .iter()
        .any(|marker| text.contains(marker))
    {
        return Vec::new();
    }
    let has_headings = path.ends_with(".md") || path.ends_with(".py");
    let is_marker = |line: &str| {
        markers::is(line, OPENING)
            || markers::is(line, CLOSING)
            || (line == MIDDLE && !has_headings)
    };
    (1..)
        .zip(text.lines())
        .filter(|(_, line)| is_marker(line))
        .map(|(number, _)| number)
        .collect()
}

fn check(cx: &Context, out: &mut Output) {
    // With `--all`, only what a sweep reads; unchanged prose and tools would each be a request.
    let examined = |path: &&String| {
        KINDS.iter().any(|kind| path.ends_with(kind))
            && (cx.change.file(path).is_some() || !path.ends_with(".md") && !path.ends_with(".py"))
    };
    for path in cx.files.iter().filter(examined) {
        let lines = cx
            .snapshot()
            .text(path)
            .map(|text| markers(path, &text))
            .unwrap_or_default();
        let Some((first, others)) = lines.split_first() else {
            continue;
        };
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
            "a merge conflict's markers are still here",
        );
        let finding = others.iter().take(8).fold(finding, |finding, line| {
            finding.related(Place::line(path.as_str(), *line), "and here")
        });
        out.report(
            finding
                .help("resolve the conflict")
                .fix(resolution(cx, path)),
        );
    }
}

fn resolution(cx: &Context, path: &str) -> Option<Fix> {
    let additions = cx
        .plan
        .additions
        .as_ref()
        .filter(|additions| *additions.path == *path)?;
    let head = &additions.new.text;
    let resolved = changelog::unmarked(&additions.old.text, head)?;
    let edit = Edit::new(&additions.path, 0..head.len(), resolved);
    Some(Fix::safe(
        "keep the base's entries, and then this branch's",
        vec![edit],
    ))
}

#[cfg(test)]
mod tests {
    use crate::testing::{LINK, Repo, fixed, review};
    use crate::{Effect, Fixes};

    #[test]
    fn markers_are_the_only_finding_about_their_file() {
        let base = Repo::launchers();
        let head = base
            .append("perf-changelog.yaml", "<<<<<<< HEAD\n")
            .entry("heron-fp8-h200-sglang")
            .append("perf-changelog.yaml", "=======\n>>>>>>> main\n");
        let report = review(&base, &head);
        assert_eq!(
            (
                report.only("conflict-markers").effect,
                report.findings.len()
            ),
            (Effect::Setup, 1),
            "{:#?}",
            report.findings
        );
    }

    #[test]
    fn a_committed_conflict_is_resolved_and_no_entry_is_doubled() {
        let path = "perf-changelog.yaml";
        let base = Repo::launchers()
            .entry("heron-fp8-mi355x-vllm")
            .edit(path, "pull/42", "pull/40");
        let ours = format!(
            "    - heron-fp8-h200-sglang\n  description:\n    - Retune\n  pr-link: {LINK}\n"
        );
        let theirs = "    - \"heron-fp8-mi355x-vllm\"\n";
        let head = base
            .edit(
                path,
                theirs,
                &format!("<<<<<<< change\n{ours}=======\n{theirs}"),
            )
            .append(path, ">>>>>>> main\n");
        let right = format!("{}\n- config-keys:\n{ours}", base.text(path));
        assert_eq!(fixed(&base, &head, Fixes::Safe).text(path), right);

        let unpaired = head.edit(path, "=======\n", "");
        assert_eq!(
            fixed(&base, &unpaired, Fixes::All).text(path),
            unpaired.text(path)
        );
    }

    #[test]
    fn an_underline_is_no_marker() {
        let base = Repo::launchers();
        review(
            &base,
            &base
                .write("NOTES.md", "Heading\n=======\n")
                .write("run.sh", "# =======\n"),
        )
        .assert_quiet("conflict-markers");
    }
}
