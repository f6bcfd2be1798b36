// The loopback servers and the browser that tests use. Nothing here can reach another host.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

import { program, setting } from "./fixtures.js";

/** Sites are served below this, as GitHub Pages serves a project's. */
const SUB_PATH = "/some/sub-path/";
/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export function launchBrowser() {
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath: setting("CHROMIUM"), args });
}

/**
 * Starts a program whose first line of output ends in the address that it serves.
 * @param {string} path
 * @param {string[]} args
 */
export async function startServer(path, ...args) {
  const child = spawn(path, args, { stdio: ["ignore", "pipe", "inherit"] });
  const stop = () => void child.kill();
  process.once("exit", stop);
  for await (const line of createInterface(child.stdout)) return { url: line.slice(line.indexOf("http")), stop };
  throw new Error(`${path} ended without serving anything`);
}

/**
 * The stand-in for GitHub, over a git directory. crates/standin/src/scene.rs describes a scene.
 * @param {string} repository
 */
export async function startGitHub(repository) {
  const server = await startServer(program("standin"), repository);
  return {
    ...server,
    /** @param {object} scene */
    async show(scene) {
      const response = await fetch(`${server.url}/_standin/scene`, { method: "PUT", body: JSON.stringify(scene) });
      if (!response.ok) throw new Error(await response.text());
    },
  };
}

/** @param {string} folder */
export async function serveFolder(folder) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "", "http://127.0.0.1").pathname;
    const name = path.slice(SUB_PATH.length) || "index.html";
    const body = path.startsWith(SUB_PATH) && (await readFile(join(folder, name)).catch(() => null));
    response.writeHead(body ? 200 : 404, { "content-type": MEDIA_TYPES[extname(name)] ?? "text/plain" });
    response.end(body || "not found");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}${SUB_PATH}`, stop: () => void server.close() };
}
