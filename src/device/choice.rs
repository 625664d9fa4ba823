//! Which kind of screen a run drives, and which devices it may take.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use futures_util::future::select_all;
use indexmap::IndexSet;
use tokio::sync::OwnedMutexGuard;

use super::{DeviceError, android, ios};
use crate::config::yaml::template::{self, Part};
use crate::config::{Settings, Variables};
use crate::flow::{Command, Flow, Form, Late, Platform, is_web_address};

/// Chromium's own default for `--remote-debugging-port`.
const APP_PORT: u16 = 9222;
/// Ends a variable that is defined by itself.
const MAX_INDIRECTIONS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Driver {
    #[default]
    Web,
    Android,
    Ios,
    /// A running Electron or other Chromium-based app, at its debugging port.
    App(u16),
}

/// The `--driver` and `--device` of a run.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "screen")]
pub struct Choice {
    /// web, android, ios or app[:PORT] [default: by the flow's app, web for an address and android for a package]
    #[arg(short = 'p', long, visible_alias = "platform", value_name = "DRIVER", env = "RUNNER_DRIVER")]
    pub driver: Option<Driver>,
    /// An Android serial, or a WebDriverAgent's address; `test` takes several, with commas [default: the only one attached]
    #[arg(long = "device", visible_alias = "udid", value_name = "ID", value_delimiter = ',', env = "RUNNER_DEVICE")]
    pub ids: Vec<String>,
    /// The config's `platform.android.disableAnimations`.
    #[arg(skip)]
    pub(super) stills_animations: bool,
    /// Clones share them, so that flows take turns on each device.
    #[arg(skip)]
    turns: Arc<Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>>,
}

/// One session's sole use of a device.
pub struct Claim {
    pub id: String,
    _turn: OwnedMutexGuard<()>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attached {
    /// What `--device` takes.
    pub id: String,
    pub driver: Driver,
    /// Empty until the device has let this host in.
    pub model: String,
    /// In adb's words: `device` when it is ready, else such as `offline` or `unauthorized`.
    pub state: String,
}

impl Driver {
    pub fn is_phone(self) -> bool {
        matches!(self, Self::Android | Self::Ios)
    }

    pub fn platform(self) -> Platform {
        match self {
            Self::Web | Self::App(_) => Platform::Web,
            Self::Android => Platform::Android,
            Self::Ios => Platform::Ios,
        }
    }

    /// The driver for a device's id.
    pub fn of(id: &str) -> Self {
        if id.contains("://") { Self::Ios } else { Self::Android }
    }
}

impl FromStr for Driver {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase();
        match (name.as_str(), name.strip_prefix("app:").map(str::parse)) {
            ("web", _) => Ok(Self::Web),
            ("android", _) => Ok(Self::Android),
            ("ios", _) => Ok(Self::Ios),
            ("app", _) => Ok(Self::App(APP_PORT)),
            (_, Some(Ok(port @ 1..))) => Ok(Self::App(port)),
            _ => Err(format!("`{text}` is not a driver; use web, android, ios, app or app:PORT")),
        }
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Web => formatter.write_str("web"),
            Self::Android => formatter.write_str("android"),
            Self::Ios => formatter.write_str("ios"),
            Self::App(port) => write!(formatter, "app:{port}"),
        }
    }
}

impl Attached {
    pub fn is_ready(&self) -> bool {
        self.state == "device"
    }
}

/// Such as `emulator-5554 android "Pixel 8" ready`.
impl fmt::Display for Attached {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, driver, model, state } = self;
        let model = if model.is_empty() { String::new() } else { format!(" {model:?}") };
        write!(formatter, "{id} {driver}{model} {}", if self.is_ready() { "ready" } else { state })
    }
}

impl Choice {
    /// With what the config says of devices.
    pub fn under(&self, settings: &Settings) -> Self {
        Self { stills_animations: settings.stills_animations(), ..self.clone() }
    }

    /// For a session that keeps one screen to itself.
    pub fn only(&self, driver: Driver, id: Option<String>) -> Self {
        Self { driver: Some(driver), ids: id.into_iter().collect(), turns: Arc::default(), ..self.clone() }
    }

    /// What drives a step that belongs to no flow.
    pub fn default_driver(&self) -> Driver {
        self.driver.or(self.named().next().map(Driver::of)).unwrap_or_default()
    }

    /// `None` for a flow that uses no screen.
    pub fn driver_for(&self, flow: &Flow, variables: &Variables) -> Option<Driver> {
        flow.needs_screen.then(|| self.driver_of(flow, variables))
    }

    /// Even a flow that uses no screen has a platform, which its conditions may ask for.
    pub fn driver_of(&self, flow: &Flow, variables: &Variables) -> Driver {
        self.driver.or_else(|| self.asked_by(flow, variables)).unwrap_or(self.default_driver())
    }

    /// The driver of the flow's app, if that can be told without running a script.
    pub fn asked_by(&self, flow: &Flow, variables: &Variables) -> Option<Driver> {
        let launched = || {
            flow.all_steps().into_iter().find_map(|step| match step.command.ready()? {
                Command::LaunchApp(launch) => launch.url.clone().or(launch.app_id.clone()),
                _ => None,
            })
        };
        let app = match &flow.header.app_id {
            _ if flow.header.url.is_some() => return Some(Driver::Web),
            Some(Late::Ready(app)) => app.clone(),
            Some(Late::Pending(pending)) => spell(pending.node.text()?, flow, variables, MAX_INDIRECTIONS)?,
            None => launched()?,
        };
        let is_package = app.contains('.') && !is_web_address(app.trim());
        Some(if is_package { self.named().next().map_or(Driver::Android, Driver::of) } else { Driver::Web })
    }

    /// Whether `attached` has anything to ask. It starts no program.
    pub fn may_have_devices(&self) -> bool {
        android::has_adb() || !ios::addresses(self).is_empty()
    }

    /// Every device that adb knows, in any state, and each WebDriverAgent that was named and answers.
    pub async fn attached(&self) -> Result<Vec<Attached>, DeviceError> {
        let mut all = if android::has_adb() { android::attached().await? } else { Vec::new() };
        for address in ios::addresses(self) {
            all.extend(ios::attached(&address).await.ok());
        }
        Ok(all)
    }

    /// The ids of the devices that a run on `driver` uses. Each of them is ready.
    pub async fn usable(&self, driver: Driver) -> Result<Vec<String>, DeviceError> {
        match driver {
            Driver::Android => pick(&android::attached().await?, &self.named().collect::<Vec<_>>()),
            Driver::Ios => {
                let addresses = ios::addresses(&Self { driver: Some(driver), ..self.clone() });
                for address in &addresses {
                    ios::attached(address).await?;
                }
                Ok(addresses)
            }
            Driver::Web | Driver::App(_) => Ok(vec![driver.to_string()]),
        }
    }

    /// The drivers that these flows need. It fails if the device for one is not ready.
    pub async fn check(&self, flows: Vec<&Flow>, variables: &Variables) -> Result<Vec<Driver>, DeviceError> {
        let drivers: IndexSet<_> = flows.into_iter().filter_map(|flow| self.driver_for(flow, variables)).collect();
        for driver in &drivers {
            self.usable(*driver).await?;
        }
        Ok(drivers.into_iter().collect())
    }

    /// Waits until one of the usable devices is free.
    pub async fn claim(&self, driver: Driver) -> Result<Claim, DeviceError> {
        let waiting = self.usable(driver).await?.into_iter().map(|id| {
            let turn = self.turns.lock().unwrap().entry(id.clone()).or_default().clone();
            turn.lock_owned().map(|_turn| Claim { id, _turn }).boxed()
        });
        Ok(select_all(waiting).await.0)
    }

    /// CI scripts pass `--device "$SERIAL"`, which may be empty.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.ids.iter().map(|id| id.trim()).filter(|id| !id.is_empty())
    }
}

/// The named devices, or else adb's own default, or else the only one that is ready.
pub(super) fn pick(attached: &[Attached], named: &[&str]) -> Result<Vec<String>, DeviceError> {
    let ready = |device: &Attached| match device.is_ready() {
        true => Ok(device.id.clone()),
        false => Err(DeviceError::NotReady { id: device.id.clone(), state: device.state.clone() }),
    };
    let by_id = |id: &str| {
        let unknown = || DeviceError::Unknown { id: id.into(), attached: attached.into() };
        attached.iter().find(|device| device.id == id).ok_or_else(unknown).and_then(ready)
    };
    if !named.is_empty() {
        return named.iter().copied().map(by_id).collect();
    }
    if let Some(id) = std::env::var("ANDROID_SERIAL").ok().filter(|id| !id.is_empty()) {
        return Ok(vec![by_id(&id)?]);
    }
    match attached.iter().filter_map(|device| ready(device).ok()).collect::<Vec<_>>() {
        ids if ids.len() > 1 => Err(DeviceError::Several(attached.into())),
        ids if ids.is_empty() => attached.first().map_or(Err(DeviceError::None), ready).map(|id| vec![id]),
        ids => Ok(ids),
    }
}

/// `text` with its `${NAME}` parts filled in. `None` if a part is more than the name of a variable that is set.
fn spell(text: &str, flow: &Flow, outer: &Variables, indirections: usize) -> Option<String> {
    let value_of = |name: &str| {
        let [given, config, process, dotenv] = [&outer.overrides, &outer.config, &outer.process, &outer.dotenv]
            .map(|set| set.iter().rfind(|(own, _)| own == name).map(|(_, value)| value));
        let header = flow.header.env.iter().rfind(|(own, _)| own == name).map(|(_, value)| &value.text);
        let default =
            flow.header.params.iter().find(|(own, _)| own == name).and_then(|(_, param)| param.default.as_ref());
        let strongest = if flow.form == Form::Maestro { header.or(given) } else { given.or(header) };
        strongest.or(config).or(process).or(dotenv).or(default.map(|value| &value.text))
    };
    let spell_part = |part| match part {
        Part::Text(text) => Some(text.to_owned()),
        Part::Code(name) => spell(value_of(name.trim())?, flow, outer, indirections.checked_sub(1)?),
        Part::Unclosed(_) => None,
    };
    template::split(text).into_iter().map(spell_part).collect()
}
