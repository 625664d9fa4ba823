import { miss, press, race, see, tap, type } from "../journey.mjs";

export const about = "100 flows of 14 steps on TodoMVC";

/** @type {import("../journey.mjs").Journey} */
export const todomvc = {
  page: "/todomvc/index.html",
  steps: (number) => [
    tap({ css: "#new-todo" }),
    type(`Buy milk ${number}`),
    press("Enter"),
    type("Walk the dog"),
    press("Enter"),
    see(`Buy milk ${number}`),
    tap({ css: "#todo-list li:first-child .toggle" }),
    see({ css: "li.completed" }),
    tap("Active"),
    miss(`Buy milk ${number}`),
    see("Walk the dog"),
    tap("Completed"),
    see(`Buy milk ${number}`),
  ],
};

/** @param {import("../main.mjs").Bench} bench */
export const contenders = (bench) => race(bench, todomvc, bench.scaled(100));
