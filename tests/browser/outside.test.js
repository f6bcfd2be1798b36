import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

import { LAUNCHERS, SCENE, button, github, openTab, requestsToGitHub, scenario, settled, shows, site, visit } from "./harness.js";

const directory = mkdtempSync(join(tmpdir(), "sweepcheck-sglang-"));
after(() => rmSync(directory, { recursive: true }));
cpSync(new URL("../fixtures/outside/sglang", import.meta.url), directory, { recursive: true });
const identity = ["-c", "user.name=author-a", "-c", "user.email=author-a@example.org"];
for (const command of ["init -q", "add --all", "commit -qm Start", "tag v0.5.8", "tag v0.5.9"]) {
  execFileSync("git", ["-C", directory, ...identity, ...command.split(" ")]);
}
const others = { "sgl-project/sglang": { directory } };

scenario("the verdict comes first, and the engine and its cookbook are added to it", async (page, context) => {
  await github.show({ ...SCENE, others });
  const gate = new EventEmitter();
  const released = once(gate, "open");
  await context.route(/sgl-project/, (route) => released.then(() => route.continue()));
  await page.goto(site.url + LAUNCHERS);
  await shows(page.locator(".verdict"), "Blocked");
  await shows(page.locator(".working"), "Reading the engines");
  gate.emit("open");
  await settled(page);
  await shows(page.locator(".rule-id"), "engine-flag-unknown");
  const outside = (await requestsToGitHub()).filter((request) => request.target.includes("sgl-project"));
  assert.equal(outside.filter((request) => request.api).length, 1);

  await github.show({ ...SCENE, others });
  await page.reload();
  await settled(page);
  await shows(page.locator(".rule-id"), "engine-flag-unknown");
  assert.deepEqual((await requestsToGitHub()).filter((request) => request.target.includes("/v0.5.8/")), []);
});

scenario("a pasted upstream command is set beside each key's settings", async (page) => {
  await visit(page, LAUNCHERS);
  await openTab(page, "What will run");
  await page.getByText("Compare with an upstream command").click();
  await page.getByLabel("Upstream command").fill("sglang serve --mem-fraction-static 0.5");
  await button(page, "Compare").click();
  await shows(page.locator(".cookbook tr"), /--mem-fraction-static.*0\.5.*a different value/);
});
