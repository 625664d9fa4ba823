// Controls and formats that every view shares.
import { useSignal, useSignalEffect } from "@preact/signals";
import { Check, CircleAlert, CircleCheck, CircleHelp, CircleMinus, CircleX, Copy, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

import type { StepStatus } from "./protocol";
import { messageOf } from "./state";

type ButtonProps = {
  icon?: LucideIcon;
  /** Its name and tooltip, for a button with no words or too few. */
  label?: string;
  hint?: string;
  kind?: "primary" | "quiet" | "danger" | "";
  pressed?: boolean;
  disabled?: boolean;
  submits?: boolean;
  onClick?: () => unknown;
  children?: ComponentChildren;
};

export function Button({ icon: Icon, label, hint, kind, pressed, disabled, submits, onClick, children }: ButtonProps) {
  const title = label && hint ? `${label} (${hint})` : (label ?? hint);
  const classes = `button ${kind ?? (children ? "" : "quiet")} ${children ? "" : "square"}`;
  return (
    <button type={submits ? "submit" : "button"} class={classes} title={title} aria-label={label} aria-pressed={pressed} disabled={disabled} onClick={onClick}>
      {Icon && <Icon size={15} />}
      {children && <span>{children}</span>}
    </button>
  );
}

type ChoiceProps<T> = { label: string; value: T; options: [T, string][]; onChange: (value: T) => unknown };

export function Segments<T>({ label, value, options, onChange }: ChoiceProps<T>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([option, name]) => (
        <button type="button" key={name} aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </div>
  );
}

export function Switch({ on, onChange, children }: { on: boolean; onChange: (on: boolean) => unknown; children: ComponentChildren }) {
  return (
    <button type="button" class="switch" role="switch" aria-checked={on} onClick={() => onChange(!on)}>
      <span class="track" />
      {children}
    </button>
  );
}

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon size={26} strokeWidth={1.5} />
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function Note({ tone = "", children }: { tone?: "bad" | "warn" | ""; children: ComponentChildren }) {
  return (
    <div class={`note ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {typeof children === "string" ? <span>{withCode(children)}</span> : children}
    </div>
  );
}

/** airstep's messages put commands and keys between backticks. */
export const withCode = (text: string) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

export function Copyable({ label, text, shown = text }: { label: string; text: string; shown?: string }) {
  const isCopied = useSignal(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    isCopied.value = true;
    setTimeout(() => (isCopied.value = false), 1500);
  };
  return (
    <div class="copyable">
      <code>{shown}</code>
      <Button icon={isCopied.value ? Check : Copy} label={isCopied.value ? "Copied" : label} onClick={copy} />
    </div>
  );
}

const MARKS = { passed: CircleCheck, failed: CircleX, error: CircleAlert, undecided: CircleHelp, warned: TriangleAlert, skipped: CircleMinus, running: LoaderCircle };

/** `null` is still running. */
export function StatusMark({ status }: { status: StepStatus | null }) {
  const name = status ?? "running";
  const Icon = MARKS[name];
  return (
    <span class={`mark ${name}`} role="img" aria-label={name}>
      <Icon size={15} />
    </span>
  );
}

type SplitterProps = { label: string; axis: "x" | "y"; side: "before" | "after"; variable: string };

/** Resizes the pane on one side of it, through a CSS variable. */
export function Splitter({ label, axis, side, variable }: SplitterProps) {
  const measure = (handle: HTMLElement) => {
    const box = (side === "before" ? handle.previousElementSibling : handle.nextElementSibling)?.getBoundingClientRect();
    const size = (axis === "x" ? box?.width : box?.height) ?? 0;
    return (by: number) => document.documentElement.style.setProperty(variable, `${Math.max(120, size + (side === "before" ? by : -by))}px`);
  };
  return (
    <div
      class={`splitter ${axis}`}
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={axis === "x" ? "vertical" : "horizontal"}
      onKeyDown={({ key, currentTarget }) => key.startsWith("Arrow") && measure(currentTarget)(/Left|Up/.test(key) ? -24 : 24)}
      onPointerDown={(start) => {
        const [handle, resize] = [start.currentTarget, measure(start.currentTarget)];
        start.preventDefault();
        handle.setPointerCapture(start.pointerId);
        handle.onpointermove = (now) => resize(now[axis] - start[axis]);
        handle.onlostpointercapture = () => (handle.onpointermove = null);
      }}
    />
  );
}

/** Loads again when a signal that `load` reads changes. An answer that a later one has overtaken is dropped. */
export function useLoaded<T>(load: () => Promise<T>) {
  const result = useSignal<{ value?: T; problem?: string }>({});
  useSignalEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && (result.value = { value }),
      (error) => isCurrent && (result.value = { problem: messageOf(error) }),
    );
    return () => (isCurrent = false);
  });
  return result.value;
}

/** Keeps a list scrolled to its end, unless the user has scrolled away. */
export function useStickToEnd<T extends HTMLElement>(restartOn: unknown) {
  const [ref, place] = [useRef<T>(null), useRef({ isAtEnd: true, top: 0 })];
  useEffect(() => void (place.current.isAtEnd = true), [restartOn]);
  useEffect(() => {
    const list = ref.current;
    if (!list) return;
    // It also reports at once.
    const observer = new ResizeObserver(() => place.current.isAtEnd && list.scrollTo(0, list.scrollHeight));
    for (const part of [list, list.lastElementChild]) if (part) observer.observe(part);
    return () => observer.disconnect();
  });
  const onScroll = () => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = ref.current ?? {};
    const isAtEnd = scrollHeight - scrollTop - clientHeight < 24 || (place.current.isAtEnd && scrollTop >= place.current.top);
    place.current = { isAtEnd, top: scrollTop };
  };
  return { ref, onScroll };
}

export const counted = (count: number, noun: string) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const duration = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

export function when(time: string) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? "Today" : date.toLocaleDateString(undefined, { month: "short", day: "numeric" });
  return `${day}, ${date.toLocaleTimeString(undefined, { hour: "numeric", minute: "2-digit" })}`;
}
