//! Rules for what has a fixed form, and so must never depend on the model.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::pseudonym::Kind;
use super::spans::Span;

/// A pattern and a further check of what it found: its group, if one matched, else all of it.
type Rule = (Kind, &'static str, fn(&str) -> bool);

/// Earlier ones win where two overlap. `\b` is ASCII's, which is much faster.
const RULES: [Rule; 13] = [
    (Kind::Secret, r"-----BEGIN [A-Z ]*PRIVATE KEY-----[[:alnum:][:space:]+/=:,\\]*(?:-----END [A-Z ]*-----)?", always),
    (Kind::Secret, r#"://[^\s/:@"]*:([^\s/"]+)@"#, always),
    (Kind::Email, r"[\p{L}0-9_][\p{L}0-9._+'-]*@[\p{L}0-9-]+(?:\.[\p{L}0-9-]+)*\.\p{L}{2,}", is_not_a_file),
    (Kind::Secret, r"\beyJ[[:word:]-]{8,}\.[[:word:]-]{8,}\.[[:word:]-]*", always),
    (
        Kind::Secret,
        r"\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|whsec_|AIza|A[KS]IA)[[:word:]-]{16,}",
        is_not_words,
    ),
    (
        Kind::Secret,
        r"\b(?:[Bb]earer|Basic|Authorization: [[:alpha:]]+) ([[:word:].~+/-]{8,}[[:word:]]=*)",
        is_not_words,
    ),
    (
        Kind::Secret,
        r#"[?&#;](?i-u:[[:word:]-]*(?:password|passwd|pwd|secret|token|api[_-]?key|signature|session_?id))=([^\s&#"]+)"#,
        always,
    ),
    (
        Kind::Secret,
        r#"(?:(?i-u:password|passwd|passphrase|passcode|secret|token|(?:api|access|secret)[ _-]?key)|[Пп]арол[ьем]+|[Тт]окен)(?:["']?(?: [#$]\S+)? ?[:=] ?(?:"([^"\n]{4,})"|'([^'\n]{4,})'|([^\s"']{3,}[^\s"',.;)]))|(?: is)? ([^\s"'#$]\S{4,}[^\s"',.;:)]))"#,
        is_not_words,
    ),
    (Kind::Account, r"\b[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[0-9]{1,3})?\b", is_iban),
    (Kind::Account, r"\b(?:[2-6][0-9]{3}(?:[ -]?[0-9]{4}){3}|3[47][0-9]{2}[ -]?[0-9]{6}[ -]?[0-9]{5})\b", is_card),
    (Kind::Account, r"\b[0-9]{3}-[0-9]{2}-[0-9]{4}\b", always),
    (
        Kind::Phone,
        r"(?:^|[^[:alnum:]])(\+[1-9](?:[ \u{a0}.-]?\(?[0-9]\)?){7,14})\b|tel:([0-9().-]{7,})",
        is_not_an_amount,
    ),
    (
        Kind::Phone,
        r"(?:\b[178][ -]?)?(?:\([0-9]{3}\) ?[0-9]{3}[ -]|\b[0-9]{3}[.-][0-9]{3}[.-])(?:[0-9]{4}|[0-9]{2}[ -][0-9]{2})\b|\b8 [0-9]{3} [0-9]{3}[ -][0-9]{2}[ -][0-9]{2}\b",
        always,
    ),
];

static COMPILED: LazyLock<[Regex; RULES.len()]> = LazyLock::new(|| {
    let ascii = |pattern: &str| pattern.replace(r"\b", r"(?-u:\b)");
    RULES.map(|(_, pattern, _)| Regex::new(&ascii(pattern)).expect("the pattern is valid"))
});

pub fn find(text: &str) -> Vec<Span> {
    // Where two rules start at one place, the earlier knows better where the value ends.
    let mut starts = HashSet::new();
    let mut spans = Vec::new();
    for ((kind, _, holds), pattern) in RULES.iter().zip(&*COMPILED) {
        let found = pattern.captures_iter(text).filter_map(|groups| groups.iter().flatten().last());
        spans.extend(
            found
                .filter(|found| holds(found.as_str()) && starts.insert(found.start()))
                .map(|found| Span { range: found.range(), kind: *kind }),
        );
    }
    spans
}

fn always(_: &str) -> bool {
    true
}

/// Such as `logo@2x.png`.
fn is_not_a_file(address: &str) -> bool {
    ![".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".js", ".css"].iter().any(|end| address.ends_with(end))
}

/// Tells a credential from the `required` of `Password: required`, and from `${PASSWORD}`.
fn is_not_words(value: &str) -> bool {
    let is_word = |word: &str| {
        let word = word.trim_end_matches(['!', '?', '.', ',', ':', '…']);
        word.chars().all(char::is_alphabetic)
            && (word.chars().all(char::is_uppercase) || !word.chars().skip(1).any(char::is_uppercase))
    };
    let is_notation = ["${", "in:"].iter().any(|start| value.starts_with(start));
    value.contains(char::is_alphanumeric)
        && !is_notation
        && !value.split([' ', '-', '_', '/', '\'', '(', ')']).all(is_word)
}

/// Such as `+1234567.89`.
fn is_not_an_amount(number: &str) -> bool {
    number.split_once('.').is_none_or(|(_, rest)| rest.len() > 2)
}

fn is_card(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|letter| letter.to_digit(10));
    let weighted =
        digits.enumerate().map(|(place, digit)| if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 });
    weighted.sum::<u32>() % 10 == 0
}

fn is_iban(account: &str) -> bool {
    let values = account[4..].chars().chain(account[..4].chars()).filter_map(|letter| letter.to_digit(36));
    values.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_finds_its_value_and_no_more() {
        for marked in [
            "mail «o'neil+shop@mail.example.org».",
            "почта «ёж@пример.рф», срочно",
            "call «+44 20 7946 0958», «(208) 555-0175», «208.555.0175» or «8 (900) 555-05-58» today",
            "href=tel:«2085550175»",
            "card «4111 1111 1111 1111», IBAN «DE89 3704 0044 0532 0130 00», SSN «078-05-1120»",
            "Authorization: Bearer «abcDEF123456xyz» on the page",
            "postgres://app:«s3cret»@db/main",
            "/reset?lang=en&access_token=«abcdef»&next=1",
            "with the password «nZ6yAdmjT!7» and more",
            r#"{"api_key": "«a1 b2 c3»"}"#,
            r#"e4 textbox "API token" #token ="«9f8e7d6c»" focused"#,
            "Пароль: «Зима2024!»",
            "key «sk-proj-a1B2c3D4e5F6g7H8i9J0».",
            "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln» expired",
            "«-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----» is it",
        ] {
            let mut text = marked.replace(['«', '»'], "");
            let mut spans = find(&text);
            spans.sort_by_key(|span| span.range.start);
            for Span { range, .. } in spans.iter().rev() {
                text.insert(range.end, '»');
                text.insert(range.start, '«');
            }
            assert_eq!(text, marked);
        }
    }

    #[test]
    fn what_only_resembles_a_private_value_is_left() {
        for text in [
            "Password: required. Forgot your password? Your password doesn't match. Password (optional)",
            "e5 textbox \"Password\" #password filled in:form, inputText: password=${PASSWORD}",
            "e5 textbox \"Password\" #password in:form \"Sign in\"",
            "Basic information; Bearer authentication; Password: ********",
            "logo@2x.png react@18.2.0 sk-loading-spinner-wrapper",
            "2024-05-17T10:00:00+02:00, order 4111 1111 1111 1112, +1234567.89, 192.168.100.200, 1 200 300 4000",
        ] {
            assert_eq!(find(text), [], "{text}");
        }
    }
}
