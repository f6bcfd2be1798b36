//! Which links are a recipe's for this change.

use super::signoff::{PAGE, bump, complete, problems};
use super::*;
use crate::Severity;

#[test]
fn a_link_must_be_for_the_model_and_its_engine_and_verify_agrees() {
    let assessment = bump();
    let text = complete(&assessment);
    for (url, expected) in [
        (PAGE, State::Holds),
        (
            "recipes.vllm.ai/example-org/Heron?hardware=mi355x",
            State::Holds,
        ),
        (
            "https://github.com/vllm-project/recipes/blob/main/models/example-org/Heron.yaml",
            State::Holds,
        ),
        (
            "https://github.com/vllm-project/recipes/blob/wip/models/example-org/Heron.yaml",
            State::Fails,
        ),
        (
            "https://recipes.vllm.ai/example-org/Heron-2",
            State::Reviewer,
        ),
        ("https://recipes.vllm.ai/example-org/Osprey", State::Fails),
        ("https://recipes.vllm.ai/nope-404", State::Fails),
        ("https://recipes.vllm.ai", State::Fails),
        ("https://recipes.vllm.ai/?model=heron", State::Fails),
        ("https://recipes.vllm.ai.example.org/heron", State::Fails),
        (
            "https://docs.sglang.io/cookbook/autoregressive/example-org/Heron",
            State::Fails,
        ),
        ("https://github.com/sgl-project/sglang/pull/5", State::Fails),
    ] {
        assert_eq!(
            assessment.signoff.as_ref().unwrap().recipe_link(url).0,
            expected,
            "{url}"
        );
        let errors = problems(&assessment, &text.replace(PAGE, url), Severity::Error);
        assert_eq!(
            errors.len(),
            usize::from(expected == State::Fails),
            "{url}: {errors:?}"
        );
    }
}

#[test]
fn where_the_cookbook_was_read_only_its_page_holds() {
    let mut signoff = bump().signoff.unwrap();
    let page = "https://recipes.vllm.ai/example-org/Heron";
    signoff.served[0].page = Some(page.into());
    assert_eq!(
        [page, PAGE].map(|url| signoff.recipe_link(url).0),
        [State::Holds, State::Reviewer]
    );
}
