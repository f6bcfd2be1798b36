// What is too wide for the screen.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { LAUNCHERS, RECIPES, SCENE, github, openTab, repository, scenario, shows, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
const excess = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

scenario("long lines widen no view, and a file opens on the screen", async (page) => {
  repository.branch("long-lines", "launchers-example", (folder) => {
    for (const path of ["runners/launch_h200-lab.sh", "configs/nvidia-master.yaml", "configs/runners.yaml"]) {
      const text = readFileSync(join(folder, path), "utf8");
      writeFileSync(join(folder, path), text.replaceAll(/(?<=[^\\\n])$/gm, ` # ${"a long remark ".repeat(20)}`));
    }
  });
  await github.show({ ...SCENE, pulls: { 42: { head: "long-lines" } } });
  await visit(page, LAUNCHERS);
  await shows(page.locator(".quoted"), "a long remark");
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 800 });
    for (const tab of ["Diff", "What will run", "Sign-off", "Findings"]) {
      await openTab(page, tab);
      assert.equal(await excess(page), 0, `${tab} at ${width} px`);
    }
  }
  await page.locator(".related a.place").first().click();
  await page.locator("dialog .current").waitFor();
  const { x, width } = (await page.getByRole("dialog").boundingBox()) ?? {};
  assert.deepEqual([x, width], [0, 390]);
});

scenario("on a phone, a row of the sweep keeps its label and says where its points are", async (page) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await visit(page, `${RECIPES}/runs`);
  const sweep = page.locator(".key").filter({ hasText: "atlas-fp8-h200-sglang" }).getByRole("group", { name: "Sweep" });
  const label = sweep.getByRole("rowheader").last();
  assert.match(await label.innerText(), /concurrency \d+–512/);
  const before = await label.boundingBox();
  assert.ok(await sweep.evaluate((element) => (element.scrollTo(999, 0), element.scrollLeft > 0)));
  assert.equal((await label.boundingBox())?.x, before?.x);
});
