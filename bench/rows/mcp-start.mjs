import assert from "node:assert/strict";

import { airstepMcp, lightpandaMcp, playwrightMcp, tabulate, using } from "../agents.mjs";
import { median, treeMegabytes } from "../measure.mjs";

export const about = "from starting an MCP server to its first snapshot";

/** @type {import("../main.mjs").Measure} */
export const measure = (bench, runs) =>
  tabulate(["Median, ms", "PSS, MB"], [playwrightMcp(bench), ...airstepMcp(bench), ...lightpandaMcp(bench)], async (tool) => {
    const rounds = [];
    for (let round = 0; round <= runs; round++) {
      const start = performance.now();
      const figures = await using(tool, async (agent) => {
        await agent.open(`${bench.site.url}/orders.html?rows=0&login`);
        assert.match(await agent.snapshot(), /Sign in/);
        return [performance.now() - start, treeMegabytes(agent.server.pid)];
      });
      if (round > 0) rounds.push(figures);
    }
    return [median(rounds.map(([time]) => time)), median(rounds.map(([, memory]) => memory))];
  });
