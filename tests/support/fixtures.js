// The fixture repositories and the page's example diffs, as folders, objects and git history.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

/** @typedef {"launchers" | "recipes"} Generation */
/** @type {Generation[]} */
export const GENERATIONS = ["launchers", "recipes"];
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** @param {string} name A variable that `cargo xtask` sets. */
export function setting(name) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run this through \`cargo xtask test\``);
  return value;
}

/** @param {string} name */
export const program = (name) => join(setting("SWEEPCHECK_PROGRAMS"), name);

/** @param {Generation} generation */
export const folderOf = (generation) => join(ROOT, "tests/fixtures", generation);

/** @param {Generation} generation */
export const diffOf = (generation) => readFileSync(join(ROOT, "web/examples", `${generation}.diff`), "utf8");

/** A folder that is removed when the process ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "sweepcheck-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** @param {string} folder */
function pathsIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

/** @param {string} folder */
export function filesIn(folder) {
  return Object.fromEntries(pathsIn(folder).map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

/**
 * Writes the site and the package, and gives the folder that holds both.
 * @param {string[]} options
 */
export function dist(...options) {
  const out = scratch();
  if (setting("SWEEPCHECK_PROFILE") === "Debug") options.push("--debug");
  execFileSync(setting("SWEEPCHECK_XTASK"), ["dist", "--out", out, ...options], { stdio: "pipe", encoding: "utf8" });
  return out;
}

/**
 * The size in bytes of each file, gzipped at the default level, and their `total`.
 * @param {string} folder
 * @returns {Record<string, number>}
 */
export function gzippedSizes(folder) {
  const sizes = pathsIn(folder).map((path) => ({ path, size: gzipSync(readFileSync(join(folder, path))).length }));
  const total = sizes.reduce((sum, { size }) => sum + size, 0);
  return { ...Object.fromEntries(sizes.map(({ path, size }) => [path, size])), total };
}

/**
 * The binary's report on a diff over a folder, which the page and the package must match.
 * @param {string} folder
 * @param {string} diff
 * @param {string[]} options
 * @returns {import("../../crates/wasm/js/types.js").Report}
 */
export function reportOfBinary(folder, diff, ...options) {
  // A copy, since inside this repository the binary would find its git directory.
  const copy = scratch();
  cpSync(folder, copy, { recursive: true });
  const args = ["check", "--repo", copy, "--diff", "-", "--format", "json", ...options];
  const { stdout, stderr } = spawnSync(program("sweepcheck"), args, { input: diff, encoding: "utf8" });
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** A git repository with each fixture on a branch of its name, and its example on `<name>-example`. */
export class Repository {
  folder = scratch();

  constructor() {
    this.git("init", "--quiet");
    for (const generation of GENERATIONS) {
      this.git("switch", "--quiet", "--orphan", generation);
      cpSync(folderOf(generation), this.folder, { recursive: true });
      this.#commit();
      this.branch(`${generation}-example`, generation, () => {
        execFileSync("git", ["apply"], { cwd: this.folder, input: diffOf(generation) });
      });
    }
  }

  /**
   * @param {string} name
   * @param {string} start
   * @param {(folder: string) => void} edit
   */
  branch(name, start, edit) {
    this.git("switch", "--quiet", "--create", name, start);
    edit(this.folder);
    this.#commit();
  }

  /** @param {string[]} args */
  git(...args) {
    const identity = ["-c", "user.name=owner-a", "-c", "user.email=owner-a@example.org"];
    const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null" };
    return execFileSync("git", [...identity, ...args], { cwd: this.folder, env, encoding: "utf8" }).trim();
  }

  #commit() {
    this.git("add", "--all");
    this.git("commit", "--quiet", "--message", "Change");
  }
}
