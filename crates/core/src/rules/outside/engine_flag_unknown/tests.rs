use super::super::testing::{Others, Session, other, reasons, review};
use crate::rules::target::fixtures::{launchers, today};
use crate::testing::{Repo, options};
use crate::workspace::ChangeReview;
use crate::{Report, Severity};

const ID: &str = super::RULE.info.id;
const VLLM: &str = "vllm-project/vllm";
const SGLANG: &str = "sgl-project/sglang";
const KEY: &str = "heron-fp8-mi355x-vllm";
const SCRIPT: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";
const MASTER: &str = "configs/amd-master.yaml";
const ARGUMENTS: &str = "vllm/engine/arg_utils.py";

fn with_vllm_options(words: &str) -> Repo {
    Repo::launchers().edit(SCRIPT, "0.9 &", &format!("0.9 {words} &"))
}

fn of_vllm(words: &str, engine: Repo) -> Report {
    review(
        &Repo::launchers(),
        &with_vllm_options(words).entry(KEY),
        &[(VLLM, "v0.19.0", engine)],
    )
}

fn of_sglang(words: &str) -> Report {
    let head = Repo::launchers().edit(launchers::H200, "0.85 &", &format!("0.85 {words} &"));
    review(
        &Repo::launchers(),
        &head.entry(launchers::H200_KEY),
        &[(SGLANG, "v0.5.9", other("sglang"))],
    )
}

fn bump(tag: &str, others: &Others) -> Report {
    let base = with_vllm_options("--quiet");
    review(&base, &base.edit(MASTER, "v0.19.0", tag).entry(KEY), others)
}

#[test]
fn every_spelling_that_vllm_takes_is_verified() {
    let words = "-tp 8 --max_num_seqs=4 --max-num 4 --no-prefix-caching --speculative_config.method mtp \
        --cache-policy mine --kv-cache-dtype fp8 --no-tool-choice";
    let report = of_vllm(words, other("vllm"));
    report.assert_quiet(ID);
    assert!(
        report
            .verified
            .iter()
            .any(|line| line.ends_with("no option that vLLM v0.19.0 refuses by name"))
    );
}

#[test]
fn what_vllm_refuses_is_reported() {
    for (words, severity, help) in [
        (
            "--max-num-seq-s 4",
            Severity::Error,
            "drop it, unless `--max-num-seqs` is meant",
        ),
        (
            "--no-quiet",
            Severity::Error,
            "drop it, or use an image that has it",
        ),
        (
            "--max 4",
            Severity::Error,
            "write one of `--max-model-len` and `--max-num-seqs`",
        ),
        (
            "--kv-cache-dtype fp4",
            Severity::Warning,
            "it takes `auto` and `fp8`",
        ),
    ] {
        let report = of_vllm(words, other("vllm"));
        let finding = report.only(ID);
        assert_eq!(
            (
                finding.severity,
                finding.help.as_deref(),
                &*finding.place.path
            ),
            (severity, Some(help), SCRIPT)
        );
    }
}

#[test]
fn sglang_takes_prefixes_and_aliases_but_no_other_spelling() {
    of_sglang("--tp 8 --cache flat --graph-size-d 4").assert_quiet(ID);
    for words in [
        "--tp_size 8",
        "--derived 1",
        "--graph-size 4",
        "--no-cache",
        "--old-cache",
    ] {
        assert_eq!(
            of_sglang(words).only(ID).severity,
            Severity::Error,
            "{words}"
        );
    }
    assert_eq!(
        of_sglang("--old-cache").only(ID).help.as_deref(),
        Some("use --cache tree")
    );
    assert_eq!(
        of_sglang("--cache round").only(ID).severity,
        Severity::Warning
    );
}

#[test]
fn a_bump_names_what_was_deprecated_and_then_what_replaced_it() {
    let quiet = r#""--quiet", action="store_true""#;
    let deprecated = other("vllm").edit(
        ARGUMENTS,
        quiet,
        r#""--quiet", action=DeprecatedAction, new_flag="--hush""#,
    );
    let removed = other("vllm").edit(ARGUMENTS, "--quiet", "--hush");
    let report = bump(
        "v0.20.0",
        &[
            (VLLM, "v0.19.0", other("vllm")),
            (VLLM, "v0.20.0", deprecated.clone()),
        ],
    );
    assert_eq!(report.only(ID).severity, Severity::Note);

    let report = bump(
        "v0.20.0",
        &[(VLLM, "v0.19.0", deprecated), (VLLM, "v0.20.0", removed)],
    );
    let finding = report.only(ID);
    assert_eq!(
        (
            finding.severity,
            finding.preexisting,
            finding.help.as_deref()
        ),
        (Severity::Error, false, Some("use `--hush`"))
    );
    let before = finding
        .related
        .iter()
        .filter_map(|trace| trace.place.revision.as_ref())
        .any(|own| own.name == "v0.19.0");
    assert!(before);
}

#[test]
fn a_dated_nightly_warns_unless_the_next_release_has_the_option() {
    let without = (
        VLLM,
        "v0.20.0",
        other("vllm").edit(ARGUMENTS, "--quiet", "--hush"),
    );
    assert_eq!(
        bump("v0.20.0-20260701", std::slice::from_ref(&without))
            .only(ID)
            .severity,
        Severity::Warning
    );
    bump(
        "v0.20.0-20260701",
        &[without, (VLLM, "v0.21.0", other("vllm"))],
    )
    .assert_quiet(ID);
}

#[test]
fn a_reading_that_is_not_whole_gives_no_error() {
    let line = "        cache_kwargs =";
    for code in ["parser.add_argument(name())", "Plugin.add_cli_args(parser)"] {
        let engine = other("vllm").edit(ARGUMENTS, line, &format!("        {code}\n{line}"));
        assert_eq!(
            of_vllm("--novel", engine).only(ID).severity,
            Severity::Warning
        );
    }
    let moved = other("vllm").write("vllm/entrypoints/web/options.py", "");
    for engine in [moved, other("vllm").append(ARGUMENTS, "("), Repo::default()] {
        let report = of_vllm("--novel", engine);
        report.assert_quiet(ID);
        assert_eq!(reasons(&report, ID).len(), 1);
    }
}

#[test]
fn a_patched_engine_is_not_judged() {
    let head = with_vllm_options("--novel").edit(
        SCRIPT,
        "\nvllm serve",
        "\ngit apply novel.diff\nvllm serve",
    );
    let report = review(
        &Repo::launchers(),
        &head.entry(KEY),
        &[(VLLM, "v0.19.0", other("vllm"))],
    );
    report.assert_quiet(ID);
    assert_eq!(
        reasons(&report, ID),
        ["vLLM v0.19.0 would refuse `--novel`, but the job patches it"]
    );
}

#[test]
fn a_dynamo_worker_has_its_own_options_and_no_front_end() {
    let base = Repo::recipes().edit(
        today::AGG,
        "  type: vllm-router",
        "  type: dynamo\ndynamo: {version: 1.2.1}",
    );
    let dynamo = Repo::default().write(
        "components/src/dynamo/vllm/args.py",
        "add(flag='--dyn-parser')\nadd(flag='--route')\n",
    );
    let others = [
        (VLLM, "v0.27.0", other("vllm")),
        ("ai-dynamo/dynamo", "v1.2.1", dynamo),
    ];
    let with = |line: &str, others: &Others| {
        let head = base
            .edit(today::AGG, "max-num-seqs: 32", line)
            .entry(today::AGG_KEY);
        review(&base, &head, others)
            .of(ID)
            .iter()
            .map(|finding| finding.severity)
            .collect::<Vec<_>>()
    };
    for sound in [
        "route: true",
        "dyn_parser: x",
        "tool-choice: false",
        "connector: nixl",
    ] {
        assert_eq!(with(sound, &others), [], "{sound}");
    }
    assert_eq!(with("tool-choice: true", &others), [Severity::Error]);
    assert_eq!(with("tool-choice: true", &others[..1]), [Severity::Warning]);
}

#[test]
fn atom_takes_both_spellings_only_where_its_parser_does() {
    let options = "for name in ['--model', '--host', '--tensor-parallel-size', '--kv_dtype']:\n    parser.add_argument(name)\n";
    let strict = Repo::default()
        .write("atom/model_engine/arg_utils.py", options)
        .write("atom/entrypoints/openai_server.py", "");
    let flexible = strict.write(
        "atom/entrypoints/openai_server.py",
        "from atom.utils import FlexibleArgumentParser\n",
    );
    let base = Repo::launchers().edit(
        MASTER,
        "vllm/vllm-openai-rocm:v0.19.0",
        "rocm/atom:rocm7_atom0.1.3",
    );
    let head = base
        .write(
            SCRIPT,
            "python3 -m atom.entrypoints.openai_server --model m --kv-dtype fp8 &\n",
        )
        .entry(KEY);
    assert_eq!(
        review(&base, &head, &[("ROCm/ATOM", "v0.1.3", strict)])
            .only(ID)
            .severity,
        Severity::Warning
    );
    review(&base, &head, &[("ROCm/ATOM", "v0.1.3", flexible)]).assert_quiet(ID);
}

#[test]
fn the_first_report_waits_for_no_other_repository() {
    let base = Repo::launchers();
    let head = with_vllm_options("--novel").entry(KEY);
    let others = [(VLLM, "v0.19.0", other("vllm"))];
    let mut session = Session::new(&base, &head, &others, options());
    let first = session.finish(ChangeReview::check_first);
    assert_eq!(
        (
            first.is_whole,
            reasons(&first.report, ID),
            session.asked.len()
        ),
        (false, vec!["it is still being read"], 0)
    );
    assert_eq!(
        session.finish(ChangeReview::check),
        review(&base, &head, &others)
    );
}

#[test]
fn nothing_is_fetched_for_keys_that_only_share_a_changed_file() {
    let base = Repo::launchers().remove(launchers::DISAGG);
    let head = base
        .append("benchmarks/benchmark_lib.sh", "export A=1\n")
        .append(launchers::DISAGG_LAUNCHER, "true\n");
    let mut session = Session::new(&base, &head, &[], options());
    assert!(session.finish(ChangeReview::check).keys.len() > 1);
    assert_eq!(session.asked, []);
}
