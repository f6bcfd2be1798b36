//! The srt-slurm that a job runs, and the recipes and set-up scripts that it holds.

use std::rc::Rc;

use super::stop::{Obstacle, Stop};
use super::value::Value;
use crate::project::Project;
use crate::resolve::{Route, Status, Trace};
use crate::store::{Remote, RemoteFile};
use crate::upstream::recipes::{MULTI_NODE_RECIPES, SUBMODULE};
use crate::{Mode, Place, limits};

/// Every revision has it, so its absence means that the revision is not there.
const LANDMARK: &str = "pyproject.toml";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Checkout {
    /// `owner/name` on GitHub.
    pub repository: String,
    pub revision: String,
    /// The line that chooses the revision.
    pub place: Place,
    /// The launcher goes on to patch it.
    pub patched: bool,
    /// The recipe that the job is given, from the checkout's root.
    pub recipe: Option<String>,
}

impl Checkout {
    /// The one that the route's launcher makes, or else the submodule.
    pub fn of(project: &Project, route: &Route) -> Option<Rc<Self>> {
        if route.checkout.is_some() || route.launcher.is_some() {
            return route.checkout.clone();
        }
        let path = project.layout.path(SUBMODULE);
        let gitlink = project
            .snapshot
            .entry(&path)
            .filter(|entry| entry.mode == Mode::Submodule)?;
        let (address, line) = submodule_address(&project.snapshot.text(".gitmodules")?, &path)?;
        let overlay = project.layout.path(MULTI_NODE_RECIPES);
        let recipe = route
            .target
            .as_ref()
            .and_then(|target| target.strip_prefix(&overlay));
        Some(Rc::new(Self {
            repository: Self::repository_at(&address)?,
            revision: gitlink.id.clone(),
            place: Place::line(".gitmodules", line),
            patched: false,
            recipe: recipe.map(|recipe| format!("recipes/{recipe}")),
        }))
    }

    /// `owner/name`, if the address is on github.com.
    pub fn repository_at(address: &str) -> Option<String> {
        let name = ["https://github.com/", "git@github.com:"]
            .iter()
            .find_map(|host| address.strip_prefix(host))?;
        let name = name.trim_end_matches('/').trim_end_matches(".git");
        if name.split('/').count() == 2 {
            Some(name.to_owned())
        } else {
            None
        }
    }

    pub fn remote<'a>(&'a self, project: &'a Project) -> Remote<'a> {
        Remote::new(project.store(), &self.repository, &self.revision)
    }

    /// The first of these files that it has. `None` only if it surely has none.
    pub fn find(&self, project: &Project, paths: &[&str]) -> Result<Option<RemoteFile>, String> {
        let remote = self.remote(project);
        if let Some(file) = remote.find_all(paths)?.into_iter().next() {
            return Ok(Some(file));
        }
        match remote.find(LANDMARK)? {
            Some(_) => Ok(None),
            None => Err(format!("{remote} was not found")),
        }
    }

    pub fn setup_script(
        &self,
        project: &Project,
        name: &str,
    ) -> Result<Option<RemoteFile>, String> {
        self.find(
            project,
            &[
                &format!("configs/{name}"),
                &format!("configs/patches/{name}"),
            ],
        )
    }

    /// Its recipe, as a file of variants or a plain one.
    pub(super) fn load(&self, project: &Project) -> Result<Value, Stop> {
        let unread = |why: String| Stop::new(Obstacle::Unknown, self.place.clone(), why);
        let remote = self.remote(project);
        let file = remote
            .file(self.recipe.as_deref().unwrap_or_default())
            .map_err(unread)?;
        let recipe = Value::read_at(&file.place, &*remote.yaml(&file).map_err(unread)?);
        if recipe.size() > limits::RECIPE_VALUES {
            return Err(unread(format!(
                "`{}` has over {} values",
                file.place.path,
                limits::RECIPE_VALUES
            )));
        }
        Ok(recipe)
    }
}

/// Looks in the checkout for the recipe of a route that is [`Status::External`].
pub(crate) fn follow(project: &Project, route: &Route) -> Route {
    let mut route = route.clone();
    if route.status != Status::External {
        return route;
    }
    let Some(checkout) = Checkout::of(project, &route) else {
        return route;
    };
    let Some(path) = &checkout.recipe else {
        return route;
    };
    let remote = checkout.remote(project);
    match checkout.find(project, &[path]) {
        Ok(Some(file)) => {
            route.status = Status::Found;
            route.problem = None;
            route.target = Some(path.clone());
            route
                .steps
                .push(Trace::new(file.place, format!("{remote} has the recipe")));
            route.in_checkout = InCheckout::Found;
        }
        Ok(None) => {
            route.status = Status::Missing;
            route.problem = Some(Trace::new(
                checkout.place.clone(),
                format!("{remote} has no `{path}` either"),
            ));
            route.in_checkout = InCheckout::Absent;
        }
        Err(why) => route.in_checkout = InCheckout::Unread(why),
    }
    route.checkout = Some(checkout);
    route
}

/// What came of looking for a route's recipe in the checkout.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum InCheckout {
    #[default]
    NotSought,
    Found,
    Absent,
    /// For this reason.
    Unread(String),
}

/// The `url` of the submodule at this path, and its line.
fn submodule_address(gitmodules: &str, path: &str) -> Option<(String, u32)> {
    let lines: Vec<(&str, u32)> = gitmodules.lines().map(str::trim).zip(1..).collect();
    lines
        .split(|(line, _)| line.starts_with('['))
        .find_map(|section| {
            let setting = |name: &str| {
                section.iter().find_map(|(line, number)| {
                    let (key, value) = line.split_once('=')?;
                    if key.trim() == name {
                        Some((value.trim().to_owned(), *number))
                    } else {
                        None
                    }
                })
            };
            if setting("path")?.0 == path {
                setting("url")
            } else {
                None
            }
        })
}
