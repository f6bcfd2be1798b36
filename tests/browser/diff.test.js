import assert from "node:assert/strict";
import { appendFileSync, chmodSync, renameSync } from "node:fs";
import { join } from "node:path";

import { LAUNCHERS, SCENE, github, repository, scenario, shows, visit } from "./harness.js";

scenario("the diff has git's renames, totals and mode changes, and the keyboard unfolds a file", async (page) => {
  repository.branch("moves", "launchers", (folder) => {
    const script = (/** @type {string} */ name) => join(folder, "benchmarks/single_node", name);
    renameSync(script("heron_fp8_h200.sh"), script("heron_fp8_h200_sglang.sh"));
    appendFileSync(script("heron_fp8_h200_sglang.sh"), "echo done\n");
    chmodSync(join(folder, "MODELS.md"), 0o755);
    repository.git("rm", "--quiet", "runners/launch_gb200-rack.sh");
  });
  await github.show({ ...SCENE, pulls: { 42: { head: "moves" } } });
  await visit(page, `${LAUNCHERS}/files`);

  const [files, added, removed] = repository.git("diff", "--shortstat", "launchers", "moves").match(/\d+/g) ?? [];
  const index = page.getByRole("navigation", { name: "Changed files" });
  assert.equal(await index.getByRole("heading").textContent(), `${files} changed files+${added}−${removed}`);
  assert.equal(await page.locator(".tabs [aria-current] .counter").innerText(), files);
  await shows(page.locator(".file"), /heron_fp8_h200_sglang\.shrenamed.*Was benchmarks\/single_node\/heron_fp8_h200\.sh/);
  await shows(page.locator(".file"), /MODELS\.mdmode changed.*now executable \(100755\)$/);

  const folded = page.locator(".file").filter({ has: page.locator("summary", { hasText: "launch_gb200-rack.sh" }) });
  assert.equal(await folded.locator(".line").count(), 0);
  await index.getByRole("button", { name: "launch_gb200-rack.sh" }).press("Enter");
  await folded.locator(".line.removed").first().waitFor();
  await folded.locator("summary:focus").waitFor();
});
