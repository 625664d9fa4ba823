//! Android, through the `adb` program. Nothing is installed on the device.

mod adb;
mod apps;
mod dump;
mod input;
mod system;

use tokio::process::Child;

use super::DeviceError;
use super::hierarchy::Reading;
use adb::Adb;
pub(super) use adb::{attached, has_adb};

/// For a device that does not let uiautomator write to its terminal.
const DUMP_FILE: &str = "/data/local/tmp/airstep.xml";
const PNG_START: &[u8] = b"\x89PNG";

pub struct Android {
    adb: Adb,
    /// The screen's width and height before it is turned.
    pub upright: (u32, u32),
    dumps_to_file: bool,
    /// adb running `screenrecord`, and the process id of that on the device.
    recorder: Option<(Child, String)>,
    /// Commands that put back what airstep changed for its own needs. The last runs first.
    undo: Vec<Vec<String>>,
}

impl Android {
    pub async fn open(serial: &str, stills_animations: bool) -> Result<Self, DeviceError> {
        let adb = Adb { serial: serial.into() };
        let answer = adb.shell(&["wm", "size"]).await?;
        let upright = dump::size(&answer).ok_or_else(|| DeviceError::Garbled(format!("`wm size` said {answer:?}")))?;
        let mut android = Self { adb, upright, dumps_to_file: false, recorder: None, undo: Vec::new() };
        if stills_animations && let Err(error) = android.still_animations().await {
            android.close().await;
            return Err(error);
        }
        Ok(android)
    }

    /// uiautomator answers only after a second in which nothing on the screen changed, and gives up after ten.
    pub async fn read(&mut self) -> Result<Reading, DeviceError> {
        let mut said = self.dump().await?;
        if !said.contains("<hierarchy") && said.contains("dumped to") && !self.dumps_to_file {
            self.dumps_to_file = true;
            said = self.dump().await?;
        }
        let Some(start) = said.find("<hierarchy").filter(|_| said.contains("</hierarchy>")) else {
            return Ok(Reading::Pending(match said.trim().lines().next().unwrap_or_default() {
                line if line.contains("idle state") => {
                    "an animation to end, without which uiautomator cannot read the screen".into()
                }
                line if line.contains("null root") => "a window to appear; the screen may be off".into(),
                line => format!("uiautomator, which gave no hierarchy but {line:?}; another tool may be using it"),
            }));
        };
        let mut hierarchy = dump::hierarchy(&said[start..], self.upright)?;
        if hierarchy.widgets.iter().any(|widget| widget.focused) {
            hierarchy.keyboard = dump::keyboard(&self.adb.shell(&["dumpsys", "window", "displays"]).await?);
        }
        Ok(Reading::Shown(hierarchy))
    }

    async fn dump(&self) -> Result<String, DeviceError> {
        // A dump that fails exits with 0 too, and must not leave an earlier one to be read.
        let through_file =
            format!("rm -f {DUMP_FILE}; uiautomator dump {DUMP_FILE}; cat {DUMP_FILE}; rm -f {DUMP_FILE}");
        let words: &[&str] =
            if self.dumps_to_file { &["sh", "-c", &through_file] } else { &["uiautomator", "dump", "/dev/tty"] };
        Ok(String::from_utf8_lossy(&self.adb.bytes(words).await?.stdout).into())
    }

    pub async fn screenshot(&mut self) -> Result<Vec<u8>, DeviceError> {
        let mut output = self.adb.bytes(&["screencap", "-p"]).await?;
        // A device with several displays prints a warning first.
        match output.stdout.windows(PNG_START.len()).position(|bytes| bytes == PNG_START) {
            Some(start) => Ok(output.stdout.split_off(start)),
            None => Err(self.adb.fault("screencap", &output).await),
        }
    }

    /// A device that has gone has nothing to put back.
    pub async fn close(&mut self) {
        if self.recorder.is_some() {
            let _ = self.stop_recording(&mut Vec::new()).await;
        }
        for command in std::mem::take(&mut self.undo).into_iter().rev() {
            let words: Vec<_> = command.iter().map(String::as_str).collect();
            let _ = self.adb.shell(&words).await;
        }
    }

    fn undo_later(&mut self, words: &[&str]) {
        self.undo.push(words.iter().map(|word| word.to_string()).collect());
    }
}
