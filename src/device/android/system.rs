//! The device's settings, its place on the globe, its gallery and its screen recorder.

use std::ffi::OsStr;
use std::path::Path;
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{Android, adb};
use crate::device::{DeviceError, POLL};
use crate::flow::{Orientation, Position};

const ANIMATION_SCALES: [&str; 3] = ["window_animation_scale", "transition_animation_scale", "animator_duration_scale"];
const LOCATION_PROVIDERS: [&str; 3] = ["gps", "network", "fused"];
const VIDEO_FILE: &str = "/data/local/tmp/airstep.mp4";
const RECORDER_PATIENCE: Duration = Duration::from_secs(20);

impl Android {
    pub(super) async fn still_animations(&mut self) -> Result<(), DeviceError> {
        for scale in ANIMATION_SCALES {
            match self.adb.shell(&["settings", "get", "global", scale]).await?.as_str() {
                "null" => self.undo_later(&["settings", "delete", "global", scale]),
                before => self.undo_later(&["settings", "put", "global", scale, before]),
            }
            self.adb.quietly(&["settings", "put", "global", scale, "0"]).await?;
        }
        Ok(())
    }

    pub async fn is_dark(&mut self) -> Result<bool, DeviceError> {
        match self.adb.shell(&["cmd", "uimode", "night"]).await?.strip_prefix("Night mode: ") {
            Some("yes") => Ok(true),
            Some("no") => Ok(false),
            // It follows the sun or a schedule.
            Some(_) => Ok(self.adb.shell(&["dumpsys", "uimode"]).await?.contains("mComputedNightMode=true")),
            None => DeviceError::refused("this Android has no night mode; it needs version 10 or later"),
        }
    }

    pub async fn set_dark(&mut self, dark: bool) -> Result<(), DeviceError> {
        self.adb.quietly(&["cmd", "uimode", "night", if dark { "yes" } else { "no" }]).await?;
        if self.is_dark().await? == dark { Ok(()) } else { DeviceError::refused("the device keeps its night mode") }
    }

    /// `None` switches it.
    pub async fn set_airplane_mode(&mut self, on: Option<bool>) -> Result<(), DeviceError> {
        let on = match on {
            Some(on) => on,
            None => !self.is_in_airplane_mode().await?,
        };
        self.adb.quietly(&["cmd", "connectivity", "airplane-mode", if on { "enable" } else { "disable" }]).await?;
        if self.is_in_airplane_mode().await? == on {
            Ok(())
        } else {
            DeviceError::refused("the device keeps its airplane mode")
        }
    }

    async fn is_in_airplane_mode(&self) -> Result<bool, DeviceError> {
        Ok(self.adb.shell(&["cmd", "connectivity", "airplane-mode"]).await? == "enabled")
    }

    pub async fn rotate(&mut self, orientation: Orientation) -> Result<(), DeviceError> {
        let quarters = match orientation {
            Orientation::Portrait => "0",
            Orientation::LandscapeLeft => "1",
            Orientation::UpsideDown => "2",
            Orientation::LandscapeRight => "3",
        };
        self.adb.quietly(&["settings", "put", "system", "accelerometer_rotation", "0"]).await?;
        self.adb.quietly(&["settings", "put", "system", "user_rotation", quarters]).await
    }

    pub async fn locate(&mut self, Position { latitude, longitude }: Position) -> Result<(), DeviceError> {
        if self.adb.serial.starts_with("emulator-") {
            let output =
                self.adb.run("geo fix", &["emu", "geo", "fix", &longitude.to_string(), &latitude.to_string()]).await?;
            return if output.stdout.starts_with(b"KO") {
                Err(self.adb.fault("geo fix", &output).await)
            } else {
                Ok(())
            };
        }
        if !self.undo.iter().any(|command| command[0] == "appops") {
            self.mock_providers().await.map_err(|error| match error {
                DeviceError::Refused(why) => {
                    DeviceError::Refused(format!("{why}; a phone needs Android 12 or later for a mock location"))
                }
                other => other,
            })?;
        }
        for provider in LOCATION_PROVIDERS {
            self.provider(&["set-test-provider-location", provider, "--location", &format!("{latitude},{longitude}")])
                .await?;
        }
        Ok(())
    }

    async fn mock_providers(&mut self) -> Result<(), DeviceError> {
        let mocking = |mode| ["appops", "set", "com.android.shell", "android:mock_location", mode];
        self.undo_later(&mocking("default"));
        self.adb.quietly(&mocking("allow")).await?;
        for provider in LOCATION_PROVIDERS {
            self.provider(&["add-test-provider", provider]).await?;
            self.undo_later(&["cmd", "location", "providers", "remove-test-provider", provider]);
            self.provider(&["set-test-provider-enabled", provider, "true"]).await?;
        }
        Ok(())
    }

    async fn provider(&self, words: &[&str]) -> Result<(), DeviceError> {
        self.adb.quietly(&[&["cmd", "location", "providers"], words].concat()).await
    }

    pub async fn add_media(&mut self, file: &Path) -> Result<(), DeviceError> {
        let folder = match mime_guess::from_path(file).first_or_octet_stream().type_().as_str() {
            "image" => "/sdcard/Pictures",
            "video" => "/sdcard/Movies",
            "audio" => "/sdcard/Music",
            _ => {
                return DeviceError::refused(format!(
                    "{} is not named as an image, a video or a sound",
                    file.display()
                ));
            }
        };
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        // A relative path could pass for an option.
        let (local, remote) = (Path::new(".").join(file), format!("{folder}/{name}"));
        self.adb.run("push", &[OsStr::new("push"), local.as_os_str(), OsStr::new(&remote)]).await?;
        let address = format!("file://{folder}/{}", utf8_percent_encode(&name, NON_ALPHANUMERIC));
        self.adb
            .shell(&["am", "broadcast", "-a", "android.intent.action.MEDIA_SCANNER_SCAN_FILE", "-d", &address])
            .await
            .map(drop)
    }

    pub async fn start_recording(&mut self) -> Result<(), DeviceError> {
        let mut child =
            self.adb.start(&["shell", &format!("rm -f {VIDEO_FILE}; echo $$; exec screenrecord {VIDEO_FILE}")])?;
        let (deadline, mut id) = (Instant::now() + RECORDER_PATIENCE, String::new());
        if let Some(stdout) = &mut child.stdout {
            let _ = tokio::time::timeout(RECORDER_PATIENCE, BufReader::new(stdout).read_line(&mut id)).await;
        }
        // It makes its file once the encoder runs.
        while self.adb.shell(&["ls", VIDEO_FILE]).await.is_err() {
            if !matches!(child.try_wait(), Ok(None)) || Instant::now() >= deadline {
                return Err(self.adb.fault("screenrecord", &adb::finish(child, POLL).await?).await);
            }
            tokio::time::sleep(POLL).await;
        }
        self.recorder = Some((child, id.trim().into()));
        Ok(())
    }

    /// Gives an MP4.
    pub async fn stop_recording(&mut self, log: &mut Vec<String>) -> Result<Vec<u8>, DeviceError> {
        let Some((mut child, id)) = self.recorder.take() else {
            return DeviceError::refused("no recording is running");
        };
        if matches!(child.try_wait(), Ok(None)) {
            // Only an interrupt lets it finish the file.
            self.adb.shell(&["kill", "-2", &id]).await?;
        } else {
            log.push("the recording ended early: Android records for at most three minutes".into());
        }
        adb::finish(child, RECORDER_PATIENCE).await?;
        let output = self.adb.bytes(&["cat", VIDEO_FILE]).await?;
        self.adb.shell(&["rm", "-f", VIDEO_FILE]).await?;
        if output.stdout.get(4..8) == Some(b"ftyp") {
            Ok(output.stdout)
        } else {
            Err(self.adb.fault("screenrecord", &output).await)
        }
    }
}
