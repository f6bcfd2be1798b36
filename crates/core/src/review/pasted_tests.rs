//! Diffs that are pasted over a base branch which has moved on, and reviews that share a workspace.

use super::{BaseKind, ChangeReview, Input, Progress};
use crate::change::FoundBy;
use crate::report::unified;
use crate::store::{Need, Supply, Version, git_id};
use crate::testing::{LINK, Repo, options, review_behind};
use crate::workspace::Workspace;
use crate::{Error, Options, Report, Severity, State};

const CHANGELOG: &str = "perf-changelog.yaml";
const AMD: &str = "configs/amd-master.yaml";
const KEY: &str = "heron-fp8-mi355x-vllm";

/// Commits, oldest first and named by their index, served as GitHub would: with no ids in histories.
struct Branch {
    commits: Vec<Repo>,
    /// The merge base of pull request 42.
    fork: Option<usize>,
    api_requests: usize,
}

impl Branch {
    /// Every commit adds an entry, but for the one after each tenth.
    fn of_length(length: usize) -> Self {
        let mut commits = vec![Repo::launchers()];
        for number in 1..length {
            let last = &commits[number - 1];
            commits.push(if number % 10 == 1 {
                last.write("notes.txt", &number.to_string())
            } else {
                let entry = "\n- config-keys:\n    - heron-fp8-h200-sglang\n  description:\n";
                last.append(
                    CHANGELOG,
                    &format!("{entry}    - Step {number}\n  pr-link: {LINK}0{number}\n"),
                )
            });
        }
        Self {
            commits,
            fork: None,
            api_requests: 0,
        }
    }

    fn commit(&self, name: &str) -> &Repo {
        &self.commits[name.parse::<usize>().unwrap()]
    }

    fn answer(&mut self, need: &Need) -> Supply {
        match need {
            Need::File {
                repository: Some(_),
                ..
            }
            | Need::Listing {
                repository: Some(_),
                ..
            }
            | Need::Image { .. } => {
                Supply::Unavailable("only the change's own files were given".into())
            }
            Need::File { revision, path, .. } => match self.commit(revision).files.get(path) {
                Some((_, text)) => Supply::Contents(text.clone().into()),
                None => Supply::Absent,
            },
            Need::Listing { revision, .. } => {
                self.api_requests += 1;
                Supply::Listing(self.commit(revision).tree(revision))
            }
            Need::History { revision, path } => {
                self.api_requests += 1;
                let differs = |at: &usize| {
                    self.commits[*at].files.get(path) != self.commits[at + 1].files.get(path)
                };
                let before_edits = (0..revision.parse().unwrap())
                    .rev()
                    .filter(differs)
                    .take(100);
                Supply::History(
                    before_edits
                        .map(|at| Version::new(at.to_string(), None))
                        .collect(),
                )
            }
            Need::MergeBase { pull, .. } => {
                self.api_requests += 2;
                match self.fork {
                    Some(fork) if *pull == 42 => Supply::Commit(fork.to_string()),
                    _ => Supply::Absent,
                }
            }
        }
    }

    fn finish(&mut self, review: &mut ChangeReview) -> Result<Report, Error> {
        loop {
            match review.check()? {
                Progress::Done(report) => return Ok(report),
                Progress::Needs(needs) => needs
                    .iter()
                    .for_each(|need| review.supply(need, self.answer(need))),
            }
        }
    }

    fn paste(&mut self, diff: &str, base_kind: BaseKind, options: Options) -> Report {
        let tip = (self.commits.len() - 1).to_string();
        let input = Input::Pasted {
            diff: diff.into(),
            base: self.commit(&tip).tree(&tip),
            base_kind,
        };
        self.finish(&mut Workspace::new().review(input, options))
            .unwrap()
    }
}

fn bumped(base: &Repo) -> Repo {
    base.edit(AMD, "v0.19.0", "v0.20.0").entry(KEY).edit(
        CHANGELOG,
        &format!("server\"\n  pr-link: {LINK}\n"),
        &format!("image\"\n  pr-link: {LINK}\n"),
    )
}

fn git_diff(base: &Repo, head: &Repo) -> String {
    let mut diff = String::new();
    for path in [AMD, CHANGELOG] {
        let (old, new) = (base.text(path), head.text(path));
        diff += &format!(
            "diff --git a/{path} b/{path}\nindex {:.9}..{:.9} 100644\n",
            git_id(old),
            git_id(new)
        );
        diff += &unified(path, old, new);
    }
    diff
}

fn no_number() -> Options {
    Options {
        pr_number: None,
        ..options()
    }
}

fn found(report: &Report) -> (&str, FoundBy) {
    (
        &report.subject.base,
        report.subject.placement.as_ref().unwrap().found_by,
    )
}

#[test]
fn the_history_gives_the_newest_commit_that_has_the_diffs_files() {
    for (made_from, newest) in [(10, "11"), (57, "57"), (248, "248")] {
        let mut main = Branch::of_length(250);
        let base = main.commits[made_from].clone();
        let report = main.paste(&git_diff(&base, &bumped(&base)), BaseKind::Tip, no_number());
        assert_eq!(found(&report), (newest, FoundBy::History));
        assert!(main.api_requests <= 10, "{}", main.api_requests);

        let by_commits = review_behind(&base, &bumped(&base), &main.commits[249], no_number());
        // A message can name the tip, which the two reviews call differently.
        let gist = |report: &Report| -> Vec<_> {
            report
                .findings
                .iter()
                .map(|finding| (finding.fingerprint.clone(), finding.place.clone()))
                .collect()
        };
        assert_eq!(gist(&report), gist(&by_commits));
        assert_eq!(report.not_checked, by_commits.not_checked);
        assert_eq!(report.jobs, by_commits.jobs);
        assert_eq!(
            report.only("changelog-behind-base").severity,
            Severity::Warning
        );
    }
}

#[test]
fn a_pull_request_settles_it_whether_given_or_linked_unless_its_files_differ() {
    let mut main = Branch::of_length(30);
    let base = main.commits[10].clone();
    let diff = git_diff(&base, &bumped(&base));
    main.fork = Some(10);
    assert_eq!(
        found(&main.paste(&diff, BaseKind::Tip, no_number())),
        ("10", FoundBy::Pull)
    );
    let unlinked = git_diff(
        &base,
        &bumped(&base).edit(CHANGELOG, &format!("{LINK}\n"), "XXX\n"),
    );
    assert_eq!(
        found(&main.paste(&unlinked, BaseKind::Tip, options())),
        ("10", FoundBy::Pull)
    );
    main.fork = Some(20);
    assert_eq!(
        found(&main.paste(&diff, BaseKind::Tip, options())),
        ("11", FoundBy::History)
    );
}

#[test]
fn a_search_gives_up_within_its_requests() {
    let mut main = Branch::of_length(30);
    let stranger = main.commits[10].edit(CHANGELOG, "Step 2\n", "Step two\n");
    let report = main.paste(
        &git_diff(&stranger, &bumped(&stranger)),
        BaseKind::Tip,
        no_number(),
    );
    assert_eq!(found(&report), ("29", FoundBy::Nothing));
    assert!(main.api_requests <= 10);
}

#[test]
fn without_history_the_entry_goes_to_the_end_of_the_base() {
    let mut main = Branch::of_length(5);
    let base = main.commits[0].clone();
    let report = main.paste(
        &git_diff(&base, &bumped(&base)),
        BaseKind::Folder,
        options(),
    );
    let tip = &main.commits[4];
    assert_eq!(
        report.jobs,
        review_behind(tip, &bumped(tip), tip, options()).jobs
    );
    assert_eq!((report.findings.len(), main.api_requests), (0, 0));
    let open: Vec<&str> = report
        .not_checked
        .iter()
        .map(|line| line.what.as_str())
        .collect();
    assert!(
        open.iter()
            .any(|what| what.starts_with("where the new entries stand")),
        "{open:?}"
    );
    assert!(open.contains(&"whether the change is behind the default branch"));
}

#[test]
fn a_master_that_does_not_fit_causes_no_finding_and_no_tick() {
    let base = Repo::launchers();
    let head = base
        .edit(AMD, KEY, "heron-fp8-mi355x-renamed")
        .entry("heron-fp8-mi355x-renamed");
    let mut main = Branch::of_length(1);
    main.commits[0] = base.edit(AMD, "v0.19.0", "v0.21.0");
    let report = main.paste(&git_diff(&base, &head), BaseKind::Folder, options());
    assert_eq!(report.subject.placement.as_ref().unwrap().unfit, [AMD]);
    assert_eq!(report.findings, []);
    assert!(
        report
            .assessment
            .checklist
            .iter()
            .all(|item| item.state == State::Reviewer)
    );
}

#[test]
fn what_a_folder_cannot_show_is_not_missing_unless_the_diff_removes_it() {
    let launcher = "runners/launch_mi355x-lab.sh";
    let script = "benchmarks/single_node/heron_fp8_mi355x.sh";
    let whole = Repo::launchers();
    let diff = git_diff(&whole, &bumped(&whole));
    for link in [launcher, script, "benchmarks/benchmark_lib.sh"] {
        let mut main = Branch {
            commits: vec![whole.remove(link)],
            fork: None,
            api_requests: 0,
        };
        assert_ne!(
            main.paste(&diff, BaseKind::Folder, options())
                .count(Severity::Error),
            0,
            "{link}"
        );
        let report = main.paste(&diff, BaseKind::FolderWithoutLinks, options());
        assert_eq!(report.findings, [], "{link}");
        assert!(
            report
                .not_checked
                .iter()
                .any(|line| line.what.contains(link) || line.why.contains(link))
        );
    }
    let removal =
        unified(script, whole.text(script), "").replace(&format!("b/{script}"), "/dev/null");
    let report =
        Branch::of_length(1).paste(&(diff + &removal), BaseKind::FolderWithoutLinks, options());
    assert_eq!(report.only("target-missing").severity, Severity::Error);
}

#[test]
fn a_refused_review_leaves_the_others_of_its_workspace_alone() {
    let base = Repo::launchers();
    let deep = format!("a: {}{}\n", "[".repeat(100), "]".repeat(100));
    let commits = vec![base.clone(), base.write(AMD, &deep), bumped(&base)];
    let mut main = Branch {
        commits,
        fork: None,
        api_requests: 0,
    };
    let workspace = Workspace::new();
    let mut review = |head: &str| {
        let input = Input::Trees {
            base: base.tree("0"),
            head: main.commit(head).tree(head),
            tip: None,
        };
        main.finish(&mut workspace.review(input, options()))
    };
    assert!(matches!(review("1"), Err(Error::TooLarge(_))));
    assert_eq!(
        review("2").unwrap().jobs,
        review_behind(&base, &bumped(&base), &base, options()).jobs
    );
    assert!(matches!(review("1"), Err(Error::TooLarge(_))));
}

#[test]
fn a_file_that_is_unavailable_ends_the_review_and_is_asked_for_again_by_the_next() {
    let base = Repo::launchers();
    let workspace = Workspace::new();
    let input = Input::Trees {
        base: base.tree("0"),
        head: bumped(&base).tree("1"),
        tip: None,
    };
    let mut review = workspace.review(input.clone(), options());
    let Ok(Progress::Needs(needs)) = review.check() else {
        panic!("nothing was asked for")
    };
    review.supply(&needs[0], Supply::Unavailable("the line is down".into()));
    assert!(
        matches!(review.check(), Err(Error::Unavailable(why)) if why.ends_with("the line is down"))
    );

    let mut main = Branch {
        commits: vec![base.clone(), bumped(&base)],
        fork: None,
        api_requests: 0,
    };
    assert_eq!(
        main.finish(&mut workspace.review(input, options()))
            .unwrap()
            .keys
            .len(),
        1
    );
}
