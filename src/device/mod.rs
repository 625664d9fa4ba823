//! Phones: Android through adb, and iOS through WebDriverAgent.

mod android;
mod choice;
mod error;
mod handset;
mod hierarchy;
mod ios;

use std::time::Duration;

pub use choice::{Attached, Choice, Claim, Driver};
pub use error::DeviceError;
pub use handset::Handset;

/// A device announces no change, so it is asked again this often.
const POLL: Duration = Duration::from_millis(100);
