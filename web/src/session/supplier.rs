//! Where the contents of files come from.

use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::try_join_all;
use gloo::file::File;
use gloo::file::futures::read_as_bytes;
use sweepcheck_core::workspace::{Need, Supply};
use sweepcheck_core::{Entry, Mode, Tree, limits};
use sweepcheck_github::Repository;

use super::{Connection, Failure};

pub enum Supplier {
    GitHub(Connection, Repository),
    Folder(Rc<Folder>),
    /// By path.
    Texts(BTreeMap<String, String>),
}

/// A folder that the reader chose. Its files are read in the browser, and only when wanted.
#[derive(PartialEq)]
pub struct Folder {
    pub name: String,
    pub files: BTreeMap<String, File>,
}

impl Supplier {
    pub async fn answer(&self, needs: &[Need]) -> Result<Vec<Supply>, Failure> {
        match self {
            Self::GitHub(connection, repository) => {
                connection
                    .ask(async |github| github.answer(repository, needs).await)
                    .await
            }
            _ => try_join_all(needs.iter().map(|need| self.answer_locally(need))).await,
        }
    }

    async fn answer_locally(&self, need: &Need) -> Result<Supply, Failure> {
        match (self, need) {
            (
                Self::Folder(folder),
                Need::File {
                    repository: None,
                    id: Some(path),
                    ..
                },
            ) => Ok(Supply::Contents(folder.read(path).await?)),
            (
                Self::Texts(texts),
                Need::File {
                    repository: None,
                    id: Some(path),
                    ..
                },
            ) => Ok(Supply::Contents(
                texts
                    .get(path)
                    .ok_or_else(|| absent(path))?
                    .clone()
                    .into_bytes(),
            )),
            _ => Ok(Supply::Unavailable("the base is not on GitHub".into())),
        }
    }
}

impl Folder {
    /// From what a folder picker gives. `None` if that is nothing.
    pub fn new(chosen: impl Iterator<Item = web_sys::File>) -> Option<Self> {
        let mut folder = Self {
            name: String::new(),
            files: BTreeMap::new(),
        };
        for file in chosen {
            // web-sys has no binding for this property.
            let path = js_sys::Reflect::get(&file, &"webkitRelativePath".into())
                .ok()?
                .as_string()?;
            let (name, path) = path.split_once('/')?;
            name.clone_into(&mut folder.name);
            if !path.split('/').any(|part| part == ".git") {
                folder.files.insert(path.to_owned(), file.into());
            }
        }
        Some(folder).filter(|folder| !folder.files.is_empty())
    }

    async fn read(&self, path: &str) -> Result<Vec<u8>, Failure> {
        let file = self.files.get(path).ok_or_else(|| absent(path))?;
        if file.size() > limits::FILE_BYTES as u64 {
            return Err(Failure::Input(format!(
                "`{path}` is over {} MiB",
                limits::FILE_BYTES >> 20
            )));
        }
        let unreadable = |why| {
            format!("cannot read `{path}` ({why}). If it has changed, choose the folder again")
        };
        read_as_bytes(file)
            .await
            .map_err(|why| Failure::Input(unreadable(why)))
    }
}

/// A listing in which each file's id is its path. A browser tells neither modes nor links.
pub fn tree<'a>(name: &str, paths: impl Iterator<Item = &'a String>) -> Tree {
    let entry = |path: &String| Entry {
        path: path.clone(),
        mode: Mode::File,
        id: path.clone(),
    };
    Tree {
        name: name.to_owned(),
        entries: paths.map(entry).collect(),
    }
}

fn absent(path: &str) -> Failure {
    Failure::Input(format!("the base has no file `{path}`"))
}
