use crate::testing::{Repo, Session};
use crate::{Error, FileStatus, Review};

const DIFF: &str = "\
diff --git a/notes.txt b/notes.txt
--- a/notes.txt
+++ b/notes.txt
@@ -1,4 +1,4 @@
 one
 
-two
+zwei
 
";

fn base() -> Repo {
    Repo::default()
        .write("perf-changelog.yaml", "")
        .write("notes.txt", "one\n\ntwo\n\nthree\n")
}

fn after(diff: &str, path: &str) -> Result<Option<String>, Error> {
    Session::of_diff(Some(&base()), diff).finish(|review| review.file(path))
}

fn refusal(diff: &str) -> String {
    after(diff, "notes.txt").unwrap_err().to_string()
}

#[test]
fn every_wrapping_gives_the_same_file() {
    let each_line = |wrap: fn(&str) -> String| DIFF.lines().map(wrap).collect::<String>();
    let plain = DIFF.split_once('\n').unwrap().1;
    for (name, diff) in [
        ("as it is", DIFF.to_owned()),
        ("CRLF", DIFF.replace('\n', "\r\n")),
        ("byte-order mark", format!("\u{feff}{DIFF}")),
        (
            "chat",
            format!("Have a look:\n```diff\n{DIFF}```\n- thanks\n"),
        ),
        (
            "trimmed",
            DIFF.replace("\n \n", "\n\n").trim_end().to_owned(),
        ),
        ("no prefix", DIFF.replace("a/", "").replace("b/", "")),
        (
            "diff -u",
            plain
                .replace("a/notes.txt", "/tmp/old/notes.txt\t2026-01-02 03:04:05")
                .replace("b/", "../new/"),
        ),
        (
            "backup",
            plain
                .replace("a/notes.txt", "notes.txt.orig")
                .replace("b/", ""),
        ),
        (
            "colour",
            each_line(|line| format!("\x1b[1;32m{line}\x1b[m\n")),
        ),
        (
            "quoted mail",
            each_line(|line| format!("> {line}").trim_end().to_owned() + "\n"),
        ),
        ("moved", DIFF.replace("-1,4 +1,4", "-3,4 +3,4")),
        (
            "mail",
            format!("Subject: x\n\n---\n notes.txt | 2 +-\n\n{DIFF}-- \n2.47.0\n"),
        ),
    ] {
        assert_eq!(
            after(&diff, "notes.txt"),
            Ok(Some("one\n\nzwei\n\nthree\n".into())),
            "{name}"
        );
    }
}

#[test]
fn a_carriage_return_that_the_change_adds_is_kept() {
    let diff = DIFF.replace("zwei", "zwei\r");
    for diff in [diff.replace('\n', "\r\n"), diff] {
        assert_eq!(
            after(&diff, "notes.txt").unwrap().unwrap(),
            "one\n\nzwei\r\n\nthree\n"
        );
    }
}

#[test]
fn commits_apply_in_turn_with_or_without_a_base() {
    let from = format!("From {} Mon Sep 17 00:00:00 2001\n", "a".repeat(40));
    let diff = format!(
        "{from}{DIFF}{from}{}",
        DIFF.replace("zwei", "deux").replace("two", "zwei")
    );
    assert_eq!(
        after(&diff, "notes.txt").unwrap().unwrap(),
        "one\n\ndeux\n\nthree\n"
    );
    let alone = Session::of_diff(None, &diff).finish(|review| review.file("notes.txt"));
    assert_eq!(alone.unwrap().unwrap(), "one\n\ndeux\n\n");
}

#[test]
fn adds_renames_links_modes_and_binary_files() {
    let diff = r#"diff --git a/notes.txt "b/\350\256\260 1.txt"
similarity index 100%
rename from notes.txt
rename to "\350\256\260 1.txt"
diff --git a/a link b/a link
new file mode 120000
--- /dev/null
+++ b/a link
@@ -0,0 +1 @@
+记 1.txt
\ No newline at end of file
diff --git a/logo.png b/logo.png
new file mode 100644
index 0000000..1234567
Binary files /dev/null and b/logo.png differ
diff --git a/perf-changelog.yaml b/perf-changelog.yaml
old mode 100644
new mode 100755
"#;
    assert_eq!(
        after(diff, "a link").unwrap().unwrap(),
        base().text("notes.txt")
    );
    let files = Session::of_diff(Some(&base()), diff)
        .finish(Review::diff)
        .unwrap();
    let seen: Vec<_> = files
        .iter()
        .map(|diff| (diff.file.path.as_str(), diff.file.status, diff.binary))
        .collect();
    let expected = [
        ("a link", FileStatus::Added, false),
        ("logo.png", FileStatus::Added, true),
        ("perf-changelog.yaml", FileStatus::Modified, false),
        ("记 1.txt", FileStatus::Renamed, false),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn a_damaged_diff_is_refused_with_its_line_and_cause() {
    for (diff, cause) in [
        ("hello\n".to_owned(), "no line starts a unified diff"),
        (
            DIFF.replace("+zwei\n \n", ""),
            "line 4: this hunk is cut short",
        ),
        (
            DIFF.replace("-1,4 +1,4", "-1,5 +1,5"),
            "line 4: this hunk is cut short",
        ),
        (
            format!("{DIFF}+more\n"),
            "line 10: the hunk of line 4 has more lines",
        ),
        (
            DIFF.split("@@").next().unwrap().to_owned(),
            "line 1: this file's diff is cut short",
        ),
        (DIFF.replace("notes.txt", "../notes.txt"), "leads outside"),
        (
            "--- /dev/null\n+++ /etc/new\n@@ -0,0 +1 @@\n+x\n".to_owned(),
            "leads outside",
        ),
        (format!("Only in new: a.sh\n{DIFF}"), "diff -ruN"),
        ("diff --cc notes.txt\n".to_owned(), "combined diff"),
    ] {
        assert!(
            refusal(&diff).contains(cause),
            "{cause}: {}",
            refusal(&diff)
        );
    }
}

#[test]
fn a_file_that_does_not_fit_is_left_as_it_was_and_listed_with_the_cause() {
    for (diff, path, cause) in [
        (
            DIFF.replace("-two", "-2"),
            "notes.txt",
            "line 3 is `two` and not `2`",
        ),
        (
            DIFF.replace("notes", "other"),
            "other.txt",
            "there is no file `other.txt`",
        ),
        (
            "--- a/notes.txt\n+++ b/notes.txt\n@@ -3 +3,2 @@\n two\n+last\n".into(),
            "notes.txt",
            "has grown since",
        ),
        (
            "--- /dev/null\n+++ b/notes.txt\n@@ -0,0 +1 @@\n+x\n".into(),
            "notes.txt",
            "there already",
        ),
    ] {
        let report = Session::of_diff(Some(&base()), &diff)
            .finish(Review::check)
            .unwrap();
        let line = report
            .not_checked
            .iter()
            .find(|line| line.what == format!("the change to `{path}`"));
        assert!(
            line.unwrap().why.contains(cause),
            "{:?}",
            report.not_checked
        );
        assert!(
            report
                .verdict()
                .starts_with("No error in what fits the base; 1 file")
        );
        assert_eq!(report.subject.placement.unwrap().unfit, [path]);
        assert_eq!(report.files[0].path, path);
        assert_eq!(
            after(&diff, "notes.txt").unwrap().unwrap(),
            base().text("notes.txt")
        );
    }
}

#[test]
fn a_link_out_of_the_repository_reads_as_nothing() {
    for target in ["../notes.txt", "/notes.txt", "link"] {
        let repo = base().symlink("link", target);
        let mut session = Session::new(&repo, &repo, &repo, Default::default());
        assert_eq!(
            session.finish(|review| review.file("link")),
            Ok(None),
            "{target}"
        );
    }
}
