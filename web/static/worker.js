// Holds one review, so that the page never waits on it. It has no token and fetches no file: the
// page supplies what the core asks for. The other end is web/src/browser/worker.rs.
import init, { Session } from "./core.js";

const session = init().then(() => new Session());

self.addEventListener("message", async (/** @type {MessageEvent<[string, [string, Uint8Array][]]>} */ event) => {
  const [question, files] = event.data;
  try {
    const core = await session;
    for (const [id, contents] of files) core.supply(id, contents);
    self.postMessage([true, core.ask(JSON.parse(question))]);
  } catch (error) {
    // A refusal is an answer, so this is a trap, after which the instance cannot be trusted.
    self.postMessage([false, String(error)]);
  }
});
