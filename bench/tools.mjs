import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/** @param {string} program */
export function onPath(program) {
  return (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, program)).find(existsSync);
}

/** @type {(path: string, content: string) => void} */
export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** @type {(count: number) => number[]} */
export const oneTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
