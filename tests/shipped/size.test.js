import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { dist, gzippedSizes } from "../support/fixtures.js";

const BUDGET = 900_000;

test("the whole site is at most 900 KB gzipped", () => {
  const sizes = gzippedSizes(join(dist(), "site"));
  assert.ok(sizes["page_bg.wasm"] > 0 && sizes.total <= BUDGET, JSON.stringify(sizes));
});
