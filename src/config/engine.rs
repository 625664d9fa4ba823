//! The settings that say which browser runs and how large its window is.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::yaml::word::parsed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    Servo,
    Light,
    Chromium,
}

impl fmt::Display for EngineKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Servo => "servo",
            Self::Light => "light",
            Self::Chromium => "chromium",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EngineChoice {
    #[default]
    Auto,
    Named(EngineKind),
}

impl FromStr for EngineChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "auto" | "managed" => Ok(Self::Auto),
            "servo" => Ok(Self::Named(EngineKind::Servo)),
            "light" | "lightpanda" => Ok(Self::Named(EngineKind::Light)),
            "chromium" | "chrome" => Ok(Self::Named(EngineKind::Chromium)),
            _ => Err(format!("`{text}` is not an engine; use auto, servo, light or chromium")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

impl Viewport {
    /// Above any real screen, and low enough that a frame fits in memory.
    pub const MAX_SIDE: u32 = 8192;

    pub fn new(width: u32, height: u32) -> Result<Self, String> {
        if [width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Ok(Self { width, height });
        }
        Err(format!("a viewport of {width}x{height} is out of range; each side must be 1 to {}", Self::MAX_SIDE))
    }
}

impl Default for Viewport {
    fn default() -> Self {
        Self { width: 1280, height: 800 }
    }
}

impl FromStr for Viewport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |part: &str| part.trim().parse().ok();
        match text.split_once(['x', 'X', '×']).map(|(width, height)| (side(width), side(height))) {
            Some((Some(width), Some(height))) => Self::new(width, height),
            _ => Err(format!("`{text}` is not a viewport; write WIDTHxHEIGHT, such as 1280x800")),
        }
    }
}

impl fmt::Display for Viewport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

impl fmt::Display for EngineChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => formatter.pad("auto"),
            Self::Named(kind) => kind.fmt(formatter),
        }
    }
}

parsed!(EngineChoice, "an engine", { "enum": ["auto", "servo", "light", "lightpanda", "chromium"] });
parsed!(Viewport, "a size, such as 1280x800", { "type": "string" });
