// The package's API, which types.d.ts describes. Everything here is plumbing for the Rust core.
/** @import * as api from "./types.js" */
import init, { Session } from "./core.js";

/** @type {Promise<unknown> | undefined} */
let loading;

/** @type {typeof api.review} */
export const review = (change, options = {}) => askAbout(change, { check: options });

/** @type {typeof api.resolve} */
export const resolve = (revision, keys = []) => askAbout({ base: revision, head: revision }, { resolve: keys });

/** @type {typeof api.signOff} */
export const signOff = (report, answers = {}) => askOnce({ "sign-off": [assessment(report), answers] });

/** @type {typeof api.verify} */
export const verify = (report, text) => askOnce({ verify: [assessment(report), text] });

/** @type {typeof api.rules} */
export const rules = () => askOnce("rules");

/** @param {api.Report} report */
function assessment({ checklist, signoff }) {
  return { checklist, signoff };
}

/** @param {unknown} question */
function askOnce(question) {
  return withSession(async (session) => ask(session, question).done);
}

/**
 * @param {api.Change} change
 * @param {unknown} question
 */
function askAbout(change, question) {
  return withSession(async (session) => {
    const files = new Files();
    ask(session, { open: input(change, files) });
    for (;;) {
      const { needs, done } = ask(session, question);
      if (!needs) return done;
      await Promise.all(needs.map((need) => deliver(session, need, files)));
    }
  });
}

/** @typedef {{ kind: string, repository?: string | null, id?: string | null }} Need */

/**
 * @param {Session} session
 * @param {Need} need
 * @param {Files} files
 */
async function deliver(session, need, files) {
  if (need.id && !need.repository) {
    session.deliver(JSON.stringify({ need }), await files.read(need.id));
  } else {
    const supply = { unavailable: "only the change's own files were given" };
    session.deliver(JSON.stringify({ need, supply }), new Uint8Array());
  }
}

/**
 * @template T
 * @param {(session: Session) => Promise<T>} work
 */
async function withSession(work) {
  // A failed download is tried again by the next call.
  await (loading ??= init().catch((error) => {
    loading = undefined;
    throw error;
  }));
  const session = new Session();
  try {
    return await work(session);
  } finally {
    session.free();
  }
}

/**
 * @param {Session} session
 * @param {unknown} question
 * @returns {{ needs?: Need[], done?: any }}
 */
function ask(session, question) {
  // The round trip drops fields that are `undefined`, as callers expect of optional ones.
  const reply = JSON.parse(session.answer_object(JSON.parse(JSON.stringify(question))));
  if ("error" in reply) throw new Error(reply.error);
  return reply;
}

/**
 * @param {api.Change} change
 * @param {Files} files
 */
function input(change, files) {
  if ("diff" in change) {
    return { kind: "diff", diff: change.diff, base: change.base && files.list(change.base, "base") };
  }
  const [base, head] = [files.list(change.base, "base"), files.list(change.head, "head")];
  return { kind: "trees", base, head, tip: change.tip && files.list(change.tip, "tip") };
}

/** Gives each distinct content an id, which is how the core tells that two revisions agree. */
class Files {
  /** @type {Map<string, string>} */
  #ids = new Map();
  /** @type {Map<string, () => api.Contents | Promise<api.Contents>>} */
  #readers = new Map();

  /**
   * @param {api.Revision} revision
   * @param {string} side
   */
  list(revision, side) {
    if (!revision?.files) throw new TypeError(`the ${side} must be an object with \`files\``);
    const entries = Object.entries(revision.files).map(([path, file]) => this.#entry(path, file));
    return { name: revision.name ?? side, entries };
  }

  /** @param {string} id */
  async read(id) {
    const contents = await this.#readers.get(id)?.();
    if (contents instanceof Uint8Array) return contents;
    if (typeof contents === "string") return new TextEncoder().encode(contents);
    throw new TypeError(`\`read\` gave neither text nor bytes for ${id}`);
  }

  /**
   * @param {string} path
   * @param {api.File} file
   */
  #entry(path, file) {
    if (typeof file === "string") {
      const id = this.#ids.get(file) ?? `text ${this.#ids.size}`;
      this.#ids.set(file, id);
      this.#readers.set(id, () => file);
      return { path, id, mode: "file" };
    }
    if (typeof file?.id !== "string" || typeof file.read !== "function") {
      throw new TypeError(`${path} must be text, or an object with \`id\` and \`read\``);
    }
    this.#readers.set(file.id, () => file.read());
    return { path, id: file.id, mode: file.mode ?? "file" };
  }
}
