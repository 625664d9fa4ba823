import { useSignalEffect } from "@preact/signals";
import { FileText, Pencil, Play, Plus, Trash2 } from "lucide-preact";

import { isRunnable, newFlow, removeFlow, renameFlow, runOpenFlow } from "../actions";
import { isAgentBusy, isRunning, listing, run } from "../state";
import { Button, Empty, Note, StatusMark, counted, withCode } from "../ui";
import { conflicts, editor, forget, openFile, openPath, save, takeFromDisk, unsaved } from "./buffers";
import { marks, showRun } from "./setup";

const mount = (host: HTMLElement | null) => void (host && editor.dom.parentNode !== host && host.append(editor.dom));

function Conflict({ path }: { path: string }) {
  const onDisk = conflicts.value[path];
  if (onDisk === undefined) return null;
  return (
    <Note tone="warn">
      <span>This file {onDisk ? "changed" : "was deleted"} on disk while you were editing it.</span>
      <Button onClick={() => (onDisk ? takeFromDisk(path, onDisk) : forget(path))}>{onDisk ? "Load theirs" : "Discard mine"}</Button>
      <Button onClick={() => save(path, true)}>Keep mine</Button>
    </Note>
  );
}

function Problems({ path }: { path: string }) {
  return (
    <div class="problems" aria-live="polite">
      {marks.value[path]?.map(({ isError, message, line }) => (
        <button type="button" key={`${line} ${message}`} onClick={() => openFile(path, line)}>
          <StatusMark status={isError ? "failed" : "warned"} />
          <span>{withCode(message)}</span>
          <span class="faint">line {line}</span>
        </button>
      ))}
    </div>
  );
}

export function EditorPane() {
  useSignalEffect(() => {
    const lines = run.value?.lines.filter((line) => line.path.replace(/^\.\//, "") === openPath.value);
    editor.dispatch({ effects: showRun.of(unsaved.peek().has(openPath.peek() ?? "") ? [] : (lines ?? [])) });
  });
  const path = openPath.value;
  if (!path) {
    const hasFiles = Object.keys(listing.value?.files ?? {}).length > 0;
    return (
      <section class="editor" aria-label="Editor">
        {listing.value && (
          <Empty icon={FileText} title={hasFiles ? "No flow is open" : "Write your first flow"}>
            <p>{hasFiles ? "Pick one in the sidebar, or start another." : "Type it, record it on the screen, or ask for it in the chat."}</p>
            <Button icon={Plus} kind="primary" onClick={newFlow}>Create a flow</Button>
          </Empty>
        )}
      </section>
    );
  }
  const found = marks.value[path];
  const errors = found?.filter((mark) => mark.isError).length;
  return (
    <section class="editor" aria-label="Editor">
      <div class="bar">
        <h2 class="ellipsis" title={path}>{path}</h2>
        {found && <span class={`badge ${errors ? "bad" : "good"}`}>{errors ? counted(errors, "error") : "Valid"}</span>}
        <span class="spacer" />
        <Button icon={Pencil} label="Rename" onClick={() => renameFlow(path)} />
        <Button icon={Trash2} label="Delete file" onClick={() => removeFlow(path)} />
        <Button hint="Ctrl+S" disabled={!unsaved.value.has(path)} onClick={() => save(path)}>{unsaved.value.has(path) ? "Save" : "Saved"}</Button>
        {isRunnable(path) && <Button icon={Play} kind="primary" hint="Ctrl+Enter" disabled={isRunning.value || isAgentBusy.value} onClick={runOpenFlow}>Run</Button>}
      </div>
      <Conflict path={path} />
      <div class="code" ref={mount} />
      <Problems path={path} />
    </section>
  );
}
