//! Recognises the cookies and tokens that servers issue during a run, which no one could declare beforehand.

use percent_encoding::percent_decode_str;

use super::names::words;

/// A name with a word that ends in one of these holds a credential.
const TELLING: [&str; 16] = [
    "token",
    "secret",
    "password",
    "passwd",
    "jwt",
    "authorization",
    "samlresponse",
    "assertion",
    "csrf",
    "xsrf",
    "apikey",
    "sessionid",
    "sessid",
    "sid",
    "session",
    "auth",
];
/// These are ordinary names too, so their value must look random.
const SUGGESTIVE: [&str; 6] = ["code", "ticket", "sig", "signature", "verifier", "samlart"];
/// A name that ends in one of these tells about a credential without holding it, as in `token_type`.
const DESCRIPTIONS: [&str; 10] =
    ["type", "url", "uri", "endpoint", "name", "at", "expires", "method", "user", "username"];
const SHORTEST: usize = 6;

fn looks_random(value: &str) -> bool {
    let mixes = value.contains(|letter: char| letter.is_ascii_digit()) && value.contains(char::is_alphabetic);
    !value.contains([' ', '@']) && value.len() >= if mixes { 12 } else { 24 }
}

/// Hiding `required` or `Enabled` would take those words out of every message.
fn is_ordinary(value: &str) -> bool {
    value.len() < SHORTEST || value.len() < 16 && value.chars().skip(1).all(char::is_lowercase)
}

/// Whether a header, a field or a parameter of this name holds a credential, whatever its value.
pub fn is_credential_name(name: &str) -> bool {
    let words = words(name);
    let pairs = words.windows(2).map(|pair| pair.concat());
    !words.last().is_some_and(|last| DESCRIPTIONS.contains(&last.as_str()))
        && words.iter().cloned().chain(pairs).any(|word| TELLING.iter().any(|ending| word.ends_with(ending)))
}

fn is_credential(name: &str, value: &str) -> bool {
    !is_ordinary(value)
        && !value.starts_with("//")
        && (is_credential_name(name)
            || looks_random(value) && words(name).last().is_some_and(|last| SUGGESTIVE.contains(&last.as_str())))
}

/// Whether the value of a cookie or of a storage item opens something, unlike `theme=dark`.
pub(super) fn is_kept_credential(name: &str, value: &str) -> bool {
    is_credential(name, value) || looks_random(value) && !value.contains(['{', '[', '"']) && !value.contains("://")
}

/// The credentials in a text: those that follow a telling name, as in a query or JSON, or `Bearer`, and any JWT.
pub(super) fn credentials_in(text: &str) -> Vec<String> {
    let value_at = |start: usize| {
        let rest = &text[start..];
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"._~+/%-".contains(c)).unwrap_or(rest.len());
        let padding = rest[end..].bytes().take_while(|byte| *byte == b'=').count();
        rest[..end + padding].trim_end_matches('.')
    };
    let is_quoting = |letter: char| "\"'\\ ".contains(letter);
    let mut found = Vec::new();
    for (at, _) in text.match_indices([':', '=']) {
        let after = text[at + 1..].trim_start_matches(is_quoting);
        let value = value_at(text.len() - after.len());
        if value.len() >= SHORTEST {
            let before = text[..at].trim_end_matches(is_quoting);
            let name =
                &before[before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c)).len()..];
            found.extend(is_credential(name, value).then_some(value));
        }
    }
    // On a short text, `contains` is far quicker than setting up a search for every match.
    for scheme in ["Bearer ", "bearer "].into_iter().filter(|scheme| text.contains(scheme)) {
        found.extend(
            text.match_indices(scheme).map(|(at, _)| value_at(at + scheme.len())).filter(|value| !is_ordinary(value)),
        );
    }
    let mut past = 0;
    for (at, _) in text.contains("eyJ").then(|| text.match_indices("eyJ")).into_iter().flatten() {
        if at >= past {
            let value = value_at(at);
            past = at + value.len();
            found.extend((value.len() >= 20 && value.matches('.').count() >= 2).then_some(value));
        }
    }
    found.into_iter().map(|value| percent_decode_str(value).decode_utf8_lossy().into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_found_by_their_name_or_form() {
        for (text, token) in [
            ("http://a/cb?state=1&code=a1b2c3d4e5f6&x=1", "a1b2c3d4e5f6"),
            (r#"{\"accessToken\": \"tok-1234\"}"#, "tok-1234"),
            ("SAMLResponse=PHNh%2BbWw%3D&RelayState=x", "PHNh+bWw="),
            ("sent Bearer abc123.", "abc123"),
            ("got eyJhbGciOiJub25lIn0.eyJzdWIiOjF9.c2ln, done", "eyJhbGciOiJub25lIn0.eyJzdWIiOjF9.c2ln"),
        ] {
            assert_eq!(credentials_in(text), [token], "{text}");
        }
    }

    #[test]
    fn ordinary_text_holds_none() {
        let text =
            r#"Password: required {"token_type":"Bearer","token_url":"https://a.b/c"} ?code=US&id=a1b2c3d4e5f6a7"#;
        assert_eq!(credentials_in(text), [""; 0]);
        assert!(!is_kept_credential("theme", "midnight") && is_kept_credential("_app", "9f8e7d6c5b4a3f2e"));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_token_is_found_whatever_surrounds_it(before in ".{0,20}", token in "[a-z][0-9][A-Za-z0-9_-]{6,30}", after in ".{0,20}") {
            let text = format!("{before}&id_token={token}&{after}");
            proptest::prop_assert!(credentials_in(&text).contains(&token));
        }
    }
}
