// One feed: words, steps, diffs and endings, each where it happened.
import { computed, useSignal } from "@preact/signals";
import { Check, CircleAlert, CircleStop, FileDiff, FileText, Flag, ShieldCheck, TriangleAlert, Undo2 } from "lucide-preact";
import { useMemo } from "preact/hooks";

import { ask } from "../dialogs";
import { openFile } from "../editor/buffers";
import type { Item, Outcome } from "../protocol";
import { Conflict, call } from "../server";
import { isAgentBusy, remembered, sentence } from "../state";
import { Button, StatusMark, withCode } from "../ui";
import { Markdown } from "./markdown";

type Of<Kind> = Extract<Item, { kind: Kind }>;

export const showsDetails = remembered("details", false);
/** A new object at each flip, which ends what was opened or closed by hand. */
const detailsSwitch = computed(() => ({ isOn: showsDetails.value }));

function Message({ said, isQueued }: Of<"user">) {
  return (
    <div class="message">
      {said.images.length + said.files.length > 0 && (
        <div class="attachments">
          {said.images.map(({ name, mediaType, base64 }, index) => <img key={index} src={`data:${mediaType};base64,${base64}`} alt={name} title={name} />)}
          {said.files.map(({ name }, index) => <span key={index} class="badge"><FileText size={12} />{name}</span>)}
        </div>
      )}
      {said.text && <p>{said.text}</p>}
      {isQueued && <span class="faint">{isAgentBusy.value ? "Queued" : "Not sent yet; it goes with your next message"}</span>}
    </div>
  );
}

function Step({ tool, subject, input, output, png, hasFailed }: Of<"step">) {
  const [picked, all] = [useSignal<{ isOpen: boolean; under: object } | null>(null), detailsSwitch.value];
  const isOpen = picked.value?.under === all ? picked.value.isOpen : all.isOn;
  return (
    <div class="call">
      <button type="button" aria-expanded={isOpen} onClick={() => (picked.value = { isOpen: !isOpen, under: all })}>
        <StatusMark status={output === null ? null : hasFailed ? "failed" : "passed"} />
        <strong>{tool}</strong> <span class="ellipsis">{subject}</span>
      </button>
      {isOpen && (input || output || png) && (
        <div class="detail">
          {input && <pre>{input}</pre>}
          {output && <pre>{output}</pre>}
          {png && <img src={`data:image/png;base64,${png}`} alt="The screenshot that the agent got" />}
        </div>
      )}
    </div>
  );
}

function Edit({ path, diff, wasThere, isThere }: Of<"edit">) {
  const lines = diff.replace(/\n$/, "").split("\n").slice(1);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };
  return (
    <figure class="edit card">
      <figcaption>
        <button type="button" title={`Open ${path}`} disabled={!isThere} onClick={() => openFile(path)}>
          <FileDiff size={14} />
          <span class="ellipsis">{path}</span>
        </button>
        {!(wasThere && isThere) && <span class="badge">{isThere ? "New" : "Deleted"}</span>}
        <span class="spacer" />
        {count("+") > 0 && <span class="plus">+{count("+")}</span>}
        {count("-") > 0 && <span class="minus">−{count("-")}</span>}
      </figcaption>
      <div class="diff" tabIndex={0} role="group" aria-label={`Changes to ${path}`}>
        {lines.map((line, index) => <div key={index} class={kinds[line[0]]}>{line.startsWith("@") ? "⋯" : line}</div>)}
      </div>
    </figure>
  );
}

async function restore(index: number) {
  try {
    await call("restore", { index, force: false });
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    const text = `${error.message}. Restoring undoes those changes too. They are kept in a new checkpoint.`;
    ask({ title: "Restore over other edits?", text, verb: "Restore anyway", isRisky: true, act: () => call("restore", { index, force: true }) });
  }
}

function Checkpoint({ index }: { index: number }) {
  return (
    <div class="checkpoint">
      <Flag size={13} /> Checkpoint <hr />
      <Button icon={Undo2} kind="quiet" hint="Put the files back as they were here" disabled={isAgentBusy.value} onClick={() => restore(index)}>Restore</Button>
    </div>
  );
}

const ENDINGS: Record<Outcome, [typeof Check, string]> = {
  finished: [Check, "Done"],
  verified: [ShieldCheck, "Done, verified"],
  unverified: [TriangleAlert, "Done, not verified"],
  stopped: [CircleStop, "Done, stopped"],
  failed: [CircleAlert, "Done, with an error"],
  interrupted: [TriangleAlert, "Done, interrupted"],
};

function Done({ outcome, text }: Of<"done">) {
  const [Icon, words] = ENDINGS[outcome];
  return (
    <div class={`done ${outcome}`}>
      <Icon size={15} />
      <div><strong>{words}</strong>{text && <p>{withCode(outcome === "failed" ? sentence(text) : text)}</p>}</div>
    </div>
  );
}

export function Entry({ item, index }: { item: Item; index: number }) {
  return useMemo(() => {
    if (item.kind === "user") return <Message {...item} />;
    if (item.kind === "step") return <Step {...item} />;
    if (item.kind === "edit") return <Edit {...item} />;
    if (item.kind === "done") return <Done {...item} />;
    if (item.kind === "checkpoint") return <Checkpoint index={index} />;
    return item.kind === "text" ? <Markdown text={item.text} /> : <p class="notice">{item.text}</p>;
  }, [item]);
}
