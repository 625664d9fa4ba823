import { signal, useSignal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import type { Ask } from "./protocol";
import { call } from "./server";
import { asks, messageOf } from "./state";
import { Button, Note } from "./ui";

type DialogProps = { title: string; wide?: boolean; onClose: () => unknown; children: ComponentChildren };

export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [dialog, opener] = [ref.current, document.activeElement];
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-first], .body input, footer button")?.focus();
    return () => {
      dialog?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={ref} class={wide ? "wide" : ""} aria-label={title} onCancel={(event) => (event.preventDefault(), onClose())}>
      <header>
        <h2>{title}</h2>
        <Button icon={X} label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

type Question = {
  title: string;
  text?: ComponentChildren;
  field?: { label: string; value?: string; isSecret?: boolean };
  verb: string;
  isRisky?: boolean;
  /** If it throws, the dialog stays and shows why. */
  act: (value: string) => Promise<unknown>;
};

const question = signal<Question | null>(null);
export const ask = (asked: Question) => void (question.value = asked);

function Form({ title, text, field, verb, isRisky, act, onClose }: Question & { onClose: (isDone: boolean) => unknown }) {
  const [value, problem] = [useSignal(field?.value ?? ""), useSignal("")];
  const submit = (event: Event) => {
    event.preventDefault();
    act(value.value).then(
      () => onClose(true),
      (error) => (problem.value = messageOf(error)),
    );
  };
  return (
    <Dialog title={title} onClose={() => onClose(false)}>
      <form onSubmit={submit}>
        <div class="body">
          {typeof text === "string" ? <p>{text}</p> : text}
          {field && (
            <label class="field">
              {field.label}
              <input
                {...(field.isSecret ? { type: "password" } : { type: "text" })}
                required
                autocomplete="off"
                spellcheck={false}
                value={value.value}
                onFocus={({ currentTarget: input }) => input.setSelectionRange(input.value.lastIndexOf("/") + 1, input.value.search(/\.[^/]*$|$/))}
                onInput={(event) => (value.value = event.currentTarget.value)}
              />
            </label>
          )}
          {problem.value && <Note tone="bad">{problem.value}</Note>}
        </div>
        <footer>
          <Button onClick={() => onClose(false)}>Cancel</Button>
          <Button submits kind={isRisky ? "danger" : "primary"}>
            {verb}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

function SecretRequest({ id, name, reason }: Ask) {
  const text = (
    <>
      {reason && <blockquote>{reason}</blockquote>}
      <p class="muted">
        The value is written to <code>.env</code>. The agent learns only its name, but can type it into pages.
      </p>
    </>
  );
  return (
    <Form
      title="The agent needs a secret"
      text={text}
      field={{ label: name, isSecret: true }}
      verb="Save to .env"
      act={(value) => call("answerSecret", { id, value })}
      onClose={(isDone) => isDone || call("answerSecret", { id, value: null })}
    />
  );
}

export function Questions() {
  const [secret] = asks.value;
  return (
    <>
      {question.value && <Form key={question.value} {...question.value} onClose={() => (question.value = null)} />}
      {secret && <SecretRequest key={secret.id} {...secret} />}
    </>
  );
}
