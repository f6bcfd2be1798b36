//! What the caller has supplied, for every review of a workspace.
//!
//! Asking for something that has not been supplied yields nothing and notes a [`Need`]. The review
//! carries on, so that one pass gathers as many needs as it can, and then throws that pass's result
//! away. Code that reads files therefore has no "pending" case. It only has to remember things
//! through [`Memo`], which forgets whatever was computed after a miss.

mod account;
mod blob;
mod memo;
mod need;
mod pass;
mod pool;
mod remote;
mod snapshot;
mod tree;
mod yaml_versions;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub(crate) use account::Account;
use account::Denial;
pub(crate) use blob::{Blob, git_id};
pub(crate) use memo::Memo;
pub(crate) use need::Lack;
pub use need::{Need, Supply, Version};
use pass::Key;
pub(crate) use pass::Pass;
pub(crate) use pool::Pool;
pub(crate) use remote::{Remote, RemoteFile};
pub(crate) use snapshot::{HIDDEN_LINK, Snapshot};
pub use tree::{Entry, Mode, Tree};

use yaml_versions::YamlVersions;

use crate::Error;

pub(crate) type Source = Box<dyn Fn(&Need) -> Option<Supply>>;

/// A [`Supply`] that is worth keeping.
#[derive(Clone)]
enum Kept {
    Blob(Blob),
    Listing(Rc<Tree>),
    History(Rc<[Version]>),
    Commit(String),
    Present,
}

#[derive(Default)]
pub(crate) struct Store {
    /// Answers a need the moment that it arises.
    pub source: RefCell<Option<Source>>,
    yaml: YamlVersions,
    kept: RefCell<HashMap<Key, Kept>>,
    pass: Pass,
    /// That of the review whose turn it is.
    account: RefCell<Rc<Account>>,
}

impl AsRef<Pass> for Store {
    fn as_ref(&self) -> &Pass {
        &self.pass
    }
}

impl Store {
    /// Gives the turn to a review, for a pass or to be supplied.
    pub fn charge_to(&self, account: &Rc<Account>) {
        let previous = self.account.replace(account.clone());
        if !Rc::ptr_eq(&previous, account) {
            self.pass.next_turn();
        }
    }

    /// Whether the review is to do without what it has yet to read outside its own repository.
    pub fn put_off_outside(&self, put_off: bool) {
        let account = self.account();
        if account.put_off.get().is_some() != put_off {
            account
                .put_off
                .set(if put_off { Some(false) } else { None });
            self.pass.next_turn();
        }
    }

    pub fn has_put_off(&self) -> bool {
        self.account().put_off.get() == Some(true)
    }

    /// Names the keys whose routes are followed into other repositories.
    pub fn follow_outside(&self, keys: impl IntoIterator<Item = Rc<str>>) {
        self.account()
            .keys_followed_outside
            .replace(keys.into_iter().collect());
    }

    /// Whatever rests on the answer holds for this review alone.
    pub fn follows_outside(&self, key: &str) -> bool {
        self.pass.deny();
        self.account().keys_followed_outside.borrow().contains(key)
    }

    pub fn account(&self) -> Rc<Account> {
        self.account.borrow().clone()
    }

    pub fn supply(&self, need: &Need, supply: Supply) {
        let key = Key::of(need);
        if self.account().denials.borrow_mut().remove(&key).is_some() {
            self.pass.next_turn();
        }
        if let (Supply::Unavailable(why), Some(origin)) = (&supply, need.origin()) {
            self.account()
                .outages
                .borrow_mut()
                .entry(origin)
                .or_insert_with(|| why.clone());
            return;
        }
        let answer = match supply {
            Supply::Present => Ok(Kept::Present),
            Supply::Contents(bytes) => self.blob_of(&bytes),
            Supply::Listing(tree) => Ok(Kept::Listing(tree.into())),
            Supply::History(versions) => Ok(Kept::History(versions.into())),
            Supply::Commit(commit) => Ok(Kept::Commit(commit)),
            Supply::Absent => Err(Denial::Absent),
            Supply::Unavailable(why) => Err(Denial::Unavailable(why)),
        };
        self.record(key, answer);
    }

    /// Takes the contents of the entries that have this id.
    pub fn supply_contents(&self, id: &str, bytes: &[u8]) {
        self.record(Key::Contents(id.to_owned()), self.blob_of(bytes));
    }

    /// Takes a file that the review has made, and gives its id.
    pub fn add(&self, text: &str) -> String {
        let id = git_id(text);
        if !self.has_contents(&id) {
            self.supply_contents(&id, text.as_bytes());
        }
        id
    }

    fn has_contents(&self, id: &str) -> bool {
        self.kept
            .borrow()
            .contains_key(&Key::Contents(id.to_owned()))
    }

    fn blob_of(&self, bytes: &[u8]) -> Result<Kept, Denial> {
        self.account().spend_bytes(bytes)?;
        Ok(Kept::Blob(Blob::new(bytes)))
    }

    fn record(&self, key: Key, answer: Result<Kept, Denial>) {
        match answer {
            Ok(kept) => drop(self.kept.borrow_mut().insert(key, kept)),
            Err(denial) => drop(self.account().denials.borrow_mut().insert(key, denial)),
        }
    }

    /// `need` is called only if the answer is not here yet.
    fn answer(&self, key: &Key, need: impl FnOnce() -> Need) -> Option<Result<Kept, Denial>> {
        // Once the review is refused, nothing more is worth reading.
        if self.account.borrow().refusal.borrow().is_some() {
            self.pass.miss();
            return None;
        }
        if let Some(known) = self.known(key) {
            return Some(known);
        }
        let need = need();
        if let Some(denial) = self.not_to_be_asked(&need) {
            return Some(Err(denial));
        }
        let at_hand = self
            .source
            .borrow()
            .as_ref()
            .and_then(|source| source(&need));
        let Some(supply) = at_hand else {
            self.pass.ask(need);
            return None;
        };
        self.supply(&need, supply);
        self.known(key)
            .or_else(|| self.not_to_be_asked(&need).map(Err))
    }

    fn not_to_be_asked(&self, need: &Need) -> Option<Denial> {
        let account = self.account();
        let why = if need.is_outside() && account.put_off.get().is_some() {
            account.put_off.set(Some(true));
            "it is still being read".to_owned()
        } else {
            account.outages.borrow().get(&need.origin()?)?.clone()
        };
        self.pass.deny();
        Some(Denial::Unavailable(why))
    }

    fn known(&self, key: &Key) -> Option<Result<Kept, Denial>> {
        if let Some(kept) = self.kept.borrow().get(key) {
            return Some(Ok(kept.clone()));
        }
        let denial = self.account().denials.borrow().get(key).cloned()?;
        self.pass.deny();
        Some(Err(denial))
    }

    fn ask(&self, need: Need) -> Result<Kept, Lack> {
        match self.answer(&Key::of(&need), || need) {
            Some(Ok(kept)) => Ok(kept),
            Some(Err(Denial::Absent)) => Err(Lack::Absent),
            Some(Err(Denial::Unavailable(why))) => Err(Lack::Unavailable(why)),
            Some(Err(Denial::TooLarge(excess))) => Err(Lack::Unavailable(format!("it {excess}"))),
            None => Err(Lack::Pending),
        }
    }

    /// A listed file of the repository under review. If it cannot be had, the review ends.
    fn own_file(&self, revision: &str, entry: &Entry) -> Option<Blob> {
        let Entry { path, id, .. } = entry;
        let need = || Need::File {
            repository: None,
            revision: revision.to_owned(),
            path: path.clone(),
            id: Some(id.clone()),
        };
        let unreadable =
            |why: &str| Error::Unavailable(format!("cannot read {path} at {revision}: {why}"));
        let refusal = match self.answer(&Key::Contents(id.clone()), need)? {
            Ok(Kept::Blob(blob)) => return Some(blob),
            Ok(_) => unreadable(WRONG_KIND),
            Err(Denial::Absent) => unreadable("its contents are missing"),
            Err(Denial::Unavailable(why)) => unreadable(&why),
            Err(Denial::TooLarge(excess)) => Error::TooLarge(format!("{path} {excess}")),
        };
        self.refuse(refusal);
        None
    }

    /// A file that the review can do without. Its revision need not have been listed.
    pub fn file(
        &self,
        repository: Option<&str>,
        revision: &str,
        path: &str,
        id: Option<&str>,
    ) -> Result<Blob, Lack> {
        let need = Need::File {
            repository: repository.map(str::to_owned),
            revision: revision.to_owned(),
            path: path.to_owned(),
            id: id.map(str::to_owned),
        };
        match self.ask(need)? {
            Kept::Blob(blob) => Ok(blob),
            _ => Err(Lack::Unavailable(WRONG_KIND.into())),
        }
    }

    pub fn listing(&self, repository: Option<&str>, revision: &str) -> Result<Rc<Tree>, Lack> {
        let need = Need::Listing {
            repository: repository.map(str::to_owned),
            revision: revision.to_owned(),
        };
        match self.ask(need)? {
            Kept::Listing(tree) => Ok(tree),
            _ => Err(Lack::Unavailable(WRONG_KIND.into())),
        }
    }

    pub fn history(&self, revision: &str, path: &str) -> Result<Rc<[Version]>, Lack> {
        match self.ask(Need::History {
            revision: revision.to_owned(),
            path: path.to_owned(),
        })? {
            Kept::History(versions) => Ok(versions),
            _ => Err(Lack::Unavailable(WRONG_KIND.into())),
        }
    }

    pub fn merge_base(&self, revision: &str, pull: u32) -> Result<String, Lack> {
        match self.ask(Need::MergeBase {
            revision: revision.to_owned(),
            pull,
        })? {
            Kept::Commit(commit) => Ok(commit),
            _ => Err(Lack::Unavailable(WRONG_KIND.into())),
        }
    }

    pub fn image(&self, registry: &str, name: &str, reference: &str) -> Result<(), Lack> {
        let need = Need::Image {
            registry: registry.into(),
            name: name.into(),
            reference: reference.into(),
        };
        match self.ask(need)? {
            Kept::Present => Ok(()),
            _ => Err(Lack::Unavailable(WRONG_KIND.into())),
        }
    }

    /// Ends the review with this error, unless an earlier one already has.
    pub fn refuse(&self, error: Error) {
        self.pass.miss();
        self.account().refusal.borrow_mut().get_or_insert(error);
    }

    /// Keeps what is being computed from being remembered, as it rests on this review's limits.
    pub fn forget(&self) {
        self.pass.miss();
    }

    /// Whether this pass has a need, so that its result will be thrown away. Whatever rests on a
    /// yes is forgotten too.
    pub fn waiting(&self) -> bool {
        let waiting = self.pass.has_needs();
        if waiting {
            self.pass.miss();
        }
        waiting
    }

    /// The files of the repository under review that this pass has lacked so far.
    pub fn asked_paths(&self) -> Vec<String> {
        self.pass.asked_paths()
    }

    /// Gives a test of whether anything has been lacking since this call.
    pub fn watch_for_misses(&self) -> impl Fn() -> bool {
        let before = self.pass.misses();
        move || self.pass.misses() != before
    }

    /// Ends a pass, and gives what it lacked.
    pub fn end_pass(&self) -> Result<Vec<Need>, Error> {
        let needs = self.pass.end();
        match self.account().refusal.borrow().clone() {
            Some(refusal) => Err(refusal),
            None => Ok(needs),
        }
    }
}

const WRONG_KIND: &str = "the caller supplied something of another kind";
