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

/// Its digits, which are all of one width, stand in a line, a field, a shadow root and a frame of another site.
const SHOWS_A_CODE: &str = r#"<body style="font: 20px serif"><p id=line></p><input id=field><div id=host></div>
    <iframe id=frame></iframe><canvas width=9 height=9></canvas><script>
    const code = new URLSearchParams(location.search).get('code');
    document.cookie = `sid=s${code}x`;
    line.textContent = `WWWWW iiiii ${code} iiiii s${code}x WWWWW ${location.pathname}`;
    field.value = code;
    host.attachShadow({ mode: 'open' }).innerHTML = `<b>${code.slice(0, 5)}</b>${code.slice(5)}`;
    frame.src = `//frames.localhost:${location.port}/frame#${code}`;</script>"#;

#[test]
fn no_picture_shows_a_secret() {
    let frame = "<body><script>document.write(location.hash.slice(1))</script>";
    let server = Site::new().page("/a", SHOWS_A_CODE).page("/b", SHOWS_A_CODE).page("/frame", frame).serve();
    let steps = "commands:\n- openLink: ${PAGE}?code=${CODE}\n- startRecording: film\n- takeScreenshot: shot\n\
        - stopRecording\n- assertVisible: { text: Absent, timeout: 0 }";
    let project = Project::new().file("a.yaml", steps).file("config.yaml", "secrets: [code]\nviewport: 600x260");
    // Servo draws the pictures of Lightpanda.
    for engine in engines().into_iter().filter(|engine| *engine != "light" || engines().contains(&"servo")) {
        let pictures = |page: &str, code: &str| {
            let folder = format!("{engine}{}{code}", &page[1..]);
            let [page, code] = [format!("PAGE={}", server.url(page)), format!("CODE={code}")];
            let flags =
                ["--engine", engine, "--trace=screenshots", "--test-output-dir", &folder, "-e", &page, "-e", &code];
            project.test(&[&["a.yaml"], &flags[..]].concat()).fails_at(5);
            let trace = project.read_json(&format!("{folder}/trace.json"));
            let traced = trace["screens"].as_array().unwrap().last().unwrap()["image"].as_str().unwrap();
            let read = |name| image::open(project.path(&folder).join(name)).unwrap().into_bytes();
            [read("shot.png"), read("failure.png"), read("film.gif"), trace["assets"][traced].to_string().into()]
        };
        let [one, other, elsewhere] =
            [("/a", "2345678902"), ("/a", "9876543209"), ("/b", "2345678902")].map(|(page, code)| pictures(page, code));
        for (index, name) in ["takeScreenshot", "the failure", "the recording", "the trace"].iter().enumerate() {
            assert!(one[index] == other[index], "{engine}: {name} shows the secret");
            assert!(one[index] != elsewhere[index], "{engine}: {name} lost the rest of the line");
        }
    }
}

#[test]
fn a_secret_is_found_in_each_place_where_it_is_the_pages_only_one() {
    let Some(engine) = support::engines_among(&["servo", "chromium"]).pop() else { return };
    let places = [
        ("split", "<b>wom</b>bat"),
        ("touching", "<p>Name</p><p>wombat</p>"),
        ("field", "<textarea id=f></textarea><script>f.value = 'wom' + 'bat'</script>"),
        ("shadow", "<p id=f></p><script>f.attachShadow({ mode: 'open' }).append('wom' + 'bat')</script>"),
        ("framed", "<iframe srcdoc=wombat></iframe>"),
        ("styled", "<style>p::after { content: attr(data-tip) }</style><p data-tip=wombat>Tip</p>"),
        ("nowhere", "<p>wombats</p><p hidden>wombat</p>"),
    ];
    let server = places.iter().fold(Site::new(), |site, (name, html)| site.page(&format!("/{name}"), html)).serve();
    let steps = places.map(|(name, _)| format!("- openLink: {}/{name}\n- takeScreenshot: {name}\n", server.url("")));
    let project = Project::new().file("a.yaml", steps.concat()).env("TOKEN", "wombat");
    project.test(&["a.yaml", "--engine", engine, "--viewport", "320x120"]).exits(0);
    for (name, _) in places {
        let picture = image::open(project.path(format!("airstep-output/{name}.png"))).unwrap().into_luma8();
        let bars = picture.chunks(320).filter(|row| row.windows(40).any(|run| run == [0; 40]));
        assert_eq!(bars.count() > 10, name != "nowhere", "{name}");
    }
}

#[test]
fn an_image_fits_whether_or_not_it_was_taken_with_the_secret_known() {
    let Some(engine) = support::engines_among(&["servo", "chromium"]).pop() else { return };
    let server = Site::new().page("/", "<h1>Hello, wombat</h1>").serve();
    let flow = |step: &str| format!("- openLink: {}\n- {step}", server.url("/"));
    let project = Project::new()
        .file("take.yaml", flow("takeScreenshot: home"))
        .file("check.yaml", flow("assertScreenshot: { path: home, thresholdPercentage: 100, timeout: 0 }"));
    let test = |flow, variable| project.test(&[flow, "--engine", engine, "-e", variable]);
    for variable in ["NAME=wombat", "TOKEN=wombat"] {
        test("take.yaml", variable).exits(0);
        test("check.yaml", "TOKEN=wombat").exits(0);
    }
    test("check.yaml", "NAME=wombat").fails_at(2);
}
