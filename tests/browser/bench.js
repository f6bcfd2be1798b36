// Measures the page as it is shipped. Run it with `cargo xtask bench page`.
import { join } from "node:path";

import { Repository, dist, gzippedSizes } from "../support/fixtures.js";
import { throughLine } from "../support/line.js";
import { launchBrowser, serveFolder, startGitHub } from "../support/servers.js";

/** @import { BrowserContext } from "playwright-core" */

const RUNS = 3;

const [directory, ...changes] = process.argv.slice(2);
const pulls = directory
  ? Object.fromEntries(changes.map((change) => change.split(":")).map(([number, base]) => [number, { base }]))
  : { 42: { base: "launchers", head: "launchers-example" }, 43: { base: "recipes", head: "recipes-example" } };
const github = await startGitHub(directory ?? new Repository().folder);
await github.show({ pulls });
const folder = join(dist("--api", await throughLine(github.url)), "site");
const site = await serveFolder(folder);
const address = await throughLine(site.url);
const browser = await launchBrowser();
const newProfile = () => browser.newContext({ ignoreHTTPSErrors: true });
/** The profile of a reviewer who opens one PR after another. */
const warm = await newProfile();

console.log("Bytes, gzipped:");
console.table(gzippedSizes(folder));
console.log(`Milliseconds, median of ${RUNS} loads, each in a new browser profile:`);
/** @type {Record<string, Record<string, number>>} */
const times = {};
for (const number of Object.keys(pulls)) times[`#${number}`] = await medians(number);
const all = Object.values(times);
console.table({ ...times, median: ranked(all, all.length >> 1), most: ranked(all, all.length - 1) });
await browser.close();
site.stop();
github.stop();

/** @param {string} number */
async function medians(number) {
  /** @type {Record<string, number>[]} */
  const runs = [];
  // This also has the line remember the stand-in's answers.
  const next = await load(warm, number);
  while (runs.length < RUNS) {
    const cold = await newProfile();
    runs.push(await load(cold, number));
    await cold.close();
  }
  return { ...ranked(runs, RUNS >> 1), "requests when warm": next.requests };
}

/**
 * For each figure, its value at this place in rising order.
 * @param {Record<string, number>[]} rows
 * @param {number} place
 */
function ranked(rows, place) {
  /** @param {string} name */
  const pick = (name) => rows.map((row) => row[name]).toSorted((a, b) => a - b)[place];
  return Object.fromEntries(Object.keys(rows[0]).map((name) => [name, Math.round(pick(name))]));
}

/**
 * @param {BrowserContext} profile
 * @param {string} number
 */
async function load(profile, number) {
  const page = await profile.newPage();
  await page.addInitScript(stopwatch);
  await page.goto(`${address}#/SemiAnalysisAI/InferenceX/pull/${number}`);
  const figures = await page.evaluate(() => Reflect.get(window, "figures"));
  await page.close();
  return figures;
}

/** Runs in the page: times each pass of the review, and the way from the link to the verdict. */
function stopwatch() {
  performance.setResourceTimingBufferSize(10_000);
  const counts = { passes: 0, "all passes": 0 };
  let asked = 0;
  window.Worker = class extends Worker {
    /** @param {[string, unknown[]]} message */
    postMessage(message) {
      asked = performance.now();
      const stop = () => {
        counts.passes += 1;
        counts["all passes"] += performance.now() - asked;
      };
      if (message[0].startsWith('{"check')) this.addEventListener("message", stop, { once: true, capture: true });
      super.postMessage(message);
    }
  };
  const traffic = () => {
    const requests = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType("resource"));
    // The longest chain of requests in which each starts after the last has ended. The page itself is the first.
    let [trips, end] = [1, 0];
    for (const request of requests.toSorted((a, b) => a.responseEnd - b.responseEnd)) {
      if (request.startTime >= end) [trips, end] = [trips + 1, request.responseEnd];
    }
    return { requests: requests.filter(({ name }) => !name.startsWith(location.origin)).length, "round trips": trips };
  };
  const figures = new Promise((done, fail) => {
    new MutationObserver(() => {
      const refusal = document.querySelector("[role=alert]");
      if (refusal) fail(new Error(refusal.textContent ?? ""));
      if (document.querySelector(".verdict")) done({ ...counts, ...traffic(), verdict: performance.now() });
    }).observe(document, { childList: true, subtree: true });
  });
  Object.assign(window, { figures });
}
