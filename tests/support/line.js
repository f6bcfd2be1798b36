// A slow line for the benchmark: HTTP/2 and gzip, as GitHub serves them, in front of loopback servers.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createSecureServer } from "node:http2";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const ROUND_TRIP_MS = 50;
const BYTES_PER_MS = 20_000_000 / 8 / 1000;
const HOP_HEADERS = ["connection", "content-length", "keep-alive", "transfer-encoding"];

const certificate = execFileSync(
  "openssl",
  ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "-", "-subj", "/CN=127.0.0.1"],
  { stdio: "pipe" },
);

/** When the line has sent all that is queued on it. */
let freeAt = 0;

/**
 * Serves a loopback server through the line. It is asked for each address once, so that its own
 * work is not measured.
 * @param {string} url
 */
export async function throughLine(url) {
  /** @type {Map<string, ReturnType<typeof answer>>} */
  const answers = new Map();
  const server = createSecureServer({ key: certificate, cert: certificate }, async (request, response) => {
    const asked = answers.get(request.url) ?? answer(new URL(request.url, url), request.headers.accept ?? "*/*");
    answers.set(request.url, asked);
    const { status, headers, body } = await asked;
    freeAt = Math.max(freeAt, performance.now() + ROUND_TRIP_MS) + body.length / BYTES_PER_MS;
    await sleep(freeAt - performance.now());
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return url.replace(new URL(url).origin, `https://127.0.0.1:${port}`);
}

/**
 * @param {URL} url
 * @param {string} accept
 */
async function answer(url, accept) {
  const response = await fetch(url, { headers: { accept } });
  const kept = [...response.headers].filter(([name]) => !HOP_HEADERS.includes(name));
  const headers = { "cache-control": "max-age=600", ...Object.fromEntries(kept), "content-encoding": "gzip" };
  return { status: response.status, headers, body: gzipSync(await response.arrayBuffer()) };
}
