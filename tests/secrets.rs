mod support;

use airstep::secrets::{Secrets, is_secret_name};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::{Project, Site, engines};

fn hiding(values: &[&str]) -> Secrets {
    let secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}

fn form_encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn json_escaped(text: &str) -> String {
    let quoted = serde_json::to_string(text).unwrap();
    quoted[1..quoted.len() - 1].to_owned()
}

fn encodings(secret: &str) -> Vec<String> {
    vec![
        secret.to_owned(),
        utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
        form_encoded(secret),
        form_encoded(&form_encoded(secret)),
        json_escaped(secret),
        json_escaped(&json_escaped(secret)),
        secret.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
        secret.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('\'', "&#39;"),
        secret.chars().map(|character| format!("&#x{:X};", character as u32)).collect(),
        STANDARD.encode(secret),
        form_encoded(&STANDARD.encode(secret)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(35), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_encoding_is_hidden_and_its_surroundings_stay(secret in r#"[a-z][ -~é東🙂]{4,20}[!-~]"#) {
        let secrets = hiding(&[&secret]);
        for encoded in encodings(&secret) {
            let text = format!("« {encoded} »");
            prop_assert_eq!(secrets.redact(&text), "« *** »", "{}", text);
        }
    }

    #[test]
    fn text_without_the_secret_is_untouched(text in r#"([%\\&#;+u0-9a-fé🙂]|%25|&#x|\\ud83d){0,30}"#) {
        prop_assert_eq!(hiding(&["zebra-42", "zoo"]).redact(&text), text.as_str());
    }
}

#[test]
fn a_secret_is_hidden_however_much_of_it_a_browser_escapes() {
    let secrets = hiding(&["p@ss w/ö&rd"]);
    assert_eq!(secrets.redact("/in?pw=p@ss%20w/%c3%b6&rd#top"), "/in?pw=***#top");
}

#[test]
fn a_secret_inside_longer_base64_is_hidden_at_every_offset() {
    let secrets = hiding(&["hunter2?>~hunter2"]);
    for user in ["a", "ab", "abc"] {
        for alphabet in [STANDARD, URL_SAFE] {
            let header = alphabet.encode(format!("{user}:hunter2?>~hunter2:x"));
            let redacted = secrets.redact(&header);
            assert!(redacted.contains("***") && redacted.len() < 16, "{header} became {redacted}");
        }
    }
}

#[test]
fn a_short_or_plain_value_is_hidden_only_as_a_whole_word() {
    let secrets = hiding(&["test", "1234", "x"]);
    assert_eq!(secrets.redact("latest tests, port 51234, next"), "latest tests, port 51234, next");
    assert_eq!(secrets.redact(r"test pin=1234 pw%3Dtest a\ntest x"), r"*** pin=*** pw%3D*** a\n*** ***");
}

#[test]
fn a_distinctive_value_is_hidden_inside_a_word() {
    assert_eq!(hiding(&["hunter2"]).redact("adahunter2x"), "ada***x");
}

#[test]
fn overlapping_secrets_leave_no_part_showing() {
    assert_eq!(hiding(&["abc-123", "123-xyz", "abc-1"]).redact("<abc-123-xyz>"), "<***>");
}

#[test]
fn a_secret_cut_short_or_with_collapsed_whitespace_is_hidden() {
    let secrets = hiding(&["sk-live-0123456789", "first line\n  second line\n"]);
    assert_eq!(secrets.redact("\"sk-live-012…\" first line second line"), "\"***…\" ***");
}

#[test]
fn blank_values_hide_nothing() {
    assert_eq!(hiding(&["", " \n"]).redact("a b\n"), "a b\n");
}

#[test]
fn a_value_added_through_a_clone_is_hidden_by_all() {
    let secrets = Secrets::default();
    secrets.clone().add_variable("sessionToken", "f00d-cafe");
    assert_eq!(secrets.redact("Bearer f00d-cafe"), "Bearer ***");
}

#[test]
fn switches_and_counts_are_not_secrets() {
    let secrets = Secrets::default();
    secrets.add_variable("USE_TOKEN", "true");
    secrets.add_variable("MAX_TOKENS", "100");
    assert_eq!(secrets.redact("true, 100"), "true, 100");
}

#[test]
fn names_are_judged_by_their_words() {
    let secret =
        "PASSWORD PGPASSWORD db_pass DB_PWD apiKey APIKEY X-Api-Key KEY TOKEN2 AWS_SECRET_ACCESS_KEY authtoken";
    for name in secret.split(' ') {
        assert!(is_secret_name(name), "{name}");
    }
    let plain = "KEYBOARD MONKEY KEYWORD PWD OLDPWD BYPASS SECRETARY TOKENIZER SORT_KEY PASSWORD_FILE PASSENGER BASE";
    for name in plain.split(' ') {
        assert!(!is_secret_name(name), "{name}");
    }
}

/// All that a run left in the project, other than images and the flow.
fn written_text(project: &Project) -> String {
    let files = walkdir::WalkDir::new(project.path("")).into_iter().flatten();
    let written = files.filter(|file| file.file_name() != "leak.yaml");
    written.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect()
}

#[test]
fn r35_a_typed_secret_that_the_page_repeats_is_in_no_output() {
    const SECRET: &str = "zq7 &\"<Ж/wombat";
    let page = r#"<input id=field aria-label=Code><button onclick="
        const code = field.value;
        console.log(code, JSON.stringify({ code }));
        history.pushState(null, '', '?code=' + encodeURIComponent(code));
        shown.textContent = 'Got ' + code;
        fetch('/seen?' + new URLSearchParams({ code })).then(() => state.textContent = 'Sent');
    ">Send</button><p id=shown></p><p id=state></p>"#;
    let flow = "appId: ${BASE}\ncommands:\n- launchApp\n- tapOn: Code\n- inputText: ${API_TOKEN}\n- tapOn: Send\n\
        - assertVisible: Sent\n- evalScript: console.log(API_TOKEN)\n- assertVisible: { text: 'Got ${API_TOKEN}!', timeout: 100 }\n";
    for engine in engines() {
        let server = Site::new().page("/", page).page("/seen", "").serve();
        let project = Project::new().file("leak.yaml", flow).env("BASE", server.url("/")).env("API_TOKEN", SECRET);
        let run = project.run(&["test", "leak.yaml", "-v", "--engine", engine, "--report", "junit,json,html"]);
        run.exits(1).says("Got ***").says("code=***").never_says("zq7").never_says("wombat");
        assert_eq!(server.requests_to("/seen")[0].field("code").as_deref(), Some(SECRET));
        let written = written_text(&project);
        assert!(written.contains("Got ***") && !written.contains("wombat"), "{engine}: {written}");
        assert_eq!(project.read_json("report.json")["flows"][0]["failedStep"], 7);
    }
}

#[test]
fn a_secret_that_spells_part_of_a_report_leaves_the_report_whole() {
    let project =
        Project::new().file("a.yaml", "- assertTrue: { equals: [\"${PASSWORD}\", other] }").env("PASSWORD", "failed");
    let run = project.test(&["a.yaml"]).fails_at(1).says("***");
    assert_eq!(run.flow("a")["status"], "failed");
}

#[test]
fn a_declared_secret_is_hidden_in_excerpts_of_an_invalid_flow() {
    Project::new()
        .file("config.yaml", "secrets: [DOOR]\nenv: { DOOR: open-sesame }")
        .file("a.yaml", "- inputTxt: open-sesame")
        .run(&["test"])
        .exits(2)
        .says("inputTxt: ***")
        .never_says("sesame");
}
