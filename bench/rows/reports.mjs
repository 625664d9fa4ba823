import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { oneTo, write } from "../tools.mjs";

export const about = "run 1,000 and 10,000 flows that need no browser, and write all three reports";

/** @type {import("../main.mjs").Row["contenders"]} */
export const contenders = ({ airstep, folder, scaled }) =>
  [1000, 10_000].map(scaled).map((count) => {
    const steps = "  - assertTrue: { equals: [a, a] }\n".repeat(14);
    for (const number of oneTo(count)) write(join(folder, `${count}/${number}.yaml`), `name: flow ${number}.\ndevice: none\ncommands:\n${steps}`);
    return {
      name: `${count} flows`,
      command: [airstep, "test", `${count}`, "--report", "json,junit,html", "--output", "out/"],
      check() {
        for (const kind of ["json", "xml", "html"]) assert(readFileSync(join(folder, `out/report.${kind}`), "utf8").includes(`flow ${count}.`));
      },
    };
  });
