import { useSignal } from "@preact/signals";
import { RotateCw, X } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";

import { openSocket } from "./server";
import { isDark, isTerminalShown } from "./state";
import type * as terminal from "./terminal";
import { Button, Splitter } from "./ui";

const BUNDLE = "/terminal.js";

/** Hiding it leaves the shell running. */
export function TerminalPanel() {
  const [host, shell, hasEnded] = [useRef<HTMLDivElement>(null), useSignal<ReturnType<typeof terminal.attach> | null>(null), useSignal(false)];
  const start = async () => {
    const { attach }: typeof terminal = await import(BUNDLE);
    shell.value?.close();
    const socket = openSocket("/terminal");
    const own = (shell.value = host.current && attach(host.current, socket));
    hasEnded.value = false;
    socket.addEventListener("close", () => (hasEnded.value ||= shell.value === own));
  };
  useEffect(() => {
    if (!isTerminalShown.value) return;
    if (shell.value) shell.value.focus();
    else void start();
  }, [isTerminalShown.value, shell.value]);
  useEffect(() => shell.value?.recolour(), [isDark.value, shell.value]);
  return (
    <>
      {isTerminalShown.value && <Splitter label="Height of the terminal" axis="y" side="after" variable="--terminal-height" />}
      <section class="shell" aria-label="Terminal" hidden={!isTerminalShown.value}>
        <div class="bar">
          <h2>Terminal</h2>
          {hasEnded.value && <span class="badge">The shell has ended</span>}
          <span class="spacer" />
          <Button icon={RotateCw} label="Start a new shell" onClick={start} />
          <Button icon={X} label="Hide the terminal" hint="Ctrl+`" onClick={() => (isTerminalShown.value = false)} />
        </div>
        <div class="host" ref={host} />
      </section>
    </>
  );
}
