//! Touches, keys and text, through Android's `input` command.

use std::time::{Duration, Instant};

use super::Android;
use crate::device::{DeviceError, POLL};
use crate::flow::Key;
use crate::page::{Point, Tap};

/// Android drops key events that are older than ten seconds, and `input` stamps all of one call alike.
const KEYS_PER_CALL: usize = 100;
const DELETE_BACKWARDS: &str = "67";
const DELETE_FORWARDS: &str = "112";

/// A flow's name for each key, and its code in `android.view.KeyEvent`.
#[rustfmt::skip]
const KEY_CODES: [(&str, &str); 38] = [
    ("Home", "3"), ("Back", "4"), ("Enter", "66"), ("Tab", "61"), ("Escape", "111"), ("Space", "62"),
    ("Backspace", DELETE_BACKWARDS), ("Delete", DELETE_FORWARDS), ("PageUp", "92"), ("PageDown", "93"),
    ("ArrowUp", "19"), ("ArrowDown", "20"), ("ArrowLeft", "21"), ("ArrowRight", "22"),
    ("Lock", "276"), ("Power", "26"), ("Volume Up", "24"), ("Volume Down", "25"),
    ("Remote Dpad Up", "19"), ("Remote Dpad Down", "20"), ("Remote Dpad Left", "21"), ("Remote Dpad Right", "22"),
    ("Remote Dpad Center", "23"), ("Remote Media Play Pause", "85"), ("Remote Media Stop", "86"),
    ("Remote Media Next", "87"), ("Remote Media Previous", "88"), ("Remote Media Rewind", "89"),
    ("Remote Media Fast Forward", "90"), ("Remote System Navigation Up", "280"),
    ("Remote System Navigation Down", "281"), ("Remote Button A", "96"), ("Remote Button B", "97"),
    ("Remote Menu", "82"), ("TV Input", "178"), ("TV Input HDMI 1", "243"), ("TV Input HDMI 2", "244"),
    ("TV Input HDMI 3", "245"),
];

impl Android {
    pub async fn tap(&mut self, at: Point, tap: Tap) -> Result<(), DeviceError> {
        let [x, y] = pixels(at);
        match tap {
            Tap::Single => self.adb.quietly(&["input", "tap", &x, &y]).await,
            Tap::Hold(duration) => self.swipe(at, at, duration).await,
            // `input` may take longer to start than a double tap may last, so the two overlap.
            Tap::Double => {
                let both = format!("input tap {x} {y} & sleep 0.1; input tap {x} {y} && wait $!");
                self.adb.quietly(&["sh", "-c", &both]).await
            }
        }
    }

    pub async fn swipe(&mut self, from: Point, to: Point, duration: Duration) -> Result<(), DeviceError> {
        let ([x1, y1], [x2, y2]) = (pixels(from), pixels(to));
        self.adb.quietly(&["input", "swipe", &x1, &y1, &x2, &y2, &duration.as_millis().to_string()]).await
    }

    pub fn check_typable(text: &str) -> Result<(), DeviceError> {
        // The letter itself is left out, since the text may be a password.
        if let Some(index) = text.chars().position(|letter| !matches!(letter, ' '..='~' | '\n' | '\t')) {
            return DeviceError::refused(format!(
                "adb can type only ASCII, and character {} of the text is not, so nothing was typed; pass such text in `launchApp`'s `arguments` or in a link",
                index + 1
            ));
        }
        Ok(())
    }

    /// Types all of the text or none of it.
    pub async fn type_text(&mut self, text: &str) -> Result<(), DeviceError> {
        Self::check_typable(text)?;
        for piece in pieces(text) {
            self.adb.quietly(&["input", "text", &piece.replace(' ', "%s")]).await?;
        }
        Ok(())
    }

    pub async fn erase(&mut self, count: usize) -> Result<(), DeviceError> {
        self.repeat_key(DELETE_BACKWARDS, count).await
    }

    /// Empties a field of `length` characters, wherever its cursor is.
    pub async fn empty_field(&mut self, length: usize) -> Result<(), DeviceError> {
        self.repeat_key(DELETE_BACKWARDS, length).await?;
        self.repeat_key(DELETE_FORWARDS, length).await
    }

    async fn repeat_key(&self, code: &str, count: usize) -> Result<(), DeviceError> {
        for codes in vec![code; count].chunks(KEYS_PER_CALL) {
            self.adb.quietly(&[&["input", "keyevent"], codes].concat()).await?;
        }
        Ok(())
    }

    pub async fn press(&mut self, key: &Key) -> Result<(), DeviceError> {
        let name = key.to_string();
        match KEY_CODES.iter().find(|(own, _)| *own == name) {
            Some((_, code)) => self.repeat_key(code, 1).await,
            None => DeviceError::refused(format!("the key {name} needs a browser; this flow runs on Android")),
        }
    }

    /// Back closes a keyboard, but with none it would leave the screen.
    pub async fn hide_keyboard(&mut self, wait: Duration) -> Result<(), DeviceError> {
        if !self.shows_keyboard().await? {
            return Ok(());
        }
        self.press(&Key::Back).await?;
        let deadline = Instant::now() + wait;
        while self.shows_keyboard().await? {
            if Instant::now() >= deadline {
                return DeviceError::refused("the keyboard stays open; tap something outside the field instead");
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    async fn shows_keyboard(&self) -> Result<bool, DeviceError> {
        Ok(self.adb.shell(&["dumpsys", "input_method"]).await?.contains("mInputShown=true"))
    }
}

fn pixels(Point { x, y }: Point) -> [String; 2] {
    [x, y].map(|value| (value as i32).to_string())
}

/// `input text` reads `%s` as a space and has no escape for it, so a piece ends between the two letters.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let end = text.find("%s").map_or(text.len(), |at| at + 1).min(KEYS_PER_CALL);
        pieces.push(text.split_at(end).0);
        text = &text[end..];
    }
    pieces
}
