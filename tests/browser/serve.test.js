import assert from "node:assert/strict";
import { test } from "node:test";

import { setting } from "../support/fixtures.js";
import { launchBrowser, startServer } from "../support/servers.js";

test("cargo xtask serve shows a working page on loopback", async (t) => {
  const build = setting("SWEEPCHECK_PROFILE") === "Debug" ? ["--debug"] : [];
  const server = await startServer(setting("SWEEPCHECK_XTASK"), "serve", "--port", "0", ...build);
  t.after(server.stop);
  const browser = await launchBrowser();
  t.after(() => browser.close());
  assert.match(server.url, /^http:\/\/127\.0\.0\.1:\d+\/$/);

  const page = await browser.newPage();
  const origins = new Set();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  await page.goto(server.url);
  assert.match(await page.locator(".verdict").innerText({ timeout: 120_000 }), /^Blocked/);
  assert.deepEqual([...origins], [new URL(server.url).origin]);
});
