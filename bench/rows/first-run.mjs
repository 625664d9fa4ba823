import assert from "node:assert/strict";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

import { airstepOn, writeFlows } from "../journey.mjs";
import { todomvc } from "./todomvc.mjs";

/** @typedef {import("../measure.mjs").Contender} Contender */

export const about = "one TodoMVC flow on an empty cache, which needs a build with embedded engines";

/** @type {import("../main.mjs").Row["contenders"]} */
export function contenders(bench) {
  writeFlows(join(bench.folder, "flows"), bench.site.url, todomvc, 1);
  return bench.engines
    .filter((engine) => engine !== "chromium")
    .flatMap((engine) => {
      const reporting = airstepOn(bench, engine, todomvc, 1);
      /** @type {Contender} */
      const plain = {
        ...reporting,
        command: [bench.airstep, "test", "flows", "--engine", engine],
        check(stdout) {
          assert.match(stdout, RegExp(`^1 passed in .* on ${engine}$`, "m"));
          assert.equal(bench.site.hits.get(todomvc.page), 1, "pages loaded");
        },
      };
      const cache = join(bench.folder, "cache");
      /** @type {(warm: Contender, name: string) => Contender} */
      const cold = (warm, name) => ({
        name: `${warm.name}, ${name}`,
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
      });
      // The first report also waits for the SHA-256 of the whole file.
      return [plain, cold(plain, "empty cache"), cold(reporting, "empty cache, with a report")];
    });
}
