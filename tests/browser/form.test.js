// What the paste form keeps from one diff to the next, and what it does not.
import assert from "node:assert/strict";

import { diffOf } from "../support/fixtures.js";
import { button, openTab, scenario, settled, shows, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

const DIFF = diffOf("launchers");
const diff = (/** @type {Page} */ page) => page.getByLabel("Diff", { exact: true });
const number = (/** @type {Page} */ page) => page.getByLabel("PR number");
const revision = (/** @type {Page} */ page) => page.getByLabel("Branch or commit", { exact: true });
const box = (/** @type {Page} */ page) => page.getByRole("checkbox", { name: "Code quality" });
const note = (/** @type {Page} */ page) => page.getByLabel("Note on Code quality");

/** @param {Page} page */
async function numberAndRevision(page) {
  await settled(page);
  return [await number(page).inputValue(), await revision(page).inputValue()];
}

/** @param {Page} page */
async function fillIn(page) {
  await visit(page, "#/paste");
  await number(page).fill("42");
  await revision(page).fill("launchers");
  await diff(page).fill(DIFF);
}

/** @param {Page} page */
async function submit(page) {
  await button(page, "Review the diff").click();
  await page.locator(".verdict").waitFor();
}

/**
 * @param {Page} page
 * @param {string} text
 */
async function changeDiff(page, text) {
  await page.getByRole("link", { name: "Edit", exact: true }).click();
  await diff(page).fill(text);
}

scenario("an edited diff keeps its PR number and base, and another diff does not", async (page) => {
  await fillIn(page);
  await submit(page);
  await changeDiff(page, DIFF.replace("conc-end: 128", "conc-end: 64"));
  assert.deepEqual(await numberAndRevision(page), ["42", "launchers"]);

  await page.reload();
  await diff(page).fill(diffOf("recipes"));
  assert.deepEqual(await numberAndRevision(page), ["", ""]);
  await button(page, "Put them back").click();
  assert.deepEqual(await numberAndRevision(page), ["42", "launchers"]);
  assert.equal(await diff(page).inputValue(), diffOf("recipes"));
});

scenario("what is typed outlasts a visit to the open PRs", async (page) => {
  await fillIn(page);
  await page.getByRole("link", { name: "Open PRs" }).click();
  await shows(page.getByRole("main"), "Add Heron FP4 on H200");
  await page.goBack();
  assert.equal(await diff(page).inputValue(), DIFF);
  assert.deepEqual(await numberAndRevision(page), ["42", "launchers"]);
});

scenario("an edited diff offers the earlier draft, whose ticks need confirming again", async (page) => {
  await fillIn(page);
  await submit(page);
  await openTab(page, "Sign-off");
  await box(page).check();
  await note(page).fill("Read the new script");
  for (const end of [64, 32]) {
    await changeDiff(page, DIFF.replace("conc-end: 128", `conc-end: ${end}`));
    await submit(page);
  }
  await page.reload();
  await openTab(page, "Sign-off");
  assert.equal(await note(page).inputValue(), "");
  assert.equal(await page.getByText("The earlier diff's draft is kept").count(), 1);

  await button(page, "Use its answers").click();
  await shows(page.getByRole("status"), "The diff has changed. Notes are kept; confirm 1 tick again");
  assert.equal(await note(page).inputValue(), "Read the new script");
  assert.equal(await box(page).isChecked(), false);
  await box(page).check();
  await page.getByText("confirm 1 tick again").waitFor({ state: "detached" });
});
