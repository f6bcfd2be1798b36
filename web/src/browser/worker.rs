//! The page's end of `static/worker.js`: one question at a time, and a crash as an answer.

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{ErrorEvent, MessageEvent, WorkerOptions, WorkerType};

use super::describe;

/// Dropping it ends the worker, whatever it is doing.
pub struct Worker {
    worker: web_sys::Worker,
    /// Each answer comes with the size of the worker's memory.
    replies: UnboundedReceiver<Result<(String, usize), String>>,
    /// As of its last answer. WebAssembly never gives memory back.
    pub memory_bytes: usize,
    _listeners: [EventListener; 2],
}

impl Worker {
    pub fn start() -> Result<Self, String> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = web_sys::Worker::new_with_options("worker.js", &options).map_err(describe)?;
        let (answers, replies) = unbounded();
        let crashes = answers.clone();
        // A send fails only when this worker has been dropped, and then nobody is waiting.
        let on_message = EventListener::new(&worker, "message", move |event| {
            let reply = Array::from(&event.unchecked_ref::<MessageEvent>().data());
            let text = reply.get(1).as_string().unwrap_or_default();
            let _ = answers.unbounded_send(if reply.get(0).is_truthy() {
                Ok((text, reply.get(2).as_f64().unwrap_or_default() as usize))
            } else {
                Err(text)
            });
        });
        let on_error = EventListener::new(&worker, "error", move |event| {
            let why = event
                .dyn_ref()
                .map_or("its script did not load".to_owned(), ErrorEvent::message);
            let _ = crashes.unbounded_send(Err(why));
        });
        Ok(Self {
            worker,
            replies,
            memory_bytes: 0,
            _listeners: [on_message, on_error],
        })
    }

    /// Hands over each delivery with its bytes, then asks. After an error the worker must be replaced.
    pub async fn ask(
        &mut self,
        question: &str,
        deliveries: &[(String, Vec<u8>)],
    ) -> Result<String, String> {
        let pair = |(delivery, bytes): &(String, Vec<u8>)| {
            Array::of2(&delivery.into(), &Uint8Array::from(&bytes[..]))
        };
        let deliveries: Array = deliveries.iter().map(pair).collect();
        let message = Array::of3(
            &JsValue::from(question),
            &deliveries,
            &wasm_bindgen::module(),
        );
        self.worker.post_message(&message).map_err(describe)?;
        let (answer, memory_bytes) = self.replies.next().await.ok_or("it has stopped")??;
        self.memory_bytes = memory_bytes;
        Ok(answer)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
