import assert from "node:assert/strict";

import { agentBrowser, airstepMcp, playwrightMcp, refOf, tabulate, timed, using } from "../agents.mjs";

export const about = "a click by ref, until its answer; airstep's is a settled receipt";

/** @type {import("../main.mjs").Measure} */
export const measure = (bench, runs) =>
  tabulate(["Median, ms"], [agentBrowser(bench), playwrightMcp(bench), ...airstepMcp(bench)], (tool) =>
    using(tool, async (agent) => {
      await agent.open(`${bench.site.url}/orders.html?rows=${bench.scaled(20)}`);
      const button = refOf(await agent.snapshot(), "Delete");
      const time = await timed(runs * 3, () => agent.click(button));
      assert.match(await agent.note(), RegExp(`Asked ${runs * 3 + 1} times`));
      return [time];
    }),
  );
