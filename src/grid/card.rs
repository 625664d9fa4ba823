//! What a runner offers, and what a job needs of one.

use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::protocol::PROTOCOL;
use crate::config::{EngineChoice, EngineKind};
use crate::engine::host;
use crate::report::one_line;

/// Such as `linux` or `zone=dmz`. Letter case does not count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label(String);

impl FromStr for Label {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.split('=').map(str::trim).collect::<Vec<_>>().join("=").to_lowercase()))
    }
}

impl Label {
    /// CI scripts pass `--labels "$LABELS"`, which may be empty.
    pub fn named(labels: &[Self]) -> Vec<Self> {
        labels.iter().filter(|label| !label.0.is_empty()).cloned().collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    pub driver: String,
}

/// Every release must go on reading it, to say why a runner of another release does not fit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    /// Of this process. Names may repeat.
    pub id: String,
    pub name: String,
    pub version: String,
    pub protocol: u32,
    pub labels: Vec<Label>,
    pub engines: Vec<EngineKind>,
    pub devices: Vec<Device>,
    pub slots: usize,
    pub busy: usize,
    /// The same for processes that share one loopback interface.
    pub loopback: Option<String>,
}

pub fn loopback() -> Option<String> {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{}/{}", boot.trim(), std::fs::metadata("/proc/self/ns/net").ok()?.ino()))
}

fn listed<T>(word: &str, items: &[T], show: impl Fn(&T) -> String) -> Option<String> {
    let items: Vec<_> = items.iter().map(show).collect();
    (!items.is_empty()).then(|| format!("{word} {}", items.join(", ")))
}

impl Card {
    /// Of this host. An engine whose path variable is wrong is an error, as everywhere.
    pub fn new(name: Option<String>, labels: &[Label], slots: Option<usize>) -> Result<Self, host::HostError> {
        let mut engines = Vec::new();
        for kind in [EngineKind::Servo, EngineKind::Chromium, EngineKind::Light] {
            match host::find(kind) {
                Err(host::HostError::NotFound(_)) => {}
                found => engines.push(found.map(|_| kind)?),
            }
        }
        let host_name = || std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_else(|_| "runner".into());
        Ok(Self {
            id: hex::encode(rand::random::<[u8; 8]>()),
            name: name.unwrap_or_else(|| format!("{}-{}", host_name().trim(), std::process::id())),
            version: env!("CARGO_PKG_VERSION").into(),
            protocol: PROTOCOL,
            labels: Label::named(labels),
            slots: slots.unwrap_or_else(|| crate::suite::default_workers(engines.first().copied(), host::capacity())),
            engines,
            loopback: loopback(),
            ..Self::default()
        })
    }

    pub fn offer(&self) -> String {
        let parts = [
            Some(format!("{} of {} slots free", self.slots.saturating_sub(self.busy), self.slots)),
            listed("labels", &self.labels, |label| label.0.clone()).or(Some("no labels".into())),
            listed("engines", &self.engines, ToString::to_string).or(Some("no engines".into())),
            listed("devices", &self.devices, |device| format!("{} ({})", device.id, device.driver)),
            Some(format!(
                "airstep {}{}",
                self.version,
                if self.protocol == PROTOCOL { "" } else { ", which does not fit this one" }
            )),
        ];
        one_line(&parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    pub labels: Vec<Label>,
    /// `None` for a job that opens no browser.
    pub engine: Option<EngineChoice>,
    /// The kind of phone.
    pub driver: Option<String>,
    /// The ids of the phones that will do. Empty for any.
    pub devices: Vec<String>,
    /// The id of the one runner that may take it.
    pub runner: Option<String>,
    /// For an app that listens on the submitter's loopback interface.
    pub loopback: Option<String>,
}

impl Needs {
    /// The ids of those among `offered` that such a job may use.
    pub fn devices_among<'a>(&'a self, offered: &'a [Device]) -> impl Iterator<Item = &'a String> {
        let of_kind = offered.iter().filter(|device| self.driver.as_ref() == Some(&device.driver));
        of_kind.map(|device| &device.id).filter(|id| self.devices.is_empty() || self.devices.contains(id))
    }

    /// How many such jobs a runner can have at once.
    pub fn room_in(&self, card: &Card) -> usize {
        let has_engine = self.engine.is_none_or(|engine| match engine {
            EngineChoice::Auto => !card.engines.is_empty(),
            EngineChoice::Named(kind) => card.engines.contains(&kind),
        });
        let fits = card.protocol == PROTOCOL
            && has_engine
            && self.labels.iter().all(|label| card.labels.contains(label))
            && self.runner.as_ref().is_none_or(|id| *id == card.id)
            && (self.loopback.is_none() || self.loopback == card.loopback);
        match &self.driver {
            _ if !fits => 0,
            Some(_) => self.devices_among(&card.devices).count().min(card.slots),
            None => card.slots,
        }
    }

    pub fn are_met_by(&self, card: &Card) -> bool {
        self.room_in(card) > 0
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let engine = |engine| match engine {
            EngineChoice::Auto => "a browser engine".into(),
            EngineChoice::Named(kind) => format!("the engine {kind}"),
        };
        let parts = [
            listed(if self.labels.len() == 1 { "the label" } else { "the labels" }, &self.labels, |label| {
                label.0.clone()
            }),
            self.engine.map(engine),
            listed("the device", &self.devices, String::clone)
                .or(self.driver.as_ref().map(|driver| format!("an {driver} device"))),
        ];
        match &parts.into_iter().flatten().collect::<Vec<_>>()[..] {
            [] => write!(formatter, "a runner that fits airstep {}", env!("CARGO_PKG_VERSION")),
            parts => formatter.write_str(&parts.join(" and ")),
        }
    }
}
