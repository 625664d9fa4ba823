// The message box, with its attachments, modes and chips.
import { signal } from "@preact/signals";
import { ArrowUp, Brain, CircleStop, FileText, Paperclip, PencilLine, ShieldCheck, X, Zap } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { openPath, saveAll } from "../editor/buffers";
import type { Image, TextFile } from "../protocol";
import { call } from "../server";
import { complain, isAgentBusy, isChatShown, prefer, remembered, settings } from "../state";
import { Button } from "../ui";

const [MAX_IMAGES, MAX_FILES, MAX_IMAGE_BYTES, MAX_FILE_BYTES] = [4, 8, 5 << 20, 256 << 10];

const CHIPS = {
  "Re-runnable": "Make the flow re-runnable: it must pass twice in a row, with fresh data each time, and clean up what it creates.",
  Parameterize: "Parameterize the flow: move its addresses, accounts and data into variables with defaults, and its secrets into .env.",
  "Adapt to state": "Make the flow adapt to the state it finds, such as being signed in already or a banner in the way, with conditional steps.",
  "Run to green": "Run the flow in a fresh session and mend it until it passes, without weakening any assertion.",
};

const draft = remembered("draft", "");
const images = signal<Image[]>([]);
const files = signal<TextFile[]>([]);
const isSending = signal(false);

/** Puts words into the box, for the user to send. */
export function propose(text: string) {
  draft.value = text;
  isChatShown.value = true;
  setTimeout(() => document.querySelector<HTMLElement>(".composer textarea")?.focus());
}

async function attachOne(file: File) {
  const [{ name, type }, isImage] = [file, /^image\/(png|jpeg|gif|webp)$/.test(file.type)];
  if (file.size > (isImage ? MAX_IMAGE_BYTES : MAX_FILE_BYTES)) throw new Error(`${name} is too large; the limit is ${isImage ? "5 MB for an image" : "256 KB for a text file"}`);
  if (isImage ? images.value.length >= MAX_IMAGES : files.value.length >= MAX_FILES) throw new Error(`a message takes up to ${MAX_IMAGES} images and ${MAX_FILES} files`);
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    Object.assign(reader, { onload: resolve, onerror: () => reject(reader.error) });
    if (isImage) reader.readAsDataURL(file);
    else reader.readAsText(file);
  });
  const text = reader.result as string;
  if (isImage) images.value = [...images.value, { name, mediaType: type, base64: text.slice(text.indexOf(",") + 1) }];
  else if (text.includes("\0")) throw new Error(`${name} is neither text nor a PNG, JPEG, GIF or WebP image`);
  else files.value = [...files.value, { name, text }];
}

export async function attach(list: FileList | null | undefined) {
  for (const file of Array.from(list ?? [])) await attachOne(file).catch(complain);
}

async function send(directive = "") {
  const typed = draft.value;
  const said = { text: [typed.trim(), directive].filter(Boolean).join("\n\n"), images: images.value, files: files.value, open: openPath.value };
  if (isSending.value || !(said.text || said.images.length || said.files.length)) return;
  isSending.value = true;
  try {
    // The agent reads the disk.
    await saveAll();
    await call("say", { said });
    [draft.value, images.value, files.value] = [draft.value.replace(typed, ""), [], []];
  } finally {
    isSending.value = false;
  }
}

function Attachments() {
  const remove = (one: Image | TextFile) => {
    [images.value, files.value] = [images.value.filter((other) => other !== one), files.value.filter((other) => other !== one)];
  };
  const all = [...images.value, ...files.value];
  if (all.length === 0) return null;
  return (
    <div class="attachments">
      {all.map((one) => (
        <span class="badge" key={one}>
          {"base64" in one ? <img src={`data:${one.mediaType};base64,${one.base64}`} alt="" /> : <FileText size={12} />}
          <span class="ellipsis">{one.name}</span>
          <button type="button" aria-label={`Remove ${one.name}`} onClick={() => remove(one)}><X size={12} /></button>
        </span>
      ))}
      {images.value.length > 0 && settings.value?.chat?.masks && <span class="badge warn">Images cannot be masked; remove them to send</span>}
    </div>
  );
}

export function Composer() {
  const [box, picker] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null)];
  const { thorough, verified } = settings.value ?? {};
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft.value]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape" && isAgentBusy.value) return call("stopTurn", {});
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    return send();
  };
  return (
    <div class="composer">
      <div class="box">
        <Attachments />
        <textarea ref={box} rows={2} aria-label="Message" placeholder={isAgentBusy.value ? "Add to the turn that is under way" : "Describe a test, or what to mend"} value={draft.value} onInput={(event) => (draft.value = event.currentTarget.value)} onKeyDown={onKeyDown} onPaste={(event) => attach(event.clipboardData?.files)} />
        <div class="tools">
          <input ref={picker} type="file" multiple hidden onChange={({ currentTarget: input }) => attach(input.files).then(() => (input.value = ""))} />
          <Button icon={Paperclip} label="Attach images or text files" onClick={() => picker.current?.click()} />
          <Button icon={thorough ? Brain : Zap} kind="quiet" hint="Fast thinks little between steps, and Thorough in full. Anthropic and Claude Code only." onClick={() => prefer({ thorough: !thorough })}>{thorough ? "Thorough" : "Fast"}</Button>
          <Button icon={verified ? ShieldCheck : PencilLine} kind="quiet" hint="A Verified turn ends on a green run, or says that it could not get one. Draft leaves running to the model." onClick={() => prefer({ verified: !verified })}>{verified ? "Verified" : "Draft"}</Button>
          <span class="spacer" />
          {isAgentBusy.value && <Button icon={CircleStop} kind="" label="Stop the turn" hint="Esc" onClick={() => call("stopTurn", {})} />}
          <Button icon={ArrowUp} kind="primary" label="Send" hint="Enter" disabled={!draft.value.trim() && images.value.length + files.value.length === 0} onClick={() => send()} />
        </div>
      </div>
      <div class="chips">
        {Object.entries(CHIPS).map(([name, directive]) => <button type="button" key={name} title={directive} onClick={() => send(directive)}>{name}</button>)}
      </div>
    </div>
  );
}
