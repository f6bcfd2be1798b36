import assert from "node:assert/strict";

import axe from "axe-core";

import { LAUNCHERS, PULLS, RECIPES, button, scenario, shows, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

const ADDRESSES = [
  "",
  PULLS,
  "#/paste",
  "#/rules/target-missing",
  `${RECIPES}/files`,
  `${RECIPES}/runs`,
  `${RECIPES}/sign-off`,
  `${RECIPES}?file=inferencex-e2e/perf-changelog.yaml&line=28`,
];

/** @param {Page} page */
async function faultsOf(page) {
  const { violations } = await page.evaluate(() => /** @type {typeof axe} */ (Reflect.get(window, "axe")).run());
  const overflows = await page.evaluate(() => document.documentElement.scrollWidth > window.innerWidth);
  const faults = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
  return overflows ? [...faults, "the page scrolls sideways"] : faults;
}

for (const [colorScheme, width] of /** @type {const} */ ([["light", 1280], ["dark", 375]])) {
  scenario(`no view has an axe violation or overflows, in ${colorScheme} at ${width} px`, async (page) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.addInitScript(axe.source);
    const faults = [];
    for (const address of ADDRESSES) {
      await visit(page, address);
      if (address === PULLS) {
        await button(page, "Review #42").click();
        await shows(page.locator(".pulls"), "blocked");
      }
      faults.push(...(await faultsOf(page)).map((fault) => `${address} ${fault}`));
    }
    await page.keyboard.press("Escape");
    await button(page, "Settings").click();
    assert.deepEqual([...faults, ...(await faultsOf(page))], []);
  });
}

/**
 * Presses Tab until the focus is on an element that matches.
 * @param {Page} page
 * @param {string} selector
 */
async function tabTo(page, selector) {
  for (let presses = 0; presses < 300; presses += 1) {
    await page.keyboard.press("Tab");
    if (await page.locator(`${selector}:focus`).count()) return;
  }
  assert.fail(`the keyboard never reaches ${selector}`);
}

scenario("a review can be done with the keyboard alone", async (page) => {
  await visit(page, "#/paste");
  await page.keyboard.press("/");
  await page.keyboard.type("42\n");
  await shows(page.locator(".verdict"), "Blocked");
  assert.ok(page.url().endsWith(LAUNCHERS));

  await tabTo(page, "article a.place");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").locator(".current").waitFor();
  await page.keyboard.press("Escape");
  await page.locator("article a.place:focus").waitFor();

  await tabTo(page, ".tabs a[href$=sign-off]");
  await page.keyboard.press("Enter");
  await tabTo(page, "#item-code-quality input");
  await page.keyboard.press("Space");
  await shows(page.getByRole("group", { name: "Preview" }), /\[x\] .*code quality/);
  await tabTo(page, ".outcome .primary");
  await page.keyboard.press("Enter");
  await button(page, "Copied").waitFor();
});
