//! The requests under way: whether one is slow, and the reader's ways out of waiting for it.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::{Rc, Weak};
use std::time::Duration;

use futures::channel::oneshot::{Sender, channel};
use futures::future::{Either, select};
use gloo::timers::future::sleep;

use super::now;

/// A request that has taken this many seconds is slow.
const PATIENCE: u64 = 5;

/// Why the page is waiting, where that is worth saying.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    SlowRequest,
    /// GitHub has asked for it, and it lasts this many seconds more.
    Pause(u64),
}

/// Work that can be interrupted. The work owns it, so it goes when the work ends or is dropped.
struct Watched {
    /// When it should have ended, in seconds since 1970.
    due: u64,
    interrupt: RefCell<Option<Sender<()>>>,
}

#[derive(Default)]
struct Watch(RefCell<Vec<Weak<Watched>>>);

thread_local! {
    static REQUESTS: Watch = Watch::default();
    static PAUSES: Watch = Watch::default();
    static TASKS: Watch = Watch::default();
}

impl Watch {
    /// The future gives `None` if the work is interrupted.
    fn over<F: Future>(
        &self,
        seconds: u64,
        work: F,
    ) -> impl Future<Output = Option<F::Output>> + use<F> {
        let (interrupt, interrupted) = channel();
        let watched = Rc::new(Watched {
            due: now() + seconds,
            interrupt: Some(interrupt).into(),
        });
        let mut all = self.0.borrow_mut();
        all.retain(|earlier| earlier.strong_count() > 0);
        all.push(Rc::downgrade(&watched));
        async move {
            let _watched = watched;
            match select(pin!(work), interrupted).await {
                Either::Left((output, _)) => Some(output),
                Either::Right(_) => None,
            }
        }
    }

    fn under_way(&self) -> Vec<Rc<Watched>> {
        self.0.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    fn interrupt(&self) {
        for watched in self.under_way() {
            if let Some(interrupt) = watched.interrupt.take() {
                // Work that has just ended needs no interrupting.
                let _ = interrupt.send(());
            }
        }
    }
}

/// Makes a request, and makes it again each time that the reader asks.
pub(super) async fn request<F: Future>(send: impl Fn() -> F) -> F::Output {
    loop {
        if let Some(outcome) = REQUESTS.with(|watch| watch.over(PATIENCE, send())).await {
            return outcome;
        }
    }
}

/// Runs a task that makes requests. It gives `None` if the reader cancels it.
pub async fn task<T>(work: impl Future<Output = T>) -> Option<T> {
    TASKS.with(|watch| watch.over(0, work)).await
}

pub(super) async fn pause(seconds: u64) {
    let pause = sleep(Duration::from_secs(seconds));
    PAUSES.with(|watch| watch.over(seconds, pause)).await;
}

pub fn wait() -> Option<Wait> {
    let pauses = PAUSES.with(Watch::under_way);
    if let Some(end) = pauses.iter().map(|pause| pause.due).max() {
        return Some(Wait::Pause(end.saturating_sub(now())));
    }
    let requests = REQUESTS.with(Watch::under_way);
    let is_slow = requests.iter().any(|request| request.due <= now());
    is_slow.then_some(Wait::SlowRequest)
}

pub fn send_again() {
    REQUESTS.with(Watch::interrupt);
}

pub fn cancel() {
    TASKS.with(Watch::interrupt);
}
