//! The comparison itself, whatever the cookbook.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::mentions;
use super::spelling::{self, Stated};
use crate::project::Config;
use crate::upstream::Engine;
use crate::{Place, Role, group};

/// One key's servers beside one published command. It is evidence, and never a verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct CookbookTable {
    pub config_key: String,
    pub role: String,
    /// Which command this is, as a noun phrase.
    pub title: String,
    /// Absent for a pasted command.
    pub source: Option<Place>,
    /// The address at which the cookbook's site publishes it.
    #[serde(default)]
    pub page: Option<String>,
    /// Major differences first.
    pub settings: Vec<CookbookSetting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct CookbookSetting {
    /// An option with its dashes, or a variable.
    pub name: String,
    /// The values that the key's jobs are given. None, if only the cookbook sets it.
    pub ours: Vec<String>,
    pub place: Option<Place>,
    /// The values that the cookbook gives for this model and hardware.
    pub theirs: Vec<String>,
    pub agreement: Agreement,
    /// The cookbook's line that `agreement` rests on.
    pub source: Option<Place>,
    /// It changes which kernels run or what they compute, and ours is not the engine's default.
    pub major: bool,
}

/// What a cookbook says of one of our settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Agreement {
    Different,
    Absent,
    Elsewhere,
    InText,
    Same,
}

impl Agreement {
    pub fn label(self) -> &'static str {
        match self {
            Self::Different => "a different value",
            Self::Absent => "absent",
            Self::Elsewhere => "for other hardware or variants only",
            Self::InText => "only in the text",
            Self::Same => "the same",
        }
    }
}

impl CookbookSetting {
    /// Whether we give a major setting that the cookbook does not document for this model and hardware.
    pub fn is_major_difference(&self) -> bool {
        self.major && self.agreement < Agreement::InText
    }
}

/// What a cookbook says, for one model, hardware and strategy. Names are normalised.
#[derive(Default)]
pub(crate) struct Published {
    pub(super) title: String,
    pub(super) source: Option<Place>,
    pub(super) page: Option<String>,
    /// What its command always has.
    pub(super) command: Vec<Stated>,
    /// What the reader may choose besides, or instead.
    pub(super) optional: Vec<Stated>,
    pub(super) text: Vec<Stated>,
    /// What it gives for anything else.
    pub(super) elsewhere: Vec<Stated>,
    /// The source of a page that builds its command by code. Only what occurs in it is known.
    pub(super) code: Option<String>,
    /// Options that it leaves to the size of the machine.
    pub(super) left_open: &'static [&'static str],
}

impl Published {
    pub fn pasted(engine: Engine, command: &str) -> Self {
        let command = mentions::read(command, None)
            .into_iter()
            .filter(|own| own.name != "-m");
        Self {
            title: "the pasted command".into(),
            command: spelling::normalised(engine, command),
            ..Self::default()
        }
    }

    /// `servers` are one role's, for several jobs.
    pub fn table(&self, engine: Engine, config: &Config, servers: &[&Role]) -> CookbookTable {
        let is_compared = |own: &Stated| {
            !spelling::is_incidental(&own.name) && !self.left_open.contains(&own.name.as_str())
        };
        let ours: Vec<Stated> = self
            .ours(engine, servers)
            .into_iter()
            .filter(is_compared)
            .collect();
        let judged = ours.iter().map(|own| {
            let (agreement, source) = self.judge(own);
            (
                (own.env, &own.name, agreement, is_major(config, own)),
                (own, source),
            )
        });
        let mut settings = Vec::new();
        for ((.., agreement, major), alike) in group::by_key(judged) {
            let (first, source) = alike[0];
            settings.push(CookbookSetting {
                ours: alike.iter().map(|(own, _)| own.value.clone()).collect(),
                place: first.place.clone(),
                source: source.and_then(|source| source.place.clone()),
                major,
                ..self.setting(first, agreement)
            });
        }
        let is_unset = |theirs: &&Stated| {
            is_compared(theirs) && ours.iter().all(|own| own.name != theirs.name)
        };
        settings.extend(
            self.command
                .iter()
                .filter(is_unset)
                .unique_by(|own| &own.name)
                .map(|own| self.setting(own, Agreement::Different)),
        );
        settings.sort_by_key(|own| {
            (
                !own.is_major_difference(),
                own.agreement,
                own.ours.is_empty(),
                !own.major,
            )
        });
        CookbookTable {
            config_key: config.key.to_string(),
            role: servers
                .first()
                .map(|server| server.name.clone())
                .unwrap_or_default(),
            title: self.title.clone(),
            source: self.source.clone(),
            page: self.page.clone(),
            settings,
        }
    }

    /// The servers' distinct settings. Of their variables, only the engine's own and those that the cookbook sets.
    fn ours(&self, engine: Engine, servers: &[&Role]) -> Vec<Stated> {
        let prefix = format!("{}_", engine.name().to_uppercase());
        let mut written = Vec::new();
        for server in servers {
            let variables = server.env.iter().filter(|var| {
                var.name.starts_with(&prefix) || self.given(&var.name).next().is_some()
            });
            let settings = server
                .args
                .iter()
                .map(|arg| (arg, false))
                .chain(variables.map(|var| (var, true)));
            written.extend(settings.map(|(own, env)| (&own.name, env, &own.value, &own.place)));
        }
        let distinct = written
            .into_iter()
            .unique_by(|(name, _, value, _)| (*name, *value));
        let stated = distinct.map(|(name, env, value, place)| Stated {
            name: name.clone(),
            env,
            value: value.clone(),
            place: Some(place.clone()),
        });
        spelling::normalised(engine, stated)
    }

    fn given<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Stated> {
        self.command
            .iter()
            .chain(&self.optional)
            .filter(move |own| own.name == name)
    }

    fn judge(&self, ours: &Stated) -> (Agreement, Option<&Stated>) {
        let is_same = |theirs: &&Stated| {
            theirs.name == ours.name && spelling::same(&theirs.value, &ours.value)
        };
        if let Some(same) = self.given(&ours.name).find(is_same) {
            return (Agreement::Same, Some(same));
        }
        let mut mentions = self.text.iter().filter(|theirs| theirs.name == ours.name);
        // In prose a bare option is followed by any word, and code may keep a value apart from its option.
        let is_loose = ours.value == "true"
            || self
                .code
                .as_ref()
                .is_some_and(|code| has_word(code, &ours.value));
        let loosely = |theirs: &&Stated| is_loose && !spelling::same(&theirs.value, "false");
        if let Some(mention) = mentions
            .clone()
            .find(is_same)
            .or(mentions.clone().find(loosely))
        {
            return (Agreement::InText, Some(mention));
        }
        if let Some(other) = self.elsewhere.iter().find(is_same) {
            return (Agreement::Elsewhere, Some(other));
        }
        match self.given(&ours.name).next().or(mentions.next()) {
            Some(other) => (Agreement::Different, Some(other)),
            None => (Agreement::Absent, None),
        }
    }

    /// A line of the table that shows only the cookbook's side.
    fn setting(&self, stated: &Stated, agreement: Agreement) -> CookbookSetting {
        CookbookSetting {
            name: if stated.env {
                stated.name.clone()
            } else {
                format!("--{}", stated.name)
            },
            ours: Vec::new(),
            place: None,
            theirs: self
                .given(&stated.name)
                .map(|own| own.value.clone())
                .unique()
                .collect(),
            agreement,
            source: stated.place.clone(),
            major: false,
        }
    }
}

fn has_word(code: &str, value: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c))
        .any(|word| word.eq_ignore_ascii_case(value))
}

fn is_major(config: &Config, ours: &Stated) -> bool {
    let only_names_the_checkpoint = ours.name == "quantization"
        && [&config.precision, "modelopt", "quark"]
            .iter()
            .any(|format| ours.value.contains(format));
    let is_known = !ours.value.contains('$');
    is_known
        && spelling::is_major(&ours.name)
        && !spelling::is_default(&ours.value)
        && !only_names_the_checkpoint
}
