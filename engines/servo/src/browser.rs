//! The main thread: Servo's event loop, pages and screenshots.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use base64::Engine;
use dpi::PhysicalSize;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use script::automation;
use serde_json::{Value, json};
use servo::{EventLoopWaker, Opts, Servo, ServoBuilder, SimpleDialog, StorageType, Theme, WebView, WebViewBuilder};

use crate::delegate::Delegate;
use crate::protocol::{Command, Request};
use crate::surface::Surface;
use crate::targets::targets;
use crate::{PROTOCOL, cookies, notices, preferences, wire};

/// How long a screenshot waits for a page that is still loading or moving.
const SCREENSHOT_PATIENCE: Duration = Duration::from_secs(1);

pub enum Message {
    Request(Request),
    Wake,
}

#[derive(Clone)]
struct Waker(Sender<Message>);

impl EventLoopWaker for Waker {
    fn clone_box(&self) -> Box<dyn EventLoopWaker> {
        Box::new(self.clone())
    }

    fn wake(&self) {
        let _ = self.0.send(Message::Wake);
    }
}

/// The pages of the current browser context.
pub struct Context {
    pub surface: Rc<Surface>,
    pub dialog: RefCell<Option<SimpleDialog>>,
    pub frame_ready: Cell<bool>,
    pages: RefCell<HashMap<String, WebView>>,
    pages_made: Cell<u64>,
    size: Cell<PhysicalSize<u32>>,
    theme: Cell<Theme>,
}

impl Context {
    pub fn announce_page(&self, opener: Option<String>) -> String {
        self.pages_made.set(self.pages_made.get() + 1);
        let session = format!("page-{}", self.pages_made.get());
        let info = json!({ "targetId": session, "type": "page", "openerId": opener, "browserContextId": "context" });
        wire::emit("", "Target.attachedToTarget", json!({ "sessionId": session, "targetInfo": info }));
        session
    }

    pub fn build(self: &Rc<Self>, session: &str, builder: WebViewBuilder) {
        // The lock holds back the new page's first events until it has a name.
        let mut targets = targets();
        let webview = builder.delegate(Rc::new(Delegate(self.clone()))).build();
        targets.pages.push((session.into(), webview.id()));
        drop(targets);
        webview.resize(self.size.get());
        webview.notify_theme_change(self.theme.get());
        self.pages.borrow_mut().insert(session.into(), webview);
    }

    pub fn close(&self, session: &str) {
        targets().pages.retain(|(name, _)| name != session);
        self.pages.borrow_mut().remove(session);
        wire::emit("", "Target.detachedFromTarget", json!({ "sessionId": session }));
    }

    fn webviews(&self) -> Vec<WebView> {
        self.pages.borrow().values().cloned().collect()
    }
}

struct Screenshot {
    id: u64,
    webview: WebView,
    deadline: Instant,
    ready: Rc<Cell<bool>>,
}

pub struct Browser {
    servo: Servo,
    context: Rc<Context>,
    screenshot: Option<Screenshot>,
}

impl Browser {
    pub fn new(proxy: &str, sender: Sender<Message>) -> Self {
        let servo = ServoBuilder::default()
            .opts(Opts { temporary_storage: true, ..Opts::default() })
            .preferences(preferences::preferences(proxy))
            .event_loop_waker(Box::new(Waker(sender)))
            .build();
        let size = PhysicalSize::new(1280, 800);
        let context = Context {
            surface: Rc::new(Surface::new(size)),
            dialog: RefCell::default(),
            frame_ready: Cell::default(),
            pages: RefCell::default(),
            pages_made: Cell::default(),
            size: Cell::new(size),
            theme: Cell::new(Theme::Light),
        };
        Self { servo, context: Rc::new(context), screenshot: None }
    }

    pub fn serve(mut self, messages: &Receiver<Message>) -> ! {
        loop {
            let patience = self.screenshot.as_ref().map(|shot| shot.deadline.saturating_duration_since(Instant::now()));
            let first = messages.recv_timeout(patience.unwrap_or(Duration::MAX)).ok();
            for message in first.into_iter().chain(messages.try_iter()) {
                if let Message::Request(Request { id, session, command }) = message
                    && let Some(result) = self.run(id, &session, command).transpose()
                {
                    wire::reply(id, result);
                }
            }
            self.servo.spin_event_loop();
            self.advance_screenshot();
        }
    }

    /// Gives `None` for a command that answers later.
    fn run(&mut self, id: u64, session: &str, command: Command) -> Result<Option<Value>, String> {
        let context = self.context.clone();
        let page = context.pages.borrow().get(session).cloned();
        match command {
            Command::Version {} => return Ok(Some(json!({ "product": format!("airstep-servo {PROTOCOL}") }))),
            Command::CreateContext {} => return Ok(Some(json!({ "browserContextId": "context" }))),
            Command::DisposeContext {} => return Ok(Some(json!({ "reusable": self.dispose_context() }))),
            // The page itself is built by its first navigation, which saves loading a blank one.
            Command::CreateTarget {} => return Ok(Some(json!({ "targetId": context.announce_page(None) }))),
            Command::GetCookies {} => return Ok(Some(json!({ "cookies": cookies::all() }))),
            Command::Screenshot {} => return self.start_screenshot(id, page.ok_or("no page is open")?).map(|()| None),
            Command::CloseTarget { target_id } => context.close(&target_id),
            Command::SetDownloadFolder { download_path } => *notices::DOWNLOAD_FOLDER.lock().unwrap() = download_path,
            Command::SetCookies { cookies } => {
                cookies.into_iter().try_for_each(|one| cookies::set(&self.servo, one))?
            }
            Command::ClearCookies {} => self.servo.site_data_manager().clear_cookies(None),
            Command::ClearCache {} => self.servo.network_manager().clear_cache(),
            Command::AddInitScript { source } => {
                let mut scripts = automation::INIT_SCRIPTS.lock();
                if !scripts.iter().any(|script| **script == source) {
                    scripts.push(source.as_str().into());
                }
                return Ok(Some(json!({ "identifier": script_id(&source) })));
            }
            Command::RemoveInitScript { identifier } => {
                automation::INIT_SCRIPTS.lock().retain(|script| script_id(script) != identifier);
            }
            Command::Navigate { url } => {
                wire::emit(session, "Page.frameStartedLoading", json!({ "frameId": session }));
                match page {
                    Some(page) => page.load(url),
                    None => context.build(session, WebViewBuilder::new(&self.servo, context.surface.clone()).url(url)),
                }
            }
            Command::AnswerDialog { accept, prompt_text } => {
                match context.dialog.take().ok_or("No dialog is showing")? {
                    dialog if !accept => dialog.dismiss(),
                    SimpleDialog::Prompt(mut prompt) => {
                        prompt_text.inspect(|text| prompt.set_current_value(text));
                        prompt.confirm();
                    }
                    dialog => dialog.confirm(),
                }
            }
            Command::Resize { width, height } => {
                context.size.set(PhysicalSize::new(width, height));
                if context.pages_made.get() == 1 && page.is_none() {
                    servo::RenderingContext::resize(&*context.surface, context.size.get());
                }
                context.webviews().iter().for_each(|webview| webview.resize(context.size.get()));
            }
            Command::SetMedia { features } => {
                let dark = features.iter().any(|media| media.name == "prefers-color-scheme" && media.value == "dark");
                context.theme.set(if dark { Theme::Dark } else { Theme::Light });
                context.webviews().iter().for_each(|webview| webview.notify_theme_change(context.theme.get()));
            }
            Command::Enable {} => {}
            Command::Evaluate { .. } | Command::Mouse(_) | Command::Key(_) => unreachable!("run on the script thread"),
        }
        Ok(Some(json!({})))
    }

    /// Closes every page and forgets all that they stored. Says whether that was everything.
    fn dispose_context(&mut self) -> bool {
        let context = &self.context;
        let had_dialog = context.dialog.take().is_some();
        let sessions: Vec<String> = context.pages.borrow().keys().cloned().collect();
        sessions.iter().for_each(|session| context.close(session));
        context.theme.set(Theme::Light);
        targets().frames.clear();
        automation::INIT_SCRIPTS.lock().clear();

        // A page may write to storage for as long as it lives, so it must be gone first.
        let deadline = Instant::now() + Duration::from_millis(250);
        while !automation::is_idle() || !net::automation::is_idle() {
            if Instant::now() > deadline {
                return false;
            }
            self.servo.spin_event_loop();
            std::thread::sleep(Duration::from_micros(200));
        }
        let data = self.servo.site_data_manager();
        let storage = StorageType::Local | StorageType::Session;
        let sites: Vec<String> = data.site_data(storage).iter().map(|site| site.name()).collect();
        data.clear_site_data(&sites.iter().map(String::as_str).collect::<Vec<_>>(), storage);
        self.servo.network_manager().clear_cache();
        net::automation::forget();
        !had_dialog && !automation::USED_LASTING_STORAGE.load(Ordering::Relaxed)
    }

    fn start_screenshot(&mut self, id: u64, webview: WebView) -> Result<(), String> {
        if self.screenshot.is_some() {
            return Err("a screenshot is already being taken".into());
        }
        for other in self.context.webviews() {
            if other == webview { other.show() } else { other.hide() }
        }
        automation::PAINTING.store(true, Ordering::Relaxed);
        automation::wake();
        let ready = Rc::new(Cell::new(false));
        let done = ready.clone();
        webview.take_screenshot(None, move |_| done.set(true));
        self.screenshot = Some(Screenshot { id, webview, deadline: Instant::now() + SCREENSHOT_PATIENCE, ready });
        Ok(())
    }

    fn advance_screenshot(&mut self) {
        let Some(shot) = &self.screenshot else { return };
        let overdue = Instant::now() >= shot.deadline;
        if self.context.frame_ready.take() || overdue {
            shot.webview.paint();
        }
        if !shot.ready.get() && !overdue {
            return;
        }
        let mut png = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up);
        let written = self.context.surface.image().write_with_encoder(encoder).map_err(|error| error.to_string());
        wire::reply(shot.id, written.map(|()| json!({ "data": base64::prelude::BASE64_STANDARD.encode(png) })));
        automation::PAINTING.store(false, Ordering::Relaxed);
        self.screenshot = None;
    }
}

fn script_id(source: &str) -> String {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(source).to_string()
}
