// The live screen. What is done on it is done on the page, and while recording also written into the open flow.
import { signal, useSignal } from "@preact/signals";
import { AppWindow, CircleDot, CornerDownLeft, Globe, LoaderCircle, MousePointer2, ScanEye } from "lucide-preact";

import { openPath } from "./editor/buffers";
import { record } from "./editor/recording";
import type { Frame, Gesture } from "./protocol";
import { call } from "./server";
import { frame, isAgentBusy, isRunning, settings } from "./state";
import { Button, Empty } from "./ui";

type Point = { x: number; y: number };

const isRecording = signal(false);
const pointer = signal<"tap" | "assert">("tap");
const pending = signal(0);
const menu = signal<(Point & { options: string[] }) | null>(null);
const canRecord = () => openPath.value !== null && !/(^|\/)config\.ya?ml$/.test(openPath.value);
const isLocked = () => isRunning.value || isAgentBusy.value;
let last: Promise<unknown> = Promise.resolve();

/** In the order given, however fast they come. */
function perform(gesture: Gesture) {
  const into = isRecording.value && canRecord() ? openPath.value : null;
  const act = async () => {
    const { lines, options } = await call("gesture", { gesture }).finally(() => pending.value--);
    if (into && into === openPath.value && lines.length > 0) record(lines);
    if (gesture.kind === "tap" && options.length > 0) menu.value = { ...gesture, options };
  };
  pending.value++;
  menu.value = null;
  return (last = last.then(act, act));
}

function Picture({ png, viewport, dialog, isOpen }: Frame) {
  const isLive = isOpen && !isLocked();
  const onClick = (event: MouseEvent & { currentTarget: HTMLElement }) => {
    // The picture is letterboxed in its element.
    const box = event.currentTarget.getBoundingClientRect();
    const scale = Math.min(box.width / viewport.width, box.height / viewport.height);
    const x = (event.clientX - box.left - box.width / 2) / scale + viewport.width / 2;
    const y = (event.clientY - box.top - box.height / 2) / scale + viewport.height / 2;
    if (isLive && x >= 0 && y >= 0 && x < viewport.width && y < viewport.height) return perform({ kind: pointer.value, x, y });
  };
  const onWheel = ({ deltaY }: WheelEvent) => isLive && !pending.value && Math.abs(deltaY) > 20 && perform({ kind: "step", yaml: `scroll: ${deltaY > 0 ? "down" : "up"}` });
  const choice = menu.value;
  return (
    <>
      {png && <img class={isLive ? pointer.value : isOpen ? "" : "closed"} src={`data:image/png;base64,${png}`} alt="The app's screen" draggable={false} onClick={onClick} onWheel={onWheel} />}
      {!isOpen && !isLocked() && <span class="badge corner">This page has closed</span>}
      {dialog !== null && isLive && (
        <div class="overlay" role="group" aria-label="The page's dialog">
          <p>{dialog}</p>
          <div class="actions">
            <Button onClick={() => perform({ kind: "answer", accept: false })}>Cancel</Button>
            <Button kind="primary" onClick={() => perform({ kind: "answer", accept: true })}>OK</Button>
          </div>
        </div>
      )}
      {choice && (
        <div class="overlay options" role="group" aria-label="Options">
          {choice.options.map((option) => <Button key={option} kind="quiet" onClick={() => perform({ kind: "choose", x: choice.x, y: choice.y, option })}>{option || "(empty)"}</Button>)}
          <Button onClick={() => (menu.value = null)}>Cancel</Button>
        </div>
      )}
    </>
  );
}

function Entry() {
  const [mode, text] = [useSignal("text"), useSignal("")];
  const submit = async (event: Event) => {
    event.preventDefault();
    const typed = text.value;
    await perform(!typed ? { kind: "step", yaml: "pressKey: Enter" } : mode.value === "text" ? { kind: "type", text: typed } : { kind: "step", yaml: typed });
    if (text.value === typed) text.value = "";
  };
  return (
    <form class="bar entry" onSubmit={submit}>
      <select aria-label="What to send" value={mode.value} onChange={(event) => (mode.value = event.currentTarget.value)}>
        <option value="text">Text</option>
        <option value="step">Step</option>
      </select>
      <input type="text" aria-label="Send to the page" placeholder={mode.value === "text" ? "Type into the focused field" : "tapOn: Sign in"} spellcheck={false} autocomplete="off" value={text.value} onInput={(event) => (text.value = event.currentTarget.value)} />
      <Button submits icon={CornerDownLeft} label={text.value ? "Send it to the page" : "Press Enter on the page"} disabled={isLocked()} />
    </form>
  );
}

export function Screen() {
  const [typed, now] = [useSignal<string | null>(null), frame.value];
  const go = async (event: Event) => {
    event.preventDefault();
    await perform({ kind: "open", address: (typed.value ?? now?.url) || "/" });
    typed.value = null;
  };
  return (
    <section class={`screen ${isRecording.value && canRecord() ? "recording" : ""}`} aria-label="Screen">
      <div class="bar">
        <form class="filter" onSubmit={go}>
          {pending.value ? <LoaderCircle size={14} class="spin" /> : <Globe size={14} />}
          <input type="text" aria-label="Address" placeholder="Open an address" spellcheck={false} readOnly={isLocked()} value={typed.value ?? now?.url ?? ""} onInput={(event) => (typed.value = event.currentTarget.value)} onBlur={() => (typed.value = null)} />
        </form>
        <Button icon={MousePointer2} label="A click taps" pressed={pointer.value === "tap"} onClick={() => (pointer.value = "tap")} />
        <Button icon={ScanEye} label="A click asserts" pressed={pointer.value === "assert"} onClick={() => (pointer.value = "assert")} />
        <Button icon={CircleDot} hint="Add what you do here to the open flow" pressed={isRecording.value && canRecord()} disabled={!canRecord()} onClick={() => (isRecording.value = !isRecording.value)}>Record</Button>
      </div>
      <div class="viewport">
        {now && <Picture {...now} />}
        {!now?.png && (
          <Empty icon={AppWindow} title={now?.isOpen ? "Loading the page…" : "No page is open"}>
            {!now?.isOpen && (settings.value?.hasApp ? <Button disabled={isLocked()} onClick={() => perform({ kind: "open", address: "/" })}>Open the app</Button> : <p>Run a flow, or open an address.</p>)}
          </Empty>
        )}
      </div>
      <Entry />
    </section>
  );
}
