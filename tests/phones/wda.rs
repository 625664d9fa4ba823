//! A stand-in for WebDriverAgent: its routes, its replies and the shape of its page source.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::{Method, StatusCode, Uri};
use axum::routing::any;
use base64::prelude::*;
use serde_json::{Value, json};

use super::WHITE;
use super::app::{App, HEIGHT, KEYBOARD_TOP, Kind, PACKAGE, View, WIDTH};
use crate::support::{Server, Site};

/// Pixels in a point.
const SCALE: i32 = 3;

#[derive(Default)]
pub struct Iphone {
    pub app: App,
    /// The number of the last session, and whether it still lives.
    pub session: (u32, bool),
    pub is_dark: bool,
    pub arguments: Value,
}

pub struct Wda {
    pub server: Server,
    pub phone: Arc<Mutex<Iphone>>,
}

/// The status, the protocol's name for the error, and the message.
type Refusal = (u16, &'static str, &'static str);

impl Wda {
    pub fn start() -> Self {
        let phone = Arc::<Mutex<Iphone>>::default();
        let served = phone.clone();
        let answer = move |method: Method, uri: Uri, body: String| async move {
            let mut phone = served.lock().unwrap();
            let (status, value) =
                match phone.answer(method.as_str(), uri.path(), &serde_json::from_str(&body).unwrap_or_default()) {
                    Ok(value) => (200, value),
                    Err((status, error, message)) => {
                        (status, json!({ "error": error, "message": message, "traceback": "" }))
                    }
                };
            (
                StatusCode::from_u16(status).unwrap(),
                Json(json!({ "value": value, "sessionId": format!("S{}", phone.session.0) })),
            )
        };
        Self { server: Site::new().route("/{*path}", any(answer)).serve(), phone }
    }
}

impl Iphone {
    fn answer(&mut self, method: &str, path: &str, body: &Value) -> Result<Value, Refusal> {
        match (method, path) {
            ("GET", "/status") => {
                return Ok(json!({ "ready": true, "os": { "name": "iOS", "version": "18.2" }, "device": "iphone" }));
            }
            ("POST", "/session") if body["capabilities"].is_object() => {
                self.session = (self.session.0 + 1, true);
                return Ok(json!({ "sessionId": format!("S{}", self.session.0), "capabilities": {} }));
            }
            ("POST", "/wda/device/appearance") => {
                self.is_dark = body["name"] == "dark";
                return Ok(Value::Null);
            }
            _ => {}
        }
        let own = path.strip_prefix(&format!("/session/S{}", self.session.0)).filter(|_| self.session.1);
        let focused = self.app.window().children.into_iter().find(|view| view.focused);
        let is_ours = body["bundleId"] == PACKAGE;
        match (method, own.ok_or((404, "invalid session id", "Session does not exist"))?) {
            ("DELETE", "") => self.session.1 = false,
            ("GET", "/wda/screen") => {
                return Ok(json!({ "statusBarSize": { "width": 360, "height": 54 }, "scale": SCALE }));
            }
            ("GET", "/wda/device/info") => {
                return Ok(json!({ "userInterfaceStyle": if self.is_dark { "dark" } else { "light" } }));
            }
            ("GET", "/screenshot") => return Ok(BASE64_STANDARD.encode(&*WHITE).into()),
            ("GET", "/source") => return Ok(self.source().into()),
            ("GET", "/element/active") => {
                return focused.map(|view| json!({ "ELEMENT": view.id })).ok_or((
                    404,
                    "no such element",
                    "unable to find an element",
                ));
            }
            ("GET", path) if path.ends_with("/rect") => {
                let [x, y, width, height] =
                    frame(focused.ok_or((404, "stale element reference", "it is gone"))?.bounds);
                return Ok(json!({ "x": x, "y": y, "width": width, "height": height }));
            }
            ("POST", path) if path.ends_with("/clear") => drop(self.app.field().map(String::clear)),
            ("POST", "/wda/apps/launch") if is_ours => {
                self.arguments = body["arguments"].clone();
                self.app.start();
            }
            ("POST", "/wda/apps/launch") => return Err((500, "unknown error", "The application is not installed")),
            ("POST", "/wda/apps/terminate") if is_ours => self.app.stop(),
            ("POST", "/wda/apps/terminate") => return Ok(false.into()),
            ("POST", "/wda/apps/state") => return Ok(if is_ours && self.app.is_in_front { 4 } else { 1 }.into()),
            ("POST", "/wda/keys") if focused.is_none() => {
                return Err((400, "invalid element state", "Keyboard is not present"));
            }
            ("POST", "/wda/keys") => body["value"][0].as_str().unwrap().chars().for_each(|letter| self.app.key(letter)),
            ("POST", "/wda/keyboard/dismiss") => self.app.shows_keyboard = false,
            ("POST", "/wda/pressButton") if body["name"] == "home" => self.app.is_in_front = false,
            ("POST", "/actions") => self.perform(body["actions"][0]["actions"].as_array().unwrap()),
            _ => return Err((404, "unknown command", "Unhandled endpoint")),
        }
        Ok(Value::Null)
    }

    fn perform(&mut self, actions: &[Value]) {
        let (mut at, mut down) = ((0, 0), (0, 0));
        for action in actions {
            let pixels = |axis: &str| action[axis].as_i64().unwrap() as i32 * SCALE;
            match action["type"].as_str().unwrap() {
                "pointerMove" => at = (pixels("x"), pixels("y")),
                "pointerDown" => down = at,
                "pointerUp" if down == at => self.app.tap(at.0, at.1),
                "pointerUp" => self.app.swipe(down, at),
                _ => {}
            }
        }
    }

    fn source(&self) -> String {
        let (whole, mut inner) = ([0, 0, WIDTH, HEIGHT], String::new());
        write_view(&self.app.window(), whole, &mut inner);
        if self.app.shows_keyboard {
            let key = element("Key", r#"name="q" label="q" enabled="true" visible="true""#, [9, 1530, 108, 1656], "");
            inner += &element("Keyboard", r#"enabled="true" visible="true""#, [0, KEYBOARD_TOP, WIDTH, HEIGHT], &key);
        }
        let bundle = if self.app.is_in_front { PACKAGE } else { "com.apple.springboard" };
        let attributes =
            format!(r#"name="Notebook" label="Notebook" enabled="true" visible="true" bundleId="{bundle}""#);
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", element("Application", &attributes, whole, &inner))
    }
}

fn frame([left, top, right, bottom]: [i32; 4]) -> [i32; 4] {
    [left, top, right - left, bottom - top].map(|pixels| pixels / SCALE)
}

fn element(kind: &str, attributes: &str, bounds: [i32; 4], inner: &str) -> String {
    let ([x, y, width, height], kind) = (frame(bounds), format!("XCUIElementType{kind}"));
    format!(
        "<{kind} type=\"{kind}\" {attributes} x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\">\n{inner}</{kind}>\n"
    )
}

/// The source keeps what is scrolled away, with its whole frame, and marks it as not visible.
fn write_view(view: &View, clip: [i32; 4], xml: &mut String) {
    let text = quick_xml::escape::escape(&view.text).into_owned();
    let (kind, label, value) = match view.kind {
        Kind::Layout => ("Other", "", String::new()),
        Kind::Dialog => ("Alert", "", String::new()),
        Kind::Text => ("StaticText", &*text, text.clone()),
        Kind::Picture => ("Image", &*text, String::new()),
        Kind::Field => ("TextField", "", text.clone()),
        Kind::Password => ("SecureTextField", "", "•".repeat(view.text.chars().count())),
        Kind::Check(on) => ("Switch", &*text, u8::from(on).to_string()),
        Kind::Button | Kind::ComposedButton => ("Button", &*text, String::new()),
        Kind::List => ("Table", "", String::new()),
        Kind::Row => ("Cell", "", String::new()),
    };
    let mut attributes = String::new();
    let (name, value) =
        (if view.id.is_empty() { label } else { view.id }, if value.is_empty() { view.hint } else { &value });
    for (key, value) in [("value", value), ("name", name), ("label", label), ("placeholderValue", view.hint)] {
        if !value.is_empty() {
            let _ = write!(attributes, "{key}=\"{value}\" ");
        }
    }
    let visible = view.bounds[1] < clip[3] && view.bounds[3] > clip[1];
    let _ = write!(attributes, r#"enabled="{}" visible="{visible}""#, view.enabled);
    let mut inner = String::new();
    if kind == "Button" {
        // UIKit's buttons hold their title as a text of its own.
        write_view(&View { kind: Kind::Text, id: "", enabled: true, ..view.clone() }, clip, &mut inner);
    }
    let clip = if view.kind == Kind::List { view.bounds } else { clip };
    view.children.iter().for_each(|child| write_view(child, clip, &mut inner));
    *xml += &element(kind, &attributes, view.bounds, &inner);
}
