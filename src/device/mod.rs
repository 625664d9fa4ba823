//! Phones: Android through adb, and iOS through WebDriverAgent.
//!
//! A [`Device`] answers the calls that a `Page` does. Its hierarchy is judged by the page's own resolver, on QuickJS.

mod actions;
mod android;
mod choice;
mod error;
mod handset;
mod hierarchy;
mod ios;
mod judge;
mod looking;

use std::time::{Duration, Instant};

pub use choice::{Attached, Choice, Claim, Driver};
pub use error::DeviceError;
pub use handset::Handset;
use judge::Judge;
use serde::{Deserialize, Serialize};

use crate::config::Viewport;
use crate::flow::Command;

/// A device announces no change, so it is asked again this often.
const POLL: Duration = Duration::from_millis(100);

/// The screen that a flow ran on, when that was no browser of airstep's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Used {
    /// `android`, `ios` or `app`.
    pub platform: String,
    pub id: String,
}

pub struct Device {
    id: String,
    handset: Handset,
    judge: Judge,
    /// When the last look ended. `None` if there has been an action since.
    looked: Option<Instant>,
    /// The last look must not serve again, however fresh it is.
    is_outdated: bool,
    acted: Instant,
    /// Why the last look gave no hierarchy.
    pending: Option<String>,
    /// The last hierarchy, as the judge was given it.
    shown: String,
    /// Whether the screen had stopped changing at the last look.
    is_still: bool,
    size: Viewport,
}

impl Device {
    pub async fn open(choice: &Choice, driver: Driver, id: &str) -> Result<Self, DeviceError> {
        let (judge, handset) = (Judge::start()?, Handset::open(choice, driver, id).await?);
        let (width, height) = if let Handset::Android(android) = &handset { android.upright } else { (1, 1) };
        Ok(Self {
            id: id.into(),
            judge,
            handset,
            looked: None,
            is_outdated: false,
            acted: Instant::now(),
            pending: None,
            shown: String::new(),
            is_still: false,
            size: Viewport { width, height },
        })
    }

    /// Puts back the settings that airstep changed for its own needs. The app stays as it is.
    pub async fn close(mut self) {
        self.handset.close().await;
    }

    /// Runs a command that looks for no element. `app` is the header's. Says whether the command was one of those.
    pub async fn obey(
        &mut self,
        command: &Command,
        app: Option<&str>,
        wait: Duration,
        log: &mut Vec<String>,
    ) -> Result<bool, DeviceError> {
        // The step may be cancelled halfway.
        let looked = self.looked.take();
        let outcome = self.handset.obey(command, app, wait, log).await;
        if matches!(outcome, Ok(false)) {
            self.looked = looked;
        } else {
            self.acted = Instant::now();
        }
        outcome
    }

    /// For an action, which outdates what was last seen.
    pub fn act(&mut self) -> &mut Handset {
        (self.looked, self.acted) = (None, Instant::now());
        &mut self.handset
    }
}

impl Used {
    pub fn new(driver: Driver, id: &str) -> Self {
        let platform = if driver.is_phone() { driver.to_string() } else { "app".into() };
        Self { platform, id: id.into() }
    }
}
