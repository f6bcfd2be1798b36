import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { LAUNCHERS, RECIPES, SCENE, button, github, openTab, repository } from "./harness.js";
import { requestsToGitHub, scenario, settled, shows, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

const SIGN_OFF = `${RECIPES}/sign-off`;
const box = (/** @type {Page} */ page) => page.getByRole("checkbox", { name: "Code quality" });
const note = (/** @type {Page} */ page) => page.getByLabel("Note on Code quality");
const preview = (/** @type {Page} */ page) => page.getByRole("group", { name: "Preview" });

scenario("a draft survives a reload, and belongs to its PR alone", async (page) => {
  await visit(page, SIGN_OFF);
  await box(page).check();
  await note(page).fill("已核对每个脚本");
  await page.reload();
  await shows(preview(page), "已核对每个脚本");
  assert.equal(await box(page).isChecked(), true);

  await visit(page, `${LAUNCHERS}/sign-off`);
  await shows(preview(page), "heron");
  assert.equal(await box(page).isChecked(), false);
  assert.equal(await note(page).inputValue(), "");
});

scenario("after a push, notes stay and ticks need confirming again", async (page) => {
  await visit(page, SIGN_OFF);
  await box(page).check();
  await note(page).fill("Read both recipes");
  repository.branch("pushed", "recipes-example", (folder) => appendFileSync(join(folder, "NOTES.md"), "More\n"));
  await github.show({ pulls: { 43: { ...SCENE.pulls[43], head: "pushed" } } });
  await button(page, "Refresh").click();

  await shows(page.getByRole("status"), "confirm 1 tick again");
  assert.equal(await box(page).isChecked(), false);
  assert.equal(await note(page).inputValue(), "Read both recipes");
  await box(page).check();
  await page.getByText("confirm 1 tick again").waitFor({ state: "detached" });
});

scenario("two tabs keep each other's edits", async (page, context) => {
  const other = await context.newPage();
  await visit(other, SIGN_OFF);
  await page.bringToFront();
  await visit(page, SIGN_OFF);
  await note(page).fill("From the first tab");
  await shows(other.getByRole("status"), "also edited in another tab");
  await other.getByLabel("Note on Evals").fill("From the second tab");
  for (const tab of [page, other]) await shows(preview(tab), /From the second tab[^]*From the first tab/);
});

scenario("with full storage the draft is held, the reviewer is told, and it is saved once there is room", async (page) => {
  await visit(page, SIGN_OFF);
  await page.evaluate(() => {
    for (let size = 1 << 22, count = 0; size > 0; count += 1) {
      try {
        localStorage.setItem(String(count), "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await note(page).fill("Do not lose this");
  await shows(page.getByRole("alert"), "not being saved: this browser's storage is full");
  await openTab(page, "Findings");
  await openTab(page, "Sign-off");
  assert.equal(await note(page).inputValue(), "Do not lose this");

  await page.evaluate(() => localStorage.removeItem("0"));
  await box(page).check();
  await page.reload();
  await shows(preview(page), "Do not lose this");
});

scenario("with storage turned off the page works, and asks before it is left", async (page) => {
  await page.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage"]) {
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("denied", "SecurityError");
        },
      });
    }
  });
  await visit(page, SIGN_OFF);
  await box(page).check();
  await shows(page.getByRole("alert"), "storage is turned off");
  await shows(preview(page), /\[x\] .*code quality/);
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  const dialog = await asked;
  await dialog.dismiss();
  assert.equal(dialog.type(), "beforeunload");
  assert.equal(await box(page).isChecked(), true);
});

scenario("a draft that the first release stored opens whole", async (page) => {
  const stored = readFileSync(new URL("format-1-draft.json", import.meta.url), "utf8");
  await page.addInitScript((text) => {
    localStorage.setItem("sweepcheck:draft:example/recipes", text);
    localStorage.setItem("sweepcheck:login", "owner-a");
  }, stored);
  await visit(page, "#/example/recipes/sign-off");
  assert.equal(await box(page).isChecked(), true);
  assert.equal(await page.getByRole("checkbox", { name: "Upstream image" }).isChecked(), false);
  assert.equal(await note(page).inputValue(), '已核对 "each" recipe\nand its script');
  assert.equal(await page.getByLabel("Draft checkpoint or head").inputValue(), "BF16");
  assert.equal(await page.getByLabel("Your GitHub login").inputValue(), "owner-a");
  assert.equal(
    await page.locator("#item-recipe-link input[type=text]").inputValue(),
    "https://github.com/vllm-project/recipes/pull/5 https://docs.example/atlas",
  );
  await shows(preview(page), "Rerun after the image is published");
});

scenario("a draft from a later version of the page is not overwritten", async (page) => {
  await visit(page, SIGN_OFF);
  const key = `sweepcheck:draft:${github.url}/semianalysisai/inferencex#43`;
  await page.evaluate((name) => localStorage.setItem(name, '{"version":2}'), key);
  await note(page).fill("Typed all the same");
  await shows(page.getByRole("alert"), "this version cannot read");
  assert.equal(await page.evaluate((name) => localStorage.getItem(name), key), '{"version":2}');
});

scenario("CI results are fetched on demand, and a recipe link shows its state", async (page) => {
  const checks = ["single-node 8k1k / atlas", "eval / atlas"].map((name) => ({ name, conclusion: "success", run: 7 }));
  await github.show({ ...SCENE, check_runs: { "recipes-example": checks }, linked: { "vllm-project/recipes#5": "open" } });
  const earlier = (await requestsToGitHub()).length;
  await visit(page, SIGN_OFF);
  assert.ok((await requestsToGitHub()).slice(earlier).filter((request) => request.api).length <= 4 + 2);

  await button(page, "Fetch CI results and comments").click();
  await shows(preview(page), "/actions/runs/7");
  await page.locator("#item-recipe-link input[type=text]").fill("https://github.com/vllm-project/recipes/pull/5");
  await shows(page.locator("#item-recipe-link").getByRole("status"), "is still open");
});

scenario("a pasted sign-off is verified", async (page) => {
  await visit(page, SIGN_OFF);
  const withoutABox = (await preview(page).innerText()).replace(/^.*Pareto points \(.*\n/m, "");
  await button(page, "Verify another").click();
  await page.getByLabel("Sign-off to verify").fill(withoutABox);
  await settled(page);
  await shows(page.locator(".problems"), "It would be rejected");
  await page.locator(".problems").getByText(/Show \d+ more/).click();
  await shows(page.locator(".problems li"), /template.*Pareto|Pareto.*template/);
});

const GREEN = ["single-node 8k1k / heron", "eval / heron"].map((name) => ({ name, conclusion: "success", run: 7 }));
const SWEPT = { ...SCENE, check_runs: { "launchers-example": GREEN }, scores: { 7: [] } };
const counter = (/** @type {Page} */ page) => page.locator(".tabs a[href$=sign-off] .counter");

scenario("an untouched draft is a list to do, which the tab counts", async (page) => {
  repository.branch("bump", "launchers", (folder) => appendFileSync(join(folder, "configs/amd-master.yaml"), "# More\n"));
  await github.show({ ...SCENE, pulls: { 42: { head: "bump" } } });
  await visit(page, `${LAUNCHERS}/sign-off`);
  await shows(page.locator(".problems .open"), /\d+ things left to do/);
  const left = Number(await counter(page).innerText());
  await box(page).check();
  await shows(counter(page), new RegExp(`^${left - 1}$`));
});

scenario("a fetch outlasts a change of tab, and its evidence a reload", async (page) => {
  await github.show({ ...SWEPT, faults: [{ path: "check-runs", delay_ms: 1500 }] });
  await visit(page, `${LAUNCHERS}/sign-off`);
  await button(page, "Fetch CI results and comments").click();
  await openTab(page, "Findings");
  await openTab(page, "Sign-off");
  await shows(preview(page), "/actions/runs/7");

  await github.show(SCENE);
  await page.reload();
  await shows(preview(page), "/actions/runs/7");
  await button(page, "Fetch again").click();
  await shows(page.locator("#item-validation"), "No commit of the PR");
});

scenario("the scores' artifact is linked, and a dropped file is judged and kept", async (page) => {
  await github.show(SWEPT);
  await visit(page, `${LAUNCHERS}/sign-off`);
  await button(page, "Fetch CI results and comments").click();
  const evals = page.locator("#item-evals");
  assert.match(String(await evals.getByRole("link", { name: "Download" }).getAttribute("href")), /runs\/7\/artifacts\/7$/);
  await evals.locator("input[type=file]").setInputFiles({ name: "a.zip", mimeType: "", buffer: Buffer.from("PK") });
  await shows(evals, "Cannot read a.zip");

  const row = { model_prefix: "wren", hw: "H200", framework: "sglang", precision: "fp8", task: "gsm8k", conc: 4 };
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "agg_eval_all.json"));
    window.dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, JSON.stringify([row]));
  await shows(evals, "This file is not this run's");
  await page.reload();
  await shows(evals, "This file is not this run's");
});

scenario("a posted sign-off is offered to verify, and stays through other views", async (page) => {
  const body = "As a PR reviewer and CODEOWNER\n- [x] All of it";
  await github.show({ ...SCENE, pulls: { 43: { ...SCENE.pulls[43], comments: [{ author: "owner-c", body }] } } });
  await visit(page, SIGN_OFF);
  await button(page, "Fetch CI results and comments").click();
  await button(page, "Verify another").click();
  await button(page, "Use the one that owner-c posted").click();
  await button(page, "Your draft").click();
  await openTab(page, "Findings");
  await openTab(page, "Sign-off");
  await button(page, "Verify another").click();
  assert.equal(await page.getByLabel("Sign-off to verify").inputValue(), body);
});

scenario("a box that holds by itself needs no confirming again", async (page) => {
  const ticks = { "upstream-image": { ticked: true, commit: "earlier" }, "code-quality": { ticked: true, commit: "earlier" } };
  const key = `sweepcheck:draft:${github.url}/semianalysisai/inferencex#42`;
  await page.addInitScript(([name, text]) => localStorage.setItem(name, text), [key, JSON.stringify({ version: 1, ticks })]);
  await visit(page, `${LAUNCHERS}/sign-off`);
  await shows(page.getByRole("status"), "confirm 1 tick again");
  assert.equal(await page.getByRole("checkbox", { name: "Upstream image" }).isChecked(), true);
  assert.doesNotMatch(await page.locator("#item-upstream-image").innerText(), /confirm again/);
});

scenario("where no sign-off is needed, only that is said", async (page) => {
  repository.branch("prose", "launchers", (folder) => appendFileSync(join(folder, "NOTES.md"), "More\n"));
  await github.show({ ...SCENE, pulls: { 42: { head: "prose" } } });
  await visit(page, `${LAUNCHERS}/sign-off`);
  await shows(page.locator(".remark"), "none is asked to sign");
  assert.deepEqual([await page.getByRole("checkbox").count(), await counter(page).count()], [0, 0]);
  await button(page, "Draft one anyway").click();
  await box(page).waitFor();
});

scenario("a diff's sign-off names no commit", async (page) => {
  await visit(page, "#/example/recipes/sign-off");
  await shows(preview(page), "none. The change was read as a diff against example.");
});
