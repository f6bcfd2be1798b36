//! The settings that a target really runs with, in one form for scripts and recipes.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use crate::Place;
use crate::upstream::Engine;
use crate::upstream::acceptance::Knob;

/// The effective command of a script, or the effective recipe.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Effective {
    /// `sglang`, `vllm`, `trtllm`, `atom`, or another engine's name, if it is evident.
    pub engine: Option<String>,
    pub roles: Vec<Role>,
    /// What could not be followed, so that a setting's absence proves nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
    /// What each of `gaps` hides. It is not part of a report.
    #[serde(skip)]
    gaps_in: Vec<GapIn>,
}

/// Two are equal when a report shows them alike.
impl PartialEq for Effective {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            engine,
            roles,
            gaps,
            gaps_in: _,
        } = self;
        *engine == other.engine && *roles == other.roles && *gaps == other.gaps
    }
}

/// The part of a target that a gap hides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GapIn {
    /// Some of one role's arguments.
    Role(RoleKind),
    /// Anything.
    Target,
}

/// What a process, or a block of a recipe, is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum RoleKind {
    /// A script's server that both prefills and decodes.
    Server,
    /// The same in a recipe.
    Agg,
    Prefill,
    Decode,
    Router,
    /// The benchmark.
    Client,
    Eval,
    /// The rest of a recipe, under dotted names.
    Recipe,
}

impl RoleKind {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_server(self) -> bool {
        matches!(
            self,
            Self::Server | Self::Agg | Self::Prefill | Self::Decode
        )
    }
}

/// One kind of process. Servers are `server` (of a script), `agg`, `prefill` and `decode`; the
/// benchmark is `client`; `recipe` holds the rest of a recipe under dotted names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Role {
    pub name: String,
    /// The words before the options, where a script starts the process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub command: Option<String>,
    /// Without leading dashes; nested values have dotted names.
    pub args: Vec<Setting>,
    pub env: Vec<Setting>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Setting {
    pub name: String,
    /// A bare flag is `true`. Parts that only the runner knows stand as `$NAME` or `$(command)`.
    pub value: String,
    /// False if part of the value, or whether it is set at all, depends on the runner, or if the
    /// role's commands differ in it. Their values then stand as `a or b`.
    pub certain: bool,
    /// Where the value comes from.
    #[serde(flatten)]
    pub place: Place,
    /// It is not part of a report.
    #[serde(skip)]
    pub(super) option: Option<String>,
}

/// Two are equal when a report shows them alike.
impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            name,
            value,
            certain,
            place,
            option: _,
        } = self;
        *name == other.name
            && *value == other.value
            && *certain == other.certain
            && *place == other.place
    }
}

impl Effective {
    pub(super) fn new(engine: Option<&str>, roles: Vec<Role>) -> Self {
        Self {
            engine: engine.map(str::to_owned),
            roles,
            ..Self::default()
        }
    }

    /// Whether the two are equal also in what a report leaves out.
    pub(super) fn is_identical(&self, other: &Self) -> bool {
        let mut settings = self.settings().zip(other.settings());
        self == other
            && self.gaps_in == other.gaps_in
            && settings.all(|(own, other)| own.option == other.option)
    }

    fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.roles.iter().flat_map(Role::settings)
    }

    /// Notes something that could not be followed, unless it repeats the last note.
    pub(super) fn add_gap(&mut self, within: GapIn, why: impl Into<String>) {
        let why = why.into();
        if self.gaps.last() != Some(&why) {
            self.gaps.push(why);
            self.gaps_in.push(within);
        }
    }

    pub(super) fn clear_gaps(&mut self) {
        self.gaps.clear();
        self.gaps_in.clear();
    }

    /// Whether the role is given arguments that could not be read.
    pub(crate) fn has_gap_in(&self, kind: RoleKind) -> bool {
        self.gaps_in.contains(&GapIn::Role(kind))
    }

    /// Whether the servers' arguments are all here, so that one that is absent is not set. A gap
    /// in the benchmark client's command does not count.
    pub(crate) fn shows_servers(&self) -> bool {
        self.decoder().is_some()
            && self
                .gaps_in
                .iter()
                .all(|gap| *gap == GapIn::Role(RoleKind::Client))
            && self.servers().all(|role| role.arg(&["config"]).is_none())
    }

    /// The engine, if it is evident and is one that we know.
    pub(crate) fn known_engine(&self) -> Option<Engine> {
        Engine::named(self.engine.as_deref()?)
    }

    /// The name of the engine that a recipe gives one of its roles.
    pub(crate) fn engine_of(&self, role: RoleKind) -> Option<&str> {
        let names = [
            format!("roles.{role}.engine"),
            format!("roles.{role}.engine.type"),
        ];
        let own = self.role(RoleKind::Recipe)?.arg(&[&names[0], &names[1]]);
        own.map(|engine| engine.value.as_str())
            .or(self.engine.as_deref())
    }

    pub(crate) fn role(&self, kind: RoleKind) -> Option<&Role> {
        self.roles.iter().find(|role| role.kind() == Some(kind))
    }

    pub(crate) fn servers(&self) -> impl Iterator<Item = &Role> {
        self.roles
            .iter()
            .filter(|role| role.kind().is_some_and(RoleKind::is_server))
    }

    /// The server that generates tokens.
    pub(crate) fn decoder(&self) -> Option<&Role> {
        self.role(RoleKind::Decode)
            .or_else(|| self.servers().next())
    }

    /// Engines gain new ways to ask for drafting, so the absence of the known ones is not enough.
    pub(crate) fn cannot_draft(&self) -> bool {
        let only_tunes = |name: &str| {
            self.known_engine() == Some(Engine::Sglang) && SGLANG_TUNING.contains(&name)
        };
        let may_draft = |arg: &Setting| hints_at_drafting(&arg.name) && !only_tunes(&arg.name);
        self.shows_servers() && !self.servers().flat_map(|role| &role.args).any(may_draft)
    }
}

impl Role {
    pub(super) fn new(kind: RoleKind, args: Vec<Setting>, env: Vec<Setting>) -> Self {
        Self {
            name: kind.to_string(),
            command: None,
            args,
            env,
        }
    }

    /// `None` only for a role that was read from another version's report.
    pub(crate) fn kind(&self) -> Option<RoleKind> {
        self.name.parse().ok()
    }

    /// The last argument with any of these names; `-` and `_` count as the same.
    pub(crate) fn arg(&self, names: &[&str]) -> Option<&Setting> {
        let fold = |byte: u8| if byte == b'_' { b'-' } else { byte };
        self.args.iter().rfind(|arg| {
            names
                .iter()
                .any(|name| name.bytes().map(fold).eq(arg.name.bytes().map(fold)))
        })
    }

    pub(crate) fn var(&self, name: &str) -> Option<&Setting> {
        self.env.iter().rfind(|var| var.name == name)
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.args.iter().chain(&self.env)
    }

    /// The setting with which this role simulates acceptance.
    pub(crate) fn knob(&self, knob: Knob) -> Option<Setting> {
        if knob.env {
            self.var(knob.name).cloned()
        } else {
            self.nested(knob.name)
        }
    }

    /// An argument by its dotted name, also where the part after the dot is a field of JSON text.
    pub(crate) fn nested(&self, name: &str) -> Option<Setting> {
        if let Some(setting) = self.arg(&[name]) {
            return Some(setting.clone());
        }
        let (outer, field) = name.split_once('.')?;
        let json = self.arg(&[outer])?;
        // A script's JSON may hold unknown parts, so it cannot be parsed whole.
        let rest = json
            .value
            .split_once(&format!("\"{field}\""))?
            .1
            .trim_start()
            .strip_prefix(':')?
            .trim_start();
        let value = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next()?,
            None => rest.split([',', '}']).next()?.trim(),
        };
        let certain = json.certain || (json.value.contains('$') && !value.contains('$'));
        Some(Setting {
            name: name.to_owned(),
            value: value.to_owned(),
            certain,
            ..json.clone()
        })
    }
}

impl Setting {
    pub(crate) fn new(name: impl Into<String>, value: impl Into<String>, place: Place) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            certain: true,
            place,
            option: None,
        }
    }

    /// The option that gives it, as written: a script's `--speculative-config` or `-tp`, or a key
    /// of a recipe's arguments. Every field of a JSON value has its option's. `None` for anything
    /// else, such as a variable or a field of a config file, and in a report that was read back.
    pub fn option(&self) -> Option<&str> {
        self.option.as_deref()
    }

    /// The value, if it is certain.
    pub(crate) fn known(&self) -> Option<&str> {
        if self.certain {
            Some(&self.value)
        } else {
            None
        }
    }

    /// Whether the name has any of these parts, which are given in lower case with `-` for `_`.
    pub(crate) fn is_about(&self, parts: &[&str]) -> bool {
        let name = self.name.to_ascii_lowercase().replace('_', "-");
        parts.iter().any(|part| name.contains(part))
    }

    pub(crate) fn is_off(&self) -> bool {
        ["", "0", "false", "no", "off", "none"]
            .iter()
            .any(|off| self.value.eq_ignore_ascii_case(off))
    }

    /// Why Python would refuse a value that is evidently meant as a JSON object.
    pub(crate) fn json_fault(&self) -> Option<serde_json::Error> {
        let text = self.known()?.trim();
        let opens = text.strip_prefix('{')?.trim_start().starts_with('"');
        // In a script, text that stops short has been split by the shell, which is another fault.
        let is_whole = text.ends_with('}') || !self.place.path.ends_with(".sh");
        // Python's reader takes the numbers, and a launcher may fill in a variable.
        let is_plain = !["NaN", "Infinity", "$"]
            .iter()
            .any(|word| text.contains(word));
        if !opens || !is_whole || !is_plain {
            return None;
        }
        serde_json::from_str::<serde::de::IgnoredAny>(&self.value).err()
    }
}

pub(crate) fn hints_at_drafting(text: &str) -> bool {
    let text = text.to_lowercase();
    ["specul", "spec-", "spec_", "draft", "mtp"]
        .iter()
        .any(|hint| text.contains(hint))
}

/// What tunes SGLang's drafting, and does nothing without `speculative-algorithm`.
const SGLANG_TUNING: [&str; 8] = [
    "speculative-num-steps",
    "speculative-num-draft-tokens",
    "speculative-eagle-topk",
    "speculative-draft-model-path",
    "speculative-dspark-block-size",
    "speculative-attention-mode",
    "speculative-moe-runner-backend",
    "speculative-moe-a2a-backend",
];
