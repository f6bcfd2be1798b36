mod facts;

use std::collections::BTreeMap;

use itertools::Itertools;
use sweepcheck_shell::{Comment, path};

use super::subjects;
use crate::Place;
use crate::project::paths::is_benchmark;
use crate::resolve::launcher;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::CommentWrongReference.into_str(),
        summary: "A new comment names a file, a model or a number that the files contradict",
        explanation: "Scripts are written by copying a neighbour, and the header often comes along. The next \
            person then keeps the script in step with the wrong file. The rule reads added comments, and \
            reports one that says the script mirrors a file that does not exist or that starts another \
            engine, and a header that names another of the configured models and never the script's own.\n\n\
            In scripts and in YAML, it also reports the path of a script, recipe or curve that does not exist, \
            and notes a setting that is given another number than on the lines below.\n\n\
            A comment that names the other engine, or that compares, is taken to mean it.",
        example: "# This script mirrors heron_fp8_h200.sh.  <- that one runs SGLang\nvllm serve \"$MODEL\"",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

/// Words that claim the script is like the file named next.
const LIKENESS: [&str; 9] = [
    "mirror",
    "identical to",
    "same as",
    "copy of",
    "copied from",
    "variant of",
    "sibling of",
    "twin of",
    "in sync with",
];
/// Words with which a header speaks of another model on purpose.
const COMPARISON: [&str; 14] = [
    "like",
    "same",
    "than",
    "from",
    "based",
    "mirror",
    "reuse",
    "share",
    "similar",
    "vs",
    "compar",
    "adapt",
    "follow",
    "architecture",
];

/// Neighbouring comment lines, as one text.
struct Paragraph<'a>(&'a [Comment]);

impl Paragraph<'_> {
    fn text(&self) -> String {
        self.0.iter().map(|comment| comment.text.trim()).join(" ")
    }

    fn line_with(&self, word: &str) -> u32 {
        self.0
            .iter()
            .find(|comment| comment.text.contains(word))
            .unwrap_or(&self.0[0])
            .line
    }
}

fn check(cx: &Context, out: &mut Output) {
    facts::check(cx, out);
    let changed = cx.change.files.iter().map(|file| file.path.as_str());
    for path in changed.filter(|path| subjects::is_live(path) && is_benchmark(path)) {
        let Some(Ok(script)) = launcher::parsed(cx.snapshot(), path) else {
            continue;
        };
        let added = cx.change.added_lines(path);
        let comments = match script.comments() {
            [shebang, rest @ ..] if shebang.text.starts_with('!') => rest,
            all => all,
        };
        let paragraphs = comments
            .chunk_by(|a, b| a.line + 1 == b.line && !b.text.trim().is_empty())
            .map(Paragraph);
        for (index, paragraph) in paragraphs.enumerate() {
            let is_header = index == 0 && paragraph.0[0].line <= HEADER_LINES;
            let mut findings = references(cx, path, &paragraph, is_header);
            if is_header {
                findings.extend(other_model(cx, path, &paragraph));
            }
            for finding in findings {
                if added.binary_search(&finding.place.line).is_ok() {
                    out.report(finding);
                }
            }
        }
    }
}

/// A header starts within this many lines.
const HEADER_LINES: u32 = 8;

fn references(cx: &Context, script: &str, paragraph: &Paragraph, is_header: bool) -> Vec<Finding> {
    let text = paragraph.text();
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || "`'\"(),;:".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let named = words.iter().enumerate().filter_map(|(index, word)| {
        let name = word.trim_end_matches('.');
        let lead = words[index.saturating_sub(4)..index]
            .join(" ")
            .to_lowercase();
        let is_target = name.ends_with(".sh")
            && path::base_name(name).matches('_').count() >= 2
            && !name.contains(['*', '{', '<', '$'])
            && !name.starts_with(['/', '_']);
        if !is_target || !LIKENESS.iter().any(|claim| lead.contains(claim)) {
            return None;
        }
        Some((name, is_header || lead.contains("script")))
    });
    named
        .filter_map(|(name, is_about_all)| reference(cx, script, paragraph, name, is_about_all))
        .collect()
}

fn reference(
    cx: &Context,
    script: &str,
    paragraph: &Paragraph,
    name: &str,
    is_about_all: bool,
) -> Option<Finding> {
    let text = paragraph.text().to_lowercase();
    let at = Place::line(script, paragraph.line_with(name));
    let finding = |message: String| {
        Finding::warning(
            Effect::Hygiene,
            format!("{script} {name}"),
            at.clone(),
            message,
        )
    };
    let namesakes = cx
        .snapshot()
        .entries()
        .iter()
        .map(|entry| entry.path.as_str())
        .filter(|own| path::base_name(own) == path::base_name(name));
    let Some(other) = namesakes.max_by_key(|own| {
        (
            own.ends_with(name),
            path::dir_name(own) == path::dir_name(script),
        )
    }) else {
        let finding = finding(format!(
            "the comment says that this mirrors `{name}`, which is not in the repository"
        ));
        if is_elsewhere(&text) {
            return None;
        }
        return Some(
            finding
                .help("name the file that it does follow, or drop the reference")
                .cause(name)
                .absent(name),
        );
    };
    let engine = |path: &str| {
        cx.side
            .launchers
            .explore(cx.project(), path)?
            .effective()
            .engine
    };
    if !is_about_all {
        return None;
    }
    let (own, others) = engine(script).zip(engine(other))?;
    // The comment may name the other engine outright, or in the file's name.
    let is_meant = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| word.len() >= 3 && others.starts_with(word));
    if own == others || is_meant {
        return None;
    }
    let message =
        format!("the comment says that this {own} script mirrors `{name}`, which runs {others}");
    Some(
        finding(message)
            .related(Place::file(other), format!("this starts {others}"))
            .help("name the file that it does follow, or drop the reference"),
    )
}

/// Whether a comment speaks of another time or another repository.
fn is_elsewhere(text: &str) -> bool {
    let text = text.to_lowercase();
    [
        "http", "#", "branch", "upstream", "former", "removed", "old ",
    ]
    .iter()
    .any(|word| text.contains(word))
}

fn letters_and_digits(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_lowercase()
}

/// Each model prefix, with the ways in which prose spells it: `dsv4`, and `deepseekv4` from its checkpoint.
fn spellings(cx: &Context) -> BTreeMap<String, Vec<String>> {
    let mut models: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for config in &cx.project().masters().configs {
        let name = path::base_name(&config.model);
        let version = name.find(|c: char| c.is_ascii_digit()).unwrap_or(0);
        let family = &name[..name[version..]
            .find(['-', '_'])
            .map_or(name.len(), |end| version + end)];
        let known = models
            .entry(config.model_prefix.clone())
            .or_insert_with(|| vec![letters_and_digits(&config.model_prefix)]);
        let family = letters_and_digits(family);
        if family.len() > 3 && !known.contains(&family) {
            known.push(family);
        }
    }
    models
}

fn other_model(cx: &Context, script: &str, header: &Paragraph) -> Option<Finding> {
    let first = header
        .0
        .iter()
        .find(|comment| !comment.text.trim().is_empty())?;
    let text = header.text().to_lowercase();
    let compares = text
        .split(|c: char| !c.is_alphabetic())
        .any(|word| COMPARISON.iter().any(|own| word.starts_with(own)));
    let models = spellings(cx);
    let own = path::base_name(script).split('_').next()?;
    let names = |text: &str, spellings: &[String]| {
        spellings
            .iter()
            .any(|spelling| letters_and_digits(text).contains(spelling))
    };
    if compares || names(&text, models.get(own)?) {
        return None;
    }
    let (other, _) = models
        .iter()
        .rfind(|(_, spellings)| names(&first.text, spellings))?;
    let message = format!("the header describes `{other}`, and this script is for `{own}`");
    Some(
        Finding::warning(
            Effect::Hygiene,
            format!("{script} {other}"),
            Place::line(script, first.line),
            message,
        )
        .help("rewrite the header that was copied")
        .cause(other),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    const ID: &str = "comment-wrong-reference";

    fn headed(comment: &str) -> crate::Report {
        let base = Repo::launchers();
        review(
            &base,
            &base.edit(VLLM, "\nsource", &format!("\n{comment}\nsource")),
        )
    }

    #[test]
    fn another_engine_an_absent_file_and_another_model_are_reported() {
        let report =
            headed("# The flags are the same, so this script mirrors\n# heron_fp8_h200.sh.");
        assert_eq!(report.only(ID).place.line, 4);
        assert!(report.only(ID).message.contains("runs sglang"));
        assert!(
            headed("# Mirrors heron_fp8_mi300x.sh")
                .only(ID)
                .message
                .contains("not in the repository")
        );
        assert!(
            headed("# Osprey FP8 on MI355X")
                .only(ID)
                .message
                .contains("`osprey`")
        );
    }

    #[test]
    fn intended_comparisons_and_old_comments_are_left_alone() {
        for comment in [
            "# Mirrors heron_fp8_h200.sh, the SGLang recipe",
            "# Same flags as Osprey",
            "# See heron_fp8_mi300x.sh",
        ] {
            headed(comment).assert_quiet(ID);
        }
        let base =
            Repo::launchers().edit(VLLM, "\nsource", "\n# Mirrors heron_fp8_h200.sh\nsource");
        review(&base, &base.append(VLLM, "true\n")).assert_quiet(ID);
    }
}
