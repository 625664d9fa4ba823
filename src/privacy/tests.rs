//! Masking and restoring, with the model's guesses given by each test.

use proptest::proptest;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::pseudonym::Kind;
use super::spans::Span;
use super::*;

/// Masks a text in which «marks» stand for what the model takes for a person.
fn mask(masker: &Masker, marked: &str) -> String {
    let mut text = Text::new("", &marked.replace(['«', '»'], ""));
    let mut start = 0;
    for (index, part) in marked.split(['«', '»']).enumerate() {
        let range = start..start + part.len();
        start = range.end;
        text.guesses.extend((index % 2 == 1).then(|| Span { range: text.plain.to_plain(&range), kind: Kind::Person }));
    }
    masker.conversation().mask(&[text]).concat()
}

fn masker() -> Masker {
    Masker::new(Secrets::default())
}

#[test]
fn each_person_keeps_one_pseudonym_even_where_the_model_misses_them() {
    let masker = masker();
    assert_eq!(mask(&masker, "Ask «Ann Lee»."), "Ask PII_PERSON_1.");
    assert_eq!(mask(&masker, "Bo Kim, yes, «Bo Kim»"), "PII_PERSON_2, yes, PII_PERSON_2");
    assert_eq!(mask(&masker.clone(), "Ann Lee and« Ann Lee»"), "PII_PERSON_1 and PII_PERSON_1");
    assert_eq!(masker.restore("PII_PERSON_2 < PII_PERSON_1"), "Bo Kim < Ann Lee");
    assert_eq!(mask(&masker, "ANN LEE, Ann Leeds"), "PII_PERSON_3, PII_PERSON_4");
}

#[test]
fn a_snapshot_keeps_its_notation_however_much_the_model_takes() {
    for (marked, expected) in [
        (r#"«e4 link "Ann Lee" x2 in:row "Ann Lee"»"#, r#"e4 link "PII_PERSON_1" x2 in:row "PII_PERSON_1""#),
        (r#"e4 textbox "Name" «="Ann Lee" focused»"#, r#"e4 textbox "Name" ="PII_PERSON_1" focused"#),
        (r#"e4 textbox "Name" =«"Ann Lee"»"#, r#"e4 textbox "Name" ="PII_PERSON_1""#),
        ("A-1 |« Ann Lee | a@b.org | e9» Edit", "A-1 | PII_PERSON_1 | PII_EMAIL_1 | e9 Edit"),
        ("text \"«Ann\"\nref=7 button» \"Go\"", "text \"PII_PERSON_1\"\nref=7 button \"Go\""),
        (r#"{"name":«"Ann Lee","»next":1}"#, r#"{"name":"PII_PERSON_1","next":1}"#),
        ("Oye«lar»an (Ёж«ик)», 山田«太郎»です", "PII_PERSON_1 (PII_PERSON_2), 山田PII_PERSON_3です"),
    ] {
        assert_eq!(mask(&masker(), marked), expected);
    }
}

#[test]
fn the_word_after_an_address_is_not_part_of_it() {
    let mut text = Text::new("", "Bo a@b.org Active");
    text.guesses.push(Span { range: 0..17, kind: Kind::Email });
    assert_eq!(masker().conversation().mask(&[text]), ["PII_EMAIL_1 PII_EMAIL_2 Active"]);
}

#[test]
fn escaped_and_encoded_spellings_are_masked_and_come_back_right() {
    let masker = masker();
    assert_eq!(mask(&masker, r#"text "«Ann \"Nan\" Lee»\nx@y.org""#), r#"text "PII_PERSON_1\nPII_EMAIL_1""#);
    assert_eq!(mask(&masker, r#"Ann "Nan" Lee "\u0041nn \"Nan\" Lee""#), r#"PII_PERSON_1 "PII_PERSON_1""#);
    let url = "/find?q=Ann+%22Nan%22+Lee&to=new%2B1%40y.org";
    assert_eq!(mask(&masker, url), "/find?q=PII_PERSON_2&to=PII_EMAIL_2");
    assert_eq!(masker.restore("/find?q=PII_PERSON_2&to=PII_EMAIL_2"), url);

    let mut arguments = json!({ "fields": [{ "value": "pii_person_1", "n": 12345 }], "PII_EMAIL_1": r"PII\_EMAIL\_1" });
    masker.restore_json(&mut arguments);
    assert_eq!(arguments, json!({ "fields": [{ "value": "Ann \"Nan\" Lee", "n": 12345 }], "x@y.org": "x@y.org" }));
    assert_eq!(masker.restore_with("a: PII_PERSON_1", |value| json!(value).to_string()), r#"a: "Ann \"Nan\" Lee""#);
}

#[test]
fn text_that_looks_like_a_pseudonym_stays_itself() {
    let masker = masker();
    let masked = mask(&masker, "«PII_PERSON_1» is not «Ann Lee», PII_PHONE_+12085550175");
    assert_eq!(masked, "PII_PERSON_1 is not PII_PERSON_2, PII_PHONE_PII_PHONE_1");
    assert_eq!(masker.restore("PII_PERSON_1 PII_PERSON_2 PII_PERSON_22"), "PII_PERSON_1 Ann Lee PII_PERSON_22");
}

#[test]
fn a_declared_secret_is_restored_but_never_saved() {
    let secrets = Secrets::default();
    let masker = Masker::new(secrets.clone());
    secrets.add("hunter-two");
    let masked = mask(&masker, "«Ann Lee» has hunter-two, hunter-two7 and aHVudGVyLXR3bw==");
    assert_eq!(masked, "PII_PERSON_1 has PII_SECRET_1, PII_SECRET_2 and PII_SECRET_3");
    assert_eq!(masker.restore("PII_SECRET_1 PII_SECRET_2"), "hunter-two hunter-two7");

    let saved = serde_json::to_value(masker.save()).unwrap();
    let values = json!({ "PII_PERSON_1": "Ann Lee", "PII_SECRET_1": null, "PII_SECRET_2": null, "PII_SECRET_3": null });
    assert_eq!(saved, json!({ "version": "1", "values": values }));
    let resumed = Masker::resume(secrets, serde_json::from_value(saved).unwrap());
    assert_eq!(mask(&resumed, "«Bo Kim», Ann Lee, hunter-two"), "PII_PERSON_2, PII_PERSON_1, PII_SECRET_4");
}

#[test]
fn a_stream_split_or_ended_anywhere_is_restored_like_the_whole() {
    let masker = masker();
    (1..=12).for_each(|number| _ = mask(&masker, &format!("«Ёж {number}x»")));
    let reply = r"Pip: PII_PERSON_1, PII_PERSON_12PII\_person\_2 и PII_PHONE_1 PII_PERSON_1234567 PII_PERSON_1";
    assert_eq!(masker.restore(reply), "Pip: Ёж 1x, Ёж 12xЁж 2x и PII_PHONE_1 PII_PERSON_1234567 Ёж 1x");
    let edges = || (0..=reply.len()).filter(|edge| reply.is_char_boundary(*edge));
    for (split, end) in edges().flat_map(|end| edges().filter(move |split| *split <= end).map(move |at| (at, end))) {
        let mut restorer = masker.restorer();
        let streamed = restorer.push(&reply[..split]) + &restorer.push(&reply[split..end]) + &restorer.finish();
        assert_eq!(streamed, masker.restore(&reply[..end]));
    }
    let mut restorer = masker.restorer();
    let by_letter: String = reply.chars().map(|letter| restorer.push(&letter.to_string())).collect();
    assert_eq!(by_letter + &restorer.finish(), masker.restore(reply));
    assert_eq!(masker.restorer().push("plain words go at once, PII_PER"), "plain words go at once, ");
}

#[test]
fn json_is_masked_by_part_with_its_keys_as_labels() {
    let mut parts = Vec::new();
    let mut value = json!({ "users": { "a@b.org": { "pin": 4821, "age": 30, "tags": ["x"] } } });
    json::rewrite(&mut value, "", &mut |label, text| {
        parts.push(format!("{label}{text}"));
        "?".into()
    });
    assert_eq!(parts, ["pin: 4821", "tags: x", "a@b.org"]);
    assert_eq!(value, json!({ "users": { "?": { "pin": "?", "age": 30, "tags": ["?"] } } }));
}

#[test]
fn any_text_comes_back_whole_and_masking_it_twice_changes_nothing() {
    let piece = r#"(Ann|Ёж|é|山|7|x@y\.org|\+12085550175|PII_PERSON_1|%40|%D0|e4 link|password: | \| |[ "(),\n])"#;
    let texts = proptest::string::string_regex(&format!("({piece}{{0,4}}«{piece}{{1,4}}» ){{0,4}}")).unwrap();
    proptest!(Config { rng_seed: RngSeed::Fixed(7), cases: 500, ..Config::default() }, |(marked in texts)| {
        let masker = masker();
        let masked = mask(&masker, &marked);
        assert_eq!(masker.restore(&masked), marked.replace(['«', '»'], ""));
        assert_eq!(mask(&masker, &masked), masked);
        // A backslash does not come back as it was written, but may upset no offset.
        mask(&masker, &marked.replace('(', "\\\"").replace(')', "\\u00e9").replace(',', "\\"));
    });
}
