//! Which variables hold secrets, judged by name.

/// Secret at the end of a word too, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 7] = ["password", "passwd", "passphrase", "passcode", "secret", "token", "credential"];
/// What makes a word such as `APIKEY` or `DBPASS` a secret, while `MONKEY` and `BYPASS` are not.
const OWNERS: [&str; 16] = [
    "api",
    "app",
    "access",
    "admin",
    "auth",
    "client",
    "db",
    "encryption",
    "licence",
    "license",
    "master",
    "private",
    "secret",
    "signing",
    "ssh",
    "user",
];
/// A key of these kinds opens nothing.
const HARMLESS_KEYS: [&str; 7] = ["cache", "foreign", "hot", "partition", "public", "shortcut", "sort"];
/// A name that ends in one of these tells about a secret without holding it, as in `PASSWORD_FILE`.
const DESCRIPTIONS: [&str; 9] = ["dir", "enabled", "field", "file", "label", "length", "path", "selector", "ttl"];

/// Whether the config's `secrets` holds it, in any letter case, since a column of `data` may be spelt in another.
pub fn is_listed(name: &str, listed: &[String]) -> bool {
    listed.iter().any(|secret| secret.eq_ignore_ascii_case(name))
}

/// Whether a word of the name says password, secret, token or key.
pub fn is_secret_name(name: &str) -> bool {
    let words = words(name);
    if words.last().is_some_and(|last| DESCRIPTIONS.contains(&last.as_str())) {
        return false;
    }
    words.iter().enumerate().any(|(index, word)| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        match word.as_str() {
            "key" | "keys" => index == 0 || !HARMLESS_KEYS.contains(&words[index - 1].as_str()),
            "pass" => true,
            // Alone, it is the shell's working folder.
            "pwd" => words.len() > 1,
            _ => {
                let owner = singular.strip_suffix("key").or(word.strip_suffix("pass")).or(word.strip_suffix("pwd"));
                SECRET_ENDINGS.iter().any(|ending| singular.ends_with(ending))
                    || word.contains("password")
                    || owner.is_some_and(|owner| OWNERS.iter().any(|known| owner.ends_with(known)))
            }
        }
    })
}

/// Whether a value is a switch or a small count, as in `USE_TOKEN=true` and `MAX_TOKENS=100`.
pub(super) fn is_setting(value: &str) -> bool {
    const SWITCHES: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "none", "null", "undefined"];
    let value = value.trim();
    SWITCHES.iter().any(|switch| value.eq_ignore_ascii_case(switch))
        || (value.len() <= 3 && value.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The lower-case words of a name in snake, kebab or camel case.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for letter in name.chars() {
        if letter.is_alphabetic() {
            match words.last_mut() {
                Some(word) if previous.is_alphabetic() && !(previous.is_lowercase() && letter.is_uppercase()) => {
                    word.extend(letter.to_lowercase());
                }
                _ => words.push(letter.to_lowercase().collect()),
            }
        }
        previous = letter;
    }
    words
}
