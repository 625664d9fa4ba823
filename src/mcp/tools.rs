//! Every tool and its parameters. This one table gives the schemas and the names that calls may use.

use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Group {
    Browser,
    Flow,
    /// Listed only while a device is attached.
    Device,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Integer,
    Flag,
    OneOf(&'static [&'static str]),
    Texts,
    Mapping,
}

struct Parameter {
    name: &'static str,
    kind: Kind,
    about: &'static str,
    is_required: bool,
}

pub struct Definition {
    pub name: &'static str,
    pub tool: Name,
    pub group: Group,
    only_reads: bool,
    about: &'static str,
    parameters: &'static [Parameter],
}

const fn optional(name: &'static str, kind: Kind, about: &'static str) -> Parameter {
    Parameter { name, kind, about, is_required: false }
}

const fn required(name: &'static str, kind: Kind, about: &'static str) -> Parameter {
    Parameter { name, kind, about, is_required: true }
}

macro_rules! tools {
    ($($group:ident $variant:ident $name:literal $access:ident $about:expr, $parameters:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Name {
            $($variant,)+
        }

        pub const TOOLS: &[Definition] = &[$(Definition {
            name: $name,
            tool: Name::$variant,
            group: Group::$group,
            only_reads: $access,
            about: $about,
            parameters: &$parameters,
        }),+];
    };
}

use Kind::{Flag, Integer, Mapping, OneOf, Text, Texts};

const READS: bool = true;
const ACTS: bool = false;

const SESSION: Parameter = optional("sessionId", Text, "");
const REF: Parameter = optional("ref", Integer, "From a snapshot: 7 for ref=7 or e7");
const SELECTOR: Parameter = optional("selector", Text, "CSS, with :has-text('…')");
const PAGE: Parameter = optional("page", Integer, "Of a long reply, from 1");
const DETAIL: Parameter = optional("detail", OneOf(&["full", "regions"]), "regions: about 25 lines, one per container");
const STORAGE: Parameter =
    optional("storageState", Text, "JSON from browser_storage_state, or its file, to start logged in");
const ENGINE: Parameter = optional("engine", OneOf(&["auto", "servo", "light", "chromium"]), "");
const DEVICE: Parameter = optional("deviceId", Text, "From list_devices; optional when only one is attached");
const WIDGET_ID: Parameter = optional("id", Text, "A resource id, with or without its package");
const PICTURE_PATH: Parameter = optional("path", Text, "Write the PNG to this file instead of returning it");
const FULL_PAGE: Parameter = optional("fullPage", Flag, "");
const FLOW_PATH: Parameter = optional("path", Text, "A flow file");
const FLOW_TEXT: Parameter = optional("yaml", Text, "Or the flow's text");
const ENV: Parameter = optional("env", Mapping, "Variables, as -e sets them");
const ENV_SET: Parameter = optional("envSet", Text, "One of the config's environments");
const OUT: Parameter = optional("out", Text, "The folder to write to");
const OVERWRITE: Parameter = optional("overwrite", Flag, "Replace files");

pub const KINDS: [&str; 16] = [
    "click", "dblclick", "fill", "type", "press", "select", "check", "uncheck", "hover", "drag", "scroll", "back",
    "forward", "reload", "dialog", "tab",
];
const KIND: Parameter = optional("kind", OneOf(&KINDS), "Default click");
const VALUE: Parameter = optional(
    "value",
    Text,
    "fill, type: the text. press: Enter, ctrl+a. select: label or value. check: false to clear. drag: the target's ref or selector. scroll: up, down, left, right. dialog: accept, dismiss, or accept:TEXT for a prompt. tab: its number, close or list",
);

tools! {
    Browser RunnerInfo "runner_info" READS
        "What this host can do: its engines and what each can judge, devices, model, platform and open sessions.", [];
    Browser Open "browser_open" ACTS
        "Open a URL in a new isolated session and get its sessionId. With sessionId, navigate that session instead. Keep one session for a whole scenario; while it is the only one, other calls need no sessionId.",
        [optional("url", Text, "http or https"), optional("sessionId", Text, "An open session"), ENGINE, STORAGE, optional("width", Integer, ""), optional("height", Integer, "")];
    Browser BrowserSnapshot "browser_snapshot" READS
        concat!("What the page shows and what can be worked, one line each, such as `ref=2 textbox \"Username\"`.\n", include_str!("text/legend.md")),
        [SESSION, DETAIL, optional("ref", Integer, "Only this container or element"), PAGE];
    Browser BrowserAct "browser_act" ACTS
        "Act on one element, wait for the page to settle, and get a receipt of what changed (went, dialog opened, toast, error, focus, value, text, net), so a new snapshot is seldom needed. fill replaces a value; type adds to it.",
        [SESSION, REF, SELECTOR, KIND, VALUE];
    Browser WaitFor "browser_wait_for" READS
        "Wait until text or an element is visible, or gone. With only ms, pause.",
        [SESSION, optional("text", Text, "A part of the text"), SELECTOR, optional("gone", Text, "Text or a selector to disappear, or true for that of text or selector"), optional("ms", Integer, "The limit; default 10000")];
    Browser Read "browser_read" READS
        "What the page, or each match of a selector, says.",
        [SESSION, optional("mode", OneOf(&["text", "markdown", "html"]), "Default text"), SELECTOR, REF, PAGE];
    Browser BrowserScreenshot "browser_screenshot" ACTS
        "A PNG of the viewport, the whole page or one element.", [SESSION, PICTURE_PATH, FULL_PAGE, REF];
    Browser Eval "browser_eval" ACTS
        "Run JavaScript in the page: an expression, a function or statements. Promises are awaited.",
        [SESSION, required("script", Text, "")];
    Browser Case "browser_case" ACTS
        "Run steps as one repeatable test that ends CASE PASSED or CASE FAILED at step N. With url and no sessionId it gets a fresh session. Each step has `do`, and names elements by selector or ref: goto{url}, back, forward, reload, act{kind,value}, select{values}, check{checked}, key{key}, hover, drag{to|toRef}, resize{width,height}, upload{files}, fill_form{fields:[{selector,value}],submit|submitRef}, wait{text|selector|gone,ms}, assert{kind,expected,attribute}. Assert kinds: text_contains, text_matches, text_absent, visible, hidden, value, count, url_contains, title_contains, attribute, checked, enabled, disabled.",
        [required("steps", Text, "A JSON list, such as [{\"do\":\"wait\",\"text\":\"Hi\"}]"), optional("url", Text, "Opened first"), optional("sessionId", Text, "An open session"), STORAGE, ENGINE];
    Browser StorageState "browser_storage_state" ACTS
        "The session's cookies and storage, as Playwright's JSON. Any engine can restore it.",
        [SESSION, optional("path", Text, "Write it to this .json file instead of returning it")];
    Browser Capture "browser_capture" ACTS
        "Start a fresh capture for browser_console and browser_network.", [SESSION];
    Browser Console "browser_console" READS
        "Console messages and uncaught errors since browser_capture, or else since the session opened.", [SESSION, PAGE];
    Browser Network "browser_network" READS
        "Requests and their statuses since browser_capture, or else since the session opened.", [SESSION, PAGE];
    Browser Upload "browser_upload" ACTS
        "Attach files from the runner's disk to a file input, hidden or not.", [SESSION, REF, SELECTOR, required("files", Texts, "")];
    Browser Resize "browser_resize" ACTS
        "Set the viewport's size.", [SESSION, required("width", Integer, ""), required("height", Integer, "")];
    Browser Close "browser_close" ACTS
        "Close a session and erase its cookies and storage.", [SESSION];

    Flow Snapshot "snapshot" READS
        concat!("The current screen, which is that of the session last used. On arriving, ask for detail: regions, then use try.\n", include_str!("text/legend.md")),
        [DETAIL, optional("ref", Text, "Only this container or element"), PAGE];
    Flow Try "try" ACTS
        "Run one flow step on the current screen; a step that works here works pasted into a flow. It acts only on exactly one match, and answers `done …` with events and a net: line. Otherwise the screen is untouched, and it answers none or ambiguous with candidates. Start with `openLink: URL`. cheat_sheet lists the commands.",
        [required("step", Text, "YAML, such as `tapOn: Save`"), optional("expect", Text, "An assert step to run next, such as `assertVisible: Saved`"), optional("ref", Text, "Act on this element, such as e7, whatever the step's selector says")];
    Flow Act "act" ACTS
        "Act on a ref of the current screen, and get the flow lines that do the same.",
        [optional("ref", Text, "Such as e7"), KIND, optional("value", Text, "As in browser_act: text, key, option or direction")];
    Flow Resolve "resolve" READS
        "What a flow selector matches on the current screen. It touches nothing.",
        [required("selector", Text, "YAML, such as `Save` or `{text: Edit, rightOf: Milk}`")];
    Flow Diff "diff" READS
        "The snapshot lines that came (+) and went (-) since the last snapshot or diff.", [];
    Flow RunFlow "run_flow" ACTS
        "Run a flow on the current screen, with the project's config and defaultEnvironment.",
        [FLOW_PATH, FLOW_TEXT, ENV, ENV_SET, optional("fresh", Flag, "Run in a new session with no cookies, as `airstep test` does")];
    Flow ValidateFlow "validate_flow" READS
        "Check a flow and the files it uses, running nothing.", [FLOW_PATH, FLOW_TEXT];
    Flow Suggest "suggest" ACTS
        "Selectors that each match exactly one element, the most durable first: for a ref, for what a failed step may mean on the current screen, or for the step at which a flow fails when run.",
        [optional("ref", Text, ""), optional("selector", Text, "Or a step or selector, as YAML"), optional("path", Text, "Or a flow file"), ENV, ENV_SET];
    Flow PatchFlow "patch_flow" ACTS
        "Change one step of a flow file, keeping every other byte. It validates, writes and answers with a diff.",
        [required("path", Text, ""), optional("op", OneOf(&["replace", "insert", "insert-after", "delete"]), "Default replace"), required("at", Text, "Step 4, 4.2 (nested), before.1, after.1, end or line:12"), optional("step", Text, "The new step or steps, as YAML"), optional("was", Text, "Refuse unless this step is there now"), optional("dryRun", Flag, "")];
    Flow Heal "heal" ACTS
        "Run a flow, give steps whose element was renamed or moved a new selector, and prove it by a rerun. It answers with a diff or with why not, and never changes what an assertion expects.",
        [required("path", Text, ""), optional("write", Flag, "Save the fix"), ENV, ENV_SET];
    Flow TakeScreenshot "take_screenshot" ACTS
        "A PNG of the current screen.", [PICTURE_PATH, FULL_PAGE, optional("ref", Text, "Only this element")];
    Flow ConvertCurl "convert_curl" READS
        "A curl command as a request step.", [required("curl", Text, "")];
    Flow RequestToCurl "request_to_curl" READS
        "A request step, or those of a flow, as curl.", [optional("step", Text, "YAML"), FLOW_PATH, FLOW_TEXT];
    Flow ImportPlaywright "import_playwright" ACTS
        "Playwright tests as flows, written to out or else returned. Lists what is not translated.",
        [optional("path", Text, "A spec file or folder"), optional("source", Text, "Or its text"), OUT, OVERWRITE];
    Flow ExportPlaywright "export_playwright" ACTS
        "Write flows as Playwright tests, by default to the config's exports.", [FLOW_PATH, FLOW_TEXT, OUT, OVERWRITE];
    Flow ExportExtester "export_extester" ACTS
        "The same for vscode-extension-tester.", [FLOW_PATH, FLOW_TEXT, OUT, OVERWRITE];
    Flow CheatSheet "cheat_sheet" READS
        "The snapshot notation, receipts, selectors and flow commands on one page.", [];
    Flow ListDevices "list_devices" READS
        "The browser and the attached phones, each with its id and state.", [];

    Device DeviceApp "device_app" ACTS
        "Launch an app, stop it, kill it in the background or clear its data.",
        [DEVICE, optional("action", OneOf(&["launch", "stop", "kill", "clear"]), "Default launch"), required("package", Text, "Such as com.example.app")];
    Device DeviceWaitFor "device_wait_for" READS
        "Wait until text or an element is on the screen, or gone.",
        [DEVICE, optional("text", Text, "A part of the text"), WIDGET_ID, optional("gone", Flag, ""), optional("ms", Integer, "The limit; default 10000")];
    Device DeviceSource "device_source" READS
        "The screen, one line for each element with its class and centre, such as `ref=5 Button \"Connect\" @541,750`.", [DEVICE, PAGE];
    Device DeviceTap "device_tap" ACTS
        "Tap an element, and get a receipt of what changed. A ref, text or id outlasts another screen size; x and y do not.",
        [DEVICE, REF, optional("text", Text, "The whole text"), WIDGET_ID, optional("x", Integer, ""), optional("y", Integer, ""), optional("kind", OneOf(&["tap", "double", "long"]), "Default tap")];
    Device DeviceType "device_type" ACTS
        "Type into a field, or at the focus. Android takes only ASCII.",
        [DEVICE, required("text", Text, ""), REF, WIDGET_ID, optional("clear", Flag, "Empty the field first")];
    Device DeviceSwipe "device_swipe" ACTS
        "Move a finger: up scrolls down.",
        [DEVICE, optional("direction", OneOf(&["up", "down", "left", "right"]), ""), optional("ref", Integer, "Start on this element"), optional("start", Text, "Or two points, such as 50%,80% or 540,1600"), optional("end", Text, "The second point"), optional("ms", Integer, "Default 400")];
    Device DeviceKey "device_key" ACTS
        "Press a key.", [DEVICE, required("key", Text, "Such as Back, Home, Enter or Volume Up")];
    Device DeviceScreenshot "device_screenshot" ACTS
        "A PNG of the screen, or of one element.", [DEVICE, PICTURE_PATH, REF];
    Device DeviceAssert "device_assert" READS
        "Wait for the screen, or one element, to be as expected; an error if it is not.",
        [DEVICE, required("kind", OneOf(&["text_contains", "text_matches", "text_absent", "visible", "hidden", "value", "count", "checked", "enabled", "disabled"]), ""), optional("expected", Text, "The text, pattern, value or count"), REF, WIDGET_ID, optional("ms", Integer, "The limit; default 10000")];
}

impl Definition {
    pub fn parameter_names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.parameters.iter().map(|parameter| parameter.name).collect();
        // Agents also send a flow, file or text, under this one name.
        names.extend(names.contains(&"yaml").then_some("flow"));
        names
    }

    /// Schemas stay flat, with one type for each property, since several clients accept nothing else.
    pub fn listed(&self) -> Tool {
        let properties: Map<_, _> =
            self.parameters.iter().map(|parameter| (parameter.name.into(), parameter.schema())).collect();
        let mut schema = Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
        let needed: Vec<_> =
            self.parameters.iter().filter(|parameter| parameter.is_required).map(|parameter| parameter.name).collect();
        if !needed.is_empty() {
            schema.insert("required".into(), needed.into());
        }
        let tool = Tool::new(self.name, self.about, Arc::new(schema));
        if self.only_reads { tool.annotate(ToolAnnotations::new().read_only(true)) } else { tool }
    }
}

impl Parameter {
    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Text => json!({ "type": "string" }),
            Integer => json!({ "type": "integer" }),
            Flag => json!({ "type": "boolean" }),
            OneOf(words) => json!({ "type": "string", "enum": words }),
            Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Mapping => json!({ "type": "object", "properties": {}, "additionalProperties": { "type": "string" } }),
        };
        if !self.about.is_empty() {
            schema["description"] = self.about.into();
        }
        schema
    }
}
