// A network that is slow, gone, or gives the wrong thing.
import assert from "node:assert/strict";

import { LAUNCHERS, SCENE, button, github, requestsToGitHub, scenario, settled, shows, site, visit } from "./harness.js";

/** Longer than any test waits. */
const FOR_EVER_MS = 600_000;

scenario("a request that hangs is announced, and can be cancelled or sent again", async (page) => {
  await github.show({ ...SCENE, faults: [{ path: "/pulls/42", delay_ms: FOR_EVER_MS, times: 2 }] });
  await page.goto(site.url + LAUNCHERS);
  await shows(page.getByRole("status"), "has had no answer");
  await button(page, "Cancel").click();
  await shows(page.getByRole("alert"), "You cancelled the request");
  await page.getByText("has had no answer").waitFor({ state: "detached" });

  await button(page, "Try again").click();
  await button(page, "Send it again").click();
  await shows(page.locator(".verdict"), "Blocked");
});

scenario("a lost network is told in a sentence, and Try again recovers", async (page, context) => {
  await visit(page, "#/paste");
  await context.setOffline(true);
  for (const address of ["#/example/recipes", LAUNCHERS]) {
    await visit(page, address);
    await shows(page.getByRole("alert"), /: this computer is offline/);
  }
  await context.setOffline(false);
  await button(page, "Try again").click();
  await shows(page.locator(".verdict"), "Blocked");
});

scenario("a script that does not load is told in a sentence", async (page) => {
  for (const file of ["page_bg.wasm", "page.js", "boot.js"]) {
    await page.route(`**/${file}`, (route) => route.abort());
    await page.goto(site.url);
    await page.getByText(file === "boot.js" ? "check your connection and reload" : "could not be loaded").waitFor();
    assert.doesNotMatch(await page.locator("body").innerText(), /Error/);
  }
});

scenario("a pause that GitHub asks for is shown and waited out", async (page) => {
  await page.clock.install();
  const limit = { path: "/pulls/42", status: 429, headers: { "retry-after": "60" }, times: 1 };
  await github.show({ ...SCENE, faults: [limit] });
  await page.goto(site.url + LAUNCHERS);
  await shows(page.getByRole("status"), /asked for a pause\. The page goes on in \d+ seconds/);
  assert.equal((await requestsToGitHub()).length, 1);
  await page.clock.fastForward(60_000);
  await shows(page.locator(".verdict"), "Blocked");
});

scenario("contents are checked against their ids, got past a 429, and then kept", async (page) => {
  const loginPage = ["/perf-changelog.yaml", "/git/blobs/"].map((path) => ({ path, status: 200, body: "<p>Sign in" }));
  await github.show({ ...SCENE, faults: loginPage });
  await visit(page, LAUNCHERS);
  await shows(page.getByRole("alert"), /perf-changelog\.yaml.*not the file that the commit lists/);

  await github.show({ ...SCENE, raw_limit: { reads: 0 } });
  await button(page, "Try again").click();
  await shows(page.locator(".verdict"), "Blocked");
  await settled(page);

  await github.show(SCENE);
  await page.reload();
  await shows(page.locator(".verdict"), "Blocked");
  const contents = /raw\/SemiAnalysisAI|git\/blobs/;
  assert.deepEqual((await requestsToGitHub()).filter(({ target }) => contents.test(target)), []);
});
