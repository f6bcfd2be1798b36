use std::collections::HashSet;

use itertools::Itertools;
use sweepcheck_shell::{Event, EventKind, PathKind, Text, path};

use super::subjects::{self, line_range};
use crate::Place;
use crate::resolve::launcher::{in_workspace, place};
use crate::rules::{
    Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::SourcePathBroken.into_str(),
        summary: "A script sources a file of the repository that is not there",
        explanation: "This is what moving a script or the library leaves behind. Unless `set -e` is on, Bash \
            carries on without the file, so the server starts and every library function is then `command not \
            found`.\n\n\
            Files of the image, of the cluster or of a virtual environment are left alone.",
        example: "# in benchmarks/single_node/fixed_seq_len/, one level deeper than before\nsource \"$(dirname \"$0\")/../benchmark_lib.sh\"",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let mut seen = HashSet::new();
    for followed in subjects::followed(cx) {
        for event in &followed.run.transcript.events {
            let finding = broken(cx, event, |path| followed.run.in_repository(path));
            let key = followed.row.as_ref().map(|row| row.config.key.clone());
            if let Some(finding) =
                finding.filter(|finding| seen.insert((finding.place.clone(), key)))
            {
                out.report(followed.blame(finding));
            }
        }
    }
    subjects::launcher_events(cx, |row, event, _| {
        if let Some(finding) = broken(cx, event, in_workspace) {
            out.report(finding.key(&row.config.key));
        }
    });
}

fn broken(
    cx: &Context,
    event: &Event,
    in_repository: impl Fn(&Text) -> Option<String>,
) -> Option<Finding> {
    let EventKind::Source {
        path: sourced,
        file,
        followed: false,
    } = &event.kind
    else {
        return None;
    };
    if file.entry == PathKind::File || file.contents.is_some() || file.clone.is_some() {
        return None;
    }
    let missing = in_repository(sourced)?;
    let name = path::base_name(&missing);
    let namesakes: Vec<&str> = cx
        .snapshot()
        .entries()
        .iter()
        .map(|entry| entry.path.as_str())
        .filter(|own| path::base_name(own) == name)
        .collect();
    // Jobs write files of their own beside the top-level directories.
    if file.entry != PathKind::Absent && (namesakes.is_empty() || !name.ends_with(".sh")) {
        return None;
    }
    let at = place(&event.place);
    let severity = if event.certain {
        Severity::Error
    } else {
        Severity::Warning
    };
    let message = format!(
        "this sources `{missing}`, which does not exist, so its functions and settings are missing when the job runs"
    );
    let finding = Finding::new(
        severity,
        Effect::Job,
        format!("{} {missing}", at.path),
        at.clone(),
        message,
    )
    .cause(&missing)
    .absent(&missing);
    Some(match namesakes[..] {
        [real] => finding
            .help(format!("the file is at `{real}`"))
            .fix(repoint(cx, &at, &missing, real)),
        _ => finding,
    })
}

/// Rewrites a path that is given from the script's own directory.
fn repoint(cx: &Context, at: &Place, missing: &str, real: &str) -> Option<Fix> {
    let directory = path::dir_name(&at.path);
    let text = cx.snapshot().text(&at.path)?;
    let line = line_range(&text, at.line);
    let written = format!("/{}", relative(directory, missing));
    let start = line.start + text[line].find(&written)?;
    if text[..start].ends_with('.') {
        return None;
    }
    let edit = Edit::new(
        &at.path,
        start + 1..start + written.len(),
        relative(directory, real),
    );
    Some(Fix::safe(format!("Source `{real}`"), vec![edit]))
}

fn relative(directory: &str, file: &str) -> String {
    let shared = directory
        .split('/')
        .zip(file.split('/'))
        .take_while(|(a, b)| a == b)
        .count();
    let up = directory.split('/').skip(shared).map(|_| "..");
    up.chain(file.split('/').skip(shared)).join("/")
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Fixes;
    use crate::testing::{Repo, fixed, review};

    const ID: &str = "source-path-broken";

    #[test]
    fn a_moved_script_is_pointed_at_the_library_again() {
        let moved = "benchmarks/single_node/fixed/heron_fp4_h200.sh";
        let base = Repo::launchers();
        let head = base.write(moved, base.text(PLAIN));
        assert!(
            review(&base, &head)
                .only(ID)
                .message
                .contains("benchmarks/single_node/benchmark_lib.sh")
        );
        assert!(
            fixed(&base, &head, Fixes::Safe)
                .text(moved)
                .contains("\")/../../benchmark_lib.sh\"")
        );
    }

    #[test]
    fn moving_the_library_is_one_finding_for_all_its_users() {
        let base = Repo::launchers();
        let head = base.rename(
            "benchmarks/benchmark_lib.sh",
            "benchmarks/lib/benchmark_lib.sh",
        );
        assert_eq!(review(&base, &head).only(ID).related.len(), 3);
    }

    #[test]
    fn a_launcher_is_checked_and_the_images_files_are_not() {
        let base = Repo::launchers();
        let outside = "source /opt/venv/bin/activate\nsource .venv/bin/activate\npython3 -m";
        review(&base, &base.edit(PLAIN, "python3 -m", outside)).assert_quiet(ID);
        let head = base.edit(LAUNCHER, "suffix=\"\"", "source runners/helpers.sh");
        assert_eq!(&*review(&base, &head).only(ID).place.path, LAUNCHER);
    }
}
