//! The documents in which a repository states its review policy. Read them at the base branch's tip.

use std::rc::Rc;

use super::Project;

const CHECKLIST: &str = "PR_REVIEW_CHECKLIST.md";
const PROMPT: &str = "codeowner-signoff-verify-prompt.md";
/// The prompt stood in this workflow until it outgrew it.
const WORKFLOW: &str = "codeowner-signoff-verify.yml";

/// A document in lower case, with one space wherever it has white space and no bold marks.
struct Flattened(Rc<str>);

impl Project {
    /// The document of this name. Documents have moved before, so any of the usual folders will do.
    pub(super) fn document(&self, name: &str) -> Option<String> {
        let root = &self.layout.root;
        let folders = [&format!("{root}docs/"), root, "docs/", "", ".github/", ".github/workflows/"];
        folders.into_iter().map(|folder| format!("{folder}{name}")).find(|path| self.snapshot.is_file(path))
    }

    /// The path and the text of the review checklist.
    pub fn checklist(&self) -> Option<(String, Rc<str>)> {
        let path = self.document(CHECKLIST).filter(|path| !self.snapshot.is_excerpt(path))?;
        self.snapshot.text(&path).map(|text| (path, text))
    }

    /// The checklist and then the verifier's prompt, flattened; each is read only when reached.
    fn policies(&self) -> impl Iterator<Item = Rc<str>> {
        let paths = [self.document(CHECKLIST), self.document(PROMPT).or_else(|| self.document(WORKFLOW))];
        let flatten = |_: &Rc<str>, text: &Rc<str>| {
            let text = text.to_lowercase().replace("**", "");
            Flattened(text.split_whitespace().collect::<Vec<_>>().join(" ").into())
        };
        paths
            .into_iter()
            .flatten()
            .filter_map(move |path| Some(self.snapshot.parsed(&path, flatten)?.0.clone()))
    }

    /// Whether the policy has these words, which are given in lower case.
    pub fn states(&self, words: &str) -> bool {
        self.policies().any(|policy| policy.contains(words))
    }

    /// The rest of the sentence, wherever the policy has these words.
    pub fn sentences_after(&self, words: &str) -> Vec<String> {
        const LONGEST: usize = 400;
        let sentence = |rest: &str| {
            let rest = &rest[..rest.floor_char_boundary(LONGEST)];
            rest.split(". ").next().unwrap_or_default().to_owned()
        };
        let after = |policy: Rc<str>| -> Vec<String> {
            policy.match_indices(words).map(|(start, _)| sentence(&policy[start + words.len()..])).collect()
        };
        self.policies().flat_map(after).collect()
    }
}
