//! Turns what the script thread and the network stack report into protocol events.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use net::automation::Notice as NetworkNotice;
use script::automation::Notice as ScriptNotice;
use serde_json::{Value, json};
use servo::{JSValue, JavaScriptEvaluationError, WebViewId};
use servo_base::id::BrowsingContextId;

use crate::input::NO_DOCUMENT;
use crate::targets::targets;
use crate::wire;

pub static DOWNLOAD_FOLDER: Mutex<PathBuf> = Mutex::new(PathBuf::new());

pub fn listen(download_folder: PathBuf) {
    *DOWNLOAD_FOLDER.lock().unwrap() = download_folder;
    let _ = script::automation::LISTENER.set(Box::new(from_script));
    let _ = net::automation::LISTENER.set(Box::new(from_network));
}

/// Says nothing of a page that has been closed.
pub fn emit(webview: WebViewId, method: &str, params: Value) {
    let session = targets().session(webview);
    if let Some(session) = session {
        wire::emit(&session, method, params);
    }
}

pub fn emit_for_frame(webview: WebViewId, frame: BrowsingContextId, method: &str) {
    let frame = targets().frame_id(webview, frame);
    emit(webview, method, json!({ "frameId": frame }));
}

fn from_script(notice: ScriptNotice) {
    match notice {
        ScriptNotice::InputHandled { id } => wire::reply(id, Ok(json!({}))),
        ScriptNotice::Evaluated { id, result } => wire::reply(id, evaluation(result)),
        ScriptNotice::NavigationRequested { webview, frame } => {
            emit_for_frame(webview, frame, "Page.frameStartedLoading")
        }
        ScriptNotice::FrameGone { webview, frame } => {
            emit_for_frame(webview, frame, "Page.frameDetached");
            if frame == BrowsingContextId::from(webview) {
                crate::spidermonkey::collect_closed_pages();
            }
        }
        ScriptNotice::Committed { webview, frame, parent, url, .. } => {
            crate::spidermonkey::compile_late();
            let (id, parent, context) = {
                let mut targets = targets();
                let parent = parent.map(|parent| targets.frame_id(webview, parent));
                (targets.frame_id(webview, frame), parent, targets.context_id(frame))
            };
            emit(webview, "Page.frameNavigated", json!({ "frame": { "id": id, "parentId": parent, "url": url } }));
            let context = json!({ "id": context, "auxData": { "frameId": id, "isDefault": true } });
            emit(webview, "Runtime.executionContextCreated", json!({ "context": context }));
        }
    }
}

fn evaluation(result: Result<JSValue, JavaScriptEvaluationError>) -> Result<Value, String> {
    let thrown = |text: String| Ok(json!({ "result": {}, "exceptionDetails": { "text": text } }));
    match result {
        Ok(JSValue::String(text)) => Ok(json!({ "result": { "type": "string", "value": text } })),
        Ok(_) => Ok(json!({ "result": { "type": "undefined" } })),
        Err(JavaScriptEvaluationError::DocumentNotFound) => Err(NO_DOCUMENT.into()),
        Err(JavaScriptEvaluationError::EvaluationFailure(Some(error))) => thrown(error.message),
        Err(JavaScriptEvaluationError::CompilationFailure) => thrown("SyntaxError: the script does not compile".into()),
        Err(error) => thrown(format!("{error:?}")),
    }
}

/// The values of a repeated header go on lines of their own.
fn joined<'a>(headers: impl Iterator<Item = (&'a str, &'a [u8])>) -> BTreeMap<&'a str, String> {
    let mut joined = BTreeMap::<_, String>::new();
    for (name, value) in headers {
        let value = String::from_utf8_lossy(value);
        joined.entry(name).and_modify(|all| *all += &format!("\n{value}")).or_insert_with(|| value.into());
    }
    joined
}

fn from_network(notice: NetworkNotice) {
    match notice {
        NetworkNotice::Started { webview, id, method, url, destination } => {
            let kind = match destination {
                "document" | "iframe" | "frame" => "Document",
                "script" | "worker" => "Script",
                "style" => "Stylesheet",
                "image" => "Image",
                "font" => "Font",
                "" => "Fetch",
                _ => "Other",
            };
            let frame = targets().session(webview).filter(|_| destination == "document");
            let request = json!({ "method": method, "url": url });
            let params = json!({ "requestId": id.0.to_string(), "type": kind, "frameId": frame, "request": request });
            emit(webview, "Network.requestWillBeSent", params);
        }
        NetworkNotice::Sent { webview, id, headers, body } => {
            let headers = joined(headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())));
            // Chromium tells of the body in `requestWillBeSent`, which here comes before it has been read.
            let text = body.as_deref().map(String::from_utf8_lossy);
            let params = json!({ "requestId": id.0.to_string(), "headers": headers, "postData": text, "hasPostData": text.is_none() });
            emit(webview, "Network.requestWillBeSentExtraInfo", params);
        }
        NetworkNotice::Received { webview, id, status, headers } => {
            let headers = joined(headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())));
            let params = json!({ "requestId": id.0.to_string(), "statusCode": status, "headers": headers });
            emit(webview, "Network.responseReceivedExtraInfo", params);
        }
        NetworkNotice::Answered { webview, id, outcome: Ok(status) } => {
            let params = json!({ "requestId": id.0.to_string(), "response": { "status": status } });
            emit(webview, "Network.responseReceived", params);
        }
        NetworkNotice::Answered { webview, id, outcome: Err(error) } => {
            emit(webview, "Network.loadingFailed", json!({ "requestId": id.0.to_string(), "errorText": error }));
        }
        NetworkNotice::Ended { webview, id } => {
            emit(webview, "Network.loadingFinished", json!({ "requestId": id.0.to_string() }));
        }
        NetworkNotice::Download { webview, url, disposition, bytes } => {
            static COUNT: AtomicU64 = AtomicU64::new(0);
            let guid = format!("download-{}", COUNT.fetch_add(1, Ordering::Relaxed));
            let frame = targets().session(webview);
            // airstep reads the name from the header, as it does for downloads that the page script starts.
            let begin = json!({ "frameId": frame, "guid": guid, "url": url, "contentDisposition": disposition });
            wire::emit("", "Browser.downloadWillBegin", begin);
            let saved = std::fs::write(DOWNLOAD_FOLDER.lock().unwrap().join(&guid), bytes);
            let state = if saved.is_ok() { "completed" } else { "canceled" };
            wire::emit("", "Browser.downloadProgress", json!({ "guid": guid, "state": state }));
        }
    }
}
