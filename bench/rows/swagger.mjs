import { race, see, tap, type } from "../journey.mjs";

export const about = "30 flows that make a call through Swagger UI";

/** @type {import("../journey.mjs").Journey} */
const journey = {
  page: "/swagger.html",
  steps: (number) => [
    tap("Find a parcel"),
    tap("Try it out"),
    tap({ css: "input[placeholder=id]" }),
    type(`${number}`),
    tap("Execute"),
    see("Server response"),
    see('"shipped"'),
  ],
};

/** @param {import("../main.mjs").Bench} bench */
export const contenders = (bench) => race(bench, journey, bench.scaled(30), ["servo", "chromium"]);
