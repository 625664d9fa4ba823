//! The protocol's names for Servo's pages and frames, shared by all threads.

use std::sync::{Mutex, MutexGuard};

use servo::WebViewId;
use servo_base::id::BrowsingContextId;

#[derive(Default)]
pub struct Targets {
    /// One name serves as a page's target id, session id and main frame id.
    pub pages: Vec<(String, WebViewId)>,
    /// The position of a frame here is its execution context id.
    pub frames: Vec<BrowsingContextId>,
}

pub fn targets() -> MutexGuard<'static, Targets> {
    static TARGETS: Mutex<Targets> = Mutex::new(Targets { pages: Vec::new(), frames: Vec::new() });
    TARGETS.lock().unwrap()
}

impl Targets {
    pub fn session(&self, webview: WebViewId) -> Option<String> {
        self.pages.iter().find(|(_, id)| *id == webview).map(|(session, _)| session.clone())
    }

    pub fn webview(&self, session: &str) -> Option<WebViewId> {
        self.pages.iter().find(|(name, _)| name == session).map(|(_, id)| *id)
    }

    pub fn context_id(&mut self, frame: BrowsingContextId) -> usize {
        self.frames.iter().position(|known| *known == frame).unwrap_or_else(|| {
            self.frames.push(frame);
            self.frames.len() - 1
        })
    }

    pub fn frame_id(&mut self, webview: WebViewId, frame: BrowsingContextId) -> String {
        match self.session(webview) {
            Some(session) if frame == BrowsingContextId::from(webview) => session,
            _ => format!("frame-{}", self.context_id(frame)),
        }
    }
}
