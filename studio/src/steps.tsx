// The steps of the run that is under way, or of the last one.
import { ArrowUpRight, Footprints } from "lucide-preact";
import type { ComponentChildren } from "preact";

import { openFile } from "./editor/buffers";
import type { Line } from "./protocol";
import { call } from "./server";
import { isRunning, run, sentence, shownRun, view } from "./state";
import { Button, Empty, Note, StatusMark, counted, duration, useLoaded, useStickToEnd, withCode } from "./ui";

const MAX_OUTCOMES = 200;

export function StepRow({ title, depth, status, durationMs, path, line, children }: Omit<Line, "problem"> & { children?: ComponentChildren }) {
  return (
    <li class={`step ${status}`} style={{ paddingLeft: `${depth * 14}px` }}>
      <button type="button" title={title} onClick={() => line && openFile(path, line)}>
        <StatusMark status={status} />
        <span class="ellipsis">{title}</span>
        {status && status !== "skipped" && <span class="faint">{duration(durationMs)}</span>}
      </button>
      {children}
    </li>
  );
}

/** The flows of a run of many. Those that did not pass come last, where the list is scrolled to. */
function Outcomes({ id }: { id: string }) {
  const flows = useLoaded(() => call("report", { id })).value?.flows.toSorted((left, right) => Number(right.passed) - Number(left.passed));
  return <ol>{flows?.slice(-MAX_OUTCOMES).map((flow, index) => <StepRow key={index} {...flow} title={flow.name} depth={0} line={1} />)}</ol>;
}

export function Steps() {
  const [progress, scrolling] = [run.value, useStickToEnd<HTMLDivElement>(isRunning.value)];
  if (!progress || !(progress.name || progress.problem || progress.isBusy)) {
    return (
      <section class="steps" aria-label="Steps">
        <Empty icon={Footprints} title="No run yet">
          <p>A flow's steps show here as it runs.</p>
        </Empty>
      </section>
    );
  }
  const { name, lines, status, passed, failed, problem, stored, durationMs } = progress;
  const reached = lines.slice(0, lines.findLastIndex((line) => line.status !== "skipped") + 1);
  const isSuite = passed + failed > 1;
  const verdict = isRunning.value ? null : isSuite ? (failed ? "failed" : "passed") : (status ?? "error");
  const words = isSuite ? `${passed} of ${passed + failed} passed` : verdict ? sentence(`${verdict} `) : "Running…";
  return (
    <section class="steps" aria-label="Steps">
      <div class="bar">
        <StatusMark status={verdict} />
        <h2 class="ellipsis" aria-live="polite">{words}</h2>
        <span class="faint ellipsis">{verdict && durationMs > 0 && duration(durationMs)}</span>
        <span class="spacer" />
        {stored && verdict && <Button icon={ArrowUpRight} label="Open the report" onClick={() => ((shownRun.value = stored), (view.value = "runs"))} />}
      </div>
      <div class="scroll" {...scrolling}>
        {isSuite && stored && verdict ? (
          <Outcomes key={stored} id={stored} />
        ) : (
          <>
            {name && <h3 class="ellipsis">{name}</h3>}
            <ol>
              {reached.map((line, index) => (
                <StepRow key={index} {...line}>{line.problem && <p class="cause">{withCode(line.problem)}</p>}</StepRow>
              ))}
            </ol>
            {reached.length < lines.length && <p class="faint rest">{counted(lines.length - reached.length, "step")} skipped</p>}
          </>
        )}
        {problem && <Note tone="bad">{sentence(problem)}</Note>}
      </div>
    </section>
  );
}
