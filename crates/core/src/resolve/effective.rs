//! The settings that a target really runs with, in one form for scripts and recipes.

use serde::{Deserialize, Serialize};

use crate::Place;

/// The effective command of a script, or the effective recipe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effective {
    /// `sglang`, `vllm`, `trtllm`, `atom`, or another engine's name, if it is evident.
    pub engine: Option<String>,
    pub roles: Vec<Role>,
    /// What could not be followed, so that a setting's absence proves nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
}

/// One kind of process. Servers are `server` (of a script), `agg`, `prefill` and `decode`; the
/// benchmark is `client`; `recipe` holds the rest of a recipe under dotted names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Role {
    pub name: String,
    /// The words before the options, where a script starts the process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Without leading dashes; nested values have dotted names.
    pub args: Vec<Setting>,
    pub env: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Setting {
    pub name: String,
    /// A bare flag is `true`. Parts that only the runner knows stand as `$NAME` or `$(command)`.
    pub value: String,
    /// False if part of the value, or whether it is set at all, depends on the runner.
    pub certain: bool,
    /// Where the value comes from.
    #[serde(flatten)]
    pub place: Place,
}

impl Effective {
    pub(crate) fn role(&self, name: &str) -> Option<&Role> {
        self.roles.iter().find(|role| role.name == name)
    }

    pub(crate) fn servers(&self) -> impl Iterator<Item = &Role> {
        self.roles.iter().filter(|role| ["server", "agg", "prefill", "decode"].contains(&role.name.as_str()))
    }

    /// The server that generates tokens.
    pub(crate) fn decoder(&self) -> Option<&Role> {
        self.role("decode").or_else(|| self.servers().next())
    }
}

impl Role {
    /// The last argument with any of these names; `-` and `_` count as the same.
    pub(crate) fn arg(&self, names: &[&str]) -> Option<&Setting> {
        let fold = |byte: u8| if byte == b'_' { b'-' } else { byte };
        self.args
            .iter()
            .rfind(|arg| names.iter().any(|name| name.bytes().map(fold).eq(arg.name.bytes().map(fold))))
    }

    pub(crate) fn var(&self, name: &str) -> Option<&Setting> {
        self.env.iter().rfind(|var| var.name == name)
    }
}

impl Setting {
    pub(crate) fn new(name: impl Into<String>, value: impl Into<String>, place: Place) -> Self {
        Self { name: name.into(), value: value.into(), certain: true, place }
    }

    /// The value, if it is certain.
    pub(crate) fn known(&self) -> Option<&str> {
        self.certain.then_some(&self.value)
    }
}
