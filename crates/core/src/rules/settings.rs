//! A repository's own settings: severities changed and findings silenced, each with a reason.

use serde::Deserialize;
use serde_yaml::Value;

use super::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::store::Snapshot;
use crate::yaml::Node;
use crate::{Error, Place, words};

const PATH: &str = ".github/sweepcheck.yaml";

/// Its findings come from [`apply`], which runs after every other rule.
pub(super) const RULES: &[Rule] = &[Rule {
    info: RuleInfo {
        id: RuleId::SilenceUnused.into_str(),
        summary: "A silence in `.github/sweepcheck.yaml` matches no finding",
        explanation: "A silence that outlives its cause hides the next real fault. It is reported when its key or path is \
            under review and nothing is found there, or when that key or path no longer exists. `--all` puts every key \
            and path under review.",
        example: "silence:\n  - rule: image-tag-mutable\n    key: heron-fp8-h200-sglang  # has had a pinned tag for months\n    reason: No release has the kernel yet",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check: |_, _| {},
}];

#[derive(Default)]
struct HouseRules {
    severity: Vec<Directive>,
    silence: Vec<Directive>,
}

/// The fields at the top of the file.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum List {
    Severity,
    Silence,
}

/// An item of either list.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Directive {
    rule: String,
    level: Option<Severity>,
    key: Option<String>,
    path: Option<String>,
    reason: String,
    #[serde(skip)]
    line: u32,
}

impl Directive {
    fn read(item: Value, list: List, line: u32) -> Result<Self, String> {
        let Value::Mapping(mut fields) = item else {
            return Err("an item is a mapping with `rule` and `reason`".into());
        };
        fields.retain(|_, value| !value.is_null());
        // Every field is text, even one such as `reason: 2026`.
        for (name, value) in &mut fields {
            match value {
                Value::String(_) => {}
                Value::Bool(word) => *value = word.to_string().into(),
                Value::Number(number) => *value = number.to_string().into(),
                _ => {
                    return Err(format!(
                        "`{}` takes text",
                        name.as_str().unwrap_or_default()
                    ));
                }
            }
        }
        let directive: Self =
            serde_yaml::from_value(fields.into()).map_err(|error| error.to_string())?;
        directive.validate(list)?;
        Ok(Self { line, ..directive })
    }

    /// A finding with several keys matches only if each does, so none is hidden with another.
    fn matches(&self, finding: &Finding) -> bool {
        let keys = |pattern: &String| {
            !finding.config_keys.is_empty()
                && finding
                    .config_keys
                    .iter()
                    .all(|key| words::wildcard(pattern, key))
        };
        self.rule == finding.rule
            && self.key.as_ref().is_none_or(keys)
            && self
                .path
                .as_ref()
                .is_none_or(|pattern| words::wildcard(pattern, &finding.place.path))
    }

    fn validate(&self, list: List) -> Result<(), String> {
        let ids = || super::all().map(|rule| rule.info.id);
        if !ids().any(|id| id == self.rule) {
            let mut why = format!("there is no rule `{}`", self.rule);
            if let Some((_, id)) = words::nearest(&self.rule, ids(), 4).first() {
                why += &format!("; the nearest is `{id}`");
            }
            return Err(why);
        }
        if self.reason.trim().is_empty() {
            return Err("its `reason` is empty".into());
        }
        if self.level.is_some() != (list == List::Severity) {
            return Err(
                "`level` belongs in each item of `severity`, and in none of `silence`".into(),
            );
        }
        if list == List::Silence && self.key.is_none() && self.path.is_none() {
            return Err("a silence needs a `key` or a `path`".into());
        }
        Ok(())
    }

    /// Whether this review would have met what the silence is for.
    fn is_under_review(&self, cx: &Context) -> bool {
        let masters = cx.head.project.masters();
        let key = |pattern: &String| {
            masters.matching(pattern).is_empty()
                || masters
                    .matching(pattern)
                    .iter()
                    .any(|config| cx.is_direct(&config.key))
        };
        let exists = |pattern: &String| {
            cx.change
                .head
                .entries()
                .iter()
                .any(|entry| words::wildcard(pattern, &entry.path))
        };
        let path = |pattern: &String| {
            !exists(pattern) || cx.files.iter().any(|file| words::wildcard(pattern, file))
        };
        self.key.as_ref().is_none_or(key) && self.path.as_ref().is_none_or(path)
    }
}

/// The file's value, with every `<<` merged.
fn parse(text: &str) -> Result<Value, serde_yaml::Error> {
    let mut value: Value = serde_yaml::from_str(text.trim_start_matches('\u{feff}'))?;
    // One pass leaves the `<<` of a mapping that is itself merged into another.
    loop {
        let before = value.clone();
        value.apply_merge()?;
        if value == before {
            return Ok(value);
        }
    }
}

fn read(snapshot: &Snapshot) -> Result<HouseRules, Error> {
    let refuse = |line: u32, why: &str| {
        Error::BadRequest(format!("{PATH} in {}: line {line}: {why}", snapshot.name))
    };
    let mut settings = HouseRules::default();
    if snapshot.is_excerpt(PATH) {
        return Ok(settings);
    }
    let (Some(text), Some(loaded)) = (snapshot.text(PATH), snapshot.yaml(PATH)) else {
        return Ok(settings);
    };
    // serde_yaml's values have no positions, so lines come from the document.
    let document = loaded
        .as_ref()
        .as_ref()
        .map_err(|fault| refuse(fault.line, &fault.message))?;
    if let Some((_, again)) = document.duplicates.first() {
        let why = format!("`{}` is stated twice", again.text().unwrap_or_default());
        return Err(refuse(again.span.line, &why));
    }
    let root = &document.root;
    let lists = match parse(&text).map_err(|error| refuse(root.span.line, &error.to_string()))? {
        Value::Null => return Ok(settings),
        Value::Mapping(lists) => lists,
        _ => {
            return Err(refuse(
                root.span.line,
                "the file is a mapping with `severity` and `silence`",
            ));
        }
    };
    for (name, items) in lists {
        let entry = name.as_str().and_then(|name| root.entry(name));
        let line = entry.map_or(root, |(key, _)| key).span.line;
        let written = entry.map(|(_, list)| list.items()).unwrap_or_default();
        let malformed = |error: serde_yaml::Error| refuse(line, &error.to_string());
        let list: List = serde_yaml::from_value(name).map_err(malformed)?;
        let items: Option<Vec<Value>> = serde_yaml::from_value(items).map_err(malformed)?;
        for (item, Node { span, .. }) in items.into_iter().flatten().zip(written) {
            let directive =
                Directive::read(item, list, span.line).map_err(|why| refuse(span.line, &why))?;
            match list {
                List::Severity => settings.severity.push(directive),
                List::Silence => settings.silence.push(directive),
            }
        }
    }
    Ok(settings)
}

/// The tip's settings. A change may not break the file, and one that mends it must be reviewable.
fn in_force(cx: &Context) -> Result<HouseRules, Error> {
    let at_tip = read(&cx.change.tip);
    if cx.change.file(PATH).is_none() {
        return at_tip;
    }
    read(&cx.change.head)?;
    Ok(at_tip.unwrap_or_default())
}

/// Applies the settings of the base branch's tip, and gives the number of findings silenced.
pub(crate) fn apply(cx: &Context, output: &mut Output) -> Result<usize, Error> {
    let settings = in_force(cx)?;
    for silence in &settings.silence {
        if !output
            .findings
            .iter()
            .chain(&output.settled)
            .any(|finding| silence.matches(finding))
            && silence.is_under_review(cx)
        {
            let scope = words::quoted(silence.key.iter().chain(&silence.path));
            let message = format!(
                "the silence of `{}` for {scope} matches nothing",
                silence.rule
            );
            let mut finding = Finding::note(
                Effect::Hygiene,
                &message,
                Place::line(PATH, silence.line),
                &message,
            )
            .help("remove it");
            finding.rule = RuleId::SilenceUnused.into_str().to_owned();
            output.findings.extend(super::engine::merge(vec![finding]));
        }
    }
    for finding in &mut output.findings {
        let last = settings
            .severity
            .iter()
            .rfind(|directive| directive.matches(finding));
        if let Some(level) = last.and_then(|directive| directive.level) {
            finding.severity = level;
        }
    }
    let before = output.findings.len();
    output.findings.retain(|finding| {
        !settings
            .silence
            .iter()
            .any(|silence| silence.matches(finding))
    });
    super::engine::rank(&mut output.findings);
    Ok(before - output.findings.len())
}

#[cfg(test)]
mod tests {
    use super::PATH;
    use crate::testing::{Repo, Session, options, review};
    use crate::{Review, Severity};

    const SILENCE: &str =
        "silence:\n  - rule: image-tag-mutable\n    key: heron-*-vllm\n    reason: Day zero\n";

    const MERGED: &str = "silence:\n\
        - &a {rule: image-tag-mutable, key: heron-fp8-mi355x-*, reason: true}\n\
        - &b {<<: *a}\n\
        - {<<: [*b]}\n";

    fn tagged(repo: &Repo, tag: &str) -> Repo {
        repo.edit("configs/amd-master.yaml", "v0.19.0", tag)
            .entry("heron-fp8-mi355x-vllm")
    }

    #[test]
    fn a_silence_is_counted_however_the_file_was_saved() {
        for text in [
            SILENCE.to_owned(),
            SILENCE.replace("Day zero", "no"),
            SILENCE.replace("Day zero", "2026\n    note:"),
            MERGED.to_owned(),
            SILENCE.replace('\n', "\r\n"),
            format!("\u{feff}{SILENCE}severity: []"),
            SILENCE.replace("Day zero", "2026-01-02\n    path:\nseverity:"),
        ] {
            let base = Repo::launchers().write(PATH, &text);
            let report = review(&base, &tagged(&base, "latest"));
            assert_eq!(
                (
                    report.silenced,
                    report.of("image-tag-mutable").len(),
                    report.of("silence-unused").len()
                ),
                (1, 0, 0)
            );
        }
    }

    #[test]
    fn an_empty_file_changes_nothing() {
        for text in ["", "# Nothing yet\n", "---\n", "silence:\nseverity: ~\n"] {
            let base = Repo::launchers().write(PATH, text);
            assert_eq!(
                review(&base, &tagged(&base, "latest"))
                    .of("image-tag-mutable")
                    .len(),
                1
            );
        }
    }

    #[test]
    fn a_change_cannot_silence_its_own_findings() {
        let base = Repo::launchers();
        assert_eq!(
            review(&base, &tagged(&base, "latest").write(PATH, SILENCE))
                .of("image-tag-mutable")
                .len(),
            1
        );
    }

    #[test]
    fn a_dead_silence_is_reported_when_its_key_is_under_review() {
        let base = Repo::launchers().write(PATH, SILENCE);
        assert_eq!(
            review(&base, &tagged(&base, "v0.20.0"))
                .only("silence-unused")
                .place
                .line,
            2
        );
        review(&base, &base.entry("heron-fp8-h200-sglang")).assert_quiet("silence-unused");
    }

    #[test]
    fn a_severity_can_be_raised() {
        let base = Repo::launchers().write(
            PATH,
            "severity:\n  - {rule: image-tag-mutable, level: error, reason: House rule}\n",
        );
        assert_eq!(
            review(&base, &tagged(&base, "latest"))
                .only("image-tag-mutable")
                .severity,
            Severity::Error
        );
    }

    #[test]
    fn faulty_settings_name_their_cause() {
        for (text, cause) in [
            (
                SILENCE.replace("mutable", "mutabel"),
                "line 2: there is no rule `image-tag-mutabel`; the nearest",
            ),
            (
                SILENCE.replace("    reason: Day zero\n", ""),
                "missing field `reason`",
            ),
            (
                SILENCE.replace("    key: heron-*-vllm\n", ""),
                "needs a `key` or a `path`",
            ),
            (
                SILENCE.replace("silence", "ignore"),
                "line 1: unknown field `ignore`",
            ),
            (
                SILENCE.replace("key:", "keys:"),
                "line 2: unknown field `keys`",
            ),
            (
                SILENCE.replace("Day zero", "[Day zero]"),
                "line 2: `reason` takes text",
            ),
            (
                format!("{SILENCE}    key: other\n"),
                "line 5: `key` is stated twice",
            ),
            (
                "severity:\n- {rule: image-tag-mutable, level: fatal}".into(),
                "line 2: unknown variant `fatal`",
            ),
            (
                "silence: image-tag-mutable".into(),
                "line 1: invalid type: string",
            ),
            (
                "silence: [image-tag-mutable]".into(),
                "line 1: an item is a mapping",
            ),
            (
                "- rule: image-tag-mutable".into(),
                "line 1: the file is a mapping",
            ),
        ] {
            let repo = Repo::launchers().write(PATH, &text);
            let error = Session::new(&repo, &repo, &repo, options())
                .finish(Review::check)
                .unwrap_err()
                .to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
