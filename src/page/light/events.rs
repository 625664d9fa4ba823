//! Holds dialogs open, and tells the page script of response headers that Lightpanda ignores.

use std::collections::HashMap;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::page::events::{close_tabs, text};
use crate::page::state::{Shared, State};
use crate::page::{Dialog, Page, scripts};

/// Lightpanda dismisses a dialog at once, so `js/light/apis.js` blocks on a request to this address instead.
const DIALOG_ADDRESS: &str = "http://dialog.airstep.invalid/*";
/// Ends the address of each request that the page script makes for itself.
const OWN_REQUEST: &str = "#airstep";
/// What a tab that closes itself writes to the console.
const CLOSING: &str = "\u{1}airstep closing";
/// What a document writes there once it listens for being left.
const PARTING: &str = "\u{1}airstep parting";

#[derive(Default)]
pub struct Notes {
    /// The held request of the open dialog.
    dialog: Value,
    /// What to tell each frame's next document.
    gaps: HashMap<String, &'static str>,
}

impl Shared {
    /// Says whether the event concerns no one else.
    pub(in crate::page) fn light_event(&self, state: &mut State, session: &str, method: &str, params: &Value) -> bool {
        let report = |context: &Value, cause: &str| {
            let expression = scripts::call("gap", json!({ "cause": cause }), 0);
            self.connection.call(
                session,
                "Runtime.evaluate",
                json!({ "expression": expression, "contextId": context }),
            );
        };
        match method {
            "Target.attachedToTarget" => {
                let patterns = json!({ "patterns": [{ "urlPattern": DIALOG_ADDRESS }] });
                self.connection.call(text(&params["sessionId"]), "Fetch.enable", patterns);
            }
            "Fetch.requestPaused" => {
                let asked: Value = serde_json::from_str(text(&params["request"]["postData"])).unwrap_or_default();
                let [kind, message, default] = ["kind", "message", "default"].map(|key| text(&asked[key]).to_owned());
                state.dialog = Some(Dialog { kind, message, default, typed: None, session: session.into() });
                state.light.dialog = params["requestId"].clone();
                return true;
            }
            "Network.requestWillBeSent" => return text(&params["request"]["url"]).ends_with(OWN_REQUEST),
            "Network.responseReceived" if !self.named => {
                let (id, kind) = (text(&params["frameId"]), text(&params["type"]));
                let frames = state.tab_of(id).map(|tab| tab.frames.as_slice()).unwrap_or_default();
                let frame = frames.iter().find(|frame| frame.id == id);
                match ignored_header(kind, &params["response"], frame.is_none_or(|frame| frame.parent.is_some())) {
                    Some(cause) if kind == "Document" => drop(state.light.gaps.insert(id.into(), cause)),
                    Some(cause) => report(&json!(frame.and_then(|frame| frame.context)), cause),
                    None => {}
                }
            }
            // Lightpanda shows an empty document in place of the page whose link was an attachment.
            "Browser.downloadWillBegin" if self.named => {
                if let Some(tab) = state.tab_of(text(&params["frameId"])) {
                    self.connection.call(&tab.session, "Runtime.evaluate", json!({ "expression": "history.back()" }));
                }
            }
            "Runtime.consoleAPICalled" if params["args"][0]["value"] == CLOSING => {
                let context = params["executionContextId"].as_i64();
                close_tabs(state, |tab| tab.guest && tab.frames[0].context == context);
                return true;
            }
            "Runtime.consoleAPICalled" if params["args"][0]["value"] == PARTING => {
                let context = params["executionContextId"].as_i64();
                if let Some(frame) =
                    state.tabs.iter().flat_map(|tab| &tab.frames).find(|frame| frame.context == context)
                {
                    let cause = "the previous page listened for being left, which it does not tell pages";
                    state.light.gaps.insert(frame.id.clone(), cause);
                }
                return true;
            }
            "Runtime.executionContextCreated" => {
                let context = &params["context"];
                if let Some(cause) = state.light.gaps.remove(text(&context["auxData"]["frameId"])) {
                    report(&context["id"], cause);
                }
            }
            _ => {}
        }
        false
    }
}

/// What Chromium would do about a response, and Lightpanda does not.
fn ignored_header(kind: &str, response: &Value, framed: bool) -> Option<&'static str> {
    let header = |wanted: &str| {
        let found = response["headers"].as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
        found.1.as_str().map(str::to_ascii_lowercase)
    };
    let policy = header("content-security-policy").unwrap_or_default();
    let mime = text(&response["mimeType"]);
    match kind {
        "Document" if ["-src", "sandbox", "form-action", "trusted-types"].iter().any(|word| policy.contains(word)) => {
            Some("the page has a Content-Security-Policy, which it does not enforce")
        }
        "Document" if framed && (policy.contains("frame-ancestors") || header("x-frame-options").is_some()) => {
            Some("a frame's page limits who may embed it, which it does not enforce")
        }
        "Document" if header("content-disposition").is_some_and(|how| how.starts_with("attachment")) => {
            Some("it leaves the page when the server answers with an attachment")
        }
        "Document" if header("refresh").is_some() => Some("the page has a Refresh header"),
        "Script" if response["status"] == 200 && !mime.contains("script") => {
            Some("a script is served with a type that Chromium may refuse")
        }
        _ => None,
    }
}

impl Page {
    /// `None` dismisses the dialog.
    pub(in crate::page) fn light_answer(&self, dialog: &Dialog, answer: Option<&str>) {
        let mut state = self.shared.state();
        state.acted = true;
        let response = json!({
            "requestId": state.light.dialog.take(),
            "responseCode": 200,
            "responseHeaders": [{ "name": "access-control-allow-origin", "value": "*" }],
            "body": BASE64_STANDARD.encode(json!(answer).to_string()),
        });
        self.context.connection.call(&dialog.session, "Fetch.fulfillRequest", response);
    }
}
