import assert from "node:assert/strict";

import { airstepMcp, playwrightMcp, tabulate, timed, using } from "../agents.mjs";

export const about = "a snapshot of a table; airstep reads all of it and answers with the first page";

/** @type {import("../main.mjs").Measure} */
export function measure(bench, runs) {
  const sizes = [200, 2000, 20000].map(bench.scaled);
  return tabulate(sizes.map((rows) => `${rows} rows, ms`), [playwrightMcp(bench), ...airstepMcp(bench)], async (tool) => {
    const times = [];
    for (const rows of sizes) {
      const time = using(tool, async (agent) => {
        await agent.open(`${bench.site.url}/orders.html?rows=${rows}`);
        return timed(runs, async () => assert.match(await agent.snapshot(), RegExp(`: ${rows} rows|A-${1000 + rows}`)));
      });
      times.push(await time);
    }
    return times;
  });
}
