import { useSignal } from "@preact/signals";

import type { Provider, Settings } from "../protocol";
import { call } from "../server";
import { loadSettings, messageOf } from "../state";
import { Button, Copyable, Note, withCode } from "../ui";

type About = { name: string; about: string; model: string; endpoint?: string; key?: string; install?: string };

export const PROVIDERS: Record<Provider, About> = {
  anthropic: { name: "Anthropic API", about: "With an API key", endpoint: "https://api.anthropic.com", model: "claude-opus-4-8", key: "API key" },
  openai: { name: "OpenAI-compatible", about: "Ollama, vLLM, a hosted API", endpoint: "http://localhost:11434/v1", model: "One that can call tools", key: "API key (optional)" },
  "claude-code": { name: "Claude Code", about: "Your Claude plan", model: "Its default", install: "npm install -g @anthropic-ai/claude-code && claude" },
  codex: { name: "Codex", about: "Your ChatGPT plan", model: "Its default", install: "npm install -g @openai/codex && codex login" },
  gemini: { name: "Gemini CLI", about: "With a Gemini API key", model: "Its default", key: "API key", install: "npm install -g @google/gemini-cli" },
  opencode: { name: "OpenCode", about: "Its own providers", model: "Its default, or provider/model", install: "npm install -g opencode-ai && opencode auth login" },
};

const KEY_PLACES = {
  keychain: "A key is in the OS keychain.",
  memory: "There is no keychain here, so the key is kept only until the studio quits.",
  environment: "The key comes from the config or the environment.",
};

export function ModelPage({ chat, installed, fault }: Settings) {
  const blank = (provider: Provider) => {
    const saved = provider === chat?.provider ? chat : null;
    return { provider, endpoint: saved?.endpoint ?? "", model: saved?.model ?? "", key: "" };
  };
  const form = useSignal(blank(chat?.provider ?? "anthropic"));
  const outcome = useSignal<{ problem?: string; isSaved?: boolean }>({});
  const { provider } = form.value;
  const [about, keyPlace] = [PROVIDERS[provider], provider === chat?.provider ? chat.key : null];
  const change = (next: typeof form.value) => ([form.value, outcome.value] = [next, {}]);
  const save = async (key: string | null) => {
    try {
      await call("choose", { ...form.value, key });
      await loadSettings();
      [form.value, outcome.value] = [{ ...form.value, key: "" }, { isSaved: true }];
    } catch (error) {
      outcome.value = { problem: messageOf(error) };
    }
  };
  const field = (name: "endpoint" | "model" | "key", label: string, placeholder: string) => (
    <label class="field">
      {label}
      <input {...(name === "key" ? { type: "password" } : { type: "text" })} autocomplete="off" spellcheck={false} placeholder={placeholder} value={form.value[name]} onInput={(event) => change({ ...form.value, [name]: event.currentTarget.value })} />
    </label>
  );
  return (
    <form onSubmit={(event) => (event.preventDefault(), save(form.value.key || null))}>
      <h3>Model</h3>
      <p class="muted">{withCode("Saved in the `ai` block of config.yaml. Keys never go into that file.")}</p>
      <div class="providers" role="radiogroup" aria-label="Provider">
        {(Object.keys(PROVIDERS) as Provider[]).map((one) => (
          <label key={one} class={one === provider ? "chosen" : ""}>
            <input type="radio" name="provider" checked={one === provider} onChange={() => change(blank(one))} />
            <span class="lines"><strong>{PROVIDERS[one].name}</strong><span class="faint">{PROVIDERS[one].about}</span></span>
          </label>
        ))}
      </div>
      {about.install && !installed.includes(provider) && (
        <div class="field">It is not installed. Run this in the terminal:<Copyable label="Copy the command" text={about.install} /></div>
      )}
      <div class="columns">
        {about.endpoint && field("endpoint", "Endpoint", about.endpoint)}
        {field("model", "Model", about.model)}
      </div>
      {about.key && field("key", about.key, keyPlace ? "Leave empty to keep the current one" : "")}
      {keyPlace && <p class="muted">{KEY_PLACES[keyPlace]}</p>}
      {(outcome.value.problem ?? fault) && <Note tone="bad">{outcome.value.problem ?? fault}</Note>}
      <div class="actions">
        <span class="muted" role="status">{outcome.value.isSaved && "Saved."}</span>
        {keyPlace && keyPlace !== "environment" && <Button onClick={() => save("")}>Forget the key</Button>}
        <Button submits kind="primary">Save model</Button>
      </div>
    </form>
  );
}
