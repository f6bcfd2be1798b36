// Starts the stand-in, the site and a browser once for a file, and gives each test a clean profile.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { Repository, dist } from "../support/fixtures.js";
import { launchBrowser, serveFolder, startGitHub } from "../support/servers.js";

/** @import { BrowserContext, Locator, Page } from "playwright-core" */

/** Generous, since the page under test may not be optimised. Nothing here measures speed. */
const PATIENCE_MS = 120_000;

export const repository = new Repository();
export const github = await startGitHub(repository.folder);
export const site = await serveFolder(join(dist("--api", github.url), "site"));
const browser = await launchBrowser();

after(async () => {
  await browser.close();
  github.stop();
  site.stop();
});

export const PULLS = "#/SemiAnalysisAI/InferenceX/pulls";
export const LAUNCHERS = "#/SemiAnalysisAI/InferenceX/pull/42";
export const RECIPES = "#/SemiAnalysisAI/InferenceX/pull/43";
export const SCENE = {
  main: "launchers",
  pulls: {
    42: { head: "launchers-example", title: "Add Heron FP4 on H200", labels: ["full-sweep-enabled"] },
    43: { head: "recipes-example", base: "recipes", title: "Retune Atlas 调整参数", body: "One line." },
  },
};

/**
 * A test that also fails on an uncaught error, a breach of the security policy, or a request to
 * any origin but the site's and the stand-in's.
 * @param {string} name
 * @param {(page: Page, context: BrowserContext) => Promise<void>} body
 */
export function scenario(name, body) {
  test(name, async () => {
    await github.show(SCENE);
    const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], timezoneId: "Asia/Shanghai" });
    context.setDefaultTimeout(PATIENCE_MS);
    const allowed = [site.url, github.url].map((url) => new URL(url).origin);
    /** @type {string[]} */
    const faults = [];
    context.on("request", (request) => allowed.includes(new URL(request.url()).origin) || faults.push(request.url()));
    context.on("weberror", (thrown) => faults.push(String(thrown.error())));
    context.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
    try {
      await body(await context.newPage(), context);
    } finally {
      await context.close();
    }
    assert.deepEqual(faults, []);
  });
}

/**
 * Goes to an address and waits until nothing there is loading.
 * @param {Page} page
 * @param {string} fragment
 */
export async function visit(page, fragment) {
  await page.goto(site.url + fragment);
  await settled(page);
}

/** @param {Page} page */
export async function settled(page) {
  await page.getByRole("banner").waitFor();
  // A change of address is rendered by the next frame.
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await page.locator(".working").first().waitFor({ state: "detached" });
}

/**
 * Waits for the text, and says what was there instead if it does not come.
 * @param {Locator} locator
 * @param {string | RegExp} text
 */
export async function shows(locator, text) {
  try {
    await locator.filter({ hasText: text }).first().waitFor();
  } catch {
    assert.fail(`expected ${text} in ${JSON.stringify(await locator.allInnerTexts())}`);
  }
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function openTab(page, name) {
  await page.getByRole("navigation", { name: "Review" }).getByRole("link", { name }).click();
  await settled(page);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/**
 * Fills in the settings, which must be open.
 * @param {Page} page
 * @param {{ remember: boolean }} choice
 */
export async function giveToken(page, { remember }) {
  await page.getByLabel("Token", { exact: true }).fill("test-token");
  await page.getByLabel("Keep the token").setChecked(remember);
  await button(page, "Save").click();
  await settled(page);
}

/**
 * @param {Page} page
 * @param {string} text
 */
export async function typeInBar(page, text) {
  await page.getByLabel("Go to a pull request").fill(text);
  await page.keyboard.press("Enter");
  await settled(page);
}

/** @param {Page} page */
export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

/** @returns {Promise<{ target: string, token: string | null, api: boolean }[]>} */
export async function requestsToGitHub() {
  return (await fetch(`${github.url}/_standin/requests`)).json();
}

/** The requests since the last scene that count against the quota. */
export const apiRequests = async () => (await requestsToGitHub()).filter((request) => request.api);
