use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use sweepcheck_shell::path::base_name;

use super::patching::{Patch, patches};
use super::{Submission, submission};
use crate::project::Config;
use crate::project::Policy;
use crate::project::paths::is_script;
use crate::resolve::launcher::ScriptRun;
use crate::rules::outside::srt_slurm;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::store::Snapshot;
use crate::upstream::recipes::SETUP_SCRIPTS;
use crate::{Place, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::EnginePatchWithoutWaiver.into_str(),
        summary: "A script patches or rebuilds the engine, and no complete waiver covers it",
        explanation: "The pinned image must run as shipped. The only exception is a waiver, \
            `docs/waiver/<PR>.md`, added by the PR that brings the patch. It says what is patched, why the \
            stock image will not do, where the upstream fix is, and how the patch will be removed.\n\n\
            The rule follows what each key runs: its script, the scripts that it names, and its \
            recipe's set-up script. It is an error where the PR adds a plain patch, and otherwise a warning. \
            An older patch is covered by a waiver on the base branch that names its script or key. Patches \
            of the benchmark and eval clients, a launcher's edits of recipes and generated configs are left \
            alone. Of other repositories, only srt-slurm's set-up scripts are seen.",
        example: "sed -i 's/TOPK = 8/TOPK = 16/' /sgl-workspace/sglang/python/sglang/srt/layers/moe.py  # no waiver",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// What a waiver must say, and words of which it would use one. Its headings are free-form.
const CONTENTS: [(&str, &[&str]); 4] = [
    ("what is patched", &["patch"]),
    (
        "why the stock image will not do",
        &["why", "cannot", "because", "unmodified", "stock"],
    ),
    (
        "the upstream PR or issue",
        &["/pull/", "/issues/", "upstream pr", "upstream issue"],
    ),
    ("the removal plan", &["remov", "retire", "drop"]),
];

fn check(cx: &Context, out: &mut Output) {
    if cx.configs.is_empty() || !super::applies(cx, out, Policy::PATCHES) {
        return;
    }
    let mut added: HashMap<Rc<str>, Vec<u32>> = HashMap::new();
    // Keys share runs. Each is held here, so that no other can take its address.
    let mut found = HashMap::new();
    for submission in submission::submissions(cx) {
        let key = &*submission.config.key;
        let mut seen = HashSet::new();
        for (named, patch) in of_srt_slurm(cx, &submission) {
            match waiver(cx, &patch, key, false) {
                Ok(waiver) => offer(out, key, waiver),
                Err(lack) => {
                    let mut finding = finding(cx, &patch, Severity::Warning, &lack).key(key);
                    let line = std::mem::replace(&mut finding.place, named);
                    out.report(finding.related(line, "the patch, in srt-slurm's set-up script"));
                }
            }
        }
        for (run, followed) in scripts(cx, &submission) {
            let (_, patches) = found
                .entry(Rc::as_ptr(&run))
                .or_insert_with(|| (run.clone(), patches(&run, cx.snapshot())));
            for patch in patches
                .iter()
                .filter(|patch| seen.insert(patch.places[0].clone()))
            {
                let is_added = |place: &Place| {
                    added
                        .entry(place.path.clone())
                        .or_insert_with(|| cx.change.added_lines(&place.path))
                        .contains(&place.line)
                };
                let is_new = cx.at_head() && patch.places.iter().any(is_added);
                match waiver(cx, patch, key, is_new) {
                    // A shared file's edit does not bring its keys' older patches under review.
                    _ if !is_new && !cx.is_direct(key) => {}
                    Ok(waiver) => offer(out, key, waiver),
                    Err(lack) => {
                        let severity = if is_new && followed && patch.plain {
                            Severity::Error
                        } else {
                            Severity::Warning
                        };
                        out.report(finding(cx, patch, severity, &lack).key(key));
                    }
                }
            }
        }
    }
}

fn offer(out: &mut Output, key: &str, waiver: Place) {
    let path = waiver.path.clone();
    out.lead(
        key,
        waiver,
        format!("`{path}` is offered as the waiver of a patch"),
    );
    out.skip_key(
        key,
        format!("that `{path}` covers the engine's patch"),
        "a person must read it",
    );
}

fn finding(cx: &Context, patch: &Patch, severity: Severity, lack: &str) -> Finding {
    let place = &patch.places[0];
    let callers = &patch.places[1..];
    let subject = format!("{} {}", place.path, patch.what);
    let finding = Finding::new(
        severity,
        Effect::Policy,
        subject,
        place.clone(),
        format!("{}, and {lack}", patch.what),
    )
    .help(format!(
        "use an image that has the fix, or add `{}` and link it in the sign-off",
        own_waiver(cx)
    ))
    .cause(if severity == Severity::Error {
        "Error"
    } else {
        "Warning"
    });
    match callers.last() {
        Some(caller) if caller.path != place.path => {
            finding.related(caller.clone(), "run from here")
        }
        _ => finding,
    }
}

/// Whether anything that the key runs changes the installed engine.
pub(crate) fn patches_engine(cx: &Context, config: &Rc<Config>) -> bool {
    let cx = &Context {
        configs: std::slice::from_ref(config),
        ..*cx
    };
    submission::submissions(cx).iter().any(|submission| {
        scripts(cx, submission)
            .iter()
            .any(|(run, _)| !patches(run, cx.snapshot()).is_empty())
            || !of_srt_slurm(cx, submission).is_empty()
    })
}

/// The patches in the set-up scripts that only srt-slurm has, each with the line that names its script.
fn of_srt_slurm(cx: &Context, submission: &Submission) -> Vec<(Place, Patch)> {
    let mut found = Vec::new();
    for (named, file) in srt_slurm::setup_scripts(cx, &submission.runs) {
        let Some(run) = srt_slurm::explore(cx, &file) else {
            continue;
        };
        for mut patch in patches(&run, cx.snapshot()) {
            patch.places = patch
                .places
                .iter()
                .map(|place| file.line(place.line))
                .collect();
            found.push((named.clone(), patch));
        }
    }
    found
}

/// What the key runs, and whether that was followed from a row or is only named.
fn scripts(cx: &Context, submission: &Submission) -> Vec<(Rc<ScriptRun>, bool)> {
    let project = cx.project();
    let launchers = &cx.side.launchers;
    let mut runs: Vec<(Rc<ScriptRun>, bool)> = Vec::new();
    let mut named = BTreeSet::new();
    for run in &submission.runs {
        for script in submission::setup_scripts(cx, run) {
            let path = project
                .layout
                .path(&format!("{SETUP_SCRIPTS}{}", script.value));
            runs.extend(launchers.explore(project, &path).map(|run| (run, true)));
        }
        if !run.route.is_recipe() {
            runs.extend(
                launchers
                    .run(project, &run.row, &run.route)
                    .map(|run| (run, true)),
            );
            // Where following stopped short, the scripts named beyond that point run too.
            if !run.effective.gaps.is_empty()
                && let Some(target) = &run.route.target
            {
                named.extend(launchers.named_from(project, target).iter().cloned());
            }
        }
    }
    let unfollowed = |path: &&String| {
        is_script(path)
            && !runs
                .iter()
                .any(|(run, _)| run.path == **path || run.loaded().any(|file| file == *path))
    };
    let named: Vec<&String> = named.iter().filter(unfollowed).collect();
    runs.extend(
        named
            .iter()
            .filter_map(|path| Some((launchers.explore(project, path)?, false))),
    );
    runs.into_iter()
        .unique_by(|(run, _)| Rc::as_ptr(run))
        .collect()
}

fn own_waiver(cx: &Context) -> String {
    let number = match cx.options.pr_number {
        Some(number) => number.to_string(),
        None => "<PR>".to_owned(),
    };
    cx.project()
        .layout
        .path(&format!("docs/waiver/{number}.md"))
}

/// The files named as a waiver must be: after a pull request's number.
fn waivers<'a>(snapshot: &'a Snapshot, root: &str) -> impl Iterator<Item = &'a String> + use<'a> {
    let folder = format!("{root}docs/waiver/");
    let paths = snapshot
        .starting_with(&folder)
        .iter()
        .map(|entry| &entry.path);
    paths.filter(move |path| {
        path[folder.len()..]
            .strip_suffix(".md")
            .is_some_and(|name| name.parse::<u32>().is_ok())
    })
}

/// The waiver that covers the patch, or what is lacking.
fn waiver(cx: &Context, patch: &Patch, key: &str, is_new: bool) -> Result<Place, String> {
    let snapshot = cx.snapshot();
    let own = own_waiver(cx);
    let is_own = |path: &&String| {
        **path == own || (cx.options.pr_number.is_none() && cx.change.file(path).is_some())
    };
    if let Some(path) = waivers(snapshot, &cx.project().layout.root).find(is_own) {
        let text = snapshot.text(path).unwrap_or_default().to_lowercase();
        let lacking = CONTENTS
            .iter()
            .filter(|(_, words)| !words.iter().any(|word| text.contains(word)));
        let lacking: Vec<_> = lacking.map(|(what, _)| *what).collect();
        if lacking.is_empty() {
            return Ok(Place::file(path.as_str()));
        }
        return Err(format!("`{path}` does not give {}", words::listed(lacking)));
    }
    if is_new {
        return Err(format!("the PR adds no `{own}`"));
    }
    let names: Vec<&str> = patch
        .places
        .iter()
        .map(|place| base_name(&place.path))
        .chain([key])
        .collect();
    let covers = |path: &&String| {
        cx.tip
            .snapshot
            .text(path)
            .is_some_and(|text| names.iter().any(|name| words::has_whole(&text, name)))
    };
    match waivers(&cx.tip.snapshot, &cx.tip.layout.root).find(covers) {
        Some(path) => Ok(cx.tip.snapshot.own(Place::file(path.as_str()))),
        None => Err("no waiver on the base branch names its script or key".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::policy::testing::{KEY as RECIPE_KEY, RECIPE};
    use crate::testing::{Repo, review};
    use crate::{Report, Severity};

    const ID: &str = "engine-patch-without-waiver";
    const KEY: &str = "heron-fp8-mi355x-vllm";
    const SCRIPT: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";
    const SED: &str = "FILE=/usr/lib/python3/site-packages/vllm/moe.py\nsed -i 's/8/16/' \"$FILE\"";
    const WAIVER: &str = "heron_fp8_mi355x.sh patches MoE because the stock image crashes.\n\
        Upstream: https://example.org/vllm/pull/1\n## Removal plan\nNext release.\n";

    fn patched(code: &str) -> Repo {
        Repo::launchers().edit(SCRIPT, "\nvllm serve", &format!("\n{code}\nvllm serve"))
    }

    fn submit(head: &Repo) -> Report {
        review(&Repo::launchers(), &head.entry(KEY))
    }

    #[test]
    fn each_kind_of_patch_is_an_error() {
        let python = "python3 - <<'PY'\nimport importlib.util, pathlib\n\
            p = pathlib.Path(importlib.util.find_spec('vllm').origin)\np.write_text('')\nPY";
        let kinds = [
            SED,
            python,
            "fix() { patch -p1 -d \"$(locate)\" < \"$1\"; }\nfix a.diff",
            "cp fixed.py /sgl-workspace/sglang/python/sglang/a.py",
            "cat > /opt/venv/lib/site-packages/aiter/a.py <<EOF\nx\nEOF",
            "pip install --force-reinstall https://example.org/vllm-0.1.dev1-cp312.whl",
            "git clone https://example.org/vllm /tmp/vllm\ncd /tmp/vllm\npip install -e .",
        ];
        for code in kinds {
            let report = submit(&patched(code));
            assert_eq!(
                (report.only(ID).severity, &*report.only(ID).place.path),
                (Severity::Error, SCRIPT),
                "{code}"
            );
        }
    }

    #[test]
    fn what_is_not_a_reachable_patch_of_the_engine_is_left_alone() {
        let harmless = [
            "pip install -q datasets vllm-router",
            "sed -i 's/a/b/' config.yaml",
            "cat > extra.yml <<EOF\npatch: 1\nEOF",
            "sed -n 1p /sgl-workspace/sglang/a.py",
            "cp fix.py /usr/lib/site-packages/lm_eval/a.py",
            "python3 -c 'import vllm; print(vllm.__file__)'",
            "never_called() { git apply a.diff; }",
            "if [ \"$TP\" = 99 ]; then git apply a.diff; fi",
        ];
        for code in harmless {
            submit(&patched(code)).assert_quiet(ID);
        }
        let base = Repo::launchers().without_policy();
        review(&base, &patched(SED).without_policy().entry(KEY)).assert_quiet(ID);
    }

    #[test]
    fn only_a_complete_waiver_named_after_the_pr_covers_a_new_patch() {
        submit(&patched(SED).write("docs/waiver/42.md", WAIVER)).assert_quiet(ID);
        for name in ["41", "XXXX", "42_zh"] {
            let report = submit(&patched(SED).write(&format!("docs/waiver/{name}.md"), WAIVER));
            assert!(
                report
                    .only(ID)
                    .message
                    .ends_with("adds no `docs/waiver/42.md`"),
                "{name}"
            );
        }
        let report =
            submit(&patched(SED).write("docs/waiver/42.md", &WAIVER.replace("Removal plan", "")));
        assert!(
            report
                .only(ID)
                .message
                .ends_with("does not give the removal plan")
        );
    }

    #[test]
    fn an_older_patch_needs_its_waiver_on_the_base_branch() {
        let base = patched(SED);
        let report = review(&base, &base.entry(KEY));
        assert_eq!(
            (report.only(ID).severity, report.only(ID).preexisting),
            (Severity::Warning, true)
        );
        let base = base.write("docs/waiver/7.md", WAIVER);
        review(&base, &base.entry(KEY)).assert_quiet(ID);
        let base = base.write(
            "docs/waiver/7.md",
            &format!("Covers {KEY}-mtp and old_heron_fp8_mi355x.sh."),
        );
        review(&base, &base.entry(KEY)).only(ID);
    }

    #[test]
    fn a_patch_added_to_the_library_is_found_with_no_entry() {
        let base = Repo::launchers();
        let library = "benchmarks/benchmark_lib.sh";
        assert_eq!(
            &*review(&base, &base.append(library, SED))
                .only(ID)
                .place
                .path,
            library
        );
    }

    #[test]
    fn a_launchers_setup_script_is_followed() {
        let base = Repo::launchers();
        let setup = "benchmarks/multi_node/srt-slurm-recipes/configs/fix.sh";
        let head = base.write(setup, SED).edit(
            "runners/launch_gb200-rack.sh",
            "srtctl apply",
            "srtctl apply --setup-script fix.sh",
        );
        assert_eq!(
            &*review(&base, &head.entry("heron-fp4-gb200-dynamo-sglang"))
                .only(ID)
                .place
                .path,
            setup
        );
    }

    #[test]
    fn a_recipes_setup_script_is_followed() {
        let setup = "inferencex-e2e/benchmarks/multi_node/srt-slurm-recipes/configs/fix.sh";
        let head = Repo::recipes().write(setup, SED).edit(
            RECIPE,
            "  engine:",
            "  setup_script: fix.sh\n  engine:",
        );
        assert_eq!(
            &*review(&Repo::recipes(), &head.entry(RECIPE_KEY))
                .only(ID)
                .place
                .path,
            setup
        );
    }

    #[test]
    fn a_folder_that_python_locates_is_the_engines_if_the_package_is() {
        let find =
            |package| format!("$(python3 -c 'import {package}; print({package}.__path__[0])')");
        for code in [
            "cp fix.py \"FOLDER/srt/x.py\"",
            "dir=FOLDER\nsed -i s/a/b/ \"$dir/x.py\"",
        ] {
            let report = submit(&patched(&code.replace("FOLDER", &find("sglang"))));
            assert_eq!(report.only(ID).severity, Severity::Warning);
            submit(&patched(&code.replace("FOLDER", &find("datasets")))).assert_quiet(ID);
        }
    }
}
