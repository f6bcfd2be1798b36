//! The documents in which a repository states its review policy. Read them at the base branch's tip.

use std::rc::Rc;

use itertools::Itertools;

use super::Project;

pub(super) const CHECKLIST: &str = "PR_REVIEW_CHECKLIST.md";
const PROMPT: &str = "codeowner-signoff-verify-prompt.md";
/// The prompt stood in this workflow until it outgrew it.
const WORKFLOW: &str = "codeowner-signoff-verify.yml";

/// Something that the documents may demand.
#[derive(Clone, Copy)]
pub(crate) struct Policy {
    /// For messages: "the policy on …".
    pub subject: &'static str,
    /// The words that state it, in lower case.
    phrase: &'static str,
    /// Other words for its subject. With one of these and without the phrase, it may be reworded.
    mentions: &'static [&'static str],
}

const fn policy(
    subject: &'static str,
    phrase: &'static str,
    mentions: &'static [&'static str],
) -> Policy {
    Policy {
        subject,
        phrase,
        mentions,
    }
}

#[rustfmt::skip]
impl Policy {
    pub const ACCEPTANCE: Self = policy("simulated acceptance", "golden", &["acceptance"]);
    pub const ALL_REDUCE: Self = policy("integer all-reduce", "quick_reduce_quantization", &["all-reduce", "allreduce", "quick reduce"]);
    pub const ARCHITECTURE: Self = policy("overriding the model", "hf-overrides", &["hf_overrides", "flops", "removes computation"]);
    pub const DEPRECATION: Self = policy("deprecated models", "deprecated model", &["deprecated", "deprecation", "retired", "models.md"]);
    pub const DRAFT_PRECISION: Self = policy("draft precision", "draft precision", &["precision of the draft", "draft's precision", "draft quantization", "sglang_nvfp4_ckpt_fp8_nextn_moe"]);
    pub const DRAFT_SWITCH: Self = policy("quantizing the draft's experts", "sglang_nvfp4_ckpt_fp8_nextn_moe", &[]);
    pub const ENGINE_ORDER: Self = policy("the order of engines", "trt-llm, atom", &["atom", "additional frameworks", "other engines"]);
    /// The phrase is followed by a list of GPUs.
    pub const ESTABLISHED_HARDWARE: Self = policy("established hardware", "skus:", &["established"]);
    pub const PATCHES: Self = policy("engine patches", "docs/waiver", &["waiver", "waivers", "patch", "patches"]);
    pub const RECIPE_AGREES: Self = policy("masters that disagree with their recipes", "num-worker", &[]);
    pub const REUSE_COMMAND: Self = policy("the reuse command", "/reuse-sweep-run", &["reuse"]);
    pub const SIBLING_SCORES: Self = policy("comparing eval scores", "best sibling", &[]);
    /// The phrase is followed by one of [`CEILINGS`] and a number.
    pub const STREAM_INTERVAL: Self = policy("the stream interval", "stream interval", &["stream-interval", "stream_interval", "streaming interval"]);
    /// The phrase is followed by a publisher's name.
    pub const UPSTREAM_IMAGE: Self = policy("upstream images", "hub.docker.com/u/", &["hub.docker.com", "docker hub", "dockerhub", "lmsysorg"]);
    pub const USE_COMMAND: Self = policy("the short reuse command", "/use <", &[]);
}

/// Ways to say that the number which follows is the highest allowed.
const CEILINGS: [&str; 5] = ["at most ", "no more than ", "not exceed ", "≤", "<="];

/// A document in lower case, with one space wherever it has white space and no bold marks.
struct Flattened(Rc<str>);

impl Project {
    /// The checklist and then the verifier's prompt, flattened; each is read only when reached.
    pub fn policy_documents(&self) -> impl Iterator<Item = Rc<str>> {
        let paths = [
            self.document(CHECKLIST),
            self.document(PROMPT).or_else(|| self.document(WORKFLOW)),
        ];
        let flatten = |text: &str| {
            text.to_lowercase()
                .replace("**", "")
                .split_whitespace()
                .join(" ")
        };
        paths.into_iter().flatten().filter_map(move |path| {
            Some(
                self.snapshot
                    .parsed(&path, |_, text| Flattened(flatten(text).into()))?
                    .0
                    .clone(),
            )
        })
    }

    /// Whether the documents state the policy in the words that we know.
    pub fn states(&self, policy: Policy) -> bool {
        self.policy_documents()
            .any(|text| text.contains(policy.phrase))
    }

    /// Whether they speak of its subject at all.
    pub fn mentions(&self, policy: Policy) -> bool {
        let speaks = |text: Rc<str>| {
            policy
                .mentions
                .iter()
                .any(|words| crate::words::has_whole(&text, words))
        };
        self.states(policy) || self.policy_documents().any(speaks)
    }

    /// The rest of the sentence, wherever the documents have the policy's phrase.
    pub fn terms(&self, policy: Policy) -> Vec<String> {
        const LONGEST: usize = 400;
        let mut terms = Vec::new();
        for text in self.policy_documents() {
            for (start, phrase) in text.match_indices(policy.phrase) {
                let rest = &text[start + phrase.len()..];
                let rest = &rest[..rest.floor_char_boundary(LONGEST)];
                terms.extend(rest.split(". ").next().map(str::to_owned));
            }
        }
        terms
    }

    /// The highest stream interval that is allowed, if the documents give one and agree on it.
    pub fn stream_ceiling(&self) -> Option<u32> {
        let mut ceilings = Vec::new();
        for sentence in self.terms(Policy::STREAM_INTERVAL) {
            for (_, rest) in CEILINGS
                .iter()
                .filter_map(|words| sentence.split_once(words))
            {
                let digits = rest
                    .trim_start()
                    .split(|c: char| !c.is_ascii_digit())
                    .next();
                ceilings.extend(digits.and_then(|digits| digits.parse::<u32>().ok()));
            }
        }
        ceilings.into_iter().all_equal_value().ok()
    }
}
