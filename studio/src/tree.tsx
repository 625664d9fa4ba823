// The flow tree. Only the rows in view are drawn, so its size costs nothing.
import { computed, signal, useSignal } from "@preact/signals";
import { ChevronDown, ChevronRight, FileCog, FileText, Play, Plus, Puzzle, Search } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";

import { isRunnable, newFlow, removeFlow, renameFlow, runFlows } from "./actions";
import { openFile, openPath, unsaved } from "./editor/buffers";
import { listing } from "./state";
import { Button, counted } from "./ui";

const ROW_HEIGHT = 28;
const ROWS_DRAWN = 80;
/** In a larger workspace, folders start closed. */
const FEW_FILES = 40;

type Row = { path: string; name: string; depth: number; isFolder: boolean; isOpen: boolean };

const filter = signal("");
const folders = signal<Record<string, boolean>>({});
const cursor = signal<string | null>(null);

const paths = computed(() => {
  const padded = (path: string) => path.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(9, "0"));
  // Folders come before the files beside them.
  const key = (path: string) => padded(path).replace(/([^/]*)(\/|$)/g, (_, name, slash) => `${slash ? 0 : 1}${name}\0`);
  const keyed = Object.keys(listing.value?.files ?? {}).map((path) => [key(path), path]);
  return keyed.sort(([left], [right]) => (left < right ? -1 : 1)).map(([, path]) => path);
});

const rows = computed(() => {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = new Map<string, Row>();
  for (const file of paths.value.filter((path) => words.every((word) => path.toLowerCase().includes(word)))) {
    const names = file.split("/");
    for (const [depth, name] of names.entries()) {
      const path = names.slice(0, depth + 1).join("/");
      const isOpen = words.length > 0 || (folders.value[path] ?? (paths.value.length <= FEW_FILES || Boolean(openPath.value?.startsWith(`${path}/`))));
      found.set(path, { path, name, depth, isFolder: path !== file, isOpen });
      if (!isOpen) break;
    }
  }
  return [...found.values()];
});

const setOpen = (path: string, isOpen: boolean) => (folders.value = { ...folders.value, [path]: isOpen });

function activate(row: Row) {
  cursor.value = row.path;
  return row.isFolder ? setOpen(row.path, !row.isOpen) : openFile(row.path);
}

function TreeRow({ row, index }: { row: Row; index: number }) {
  const { path, name, depth, isFolder, isOpen } = row;
  const Icon = isFolder ? (isOpen ? ChevronDown : ChevronRight) : isRunnable(path) ? FileText : path.includes(".helper.") ? Puzzle : FileCog;
  const [, stem, ending] = name.match(isFolder ? /(.*)()/s : /(.*?)((?:\.flow|\.helper)?\.ya?ml)$/is) ?? [];
  return (
    <div
      id={`row-${index}`}
      class={`row ${cursor.value === path ? "cursor" : ""}`}
      role="treeitem"
      title={path}
      aria-label={name}
      aria-level={depth + 1}
      aria-selected={openPath.value === path}
      aria-expanded={isFolder ? isOpen : undefined}
      style={{ top: `${index * ROW_HEIGHT}px`, paddingLeft: `${8 + depth * 14}px` }}
      onClick={() => activate(row)}
    >
      <Icon size={15} />
      <span class="ellipsis">{stem}<span class="ending">{ending}</span></span>
      {unsaved.value.has(path) && <span class="dot unsaved" title="Not saved" />}
      {isRunnable(path) && (
        <button type="button" class="button quiet square" tabIndex={-1} aria-label={`Run ${path}`} onClick={(event) => (event.stopPropagation(), runFlows([path]))}>
          <Play size={13} />
        </button>
      )}
    </div>
  );
}

export function Tree() {
  const [scrolled, list, all] = [useSignal(0), useRef<HTMLDivElement>(null), rows.value];
  const first = Math.max(0, Math.min(Math.floor(scrolled.value / ROW_HEIGHT) - 10, all.length - ROWS_DRAWN));
  const at = all.findIndex((row) => row.path === (cursor.value ?? openPath.value));
  const moveTo = (index: number) => (cursor.value = all[Math.max(0, Math.min(index, all.length - 1))]?.path ?? null);
  useEffect(() => {
    const [box, top] = [list.current, at * ROW_HEIGHT];
    if (box && at >= 0) box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + ROW_HEIGHT - box.clientHeight));
  }, [at]);

  const onKeyDown = (event: KeyboardEvent) => {
    const row: Row | undefined = all[at];
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      Home: () => moveTo(0),
      End: () => moveTo(Infinity),
      ArrowRight: () => row?.isFolder && (row.isOpen ? moveTo(at + 1) : setOpen(row.path, true)),
      ArrowLeft: () => (row?.isFolder && row.isOpen ? setOpen(row.path, false) : row?.depth && (cursor.value = row.path.replace(/\/[^/]*$/, ""))),
      Enter: () => row && (event.shiftKey ? runFlows([row.path]) : activate(row)),
      F2: () => row && !row.isFolder && renameFlow(row.path),
      Delete: () => row && !row.isFolder && removeFlow(row.path),
    };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  const onFilterKey = (event: KeyboardEvent) => {
    const file = all.find((row) => !row.isFolder);
    if (event.key === "Enter" && file) void (event.preventDefault(), openFile(file.path, 1));
    if (event.key === "ArrowDown") void (moveTo(0), list.current?.focus());
  };

  return (
    <>
      <div class="bar">
        <label class="filter">
          <Search size={14} />
          <input type="text" placeholder="Find a flow" aria-label="Find a flow" value={filter.value} onInput={(event) => (filter.value = event.currentTarget.value)} onKeyDown={onFilterKey} />
        </label>
        <Button icon={Plus} label="New flow" onClick={newFlow} />
      </div>
      <div ref={list} class="tree" role="tree" aria-label="Flows" tabIndex={0} aria-activedescendant={at < 0 ? undefined : `row-${at}`} onKeyDown={onKeyDown} onScroll={(event) => (scrolled.value = event.currentTarget.scrollTop)}>
        <div style={{ height: `${all.length * ROW_HEIGHT}px` }}>
          {all.slice(first, first + ROWS_DRAWN).map((row, index) => <TreeRow key={row.path} row={row} index={first + index} />)}
        </div>
        {listing.value && all.length === 0 && <p class="hint">{filter.value ? "Nothing matches." : "No flows yet."}</p>}
      </div>
      {listing.value && <div class="total">{listing.value.isCut && "The first "}{counted(paths.value.length, "file")}</div>}
    </>
  );
}
