import assert from "node:assert/strict";
import { join } from "node:path";

import { writeFlows } from "../journey.mjs";
import { todomvc } from "./todomvc.mjs";

export const about = "validate 1,000 and 10,000 flows of 14 steps";

/** @type {import("../main.mjs").Row["contenders"]} */
export const contenders = ({ airstep, folder, site, scaled }) =>
  [1000, 10_000].map(scaled).map((count) => {
    writeFlows(join(folder, `${count}`), site.url, todomvc, count);
    return {
      name: `${count} flows`,
      command: [airstep, "validate", `${count}`],
      check: (stdout) => assert.match(stdout, new RegExp(`^${count} flows? valid`)),
    };
  });
