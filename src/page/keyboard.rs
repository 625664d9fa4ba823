//! The events that a US keyboard sends for a text or a chord.

use serde_json::json;

use super::input::Input;
use crate::flow::Chord;

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

#[rustfmt::skip]
const NAMED: &[(&str, u8)] = &[
    ("Backspace", 8), ("Tab", 9), ("Clear", 12), ("Enter", 13), ("Shift", 16), ("Control", 17), ("Alt", 18),
    ("Pause", 19), ("CapsLock", 20), ("Escape", 27), ("PageUp", 33), ("PageDown", 34), ("End", 35), ("Home", 36),
    ("ArrowLeft", 37), ("ArrowUp", 38), ("ArrowRight", 39), ("ArrowDown", 40), ("PrintScreen", 44), ("Insert", 45),
    ("Delete", 46), ("Help", 47), ("Meta", 91), ("ContextMenu", 93), ("NumLock", 144), ("ScrollLock", 145),
];

/// The plain and the shifted character of each punctuation key.
#[rustfmt::skip]
const PUNCTUATION: &[(&str, &str, u8)] = &[
    (" ", "Space", 32), (";:", "Semicolon", 186), ("=+", "Equal", 187), (",<", "Comma", 188), ("-_", "Minus", 189),
    (".>", "Period", 190), ("/?", "Slash", 191), ("`~", "Backquote", 192), ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220), ("]}", "BracketRight", 221), ("'\"", "Quote", 222),
];

/// The DOM `code` and the legacy key code of a key. A letter of another script has neither.
fn position(key: &str) -> (String, u8) {
    if let Some((name, code)) = NAMED.iter().find(|(name, _)| *name == key) {
        let side = if modifier_bit(name) == 0 { "" } else { "Left" };
        return (format!("{name}{side}"), *code);
    }
    match *key.as_bytes() {
        [b'F', _, ..] => (key.into(), 111 + key[1..].parse().unwrap_or(0)),
        [letter] if letter.is_ascii_alphabetic() => (format!("Key{}", key.to_uppercase()), letter.to_ascii_uppercase()),
        [_] => match "0123456789".find(key).or(")!@#$%^&*(".find(key)) {
            Some(digit) => (format!("Digit{digit}"), b'0' + digit as u8),
            None => {
                let found = PUNCTUATION.iter().find(|(characters, ..)| characters.contains(key));
                found.map(|(_, name, code)| (name.to_string(), *code)).unwrap_or_default()
            }
        },
        _ => Default::default(),
    }
}

fn modifier_bit(key: &str) -> u8 {
    match key {
        "Alt" => ALT,
        "Control" => CONTROL,
        "Meta" => META,
        "Shift" => SHIFT,
        _ => 0,
    }
}

fn event(key: &str, down: bool, modifiers: u8) -> Input {
    let (code, key_code) = position(key);
    let text = match key {
        _ if !down || modifiers & !SHIFT != 0 => "",
        "Enter" => "\r",
        _ if key.chars().count() == 1 => key,
        _ => "",
    };
    let kind = if !down {
        "keyUp"
    } else if text.is_empty() {
        "rawKeyDown"
    } else {
        "keyDown"
    };
    Input::Key(json!({
        "type": kind, "key": key, "code": code, "text": text, "windowsVirtualKeyCode": key_code, "modifiers": modifiers,
    }))
}

pub(super) fn stroke(key: &str) -> [Input; 2] {
    [event(key, true, 0), event(key, false, 0)]
}

pub(super) fn typing(text: &str) -> Vec<Input> {
    let stroke_of = |character: char| match character {
        '\n' | '\r' => stroke("Enter"),
        '\t' => stroke("Tab"),
        _ => stroke(character.encode_utf8(&mut [0; 4])),
    };
    text.replace("\r\n", "\n").chars().flat_map(stroke_of).collect()
}

pub(super) fn chord(Chord { ctrl, alt, shift, meta, key }: &Chord) -> Vec<Input> {
    let held = [("Control", ctrl), ("Alt", alt), ("Shift", shift), ("Meta", meta)];
    let held: Vec<&str> = held.into_iter().filter(|(_, held)| **held).map(|(name, _)| name).collect();
    // `Ctrl+A` means the key marked A, not Shift with it.
    let key = match key.chars().count() {
        1 if *shift => key.to_uppercase(),
        1 if !held.is_empty() => key.to_lowercase(),
        _ => key.clone(),
    };
    let keys = || held.iter().copied().chain([key.as_str()]);
    let mut modifiers = 0;
    let presses = keys().map(|key| (key, true)).chain(keys().rev().map(|key| (key, false)));
    let with_modifiers = |(key, down)| {
        modifiers ^= modifier_bit(key);
        event(key, down, modifiers)
    };
    presses.map(with_modifiers).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_have_the_codes_of_a_us_keyboard() {
        let expected =
            [("a", "KeyA", 65), ("F", "KeyF", 70), ("F12", "F12", 123), ("@", "Digit2", 50), ("?", "Slash", 191)];
        for (key, code, number) in expected.into_iter().chain([("Shift", "ShiftLeft", 16), ("ё", "", 0)]) {
            assert_eq!(position(key), (code.into(), number), "{key}");
        }
    }

    #[test]
    fn a_chord_holds_its_modifiers_around_the_key_and_types_nothing() {
        let events = chord(&Chord { ctrl: true, key: "A".into(), ..Chord::default() });
        let summary = |event: &Input| match event {
            Input::Key(key) => {
                format!("{} {} {}{}", key["type"], key["key"], key["modifiers"], key["text"]).replace('"', "")
            }
            Input::Mouse(_) => unreachable!(),
        };
        let summaries: Vec<_> = events.iter().map(summary).collect();
        assert_eq!(summaries, ["rawKeyDown Control 2", "rawKeyDown a 2", "keyUp a 2", "keyUp Control 0"]);
    }
}
