import assert from "node:assert/strict";

import { GENERATIONS, diffOf, folderOf, reportOfBinary } from "../support/fixtures.js";
import { button, openTab, scenario, settled, shows, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

/**
 * @param {Page} page
 * @param {string} diff
 */
async function paste(page, diff) {
  await visit(page, "#/paste");
  await page.evaluate((text) => navigator.clipboard.writeText(text), diff);
  await page.getByLabel("Diff", { exact: true }).press("ControlOrMeta+v");
}

/** @param {Page} page */
async function submit(page) {
  await button(page, "Review the diff").click();
  await page.waitForURL(/pasted$/);
  await settled(page);
}

/** Runs in the page: keeps the latest report that a worker gives. */
function recordReports() {
  window.Worker = class extends Worker {
    /** @param {ConstructorParameters<typeof Worker>} args */
    constructor(...args) {
      super(...args);
      this.addEventListener("message", ({ data: [, text] }) => {
        if (text.includes('"schema_version"')) Object.assign(window, { report: JSON.parse(text).done });
      });
    }
  };
}

for (const generation of GENERATIONS) {
  scenario(`a diff over a folder of ${generation} is reviewed as the binary reviews it`, async (page) => {
    await page.addInitScript(recordReports);
    await paste(page, diffOf(generation));
    await page.getByLabel("A folder on this computer").check();
    await page.getByLabel("Base folder").setInputFiles(folderOf(generation));
    await page.getByLabel("PR number").fill("42");
    await submit(page);

    const expected = reportOfBinary(folderOf(generation), diffOf(generation), "--pr-number", "42");
    const report = await page.evaluate(() => Reflect.get(window, "report"));
    assert.ok(expected.findings.length > 0 && expected.resolutions.length > 0);
    for (const field of /** @type {const} */ (["findings", "jobs", "resolutions"])) {
      assert.deepEqual(report[field], expected[field]);
    }
    const shown = await page.locator("article .rule-id").allInnerTexts();
    assert.deepEqual(shown.toSorted(), expected.findings.map((finding) => finding.rule).toSorted());

    await page.reload();
    await shows(page.getByRole("alert"), "Choose the folder again");
    await page.getByRole("link", { name: "Change the diff or its base" }).click();
    assert.equal(await page.getByLabel("Diff", { exact: true }).inputValue(), diffOf(generation));
  });
}

scenario("a dropped diff is reviewed over GitHub's default branch, and again after a reload", async (page) => {
  await visit(page, "#/paste");
  const dataTransfer = await page.evaluateHandle((diff) => {
    const dragged = new DataTransfer();
    dragged.items.add(new File([diff], "change.diff"));
    return dragged;
  }, diffOf("launchers"));
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await page.waitForFunction(() => document.querySelector("textarea")?.value.includes("heron"));
  await submit(page);
  await shows(page.locator(".rule-id"), "target-missing");
  await page.reload();
  await shows(page.locator(".rule-id"), "target-missing");
});

scenario("a diff that does not apply says so, and its hunks can still be checked", async (page) => {
  await paste(page, diffOf("recipes"));
  await page.getByLabel("PR number").fill("42");
  await submit(page);
  await shows(page.getByRole("alert"), "The diff does not apply");
  await button(page, "Check the hunks alone").click();
  await shows(page.locator(".rule-id"), "changelog-bad-pr-link");
  await shows(page.locator(".verdict"), /unknown without a base · \d+ not checked/);
  await openTab(page, "What will run");
  await shows(page.getByRole("main"), "cannot be told from the hunks alone");
});

scenario("a carriage return that a pasted diff adds reaches the review", async (page) => {
  await paste(page, diffOf("launchers").replace("+  description:\n", "+  description:\r\n"));
  await submit(page);
  await openTab(page, "Diff");
  await shows(page.locator(".line.added:has-text('description:␍') + .annotation"), /CR|carriage return/i);
});

scenario("text that is not a diff is refused with the cause", async (page) => {
  await paste(page, "Please review my PR.\n");
  await page.getByLabel("No base").check();
  await submit(page);
  await shows(page.getByRole("alert"), "Cannot read the diff");
});
