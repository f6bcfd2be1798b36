use super::super::testing::{Session, other, reasons, review};
use crate::cookbook::{Agreement, CookbookSetting};
use crate::rules::target::fixtures::launchers::{H200, H200_KEY};
use crate::testing::{Repo, options};
use crate::workspace::ChangeReview;
use crate::{Options, Report, Severity};

const ID: &str = super::RULE.info.id;
const KEY: &str = "heron-fp8-mi355x-vllm";
const SCRIPT: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";
const RECIPE: &str = "models/example-org/Heron.yaml";

fn with_options(words: &str) -> Repo {
    Repo::launchers()
        .edit(SCRIPT, "0.9 &", &format!("0.9 {words} &"))
        .entry(KEY)
}

fn of_vllm(words: &str, recipes: Repo) -> Report {
    review(
        &Repo::launchers(),
        &with_options(words),
        &[("vllm-project/recipes", "HEAD", recipes)],
    )
}

fn of_sglang(words: &str, sglang: Repo) -> Report {
    let head = Repo::launchers()
        .edit(H200, "0.85 &", &format!("0.85 {words} &"))
        .entry(H200_KEY);
    review(
        &Repo::launchers(),
        &head,
        &[("sgl-project/sglang", "HEAD", sglang)],
    )
}

fn setting<'a>(report: &'a Report, name: &str) -> &'a CookbookSetting {
    report.cookbooks[0]
        .settings
        .iter()
        .find(|setting| setting.name == name)
        .unwrap()
}

#[test]
fn each_setting_has_a_state_and_the_line_that_it_rests_on() {
    let recipes = other("recipes");
    for (words, name, agreement, line) in [
        (
            "--moe-backend fast",
            "--moe-backend",
            Agreement::Same,
            Some("fast"),
        ),
        (
            "--attention-backend tiled",
            "--attention-config.backend",
            Agreement::Same,
            Some("TILED"),
        ),
        (
            "--speculative_config.method mtp",
            "--speculative-config.method",
            Agreement::Same,
            Some("mtp"),
        ),
        (
            "--linear-backend emulated",
            "--linear-backend",
            Agreement::InText,
            Some("emulated"),
        ),
        (
            "--kv-cache-dtype fp8_e4m3",
            "--kv-cache-dtype",
            Agreement::Elsewhere,
            Some("kv-cache"),
        ),
        (
            "--moe-backend slow",
            "--moe-backend",
            Agreement::Elsewhere,
            Some("slow"),
        ),
        (
            "--moe-backend novel",
            "--moe-backend",
            Agreement::Different,
            Some("fast"),
        ),
        ("--enable-eplb", "--enable-eplb", Agreement::Absent, None),
    ] {
        let report = of_vllm(words, recipes.clone());
        let found = setting(&report, name);
        let line = line.map(|needle| recipes.line_of(RECIPE, needle));
        assert_eq!(
            (
                found.agreement,
                found.source.as_ref().map(|place| place.line)
            ),
            (agreement, line),
            "{words}"
        );
        if agreement < Agreement::InText {
            assert_eq!(
                (report.only(ID).severity, &report.cookbooks[0].settings[0]),
                (Severity::Note, found)
            );
        } else {
            report.assert_quiet(ID);
        }
    }
}

#[test]
fn defaults_minor_settings_and_the_strategys_own_options_give_no_note() {
    of_vllm(
        "--kv-cache-dtype auto --quantization fp8 --block-size 1 --enable-expert-parallel",
        other("recipes"),
    )
    .assert_quiet(ID);
}

#[test]
fn a_recipe_is_found_by_its_checkpoint_or_else_by_its_family() {
    let renamed = other("recipes").rename(RECIPE, "models/example-org/Heron-BF16.yaml");
    assert!(
        of_vllm("", renamed.clone()).cookbooks[0]
            .title
            .contains("variant `fp8`")
    );
    assert!(
        of_vllm("", other("recipes").edit(RECIPE, "-FP8", "-FP6")).cookbooks[0]
            .title
            .contains("no variant")
    );
    let report = of_vllm(
        "",
        renamed.edit("models/example-org/Heron-BF16.yaml", "-FP8", "-FP6"),
    );
    assert_eq!(
        reasons(&report, ID),
        ["vllm-project/recipes has no recipe that is named for `example-org/Heron-FP8`"]
    );
}

#[test]
fn sglangs_cells_are_compared_in_full() {
    let report = of_sglang(
        "--kv-cache-dtype fp8 --attention-backend novel --moe-a2a-backend wide",
        other("sglang"),
    );
    let names = [
        "--mem-fraction-static",
        "--kv-cache-dtype",
        "--attention-backend",
        "--moe-a2a-backend",
    ];
    let expected = [
        Agreement::Same,
        Agreement::Elsewhere,
        Agreement::Different,
        Agreement::InText,
    ];
    assert_eq!(names.map(|name| setting(&report, name).agreement), expected);
    assert_eq!(setting(&report, "--tp-size").theirs, ["8"]);
}

#[test]
fn of_a_page_that_builds_its_command_only_what_occurs_is_said() {
    let code = "const kv = big ? 'fp8' : 'bf16';\ncmd += ` --kv-cache-dtype ${kv}`;\nreturn <p>it's</p>;\n";
    let sglang = Repo::default().write(
        "docs_new/src/snippets/autoregressive/heron-deployment.jsx",
        code,
    );
    let report = of_sglang("--kv-cache-dtype fp8 --enable-eplb", sglang);
    assert_eq!(
        ["--kv-cache-dtype", "--enable-eplb"].map(|name| setting(&report, name).agreement),
        [Agreement::InText, Agreement::Absent]
    );
}

#[test]
fn a_pasted_command_gives_a_table_and_no_note() {
    let command = "VLLM_ROCM_USE_AITER=1 vllm serve m \\\n --moe-backend fast --seed 1";
    let options = Options {
        upstream_command: Some(command.into()),
        ..options()
    };
    let report = Session::new(
        &Repo::launchers(),
        &with_options("--moe-backend slow"),
        &[],
        options,
    )
    .finish(ChangeReview::check);
    report.assert_quiet(ID);
    assert_eq!(
        setting(&report, "VLLM_ROCM_USE_AITER").agreement,
        Agreement::Same
    );
    assert_eq!(
        (
            setting(&report, "--moe-backend").agreement,
            setting(&report, "--seed").ours.len()
        ),
        (Agreement::Different, 0)
    );
}

#[test]
fn the_sign_off_offers_the_page_and_quotes_the_major_differences() {
    let assessment = of_vllm("--moe-backend novel", other("recipes")).assessment;
    let link = assessment
        .checklist
        .iter()
        .find(|item| item.id == "recipe-link")
        .unwrap();
    assert_eq!(
        link.offered_links,
        ["https://recipes.vllm.ai/example-org/Heron"]
    );
    let draft = assessment.draft(&crate::Answers::default()).unwrap();
    assert!(
        draft.contains("`--moe-backend novel` is `fast` there"),
        "{draft}"
    );

    let sglang = other("sglang").write("docs/cookbook/autoregressive/Lab/Heron.mdx", "# Heron\n");
    let page = &of_sglang("", sglang).cookbooks[0].page;
    assert_eq!(
        page.as_deref(),
        Some("https://docs.sglang.io/cookbook/autoregressive/Lab/Heron")
    );
}
