// The package as a user gets it: packed, then installed in an empty folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { GENERATIONS, ROOT, diffOf, dist, filesIn, folderOf, reportOfBinary, scratch } from "../support/fixtures.js";
import { launchBrowser, serveFolder } from "../support/servers.js";

const project = scratch();
/** @type {(program: string, ...args: string[]) => string} */
const run = (program, ...args) => execFileSync(program, args, { cwd: project, encoding: "utf8" }).trim();
writeFileSync(join(project, "package.json"), '{ "type": "module" }');
run("npm", "install", "--offline", `./${run("npm", "pack", "--silent", join(dist(), "package"))}`);
writeFileSync(join(project, "use.js"), 'export * from "sweepcheck";');

/** @type {typeof import("../../crates/wasm/js/types.js")} */
const { review, resolve, rules, signOff, verify } = await import(pathToFileURL(join(project, "use.js")).href);

const OPTIONS = { pr_number: 42, date: "2026-08-22" };
const files = filesIn(folderOf("launchers"));
/** @param {import("../support/fixtures.js").Generation} generation */
const example = (generation) => ({ diff: diffOf(generation), base: { files: filesIn(folderOf(generation)) } });

const OUTSIDE_RULES = ["engine-flag-unknown", "recipe-field-unknown", "cookbook-differs", "image-missing"];

/**
 * The binary and the package each have their own words for why other repositories were not read.
 * @param {{ not_checked: { rule?: string | null, why: string }[] }} report
 */
function withoutOutsideReasons(report) {
  const notChecked = report.not_checked.map((gap) => (OUTSIDE_RULES.includes(gap.rule ?? "") ? { ...gap, why: "" } : gap));
  return { ...report, not_checked: notChecked };
}

for (const generation of GENERATIONS) {
  test(`review gives the binary's report on ${generation}`, async () => {
    const expected = reportOfBinary(folderOf(generation), diffOf(generation), "--pr-number", "42", "--date", OPTIONS.date);
    const change = example(generation);
    const report = await review({ ...change, base: { ...change.base, name: expected.subject.base } }, OPTIONS);
    assert.ok(report.findings.length > 0);
    assert.deepEqual(withoutOutsideReasons(report), withoutOutsideReasons(expected));
  });
}

test("two revisions are compared by their contents", async () => {
  const { "benchmarks/single_node/heron_fp8_mi355x.sh": _, ...rest } = files;
  const report = await review({ base: { files }, head: { files: rest }, tip: undefined });
  assert.deepEqual(report.files, [{ path: "benchmarks/single_node/heron_fp8_mi355x.sh", status: "removed" }]);
  assert.ok(report.findings.some((finding) => finding.rule === "target-missing"));
});

test("resolve reads only the files that it needs", async () => {
  /** @type {string[]} */
  const read = [];
  const lazy = Object.entries(files).map(([id, text]) => {
    const load = async () => {
      read.push(id);
      return Buffer.from(text);
    };
    return [id, { id, read: load }];
  });
  const { resolutions } = await resolve({ files: Object.fromEntries(lazy) }, ["heron-fp8-h200-sglang-mtp"]);
  assert.deepEqual(resolutions.map(({ target }) => target), ["benchmarks/single_node/heron_fp8_h200_mtp.sh"]);
  assert.ok(read.includes("runners/launch_h200-lab.sh") && !read.includes("runners/launch_gb200-rack.sh"));
});

test("a sign-off is drafted and verified from a report that has been stored as JSON", async () => {
  const report = JSON.parse(JSON.stringify(await review(example("recipes"), OPTIONS)));
  /** @param {boolean} ticked */
  const objections = async (ticked) => {
    const text = await signOff(report, { reviewer: "owner-c", confirmations: { "code-quality": ticked } });
    assert.match(text, /Signed: `owner-c`/);
    return (await verify(report, text)).filter((problem) => problem.item === "code-quality").length;
  };
  assert.deepEqual([await objections(false), await objections(true)], [1, 0]);
});

test("the files of a diff that do not fit the base are listed as not checked", async () => {
  const report = await review({ diff: diffOf("recipes"), base: { files } });
  assert.ok(report.not_checked.some((gap) => gap.why.includes("does not fit")));
});

test("bad input rejects with its cause, and later calls still work", async () => {
  await assert.rejects(review({ diff: "no diff" }), /cannot read the diff/);
  await assert.rejects(resolve({ files: { "README.md": "" } }), /not an InferenceX repository/);
  // @ts-expect-error A misspelt option.
  await assert.rejects(review(example("launchers"), { prNumber: 1 }), /unknown field `prNumber`/);
  // @ts-expect-error A file that is a number.
  await assert.rejects(resolve({ files: { a: 1 } }), /a must be text/);
  assert.ok((await rules()).some((rule) => rule.id === "target-missing"));
});

/**
 * What TypeScript finds wrong with a program that uses the package.
 * @param {string} source
 */
function typeErrors(source) {
  writeFileSync(join(project, "typed.ts"), source);
  const tsc = join(ROOT, "tests/node_modules/typescript/bin/tsc");
  return run("node", tsc, "--strict", "--noEmit", "--module", "nodenext", "--lib", "es2022", "typed.ts");
}

test("the types describe every field of real reports, and no other", async () => {
  const reports = await Promise.all(GENERATIONS.map((generation) => review(example(generation), OPTIONS)));
  const source = `import type { Report } from "sweepcheck";\nexport const reports: Report[] = ${JSON.stringify(reports, null, 1)};`;
  assert.equal(typeErrors(source), "");
});

test("every type of the first release is still exported", () => {
  const source = `export type {
    Answers, Change, Contents, Difference, Evidence, File, Finding, Item, Job, Key, LazyFile, NotChecked, Options, Place,
    Point, Problem, Report, Resolution, Resolved, Revision, Rule, Setting, Settings, Severity, Signoff, Subject, Trace,
  } from "sweepcheck";`;
  assert.equal(typeErrors(source), "");
});

test("it runs in a browser with no bundler", async (t) => {
  writeFileSync(join(project, "index.html"), "<!doctype html><title>Test</title>");
  const site = await serveFolder(project);
  t.after(site.stop);
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.url);
  const report = await page.evaluate(
    async ({ url, change }) => (await import(url)).review(change),
    { url: `${site.url}node_modules/sweepcheck/index.js`, change: example("launchers") },
  );
  assert.deepEqual(report, await review(example("launchers")));
});
