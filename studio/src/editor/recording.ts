import { isolateHistory } from "@codemirror/commands";
import { EditorView } from "@codemirror/view";

import { editor } from "./buffers";

/** Adds lines to the end of the open flow's commands, in tapstep's form or Maestro's. One undo takes them back. */
export function record(steps: string[]) {
  const { doc } = editor.state;
  const lines = doc.toJSON();
  const isFilled = (line: string) => !/^\s*(#|$)/.test(line);
  const key = lines.findIndex((line) => /^commands:\s*(#|$)/.test(line));
  const start = key >= 0 ? key : lines.findLastIndex((line) => line.startsWith("---"));
  const next = key >= 0 ? lines.findIndex((line, index) => index > key && /^\w/.test(line)) : -1;
  const list = lines.slice(start + 1, next < 0 ? undefined : next);
  const hasList = start >= 0 || Boolean(list.find(isFilled)?.startsWith("-"));
  const margin = hasList ? (list.find(isFilled)?.match(/^ */)?.[0] ?? (key >= 0 ? "  " : "")) : "  ";
  const from = doc.line(Math.max(1, start + list.findLastIndex(isFilled) + 2)).to;
  const added = [...(hasList ? [] : ["commands:"]), ...steps.flatMap((step) => step.split("\n")).map((line) => margin + line)];
  const insert = `${from > 0 ? "\n" : ""}${added.join("\n")}`;
  const anchor = from + insert.length;
  editor.dispatch({ changes: { from, insert }, selection: { anchor }, effects: EditorView.scrollIntoView(anchor), annotations: isolateHistory.of("full") });
}
