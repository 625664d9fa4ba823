//! What pages ask of the browser around them: dialogs, new tabs, the console.

use std::rc::Rc;

use serde_json::json;
use servo::{
    ConsoleLogLevel, CreateNewWebViewRequest, DeviceIntRect, EmbedderControl, NavigationRequest, ScreenGeometry,
    SimpleDialog, WebView, WebViewDelegate,
};

use crate::browser::Context;
use crate::notices::{emit, emit_for_frame};
use crate::targets::targets;

pub struct Delegate(pub Rc<Context>);

impl WebViewDelegate for Delegate {
    fn screen_geometry(&self, webview: WebView) -> Option<ScreenGeometry> {
        let size = webview.size().to_i32();
        Some(ScreenGeometry { size, available_size: size, window_rect: DeviceIntRect::from_size(size) })
    }

    fn notify_new_frame_ready(&self, _webview: WebView) {
        self.0.frame_ready.set(true);
    }

    fn notify_closed(&self, webview: WebView) {
        let session = targets().session(webview.id());
        if let Some(session) = session {
            self.0.close(&session);
        }
    }

    fn notify_crashed(&self, _webview: WebView, reason: String, _backtrace: Option<String>) {
        eprintln!("{reason}");
        crate::exit(101)
    }

    fn request_navigation(&self, webview: WebView, request: NavigationRequest) {
        if matches!(request.url.scheme(), "http" | "https" | "about" | "blob" | "data" | "javascript") {
            return request.allow();
        }
        // A link such as mailto: leaves the page where it is.
        request.deny();
        emit_for_frame(webview.id(), webview.id().into(), "Page.frameStoppedLoading");
    }

    fn request_create_new(&self, opener: WebView, request: CreateNewWebViewRequest) {
        let opener = targets().session(opener.id());
        let session = self.0.announce_page(opener);
        self.0.build(&session, request.builder(self.0.surface.clone()));
    }

    fn show_embedder_control(&self, webview: WebView, control: EmbedderControl) {
        match control {
            EmbedderControl::SimpleDialog(dialog) => {
                let (kind, default) = match &dialog {
                    SimpleDialog::Alert(_) => ("alert", ""),
                    SimpleDialog::Confirm(_) => ("confirm", ""),
                    SimpleDialog::Prompt(prompt) => ("prompt", prompt.current_value()),
                };
                let params = json!({ "type": kind, "message": dialog.message(), "defaultPrompt": default });
                self.0.dialog.replace(Some(dialog));
                emit(webview.id(), "Page.javascriptDialogOpening", params);
            }
            // Dropping a picker answers it, which would undo a later choice and fire `change`.
            EmbedderControl::SelectElement(_) | EmbedderControl::ColorPicker(_) => std::mem::forget(control),
            _ => {}
        }
    }

    fn show_console_message(&self, webview: WebView, level: ConsoleLogLevel, message: String) {
        let level = match level {
            ConsoleLogLevel::Error => "error",
            ConsoleLogLevel::Warn => "warning",
            ConsoleLogLevel::Info => "info",
            ConsoleLogLevel::Debug => "debug",
            _ => "log",
        };
        let params = json!({ "type": level, "args": [{ "type": "string", "value": message }] });
        emit(webview.id(), "Runtime.consoleAPICalled", params);
    }
}
