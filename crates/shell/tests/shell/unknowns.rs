//! What is known, doubted and located when a script depends on the world outside it.

use sweepcheck_shell::{Ending, EventKind, PathKind, Status};

use crate::{Repository, runs, trace_with, transcript};

#[test]
fn branches_on_an_unknown_merge() {
    for (source, expected) in [
        (
            "if probe; then a=1; b=2; run x; else a=1; b=3; fi; run $a $b",
            &["?x", "1|${b}"][..],
        ),
        ("probe || exit 1; run x", &["x"]),
        ("probe && exit 0; run x", &["?x"]),
        ("f() { probe && return; run x; }; f; run y", &["?x", "y"]),
        (
            "a=(x); probe && a+=(--y); a+=(z); run \"${a[@]}\" ${#a[@]}",
            &["x|--y?|z|${a}"],
        ),
        ("a='x --y'; probe && a+=' --z'; run $a", &["x|--y|${a…}"]),
        (
            "a='x --y'; probe && a+=' 1 --z'; run $a",
            &["x|--y|${a}|${a…}"],
        ),
        (
            "case a$OUTSIDE in b*) run b;; ab) run ab;; a*) run a;; *) run other;; esac",
            &["?ab", "?a"],
        ),
        (
            "[[ -n x$OUTSIDE && ( a == b || /x/$OUTSIDE == /* ) ]] && run x",
            &["x"],
        ),
        ("[[ $OUTSIDE == a && a == b ]] && run x", &[]),
        (
            "run $((OUTSIDE + 1)) $((0 && OUTSIDE)) \"$(dirname \"$OUTSIDE/a/b\")\"",
            &["$((…))|0|${OUTSIDE}/a"],
        ),
        (
            "i=0; j=0; while probe; do j=$i; i=$((i + 1)); run x; done; run $j",
            &["?x", "${j}"],
        ),
        ("while true; do probe && break; done; run x", &["x"]),
        (
            "a=0; for i in {1..90}; do probe && break; [ $i = 80 ] && a=1; done; run $a",
            &["${a}"],
        ),
        ("for f in $(ls); do run $f; done; run x", &["?$(ls)", "x"]),
        (
            "rm -f /tmp/done; until [ -f /tmp/done ]; do sleep 1; done; run x",
            &["x"],
        ),
        ("while true; do sleep 1; done & run x", &["x"]),
        (
            "f() { for p in $(probe $1); do f $p; done; }; f 1; run x",
            &["x"],
        ),
        ("probe & [[ -n $! ]] && run x", &["x"]),
        (
            "set -u; declare -A m; m[$OUTSIDE]=1; run ${m[key]}",
            &["${m}"],
        ),
        (
            "set -e; f() { a=1; probe || return 1; a=2; }; f; run $a",
            &["2"],
        ),
        (
            "set -e; f() { a=1; probe || return 1; a=2; }; f || :; run $a",
            &["${a}"],
        ),
        (
            "IFS=, read -ra l <<< \"a:$OUTSIDE,b\"; run \"${l[@]}\"",
            &["a:${OUTSIDE}|b"],
        ),
        ("probe && unset OUTSIDE; run $OUTSIDE", &["${OUTSIDE}"]),
        ("set -e; probe; run x; false; run y", &["x"]),
    ] {
        assert_eq!(runs(&transcript(source)), expected, "{source}");
    }
}

#[test]
fn an_exit_that_hangs_on_an_unknown_is_not_a_failure() {
    assert_eq!(
        transcript("[ -d /models ] || exit 1").ending,
        Ending::Finished(Status::Unknown)
    );
    assert_eq!(
        transcript("[ -d /repo/models ] || exit 1").ending,
        Ending::Finished(Status::Code(1))
    );
    assert_eq!(
        transcript("if probe; then exit 1; else exit 2; fi").ending,
        Ending::Finished(Status::Failure)
    );
}

#[test]
fn words_keep_their_lines_through_arrays_strings_and_calls() {
    let library = "go() {\nrun \"$@\" --own\n}";
    let source = "source lib.sh\na=(\n--a\n)\nb='--b'\nb+=\" --c\n--d\"\ngo \"${a[@]}\" $b \\\n--e";
    let transcript = trace_with(source, &[("lib.sh", library)]);
    let (event, command) = transcript.commands().next().unwrap();
    let origins: Vec<_> = command.argv[1..]
        .iter()
        .map(|word| format!("{}:{}", word.origin.file, word.origin.line))
        .collect();
    assert_eq!(
        origins,
        [
            "main.sh:3",
            "main.sh:5",
            "main.sh:6",
            "main.sh:7",
            "main.sh:9",
            "lib.sh:2"
        ]
    );
    assert_eq!(
        event.places().map(|place| place.line).collect::<Vec<_>>(),
        [2, 8]
    );
}

#[test]
fn files_are_found_through_clones_copies_and_heredocs() {
    let source = "git clone url /tmp/c$$; cd /tmp/c$$\ncp -rT /repo/recipes r\ncat > a.yml <<E\na: 1\nE\ncat >> a.yml <<E\nb: $((2))\nc: 3\nE\nrun";
    let files = [("recipes/one.yaml", "")];
    let transcript = trace_with(source, &files);
    let (_, command) = transcript.commands().last().unwrap();
    let locate = |path: &str| command.locate(&path.into(), &Repository(&files));
    assert_eq!(
        locate("r/one.yaml").source.as_deref(),
        Some("/repo/recipes/one.yaml")
    );
    let other = locate("r/two.yaml");
    assert_eq!(
        (
            other.entry,
            other.clone.unwrap().line,
            other.copies[0].0.line
        ),
        (PathKind::Unknown, 1, 2)
    );
    let written = locate("a.yml").contents.unwrap();
    assert_eq!(written.known(), Some("a: 1\nb: 2\nc: 3\n"));
    assert_eq!(
        [0, 1, 2].map(|line| written.origin_of_line(line).line),
        [4, 7, 8]
    );
}

#[test]
fn a_child_script_sees_only_exports() {
    let transcript = trace_with(
        "a=1; export b=2; env c=3 bash child.sh 4; run $?",
        &[("child.sh", "run \"$a\" $b $c $1; exit 5")],
    );
    assert_eq!(runs(&transcript), ["|2|3|4", "5"]);
}

#[test]
fn an_unset_variable_ends_the_script_under_nounset() {
    let transcript = transcript("set -u; run ${a:-x} $OUTSIDE\nrun $b; run c");
    assert_eq!(runs(&transcript), ["x|${OUTSIDE}"]);
    let unset = transcript.events.iter().find(
        |event| matches!(&event.kind, EventKind::Unset { name, fatal: true } if &**name == "b"),
    );
    assert_eq!(unset.map(|event| event.place.line), Some(2));
}

#[test]
fn code_that_cannot_be_read_may_set_any_variable() {
    for (before, expected) in [
        ("eval \"$(probe)\"", "${A}"),
        ("export $(probe)", "${A}"),
        ("probe && source /etc/site.sh", "${A}"),
        ("source /opt/venv/bin/activate", ""),
        ("(eval \"$(probe)\")", ""),
    ] {
        let transcript = crate::transcript(&format!("{before}; bash -c 'run \"$A\"'"));
        assert_eq!(crate::runs(&transcript), [expected], "{before}");
    }
}
