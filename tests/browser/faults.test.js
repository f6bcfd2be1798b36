import assert from "node:assert/strict";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { LAUNCHERS, PULLS, SCENE, button, github, giveToken, openTab, repository } from "./harness.js";
import { requestsToGitHub, scenario, shows, site, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
const kept = (page) => page.evaluate(() => JSON.stringify({ ...localStorage }).includes("test-token"));

scenario("a spent rate limit names one local reset time until that has passed, and a token gets past it", async (page) => {
  await github.show({ ...SCENE, quota: 1 });
  await visit(page, LAUNCHERS);
  // The stand-in's limit resets at 12:34:56 UTC, and the browser is eight hours ahead.
  await shows(page.getByRole("alert"), "rate limit is used up; it resets at 20:34");
  await shows(page.getByRole("banner"), "0 requests left until 20:34");
  assert.doesNotMatch(await page.locator("body").innerText(), /UTC|12:34/);
  const maker = await page.getByRole("link", { name: "Make a token" }).getAttribute("href");
  assert.match(String(maker), /^https:\/\/github\.com\/settings\/personal-access-tokens\/new/);
  await page.clock.setFixedTime("2030-01-01T12:35:00Z");
  await page.getByText("requests left until").waitFor({ state: "detached" });
  assert.equal(await page.locator(".verdict").count(), 0);

  await github.show(SCENE);
  const earlier = (await requestsToGitHub()).length;
  await button(page, "Add a token").click();
  await giveToken(page, { remember: false });
  await shows(page.locator(".verdict"), "Blocked");
  const sent = (await requestsToGitHub()).slice(earlier);
  assert.deepEqual(new Set(sent.map(({ api, token }) => `${api} ${token}`)), new Set(["true test-token", "false null"]));
  assert.equal(await kept(page), false);
});

scenario("a token is kept only on request, for its own server, which no link can change", async (page) => {
  await visit(page, "#/paste");
  await button(page, "Settings").click();
  await giveToken(page, { remember: true });
  assert.equal(await kept(page), true);

  await button(page, "Settings").click();
  await page.getByLabel("API server").selectOption({ index: 1 });
  assert.equal(await page.getByLabel("Token", { exact: true }).inputValue(), "");
  await page.keyboard.press("Escape");

  const elsewhere = `api=${site.url}&server=${site.url}`;
  const earlier = (await requestsToGitHub()).length;
  await visit(page, `?${elsewhere}${PULLS}?${elsewhere}`);
  const [list] = (await requestsToGitHub()).slice(earlier);
  assert.deepEqual([list.target.includes("/pulls?"), list.token], [true, "test-token"]);
});

scenario("a kept token that is removed in one tab is no longer sent by another", async (page, context) => {
  await visit(page, "#/paste");
  await button(page, "Settings").click();
  await giveToken(page, { remember: true });
  const other = await context.newPage();
  await visit(other, LAUNCHERS);
  assert.ok((await requestsToGitHub()).some(({ token }) => token === "test-token"));

  await button(page, "Settings").click();
  await page.getByLabel("Token", { exact: true }).fill("");
  await button(page, "Save").click();
  await github.show(SCENE);
  await openTab(other, "Sign-off");
  await button(other, "Fetch CI results and comments").click();
  await shows(other.locator(".remark"), "have been read from GitHub");
  assert.deepEqual(new Set((await requestsToGitHub()).map(({ token }) => token)), new Set([null]));
});

scenario("a file that GitHub fails to serve ends the review with its name, and Try again recovers", async (page) => {
  await github.show({ ...SCENE, faults: ["/perf-changelog.yaml", "/git/blobs/"].map((path) => ({ path, status: 502 })) });
  await visit(page, LAUNCHERS);
  await shows(page.getByRole("alert"), /perf-changelog\.yaml.*502/);
  await github.show(SCENE);
  await button(page, "Try again").click();
  await shows(page.locator(".verdict"), "Blocked");
});

scenario("a crashed worker is reported and replaced", async (page) => {
  await visit(page, LAUNCHERS);
  const [worker] = page.workers();
  await worker.evaluate(() => {
    TextDecoder.prototype.decode = () => {
      throw new WebAssembly.RuntimeError("unreachable");
    };
  });
  const ended = new Promise((done) => worker.once("close", done));
  await openTab(page, "Diff");
  await shows(page.getByRole("alert"), "worker crashed (RuntimeError: unreachable)");
  await ended;
  await button(page, "Try again").click();
  await shows(page.locator(".line.added"), "heron-fp4-h200-sglang");
});

scenario("markup in a title, label, path or description stays text", async (page) => {
  const markup = '<img src=x onerror="document.title=1">';
  const links = "[here](javascript:void(0)) <a href=https://example.invalid>there</a> https://example.invalid";
  repository.branch("hostile", "launchers-example", (folder) => {
    writeFileSync(join(folder, "benchmarks/single_node", `${markup}\u202e#?.sh`), `echo '${markup}'\n`);
    appendFileSync(
      join(folder, "perf-changelog.yaml"),
      `\n- config-keys: ['${markup}']\n  description: ['${links}']\n  pr-link: "javascript:void(0)"\n`,
    );
  });
  await github.show({ ...SCENE, pulls: { 42: { head: "hostile", title: markup, labels: [markup], body: links } } });
  const assertInert = async () => {
    const planted = "main :is(img, script, [onerror], a[href^=javascript], a[href*='example.invalid'])";
    assert.equal(await page.locator(planted).count(), 0);
    assert.ok(!(await page.getByRole("main").innerText()).includes("\u202e"));
  };

  await visit(page, PULLS);
  await assertInert();
  await page.locator(".pulls a").filter({ hasText: markup }).click();
  await page.getByText("Description", { exact: true }).click();
  await shows(page.locator(".description"), links);
  await shows(page.getByRole("heading", { level: 1 }), markup);
  await shows(page.locator(".message"), markup);
  for (const tab of ["Findings", "What will run", "Sign-off", "Diff"]) {
    await openTab(page, tab);
    await assertInert();
  }
  await shows(page.locator(".file .path"), `${markup}\\u{202e}#?.sh`);
  await shows(page.locator(".line.added"), `echo '${markup}'`);
});

scenario("a finding after Chinese text underlines the right characters", async (page) => {
  repository.branch("chinese", "launchers", (folder) => {
    const entry = '{description: ["更新镜像𠀀"], config-keys: [heron-fp8-h200-sglan], pr-link: XXX}';
    appendFileSync(join(folder, "perf-changelog.yaml"), `\n- ${entry}\n`);
  });
  await github.show({ ...SCENE, pulls: { 42: { head: "chinese", title: "更新镜像" } } });
  await visit(page, LAUNCHERS);
  assert.equal(await page.title(), "#42 更新镜像 · sweepcheck");
  const finding = page.getByRole("article").filter({ has: page.locator(".message", { hasText: "sglan" }) });
  assert.equal(await finding.locator(".current mark").first().innerText(), "heron-fp8-h200-sglan");
});
