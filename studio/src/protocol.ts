// What the server takes and tells. src/studio/api.rs and socket.rs have the same in Rust.

export type Status = "passed" | "failed" | "undecided" | "error";
export type StepStatus = Status | "warned" | "skipped";

export type Mark = { isError: boolean; message: string; line: number; column: number; width: number };
export type Listing = { files: Record<string, string>; isCut: boolean };

export type Frame = {
  png: string | null;
  url: string;
  viewport: { width: number; height: number };
  dialog: string | null;
  isOpen: boolean;
};

export type Gesture =
  | { kind: "open"; address: string }
  | { kind: "tap" | "assert"; x: number; y: number }
  | { kind: "choose"; x: number; y: number; option: string }
  | { kind: "type"; text: string }
  | { kind: "step"; yaml: string }
  | { kind: "answer"; accept: boolean };

export type Line = {
  title: string;
  depth: number;
  status: StepStatus | null;
  durationMs: number;
  path: string;
  line: number;
  problem: string | null;
};

export type Progress = {
  isBusy: boolean;
  isFollowing: boolean;
  name: string;
  lines: Line[];
  status: Status | null;
  durationMs: number;
  passed: number;
  failed: number;
  problem: string | null;
  stored: string | null;
};

export type Tally = { passed: number; failed: number; undecided: number; errors: number; skipped: number };
export type Summary = { id: string; title: string; startedAt: string; durationMs: number; devices: string[]; tally: Tally };

export type Problem = {
  message: string;
  expected: string | null;
  actual: string | null;
  candidates: string[];
  screenshot: string | null;
  snapshot: string | null;
  console: string[];
  requests: string[];
};

export type StepResult = {
  title: string;
  status: StepStatus;
  durationMs: number;
  location: { path: string; line: number };
  problem?: Problem;
  steps?: StepResult[];
};

export type FlowReport = {
  name: string;
  path: string;
  passed: boolean;
  status: Status;
  durationMs: number;
  domOnly?: boolean;
  runner?: string;
  problem?: Problem;
  steps: StepResult[];
};

export type Image = { name: string; mediaType: string; base64: string };
export type TextFile = { name: string; text: string };
export type Said = { text: string; images: Image[]; files: TextFile[]; open: string | null };
export type Outcome = "finished" | "verified" | "unverified" | "stopped" | "failed" | "interrupted";

export type Item =
  | { kind: "user"; said: Said; isQueued: boolean }
  | { kind: "text" | "notice"; text: string }
  | { kind: "step"; tool: string; subject: string; input: string; output: string | null; png: string | null; hasFailed: boolean }
  | { kind: "checkpoint"; files: Record<string, unknown> }
  | { kind: "edit"; path: string; diff: string; wasThere: boolean; isThere: boolean }
  | { kind: "done"; outcome: Outcome; text: string };

export type Usage = { input: number; cached: number; output: number };
export type Phase = { name: "thinking" | "working" | "verifying"; subject?: string };
export type Chat = { id: string; items: Item[]; usage: Usage; phase: Phase | null };
export type Change = { put?: { index: number; item: Item }; append?: { index: number; text: string }; usage?: Usage };
export type Ask = { id: string; name: string; reason: string };

export type Preferences = { thorough: boolean; verified: boolean; privacy: boolean; theme: string | null };
export type Provider = "anthropic" | "openai" | "claude-code" | "codex" | "gemini" | "opencode";

export type Settings = Preferences & {
  chat: {
    provider: Provider;
    endpoint: string | null;
    model: string | null;
    modelInUse: string | null;
    key: "keychain" | "memory" | "environment" | null;
    privacy: boolean | null;
    masks: boolean;
    problem: string | null;
  } | null;
  fault: string | null;
  installed: Provider[];
  hasMaskingModel: boolean;
  hasApp: boolean;
  mcp: { url: string; token: string } | null;
};

export type Schema = { description?: string; properties?: Record<string, Schema>; anyOf?: Schema[]; $ref?: string };
type Path = { path: string };
type Id = { id: string };

/** Each call's arguments and answer. */
export type Calls = {
  read: [Path, { text: string; version: string }];
  write: [Path & { text: string; seen: string | null }, string];
  rename: [Path & { to: string }, null];
  remove: [Path, null];
  check: [Path & { text: string }, Mark[]];
  schema: [object, Schema & { definitions: Record<string, Schema> }];
  run: [{ paths: string[] }, null];
  stopRun: [object, null];
  gesture: [{ gesture: Gesture }, { lines: string[]; options: string[] }];
  devices: [object, { name: string; about: string; problem: string | null }[]];
  selectDevice: [{ name: string | null }, null];
  runs: [object, Summary[]];
  report: [Id, { flows: FlowReport[] }];
  htmlReport: [Id, string];
  picture: [Path, string];
  say: [{ said: Said }, null];
  stopTurn: [object, null];
  chats: [object, (Id & { title: string; changedAt: string })[]];
  openChat: [{ id: string | null }, null];
  removeChat: [Id, null];
  restore: [{ index: number; force: boolean }, null];
  answerSecret: [Id & { value: string | null }, null];
  settings: [object, Settings];
  prefer: [Partial<Preferences>, null];
  choose: [{ provider: Provider; endpoint: string; model: string; key: string | null }, null];
  projectPrivacy: [{ privacy: boolean | null }, null];
  serveMcp: [{ on: boolean }, null];
  skill: [{ install: boolean }, { agent: string; path: string; state: string }[]];
};

export type Events = {
  workspace: string;
  tree: Listing | null;
  run: Progress;
  frame: Frame | null;
  device: string | null;
  asks: Ask[];
  chat: Chat;
  record: Change;
  phase: Phase | null;
};
