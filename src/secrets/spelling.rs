//! The ways in which URLs, JSON and HTML spell one character.

/// How many times over text may be encoded, as is a URL inside a URL.
const MAX_LAYERS: usize = 3;

/// Calls `visit` with each character that the start of `text` may stand for, and its length in bytes.
pub fn readings(text: &str, mut visit: impl FnMut(char, usize)) {
    let Some(first) = text.chars().next() else { return };
    visit(first, first.len_utf8());
    let mut offer = |reading: Option<(char, &str)>| {
        if let Some((character, rest)) = reading {
            visit(character, text.len() - rest.len());
        }
    };
    match first {
        '+' => offer(Some((' ', &text[1..]))),
        '%' => {
            for layers in 0..MAX_LAYERS {
                let reading = percent_encoded(text, layers);
                offer(reading);
                offer(reading.filter(|(character, _)| *character == '+').map(|(_, rest)| (' ', rest)));
            }
        }
        '\\' => {
            for slashes in 1..=text.bytes().take(1 << MAX_LAYERS).take_while(|byte| *byte == b'\\').count() {
                offer(Some(('\\', &text[slashes..])).filter(|_| slashes > 1));
                offer(escaped(&text[slashes..]));
            }
        }
        '&' => offer(entity(&text[1..])),
        _ => {}
    }
}

fn hex(text: &str, digits: usize) -> Option<(u32, &str)> {
    let (number, rest) = text.split_at_checked(digits)?;
    Some((u32::from_str_radix(number, 16).ok()?, rest))
}

/// `%C3%A9`, or with one more layer `%25C3%25A9`.
fn percent_encoded(mut text: &str, layers: usize) -> Option<(char, &str)> {
    let mut bytes = [0; 4];
    for length in 1..=bytes.len() {
        let digits = (0..layers).try_fold(text.strip_prefix('%')?, |rest, _| rest.strip_prefix("25"))?;
        let (byte, rest) = hex(digits, 2)?;
        (bytes[length - 1], text) = (byte as u8, rest);
        if let Ok(decoded) = str::from_utf8(&bytes[..length]) {
            return Some((decoded.chars().next()?, text));
        }
    }
    None
}

/// What follows a backslash in a JSON or JavaScript string, or in a regular expression.
fn escaped(text: &str) -> Option<(char, &str)> {
    let letter = text.chars().next().filter(char::is_ascii)?;
    let rest = &text[1..];
    let character = match letter {
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'u' => {
            let (unit, rest) = hex(rest, 4)?;
            if let Some(character) = char::from_u32(unit) {
                return Some((character, rest));
            }
            let (low, rest) = hex(rest.trim_start_matches('\\').strip_prefix('u')?, 4)?;
            return Some((char::decode_utf16([unit as u16, low as u16]).next()?.ok()?, rest));
        }
        _ if letter.is_ascii_punctuation() && letter != '\\' => letter,
        _ => return None,
    };
    Some((character, rest))
}

/// What follows `&` in HTML or XML.
fn entity(text: &str) -> Option<(char, &str)> {
    let end = text.bytes().take(10).position(|byte| byte == b';')?;
    let character = match &text[..end] {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => '\u{a0}',
        name => {
            let number = name.strip_prefix('#')?;
            let code = number.strip_prefix(['x', 'X']).map_or(number.parse(), |hex| u32::from_str_radix(hex, 16));
            char::from_u32(code.ok()?)?
        }
    };
    Some((character, &text[end + 1..]))
}
