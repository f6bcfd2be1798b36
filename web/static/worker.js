// Holds one review, so that the page never waits on it. It has no token and fetches no file: the
// page supplies what the core asks for. The other end is web/src/browser/worker.rs.
import init, { Session, answer } from "./page.js";

/** @typedef {[question: string, files: [string, Uint8Array][], compiled: WebAssembly.Module]} Message */

/** @type {Promise<Session> | undefined} */
let session;

self.addEventListener("message", async (/** @type {MessageEvent<Message>} */ event) => {
  const [question, files, compiled] = event.data;
  try {
    const core = await (session ??= init({ module_or_path: compiled }).then(() => new Session()));
    for (const [id, contents] of files) core.supply(id, contents);
    self.postMessage([true, answer(core, question)]);
  } catch (error) {
    // A refusal is an answer, so this is a trap, after which the instance cannot be trusted.
    self.postMessage([false, String(error)]);
  }
});
