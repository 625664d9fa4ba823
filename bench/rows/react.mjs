import { miss, race, see, tap, type } from "../journey.mjs";

export const about = "30 flows on a React app with 200 rows, a filter and a form";

/** @type {import("../journey.mjs").Journey} */
const journey = {
  page: "/react.html",
  steps: (number) => [
    see("200 parcels"),
    tap({ css: "#filter" }),
    type("P-117"),
    see("1 parcels"),
    miss("P-118"),
    tap("Open"),
    see("State: shipped"),
    tap({ css: "#note" }),
    type(`Fragile ${number}`),
    tap("Save"),
    miss("State: shipped"),
    see(`Fragile ${number}`),
  ],
};

/** @param {import("../main.mjs").Bench} bench */
export const contenders = (bench) => race(bench, journey, bench.scaled(30));
