// Back, the file viewer, the bar, and coming to a PR again.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";

import { LAUNCHERS, PULLS, RECIPES, SCENE, apiRequests, button, github, openTab } from "./harness.js";
import { repository, scenario, settled, shows, site, typeInBar, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
const place = (page) =>
  page.evaluate(() => ({
    scroll: scrollY,
    focus: document.activeElement?.outerHTML,
    folds: [...document.querySelectorAll("details")].map((fold) => fold.open),
  }));

/** @param {Page} page */
async function back(page) {
  await page.goBack();
  await settled(page);
}

scenario("Back returns to the same place, folds and focus, in the diff and in the list", async (page) => {
  await page.setViewportSize({ width: 1280, height: 240 });
  await visit(page, PULLS);
  await page.getByRole("link", { name: "Add Heron FP4" }).focus();
  const inList = await place(page);
  await page.keyboard.press("Enter");
  await settled(page);
  await openTab(page, "Diff");
  await github.show(SCENE);

  await page.locator(".file > summary").first().click();
  await page.locator(".rule-id").last().focus();
  const inDiff = await place(page);
  await page.keyboard.press("Enter");
  await page.locator(".rows .fold[open] .code").waitFor();
  await back(page);
  assert.deepEqual(await place(page), inDiff);

  await back(page);
  await back(page);
  assert.deepEqual(await place(page), inList);
  assert.ok(inList.scroll > 0 && inDiff.scroll > 0 && !inDiff.folds[0]);
  assert.deepEqual(await apiRequests(), []);
});

scenario("an opened file has the arrow keys, and once it is closed Back leaves the review", async (page) => {
  await page.setViewportSize({ width: 1280, height: 400 });
  await visit(page, "#/paste");
  await typeInBar(page, "42");
  await page.locator("article a.place[href*='nvidia-master']").first().press("Enter");
  const listing = page.locator("dialog .listing:focus");
  const line = await listing.locator(".current").boundingBox();
  assert.ok(line && line.y > 0 && line.y < 400);
  const before = await listing.evaluate((element) => element.scrollTop);
  await page.keyboard.press("ArrowDown");
  await page.waitForFunction((top) => Number(document.querySelector("dialog .listing")?.scrollTop) > top, before);

  await listing.locator("a.place").first().click();
  await settled(page);
  await page.keyboard.press("Escape");
  await page.waitForURL(site.url + LAUNCHERS);
  await back(page);
  assert.equal(page.url(), `${site.url}#/paste`);
});

scenario("the bar takes a branch for a search, and a missing repository does not stick", async (page) => {
  await github.show({ ...SCENE, faults: [{ path: "/repos/nobody/", status: 404 }] });
  await visit(page, "#/paste");
  await typeInBar(page, "amd/kimi-k3");
  assert.equal(page.url(), `${site.url}${PULLS}?q=amd/kimi-k3`);
  await typeInBar(page, "change-43");
  assert.deepEqual(await page.locator(".pulls tbody th a").allInnerTexts(), [SCENE.pulls[43].title]);

  await typeInBar(page, "https://github.com/nobody/nothing");
  await shows(page.getByRole("alert"), "nobody/nothing");
  await typeInBar(page, "PR 42");
  assert.equal(page.url(), site.url + LAUNCHERS);
  await typeInBar(page, `${site.url}${RECIPES}/runs`);
  await shows(page.locator(".key"), "atlas");
});

scenario("Refresh, the list and the bar each show a push, and never an old failure", async (page) => {
  // As GitHub sends it. A browser would answer from its cache for a minute.
  const cacheable = { path: "/repos/", headers: { "cache-control": "public, max-age=60" } };
  /** @param {string} head */
  const push = async (head) => {
    repository.branch(head, "launchers-example", (folder) => appendFileSync(join(folder, "NOTES.md"), head));
    await github.show({ ...SCENE, pulls: { 42: { ...SCENE.pulls[42], head } }, faults: [cacheable] });
    return repository.git("rev-parse", "--short=7", head);
  };
  const fromTheList = async () => {
    await page.getByRole("link", { name: "Open PRs" }).click();
    await page.getByRole("link", { name: "Add Heron FP4" }).click();
  };
  await github.show({ ...SCENE, faults: [{ path: "/pulls/42", status: 502 }] });
  await visit(page, LAUNCHERS);
  await shows(page.getByRole("alert"), "502");

  const box = page.getByRole("checkbox", { name: "Code quality" });
  const ways = [fromTheList, () => button(page, "Refresh").click(), fromTheList, () => typeInBar(page, "42")];
  for (const [index, reopen] of ways.entries()) {
    const head = await push(`push-${index}`);
    await reopen();
    await shows(page.locator(".meta"), `reviewed at ${head}`);
    await openTab(page, "Sign-off");
    assert.equal(await box.isChecked(), false);
    await box.check();
  }
});
