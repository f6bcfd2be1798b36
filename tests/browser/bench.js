// Measures the page as it is shipped. Run it with `cargo xtask bench page`.
import { join } from "node:path";

import { Repository, dist, gzippedSizes } from "../support/fixtures.js";
import { launchBrowser, serveFolder, startGitHub } from "../support/servers.js";

const RUNS = 5;

const [directory, ...changes] = process.argv.slice(2);
const pulls = directory
  ? Object.fromEntries(changes.map((change) => change.split(":")).map(([number, base]) => [number, { base }]))
  : { 42: { base: "launchers", head: "launchers-example" }, 43: { base: "recipes", head: "recipes-example" } };
const github = await startGitHub(directory ?? new Repository().folder);
await github.show({ pulls });
const folder = join(dist("--api", github.url), "site");
const site = await serveFolder(folder);
const browser = await launchBrowser();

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
  while (runs.length < RUNS) runs.push(await load(number));
  return ranked(runs, RUNS >> 1);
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

/** @param {string} number */
async function load(number) {
  const page = await browser.newPage();
  await page.addInitScript(stopwatch);
  await page.goto(`${site.url}#/SemiAnalysisAI/InferenceX/pull/${number}`);
  const figures = await page.evaluate(() => Reflect.get(window, "figures"));
  await page.close();
  return figures;
}

/** Runs in the page: times each pass of the review, and the verdict from the last file's arrival. */
function stopwatch() {
  const counts = { files: 0, passes: 0, "all passes": 0 };
  let asked = 0;
  window.Worker = class extends Worker {
    /** @param {[string, unknown[]]} message */
    postMessage(message) {
      asked = performance.now();
      counts.files += message[1].length;
      const stop = () => {
        counts.passes += 1;
        counts["all passes"] += performance.now() - asked;
      };
      if (message[0].startsWith('{"check"')) this.addEventListener("message", stop, { once: true, capture: true });
      super.postMessage(message);
    }
  };
  const figures = new Promise((done, fail) => {
    new MutationObserver(() => {
      const refusal = document.querySelector("[role=alert]");
      if (refusal) fail(new Error(refusal.textContent ?? ""));
      if (document.querySelector(".verdict")) done({ ...counts, "last file to verdict": performance.now() - asked });
    }).observe(document, { childList: true, subtree: true });
  });
  Object.assign(window, { figures });
}
