import assert from "node:assert/strict";

import { airstepMcp, tabulate, using } from "../agents.mjs";
import { treeMegabytes } from "../measure.mjs";
import { oneTo } from "../tools.mjs";

export const about = "500 open sessions on the light engine, each then clicked in";

/** @type {import("../main.mjs").Measure} */
export const measure = (bench) =>
  tabulate(["All, ms", "PSS, MB"], airstepMcp({ ...bench, engines: bench.engines.filter((name) => name === "light") }), (tool) =>
    using(tool, async ({ open, server }) => {
      const [sessions, start] = [oneTo(bench.scaled(500)).map((number) => `s${number}`), performance.now()];
      for (const id of sessions) assert((await open(`${bench.site.url}/orders.html?rows=20`)).includes(id));
      for (const sessionId of sessions) {
        assert.match(await server.call("browser_act", { sessionId, selector: "tr:first-child button:last-child" }), /Asked 1 times/);
      }
      return [performance.now() - start, treeMegabytes(server.pid)];
    }),
  );
