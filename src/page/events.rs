//! Keeps a session's state in step with the engine's events.

use std::time::Instant;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::requests::network_event;
use super::scripts;
use super::state::{ConsoleLine, Dialog, Download, Frame, Happening, Shared, State, Tab, remember};
use super::storage::Origin;
use crate::config::EngineKind;
use crate::engine::{Event, Listener};

/// Starts a console message that the page script means for Rust.
const SIGNAL: &str = "\u{1}airstep ";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Signal {
    /// A tab is about to leave this origin.
    Leaving(Origin),
    /// This origin has been given its saved storage.
    Restored(String),
    /// A link has started to save a file.
    Saving(serde::de::IgnoredAny),
    /// A file from an engine that has no downloads of its own.
    Download { name: String, base64: String },
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Listener for Shared {
    fn event(&self, Event { session, method, params }: &Event) {
        let state = &mut *self.state();
        let own = state.tabs.iter().any(|tab| tab.session == *session);
        if self.kind == EngineKind::Light && self.light_event(state, session, method, params) {
            return self.changed.notify_waiters();
        }
        match method.split_once('.').unwrap_or_default() {
            ("Target", name) => self.target_event(state, name, params),
            ("Browser", name) => self.download_event(state, name, params),
            _ if !own => return,
            ("Page", "javascriptDialogOpening") => self.dialog_opened(state, session, params),
            ("Page", name) => frame_event(state, session, name, params),
            ("Network", name) => network_event(state, name, params),
            ("Runtime", name) => self.runtime_event(state, name, params),
            ("Inspector", "targetCrashed") => state.broken = Some("its page process ended".into()),
            _ => return,
        }
        self.changed.notify_waiters();
    }

    fn closed(&self, reason: &str) {
        self.state().broken = Some(reason.into());
        self.changed.notify_waiters();
    }
}

impl Shared {
    fn target_event(&self, state: &mut State, name: &str, params: &Value) {
        let (session, info) = (text(&params["sessionId"]), &params["targetInfo"]);
        let url = text(&info["url"]);
        let is_own =
            if self.is_borrowed { !url.starts_with("devtools:") } else { info["browserContextId"] == *self.context };
        if name == "attachedToTarget" && info["type"] == "page" && is_own {
            let mut tab = new_tab(text(&info["targetId"]), session);
            let send = |method, params| self.connection.call(session, method, params);
            for domain in ["Page.enable", "Runtime.enable", "Network.enable"] {
                send(domain, json!({}));
            }
            if self.kind == EngineKind::Chromium {
                send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
                // Its flags set the language, but not that of `Intl`.
                self.locale.iter().for_each(|locale| {
                    _ = send("Emulation.setLocaleOverride", json!({ "locale": locale.to_string() }))
                });
            }
            let mut script = json!({ "source": scripts::source(self.kind, self.named) });
            if self.is_borrowed {
                script["runImmediately"] = true.into();
            } else {
                send("Emulation.setDeviceMetricsOverride", scripts::metrics(state.viewport));
            }
            tab.ready = Some(send("Page.addScriptToEvaluateOnNewDocument", script));
            tab.settings_script = self.install_settings(session, &state.settings);
            if self.is_borrowed && params["waitingForDebugger"] != true {
                // The app had this window before airstep came.
                state.used.insert(0, tab.id.clone());
                return state.tabs.push(Tab { url: url.into(), commits: 1, ..tab });
            }
            add_tab(state, tab);
        } else if name == "detachedFromTarget" {
            close_tabs(state, |tab| tab.session == session);
        }
    }

    fn dialog_opened(&self, state: &mut State, session: &str, params: &Value) {
        let [kind, message, default] = ["type", "message", "defaultPrompt"].map(|key| text(&params[key]).to_owned());
        if kind == "beforeunload" {
            self.connection.call(session, "Page.handleJavaScriptDialog", json!({ "accept": true }));
        } else {
            state.dialog = Some(Dialog { kind, message, default, typed: None, session: session.into() });
        }
    }

    fn download_event(&self, state: &mut State, name: &str, params: &Value) {
        let id = text(&params["guid"]);
        if name == "downloadWillBegin" {
            let Some(tab) = state.tab_of(text(&params["frameId"])) else { return };
            tab.stop_navigating();
            let name = params["suggestedFilename"].as_str().map_or_else(|| file_name(params), Into::into);
            state.saving = None;
            state.downloads.insert(id.into(), name);
        } else if params["state"] != "inProgress"
            && let Some(name) = state.downloads.remove(id)
            && params["state"] == "completed"
        {
            remember(&mut state.happenings, Happening::Downloaded(Download { name, file: self.folder.join(id) }));
        }
    }

    fn runtime_event(&self, state: &mut State, name: &str, params: &Value) {
        let (level, line) = match name {
            "executionContextCreated" if params["context"]["auxData"]["isDefault"] == true => {
                let id = text(&params["context"]["auxData"]["frameId"]);
                let frame = state.tabs.iter_mut().flat_map(|tab| &mut tab.frames).find(|frame| frame.id == id);
                return frame.into_iter().for_each(|frame| frame.context = params["context"]["id"].as_i64());
            }
            "consoleAPICalled" => {
                let arguments = params["args"].as_array().into_iter().flatten();
                (text(&params["type"]), arguments.map(console_argument).collect::<Vec<_>>().join(" "))
            }
            _ => return,
        };
        match line.strip_prefix(SIGNAL).map(serde_json::from_str) {
            Some(Ok(signal)) => self.signal(state, signal),
            _ => {
                let serial = state.next_serial();
                remember(&mut state.console, ConsoleLine { serial, level: level.into(), text: line });
            }
        }
    }

    fn signal(&self, state: &mut State, signal: Signal) {
        match signal {
            Signal::Leaving(origin) => origin.replace_in(&mut state.origins),
            Signal::Restored(origin) => {
                state.settings.storage.retain(|saved| saved.origin != origin);
                state.settings.erase.retain(|erased| *erased != origin);
                state.settings_stale = true;
            }
            Signal::Saving(_) => state.saving = Some(Instant::now()),
            Signal::Download { name, base64 } => {
                state.saving = None;
                let file = self.folder.join(format!("saved-{}-{}", self.context, state.next_serial()));
                if BASE64_STANDARD.decode(base64).is_ok_and(|bytes| std::fs::write(&file, bytes).is_ok()) {
                    remember(&mut state.happenings, Happening::Downloaded(Download { name, file }));
                }
            }
        }
    }
}

fn new_tab(id: &str, session: &str) -> Tab {
    let frames = vec![Frame { id: id.into(), ..Frame::default() }];
    Tab { id: id.into(), session: session.into(), url: "about:blank".into(), frames, ..Tab::default() }
}

/// Steps follow a tab that a page opens, as a person's eyes do.
fn add_tab(state: &mut State, mut tab: Tab) {
    if !state.tabs.is_empty() {
        tab.navigating = Some(Instant::now());
        remember(&mut state.happenings, Happening::TabOpened);
    }
    state.make_current(&tab.id);
    state.tabs.push(tab);
}

pub(super) fn close_tabs(state: &mut State, is_closed: impl Fn(&Tab) -> bool) {
    for tab in state.tabs.extract_if(.., |tab| is_closed(tab)) {
        state.used.retain(|id| *id != tab.id);
        state.dialog.take_if(|dialog| dialog.session == tab.session);
        remember(&mut state.happenings, Happening::TabClosed);
    }
}

fn frame_event(state: &mut State, session: &str, name: &str, params: &Value) {
    let frame = &params["frame"];
    let id = text(if name == "frameNavigated" { &frame["id"] } else { &params["frameId"] });
    if let Some(parent) = frame["parentId"].as_str().or(params["parentFrameId"].as_str()) {
        if let Some(tab) = state.tab_of(parent).filter(|tab| tab.frames.iter().all(|known| known.id != id)) {
            tab.frames.push(Frame { id: id.into(), parent: Some(parent.into()), context: None });
        }
        return;
    }
    if name == "frameScheduledNavigation" && state.tab_of(id).is_none() {
        add_tab(state, Tab { guest: true, ..new_tab(id, session) });
    }
    let Some(tab) = state.tab_of(id) else { return };
    match name {
        "frameDetached" if tab.id != id => tab.frames.retain(|frame| frame.id != id),
        _ if tab.id != id => {}
        "frameRequestedNavigation" if params["disposition"] != "currentTab" => {}
        "frameRequestedNavigation" | "frameStartedLoading" => tab.navigating = Some(Instant::now()),
        "frameStoppedLoading" if tab.fetching.is_none() && tab.commits > 0 => tab.stop_navigating(),
        "navigatedWithinDocument" if tab.fetching.is_none() => tab.stop_navigating(),
        // A new tab shows a blank page on its way to the real one.
        "frameNavigated" if frame["url"] == "about:blank" && tab.commits == 0 && tab.url == "about:blank" => {}
        "frameNavigated" => {
            tab.stop_navigating();
            tab.commits += 1;
            tab.url = text(&frame["url"]).into();
            tab.frames.truncate(1);
            tab.failure.take_if(|_| frame["url"] == "about:blank" || params["type"] == "BackForwardCacheRestore");
        }
        _ => {}
    }
}

fn console_argument(argument: &Value) -> String {
    let properties = argument["preview"]["properties"].as_array().filter(|_| argument["subtype"] != "error");
    match (&argument["value"], properties) {
        (Value::String(value), _) => value.clone(),
        (Value::Null, Some(properties)) => {
            let pairs = properties.iter().map(|one| format!("{}: {}", text(&one["name"]), text(&one["value"])));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        (Value::Null, None) => {
            ["description", "subtype", "type"].iter().find_map(|key| argument[key].as_str()).unwrap_or_default().into()
        }
        (value, _) => value.to_string(),
    }
}

/// The name in a `Content-Disposition` header, else the last part of the address.
fn file_name(download: &Value) -> String {
    let header = text(&download["contentDisposition"]);
    let parameter = |name: &str| {
        let value = header[header.to_ascii_lowercase().find(name)? + name.len()..].trim_start();
        match value.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => value.split(';').next().map(str::trim),
        }
    };
    let from_address = || text(&download["url"]).split(['?', '#']).next()?.rsplit('/').next();
    let name = parameter("filename*=").and_then(|value| value.rsplit('\'').next()).or_else(|| parameter("filename="));
    percent_encoding::percent_decode_str(name.or_else(from_address).unwrap_or_default()).decode_utf8_lossy().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_is_named_by_its_header_or_else_its_address() {
        let name =
            |header: &str| file_name(&json!({ "contentDisposition": header, "url": "http://h/a/b%20c.csv?x=/y" }));
        assert_eq!(name(r#"attachment; FILENAME="a; b.txt""#), "a; b.txt");
        assert_eq!(name("attachment; filename=plain.txt; size=3"), "plain.txt");
        assert_eq!(name("attachment; filename=x; filename*=UTF-8''%D1%91.txt"), "ё.txt");
        assert_eq!(name("attachment"), "b c.csv");
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_encoded_name_is_read_back_whatever_stands_before_it(name in ".+", before in "[^*]*") {
            let encoded = percent_encoding::utf8_percent_encode(&name, percent_encoding::NON_ALPHANUMERIC);
            let header = format!("{before}; filename*=UTF-8''{encoded}");
            proptest::prop_assert_eq!(file_name(&json!({ "contentDisposition": header })), name);
        }
    }
}
