//! The keys of `pressKey`.

use std::fmt;
use std::str::FromStr;

use crate::config::yaml::suggest;
use crate::config::yaml::word::parsed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Chord(Chord),
    /// History back on the web.
    Back,
    /// A key that only a device has, such as `Volume Up`.
    Device(&'static str),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chord {
    pub ctrl: bool,
    pub alt: bool,
    pub shift: bool,
    pub meta: bool,
    /// The DOM `key` value: a name such as `Enter` or `ArrowLeft`, or one character. Space is `" "`.
    pub key: String,
}

#[rustfmt::skip]
const DOM_KEYS: &[&str] = &[
    "Enter", "Backspace", "Tab", "Escape", "Delete", "Insert", "Home", "End", "PageUp", "PageDown",
    "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Control", "Alt", "Shift", "Meta", "AltGraph",
    "CapsLock", "NumLock", "ScrollLock", "ContextMenu", "Pause", "PrintScreen", "Clear", "Help",
    "F1", "F2", "F3", "F4", "F5", "F6", "F7", "F8", "F9", "F10", "F11", "F12",
];

#[rustfmt::skip]
const OTHER_SPELLINGS: &[(&str, &str)] = &[
    ("Space", " "), ("Plus", "+"), ("Return", "Enter"), ("Esc", "Escape"), ("Del", "Delete"),
    ("Up", "ArrowUp"), ("Down", "ArrowDown"), ("Left", "ArrowLeft"), ("Right", "ArrowRight"),
    ("ctrl", "Control"), ("option", "Alt"), ("cmd", "Meta"), ("command", "Meta"),
];

#[rustfmt::skip]
const DEVICE_KEYS: &[&str] = &[
    "Lock", "Power", "Volume Up", "Volume Down",
    "Remote Dpad Up", "Remote Dpad Down", "Remote Dpad Left", "Remote Dpad Right", "Remote Dpad Center",
    "Remote Media Play Pause", "Remote Media Stop", "Remote Media Next", "Remote Media Previous",
    "Remote Media Rewind", "Remote Media Fast Forward",
    "Remote System Navigation Up", "Remote System Navigation Down", "Remote Button A", "Remote Button B",
    "Remote Menu", "TV Input", "TV Input HDMI 1", "TV Input HDMI 2", "TV Input HDMI 3",
];

#[derive(Debug, thiserror::Error)]
pub enum NotAKey {
    #[error("`{0}` is not a key; {hint}", hint = hint(.0))]
    Unknown(String),
    #[error("`{0}` is not a modifier; use ctrl, alt, shift or meta, as in `ctrl+k`")]
    Modifier(String),
}

fn hint(typed: &str) -> String {
    let known = DOM_KEYS.iter().chain(DEVICE_KEYS).copied().chain(["Space", "Back"]);
    suggest(typed, known).unwrap_or_else(|| "name one key, such as Enter or ctrl+k, or use `inputText` for text".into())
}

fn is_spelt(typed: &str, name: &str) -> bool {
    typed.replace([' ', '_'], "").eq_ignore_ascii_case(&name.replace(' ', ""))
}

fn dom_key(typed: &str) -> Option<&str> {
    if typed.chars().count() == 1 {
        return Some(typed);
    }
    let mut spellings = DOM_KEYS.iter().map(|key| (*key, *key)).chain(OTHER_SPELLINGS.iter().copied());
    spellings.find(|(name, _)| is_spelt(typed, name)).map(|(_, key)| key)
}

impl FromStr for Key {
    type Err = NotAKey;

    fn from_str(text: &str) -> Result<Self, NotAKey> {
        if is_spelt(text, "Back") {
            return Ok(Self::Back);
        }
        if let Some(key) = DEVICE_KEYS.iter().find(|key| is_spelt(text, key)) {
            return Ok(Self::Device(key));
        }
        let mut chord = Chord::default();
        let mut rest = if text == " " { text } else { text.trim() };
        while let Some((modifier, after)) = rest.split_once('+').filter(|_| rest != "+") {
            match dom_key(modifier.trim()) {
                Some("Control") => chord.ctrl = true,
                Some("Alt") => chord.alt = true,
                Some("Shift") => chord.shift = true,
                Some("Meta") => chord.meta = true,
                _ => return Err(NotAKey::Modifier(modifier.trim().into())),
            }
            rest = after.trim();
        }
        let key = dom_key(rest).ok_or_else(|| NotAKey::Unknown(rest.into()))?;
        // People write Ctrl+A for the chord that has no shift in it.
        chord.key = match key.len() {
            1 if chord.shift => key.to_ascii_uppercase(),
            1 if chord.ctrl || chord.alt || chord.meta => key.to_ascii_lowercase(),
            _ => key.to_owned(),
        };
        Ok(Self::Chord(chord))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Back => formatter.write_str("Back"),
            Self::Device(name) => formatter.write_str(name),
            Self::Chord(Chord { ctrl, alt, shift, meta, key }) => {
                for (is_held, name) in [(ctrl, "ctrl+"), (alt, "alt+"), (shift, "shift+"), (meta, "meta+")] {
                    formatter.write_str(if *is_held { name } else { "" })?;
                }
                formatter.write_str(if key == " " { "Space" } else { key })
            }
        }
    }
}

parsed!(Key, "a key, such as Enter", { "type": ["string", "integer"] });

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_understood_as_people_write_them() {
        let cases = [
            ("enter", "Enter"),
            ("Ctrl+A", "ctrl+a"),
            ("shift + control + k", "ctrl+shift+K"),
            ("cmd++", "meta++"),
            ("page down", "PageDown"),
            ("space", "Space"),
            ("volume Down", "Volume Down"),
            ("A", "A"),
        ];
        for (typed, meant) in cases {
            assert_eq!(typed.parse::<Key>().unwrap().to_string(), meant);
        }
        assert_eq!("Entr".parse::<Key>().unwrap_err().to_string(), "`Entr` is not a key; did you mean `Enter`?");
        assert!("a+b".parse::<Key>().is_err() && "ctrl+".parse::<Key>().is_err());
    }
}
