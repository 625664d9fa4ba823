//! Stand-ins for adb and WebDriverAgent, over one small app that keeps state. No real phone is involved.

mod adb;
mod app;
mod wda;

use std::io::Cursor;
use std::sync::LazyLock;

pub use adb::Adb;
pub use app::{Fault, PACKAGE};
pub use wda::Wda;

/// The screenshot of either: white, and as large as the screen.
static WHITE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut png = Cursor::new(Vec::new());
    let pixels = vec![255; (app::WIDTH * app::HEIGHT) as usize];
    let white = image::GrayImage::from_raw(app::WIDTH as u32, app::HEIGHT as u32, pixels).unwrap();
    white.write_to(&mut png, image::ImageFormat::Png).unwrap();
    png.into_inner()
});
