// The line to the server: calls out, events in.
import { signal } from "@preact/signals";

import type { Calls, Events } from "./protocol";

const RETRY_MS = 1000;

export const link = signal<"connecting" | "open" | "lost" | "refused">("connecting");
let token = "";

/** The file changed elsewhere, and nothing was written. */
export class Conflict extends Error {}

export async function call<Name extends keyof Calls>(name: Name, given: Calls[Name][0]): Promise<Calls[Name][1]> {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch("/api", { method: "POST", headers, body: JSON.stringify({ call: name, ...given }) }).catch(() => {
    throw new Error("the studio does not answer; is `airstep studio` still running?");
  });
  if (response.ok) return response.json();
  if (response.status === 401) link.value = "refused";
  throw new (response.status === 409 ? Conflict : Error)(await response.text());
}

export const openSocket = (path: string) => new WebSocket(`ws://${location.host}${path}`, token);

/** Moves the token out of the address, so that neither the history nor a screenshot has it. */
export async function enter() {
  const given = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", "/");
  const traded = given.has("ticket") ? await fetch("/enter", { method: "POST", body: given.get("ticket") }) : null;
  token = (traded?.ok ? await traded.text() : given.get("token")) ?? sessionStorage.getItem("token") ?? "";
  if (/^\w+$/.test(token)) sessionStorage.setItem("token", token);
  else link.value = "refused";
  addEventListener("hashchange", () => location.hash && location.reload());
}

export function listen(handlers: { [Kind in keyof Events]: (value: Events[Kind]) => void }) {
  if (link.value === "refused") return;
  const socket = openSocket("/events");
  socket.addEventListener("open", () => (link.value = "open"));
  socket.addEventListener("message", ({ data }) => {
    const { kind, value }: { kind: keyof Events; value: never } = JSON.parse(data);
    handlers[kind](value);
  });
  socket.addEventListener("close", async () => {
    if (link.value !== "refused") link.value = "lost";
    // A socket does not say why it was refused.
    await call("settings", {}).catch(() => {});
    setTimeout(() => listen(handlers), RETRY_MS);
  });
}
