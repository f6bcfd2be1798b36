// The stand-in itself, where the page's tests rest on a detail of GitHub's answers.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Repository } from "../support/fixtures.js";
import { startGitHub } from "../support/servers.js";

test("a path's commits come newest first, in pages, with their own parents", async (context) => {
  const repository = new Repository();
  repository.branch("first", "launchers", (folder) => appendFileSync(join(folder, "a b.md"), "1\n"));
  repository.branch("other", "first", (folder) => appendFileSync(join(folder, "other.md"), "2\n"));
  repository.branch("second", "other", (folder) => appendFileSync(join(folder, "a b.md"), "3\n"));
  const github = await startGitHub(repository.folder);
  context.after(github.stop);

  const listed = [];
  /** @type {string | undefined} */
  let next = `${github.url}/repos/owner/name/commits?sha=second&path=a%20b.md&per_page=1`;
  while (next) {
    /** @type {Response} */
    const response = await fetch(next);
    const [{ sha, parents }] = await response.json();
    listed.push({ sha, parents });
    next = response.headers.get("link")?.match(/<(.*)>; rel="next"/)?.[1];
  }
  const commit = (/** @type {string} */ branch) => repository.git("rev-parse", branch);
  assert.deepEqual(listed, [
    { sha: commit("second"), parents: [{ sha: commit("other") }] },
    { sha: commit("first"), parents: [{ sha: commit("launchers") }] },
  ]);
});
