//! The evaluator agrees with real Bash on harmless scripts: written ones, and generated ones.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{runs, transcript};

/// What each script passes to `run` under Bash, or `None` where there is no Bash 5.
fn under_bash(scripts: &[String]) -> Option<Vec<Vec<String>>> {
    let mut program = String::from(
        "((BASH_VERSINFO >= 5)) || exit; exec 3>&1; run() { local IFS='|'; printf '%s\\1' \"$*\" >&3; }\n",
    );
    for script in scripts {
        program += &format!("(\n{script}\n) >/dev/null </dev/null; printf '\\2'\n");
    }
    let mut bash = Command::new("bash");
    bash.env_clear()
        .env("PATH", std::env::var_os("PATH")?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = bash.spawn().ok()?;
    let mut stdin = child.stdin.take()?;
    std::thread::spawn(move || stdin.write_all(program.as_bytes()));
    let output = String::from_utf8(child.wait_with_output().ok()?.stdout)
        .ok()
        .filter(|output| !output.is_empty())?;
    Some(
        output
            .split_terminator('\u{2}')
            .map(|runs| runs.split_terminator('\u{1}').map(String::from).collect())
            .collect(),
    )
}

fn agree(scripts: &[String]) {
    let Some(expected) = under_bash(scripts) else {
        return eprintln!("skipped: this test needs Bash 5");
    };
    assert_eq!(expected.len(), scripts.len());
    for (script, expected) in scripts.iter().zip(expected) {
        // `run` is a program to the evaluator, so its status has to be made known.
        let followed = transcript(&format!(
            "run() {{ command run \"$@\" >/dev/null || :; }}\n{script}"
        ));
        assert_eq!(runs(&followed), expected, "{script}");
    }
}

#[test]
fn written_scripts() {
    agree(
        &include_str!("written.txt")
            .split("\n\n")
            .map(String::from)
            .collect::<Vec<_>>(),
    );
}

#[test]
fn generated_scripts() {
    let count = std::env::var("SWEEPCHECK_BASH_CASES")
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(300);
    agree(
        &(1..=count)
            .map(|seed| Generator(seed).script())
            .collect::<Vec<_>>(),
    );
}

/// Each `<name>` in a form is replaced by one of that name's forms. The first forms do not recurse.
const GRAMMAR: &[(&str, &[&str])] = &[
    ("name", &["a", "b", "c"]),
    ("digit", &["0", "1", "2", "3", "7"]),
    (
        "literal",
        &[
            "x", "'p q'", "\"\"", "y_z", "x/y.z", "-q", "\" r \"", "X:y:", "$'s\\nt'",
        ],
    ),
    (
        "pattern",
        &[
            "x", "*_", "_*", "*", "?", "[xy]", "*/", ".*", "'*'", "[!x]*", "\" \"",
        ],
    ),
    (
        "number",
        &[
            "<digit>",
            "n",
            "$n",
            "${#<name>}",
            "(<number> <operator> <number>)",
            "(<number> ? <number> : <number>)",
            "(<number> / 2)",
            "(<number> % 3)",
            "!<digit>",
            "n++",
            "(n += <digit>)",
        ],
    ),
    (
        "operator",
        &["+", "-", "*", "==", "!=", ">", "&&", "||", "&", "|", "^"],
    ),
    (
        "expansion",
        &[
            "$<name>",
            "${<name>}",
            "$1",
            "$#",
            "${l[<digit>]}",
            "${#l[@]}",
            "${<name>:-<literal>x}",
            "${<name>+y}",
            "${<name>:+$<name>}",
            "${<name>#<pattern>}",
            "${<name>##<pattern>}",
            "${<name>%<pattern>}",
            "${<name>%%<pattern>}",
            "${<name>/<pattern>/w}",
            "${<name>//<pattern>/}",
            "${<name>:<digit>:<digit>}",
            "${<name>: -1}",
            "${<name>^^}",
            "${l[*]}",
            "$((<number>))",
            "$(echo x <word>)",
            "$(printf '%s,' <word> <word>)",
        ],
    ),
    (
        "word",
        &[
            "<literal>",
            "<expansion>",
            "\"<expansion>\"",
            "<literal><expansion>",
            "\"<expansion>-\"<word>",
        ],
    ),
    (
        "words",
        &[
            "<word>",
            "\"${l[@]}\"",
            "\"$@\"",
            "${l[@]}",
            "\"${l[@]:1}\"",
            "v{1,2}",
            "<word> <words>",
        ],
    ),
    (
        "test",
        &[
            "true",
            "false",
            "[[ -z <word> ]]",
            "[[ <word> == <pattern> ]]",
            "[[ -n $<name> && $n -lt <digit> ]]",
            "[ \"$<name>\" = <literal> ]",
            "[[ $<name> =~ ^[a-z]+$ ]]",
            "((<number>))",
            "{ ! <test>; }",
            "{ <test> && <test> || <test>; }",
        ],
    ),
    (
        "step",
        &[
            "run <words>",
            "<name>=<word>",
            "<name>+=<word>",
            "l=(<words>)",
            "l+=(<words>)",
            "unset <name>",
            "set -- <words>",
            "shift",
            "n=$((<number>))",
            "<test>; run $?",
            "<test> && { <step>; }",
            "<test> || { <step>; }",
            "<step>; <step>",
            "( <step> )",
            "if <test>; then <step>; elif <test>; then <step>; else <step>; fi",
            "case <word> in <pattern>) <step>;; <pattern>|<pattern>) <step>;& *) <step>;; esac",
            "for <name> in <words>; do <step>; <test> && <jump>; <step>; done",
            "f() { local <name>=<word>; run \"$@\"; <test> && return <digit>; <name>=<word>; }; f <words>; run $?",
            "IFS=: read -r a b <<< \"$c\"",
            "( set -e; <test>; run after )",
        ],
    ),
    ("jump", &["break", "continue"]),
];

/// A seeded source of scripts.
struct Generator(u64);

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn script(&mut self) -> String {
        let steps = "<step>\n".repeat(6);
        self.fill(&format!("set -f; n=1; a=<literal>; b=<literal>; l=(<literal>)\n{steps}run \"$a\" \"$b\" \"$c\" $n \"${{l[@]}}\""), 0)
    }

    fn fill(&mut self, form: &str, depth: usize) -> String {
        let (mut out, mut rest) = (String::new(), form);
        while let Some((before, after)) = rest.split_once('<') {
            out += before;
            let rule = after.split_once('>').and_then(|(name, after)| {
                Some((GRAMMAR.iter().find(|rule| rule.0 == name)?.1, after))
            });
            let Some((forms, after)) = rule else {
                out.push('<');
                rest = after;
                continue;
            };
            let form = forms[self.below(if depth > 4 { 2 } else { forms.len() })];
            out += &self.fill(form, depth + 1);
            rest = after;
        }
        out + rest
    }
}
