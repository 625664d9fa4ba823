// The files that have been opened, their unsaved edits, and how they keep in step with the disk.
import { forceLinting } from "@codemirror/lint";
import { type EditorState, type Text, Transaction, type TransactionSpec } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { signal } from "@preact/signals";

import { Conflict, call } from "../server";
import { listing, remembered, view as shownView } from "../state";
import { newState } from "./setup";

type OnDisk = { text: string; version: string };
/** `version` and `saved` are of the file as it was last read or written. */
type Buffer = { state: EditorState; saved: Text; version: string | null; stamp?: string };

const buffers = new Map<string, Buffer>();
const lastPath = remembered<string | null>("file", null);
export const openPath = signal<string | null>(null);
export const unsaved = signal(new Set<string>());
/** Files with unsaved edits that have also changed on disk. `null` stands for one that is gone. */
export const conflicts = signal<Record<string, OnDisk | null>>({});

export const editor: EditorView = new EditorView({
  dispatchTransactions(transactions) {
    editor.update(transactions);
    const buffer = buffers.get(openPath.peek() ?? "");
    if (buffer) buffer.state = editor.state;
    if (transactions.some((transaction) => transaction.docChanged)) noteUnsaved();
  },
});

function noteUnsaved() {
  const paths = [...buffers].filter(([, { state, saved }]) => !state.doc.eq(saved)).map(([path]) => path);
  if (paths.join() !== [...unsaved.peek()].join()) unsaved.value = new Set(paths);
}

function settle(path: string) {
  conflicts.value = Object.fromEntries(Object.entries(conflicts.value).filter(([other]) => other !== path));
  noteUnsaved();
}

let wanted = "";

/** With a line, the editor also takes the focus. */
export async function openFile(named: string, line?: number) {
  const path = (wanted = named.replace(/^\.\//, ""));
  let buffer = buffers.get(path);
  if (!buffer) {
    const stamp = listing.value?.files[path];
    const { text, version } = await call("read", { path });
    const state = newState(path, text);
    buffers.set(path, (buffer = buffers.get(path) ?? { state, saved: state.doc, version, stamp }));
  }
  if (wanted !== path) return;
  if (openPath.value !== path) editor.setState(buffer.state);
  forceLinting(editor);
  lastPath.value = openPath.value = path;
  shownView.value = "flows";
  if (!line) return;
  const anchor = editor.state.doc.line(Math.min(line, editor.state.doc.lines)).to;
  editor.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
  setTimeout(() => editor.focus());
}

export function forget(path: string) {
  buffers.delete(path);
  if (openPath.value === path) lastPath.value = openPath.value = null;
  settle(path);
}

/** Undo brings back what this replaces. */
export function takeFromDisk(path: string, { text, version }: OnDisk) {
  const buffer = buffers.get(path);
  if (!buffer) return;
  // Only the part that differs is replaced, so the cursor stays.
  const old = buffer.state.doc.toString();
  let [from, tail] = [0, 0];
  while (from < old.length && old[from] === text[from]) from++;
  while (from + tail < Math.min(old.length, text.length) && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const changes = { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
  const change: TransactionSpec = { changes, annotations: Transaction.remote.of(true) };
  if (openPath.value === path) editor.dispatch(change);
  else buffer.state = buffer.state.update(change).state;
  Object.assign(buffer, { saved: buffer.state.doc, version });
  settle(path);
}

async function compareWithDisk(path: string, buffer: Buffer) {
  const onDisk = await call("read", { path }).catch(() => null);
  if (onDisk?.version === buffer.version) return settle(path);
  if (unsaved.value.has(path) && onDisk?.text !== buffer.state.doc.toString()) conflicts.value = { ...conflicts.value, [path]: onDisk };
  else if (onDisk) takeFromDisk(path, onDisk);
  else forget(path);
}

/** Reads and writes take turns, so that none acts on a version that another is replacing. */
let queue: Promise<unknown> = Promise.resolve();
const inTurn = (work: () => Promise<unknown>) => (queue = queue.then(work, work));

/** `overwrites` accepts the loss of the version on disk that the user was told of. */
export const save = (path = openPath.value ?? "", overwrites = false) =>
  inTurn(async () => {
    const buffer = buffers.get(path);
    if (!buffer || !(overwrites || unsaved.value.has(path))) return;
    const [{ doc }, seen] = [buffer.state, overwrites ? (conflicts.value[path]?.version ?? null) : buffer.version];
    try {
      Object.assign(buffer, { version: await call("write", { path, text: doc.toString(), seen }), saved: doc });
      settle(path);
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      await compareWithDisk(path, buffer);
      await openFile(path);
      throw new Error(`${path} was not saved, since it has changed on disk; choose which version to keep`, { cause: error });
    }
  });

export const saveAll = () => Promise.all([...unsaved.value].map((path) => save(path)));

let isFirstListing = true;
listing.subscribe((now) => {
  if (!now) return;
  for (const [path, buffer] of buffers) {
    if (buffer.stamp === now.files[path]) continue;
    buffer.stamp = now.files[path];
    void inTurn(() => compareWithDisk(path, buffer));
  }
  const paths = Object.keys(now.files);
  const first = paths.find((path) => path === lastPath.value) ?? paths.find((path) => path.includes(".flow."));
  if (isFirstListing && first) void openFile(first);
  isFirstListing = false;
});

addEventListener("beforeunload", (event) => unsaved.value.size > 0 && event.preventDefault());
