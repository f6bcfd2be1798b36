// Node's entry point: its fetch does not read files, so the module is loaded from disk.
import { readFileSync } from "node:fs";

import { initSync } from "./core.js";

initSync({ module: readFileSync(new URL("core_bg.wasm", import.meta.url)) });

export * from "./index.js";
