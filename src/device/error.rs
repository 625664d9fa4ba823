//! Why a device cannot be used, or did not do what a step asked.

use super::Attached;
use crate::page::PageError;

#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error(
        "Android needs the `adb` program; put it on PATH, or name it in RUNNER_ADB_PATH. If the app is a web site, start its address with http:// or https://"
    )]
    NoAdb,
    #[error("adb failed: {0}")]
    Adb(String),
    #[error("no Android device is attached; plug one in with USB debugging on, or start an emulator")]
    None,
    #[error("the device {id} is not attached; {}", listed(attached))]
    Unknown { id: String, attached: Vec<Attached> },
    #[error("the device {id} is {state}; {}", remedy(state))]
    NotReady { id: String, state: String },
    #[error("several devices are attached; name one with --device or `deviceId`; {}", listed(.0))]
    Several(Vec<Attached>),
    #[error(
        "cannot reach WebDriverAgent at {address}: {cause}; start it, and give its address in --device or RUNNER_WDA_URL"
    )]
    NoAgent { address: String, cause: String },
    #[error("the device's answer cannot be read: {0}")]
    Garbled(String),
    /// The device works, and the step is at fault. Only this fails a flow; the others mean that it could not be run.
    #[error("{0}")]
    Refused(String),
}

impl DeviceError {
    pub(super) fn refused<T>(message: impl Into<String>) -> Result<T, Self> {
        Err(Self::Refused(message.into()))
    }
}

fn listed(attached: &[Attached]) -> String {
    let lines: Vec<_> = attached.iter().map(Attached::to_string).collect();
    if lines.is_empty() { "none is".into() } else { format!("attached: {}", lines.join(", ")) }
}

fn remedy(state: &str) -> &'static str {
    match state {
        "unauthorized" | "authorizing" => "unlock it and allow USB debugging from this computer",
        "offline" | "connecting" => "wait until it has started, plug it in again, or run `adb reconnect`",
        "no permissions" => "give this user access to its USB port, with a udev rule or the plugdev group",
        _ => "start Android on it",
    }
}

impl From<DeviceError> for PageError {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::Refused(message) => Self::Failed(message),
            other => Self::Device(other.into()),
        }
    }
}
