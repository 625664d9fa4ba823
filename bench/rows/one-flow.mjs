import { race } from "../journey.mjs";
import { todomvc } from "./todomvc.mjs";

export const about = "one TodoMVC flow, whole process, warm cache";

/** @param {import("../main.mjs").Bench} bench */
export const contenders = (bench) => race(bench, todomvc, 1);
