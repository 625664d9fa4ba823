import { useSignal } from "@preact/signals";
import { BookOpen, Cpu, Keyboard, Plug, ShieldCheck } from "lucide-preact";
import { useEffect } from "preact/hooks";

import { Dialog } from "../dialogs";
import type { Settings } from "../protocol";
import { call } from "../server";
import { type SettingsPage, loadSettings, messageOf, prefer, sentence, settings, settingsPage } from "../state";
import { Button, Copyable, Note, Segments, Switch, useLoaded, withCode } from "../ui";
import { ModelPage } from "./model";

function PrivacyPage({ privacy, chat, hasMaskingModel }: Settings) {
  const problem = useSignal("");
  const show = (change: Promise<unknown>) => change.then(() => (problem.value = ""), (error) => (problem.value = messageOf(error)));
  const override = (value: boolean | null) => show(call("projectPrivacy", { privacy: value }).then(loadSettings));
  return (
    <div>
      <h3>Privacy masking</h3>
      <p class="muted">A model on this machine replaces names, e-mail addresses, phone numbers and the like with pseudonyms before anything is sent. The chat shows you the real values.</p>
      <Switch on={privacy} onChange={(on) => show(prefer({ privacy: on }))}>Mask by default on this machine</Switch>
      <div class="field">
        <span>{withCode("In this project (`ai.privacy`)")}</span>
        <Segments label="In this project" value={chat?.privacy ?? null} options={[[null, "Machine's default"], [true, "On"], [false, "Off"]]} onChange={override} />
      </div>
      {problem.value && <Note tone="bad">{problem.value}</Note>}
      <p><span class={`badge ${chat?.masks ? "good" : ""}`}>Masking is {chat?.masks ? "on" : "off"} for this chat</span></p>
      {!hasMaskingModel && <Note tone={chat?.masks ? "warn" : ""}>{"Masking needs its model: run `airstep privacy install` in the terminal. Until then, a chat with masking on sends nothing."}</Note>}
      <p class="muted">Declared secrets are always removed. With masking on, images cannot be attached. Masking does not reach what an agent program sends by itself.</p>
    </div>
  );
}

function McpPage({ mcp }: Settings) {
  const command = (token: string) => `claude mcp add --transport http airstep ${mcp?.url} \\\n  --header "Authorization: Bearer ${token}"`;
  return (
    <div>
      <h3>MCP server</h3>
      <p class="muted">Lets another agent on this machine use the studio's screen and tools. The address and token change each time it is switched on.</p>
      <Switch on={mcp !== null} onChange={(on) => call("serveMcp", { on }).then(loadSettings)}>Serve MCP on localhost</Switch>
      {mcp && (
        <>
          <div class="field">For Claude Code<Copyable label="Copy the command" text={command(mcp.token)} shown={command("••••••••")} /></div>
          <div class="field">
            For any other client
            <Copyable label="Copy the address" text={mcp.url} />
            <Copyable label="Copy the header" text={`Authorization: Bearer ${mcp.token}`} shown="Authorization: Bearer ••••••••" />
          </div>
        </>
      )}
    </div>
  );
}

function SkillPage() {
  const installs = useSignal(0);
  const { value: copies, problem } = useLoaded(() => call("skill", { install: installs.value > 0 }));
  return (
    <div>
      <h3>Agent skill</h3>
      <p class="muted">A playbook of airstep's commands and flow language, which coding agents load when they need it.</p>
      {copies && (
        <dl class="card">
          {copies.map(({ agent, path, state }) => (
            <div key={agent} title={path}>
              <dt>{agent === "shared" ? "Shared copy" : agent}</dt>
              <dd class={/^(up|installed)/.test(state) ? "plus" : "muted"}>{withCode(sentence(`${state} `))}</dd>
            </div>
          ))}
        </dl>
      )}
      {problem && <Note tone="bad">{problem}</Note>}
      <div class="actions"><Button kind="primary" onClick={() => installs.value++}>Install for every agent found</Button></div>
    </div>
  );
}

const KEYS = {
  "Run the open flow": "Ctrl Enter",
  Save: "Ctrl S",
  "Find a flow": "Ctrl P",
  "Show or hide the sidebar": "Ctrl B",
  "Show or hide the chat": "Ctrl I",
  "Show or hide the terminal": "Ctrl `",
  "Run what is picked in the tree": "Shift Enter",
  "Leave the editor": "Esc Tab",
};

function GeneralPage({ theme }: Settings) {
  return (
    <div>
      <h3>Look and keys</h3>
      <div class="field">Theme<Segments label="Theme" value={theme ?? ""} options={[["", "System"], ["light", "Light"], ["dark", "Dark"]]} onChange={(next) => prefer({ theme: next })} /></div>
      <dl class="card">
        {Object.entries(KEYS).map(([action, keys]) => <div key={action}><dt>{action}</dt><dd>{keys.split(" ").map((key) => <kbd key={key}>{key}</kbd>)}</dd></div>)}
      </dl>
    </div>
  );
}

const PAGES = {
  model: [Cpu, "Model", ModelPage],
  privacy: [ShieldCheck, "Privacy", PrivacyPage],
  mcp: [Plug, "MCP server", McpPage],
  skill: [BookOpen, "Agent skill", SkillPage],
  general: [Keyboard, "Look and keys", GeneralPage],
} as const;

export function SettingsDialog({ page }: { page: SettingsPage }) {
  useEffect(() => void loadSettings(), []);
  const Page = PAGES[page][2];
  return (
    <Dialog wide title="Settings" onClose={() => (settingsPage.value = null)}>
      <div class="settings">
        <nav class="list" aria-label="Settings">
          {Object.entries(PAGES).map(([name, [Icon, title]]) => (
            <button type="button" key={name} aria-current={name === page} data-first={name === page ? "" : undefined} onClick={() => (settingsPage.value = name as SettingsPage)}>
              <Icon size={15} /> {title}
            </button>
          ))}
        </nav>
        <div class="scroll">{settings.value && <Page {...settings.value} />}</div>
      </div>
    </Dialog>
  );
}
