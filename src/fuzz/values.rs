//! The boundary values that take the place of an input. They probe for crashes, and hold no attack.

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::inputs::Kind;
use crate::config::yaml::{Node, Value};

const NUMBERS: [&str; 12] = [
    "0",
    "-1",
    "0.1",
    "-0",
    "256",
    "65536",
    "2147483648",
    "-2147483649",
    "9007199254740993",
    "9223372036854775808",
    "1e21",
    "1e308",
];
const TEXTS: [&str; 22] = [
    "",
    " ",
    " a ",
    "a",
    "NaN",
    "null",
    "constructor",
    "'",
    "\"",
    "\\",
    "%",
    "<b>&",
    "{",
    "([*",
    "a,b;c",
    "ß İ ё",
    "漢字",
    "😀",
    "مرحبا",
    "e\u{301}\u{200b}",
    "2023-02-29",
    "0000-00-00",
];
/// No keyboard puts these into a field.
const UNTYPEABLE: [&str; 2] = ["a\r\nb", "a\0b"];
/// One past the usual limits. Typing takes time, and an address has a limit of its own, so only JSON gets all.
const LENGTHS: [usize; 4] = [256, 1025, 4097, 65_537];
const ODD_CHARACTERS: [char; 16] = ['a', 'Z', '0', ' ', '.', '-', '/', '@', '#', '&', '=', '+', ')', 'é', 'я', '😀'];
const MADE_UP: usize = 3;

/// The values for one input, in the order to try them. `None` leaves its key out.
pub fn values(kind: Kind, seed: u64) -> Vec<Option<Node>> {
    let mut random = StdRng::seed_from_u64(seed);
    let mut numbers = NUMBERS.map(String::from).to_vec();
    let mut texts = TEXTS.map(String::from).to_vec();
    for _ in 0..MADE_UP {
        numbers.push((random.random::<i64>() >> random.random_range(0..40)).to_string());
        let length = random.random_range(2..40);
        texts.push((0..length).filter_map(|_| ODD_CHARACTERS.choose(&mut random)).collect());
    }
    let is_typed = kind == Kind::Typed;
    let lengths = match kind {
        Kind::Typed => 2,
        Kind::Json => 4,
        _ => 3,
    };
    texts.extend(LENGTHS.iter().take(lengths).map(|length| "a".repeat(*length)));
    texts.extend(UNTYPEABLE.into_iter().filter(|_| !is_typed).map(String::from));
    if kind == Kind::Segment {
        // These would lead to another address.
        texts.retain(|text| !text.chars().all(|character| character == '.'));
        // And these to someone else's record, which the request may change or delete.
        numbers.retain(|number| !number.parse::<i32>().is_ok_and(i32::is_positive));
    }

    let number = |number: &String| if kind == Kind::Json { Node::plain(number) } else { Node::quoted(number) };
    let mut values: Vec<_> =
        numbers.iter().map(number).chain(texts.iter().map(|text| Node::quoted(text))).map(Some).collect();
    if kind == Kind::Json {
        let shapes =
            [Node::plain("null"), Node::plain("true"), Value::List([].into()).into(), Value::Map([].into()).into()];
        values.extend(shapes.map(Some));
    }
    if matches!(kind, Kind::Json | Kind::Field) {
        values.push(None);
    }
    values.shuffle(&mut random);
    values
}

pub fn describe(value: Option<&Node>) -> String {
    let Some(value) = value else { return "left out".into() };
    match value.text() {
        Some(text) if text.chars().count() > 40 => format!("{} characters", text.chars().count()),
        _ => value.to_json(),
    }
}
