import { miss, race, see, tap, type } from "../journey.mjs";

export const about = "30 flows through Bootstrap's tabs, menu and modal, with their animations";

/** @type {import("../journey.mjs").Journey} */
const journey = {
  page: "/bootstrap.html",
  steps: (number) => [
    tap("Parcels"),
    see("Two parcels are waiting."),
    tap("Actions"),
    tap("Rename depot"),
    see({ css: "#name:focus" }),
    type(`North ${number}`),
    tap("Save"),
    see(`Depot North ${number}`),
    miss({ css: ".modal-backdrop" }),
    tap("Overview"),
    see("All routes are open."),
  ],
};

/** @param {import("../main.mjs").Bench} bench */
export const contenders = (bench) => race(bench, journey, bench.scaled(30), ["servo", "chromium"]);
