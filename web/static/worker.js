// Holds one review, so that the page never waits on it. It has no token and fetches no file: the
// page supplies what the core asks for. The other end is web/src/browser/worker.rs.
import init, { Session } from "./page.js";

/** @typedef {[question: string, deliveries: [string, Uint8Array][], compiled: WebAssembly.Module]} Message */

/** @type {Promise<Session> | undefined} */
let session;

self.addEventListener("message", async (/** @type {MessageEvent<Message>} */ event) => {
  const [question, deliveries, compiled] = event.data;
  try {
    const core = await (session ??= init({ module_or_path: compiled }).then(() => new Session()));
    for (const [delivery, contents] of deliveries) core.deliver(delivery, contents);
    self.postMessage([true, core.answer(question)]);
  } catch (error) {
    // A refusal is an answer, so this is a trap, after which the instance cannot be trusted.
    self.postMessage([false, String(error)]);
  }
});
