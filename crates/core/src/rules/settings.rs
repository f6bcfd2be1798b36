//! A repository's own settings: severities changed and findings silenced, each with a reason.

use serde::Deserialize;
use serde_yaml::Mapping;

use super::{Context, Effect, Finding, Output, Rule, RuleInfo, Scope, Severity};
use crate::change::Snapshot;
use crate::yaml::{Document, Node};
use crate::{Error, Place, words};

const PATH: &str = ".github/sweepcheck.yaml";

/// Its findings come from [`apply`], which runs after every other rule.
pub(super) const RULES: &[Rule] = &[Rule {
    info: RuleInfo {
        id: "silence-unused",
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
struct Settings {
    severity: Vec<Setting>,
    silence: Vec<Setting>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Setting {
    rule: String,
    level: Option<Severity>,
    key: Option<String>,
    path: Option<String>,
    reason: String,
    #[serde(skip)]
    line: u32,
}

impl Setting {
    fn read(item: &Node, silences: bool) -> Result<Self, String> {
        if !item.is_map() {
            return Err(format!("an item is a mapping with `rule` and `reason`, not {}", item.kind()));
        }
        let mut fields = Mapping::new();
        for (name, value) in item.fields().filter(|(_, value)| !value.is_null()) {
            // As written, so that a reason such as `no` or `2026-01-02` is text.
            let text = value.text().ok_or_else(|| format!("`{name}` takes text, not {}", value.kind()))?;
            fields.insert(name.into(), text.into());
        }
        let setting: Self = serde_yaml::from_value(fields.into()).map_err(|error| error.to_string())?;
        setting.fault(silences).map_or(Ok(Self { line: item.span.line, ..setting }), Err)
    }

    /// A finding with several keys matches only if each does, so none is hidden with another.
    fn matches(&self, finding: &Finding) -> bool {
        let keys = |pattern: &String| {
            !finding.config_keys.is_empty()
                && finding.config_keys.iter().all(|key| words::wildcard(pattern, key))
        };
        self.rule == finding.rule
            && self.key.as_ref().is_none_or(keys)
            && self.path.as_ref().is_none_or(|pattern| words::wildcard(pattern, &finding.place.path))
    }

    fn fault(&self, silences: bool) -> Option<String> {
        let ids = || super::all().map(|rule| rule.info.id);
        Some(if !ids().any(|id| id == self.rule) {
            let near = words::nearest(&self.rule, ids(), 4);
            format!(
                "there is no rule `{}`{}",
                self.rule,
                near.first().map(|(_, id)| format!("; the nearest is `{id}`")).unwrap_or_default()
            )
        } else if self.reason.trim().is_empty() {
            "its `reason` is empty".into()
        } else if silences == self.level.is_some() {
            "`level` belongs in each item of `severity`, and in none of `silence`".into()
        } else if silences && self.key.is_none() && self.path.is_none() {
            "a silence needs a `key` or a `path`".into()
        } else {
            return None;
        })
    }

    /// Whether this review would have met what the silence is for.
    fn is_under_review(&self, cx: &Context) -> bool {
        let masters = cx.head.project.masters();
        let key = |pattern: &String| {
            masters.matching(pattern).is_empty()
                || masters.matching(pattern).iter().any(|config| cx.is_direct(&config.key))
        };
        let exists = |pattern: &String| {
            cx.change.head.entries().iter().any(|entry| words::wildcard(pattern, &entry.path))
        };
        let path =
            |pattern: &String| !exists(pattern) || cx.files.iter().any(|file| words::wildcard(pattern, file));
        self.key.as_ref().is_none_or(key) && self.path.as_ref().is_none_or(path)
    }
}

fn read(snapshot: &Snapshot) -> Result<Settings, Error> {
    let refuse =
        |line: u32, why: &str| Error::BadRequest(format!("{PATH} in {}: line {line}: {why}", snapshot.name));
    let mut settings = Settings::default();
    let Some(loaded) = snapshot.yaml(PATH).filter(|_| !snapshot.is_excerpt(PATH)) else {
        return Ok(settings);
    };
    let Document { root, duplicates, .. } =
        loaded.as_ref().as_ref().map_err(|fault| refuse(fault.line, &fault.message))?;
    if let Some((_, again)) = duplicates.first() {
        let why = format!("`{}` is stated twice", again.text().unwrap_or_default());
        return Err(refuse(again.span.line, &why));
    }
    if !root.is_map() && !root.is_null() {
        let why = format!("the file is a mapping with `severity` and `silence`, not {}", root.kind());
        return Err(refuse(root.span.line, &why));
    }
    for (key, list) in root.pairs() {
        let name = key.text().unwrap_or_default();
        let items = match name {
            "severity" | "silence" if !list.is_list() && !list.is_null() => {
                Err(format!("`{name}` takes a list, not {}", list.kind()))
            }
            "severity" => Ok(&mut settings.severity),
            "silence" => Ok(&mut settings.silence),
            _ => Err(format!("unknown field `{name}`, expected `severity` or `silence`")),
        };
        let items = items.map_err(|why| refuse(key.span.line, &why))?;
        for item in list.items() {
            items.push(Setting::read(item, name == "silence").map_err(|why| refuse(item.span.line, &why))?);
        }
    }
    Ok(settings)
}

/// Applies the settings of the base branch's tip, and gives the number of findings silenced.
pub(crate) fn apply(cx: &Context, output: &mut Output) -> Result<usize, Error> {
    let settings = match (read(&cx.change.tip), cx.change.file(PATH).map(|_| read(&cx.change.head))) {
        (_, Some(Err(error))) | (Err(error), None) => return Err(error),
        // This change mends the file, so it must be reviewable.
        (Err(_), Some(Ok(_))) => Settings::default(),
        (Ok(settings), _) => settings,
    };
    for silence in &settings.silence {
        if !output.findings.iter().chain(&output.settled).any(|finding| silence.matches(finding))
            && silence.is_under_review(cx)
        {
            let scope = words::quoted(silence.key.iter().chain(&silence.path));
            let message = format!("the silence of `{}` for {scope} matches nothing", silence.rule);
            let mut finding =
                Finding::note(Effect::Hygiene, &message, Place::line(PATH, silence.line), &message)
                    .help("remove it");
            finding.rule = RULES[0].info.id.to_owned();
            output.findings.extend(super::engine::merge(vec![finding]));
        }
    }
    for finding in &mut output.findings {
        finding.severity = settings
            .severity
            .iter()
            .rfind(|setting| setting.matches(finding))
            .and_then(|setting| setting.level)
            .unwrap_or(finding.severity);
    }
    let before = output.findings.len();
    output.findings.retain(|finding| !settings.silence.iter().any(|silence| silence.matches(finding)));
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

    fn tagged(repo: &Repo, tag: &str) -> Repo {
        repo.edit("configs/amd-master.yaml", "v0.19.0", tag).entry("heron-fp8-mi355x-vllm")
    }

    #[test]
    fn a_silence_is_counted_however_the_file_was_saved() {
        for text in [
            SILENCE.to_owned(),
            SILENCE.replace('\n', "\r\n"),
            format!("\u{feff}{SILENCE}severity: []"),
            SILENCE.replace("Day zero", "2026-01-02\n    path:\nseverity:"),
        ] {
            let base = Repo::launchers().write(PATH, &text);
            let report = review(&base, &tagged(&base, "latest"));
            assert_eq!(
                (report.silenced, report.of("image-tag-mutable").len(), report.of("silence-unused").len()),
                (1, 0, 0)
            );
        }
    }

    #[test]
    fn a_change_cannot_silence_its_own_findings() {
        let base = Repo::launchers();
        assert_eq!(
            review(&base, &tagged(&base, "latest").write(PATH, SILENCE)).of("image-tag-mutable").len(),
            1
        );
    }

    #[test]
    fn a_dead_silence_is_reported_when_its_key_is_under_review() {
        let base = Repo::launchers().write(PATH, SILENCE);
        assert_eq!(review(&base, &tagged(&base, "v0.20.0")).only("silence-unused").place.line, 2);
        review(&base, &base.entry("heron-fp8-h200-sglang")).assert_quiet("silence-unused");
    }

    #[test]
    fn a_severity_can_be_raised() {
        let base = Repo::launchers()
            .write(PATH, "severity:\n  - {rule: image-tag-mutable, level: error, reason: House rule}\n");
        assert_eq!(
            review(&base, &tagged(&base, "latest")).only("image-tag-mutable").severity,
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
            (SILENCE.replace("    reason: Day zero\n", ""), "missing field `reason`"),
            (SILENCE.replace("    key: heron-*-vllm\n", ""), "needs a `key` or a `path`"),
            (SILENCE.replace("silence", "ignore"), "line 1: unknown field `ignore`"),
            (SILENCE.replace("key:", "keys:"), "line 2: unknown field `keys`"),
            (SILENCE.replace("Day zero", "[Day zero]"), "line 2: `reason` takes text, not a list"),
            (format!("{SILENCE}    key: other\n"), "line 5: `key` is stated twice"),
            (
                "severity:\n- {rule: image-tag-mutable, level: fatal}".into(),
                "line 2: unknown variant `fatal`",
            ),
            ("silence: image-tag-mutable".into(), "line 1: `silence` takes a list, not a string"),
            ("silence: [image-tag-mutable]".into(), "line 1: an item is a mapping"),
            ("- rule: image-tag-mutable".into(), "line 1: the file is a mapping"),
        ] {
            let repo = Repo::launchers().write(PATH, &text);
            let error =
                Session::new(&repo, &repo, &repo, options()).finish(Review::check).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
