//! What a phone can be told to do, whichever its platform.

use std::time::Duration;

use super::android::Android;
use super::hierarchy::Reading;
use super::ios::{Ios, lacks};
use super::{Choice, DeviceError, Driver};
use crate::flow::{App, Command, Key, Position, SetPermissions, Switch};
use crate::page::{Point, Tap};

pub enum Handset {
    Android(Box<Android>),
    Ios(Ios),
}

/// Methods that both platforms have under the same name.
macro_rules! on_either {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)+) => {
        $(pub async fn $name(&mut self, $($argument: $type),*) -> Result<$output, DeviceError> {
            match self {
                Self::Android(android) => android.$name($($argument),*).await,
                Self::Ios(ios) => ios.$name($($argument),*).await,
            }
        })+
    };
}

impl Handset {
    pub async fn open(choice: &Choice, driver: Driver, id: &str) -> Result<Self, DeviceError> {
        Ok(match driver {
            Driver::Ios => Self::Ios(Ios::open(id).await?),
            _ => Self::Android(Android::open(id, choice.stills_animations).await?.into()),
        })
    }

    pub async fn close(&mut self) {
        match self {
            Self::Android(android) => android.close().await,
            Self::Ios(ios) => ios.close().await,
        }
    }

    on_either! {
        fn read() -> Reading;
        fn screenshot() -> Vec<u8>;
        fn tap(at: Point, tap: Tap) -> ();
        fn swipe(from: Point, to: Point, duration: Duration) -> ();
        fn type_text(text: &str) -> ();
        fn erase(count: usize) -> ();
        fn empty_field(length: usize) -> ();
        fn press(key: &Key) -> ();
        fn hide_keyboard(wait: Duration) -> ();
        fn stop(app: &str) -> ();
        fn is_dark() -> bool;
        fn set_dark(dark: bool) -> ();
        fn rotate(orientation: crate::flow::Orientation) -> ();
        fn locate(position: Position) -> ();
    }

    pub fn check_typable(&self, text: &str) -> Result<(), DeviceError> {
        if matches!(self, Self::Android(_)) { Android::check_typable(text) } else { Ok(()) }
    }

    /// For what only Android can do.
    fn android(&mut self, what: &str) -> Result<&mut Android, DeviceError> {
        match self {
            Self::Android(android) => Ok(&mut **android),
            Self::Ios(_) => lacks(&format!("`{what}`")),
        }
    }

    pub async fn start_recording(&mut self) -> Result<(), DeviceError> {
        self.android("startRecording")?.start_recording().await
    }

    /// Gives an MP4.
    pub async fn stop_recording(&mut self, log: &mut Vec<String>) -> Result<Vec<u8>, DeviceError> {
        self.android("stopRecording")?.stop_recording(log).await
    }

    pub(super) async fn obey(
        &mut self,
        command: &Command,
        app: Option<&str>,
        wait: Duration,
        log: &mut Vec<String>,
    ) -> Result<bool, DeviceError> {
        let name = command.name();
        let app_or = |own: Option<&String>| match own.map(|own| own.trim()).or(app) {
            Some(address) if address.contains("://") => {
                DeviceError::refused(format!("`{name}` on a device takes a package, not {address}; use `openLink`"))
            }
            Some(app) if app.starts_with(|first: char| first.is_ascii_alphanumeric()) => Ok(app.to_owned()),
            _ => DeviceError::refused(format!("`{name}` needs an app; give it a package, or set the header's `appId`")),
        };
        match command {
            Command::LaunchApp(launch) => {
                let app = app_or(launch.app_id.as_ref().or(launch.url.as_ref()))?;
                match self {
                    Self::Android(android) => android.launch(&app, launch, log).await,
                    Self::Ios(ios) => ios.launch(&app, launch).await,
                }
            }
            Command::StopApp(App { app_id }) => self.stop(&app_or(app_id.as_ref())?).await,
            Command::KillApp(App { app_id }) => match self {
                Self::Android(android) => android.kill(&app_or(app_id.as_ref())?).await,
                Self::Ios(ios) => ios.stop(&app_or(app_id.as_ref())?).await,
            },
            Command::ClearState(App { app_id }) => self.android(name)?.clear_state(&app_or(app_id.as_ref())?).await,
            Command::SetPermissions(SetPermissions { app_id, permissions }) => {
                self.android(name)?.permit(&app_or(app_id.as_ref())?, permissions).await
            }
            Command::OpenLink(open) => match self {
                Self::Android(android) => android.open_link(open, app).await,
                Self::Ios(ios) => ios.open_link(open).await,
            },
            Command::Back => self.press(&Key::Back).await,
            Command::PressKey(press) => self.press(&press.key).await,
            Command::HideKeyboard => self.hide_keyboard(wait).await,
            Command::SetDarkMode(set) => self.set_dark(set.value == Switch::Enabled).await,
            Command::ToggleDarkMode => {
                let is_dark = self.is_dark().await?;
                self.set_dark(!is_dark).await
            }
            Command::SetOrientation(set) => self.rotate(set.orientation).await,
            Command::SetAirplaneMode(set) => {
                self.android(name)?.set_airplane_mode(Some(set.value == Switch::Enabled)).await
            }
            Command::ToggleAirplaneMode => self.android(name)?.set_airplane_mode(None).await,
            Command::AddMedia(media) => {
                for file in &media.files {
                    self.android(name)?.add_media(file).await?;
                }
                Ok(())
            }
            Command::ClearKeychain => self.android(name).and(DeviceError::refused("Android has no keychain to clear")),
            _ => return Ok(false),
        }?;
        Ok(true)
    }
}
