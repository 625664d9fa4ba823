//! The `request` step and the `http` of scripts, against a real server.

mod support;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::any;
use support::*;

const NOTE: &str = r#"{"id":9007199254740993,"title":"Milk","price":2.0,"code":"007","done":false,"owner":null,"tags":["a","b"],"a":{"b-c":1}}"#;

fn site() -> Site {
    Site::new()
        .file("/api/note", "application/json", NOTE)
        .route("/api/teapot", any(async || (StatusCode::IM_A_TEAPOT, "short and stout")))
        .route("/api/login", any(async || ([("set-cookie", "sid=42; Path=/")], Redirect::to("/api/note"))))
}

fn project(server: &Server, steps: &str) -> Project {
    let header =
        format!("device: none\nhttp:\n  baseUrl: {}\n  headers: {{ X-App: shop, X-Lang: en }}", server.url("/api"));
    Project::new().file("a.yaml", format!("{header}\ncommands:\n{steps}")).env("SITE", server.url("/api"))
}

fn test(server: &Server, steps: &str) -> Run {
    project(server, steps).test(&["a.yaml"])
}

#[test]
fn the_server_gets_exactly_what_was_written() {
    let server = site().serve();
    let steps = r#"
- request:
    method: post
    url: /note?a=1
    query: { q: "${TEXT}", n: 007 }
    headers: { x-lang: ru }
    json: { text: "${TEXT}", code: 007, price: 1.10, big: 123456789012345678901234567890, no: no, on: true, none: null, list: ["1", 1] }
- request: { method: PUT, url: note, body: "a=${TEXT}" }"#;
    project(&server, steps).test(&["a.yaml", "-e", "TEXT=\"Ёжик\" & 🙂"]).exits(0);
    let [first, second] = &server.requests_to("/api/note")[..] else { panic!() };
    assert_eq!((first.method.as_str(), first.header("content-type")), ("POST", Some("application/json")));
    assert_eq!([first.header("x-app"), first.header("x-lang")], [Some("shop"), Some("ru")]);
    assert_eq!(["a", "q", "n"].map(|name| first.field(name).unwrap()), ["1", "\"Ёжик\" & 🙂", "007"]);
    let json = r#"{"text":"\"Ёжик\" & 🙂","code":"007","price":1.10,"big":123456789012345678901234567890,"no":"no","on":true,"none":null,"list":["1",1]}"#;
    assert_eq!(first.text(), json);
    assert_eq!((second.method.as_str(), second.text().as_str()), ("PUT", "a=\"Ёжик\" & 🙂"));
}

#[test]
fn each_assertion_passes_and_fails() {
    let server = site().serve();
    let cases = [
        ("status: 200", "status: 201"),
        ("status: 2xx", "status: 4XX"),
        ("headers: { Content-Type: application/json }", "headers: { content-type: text/html }"),
        ("headers: { content-type: { contains: json } }", "headers: { x-none: { contains: '' } }"),
        ("json: { $.title: Milk }", "json: { $.title: milk }"),
        ("json: { $.title: { contains: Mi } }", "json: { $.title: { contains: x } }"),
        ("json: { $.id: 9007199254740993 }", "json: { $.id: 9007199254740992 }"),
        ("json: { $.price: 2 }", "json: { $.price: '2' }"),
        ("json: { $.code: 007 }", "json: { $.code: 7 }"),
        ("json: { $.done: false }", "json: { $.done: 'false' }"),
        ("json: { $.done: '${1 > 2}' }", "json: { $.done: '${1 < 2}' }"),
        ("json: { $.owner: null }", "json: { $.nobody: null }"),
        ("json: { $.tags: [a, b] }", "json: { $.tags: [a] }"),
        ("json: { '$.tags[*]': [a, b], '$.tags[-1:]': b }", "json: { '$.tags[*]': a }"),
        ("json: { \"$.a['b-c']\": 1, $.a: { b-c: 1 } }", "json: { $.a: {} }"),
    ];
    for (right, wrong) in cases {
        let step = |check| format!("- request: {{ url: /note, assert: {{ {check} }} }}\n");
        test(&server, &(step(right) + &step(wrong))).fails_at(2);
    }
}

#[test]
fn any_status_passes_unless_asserted_and_a_miss_shows_the_body() {
    let steps = "- request: /teapot\n- request: { url: /teapot, assert: { status: 200 } }";
    let server = site().serve();
    test(&server, steps).fails_at(2).says("418").says("short and stout");
    test(&server, "- request: { url: /teapot, assert: { json: { $: 1 } } }").fails_at(1).says("is not JSON");
}

#[test]
fn extracted_values_last_for_the_flow_and_reach_scripts() {
    let steps = r#"
- runFlow:
    env: { id: shadow }
    commands:
      - request: { url: /note, extract: { id: $.id, title: $.title, tags: $.tags } }
- assertTrue: { equals: ["${id} ${title} ${tags}", '9007199254740993 Milk ["a","b"]'] }
- assertTrue: response.status === 200 && json(response.body).title === title && response.headers['content-type'] === 'application/json'
- request: { url: /note, extract: { none: $.nothing } }"#;
    test(&site().serve(), steps).fails_at(4).says("$.nothing matches nothing");
}

#[test]
fn cookies_follow_redirects_and_stay_in_their_flow() {
    let server = site().serve();
    let project = project(&server, "- request: /teapot\n- request: /login\n- evalScript: http.get(SITE + '/note')");
    project.write("b.yaml", project.read("a.yaml"));
    project.test(&[".", "--workers", "1"]).exits(0);
    let cookies = |path| {
        server
            .requests_to(path)
            .iter()
            .map(|request| request.header("cookie").unwrap_or("-").to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(cookies("/api/teapot"), ["-"; 2]);
    assert_eq!(cookies("/api/note"), ["sid=42"; 4]);
}

#[test]
fn retry_until_sends_again_until_it_holds_or_time_is_up() {
    let calls = Arc::new(AtomicUsize::new(0));
    let server =
        site().route("/api/count", any(async move || calls.fetch_add(1, Ordering::SeqCst).to_string())).serve();
    let steps = "- request: { url: /count, retryUntil: { json: { $: 2 } } }\n- request: { url: /teapot, retryUntil: { status: 200 }, timeout: 1400 }";
    test(&server, steps).fails_at(2).says("`retryUntil` did not hold in 1400 ms").says("418");
    assert_eq!(server.requests_to("/api/count").len(), 3);
}

#[test]
fn a_request_that_cannot_be_made_says_why() {
    let server = site().stall("/api/stall").serve();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    test(&server, "- request: { url: /stall, timeout: 200 }").fails_at(1).says("no answer in 200 ms");
    test(&server, &format!("- request: http://{closed}/")).fails_at(1).says(&closed.to_string());
    test(&server, "- request: { url: /note, headers: { a: \"b\\r\\nc: d\" } }").fails_at(1).says("line break");
    Project::new().file("a.yaml", "- request: /note").test(&["a.yaml"]).fails_at(1).says("baseUrl");
    assert!(server.requests_to("/api/note").is_empty());
}

#[test]
fn the_guard_covers_steps_and_scripts() {
    let server = site().serve();
    for step in ["- request: /note", "- evalScript: http.get(SITE + '/note')"] {
        project(&server, step).env("RUNNER_BLOCK_CIDRS", "127.0.0.1/32").test(&["a.yaml"]).fails_at(1);
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_body_is_decoded_by_its_charset() {
    let server = site().file("/api/ru", "text/plain; charset=windows-1251", &b"\xc4\xe0"[..]).serve();
    test(&server, "- request: /ru\n- assertTrue: response.body === 'Да'").exits(0);
}

#[test]
fn scripts_send_bodies_and_forms() {
    let server = site().serve();
    let script = "
        const teapot = http.request(SITE + '/teapot', { method: 'PATCH', headers: { 'X-N': 5 }, body: 'raw' });
        if (teapot.ok || teapot.status !== 418 || teapot.body !== 'short and stout') throw JSON.stringify(teapot);
        http.post(SITE + '/note', { multipartForm: { title: 'Milk', photo: { filePath: 'p.txt', mediaType: 'text/x-p' } } });";
    project(&server, "- runScript: js/s.js")
        .file("js/s.js", script)
        .file("js/p.txt", "pixels")
        .test(&["a.yaml"])
        .exits(0);
    let [patch, form] = &server.requests()[..] else { panic!() };
    assert_eq!((patch.method.as_str(), patch.header("x-n"), patch.text().as_str()), ("PATCH", Some("5"), "raw"));
    for part in ["name=\"title\"\r\n\r\nMilk", "filename=\"p.txt\"\r\nContent-Type: text/x-p\r\n\r\npixels"] {
        assert!(form.text().contains(part), "{}", form.text());
    }
}

#[test]
fn credentials_are_in_no_result() {
    let server = site().file("/api/token", "application/json", r#"{"token":"issued-0123"}"#).serve();
    let steps = "- request: { url: /token, extract: { token: $.token } }
- request: { url: /teapot, query: { t: '${token}' }, headers: { Authorization: Bearer written-4567 }, assert: { status: 200 } }";
    let run = test(&server, steps).fails_at(2);
    assert_eq!(server.requests_to("/api/teapot")[0].query, "t=issued-0123");
    let everything = format!("{run}{}", run.report);
    assert!(!everything.contains("issued-0123") && !everything.contains("written-4567"), "{everything}");
}
