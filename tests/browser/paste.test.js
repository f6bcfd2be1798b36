import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";

import { GENERATIONS, diffOf, folderOf, reportOfBinary } from "../support/fixtures.js";
import { SCENE, button, github, openTab, repository, requestsToGitHub, scenario, settled, shows, visit } from "./harness.js";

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

    const ofBinary = reportOfBinary(folderOf(generation), diffOf(generation), "--pr-number", "42");
    // The binary calls the base by its path, and a browser knows only the folder's name.
    /** @type {typeof ofBinary} */
    const expected = JSON.parse(JSON.stringify(ofBinary), (_, value) => (value === ofBinary.subject.base ? generation : value));
    const report = await page.evaluate(() => Reflect.get(window, "report"));
    assert.ok(expected.findings.length > 0 && expected.resolutions.length > 0);
    assert.deepEqual(report.jobs, expected.jobs);

    // What the folder lacks may be a symbolic link, so the page cannot call it missing.
    const findings = expected.findings.filter((finding) => finding.rule !== "target-missing");
    assert.deepEqual(report.findings, findings);
    const shown = await page.locator("article .rule-id").allInnerTexts();
    assert.deepEqual(shown.toSorted(), findings.map((finding) => finding.rule).toSorted());
    const missing = expected.findings.filter((finding) => finding.rule === "target-missing");
    const unproven = new Set(missing.flatMap((finding) => finding.config_keys));
    /** @param {{ config_key: string }} resolution */
    const isProven = (resolution) => !unproven.has(resolution.config_key);
    assert.deepEqual(report.resolutions.filter(isProven), expected.resolutions.filter(isProven));
    assert.equal(JSON.stringify(report.not_checked).includes("it may be a symbolic link"), unproven.size > 0);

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

scenario("a diff that is behind the default branch is reviewed from the commit that it was made from", async (page) => {
  const entry = "\n- config-keys:\n    - heron-fp8-mi355x-vllm\n  description:\n    - Retune\n  pr-link: XXX\n";
  repository.branch("moved-on", "launchers", (folder) => appendFileSync(join(folder, "perf-changelog.yaml"), entry));
  const diff = `${repository.git("diff", "launchers", "launchers-example")}\n`;
  const fork = repository.git("rev-parse", "--short=9", "launchers");
  for (const [pulls, reason] of /** @type {const} */ ([
    [SCENE.pulls, "the merge base of #42"],
    [{ 43: SCENE.pulls[43] }, "the newest commit that has the files"],
  ])) {
    await github.show({ main: "moved-on", pulls });
    await paste(page, diff);
    await page.getByRole("textbox", { name: "Branch or commit" }).fill("origin/main");
    await submit(page);
    await shows(page.locator(".meta"), `applied to ${fork}, ${reason}`);
    await shows(page.locator(".rule-id"), "changelog-behind-base");
    assert.ok((await requestsToGitHub()).filter((request) => request.api).length <= 4 + 8);
    await page.evaluate(() => sessionStorage.clear());
    await page.goto("about:blank");
  }
});

scenario("a diff of another layout lists the files that do not fit", async (page) => {
  await paste(page, diffOf("recipes"));
  await submit(page);
  await shows(page.locator(".verdict"), /files of the diff did not fit/);
  await shows(page.getByRole("main"), "there is no file inferencex-e2e/perf-changelog.yaml");
});

scenario("without a base, the hunks are checked", async (page) => {
  await paste(page, diffOf("recipes"));
  await page.getByLabel("PR number").fill("42");
  await page.getByLabel("No base").check();
  await submit(page);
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
