//! Each expectation here is what PyYAML 6 does with the text.

use serde_json::json;

use super::parse;

#[test]
fn own_keys_win_over_merged_ones_without_being_duplicates() {
    let document = parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n").unwrap();
    assert_eq!(
        document.root.get("b").unwrap().to_json(),
        json!({"x": 1, "y": 3})
    );
    assert!(document.duplicates.is_empty());
}

#[test]
fn the_last_repeated_key_wins_and_is_reported() {
    let document = parse("a: 1\nb: 2\na: 3\n").unwrap();
    assert_eq!(document.root.to_json(), json!({"a": 3, "b": 2}));
    let (first, second) = &document.duplicates[0];
    assert_eq!((first.span.line, second.span.line), (1, 3));
}

#[test]
fn refuses_what_pyyaml_refuses() {
    for (text, line) in [
        ("a: 1\nb:\t2\n", 2),
        ("a: &x 1\nb: &x 2\n", 2),
        ("a: !foo 1\n", 1),
        ("a: 1\n---\nb: 2\n", 2),
        ("a: *x\n", 1),
        ("a: 1\nb: \u{1}\n", 2),
    ] {
        let fault = parse(text).unwrap_err();
        assert_eq!((fault.line, fault.over_limit), (line, false), "{text}");
    }
}

#[test]
fn takes_what_pyyaml_takes() {
    for text in [
        "a: \"x\ty\" # a\ttab\n",
        "\u{feff}a: 1\nb: 2\n",
        "a: |\n  text",
        "a: [1,\n2]\n",
    ] {
        assert!(parse(text).unwrap().root.get("a").is_some(), "{text}");
    }
}

#[test]
fn columns_count_characters() {
    let node = parse("名前: 値です\n")
        .unwrap()
        .root
        .get("名前")
        .unwrap()
        .clone();
    assert_eq!((node.span.column, node.span.end_column), (5, 8));
}

#[test]
fn bombs_and_deep_nests_are_over_the_limit() {
    let mut bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..9 {
        bomb += &format!(
            "a{level}: &a{level} [{}]\n",
            vec![format!("*a{}", level - 1); 9].join(", ")
        );
    }
    assert!(parse(&bomb).unwrap_err().over_limit);
    assert!(
        parse(&format!(
            "[&a {}{}]",
            "x".repeat(100_000),
            ", *a".repeat(200)
        ))
        .unwrap_err()
        .over_limit
    );
    assert!(parse(&"[".repeat(50_000)).unwrap_err().over_limit);
}

#[test]
fn punctuation_inside_brackets_is_pyyamls_and_not_libyamls() {
    let loaded = |text| parse(text).map(|document| document.root.to_json()).ok();
    assert_eq!(
        loaded("{ tp: 8, conc-list:[1, 2] }"),
        Some(json!({"tp": 8, "conc-list": [1, 2]}))
    );
    assert_eq!(
        loaded("{a:, b:{c: 1}}"),
        Some(json!({"a": null, "b": {"c": 1}}))
    );
    assert_eq!(
        loaded("[a:b, c: d, ? e, -f]"),
        Some(json!(["a:b", {"c": "d"}, {"e": null}, "-f"]))
    );
    for text in [
        "a: [x, !y, z]",
        "[what?, b]",
        "[http://a/b?c]",
        "[a,, b]",
        "[: a]",
        "[a}",
        "{a: 1]",
        "[- a]",
    ] {
        assert_eq!(loaded(text), None, "{text}");
    }
}

#[test]
fn a_value_that_cannot_be_constructed_is_a_fault_at_its_line() {
    let values = [
        "=",
        "<<",
        "2026-02-30",
        "0000-01-01",
        "2026-01-02 25:00:00",
        "0x_",
        "!!int x",
        "!!int 1.5",
        "!!float x",
        "!!bool 1",
        "!!timestamp x",
        "!!str [a]",
        "!!seq a",
        "!!map [a]",
        "!!omap [a]",
        "!!unheard a",
        "!e!a b",
        "\"\\U00110000\"",
        "\"\\q\"",
        "|0",
        "| x",
        "@a",
        "*",
        "\u{fffe}",
    ];
    for value in values {
        let fault = parse(&format!("a: 1\nb: {value}\n")).unwrap_err();
        assert_eq!((fault.line, fault.over_limit), (2, false), "{value}");
    }
}

#[test]
fn tags_and_quotes_decide_what_a_scalar_is() {
    let text = "{=: '=', '<<': 1, a: !!int '0x10', b: !!str 1, c: ! '1', d: !!float 1, e: !!bool yEs, f: !!null x}";
    let expected =
        json!({"=": "=", "<<": 1, "a": 16, "b": "1", "c": 1, "d": 1.0, "e": true, "f": null});
    assert_eq!(parse(text).unwrap().root.to_json(), expected);
    let declared = "%YAML 1.1\n%TAG !y! tag:yaml.org,2002:\n%OTHER x\n--- !y!str 1\n...\n";
    assert_eq!(parse(declared).unwrap().root.to_json(), json!("1"));
}

#[test]
fn keys_repeat_by_value_and_not_by_spelling() {
    assert_eq!(parse("1: a\n'1': b\n").unwrap().duplicates.len(), 0);
    assert_eq!(parse("1: a\n01: b\nyes: c\n").unwrap().duplicates.len(), 2);
}

#[test]
fn each_style_folds_its_lines() {
    for (text, value) in [
        ("a\n  b\n\n  c # d", "a b\nc"),
        ("'a''b  \n  c'", "a'b c"),
        ("\"a\\\n  b\\t\n\n  \\x41\"", "ab\t\nA"),
        ("|\n  a\n   b\n\n", "a\n b\n"),
        ("|\n  no line break", "no line break"),
        ("|+1\r\n  a\r\n\r\n", " a\n\n"),
        (">-\n  a\n  b\n\n  c\n   d\n", "a b\nc\n d"),
    ] {
        assert_eq!(
            parse(&format!("k: {text}")).unwrap().root.to_json(),
            json!({"k": value}),
            "{text}"
        );
    }
}

#[test]
fn lines_are_counted_as_git_counts_them() {
    let document = parse("a: 'x\u{2028}y'\r\nb: 1\n").unwrap();
    assert_eq!(document.root.get("b").unwrap().span.line, 2);
}

#[test]
fn a_key_must_meet_its_colon_soon() {
    assert!(parse(&format!("{}: 1", "k".repeat(1024))).is_ok());
    assert!(parse(&format!("{}: 1", "k".repeat(1025))).is_err());
    assert_eq!(
        parse("a: 1\nb\nc: 2\n").unwrap_err().context,
        Some(("in the key", 2))
    );
}

#[test]
fn a_value_that_contains_itself_is_over_the_limit() {
    assert!(parse("&a [*a]").unwrap_err().over_limit);
}
