import assert from "node:assert/strict";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

import { airstepOn, writeFlows } from "../journey.mjs";
import { todomvc } from "./todomvc.mjs";

export const about = "one TodoMVC flow on an empty cache, which needs a build with embedded engines";

/** @type {import("../main.mjs").Row["contenders"]} */
export function contenders(bench) {
  writeFlows(join(bench.folder, "flows"), bench.site.url, todomvc, 1);
  return bench.engines
    .filter((engine) => engine !== "chromium")
    .flatMap((engine) => {
      const warm = airstepOn(bench, engine, todomvc, 1);
      const cache = join(bench.folder, "cache");
      /** @type {import("../measure.mjs").Contender} */
      const cold = {
        name: `${warm.name}, empty cache`,
        command: warm.command,
        env: { RUNNER_CACHE_DIR: cache, RUNNER_OFFLINE: "1" },
        reset() {
          warm.reset?.();
          rmSync(cache, { recursive: true, force: true });
        },
        check(stdout) {
          warm.check(stdout);
          assert.ok(existsSync(cache) && readdirSync(cache).length > 0, "it unpacked nothing");
        },
      };
      return [warm, cold];
    });
}
