//! Logging in once, behind a sign-on server of another site.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, Html, IntoResponse, Redirect, Response};
use axum::routing::{any, get, post};
use hmac::{Hmac, KeyInit, Mac};

use super::*;

const SECRET: &str = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
/// The session cookie, the assertion, a code in an address, a token in storage and a token that is only ever sent.
const ISSUED: [&str; 5] =
    ["c00k1e4d9f7a", "PHNhbWw6QXNzZXJ0aW9u", "9b8a7c6d5e4f3a2b", "st0red-77aa11", "m3mory-55ee22"];

fn has_cookie(headers: &HeaderMap, start: &str) -> bool {
    headers.get("cookie").is_some_and(|all| all.to_str().unwrap().split("; ").any(|cookie| cookie.starts_with(start)))
}

fn code_at(step: u64) -> String {
    let mac = Hmac::<sha1::Sha1>::new_from_slice(b"12345678901234567890").unwrap();
    let hash = mac.chain_update(step.to_be_bytes()).finalize().into_bytes();
    let start = usize::from(hash[19] & 15);
    format!("{:06}", (u32::from_be_bytes(hash[start..start + 4].try_into().unwrap()) & 0x7fff_ffff) % 1_000_000)
}

/// An app at app.localhost, and at sso.localhost its sign-on, which locks the account after three logins.
struct Intranet {
    server: Server,
    logins: Arc<AtomicUsize>,
}

impl Intranet {
    fn new() -> Self {
        let other = |headers: &HeaderMap, site: &str| {
            format!("http://{site}.localhost:{}", headers["host"].to_str().unwrap().rsplit(':').next().unwrap())
        };
        let home = move |headers: HeaderMap| async move {
            if !has_cookie(&headers, &format!("sid={}", ISSUED[0])) {
                let cookies = [
                    "relay=1; SameSite=None; Secure",
                    "lax=1; SameSite=Lax",
                    "strict=1; SameSite=Strict",
                    "insecure=1; SameSite=None",
                ];
                let cookies = AppendHeaders(cookies.map(|cookie| ("set-cookie", cookie)));
                return (cookies, Redirect::to(&(other(&headers, "sso") + "/login"))).into_response();
            }
            let cookies = ["relay", "lax", "strict", "insecure"].into_iter().filter(|name| has_cookie(&headers, name));
            Html(format!(
                "<!doctype html><p>Cookies: {}</p><p id=who></p><p id=debug></p><a href='{}/portal'>Portal</a><script type=module>
                 const code = new URLSearchParams(location.search).get('code');
                 if (code) sessionStorage.user = JSON.stringify(await (await fetch('/token?code=' + code)).json());
                 const {{ access_token }} = JSON.parse(sessionStorage.user), other = await (await fetch('/other')).text();
                 console.log('using', access_token, other);
                 debug.textContent = [access_token, other, code].join(' ');
                 const me = await fetch('/me', {{ headers: {{ authorization: 'Bearer ' + access_token, 'x-api-key': other }} }});
                 who.textContent = await me.text();</script>",
                cookies.collect::<Vec<_>>().join(" "),
                other(&headers, "sso"),
            ))
            .into_response()
        };
        let logins = Arc::new(AtomicUsize::new(0));
        let counted = logins.clone();
        let password = move |body: String| async move {
            Html(match counted.fetch_add(1, Ordering::SeqCst) {
                3.. => "<p>Account locked",
                _ if body != "password=correct-horse" => "<p>Wrong password",
                _ => "<form method=post action=/code><input name=code placeholder=Code><button>Verify</button></form>",
            })
        };
        let code = move |headers: HeaderMap, body: String| async move {
            let step = jiff::Timestamp::now().as_second() as u64 / 30;
            Html(match [step, step - 1].iter().any(|step| body == format!("code={}", code_at(*step))) {
                false => "<p>Wrong code".into(),
                true => format!(
                    "<form method=post action='{}/acs'><input type=hidden name=SAMLResponse value={}></form><script>document.forms[0].submit()</script>",
                    other(&headers, "app"),
                    ISSUED[1]
                ),
            })
        };
        let acs = |headers: HeaderMap, body: String| async move {
            let sent = ["relay", "lax", "strict", "insecure"].map(|name| has_cookie(&headers, name));
            if sent != [true, false, false, false] || !body.contains(ISSUED[1]) {
                return format!("A cross-site POST came with the wrong cookies: {sent:?}").into_response();
            }
            let cookie = format!("sid={}; HttpOnly; SameSite=Lax", ISSUED[0]);
            ([("set-cookie", cookie)], Redirect::to(&format!("/?code={}", ISSUED[2]))).into_response()
        };
        let me = |headers: HeaderMap| async move {
            let is_known = has_cookie(&headers, "sid=")
                && headers.get("authorization").is_none_or(|given| *given == format!("Bearer {}", ISSUED[3]));
            if is_known { (StatusCode::OK, "Welcome, Ada") } else { (StatusCode::UNAUTHORIZED, "Who are you?") }
        };
        let portal =
            move |headers: HeaderMap| async move { Html(format!("<a href='{}/'>App</a>", other(&headers, "app"))) };
        let server = Site::new()
            .route("/", get(home))
            .page("/login", "<form method=post action=/password><input type=password name=password placeholder=Password><button>Next</button></form>")
            .route("/password", post(password))
            .route("/code", post(code))
            .route("/acs", post(acs))
            .route("/me", get(me))
            .route("/portal", get(portal))
            .file("/token", "application/json", format!(r#"{{"access_token":"{}"}}"#, ISSUED[3]))
            .file("/other", "text/plain", ISSUED[4]);
        Self { server: server.serve(), logins }
    }

    fn project(&self) -> Project {
        let steps = [
            "tapOn: Password",
            "inputText: ${PASSWORD}",
            "tapOn: Next",
            "tapOn: Code",
            "inputText: ${totp(OTP)}",
            "tapOn: Verify",
        ];
        // The browser comes back from another site, so without its strict cookie.
        let landing = ["assertVisible: Welcome, Ada", "assertVisible: 'Cookies: relay lax'"];
        Project::new()
            .file(".env", format!("PASSWORD=correct-horse\nOTP={SECRET}\nAPP={}\n", named(&self.server, "app")))
            .file("config.yaml", "setup: login.yaml")
            .file("login.yaml", flow("${APP}", &[&steps[..], &landing].concat()))
    }
}

#[test]
fn a_hundred_flows_on_eight_workers_share_one_login_and_no_artifact_holds_a_token() {
    for engine in full_engines() {
        let intranet = Intranet::new();
        let project = intranet.project();
        for number in 1..=100 {
            let steps: &[_] = match number % 10 {
                0 => &[
                    "assertVisible: 'Cookies: relay lax strict'",
                    "tapOn: Portal",
                    "tapOn: App",
                    "assertVisible: 'Cookies: relay lax'",
                ],
                1 => &["request: { url: '${APP}/me', assert: { status: 200 } }"],
                _ => &[],
            };
            let steps = [&["launchApp", "assertVisible: Welcome, Ada"], steps].concat();
            project.write(
                &format!("flow-{number}.yaml"),
                flow_with("appId: ${APP}\nhttp: { shareCookies: true }", &steps),
            );
        }
        project.write(
            "red.yaml",
            flow("${APP}", &["assertVisible: Welcome, Ada", "assertVisible: { id: debug, text: none, timeout: 100 }"]),
        );
        project.write("stranger.yaml", flow_with("appId: ${APP}\nsetup: false", &["launchApp", "assertVisible: Next"]));
        let args = [
            "test",
            "--engine",
            engine,
            "--workers",
            "8",
            "--timeout",
            "30000",
            "--trace",
            "-v",
            "--report",
            "json,junit,html",
            "--output",
            "out/",
        ];
        let mut run = project.run(&args).exits(1).says("102 passed, 1 failed");
        run.report = project.read_json("out/report.json");
        only_these_fail(&run, &[("red", 3, "nothing visible")]);
        assert_eq!(intranet.logins.load(Ordering::SeqCst), 1, "{engine}");
        assert_eq!(run.flows()[0]["setup"], true);

        let files =
            ["out", "airstep-output"].map(|folder| walkdir::WalkDir::new(project.path(folder))).into_iter().flatten();
        let files = files.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
        let mut artifacts: Vec<_> = files
            .map(|path| {
                (path.display().to_string(), String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned())
            })
            .collect();
        assert!(artifacts.len() > 200, "a trace and a HAR file for each flow");
        artifacts.push(("the console".into(), run.to_string()));
        for (name, text) in &artifacts {
            for secret in ISSUED.iter().chain(&["correct-horse", SECRET]) {
                assert!(!text.contains(secret), "{engine}: {secret} is in {name}");
            }
        }
        // They were there to be hidden.
        let har = project.read("airstep-output/setup.flow/requests.har");
        assert!(
            ["SAMLResponse=***", "sid=***; HttpOnly", "?code=***"].iter().all(|masked| har.contains(masked)),
            "{har}"
        );
        assert!(project.read("airstep-output/red/trace.json").contains("using *** ***"));
    }
}

#[test]
fn tokens_are_hidden_in_a_failure_without_a_trace_or_a_setup() {
    for engine in full_engines() {
        let intranet = Intranet::new();
        let steps = ["runFlow: login.yaml", "assertUrl: { contains: nowhere, timeout: 100 }"];
        let project = intranet.project().file("config.yaml", "").file("red.yaml", flow_with("appId: ${APP}", &steps));
        let run = project.test(&["--engine", engine, "red.yaml"]).fails_at(2).says("using *** ***").says("?code=***");
        assert!(ISSUED.iter().all(|token| !format!("{run}{}", run.report).contains(token)), "{}", run.report);
    }
}

#[test]
fn a_failed_setup_is_not_retried_and_skips_the_flows_that_need_it() {
    let Some(engine) = engine("servo") else { return };
    let intranet = Intranet::new();
    let project = intranet
        .project()
        .file("a.yaml", flow("${APP}", &[]))
        .file("b.yaml", "setup: false\ncommands: [assertTrue: '1']");
    let run = project
        .test(&["--engine", engine, "-e", "PASSWORD=wrong-horse", "--retries", "3", "--timeout", "1000"])
        .exits(1);
    assert_eq!(intranet.logins.load(Ordering::SeqCst), 1);
    assert!(run.flow("a")["skipped"] == true && run.flow("b")["passed"] == true, "{run}");
    run.says("the setup flow \"login\" did not pass");
}

#[test]
fn a_saved_state_is_private_and_signs_in_on_the_other_engine() {
    let (intranet, engines) = (Intranet::new(), full_engines());
    let project = intranet.project().file("config.yaml", "");
    project.write("save.yaml", flow_with("appId: ${APP}", &["runFlow: login.yaml", "saveState: .auth/ada.json"]));
    let steps = [
        "assertVisible: Next",
        "loadState: .auth/ada.json",
        "launchApp",
        "assertVisible: Welcome, Ada",
        "loadState: nobody.json",
        "launchApp",
        "assertVisible: Next",
    ];
    project.write("load.yaml", flow("${APP}", &steps));
    project.write("nobody.json", "\u{feff}{\"cookies\": [], \"origins\": []}");
    for (saver, loader) in engines.iter().zip(engines.iter().rev()) {
        project.test(&["--engine", saver, "save.yaml"]).exits(0);
        assert_eq!(project.path(".auth/ada.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(project.read_json(".auth/ada.json")["version"], 1);
        assert_eq!(project.read(".auth/.gitignore"), "*\n");
        project.test(&["--engine", loader, "load.yaml"]).exits(0);
    }
    project.write("bad.yaml", "- loadState: .auth/ada.json");
    for (content, words) in
        [("{\"version\": 2}", "newer"), ("sid=hunter2", "not JSON"), ("{\"cookies\": [\"hunter2\"]}", "lacks a field")]
    {
        project.write(".auth/ada.json", content);
        project.test(&["bad.yaml"]).fails_at(1).says(words).never_says("hunter2");
    }
}

/// Keeps its login in IndexedDB, beside values that JSON cannot hold, and reads it all back as it starts.
const KEEPS_ITS_LOGIN_IN_A_DATABASE: &str = r#"<button id=enter>Sign in</button><p id=out></p><script type=module>
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const opening = indexedDB.open('app', 3);
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore('users', { keyPath: 'id', autoIncrement: true }).createIndex('by', 'name', { unique: true });
      opening.result.createObjectStore('rest');
      opening.result.createObjectStore('pairs', { keyPath: ['a', 'b'] });
    };
    const db = await result(opening);
    enter.onclick = () => {
      const writing = db.transaction(['users', 'rest', 'pairs'], 'readwrite');
      const user = { name: 'Ada', accessToken: 'tok-' + 4242e4, since: new Date(86400), roles: new Map([['a', new Set([1n])]]) };
      writing.objectStore('users').put(Object.assign(user, { self: user }));
      writing.objectStore('rest').put([Uint16Array.of(7, 300), NaN, undefined, null, /a/i], [new Date(5), 'k']);
      writing.objectStore('rest').put({ plain: [1] }, 'b');
      writing.objectStore('pairs').put({ a: 8, b: 9 });
      writing.oncomplete = () => location.reload();
    };
    const [users, rest, pairs] = ['users', 'rest', 'pairs'].map((name) => db.transaction(name).objectStore(name));
    const [[user], values, keys, paired] = await Promise.all([users.getAll(), rest.getAll(), rest.getAllKeys(), pairs.getAllKeys()].map(result));
    if (user) console.log('holding', user.accessToken);
    out.textContent = !user ? 'Nobody' : [user.self.name, user.id, +user.since, user.roles.get('a').has(1n),
      [...users.indexNames], values[0].plain, values[1].map(String).join(' '), keys[0], +keys[1][0], paired].join(' ');
</script>"#;

#[test]
fn a_login_in_indexed_db_is_kept_by_the_setup_and_in_a_file_for_any_engine() {
    const SIGNED_IN: &str = "assertVisible: Ada 1 86400 true by 1 7,300 NaN undefined null /a/i b 5 8,9";
    let server = Site::new().page("/", KEEPS_ITS_LOGIN_IN_A_DATABASE).serve();
    let (url, engines) = (server.url("/"), engines());
    let login = ["assertVisible: Nobody", "tapOn: Sign in", SIGNED_IN, "saveState: ada.json"];
    let again = ["loadState: ada.json", "launchApp", SIGNED_IN, "clearState", "launchApp", "assertVisible: Nobody"];
    let project = Project::new()
        .file("config.yaml", "setup: login.helper.yaml")
        .file("login.helper.yaml", flow(&url, &login))
        .file("starts.yaml", flow(&url, &[SIGNED_IN, "reload", SIGNED_IN, "assertTrue: false"]))
        .file("loads.yaml", format!("setup: false\n{}", flow(&url, &again)));
    for (saver, loader) in engines.iter().zip(engines.iter().cycle().skip(1)) {
        let run = project.test(&["--engine", saver, "starts.yaml"]).says("holding ***").never_says("tok-4242");
        only_these_fail(&run, &[("starts", 5, "is not true")]);
        project.test(&["--engine", loader, "loads.yaml"]).exits(0);
    }
}

#[test]
fn the_databases_in_playwrights_own_files_load() {
    let page = "<body><script>const opening = indexedDB.open('app');
        opening.onsuccess = () => opening.result.transaction('all').objectStore('all').getAll().onsuccess = ({ target }) =>
          document.body.append(target.result.map((user) => `${user.self.roles} ${+user.since}`).join(' and '));</script>";
    let server = Site::new().page("/", page).serve();
    let (since, itself) = (serde_json::json!({ "d": "1970-01-01T00:00:00.005Z" }), serde_json::json!({ "ref": 1 }));
    let records = serde_json::json!([
        { "key": 1, "valueEncoded": ["o", "roles", ["a", "new"], "since", since, "self", itself] },
        { "key": 2, "valueEncoded": { "id": 1, "o": [
            { "k": "roles", "v": { "a": ["old"], "id": 2 } }, { "k": "since", "v": since }, { "k": "self", "v": itself },
        ] } },
    ]);
    let state = serde_json::json!({ "origins": [{ "origin": server.url(""), "indexedDB": [{ "name": "app", "version": 1,
        "stores": [{ "name": "all", "autoIncrement": false, "indexes": [], "records": records }] }] }] });
    let steps = ["loadState: state.json", "launchApp", "assertVisible: new 5 and old 5"];
    let project = Project::new()
        .file("state.json", state.to_string())
        .file("a.yaml", flow_with(&format!("appId: {}", server.url("/")), &steps));
    for engine in engines() {
        project.test(&["--engine", engine, "a.yaml"]).exits(0);
    }
}

#[test]
fn a_database_that_cannot_be_saved_is_named_and_the_others_are_kept() {
    let page = "<body><script>for (const [name, value] of [['pictures', new ImageData(1, 1)], ['cache', 'x'.repeat(9 << 20)], ['app', new Blob(['a'])]]) {
        const opening = indexedDB.open(name);
        opening.onupgradeneeded = () => opening.result.createObjectStore('all').put(value, 1);
        opening.onsuccess = () => document.body.append('+');
    }</script>";
    let server = Site::new().page("/", page).serve();
    let project = Project::new().file("a.yaml", flow(&server.url("/"), &["assertVisible: +++", "saveState: a.json"]));
    for engine in engines_among(&["chromium"]) {
        let log = log_of(project.test(&["--engine", engine, "a.yaml"]).exits(0).flow("a"), 2);
        assert!(log.contains("\"cache\", which is over 8 MiB") && log.contains("\"pictures\", which holds"), "{log}");
        let saved = &project.read_json("a.json")["origins"][0]["indexedDB"];
        assert!(saved[0]["name"] == "app" && saved[1].is_null(), "{saved}");
    }
}

/// `/in/NAME` signs in, `/out` signs out, and `/` says who is there.
pub fn guest_book() -> Server {
    let enter = |axum::extract::Path(name): axum::extract::Path<String>| async move {
        ([("set-cookie", format!("who={name}; Path=/; HttpOnly"))], Redirect::to("/"))
    };
    let home = async |headers: HeaderMap| -> Response {
        Html(format!("<p>{}</p>", headers.get("cookie").map_or("nobody", |cookie| cookie.to_str().unwrap())))
            .into_response()
    };
    let leave = async || [("set-cookie", "who=; Path=/; Max-Age=0")];
    Site::new()
        .route("/in/{name}", any(enter))
        .route("/out", any(leave))
        .route("/", get(home))
        .file("/id", "application/json", r#"{"id":7}"#)
        .serve()
}

#[test]
fn cookies_pass_between_request_and_the_browser_only_when_shared() {
    let server = guest_book();
    let header = |share| format!("appId: {0}\nhttp: {{ baseUrl: '{0}', shareCookies: {share} }}", server.url(""));
    let saw = |text| format!("assertTrue: {{ contains: ['${{response.body}}', {text}] }}");
    let shared = [
        "request: /in/ada",
        "launchApp",
        "assertVisible: who=ada",
        "openLink: /in/bob",
        "request: /",
        &saw("who=bob"),
        &format!("assertTrue: http.get('{}').body.includes('bob')", server.url("/")),
        "request: /out",
        "launchApp",
        "assertVisible: nobody",
    ];
    let apart =
        ["request: /in/ada", "launchApp", "assertVisible: nobody", "openLink: /in/bob", "request: /", &saw("who=ada")];
    let project = Project::new()
        .file("shared.yaml", flow_with(&header(true), &shared))
        .file("apart.yaml", flow_with(&header(false), &apart));
    engines().into_iter().for_each(|engine| _ = project.test(&["--engine", engine, "."]).exits(0));
}

#[test]
fn named_browsers_keep_their_own_logins_from_a_setup_that_opens_none() {
    let server = guest_book();
    let header = format!("appId: {0}\nhttp: {{ baseUrl: '{0}', shareCookies: true }}", server.url(""));
    let setup = [
        "request: /in/maker",
        "switchBrowser: checker",
        "request: /in/checker",
        "request: { url: /id, extract: { order: $.id } }",
    ];
    let steps = [
        "launchApp",
        "assertVisible: who=maker",
        "switchBrowser: checker",
        "launchApp",
        "assertVisible: who=checker",
        "switchBrowser: visitor",
        "launchApp",
        "assertVisible: nobody",
        "switchBrowser: main",
        "assertVisible: who=maker",
        "assertTrue: order == 7",
    ];
    let project = Project::new()
        .file("config.yaml", "setup: in.helper.yaml")
        .file("in.helper.yaml", flow_with(&format!("{header}\ndevice: none"), &setup))
        .file("both.yaml", flow_with(&header, &steps));
    for engine in engines() {
        assert!(project.test(&["--engine", engine]).exits(0).flows()[0]["engine"].is_null());
    }
}

#[test]
fn totp_gives_the_codes_of_rfc_6238() {
    let long = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQGEZA====";
    let checks = [
        format!("totp('{SECRET}', {{ time: 59, digits: 8 }}) === '94287082'"),
        "totp('gezd gnbv gy3t qojq gezd gnbv gy3t qojq', { time: 1111111109 }) === '081804'".into(),
        format!(
            "totp('otpauth://totp/a?secret={long}&digits=8&algorithm=SHA256', {{ time: 20000000000 }}) === '77737706'"
        ),
    ];
    let steps = checks.map(|check| format!("assertTrue: \"{check}\""));
    let project = Project::new()
        .file("a.yaml", flow_with("", &steps.each_ref().map(String::as_str)))
        .file("bad.yaml", "- evalScript: totp('hunter-1!')");
    project.test(&["a.yaml"]).exits(0);
    project.test(&["bad.yaml"]).fails_at(1).says("base32").never_says("hunter-1!");
}
