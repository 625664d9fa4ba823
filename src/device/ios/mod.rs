//! iOS, through a WebDriverAgent that is already running.

mod agent;
mod source;

use std::time::Duration;

use base64::prelude::*;
use serde_json::{Value, json};

use super::hierarchy::Reading;
use super::{Attached, Choice, DeviceError, Driver};
use crate::flow::{Key, LaunchApp, OpenLink, Orientation, Position};
use crate::page::{Point, Tap};
use agent::Agent;

/// Where a simulator's agent listens, and where `iproxy 8100 8100` brings a phone's.
const DEFAULT_ADDRESS: &str = "http://127.0.0.1:8100";
/// `XCUIApplicationStateRunningForeground`.
const IN_FRONT: u64 = 4;

pub struct Ios {
    agent: Agent,
    scale: u32,
}

/// The agents that the user has named. The default address is tried only for `--driver ios`.
pub(super) fn addresses(choice: &Choice) -> Vec<String> {
    let is_chosen = choice.driver == Some(Driver::Ios);
    let named: Vec<_> =
        choice.named().filter(|id| is_chosen || Driver::of(id) == Driver::Ios).map(Into::into).collect();
    if !named.is_empty() {
        return named;
    }
    let set = std::env::var("RUNNER_WDA_URL").ok().filter(|address| !address.is_empty());
    set.or(is_chosen.then(|| DEFAULT_ADDRESS.into())).into_iter().collect()
}

pub(super) async fn attached(address: &str) -> Result<Attached, DeviceError> {
    let status = Agent::new(address)?.status().await?;
    let Some(version) = status["os"]["version"].as_str() else {
        return Err(DeviceError::NoAgent { address: address.into(), cause: "something else answers there".into() });
    };
    let model = format!("{} {version}", status["device"].as_str().unwrap_or("iOS"));
    Ok(Attached { id: address.into(), driver: Driver::Ios, model, state: "device".into() })
}

pub(super) fn lacks<T>(what: &str) -> Result<T, DeviceError> {
    DeviceError::refused(format!("{what} cannot be done on iOS through WebDriverAgent"))
}

impl Ios {
    pub async fn open(address: &str) -> Result<Self, DeviceError> {
        let mut agent = Agent::new(address)?;
        agent.begin_session().await?;
        let scale = agent.get("/wda/screen").await?["scale"].as_f64().unwrap_or(1.0) as u32;
        Ok(Self { agent, scale })
    }

    pub async fn close(&mut self) {
        self.agent.end_session().await;
    }

    pub async fn read(&mut self) -> Result<Reading, DeviceError> {
        let source = match self.agent.try_get("/source").await {
            // An agent that was restarted has forgotten the session.
            Err(DeviceError::NoAgent { .. }) if self.agent.begin_session().await.is_ok() => {
                self.agent.try_get("/source").await
            }
            source => source,
        };
        let xml = match source? {
            Ok(xml) => xml,
            Err(refusal) => return Ok(Reading::Pending(format!("a page source ({})", refusal.first_line()))),
        };
        let mut hierarchy = source::hierarchy(xml.as_str().unwrap_or_default(), self.scale)?;
        // The source does not say which field has the focus.
        if hierarchy.widgets.iter().any(|widget| widget.role == "textbox")
            && let Some(element) = self.focused().await?
            && let Ok(rect) = self.agent.try_get(&format!("{element}/rect")).await?
        {
            let bounds = source::bounds(|name| rect[name].as_f64());
            for widget in &mut hierarchy.widgets {
                widget.focused |= widget.role == "textbox" && widget.bounds == bounds;
            }
        }
        Ok(Reading::Shown(hierarchy))
    }

    /// The path of the element that has the focus.
    async fn focused(&self) -> Result<Option<String>, DeviceError> {
        let element = self.agent.try_get("/element/active").await?.unwrap_or_default();
        Ok(element["ELEMENT"].as_str().map(|id| format!("/element/{id}")))
    }

    pub async fn screenshot(&mut self) -> Result<Vec<u8>, DeviceError> {
        // Older agents break the text into lines.
        let text = self.agent.get("/screenshot").await?.as_str().unwrap_or_default().replace(['\r', '\n'], "");
        BASE64_STANDARD
            .decode(text)
            .map_err(|error| DeviceError::Garbled(format!("its screenshot is damaged: {error}")))
    }

    pub async fn tap(&mut self, at: Point, tap: Tap) -> Result<(), DeviceError> {
        let touch =
            |held: u128| vec![move_to(at, 0), json!({ "type": "pointerDown", "button": 0 }), pause(held), lift()];
        match tap {
            Tap::Single => self.gesture(touch(50)).await,
            Tap::Double => self.gesture([touch(50), vec![pause(100)], touch(50)].concat()).await,
            Tap::Hold(duration) => self.gesture(touch(duration.as_millis())).await,
        }
    }

    pub async fn swipe(&mut self, from: Point, to: Point, duration: Duration) -> Result<(), DeviceError> {
        let down = json!({ "type": "pointerDown", "button": 0 });
        self.gesture(vec![move_to(from, 0), down, move_to(to, duration.as_millis()), lift()]).await
    }

    async fn gesture(&self, actions: Vec<Value>) -> Result<(), DeviceError> {
        let finger =
            json!({ "type": "pointer", "id": "finger", "parameters": { "pointerType": "touch" }, "actions": actions });
        self.post("/actions", json!({ "actions": [finger] })).await
    }

    pub async fn type_text(&mut self, text: &str) -> Result<(), DeviceError> {
        self.post("/wda/keys", json!({ "value": [text] })).await
    }

    pub async fn erase(&mut self, count: usize) -> Result<(), DeviceError> {
        self.type_text(&"\u{8}".repeat(count)).await
    }

    pub async fn empty_field(&mut self, length: usize) -> Result<(), DeviceError> {
        match self.focused().await? {
            Some(element) => self.post(&format!("{element}/clear"), json!({})).await,
            None => self.erase(length).await,
        }
    }

    pub async fn press(&mut self, key: &Key) -> Result<(), DeviceError> {
        match key.to_string().as_str() {
            "Enter" => self.type_text("\n").await,
            "Tab" => self.type_text("\t").await,
            "Space" => self.type_text(" ").await,
            "Backspace" => self.erase(1).await,
            "Home" => self.post("/wda/pressButton", json!({ "name": "home" })).await,
            "Volume Up" => self.post("/wda/pressButton", json!({ "name": "volumeUp" })).await,
            "Volume Down" => self.post("/wda/pressButton", json!({ "name": "volumeDown" })).await,
            "Lock" => self.post("/wda/lock", json!({})).await,
            "Back" => DeviceError::refused("iOS has no Back key; tap the app's own back button"),
            name => lacks(&format!("pressing {name}")),
        }
    }

    pub async fn hide_keyboard(&mut self, _: Duration) -> Result<(), DeviceError> {
        self.post("/wda/keyboard/dismiss", json!({ "keyNames": ["done", "Done", "return", "Return"] })).await
    }

    pub async fn launch(&mut self, bundle: &str, launch: &LaunchApp) -> Result<(), DeviceError> {
        let asked = [
            (launch.clear_state, "`clearState`"),
            (launch.clear_keychain, "`clearKeychain`"),
            (!launch.permissions.is_empty(), "`permissions`"),
        ];
        if let Some((_, key)) = asked.into_iter().find(|(is_asked, _)| *is_asked) {
            return lacks(key);
        }
        if launch.stop_app {
            self.stop(bundle).await?;
        }
        // The app finds these in its `UserDefaults`.
        let arguments = launch
            .arguments
            .iter()
            .flat_map(|(name, value)| [format!("-{name}"), value.text().map_or_else(|| value.to_json(), Into::into)]);
        let body =
            json!({ "bundleId": bundle, "arguments": arguments.collect::<Vec<_>>(), "shouldWaitForQuiescence": true });
        self.post("/wda/apps/launch", body).await?;
        if self.agent.post("/wda/apps/state", json!({ "bundleId": bundle })).await? != IN_FRONT {
            return DeviceError::refused(format!(
                "{bundle} did not come to the front; it may have crashed, or not be installed"
            ));
        }
        Ok(())
    }

    pub async fn stop(&mut self, bundle: &str) -> Result<(), DeviceError> {
        self.post("/wda/apps/terminate", json!({ "bundleId": bundle })).await
    }

    pub async fn open_link(&mut self, open: &OpenLink) -> Result<(), DeviceError> {
        let mut body = json!({ "url": open.link });
        if open.browser {
            body["bundleId"] = "com.apple.mobilesafari".into();
        }
        self.post("/url", body).await
    }

    pub async fn is_dark(&mut self) -> Result<bool, DeviceError> {
        Ok(self.agent.get("/wda/device/info").await?["userInterfaceStyle"] == "dark")
    }

    pub async fn set_dark(&mut self, dark: bool) -> Result<(), DeviceError> {
        let body = json!({ "name": if dark { "dark" } else { "light" } });
        self.agent.post_outside_session("/wda/device/appearance", body).await.map(drop)
    }

    pub async fn rotate(&mut self, orientation: Orientation) -> Result<(), DeviceError> {
        let name = match orientation {
            Orientation::Portrait => "PORTRAIT",
            Orientation::LandscapeLeft => "LANDSCAPE",
            Orientation::LandscapeRight => "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT",
            Orientation::UpsideDown => "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN",
        };
        self.post("/orientation", json!({ "orientation": name })).await
    }

    pub async fn locate(&mut self, Position { latitude, longitude }: Position) -> Result<(), DeviceError> {
        self.post("/wda/simulatedLocation", json!({ "latitude": latitude, "longitude": longitude })).await
    }

    async fn post(&self, path: &str, body: Value) -> Result<(), DeviceError> {
        self.agent.post(path, body).await.map(drop)
    }
}

fn move_to(Point { x, y }: Point, milliseconds: u128) -> Value {
    json!({ "type": "pointerMove", "duration": milliseconds, "x": x as i32, "y": y as i32 })
}

fn pause(milliseconds: u128) -> Value {
    json!({ "type": "pause", "duration": milliseconds })
}

fn lift() -> Value {
    json!({ "type": "pointerUp", "button": 0 })
}
