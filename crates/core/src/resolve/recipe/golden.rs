//! The golden acceptance length of a run: its curve, and the cell for its draft length.

use itertools::Itertools;

use super::speculation::Speculation;
use crate::expand::Row;
use crate::project::{Config, Generation, Project};
use crate::upstream::Engine;
use crate::upstream::acceptance as upstream;
use crate::yaml::Node;
use crate::{Effective, Golden, Place, Role, Setting, Trace, words};

/// Why a run has no golden length.
#[derive(Clone, Debug)]
pub(crate) enum NoGolden {
    /// The curves have no value for it: the problem, and what they offer.
    Absent(Trace, String),
    Unknown(String),
}

/// A run that drafts, as curves tell runs apart.
pub(crate) struct CurveQuery<'a> {
    pub engine: Engine,
    pub role: &'a Role,
    pub speculation: Speculation,
    config: &'a Config,
}

/// Whether the launcher sets the length of a recipe's run, so that recipes need not.
pub(crate) fn is_injected(project: &Project) -> bool {
    project.layout.generation >= Generation::PythonLauncher
        || project
            .snapshot
            .is_file(&project.layout.path(upstream::INJECTOR))
}

/// The directory of the curves, ending in `/`.
fn curve_dir(project: &Project) -> Option<String> {
    let mut dirs = upstream::CURVE_DIRS
        .into_iter()
        .map(|dir| project.layout.path(dir));
    dirs.find(|dir| {
        project
            .snapshot
            .starting_with(dir)
            .iter()
            .any(|entry| entry.path.ends_with(".yaml"))
    })
}

impl<'a> CurveQuery<'a> {
    pub fn of(row: &'a Row, effective: &'a Effective) -> Option<Self> {
        let engine = Engine::of_framework(&row.config.framework).or(effective.known_engine())?;
        let is_garbled = |role: &Role| {
            role.arg(&["speculative-config"])
                .and_then(Setting::json_fault)
                .is_some()
        };
        let role = effective.decoder().filter(|role| !is_garbled(role))?;
        Some(Self {
            engine,
            role,
            speculation: Speculation::of(engine, role)?,
            config: &row.config,
        })
    }

    pub fn method(&self) -> &str {
        upstream::curve_method(&self.config.model_prefix, &self.speculation.method)
    }

    pub fn golden(&self, project: &Project) -> Result<Golden, NoGolden> {
        if self.speculation.adaptive {
            return Err(NoGolden::Unknown(
                "verification is adaptive, so no curve applies and drafts are verified for real"
                    .into(),
            ));
        }
        let dir = curve_dir(project)
            .ok_or_else(|| NoGolden::Unknown("the repository has no golden curves".into()))?;
        let index = format!("{dir}{}", upstream::IDENTITIES);
        if !project.snapshot.is_file(&index) {
            return self.cell(project, &dir, &self.curve_by_name(project, &dir)?);
        }
        let golden = self.cell(project, &dir, &self.curve_by_identity(project, &index)?)?;
        self.check_arguments(golden.draft_length)?;
        Ok(golden)
    }

    /// The cells of the model's other curves for this method, which a wrong pin may come from.
    pub fn neighbours(&self, project: &Project) -> Vec<Golden> {
        let Some(dir) = curve_dir(project) else {
            return Vec::new();
        };
        self.named_curves(project, &dir)
            .iter()
            .filter_map(|(curve, _)| self.cell(project, &dir, curve).ok())
            .collect()
    }

    fn absent(&self, message: String, help: impl Into<String>) -> NoGolden {
        NoGolden::Absent(
            Trace::new(self.speculation.place.clone(), message),
            help.into(),
        )
    }

    /// The curve whose `select` block matches with the most conditions.
    fn curve_by_identity(&self, project: &Project, index: &str) -> Result<String, NoGolden> {
        let prefix = &self.config.model_prefix;
        let method = self.method();
        let identities = project.snapshot.yaml_root(index).filter(Node::is_map);
        let identities =
            identities.ok_or_else(|| NoGolden::Unknown(format!("`{index}` does not load")))?;
        let selects = identities
            .fields()
            .filter_map(|(name, identity)| Some((name, identity.get("select")?)));
        let near: Vec<(&str, &Node)> = selects
            .filter(|(_, select)| {
                serves(select, prefix) && select.get("method").and_then(Node::text) == Some(method)
            })
            .collect();
        let unconditional =
            matches!(near[..], [(_, select)] if conditions(select).next().is_none());
        if !unconditional
            && !method.is_empty()
            && !upstream::is_mirrored(self.engine, method, self.speculation.sampler.as_deref())
        {
            return Err(NoGolden::Unknown(format!(
                "drafting by `{method}` on {} is new to sweepcheck",
                self.engine
            )));
        }
        let mut matches = Vec::new();
        for (name, select) in &near {
            let held: Option<Vec<bool>> = conditions(select)
                .map(|(field, wanted)| self.holds(field, wanted))
                .collect();
            let held = held.ok_or_else(|| {
                NoGolden::Unknown(format!(
                    "`{name}` is selected by a field that is new to sweepcheck"
                ))
            })?;
            if held.iter().all(|holds| *holds) {
                matches.push((held.len(), *name));
            }
        }
        let most_specific = matches
            .into_iter()
            .max_set_by_key(|(conditions, _)| *conditions);
        let best: Vec<&str> = most_specific.into_iter().map(|(_, name)| name).collect();
        match best[..] {
            [name] => Ok(name.to_owned()),

            [] if near.is_empty() => Err(self.absent(
                format!("no golden curve is for `{prefix}` drafting by `{method}`"),
                format!("collect a curve, and list it in `{index}`"),
            )),
            [] => {
                let needs = |select| {
                    words::listed(
                        conditions(select).map(|(field, wanted)| format!("`{field}: {wanted}`")),
                    )
                };
                let needs: Vec<String> = near.iter().map(|(_, select)| needs(select)).collect();
                let message = format!(
                    "no golden curve of `{prefix}` matches how this run drafts by `{method}`"
                );
                Err(self.absent(message, format!("the curves need {}", needs.join("; or "))))
            }
            _ => Err(self.absent(
                format!(
                    "the golden curves {} match this run equally",
                    words::quoted(best)
                ),
                format!("tell them apart in `{index}`"),
            )),
        }
    }

    /// `None` for a condition that we do not know.
    fn holds(&self, field: &str, wanted: &str) -> Option<bool> {
        let speculation = &self.speculation;
        let value = match field {
            "draft_family" => Some(upstream::draft_family(&speculation.model)),
            "draft_sample" => speculation.sampler.as_deref(),
            "verify" => speculation.verify.as_deref(),
            "draft_kv_cache_dtype" => speculation
                .cache_dtype
                .as_deref()
                .map(upstream::cache_dtype),
            _ => return None,
        };
        Some(value == Some(wanted))
    }

    /// The curves named `<prefix>_<method>`, each with the further words of its name.
    fn named_curves(&self, project: &Project, dir: &str) -> Vec<(String, Vec<String>)> {
        let curve = |path: &str| {
            let stem = path.strip_prefix(dir)?.strip_suffix(".yaml")?;
            let mut parts: Vec<&str> = stem
                .strip_prefix(&self.config.model_prefix)?
                .strip_prefix(['_', '-'])?
                .split(['_', '-'])
                .collect();
            parts.remove(parts.iter().position(|part| *part == self.method())?);
            parts.retain(|part| !["sample", "method", "rejection"].contains(part));
            Some((
                stem.to_owned(),
                parts.into_iter().map(str::to_owned).collect(),
            ))
        };
        project
            .snapshot
            .starting_with(dir)
            .iter()
            .filter_map(|entry| curve(&entry.path))
            .collect()
    }

    /// Without `identities.yaml`, a curve's name is all that says which runs it is for: the one
    /// with the most words wins, if each is true of the run.
    fn curve_by_name(&self, project: &Project, dir: &str) -> Result<String, NoGolden> {
        let speculation = &self.speculation;
        let mut curves = self.named_curves(project, dir);
        let facts = [
            Some(&speculation.model),
            Some(&self.config.model),
            speculation.sampler.as_ref(),
            speculation.verify.as_ref(),
        ];
        let facts = words::listed(facts.into_iter().flatten()).to_lowercase();
        let by_verifier = curves
            .iter()
            .any(|(_, parts)| parts.iter().any(|part| part == "block"));
        let hidden = curves.len() > 1
            && (speculation.model.contains('$') || (by_verifier && speculation.verify.is_none()));
        if curves.len() > 1 {
            curves.retain(|(_, parts)| parts.iter().all(|part| facts.contains(part)));
        }
        let most = curves.iter().map(|(_, parts)| parts.len()).max();
        curves.retain(|(_, parts)| Some(parts.len()) == most);
        match &curves[..] {
            [(curve, _)] if !hidden => Ok(curve.clone()),
            _ => Err(NoGolden::Unknown(format!(
                "no one curve in `{dir}` is evidently for `{}` drafting by `{}`",
                self.config.model_prefix,
                self.method()
            ))),
        }
    }

    fn cell(&self, project: &Project, dir: &str, curve: &str) -> Result<Golden, NoGolden> {
        let path = format!("{dir}{curve}.yaml");
        if !project.snapshot.is_file(&path) {
            return Err(self.absent(
                format!("the golden curve `{curve}` has no file"),
                format!("add `{path}`"),
            ));
        }
        let root = project.snapshot.yaml_root(&path);
        let cells = root
            .iter()
            .flat_map(Node::fields)
            .find_map(|(_, model)| model.get(upstream::THINKING_MODE));
        let cells = cells.ok_or_else(|| {
            NoGolden::Unknown(format!(
                "`{path}` has no `{}` table",
                upstream::THINKING_MODE
            ))
        })?;
        let offered = format!(
            "the curve has the draft lengths {}",
            words::listed(cells.fields().map(|(length, _)| length))
        );
        let Some(draft_length) = self.speculation.length else {
            return Err(self.absent(
                format!(
                    "`{}` does not give a draft length",
                    self.speculation.length_name
                ),
                offered,
            ));
        };
        let Some(cell) = cells.get(&draft_length.to_string()) else {
            return Err(self.absent(
                format!("the golden curve `{curve}` has no value for draft length {draft_length}"),
                offered,
            ));
        };
        let place = cell.place(&path.into());
        match cell
            .as_f64()
            .filter(|value| (1.0..=f64::from(draft_length) + 1.0).contains(value))
        {
            Some(value) => Ok(Golden {
                curve: curve.to_owned(),
                draft_length,
                value,
                place,
            }),
            None => Err(NoGolden::Absent(
                Trace::new(
                    place,
                    format!(
                        "the golden curve `{curve}` has an impossible value for draft length {draft_length}"
                    ),
                ),
                "it must lie between 1 and the draft length plus 1".into(),
            )),
        }
    }

    /// What the launcher demands of the other arguments before it injects a length.
    fn check_arguments(&self, length: u32) -> Result<(), NoGolden> {
        let mut wanted = Vec::new();
        if self.engine == Engine::Trtllm {
            wanted.push((self.speculation.length_name, length));
        }
        if upstream::needs_chain(self.engine, &self.config.model_prefix, self.method()) {
            wanted.push(("speculative-num-draft-tokens", length.saturating_add(1)));
            if self.engine == Engine::Tokenspeed {
                wanted.push(("speculative-eagle-topk", 1));
            }
        }
        for (name, value) in wanted {
            if self
                .role
                .nested(name)
                .is_none_or(|arg| arg.value != value.to_string())
            {
                return Err(self.absent(
                    format!("simulated acceptance needs `{name}` to be {value}"),
                    format!("set `{name}: {value}`"),
                ));
            }
        }
        Ok(())
    }
}

/// Whether a `select` block is for this model.
pub(super) fn serves(select: &Node, model_prefix: &str) -> bool {
    select
        .get("model_prefixes")
        .into_iter()
        .flat_map(Node::items)
        .any(|prefix| prefix.text() == Some(model_prefix))
}

fn conditions(select: &Node) -> impl Iterator<Item = (&str, &str)> {
    let stated = select
        .fields()
        .filter(|(field, value)| !["model_prefixes", "method"].contains(field) && !value.is_null());
    stated.map(|(field, value)| (field, value.text().unwrap_or_default()))
}

/// Does to the settings what the launcher does: drops a pinned length and, in a run that
/// simulates acceptance, sets the golden one on each role that drafts.
pub(crate) fn inject_golden(project: &Project, row: &Row, effective: &mut Effective) {
    let Some(engine) = Engine::injected_for(&row.config.framework) else {
        return;
    };
    let knob = upstream::knob(engine);
    let simulates = row.is_agentic() && row.eval.is_none() && row.arm.speculates();
    let golden = match CurveQuery::of(row, effective) {
        Some(query) if simulates => query.golden(project).ok(),
        _ => None,
    };
    for role in &mut effective.roles {
        let drafts = Speculation::of(engine, role).is_some();
        let settings = if knob.env {
            &mut role.env
        } else {
            &mut role.args
        };
        settings.retain(|setting| {
            setting.name != knob.name
                && knob
                    .companions
                    .iter()
                    .all(|(name, _)| *name != setting.name)
        });
        if let Some(golden) = &golden
            && drafts
        {
            let at = |place: &Place, (name, value): (&str, &str)| {
                Setting::new(name, value, place.clone())
            };
            settings.push(at(
                &golden.place,
                (knob.name, &format!("{:.2}", golden.value - knob.offset)),
            ));
            settings.extend(
                knob.companions
                    .iter()
                    .map(|companion| at(&golden.place, *companion)),
            );
        }
    }
}
