//! The contents of one file, with what has been parsed from them.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::rc::Rc;

use bstr::ByteSlice;

use super::{Memo, Pass};

/// By the type that was made, and the path that its places name.
type Parses = Memo<(TypeId, Rc<str>), Rc<dyn Any>>;

#[derive(Clone)]
pub(crate) struct Blob {
    pub text: Rc<str>,
    /// False when bytes that are not UTF-8 were replaced.
    pub exact: bool,
    parses: Rc<Parses>,
}

impl Blob {
    pub(super) fn new(bytes: &[u8]) -> Self {
        let text = bytes.to_str_lossy();
        Self {
            exact: matches!(text, Cow::Borrowed(_)),
            text: text.into(),
            parses: Rc::default(),
        }
    }

    /// What `parse` makes of the path and the text. It runs once for each type and path.
    pub fn parsed<T: 'static>(
        &self,
        pass: &impl AsRef<Pass>,
        path: &str,
        parse: impl FnOnce(&Rc<str>, &Rc<str>) -> T,
    ) -> Option<Rc<T>> {
        let path: Rc<str> = path.into();
        let key = (TypeId::of::<T>(), path.clone());
        self.parses
            .get(pass, key, || Rc::new(parse(&path, &self.text)))
            .downcast()
            .ok()
    }
}

/// The id that git gives to a file with this text.
pub(crate) fn git_id(text: &str) -> String {
    let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", text.len()));
    hash.update(text.as_bytes());
    hash.digest().to_string()
}
