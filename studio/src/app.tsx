import { useComputed, useSignal } from "@preact/signals";
import { CircleStop, KeyRound, ListChecks, MonitorSmartphone, PanelLeft, Plug, Settings, ShieldCheck, Sparkles, SquareTerminal, X } from "lucide-preact";

import { runFlows, runOpenFlow } from "./actions";
import { ChatPanel } from "./chat/panel";
import { Questions } from "./dialogs";
import { save } from "./editor/buffers";
import { EditorPane } from "./editor/pane";
import { RunList, RunReport } from "./runs";
import { Screen } from "./screen";
import { call, link } from "./server";
import { SettingsDialog } from "./settings/dialog";
import { device, dismiss, isAgentBusy, isChatShown, isNarrow, isRunning, isTerminalShown, isTreeShown, notices, run, settings, settingsPage, view, width, workspace } from "./state";
import { Steps } from "./steps";
import { TerminalPanel } from "./terminal-panel";
import { Tree } from "./tree";
import { Button, Empty, Segments, Splitter, useLoaded, withCode } from "./ui";

const hasSidebar = () => isTreeShown.value && !(isNarrow.value && isChatShown.value);
const focusSoon = (selector: string) => setTimeout(() => document.querySelector<HTMLElement>(selector)?.focus());

function showSidebar(isShown: boolean) {
  isTreeShown.value = isShown;
  if (isShown && isNarrow.value) isChatShown.value = false;
}

function toggleChat() {
  isChatShown.value = !isChatShown.value;
  focusSoon(".composer textarea");
}

const SHORTCUTS: Record<string, () => unknown> = {
  s: () => save(),
  Enter: runOpenFlow,
  p: () => (showSidebar(true), (view.value = "flows"), focusSoon(".filter input")),
  b: () => showSidebar(!hasSidebar()),
  i: toggleChat,
  "`": () => (isTerminalShown.value = !isTerminalShown.value),
  ",": () => (settingsPage.value = "model"),
};

addEventListener(
  "keydown",
  (event) => {
    const key = event.code === "Backquote" ? "`" : event.key;
    // The shell, a dialog and the message box have their own uses for these keys.
    const owners = key === "`" ? "dialog" : key === "Enter" ? "dialog, .xterm, .composer" : "dialog, .xterm";
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey || !SHORTCUTS[key]) return;
    if (event.target instanceof Element && event.target.closest(owners)) return;
    event.preventDefault();
    event.stopPropagation();
    SHORTCUTS[key]();
  },
  true,
);

function DevicePicker() {
  const looks = useSignal(0);
  const { value: devices } = useLoaded(() => (void [looks.value, device.value], call("devices", {})));
  return (
    <label class="device" title="The engine or phone that flows run on">
      <MonitorSmartphone size={15} />
      <select aria-label="Device" value={device.value ?? ""} disabled={isRunning.value || isAgentBusy.value} onFocus={() => looks.value++} onChange={(event) => call("selectDevice", { name: event.currentTarget.value || null })}>
        <option value="">Default device</option>
        {devices?.map(({ name, about, problem }) => (
          <option key={name} value={name} disabled={problem !== null} title={problem ?? about}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

function TopBar() {
  const canStop = useComputed(() => run.value?.isBusy);
  return (
    <header class="topbar">
      <Button icon={PanelLeft} label="Sidebar" hint="Ctrl+B" onClick={() => showSidebar(!hasSidebar())} />
      <h1 class="brand" title={workspace.value}>
        <svg viewBox="0 0 20 20" width="20" height="20" aria-hidden="true">
          <rect width="20" height="20" rx="5" fill="#4459e0" />
          <path d="M4 14h4v-4h4V6h4" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round" />
        </svg>
        airstep <span>{workspace.value.split("/").at(-1)}</span>
      </h1>
      <Segments<"flows" | "runs"> label="View" value={view.value} options={[["flows", "Flows"], ["runs", "Runs"]]} onChange={(next) => ((view.value = next), next === "runs" && showSidebar(true))} />
      <span class="spacer" />
      <DevicePicker />
      {canStop.value ? (
        <Button icon={CircleStop} onClick={() => call("stopRun", {})}>Stop run</Button>
      ) : (
        <Button icon={ListChecks} disabled={isAgentBusy.value} onClick={() => runFlows([])}>Run all</Button>
      )}
      <Button icon={Settings} label="Settings" hint="Ctrl+," onClick={() => (settingsPage.value = "model")} />
      <Button icon={Sparkles} kind="quiet" hint="Ctrl+I" pressed={isChatShown.value} onClick={toggleChat}>Chat</Button>
    </header>
  );
}

function StatusBar() {
  const isLost = link.value === "lost";
  return (
    <footer class="statusbar">
      <span class={`dot ${isLost ? "bad" : ""}`} />
      <span class="ellipsis" role="status">{isLost ? "The studio does not answer. Trying again…" : workspace.value}</span>
      <span class="spacer" />
      {settings.value?.chat?.masks && <Button icon={ShieldCheck} kind="quiet" onClick={() => (settingsPage.value = "privacy")}>Masking on</Button>}
      {settings.value?.mcp && <Button icon={Plug} kind="quiet" onClick={() => (settingsPage.value = "mcp")}>MCP on</Button>}
      <Button icon={SquareTerminal} kind="quiet" hint="Ctrl+`" pressed={isTerminalShown.value} onClick={SHORTCUTS["`"]}>Terminal</Button>
    </footer>
  );
}

function Workbench() {
  const room = width.value - (hasSidebar() ? 232 : 0) - (isChatShown.value ? 400 : 0);
  const layout = room >= 900 ? "beside" : room >= 560 ? "stacked" : "stacked tight";
  return (
    <div class={`workbench ${layout}`} hidden={view.value !== "flows"}>
      <EditorPane />
      <Splitter label="Size of the screen" axis={room >= 900 ? "x" : "y"} side="after" variable={room >= 900 ? "--stage-width" : "--stage-height"} />
      <div class="stage">
        <Screen />
        <Steps />
      </div>
    </div>
  );
}

function Notices() {
  return (
    <div class="toasts">
      {notices.value.map((notice) => (
        <div class="toast" role="alert" key={notice}>
          <span>{withCode(notice.text)}</span>
          <Button icon={X} label="Dismiss" onClick={() => dismiss(notice)} />
        </div>
      ))}
    </div>
  );
}

export function App() {
  if (link.value === "refused") {
    return (
      <Empty icon={KeyRound} title="This page needs its token">
        <p>{withCode("Open the whole address that `airstep studio` printed in its terminal. It changes with each launch.")}</p>
      </Empty>
    );
  }
  return (
    <>
      <TopBar />
      <div class="panes">
        {hasSidebar() && <aside class="sidebar">{view.value === "flows" ? <Tree /> : <RunList />}</aside>}
        {hasSidebar() && <Splitter label="Width of the sidebar" axis="x" side="before" variable="--sidebar-width" />}
        <main>
          <Workbench />
          {view.value === "runs" && <RunReport />}
          <TerminalPanel />
        </main>
        {isChatShown.value && <Splitter label="Width of the chat" axis="x" side="after" variable="--chat-width" />}
        {isChatShown.value && <ChatPanel />}
      </div>
      <StatusBar />
      {settingsPage.value && <SettingsDialog page={settingsPage.value} />}
      <Questions />
      <Notices />
    </>
  );
}
