import { useComputed, useSignal } from "@preact/signals";
import { History, LoaderCircle, MessagesSquare, SlidersHorizontal, Sparkles, SquarePen, Trash2 } from "lucide-preact";

import { ask } from "../dialogs";
import { call } from "../server";
import { PROVIDERS } from "../settings/model";
import { chat, isAgentBusy, sentence, settings, settingsPage } from "../state";
import { Button, Empty, Note, Switch, useLoaded, useStickToEnd, when, withCode } from "../ui";
import { Composer, attach, propose } from "./composer";
import { Entry, showsDetails } from "./feed";

const STARTERS = ["Write a test that signs in", "Why did the last run fail?", "Which parts of the app have no test?"];

function Feed() {
  const { id, items } = chat.value;
  const scrolling = useStickToEnd<HTMLDivElement>(`${id} ${items.findLastIndex((item) => item.kind === "user")} ${showsDetails.value}`);
  return (
    <div class="feed scroll" role="log" aria-label="Conversation" key={id} {...scrolling}>
      {items.map((item, index) => <Entry key={index} item={item} index={index} />)}
      {items.length === 0 && (
        <Empty icon={Sparkles} title="Ask for a test">
          <p>The agent works the screen, writes the flow, runs it and mends it. You see each edit as a diff, and can undo it.</p>
          <div class="starters">{STARTERS.map((text) => <Button key={text} onClick={() => propose(text)}>{text}</Button>)}</div>
        </Empty>
      )}
    </div>
  );
}

function PastChats({ onPick }: { onPick: () => void }) {
  const removed = useSignal(0);
  const { value: chats, problem } = useLoaded(() => (void removed.value, call("chats", {})));
  const remove = (id: string) =>
    ask({ title: "Delete this chat?", text: "Its checkpoints go with it. Your flows stay as they are.", verb: "Delete", isRisky: true, act: () => call("removeChat", { id }).then(() => removed.value++) });
  return (
    <div class="scroll list" role="group" aria-label="Past chats">
      {problem && <Note tone="bad">{problem}</Note>}
      {chats?.length === 0 && <Empty icon={MessagesSquare} title="No chats in this project yet" />}
      {chats?.map(({ id, title, changedAt }) => (
        <div key={id} class="pair">
          <button type="button" aria-current={id === chat.value.id} onClick={() => call("openChat", { id }).then(onPick)}>
            <span class="lines">
              <span class="ellipsis">{title || "Untitled"}</span>
              <span class="faint">{when(changedAt)}</span>
            </span>
          </button>
          <Button icon={Trash2} label="Delete chat" onClick={() => remove(id)} />
        </div>
      ))}
    </div>
  );
}

function PhaseLine() {
  const phase = useComputed(() => chat.value.phase).value;
  return (
    <div class="phase" role="status">
      {phase && <><LoaderCircle size={14} class="spin" /> <strong>{sentence(`${phase.name} `)}</strong> <span class="ellipsis">{phase.subject}</span></>}
    </div>
  );
}

function Footer() {
  const [{ input, cached, output }, model] = [useComputed(() => chat.value.usage).value, settings.value?.chat];
  const short = (count: number) => count.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 }).toLowerCase();
  return (
    <footer>
      <span class="ellipsis">{model && (model.modelInUse ?? PROVIDERS[model.provider].name)}</span>
      <span title={`Tokens in this chat: ${input} input, ${cached} cached, ${output} output`}>{`${short(input)} in · ${short(cached)} cached · ${short(output)} out`}</span>
    </footer>
  );
}

export function ChatPanel() {
  const [isListing, isOver] = [useSignal(false), useSignal(false)];
  const problem = settings.value?.fault ?? settings.value?.chat?.problem;
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    isOver.value = event.type === "dragover";
    if (event.type === "drop") return attach(event.dataTransfer.files);
  };
  return (
    <aside class={`chat ${isOver.value ? "dropping" : ""}`} aria-label="Chat" onDragOver={onDrag} onDragLeave={onDrag} onDrop={onDrag}>
      <div class="bar">
        <h2>{isListing.value ? "History" : "Agent"}</h2>
        <span class="spacer" />
        {!isListing.value && <Switch on={showsDetails.value} onChange={(on) => (showsDetails.value = on)}>Details</Switch>}
        <Button icon={History} label="History" pressed={isListing.value} disabled={isAgentBusy.value} onClick={() => (isListing.value = !isListing.value)} />
        <Button icon={SquarePen} label="New chat" disabled={isAgentBusy.value} onClick={() => call("openChat", { id: null }).then(() => (isListing.value = false))} />
        <Button icon={SlidersHorizontal} label="AI settings" onClick={() => (settingsPage.value = "model")} />
      </div>
      {isListing.value ? (
        <PastChats onPick={() => (isListing.value = false)} />
      ) : (
        <>
          <Feed />
          <PhaseLine />
          {problem && (
            <Note>
              <span>{withCode(sentence(problem))}</span>
              {!settings.value?.fault && <Button onClick={() => (settingsPage.value = "model")}>Set up</Button>}
            </Note>
          )}
          <Composer />
          <Footer />
        </>
      )}
    </aside>
  );
}
