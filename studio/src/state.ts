// What the server has told, and what the window shows.
import { computed, effect, signal } from "@preact/signals";

import type { Ask, Change, Chat, Frame, Listing, Preferences, Progress, Settings } from "./protocol";
import { call, listen } from "./server";

const NOTICE_MS = 8000;

export const workspace = signal("");
export const listing = signal<Listing | null>(null);
export const run = signal<Progress | null>(null);
export const frame = signal<Frame | null>(null);
export const device = signal<string | null>(null);
export const asks = signal<Ask[]>([]);
export const chat = signal<Chat>({ id: "", items: [], usage: { input: 0, cached: 0, output: 0 }, phase: null });
export const settings = signal<Settings | null>(null);
export const isAgentBusy = computed(() => chat.value.phase !== null);
export const isRunning = computed(() => Boolean(run.value?.isBusy || run.value?.isFollowing));

/** A signal that outlives a reload. */
export function remembered<T>(name: string, initial: T) {
  const value = signal<T>(JSON.parse(sessionStorage.getItem(name) ?? "null") ?? initial);
  effect(() => sessionStorage.setItem(name, JSON.stringify(value.value)));
  return value;
}

export type SettingsPage = "model" | "privacy" | "mcp" | "skill" | "general";
export const view = remembered<"flows" | "runs">("view", "flows");
export const isChatShown = remembered("chat", innerWidth >= 1100);
export const isTreeShown = remembered("tree", true);
export const isTerminalShown = signal(false);
export const settingsPage = signal<SettingsPage | null>(null);
export const shownRun = signal<string | null>(null);
export const width = signal(innerWidth);
addEventListener("resize", () => (width.value = innerWidth));
/** There is room for the tree or the chat, but not for both. */
export const isNarrow = computed(() => width.value < 1100);

const system = matchMedia("(prefers-color-scheme: dark)");
const isSystemDark = signal(system.matches);
system.addEventListener("change", () => (isSystemDark.value = system.matches));
export const isDark = computed(() => (settings.value?.theme ? settings.value.theme === "dark" : isSystemDark.value));
effect(() => void document.documentElement.classList.toggle("dark", isDark.value));

export const notices = signal<{ text: string }[]>([]);

export function dismiss(notice: { text: string }) {
  notices.value = notices.value.filter((other) => other !== notice);
}

export const messageOf = (error: unknown) => sentence(error instanceof Error ? error.message : `${error}`);
/** A path or a name at the start keeps its case. */
export const sentence = (text: string) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

export function complain(error: unknown) {
  const notice = { text: messageOf(error) };
  notices.value = [...notices.value.filter(({ text }) => text !== notice.text).slice(-2), notice];
  setTimeout(() => dismiss(notice), NOTICE_MS);
}

// Every action's failure is shown, without each handler having to catch it.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason);
});

export async function loadSettings() {
  settings.value = await call("settings", {});
}

export async function prefer(change: Partial<Preferences>) {
  if (!settings.value) return;
  settings.value = { ...settings.value, ...change };
  await call("prefer", change).finally(loadSettings);
}

function apply({ put, append, usage }: Change) {
  const items = [...chat.value.items];
  if (put) items[put.index] = put.item;
  const grown = append && items[append.index];
  if (append && grown?.kind === "text") items[append.index] = { ...grown, text: grown.text + append.text };
  chat.value = { ...chat.value, items, usage: usage ?? chat.value.usage };
}

export function connect() {
  const configStamp = computed(() => Object.entries(listing.value?.files ?? {}).filter(([path]) => /config\.ya?ml$/.test(path)).join());
  configStamp.subscribe(() => void loadSettings().catch(() => {}));
  listen({
    workspace: (path) => {
      workspace.value = path;
      document.title = `${path.split("/").at(-1)} · airstep studio`;
    },
    tree: (value) => (listing.value = value),
    run: (value) => (run.value = value),
    frame: (value) => (frame.value = value),
    device: (value) => (device.value = value),
    asks: (value) => (asks.value = value),
    chat: (value) => (chat.value = value),
    record: apply,
    phase: (phase) => (chat.value = { ...chat.value, phase }),
  });
}
