// Times whole processes, and weighs their process trees.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";

/**
 * @typedef {object} Contender
 * @property {string} name
 * @property {string[]} command
 * @property {Record<string, string>} [env] Added to this process's.
 * @property {() => void} [reset] Runs before each run, untimed.
 * @property {(stdout: string) => void} check Throws unless the run did all its work.
 */

/** @typedef {{ name: string, seconds: number[], median: number, peakMegabytes: number, failure?: string }} Outcome */

const SAMPLE_MS = 20;

/**
 * Contenders take turns, so that a slow spell of the machine falls on all alike.
 * Reading a tree's memory takes time from it, so only the untimed first round does that.
 * @param {Contender[]} contenders
 * @param {string} folder
 * @param {number} runs
 */
export async function compare(contenders, folder, runs) {
  /** @type {Outcome[]} */
  const outcomes = contenders.map(({ name }) => ({ name, seconds: [], median: 0, peakMegabytes: 0 }));
  for (let round = 0; round <= runs; round++) {
    for (const [index, outcome] of outcomes.entries()) {
      if (outcome.failure) continue;
      try {
        const { seconds, peakMegabytes } = await run(contenders[index], folder, round === 0);
        if (round === 0) outcome.peakMegabytes = peakMegabytes;
        else outcome.seconds.push(seconds);
      } catch (error) {
        outcome.failure = String(error);
      }
    }
  }
  return outcomes.map((outcome) => ({ ...outcome, median: outcome.failure ? 0 : median(outcome.seconds) }));
}

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @type {(contender: Contender, folder: string, weigh: boolean) => Promise<{ seconds: number, peakMegabytes: number }>} */
async function run({ command: [program, ...args], env, reset, check }, folder, weigh) {
  reset?.();
  const start = performance.now();
  const child = spawn(program, args, { cwd: folder, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  let [stdout, stderr, peakMegabytes] = ["", "", 0];
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const sample = () => (peakMegabytes = Math.max(peakMegabytes, treeMegabytes(`${child.pid}`)));
  const sampler = weigh ? setInterval(sample, SAMPLE_MS) : undefined;
  const [code] = await once(child, "close").finally(() => clearInterval(sampler));
  const seconds = (performance.now() - start) / 1000;
  if (code !== 0) throw new Error(`exit ${code}\n${(stdout + stderr).slice(-3000)}`);
  check(stdout);
  return { seconds, peakMegabytes };
}

/** @type {(pid: string, file: string) => string} */
function procFile(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // It has ended.
  }
}

/**
 * The proportional set size of a process and its descendants, in which shared pages count once.
 * @param {string} root
 */
export function treeMegabytes(root) {
  const parents = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => [pid, procFile(pid, "stat").match(/.*\) \S (\d+)/s)?.[1]]);
  const tree = [root];
  for (const member of tree) tree.push(...parents.flatMap(([pid, parent]) => (pid && parent === member ? pid : [])));
  const kilobytes = tree.map((pid) => Number(procFile(pid, "smaps_rollup").match(/^Pss: +(\d+)/m)?.[1] ?? 0));
  return (kilobytes.reduce((sum, size) => sum + size) * 1024) / 1e6;
}
