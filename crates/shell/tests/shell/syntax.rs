use sweepcheck_shell::{OddityKind, Script};

#[test]
fn reads_what_bash_accepts() {
    for source in [
        "for ((;;)); do :; done",
        "for x in a; { :; }",
        "x=$(case a in a) echo;; esac)",
        "((a) | b)",
        "f() ( : ); function g { :; }; function h() { :; }",
        "[[ a =~ ^(b c|d)$ && ( ! -f e || f == @(g|h) ) ]]",
        "x=$(cat <<E\n)\nE\n)",
        "cat <<E <<-'F'\n$(\nE\n\t`\n\tF",
        "a=( # one\n [1]=b c\\\n) d[1]+=e",
        "exec {lock}>file 2>&1 &>>log",
        "echo \"${a:-\"}\"}\" ${b//\\//_} $'\\'' $ `echo \\`a\\``",
        "if (a) then { (b) } fi",
    ] {
        assert_eq!(Script::parse("a.sh", source).err(), None, "{source}");
    }
}

#[test]
fn refuses_what_bash_refuses_at_the_line_to_mend() {
    for (source, line) in [
        ("a\nif b; then\n c\n", 2),
        ("if a; then\nfi", 2),
        ("a\nfi", 2),
        ("a |\n| b", 2),
        ("a\necho \"b\nc", 2),
        ("[[ a b ]]", 1),
        ("case a in\na) b\nc) d;;\nesac", 3),
        ("echo (a)", 1),
        ("if a; then\r\n b\r\nfi\r\n", 1),
        ("<<<<<<< HEAD", 1),
        ("a &;", 1),
    ] {
        let error = Script::parse("a.sh", source).unwrap_err();
        assert_eq!(
            (error.refused, error.line),
            (true, line),
            "{source}: {error}"
        );
    }
}

#[test]
fn does_not_blame_the_author_for_its_own_limits() {
    for source in [
        "select a in b; do :; done".to_owned(),
        "a=$(((1) / 2 ) )".to_owned(),
        "$(".repeat(100_000),
        "if a; then ".repeat(100_000),
    ] {
        assert!(!Script::parse("a.sh", &source).unwrap_err().refused);
    }
}

#[test]
fn notes_oddities_and_comments() {
    let source = "a \\ \n--b\nc \\\n# d\nif [ e ]; then :\nelif [ e ]; then :; fi\nf=(\n--g \\\n# h\n)\necho '\\ \n'\ncat <<E\n\\ \n";
    let script = Script::parse("a.sh", source).unwrap();
    let oddities: Vec<_> = script
        .oddities()
        .iter()
        .map(|oddity| (oddity.line, oddity.kind.clone()))
        .collect();
    let expected = [
        (1, OddityKind::BlankAfterBackslash),
        (2, OddityKind::ArgumentAsCommand("--b".into())),
        (4, OddityKind::CommentInContinuation),
        (6, OddityKind::RepeatedBranch { first: 5 }),
        (13, OddityKind::UnendedHeredoc("E".into())),
    ];
    assert_eq!(oddities, expected);
    let comments: Vec<_> = script
        .comments()
        .iter()
        .map(|comment| (comment.line, &*comment.text))
        .collect();
    assert_eq!(comments, [(4, " d"), (9, " h")]);
}
