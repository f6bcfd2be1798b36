import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { LAUNCHERS, button, clipboard, github, openTab, repository, scenario, shows, visit } from "./harness.js";

/**
 * A branch off the launcher fixture that edits one file.
 * @param {string} name
 * @param {string} path
 * @param {string} from
 * @param {string} to
 */
function branch(name, path, from, to) {
  repository.branch(name, "launchers", (folder) => {
    const file = join(folder, path);
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(from, to));
  });
}

scenario("the entry that a change lacks is there to copy", async (page) => {
  branch("bump", "configs/amd-master.yaml", "v0.19.0", "v0.20.0");
  await github.show({ main: "launchers", pulls: { 42: { head: "bump" } } });
  await visit(page, LAUNCHERS);
  await button(page, "Copy entry").click();
  await button(page, "Copied").waitFor();
  assert.match(await clipboard(page), /^- config-keys:\n {4}- heron-fp8-mi355x-vllm\n.*v0\.19\.0 to .*pull\/42\n$/s);
});

scenario("what only the merge with main breaks is shown as such", async (page) => {
  branch("move", "configs/nvidia-master.yaml", "runner: h200", "runner: cluster:b300-east");
  branch("relabel", "configs/runners.yaml", "cluster:b300-east:", "cluster:b300-west:");
  await github.show({ main: "relabel", pulls: { 42: { head: "move" } } });
  await visit(page, LAUNCHERS);
  await shows(page.getByRole("article"), /Once merged.*runner-label-unknown.*only in the merge/);
  await openTab(page, "What will run");
  await shows(page.getByRole("main"), "read from the merge");
});
