import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { dist, gzippedSizes } from "../support/fixtures.js";

/** A loose guard against an accident, such as a debug build or a large dependency. */
const LIMIT = 2_000_000;

test("the whole site is at most 2 MB gzipped", () => {
  const sizes = gzippedSizes(join(dist(), "site"));
  assert.ok(sizes["page_bg.wasm"] > 0 && sizes.total <= LIMIT, JSON.stringify(sizes));
});
