import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { LAUNCHERS, RECIPES, button, clipboard, openTab, repository } from "./harness.js";
import { requestsToGitHub, scenario, shows, site, visit } from "./harness.js";

scenario("choose a PR, read its findings and its script, tick a box and copy the sign-off", async (page) => {
  await visit(page, "");
  await page.getByRole("link", { name: "Choose a PR" }).click();
  await page.getByLabel("Filter pull requests").fill("heron full-sweep");
  await shows(page.getByRole("status"), "1 of 2 open pull requests");
  await page.getByRole("link", { name: "Add Heron FP4 on H200" }).click();

  await shows(page.locator(".verdict"), "Blocked");
  assert.equal(page.url(), site.url + LAUNCHERS);
  await shows(page.getByRole("article"), /heron_fp4_h200\.sh.*target-missing/);

  await openTab(page, "What will run");
  await shows(page.locator(".chain"), /launch_h200-lab\.sh.*heron_fp4_h200\.sh.*target missing/);
  await page.locator(".chain").getByRole("link", { name: "heron_fp8_h200_mtp.sh" }).click();
  await shows(page.getByRole("dialog").locator(".line.added"), "--mem-fraction-static 0.85");
  await page.keyboard.press("Escape");
  await page.waitForURL(/runs$/);

  await openTab(page, "Sign-off");
  await page.getByLabel("Your GitHub login").fill("owner-c");
  await page.getByRole("checkbox", { name: "Code quality" }).check();
  await button(page, "Copy sign-off").click();
  await button(page, "Copied").waitFor();
  const copied = await clipboard(page);
  assert.match(copied, /^As a PR reviewer and CODEOWNER/);
  assert.match(copied, /- \[x\] .*code quality/);
  assert.match(copied, /- \[ \] .*passes evals/);
  assert.ok(copied.includes(repository.git("rev-parse", "launchers-example")));
  assert.match(copied, /Signed: `owner-c`/);
});

scenario("the page opens on an example of each generation without asking GitHub", async (page) => {
  const before = (await requestsToGitHub()).length;
  await visit(page, "");
  for (const rule of ["recipe-variant-ambiguous", "changelog-bad-pr-link", "stream-interval"]) {
    await shows(page.locator(".rule-id"), rule);
  }
  await page.getByRole("link", { name: "one with Bash launchers" }).click();
  await shows(page.locator(".rule-id"), "target-missing");
  assert.equal((await requestsToGitHub()).length, before);
});

scenario("a fix is copied as a patch that git applies to the head", async (page) => {
  await visit(page, RECIPES);
  await page.getByRole("article").filter({ hasText: "changelog-bad-pr-link" }).getByText("Copy patch").click();
  await button(page, "Copied").waitFor();
  const input = await clipboard(page);
  repository.branch("fixed", "recipes-example", (cwd) => execFileSync("git", ["apply"], { cwd, input }));
  assert.match(repository.git("show", "fixed:inferencex-e2e/perf-changelog.yaml"), /pull\/43$/);
});

scenario("the diff has findings on their lines, and unchanged files open in place", async (page) => {
  await visit(page, `${RECIPES}/files`);
  const annotation = page.locator(".line.added:has-text('stream-interval: 100') + .annotation");
  await shows(annotation, "at most 60");
  await shows(page.locator(".line.added mark"), "0.88");
  const curve = page.locator(".file").filter({ hasText: "golden curve" });
  await curve.locator("summary").click();
  await shows(curve.locator(".line"), "thinking_on");
});

scenario("the sweep tells points apart, and settings show changes and then differences", async (page) => {
  await visit(page, `${RECIPES}/runs`);
  const key = page.locator(".key").filter({ hasText: "atlas-fp8-h200-sglang" });
  const points = await key.locator(".sweep td[title]").evaluateAll((cells) => cells.map((cell) => cell.getAttribute("title") ?? ""));
  assert.deepEqual(
    points.map((title) => title.replace("Concurrency ", "").replace(", with an eval", "")),
    ["4: removed", "8: rerun", "16: rerun", "32: rerun", "64: rerun", "128: rerun", "256: added", "512: added"],
  );
  await shows(key.locator(".grid").first().locator("tr"), /mem-fraction-static.*0\.82.*0\.88/);
  await shows(key.locator(".matrix tr"), /tensor-parallel-size44448888/);
  await shows(key.locator(".matrix tr"), "eval of 8k1k TP4 at concurrency 32");
  assert.equal(await key.locator(".matrix").getByText("attention-backend").count(), 0);
});

scenario("a link opens the same view, and Back retraces each step without a request", async (page) => {
  await visit(page, `${LAUNCHERS}/runs?file=runners/launch_h200-lab.sh&line=5`);
  await shows(page.getByRole("dialog").locator(".current"), 'suffix="_mtp"');
  await button(page, "Close").click();
  await page.waitForURL(/runs$/);
  await openTab(page, "Findings");
  const spent = (await requestsToGitHub()).filter((request) => request.api).length;

  await page.getByRole("link", { name: "target-missing" }).first().click();
  await page.locator("#rule-target-missing[open] .code").waitFor();
  await page.goBack();
  await shows(page.locator(".tabs [aria-current]"), "Findings");
  await page.goBack();
  await shows(page.locator(".tabs [aria-current]"), "What will run");
  assert.equal((await requestsToGitHub()).filter((request) => request.api).length, spent);
});

scenario("a slow request for an earlier PR is abandoned, and does not replace the present one", async (page) => {
  const earlier = (await requestsToGitHub()).length;
  const held = page.waitForRequest(/pulls\/42$/);
  const abandoned = page.waitForEvent("requestfailed", (request) => request.url().endsWith("pulls/42"));
  /** @type {import("playwright-core").Route[]} */
  const routes = [];
  await page.route(/pulls\/42$/, (route) => routes.push(route));
  await page.goto(site.url + LAUNCHERS);
  await held;
  await shows(page.getByRole("status"), "Asking GitHub");
  await page.keyboard.press("/");
  await page.keyboard.type("https://github.com/SemiAnalysisAI/InferenceX/pull/43/files\n");
  await shows(page.getByRole("heading", { level: 1 }), "Retune Atlas");

  await Promise.all([abandoned, ...routes.map((route) => route.continue())]);
  await openTab(page, "What will run");
  await shows(page.getByRole("heading", { level: 1 }), "Retune Atlas");
  const head = repository.git("rev-parse", "launchers-example");
  assert.deepEqual((await requestsToGitHub()).slice(earlier).filter(({ target }) => target.includes(head)), []);
});
