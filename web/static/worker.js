// Holds a workspace, so that the page never waits on it. It has no token and fetches no file: the
// page supplies what the core asks for. The other end is web/src/browser/worker.rs.
import init, { Session } from "./page.js";

/** @typedef {[question: string, deliveries: [string, Uint8Array][], compiled: WebAssembly.Module]} Message */

/** @type {Promise<{ core: Session, memory: WebAssembly.Memory }> | undefined} */
let started;

/** @param {WebAssembly.Module} compiled */
async function start(compiled) {
  const { memory } = await init({ module_or_path: compiled });
  return { core: new Session(), memory };
}

self.addEventListener("message", async (/** @type {MessageEvent<Message>} */ event) => {
  const [question, deliveries, compiled] = event.data;
  try {
    const { core, memory } = await (started ??= start(compiled));
    for (const [delivery, contents] of deliveries) core.deliver(delivery, contents);
    self.postMessage([true, core.answer(question), memory.buffer.byteLength]);
  } catch (error) {
    // A refusal is an answer, so this is a trap, after which the instance cannot be trusted.
    self.postMessage([false, String(error)]);
  }
});
