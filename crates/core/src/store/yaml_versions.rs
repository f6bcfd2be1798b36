//! Versions of one YAML file differ little, so each is parsed from the first one that loaded.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::yaml::{self, Document, Fault};

/// By path.
#[derive(Default)]
pub(super) struct YamlVersions(RefCell<HashMap<Rc<str>, First>>);

struct First {
    text: Rc<str>,
    document: Document,
}

impl YamlVersions {
    pub fn parse(&self, path: &Rc<str>, text: &Rc<str>) -> Result<Document, Fault> {
        if let Some(first) = self.0.borrow().get(path)
            && let Some(document) = yaml::reparse(text, &first.text, &first.document)
        {
            return Ok(document);
        }
        let document = yaml::parse(text)?;
        let first = || First {
            text: text.clone(),
            document: document.clone(),
        };
        self.0
            .borrow_mut()
            .entry(path.clone())
            .or_insert_with(first);
        Ok(document)
    }
}
