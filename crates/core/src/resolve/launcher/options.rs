//! A command's words as named settings.

use std::collections::BTreeMap;

use sweepcheck_shell::{Exported, Text, Value};

use super::machine::place;
use super::mount::WORKSPACE;
use super::process::Process;
use crate::project::paths::is_yaml;
use crate::resolve::{Effective, GapIn, Setting};
use crate::yaml::{self, Node};

/// A flag and the words that follow it.
pub(crate) struct Flag<'a> {
    /// Without its dashes.
    pub name: String,
    pub word: &'a Value,
    /// The `value` of `--name=value`.
    joined: Option<Text>,
    pub values: &'a [Value],
}

/// Gives the contents of a file, if the script wrote it.
type Written<'a> = &'a dyn Fn(&Text) -> Option<Value>;

fn is_flag(word: &Value) -> bool {
    let text = word.text.known_prefix();
    text.strip_prefix('-')
        .is_some_and(|name| name.starts_with(|c: char| c == '-' || c.is_ascii_alphabetic()))
}

/// Whether a word may stand for flags that cannot be seen.
pub(crate) fn may_be_flags(word: &Value) -> bool {
    word.text.hides_flags() || (!word.certain && word.known().is_none())
}

/// The words before the first flag, and the flags.
pub(crate) fn flags(words: &[Value]) -> (&[Value], impl Iterator<Item = Flag<'_>>) {
    let (positional, rest) = words.split_at(words.iter().position(is_flag).unwrap_or(words.len()));
    let flags = rest.chunk_by(|_, next| !is_flag(next)).map(|chunk| {
        let word = &chunk[0];
        let (name, joined) = word.text.name_and_value();
        Flag {
            name: name.to_string().trim_start_matches('-').to_owned(),
            word,
            joined,
            values: &chunk[1..],
        }
    });
    (positional, flags)
}

impl Flag<'_> {
    /// Its values as one text. `None` for a bare flag.
    pub fn value(&self) -> Option<Text> {
        let words = self
            .values
            .iter()
            .filter(|word| !may_be_flags(word))
            .map(|word| word.text.clone());
        self.joined
            .clone()
            .into_iter()
            .chain(words)
            .reduce(|all, next| [all, " ".into(), next].into_iter().collect())
    }

    fn place(&self) -> &sweepcheck_shell::Place {
        self.values.first().map_or(&self.word.origin, |value| {
            decided_at(&self.word.origin, &value.origin)
        })
    }

    pub fn is_joined(&self) -> bool {
        self.joined.is_some()
    }

    /// Whether its first value surely leaves a brace open, and a later one closes it.
    pub fn is_split(&self) -> bool {
        let mut words = self
            .joined
            .iter()
            .chain(self.values.iter().map(|word| &word.text));
        let closes = |word: &Text| word.known_suffix().trim_end_matches('\'').ends_with('}');
        let is_open =
            |word: &Text| word.contains("{") && !word.known_suffix().is_empty() && !closes(word);
        words.next().is_some_and(is_open) && words.any(closes)
    }

    pub fn is_certain(&self) -> bool {
        self.word.certain
            && self
                .values
                .iter()
                .all(|word| word.certain || may_be_flags(word))
    }
}

/// Where a setting is decided: in the YAML file that gives its value, or else where it is named.
fn decided_at<'a>(
    name: &'a sweepcheck_shell::Place,
    value: &'a sweepcheck_shell::Place,
) -> &'a sweepcheck_shell::Place {
    if is_yaml(&value.file) && !value.file.starts_with(".github/") {
        value
    } else {
        name
    }
}

fn shown(text: &Text) -> String {
    let shown = text.to_string();
    if shown.contains(WORKSPACE) {
        shown.replace(WORKSPACE, "$GITHUB_WORKSPACE")
    } else {
        shown
    }
}

fn setting(name: &str, value: &Text, certain: bool, at: &sweepcheck_shell::Place) -> Setting {
    Setting {
        certain: certain && value.known().is_some(),
        ..Setting::new(name, shown(value), place(at))
    }
}

/// The words before a process's options, and the options.
pub(super) fn read(
    written: Written,
    process: &Process,
    effective: &mut Effective,
) -> (String, Vec<Setting>) {
    let argv = &process.command.argv;
    let (positional, flags) = flags(&argv[process.first..]);
    let start = if argv[0].text.known_suffix().contains("python") {
        0
    } else {
        process.program
    };
    let command: Vec<_> = argv[start..process.first + positional.len()]
        .iter()
        .map(|word| shown(&word.text))
        .collect();
    let mut settings = Vec::new();
    if process.is_server()
        && let Some(model) = positional.first()
    {
        settings.push(setting("model", &model.text, model.certain, &model.origin));
    }
    for word in argv.iter().filter(|word| may_be_flags(word)) {
        let why = format!(
            "the {} is also given `{}`, which only the runner knows",
            process.role, word.text
        );
        effective.add_gap(GapIn::Role(process.role), why);
    }
    for flag in flags {
        let value = flag.value().unwrap_or_else(|| "true".into());
        let own = Setting {
            option: Some(flag.word.text.name_and_value().0.to_string()),
            ..setting(
                &flag.name,
                &value,
                flag.is_certain() && !flag.is_split(),
                flag.place(),
            )
        };
        if flag.is_split() {
            settings.push(own);
        } else {
            settings.extend(json_fields(own, &value, flag.is_certain()));
        }
        let names_file = [".yml", ".yaml", ".json"]
            .iter()
            .any(|end| value.known_suffix().ends_with(end));
        if process.is_server() && (names_file || flag.name.contains("extra_llm")) {
            read_file(written, process, &value, &mut settings, effective);
        }
    }
    settings.shrink_to_fit();
    (command.join(" "), settings)
}

/// The fields of a setting whose `value` is a JSON object, or else the setting itself.
pub(crate) fn json_fields(whole: Setting, value: &Text, is_given: bool) -> Vec<Setting> {
    let is_object =
        value.known_prefix().trim_start().starts_with('{') && whole.json_fault().is_none();
    let json = if is_object { mapping(value) } else { None };
    let Some(json) = json.filter(|json| !json.pairs().is_empty()) else {
        return vec![whole];
    };
    let mut fields = Vec::new();
    flatten(&json, &whole.name, value, &mut |name, value, certain, _| {
        fields.push(Setting {
            name,
            value,
            certain: certain && is_given,
            ..whole.clone()
        });
    });
    fields
}

/// Adds the options of a config file that the script wrote.
fn read_file(
    written: Written,
    process: &Process,
    path: &Text,
    settings: &mut Vec<Setting>,
    effective: &mut Effective,
) {
    let contents = written(path);
    let Some((root, contents)) =
        contents.and_then(|contents| Some((mapping(&contents.text)?, contents)))
    else {
        return effective.add_gap(
            GapIn::Role(process.role),
            format!(
                "the {}'s options in `{}` could not be read",
                process.role,
                shown(path)
            ),
        );
    };
    if contents.text.split('\n').any(|line| is_unknown_line(&line)) {
        effective.add_gap(
            GapIn::Role(process.role),
            format!("part of `{}` depends on the runner", shown(path)),
        );
    }
    flatten(
        &root,
        "",
        &contents.text,
        &mut |name, value, certain, line| {
            settings.push(Setting {
                certain,
                ..Setting::new(
                    name,
                    value,
                    place(&contents.origin_of_line(line.saturating_sub(1) as usize)),
                )
            });
        },
    );
}

fn is_unknown_line(line: &Text) -> bool {
    line.known().is_none() && !line.contains(":")
}

/// YAML or JSON in which holes stand as their labels.
fn mapping(text: &Text) -> Option<Node> {
    // Braces would end a plain scalar in a flow mapping.
    let plain = |line: Text| match line.known() {
        Some(known) => format!("{known}\n"),
        None if is_unknown_line(&line) => "\n".into(),
        None => format!("{}\n", line.labelled(|label| label.replace(['{', '}'], ""))),
    };
    yaml::parse(&text.split('\n').map(plain).collect::<String>())
        .ok()
        .map(|document| document.root)
        .filter(Node::is_map)
}

/// Gives each leaf's dotted name, value, certainty and line.
fn flatten(
    node: &Node,
    prefix: &str,
    whole: &Text,
    leaf: &mut dyn FnMut(String, String, bool, u32),
) {
    for (key, value) in node.pairs() {
        let field = key.text().unwrap_or_default();
        let name = if prefix.is_empty() {
            field.to_owned()
        } else {
            format!("{prefix}.{field}")
        };
        if value.pairs().is_empty() {
            let text = value
                .text()
                .map_or_else(|| value.to_json().to_string(), str::to_owned);
            let certain = whole.known().is_some() || !text.contains('$');
            leaf(name, text, certain, key.span.line);
        } else {
            flatten(value, &name, whole, leaf);
        }
    }
}

/// Makes uncertain what two commands of one role differ in, and gives both values where both have one.
pub(super) fn keep_common(own: &mut Vec<Setting>, others: Vec<Setting>) {
    const OR: &str = " or ";
    for setting in own.iter_mut() {
        let namesakes = || others.iter().filter(|other| other.name == setting.name);
        if let Some(same) = namesakes().find(|other| other.value == setting.value) {
            setting.certain &= same.certain;
            continue;
        }
        let other = namesakes().next_back();
        setting.certain = false;
        if let Some(other) = other
            && !setting.value.split(OR).any(|value| value == other.value)
        {
            setting.value = [&setting.value, OR, &other.value].concat();
        }
    }
    let further: Vec<_> = others
        .into_iter()
        .filter(|other| own.iter().all(|setting| setting.name != other.name))
        .collect();
    own.extend(further.into_iter().map(|setting| Setting {
        certain: false,
        ..setting
    }));
}

/// The exported variables by name. Of a repeated one, the last stays.
pub(super) fn environment<'a>(exports: impl Iterator<Item = &'a Exported>) -> Vec<Setting> {
    let latest: BTreeMap<&str, &Exported> = exports.map(|var| (&*var.name, var)).collect();
    let mut settings = Vec::with_capacity(latest.len());
    for var in latest.values() {
        if let Some(value) = &var.value {
            let place = decided_at(&var.place, &var.origin);
            settings.push(setting(&var.name, value, true, place));
        }
    }
    settings
}
