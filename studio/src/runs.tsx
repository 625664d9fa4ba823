// Past runs and their reports.
import { computed, signal, useSignal } from "@preact/signals";
import { ChevronDown, ChevronRight, Download, History, Sparkles } from "lucide-preact";
import type { ComponentChild } from "preact";
import { useEffect } from "preact/hooks";

import { propose } from "./chat/composer";
import type { FlowReport, Problem, StepResult, StepStatus, Summary, Tally } from "./protocol";
import { call } from "./server";
import { run, shownRun } from "./state";
import { StepRow } from "./steps";
import { Button, Empty, Note, StatusMark, duration, useLoaded, when, withCode } from "./ui";

/** Other programs store runs too, such as `airstep test --grid`. */
const RECHECK_MS = 3000;
const PAGE = 100;

const runs = signal<Summary[] | null>(null);
const shown = computed(() => runs.value?.find(({ id }) => id === shownRun.value) ?? runs.value?.[0]);
const lastStored = computed(() => run.value?.stored);

const verdictOf = ({ failed, errors, undecided, skipped }: Tally): StepStatus => (failed ? "failed" : errors ? "error" : undecided ? "undecided" : skipped ? "skipped" : "passed");
const whereOf = ({ id, devices }: Summary) => [...devices, ...(id.endsWith("-grid") ? ["grid"] : [])];

export function RunList() {
  return (
    <>
      <div class="bar"><h2>Past runs</h2></div>
      <div class="scroll list">
        {runs.value?.map((one) => (
          <button type="button" key={one.id} aria-current={one.id === shown.value?.id} onClick={() => (shownRun.value = one.id)}>
            <StatusMark status={verdictOf(one.tally)} />
            <span class="lines">
              <span class="ellipsis">{one.title}</span>
              <span class="faint ellipsis">{[when(one.startedAt), ...whereOf(one)].join(" · ")}</span>
            </span>
          </button>
        ))}
      </div>
    </>
  );
}

function Picture({ path }: { path: string }) {
  const { value, problem } = useLoaded(() => call("picture", { path }));
  return value ? <img src={value} alt="The screen when the step failed" /> : <p class="faint">{problem}</p>;
}

function Evidence({ message, expected, actual, candidates, screenshot, snapshot, console, requests }: Problem) {
  const facts = [expected && `Expected: ${expected}`, actual && `Actual: ${actual}`, ...candidates.map((one) => `Nearest: ${one}`)].filter(Boolean);
  const logs = Object.entries({ Console: console.join("\n"), Requests: requests.join("\n"), Snapshot: snapshot });
  return (
    <div class="evidence">
      <p class="cause">{withCode(message)}</p>
      {facts.length > 0 && <pre>{facts.join("\n")}</pre>}
      {screenshot && <Picture path={screenshot} />}
      {logs.map(([name, text]) => text && <details key={name}><summary>{name}</summary><pre>{text}</pre></details>)}
    </div>
  );
}

const stepRows = (steps: StepResult[], depth = 0): ComponentChild[] =>
  steps.map((step, index) => [
    <StepRow key={index} {...step} {...step.location} depth={depth}>{step.problem && <Evidence {...step.problem} />}</StepRow>,
    stepRows(step.steps ?? [], depth + 1),
  ]);

function Flow({ flow, startsOpen }: { flow: FlowReport; startsOpen: boolean }) {
  const isOpen = useSignal(startsOpen);
  const Chevron = isOpen.value ? ChevronDown : ChevronRight;
  return (
    <article class="card">
      <header>
        <button type="button" aria-expanded={isOpen.value} onClick={() => (isOpen.value = !isOpen.value)}>
          <Chevron size={15} />
          <StatusMark status={flow.status} />
          <strong class="ellipsis">{flow.name}</strong>
          <span class="faint ellipsis">{[flow.path, flow.runner].filter(Boolean).join(" · ")}</span>
          <span class="spacer" />
          <span class="faint">{duration(flow.durationMs)}</span>
        </button>
        {!flow.passed && <Button icon={Sparkles} label="Ask the agent to mend it" onClick={() => propose(`${flow.path} failed in run ${shown.value?.id}. Find out why, and mend it.`)} />}
      </header>
      {isOpen.value && (
        <div class="content">
          {flow.domOnly && <Note>The light engine judged this by the DOM and simple CSS alone.</Note>}
          {flow.problem && <Evidence {...flow.problem} />}
          <ol>{stepRows(flow.steps)}</ol>
        </div>
      )}
    </article>
  );
}

async function download(id: string) {
  const href = URL.createObjectURL(new Blob([await call("htmlReport", { id })], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: `report-${id}.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function Report(summary: Summary) {
  const { id, title, tally, startedAt, durationMs } = summary;
  const [{ value, problem }, limit] = [useLoaded(() => call("report", { id })), useSignal(PAGE)];
  const flows = value?.flows.toSorted((left, right) => Number(left.passed) - Number(right.passed)) ?? [];
  const counts = [["passed", "good"], ["failed", "bad"], ["errors", "bad"], ["undecided", "warn"], ["skipped", ""]] as const;
  return (
    <div class="page">
      <header>
        <div class="lines">
          <h2 class="ellipsis">{title}</h2>
          <span class="muted">{[when(startedAt), duration(durationMs), ...whereOf(summary)].join(" · ")}</span>
        </div>
        {counts.map(([name, tone]) => tally[name] > 0 && <span key={name} class={`badge ${tone}`}>{tally[name]} {name === "errors" && tally.errors === 1 ? "error" : name}</span>)}
        <Button icon={Download} hint="Save it as one HTML file" onClick={() => download(id)}>HTML report</Button>
      </header>
      {problem && <Note tone="bad">{problem}</Note>}
      {flows.slice(0, limit.value).map((flow, index) => <Flow key={index} flow={flow} startsOpen={flows.length === 1 || (!flow.passed && index < 3)} />)}
      {flows.length > limit.value && <Button onClick={() => (limit.value += PAGE)}>Show more</Button>}
    </div>
  );
}

export function RunReport() {
  useEffect(() => {
    const load = () => call("runs", {}).then((all) => (runs.value = all), () => {});
    const timer = setInterval(load, RECHECK_MS);
    void load();
    return () => clearInterval(timer);
  }, [lastStored.value]);
  return (
    <section class="report scroll" aria-label="Report">
      {shown.value && <Report key={shown.value.id} {...shown.value} />}
      {runs.value?.length === 0 && (
        <Empty icon={History} title="No past runs">
          <p>Each run is kept here, with its steps and the evidence of any failure.</p>
        </Empty>
      )}
    </section>
  );
}
