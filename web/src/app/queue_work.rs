//! Keeps the queue's work in step with what its state asks for.

use gloo::timers::future::TimeoutFuture;
use yew::prelude::*;

use crate::session::{OpenPulls, QueueEvent};
use crate::ui::hooks::spawn_scoped;

/// How long the queue's worker is kept for another review.
const IDLE_MS: u32 = 60_000;

/// Lists, reviews and fetches whatever the queue wants next, and drops work that it no longer wants.
#[hook]
pub fn use_queue_work(pulls: Option<&OpenPulls>, tell: &Callback<QueueEvent>) {
    let list = pulls.map(|pulls| (pulls.runner.clone(), pulls.attempt));
    use_task(list.clone(), tell, |(runner, _)| async move {
        Some(QueueEvent::Listed(runner.list().await))
    });
    let to_review = pulls.map(OpenPulls::next_to_review);
    use_task(
        list.clone().zip(to_review),
        tell,
        |((runner, _), number)| async move {
            let Some(number) = number else {
                TimeoutFuture::new(IDLE_MS).await;
                runner.rest();
                return None;
            };
            Some(QueueEvent::Reviewed(
                number,
                runner.review(number).await.map(Box::new),
            ))
        },
    );
    let to_fetch = pulls.and_then(OpenPulls::next_to_fetch);
    use_task(list.zip(to_fetch), tell, |((runner, _), pull)| async move {
        Some(QueueEvent::Fetched(
            pull.number,
            runner.with_activity(pull).await.map(Box::new),
        ))
    });
}

/// Runs the task while these are its inputs, and passes on the event that it ends with.
#[hook]
fn use_task<D, F>(inputs: Option<D>, tell: &Callback<QueueEvent>, task: fn(D) -> F)
where
    D: Clone + PartialEq + 'static,
    F: Future<Output = Option<QueueEvent>> + 'static,
{
    let tell = tell.clone();
    use_effect_with(inputs, move |inputs| {
        let running = inputs.clone().map(task);
        spawn_scoped(async move {
            if let Some(running) = running
                && let Some(event) = running.await
            {
                tell.emit(event);
            }
        })
    });
}
