// CodeMirror, set up for flows.
import { acceptCompletion, autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, linter } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, MatchDecorator, ViewPlugin, type ViewUpdate, drawSelection, gutterLineClass, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { signal } from "@preact/signals";

import type { Line, Mark } from "../protocol";
import { call } from "../server";
import { complete } from "./completion";

const CHECK_DELAY_MS = 200;

/** By path, as of each file's last check. */
export const marks = signal<Record<string, Mark[]>>({});

function placed(doc: Text, mark: Mark): Diagnostic {
  const line = doc.line(Math.max(1, Math.min(mark.line, doc.lines)));
  // The server counts characters, and the editor UTF-16 units.
  const at = (column: number) => line.from + Array.from(line.text).slice(0, column).join("").length;
  const [from, to] = [at(mark.column - 1), mark.width ? at(mark.column - 1 + mark.width) : line.to];
  return { from, to, severity: mark.isError ? "error" : "warning", message: mark.message };
}

const checking = (path: string) =>
  linter(
    async ({ state: { doc } }) => {
      const found = await call("check", { path, text: doc.toString() }).catch(() => null);
      if (found) marks.value = { ...marks.value, [path]: found };
      return (found ?? []).map((mark) => placed(doc, mark));
    },
    { delay: CHECK_DELAY_MS },
  );

class Verdict extends GutterMarker {
  constructor(status: string) {
    super();
    this.elementClass = `ran ${status}`;
  }
}

/** Colours the line numbers of the steps that ran, until the next edit. */
export const showRun = StateEffect.define<Line[]>();
const lastRun = StateField.define<RangeSet<GutterMarker>>({
  create: () => RangeSet.empty,
  update(old, { effects, docChanged, newDoc }) {
    const lines = effects.find((effect): effect is StateEffect<Line[]> => effect.is(showRun))?.value;
    if (!lines) return docChanged ? RangeSet.empty : old;
    const known = lines.filter(({ line }) => line > 0 && line <= newDoc.lines);
    return RangeSet.of(known.map(({ line, status }) => new Verdict(status ?? "").range(newDoc.line(line).from)), true);
  },
  provide: (field) => gutterLineClass.from(field),
});

const variable = new MatchDecorator({ regexp: /\$\{[^}\n]*\}/g, decoration: Decoration.mark({ class: "variable" }) });
const variables = ViewPlugin.define(
  (view) => ({
    found: variable.createDeco(view),
    update(update: ViewUpdate) {
      this.found = variable.updateDeco(update, this.found);
    },
  }),
  { decorations: (plugin) => plugin.found },
);

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--code-key)" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
  { tag: [tags.punctuation, tags.meta], color: "var(--faint)" },
]);

export const newState = (path: string, doc: string) =>
  EditorState.create({
    doc,
    extensions: [
      [lineNumbers(), highlightActiveLine(), drawSelection(), history(), bracketMatching(), closeBrackets(), EditorView.lineWrapping],
      [yaml(), syntaxHighlighting(colours), variables, checking(path), lastRun, autocompletion({ override: [complete], icons: false })],
      keymap.of([{ key: "Tab", run: acceptCompletion }, indentWithTab, ...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      EditorView.contentAttributes.of({ "aria-label": "Flow editor" }),
    ],
  });
