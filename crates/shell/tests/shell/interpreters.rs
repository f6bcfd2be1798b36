//! Inline `awk` and Python.

use crate::{runs, transcript};

/// What a command prints, and its status.
fn outcome(command: &str) -> String {
    runs(&transcript(&format!("out=$({command}); run \"$out\" $?"))).concat()
}

#[test]
fn awk_compares_and_computes_known_numbers() {
    for (command, expected) in [
        ("awk -v s=270 'BEGIN { exit !(s > 0) }'", "|0"),
        (
            "awk -v s=9 -v cap=10.5 'BEGIN { exit !(s <= 0 || s > cap) }'",
            "|1",
        ),
        ("awk 'BEGIN{print (3.5-1)/3}'", "0.833333|0"),
        ("awk 'BEGIN { print int(7 / 2) * 2 }'", "6|0"),
        ("awk 'BEGIN {printf \"%.2f\", 1 + (5 / 4)}'", "2.25|0"),
        ("awk 'BEGIN { print (1 > 2) ? 3 : 4 }'", "4|0"),
        ("echo a b c | awk '{print $2}'", "b|0"),
    ] {
        assert_eq!(outcome(command), expected, "{command}");
    }
}

#[test]
fn other_awk_is_unknown() {
    for command in [
        "awk -v s=$OUTSIDE 'BEGIN { exit !(s > 0) }'",
        "awk -v s=big 'BEGIN { exit !(s > 0) }'",
        "awk 'BEGIN { print 2 > 1 }'",
        "awk 'BEGIN { print 1 / 0 }'",
        "awk 'BEGIN { print 1; print 2 }'",
        "awk '{print $1}'",
    ] {
        assert_eq!(outcome(command), "$(awk)|${}", "{command}");
    }
}

#[test]
fn python_is_followed() {
    for (program, expected) in [
        (
            "print(int(7 * 0.5), 7 // 2, -7 % 3, 6 / 2, max(1, 2), None)",
            "3 3 2 3.0 2 None|0",
        ),
        (
            "import sys; sys.exit(0 if float(sys.argv[1]) > 5 else 3)",
            "|3",
        ),
        (
            "import os; print(os.environ[\"N\"] + os.environ.get(\"M\", \"x\"))",
            "4x|0",
        ),
        (
            "def f(a):\n  return a.split(\"-\")\nx, y = f(\"1-2\")\nprint(f\"{y}{{{x}}}\")",
            "2{1}|0",
        ),
        (
            "try:\n  n = int(\"x\")\nexcept ValueError:\n  n = 5\nprint(n)",
            "5|0",
        ),
        (
            "d = {}\nfor k in (\"a\", \"b\"):\n  d[k] = 3\nprint(eval(\"a * b\", {}, d))",
            "9|0",
        ),
    ] {
        assert_eq!(
            outcome(&format!("N=4 python3 -c '{program}' 2")),
            expected,
            "{program}"
        );
    }
}

#[test]
fn other_python_is_unknown() {
    for program in [
        "import yaml",
        "import torch; print(1)",
        "print(1 < 2 < 2)",
        "print(2 ** 3)",
        "print(1); print(int(\"x\"))",
        "import sys; print(1 if sys.argv[1] else 2)",
        "import sys\ntry:\n  int(sys.argv[1]); print(1)\nexcept ValueError:\n  pass",
        "a = {}; b = a; b[1] = 2; print(len(a))",
        "def f():\n  return f()\nprint(f())",
    ] {
        assert_eq!(
            outcome(&format!("python3 -c '{program}' $OUTSIDE")),
            "$(python3)|${}",
            "{program}"
        );
    }
}
