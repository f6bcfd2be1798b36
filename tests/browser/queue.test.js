import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";

import { LAUNCHERS, PULLS, SCENE, apiRequests, button, github, giveToken } from "./harness.js";
import { repository, requestsToGitHub, scenario, settled, shows, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

/**
 * A branch that only adds a changelog entry, and so sweeps that key.
 * @param {string} name
 * @param {string} key
 * @param {number} number
 */
function sweeping(name, key, number) {
  const link = `https://github.com/SemiAnalysisAI/InferenceX/pull/${number}`;
  const entry = `\n- config-keys:\n    - ${key}\n  description:\n    - Run ${name}\n  pr-link: ${link}\n`;
  repository.branch(name, "launchers", (folder) => appendFileSync(join(folder, "perf-changelog.yaml"), entry));
  return { head: name };
}

const SHARED_KEY = "heron-fp8-h200-sglang-mtp";
const pulls = {
  42: SCENE.pulls[42],
  44: sweeping("again", SHARED_KEY, 44),
  45: sweeping("amd", "heron-fp8-mi355x-vllm", 45),
};
const QUEUE = { ...SCENE, pulls };

/**
 * @param {Page} page
 * @param {number} number
 */
const row = (page, number) => page.locator(".pulls tbody tr").filter({ hasText: `#${number} by` });

/** @param {Page} page */
async function numbers(page) {
  await settled(page);
  const lines = await page.locator(".pulls tbody th .hint").allInnerTexts();
  return lines.map((line) => Number.parseInt(line.slice(1)));
}

/** The PRs that were opened for review since the last scene. */
async function opened() {
  const targets = (await apiRequests()).map(({ target }) => target);
  return targets.flatMap((target) => target.match(/(?<=pulls\/)\d+$/) ?? []).map(Number);
}

/** @param {Page} page */
async function visitWithToken(page) {
  await visit(page, PULLS);
  await button(page, "Settings").click();
  await giveToken(page, { remember: false });
}

scenario("with a token the rows fill in from one worker, and can be sorted and filtered", async (page) => {
  const failed = [{ name: "single-node 8k1k / heron", conclusion: "failure", run: 7 }];
  await github.show({ ...QUEUE, check_runs: { again: failed } });
  let workers = 0;
  page.on("worker", () => (workers += 1));
  await visitWithToken(page);
  await shows(page.locator(".progress"), "3 of 3 reviewed");
  assert.equal(workers, 1);
  assert.ok(!(await requestsToGitHub()).some(({ target }) => target.startsWith("/raw/SemiAnalysisAI")));
  await shows(row(page, 42), /blocked.*up to date.*@owner-c.*missing.*#44$/);
  await shows(row(page, 44), /failed.*#42$/);
  assert.equal(await row(page, 45).locator(".overlap").count(), 0);

  await button(page, "Verdict").click();
  assert.equal((await numbers(page))[0], 42);
  await button(page, "Verdict").click();
  assert.equal((await numbers(page))[2], 42);
  await page.getByLabel("Show only").selectOption("Sharing keys");
  assert.deepEqual(await numbers(page), [44, 42]);
  await page.getByLabel("Needs me").check();
  await page.getByLabel("Your login and teams").fill("owner-c");
  assert.deepEqual(await numbers(page), [42]);
  await page.reload();
  assert.deepEqual(await numbers(page), [42]);

  const verdict = await row(page, 42).locator("td p[title]").first().getAttribute("title");
  const worst = await row(page, 42).locator(".worst").innerText();
  await row(page, 42).getByRole("link").first().click();
  await settled(page);
  assert.equal(await page.locator(".verdict strong").innerText(), verdict);
  assert.equal(await page.locator(".message").first().innerText(), worst);
  await shows(page.locator(".overlaps"), `#44 also sweeps or edits ${SHARED_KEY}`);
});

scenario("a row is remembered until its head or its base moves", async (page) => {
  await github.show(QUEUE);
  await visitWithToken(page);
  await github.show({ ...QUEUE, pulls: { ...pulls, 45: sweeping("pushed", SHARED_KEY, 45) } });
  await page.reload();
  await settled(page);
  await shows(row(page, 42), /#44#45$/);
  assert.deepEqual(await opened(), [45]);

  await github.show({ ...QUEUE, main: sweeping("merged", "heron-fp8-h200-sglang", 41).head });
  await button(page, "Refresh").click();
  await settled(page);
  await shows(row(page, 42), "changelog conflict");
  assert.deepEqual(await opened(), [45, 44, 42]);
});

scenario("without a token only the list is fetched, and the rest on request", async (page) => {
  await github.show(QUEUE);
  await visit(page, PULLS);
  await shows(page.locator(".progress"), "0 of 3 reviewed");
  assert.equal((await apiRequests()).length, 1);

  await button(page, "Review #44").click();
  await shows(page.locator(".progress"), "1 of 3 reviewed");
  await settled(page);
  assert.deepEqual(await opened(), [44]);
  assert.ok(!(await apiRequests()).some(({ target }) => /comments|check-runs/.test(target)));
  await row(page, 44).getByRole("button", { name: "Fetch CI results" }).click();
  await shows(row(page, 44), "not found");

  await visit(page, LAUNCHERS);
  await shows(page.locator(".overlaps"), "#44");
  await page.goBack();
  await shows(row(page, 42), "blocked");
});

scenario("a failure is its row's alone, but a spent quota halts the rest", async (page) => {
  await github.show({ ...QUEUE, faults: [{ path: "/pulls/45", status: 502 }] });
  await visit(page, PULLS);
  await button(page, "Review the rest").click();
  await shows(page.locator(".progress"), "2 of 3 reviewed");
  await shows(row(page, 45), /Not reviewed:.*502/);

  await github.show({ ...QUEUE, quota: 0 });
  await button(page, "Review #45").click();
  await shows(page.getByRole("alert"), "rate limit is used up");
  await github.show(QUEUE);
  await button(page, "Try again").click();
  await shows(page.locator(".progress"), "3 of 3 reviewed");
});

scenario("the rows that are done stay when the rest are stopped", async (page) => {
  await github.show({ ...QUEUE, faults: [{ path: "/pulls/44", delay_ms: 600_000 }] });
  await visit(page, PULLS);
  await button(page, "Review the rest").click();
  await shows(row(page, 44), "Reviewing");
  await shows(row(page, 42), "Waiting");
  await button(page, "Stop").click();
  await shows(page.locator(".progress"), "1 of 3 reviewed. The rest would take about 8 requests");
});

scenario("a worker that has grown large is replaced", async (page) => {
  await github.show(QUEUE);
  await visit(page, PULLS);
  await button(page, "Review #45").click();
  await shows(page.locator(".progress"), "1 of 3 reviewed");
  const [worker] = page.workers();
  const ended = new Promise((done) => worker.once("close", done));
  const pagesOf320MiB = 5120;
  await worker.evaluate(`import("./page.js").then((module) => module.default()).then(({ memory }) => memory.grow(${pagesOf320MiB}))`);
  const replaced = page.waitForEvent("worker");
  await button(page, "Review the rest").click();
  await Promise.all([ended, replaced]);
  await shows(row(page, 42), /#44$/);
});
