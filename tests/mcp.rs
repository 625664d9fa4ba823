//! The protocol, the browser tools and the life of sessions, over stdio.

mod clients;
mod support;

use std::time::{Duration, Instant};

use axum::routing::get;
use clients::{HOME, LOGIN, Mcp, Said, descendants, is_running, node, tokens};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use support::{Project, Server, Site, any_engine, engines, engines_among, wait_until};

fn login_site() -> Server {
    Site::new().page("/", LOGIN).page("/home", HOME).serve()
}

#[test]
fn stdout_holds_a_reply_to_each_request_and_nothing_else() {
    let project = Project::new();
    let mut mcp = Mcp::start(&project, &[]);
    mcp.notify("notifications/unheard-of", json!({}));
    let ping = mcp.send("ping", json!({}));
    mcp.stdin = None;
    let rest: Vec<_> = std::iter::from_fn(|| mcp.next()).collect();
    assert_eq!(rest, [json!({ "jsonrpc": "2.0", "id": ping, "result": {} })]);
    assert!(mcp.child.wait().unwrap().success());
}

#[test]
fn schemas_are_flat_and_the_list_is_short() {
    let listed = Mcp::start(&Project::new(), &[]).request("tools/list", json!({}))["result"].take();
    let tools = listed["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 34);
    for tool in tools {
        let schema = tool["inputSchema"].as_object().unwrap();
        assert!(
            schema["type"] == "object" && schema.keys().all(|key| ["type", "properties", "required"].contains(&&**key))
        );
        for property in schema["properties"].as_object().unwrap().values() {
            assert!(property["type"].is_string(), "{property}");
            assert_eq!(property["type"] == "array", property["items"].is_object());
            assert!(["$ref", "format", "anyOf", "oneOf"].iter().all(|key| property.get(key).is_none()));
        }
    }
    let cost = tokens(&listed.to_string());
    assert!(cost <= 5000, "{cost} tokens");
}

#[test]
fn only_the_chosen_groups_are_listed_or_called() {
    let project = Project::new();
    let mut mcp = Mcp::start(&project, &["--tools", "flow", "--driver", "web", "--browser", "auto"]);
    let listed = mcp.request("tools/list", json!({})).to_string();
    assert!(listed.contains(r#""name":"try""#) && !listed.contains(r#""name":"browser_open""#));
    assert_eq!(mcp.request("tools/call", json!({ "name": "browser_open" }))["error"]["code"], -32602);
    mcp.ok("cheat_sheet", json!({})).has("in:row").has("tapOn");
    Project::new().run(&["mcp", "--driver", "palm"]).exits(2).says("is not a driver");
}

#[test]
fn the_documented_loop_logs_in_on_every_engine() {
    let site = login_site();
    for engine in engines() {
        let project = Project::new().env("RUNNER_MCP_ENGINE", engine).env("RUNNER_ENGINE", "auto");
        let mut mcp = Mcp::start(&project, &[]);
        mcp.ok("runner_info", json!({})).has(&format!("default engine: {engine}")).has("platform: linux");
        mcp.ok("browser_open", json!({ "url": site.url("/") })).has(&format!("sessionId: s1 ({engine})"));
        mcp.ok("browser_snapshot", json!({ "sessionId": "s1" }))
            .has(r#"ref=2 textbox "Username""#)
            .has(r#"ref=1 button "Sign in""#);
        mcp.ok("browser_act", json!({ "sessionId": "s1", "ref": 2, "kind": "fill", "value": "demo" }))
            .has(r#"value e2 ="demo""#);
        mcp.ok("browser_act", json!({ "sessionId": "s1", "ref": 1 })).has(r#"/home "Home""#).has("net: GET /home 200");
        mcp.ok("browser_wait_for", json!({ "sessionId": "s1", "text": "Welcome" }));
        mcp.ok("browser_read", json!({ "sessionId": "s1", "mode": "markdown" })).has("# Welcome, demo");
        mcp.ok("browser_close", json!({ "sessionId": "s1" }));
        mcp.fails("browser_read", json!({ "sessionId": "s1" })).has("no session s1").has("browser_open");
    }
}

#[test]
fn the_official_client_works_over_stdio() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (login_site(), Project::new().env("RUNNER_ENGINE", engine));
    node(&project, "sdk-session.mjs", &[&site.url("/"), env!("CARGO_BIN_EXE_airstep")]).exits(0).says("Welcome, demo");
}

#[test]
fn a_bad_call_says_what_to_do_and_touches_nothing() {
    let Some(engine) = any_engine() else { return };
    let site =
        Site::new().page("/", "<button onclick='this.remove(); hits++'>Once</button><script>hits = 0</script>").serve();
    let project = Project::new();
    let mut mcp = Mcp::start(&project, &["--engine", engine]);
    mcp.fails("browser_snapshot", json!({})).has("call browser_open");
    mcp.fails("browser_open", json!({ "url": "file:///etc/hostname" })).has("http");
    mcp.fails("browser_open", json!({ "url": site.url("/"), "engine": "gecko" })).has("servo");
    mcp.fails("browser_open", json!({ "url": site.url("/"), "storageState": "{\"a\":1}" })).has("cookies");
    mcp.ok("runner_info", json!({})).has("sessions: none");
    mcp.ok("browser_open", json!({ "url": site.url("/"), "width": "500", "height": 400.0, "sessionId": null }));
    let once = mcp.snapshot().ref_of("button");
    for (arguments, advice) in [
        (json!({}), "`ref`"),
        (json!({ "ref": "seven" }), "such as 7"),
        (json!({ "ref": 999 }), "take a new snapshot"),
        (json!({ "selecter": "button" }), "selector"),
        (json!({ "selector": "button[" }), "not a valid CSS"),
        (json!({ "ref": once, "kind": "smash" }), "dblclick"),
        (json!({ "ref": once, "value": "x" }), "set `kind`"),
        (json!({ "ref": once, "kind": "fill" }), "`value` is missing"),
        (json!({ "ref": once, "kind": "fill", "value": ["x"] }), "single value"),
        (json!({ "ref": once, "sessionId": "s99" }), "open now"),
        (json!({ "kind": "dialog", "value": "accept" }), "no dialog"),
    ] {
        mcp.fails("browser_act", arguments).has(advice);
    }
    assert_eq!(mcp.eval("[hits, innerWidth]"), "[0,500]");
    mcp.ok("browser_act", json!({ "ref": format!("e{once}"), "kind": null }));
    mcp.fails("browser_act", json!({ "ref": once })).has("stale");
    assert_eq!(mcp.eval("hits"), "1");
}

#[test]
fn sessions_are_isolated_and_a_saved_state_restores_on_every_engine() {
    let (site, project) = (login_site(), Project::new().env("API_TOKEN", "demo-token-4711"));
    let mut mcp = Mcp::start(&project, &[]);
    let read = |mcp: &mut Mcp, arguments: Value| {
        let id = mcp.ok("browser_open", arguments).text.split_whitespace().nth(1).unwrap().to_owned();
        let text = mcp.ok("browser_read", json!({ "sessionId": id }));
        mcp.ok("browser_close", json!({ "sessionId": id }));
        text
    };
    for from in engines() {
        mcp.ok("browser_open", json!({ "url": site.url("/"), "engine": from }));
        mcp.ok("browser_act", json!({ "selector": "#user", "kind": "fill", "value": "demo-token-4711" }));
        mcp.ok("browser_act", json!({ "selector": "button" }));
        let state = mcp
            .ok("browser_storage_state", json!({}))
            .lacks("demo-token")
            .has(r#""localStorage":[{"name":"theme""#)
            .text;
        mcp.ok("browser_storage_state", json!({ "path": "login" })).has("login.json");
        read(&mut mcp, json!({ "url": site.url("/home"), "engine": from })).has("Who are you?");
        for to in engines() {
            read(&mut mcp, json!({ "url": site.url("/home"), "engine": to, "storageState": state }))
                .has("Welcome, *** (dark)");
        }
        read(&mut mcp, json!({ "url": site.url("/home"), "engine": from, "storageState": "login.json" }))
            .has("Welcome, *** (dark)");
        Mcp::start(&project, &[]).fails("browser_open", json!({ "storageState": state })).has("`path`");
        mcp.ok("browser_close", json!({}));
    }
}

#[test]
fn sessions_are_capped_and_closed_when_idle() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (login_site(), Project::new().env("RUNNER_MAX_SESSIONS", 1).env("RUNNER_IDLE_SECONDS", 2));
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    mcp.fails("browser_open", json!({ "url": site.url("/") })).has("browser_close");
    mcp.ok("browser_wait_for", json!({ "ms": 3500 }));
    mcp.ok("browser_read", json!({})).has("Login");
    wait_until("the idle session is closed", || mcp.ok("runner_info", json!({})).text.contains("sessions: none"));
    mcp.ok("browser_open", json!({ "url": site.url("/") })).has("s2");
}

#[test]
fn a_hung_session_blocks_no_other_and_can_be_closed() {
    let site = login_site();
    for engine in engines() {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        let hung = mcp.begin("browser_eval", json!({ "sessionId": "s1", "script": "while (true) {}" }));
        mcp.ok("browser_open", json!({ "url": site.url("/") })).has("s2");
        mcp.fails("browser_read", json!({})).has("s1, s2");
        mcp.ok("browser_read", json!({ "sessionId": "s2" })).has("Login");
        assert!(mcp.unread.is_empty());
        mcp.ok("browser_close", json!({ "sessionId": "s1" }));
        assert!(Said::from(mcp.reply_to(hung)).is_error);
        mcp.ok("browser_open", json!({ "url": site.url("/") })).has("s3");
    }
}

#[test]
fn a_crashed_engine_is_told_of_and_never_replaced_in_silence() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (login_site(), Project::new());
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    let first = descendants(mcp.child.id());
    mcp.ok("browser_open", json!({ "url": site.url("/") }));
    first.iter().for_each(|id| _ = kill(Pid::from_raw(id.cast_signed()), Signal::SIGKILL));
    for _ in 0..2 {
        mcp.fails("browser_snapshot", json!({ "sessionId": "s1" })).has("crashed");
    }
    mcp.ok("browser_read", json!({ "sessionId": "s2" })).has("Login");
    mcp.ok("browser_open", json!({ "sessionId": "s1", "url": site.url("/") })).has("Login");
}

#[test]
fn a_cancelled_call_frees_its_session() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (login_site(), Project::new());
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    let arguments = json!({ "text": "Never", "ms": 600_000 });
    let id = mcp.send(
        "tools/call",
        json!({ "name": "browser_wait_for", "arguments": arguments, "_meta": { "progressToken": "p" } }),
    );
    assert_eq!(mcp.next().unwrap()["params"]["progressToken"], "p");
    mcp.notify("notifications/cancelled", json!({ "requestId": id }));
    mcp.ok("browser_act", json!({ "selector": "#user", "kind": "fill", "value": "x" }));
}

#[test]
fn no_engine_outlives_the_server() {
    let site = login_site();
    for (engine, signal) in engines()
        .into_iter()
        .flat_map(|engine| [None, Some(Signal::SIGTERM), Some(Signal::SIGKILL)].map(|signal| (engine, signal)))
    {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        let mut all = descendants(mcp.child.id());
        assert!(!all.is_empty());
        all.push(mcp.child.id());
        let started = Instant::now();
        match signal {
            Some(signal) => kill(Pid::from_raw(mcp.child.id().cast_signed()), signal).unwrap(),
            None => {
                mcp.begin("browser_wait_for", json!({ "ms": 600_000 }));
                mcp.stdin = None;
            }
        }
        wait_until("all have ended", || !all.iter().any(|id| is_running(*id)));
        assert!(started.elapsed() < Duration::from_secs(5), "{engine}, {signal:?}");
    }
}

#[test]
fn a_dialog_is_reported_and_both_answers_reach_the_page() {
    let site = Site::new()
        .page("/", "<button onclick=\"setTimeout(() => out.textContent = 'said ' + confirm('Sure?'))\">Ask</button><p id=out></p>
            <a href=# onclick=\"out.textContent = prompt('Name?')\">Name</a>")
        .page("/loading", "<script>alert('Hold on')</script><h1>Loaded</h1>")
        .serve();
    for engine in engines() {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.ok("browser_act", json!({ "selector": "button" })).has(r#"dialog opened confirm "Sure?""#);
        mcp.snapshot().has("Sure?");
        mcp.fails("browser_act", json!({ "selector": "button" })).has("answer it first");
        mcp.ok("browser_act", json!({ "kind": "dialog", "value": "dismiss" })).has("said false");
        mcp.ok("browser_act", json!({ "selector": "button" }));
        mcp.ok("browser_act", json!({ "kind": "dialog", "value": "accept" })).has("said true");
        mcp.step("tapOn: Name").has("dialog opened prompt");
        mcp.ok("browser_act", json!({ "kind": "dialog", "value": "accept:Ada" })).has(r#"text "Ada""#);
        mcp.ok("browser_open", json!({ "sessionId": "s1", "url": site.url("/loading") })).has(r#"alert "Hold on""#);
        mcp.step("tapOn: OK");
        mcp.snapshot().has("Loaded");
    }
}

#[test]
fn new_windows_are_reported_read_and_closed() {
    let site = Site::new()
        .page(
            "/",
            "<input><a href=/other target=_blank>Link</a><button onclick=\"window.open('/other')\">Open</button>",
        )
        .page("/other", "<title>Other</title>Second window")
        .serve();
    for engine in engines() {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.ok("browser_act", json!({ "selector": "input", "kind": "fill", "value": "kept" }));
        for opener in ["a", "button"] {
            mcp.ok("browser_act", json!({ "selector": opener })).has("a new tab opened").has("/other (current)");
            mcp.ok("browser_read", json!({})).has("Second window");
            mcp.ok("browser_act", json!({ "kind": "tab", "value": 1 }));
            mcp.snapshot().has(r#"="kept""#);
            mcp.ok("browser_act", json!({ "kind": "tab", "value": "2" }));
            mcp.ok("browser_act", json!({ "kind": "tab", "value": "close" })).has("a tab closed");
            mcp.snapshot().has(r#"="kept""#).lacks("tabs:");
        }
    }
}

#[test]
fn downloads_land_in_the_output_folder_and_overwrite_nothing() {
    let blob = "Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['from a blob'])), download: 'report.txt' }).click()";
    let site = Site::new()
        .page("/", &format!("<a href=/file>Get</a><button onclick=\"{blob}\">Save</button>"))
        .route("/file", get(async || ([("content-disposition", "attachment; filename=report.txt")], "from the server")))
        .serve();
    for engine in engines() {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.step("tapOn: Get").has(&format!("downloaded {}", project.path("airstep-output/report.txt").display()));
        mcp.step("tapOn: Save").has("airstep-output/report-2.txt");
        assert_eq!(
            ["report.txt", "report-2.txt"].map(|name| project.read(&format!("airstep-output/{name}"))),
            ["from the server", "from a blob"]
        );
    }
}

#[test]
fn any_text_and_a_file_reach_the_server_exactly() {
    const TEXT: &str = "Ёжик straße 東京 🙂 ${HOME}";
    let site = Site::new()
        .page("/", "<form method=post enctype=multipart/form-data action=/sent><input name=t oninput='n.value = 1'><input type=hidden id=n name=fired>
            <input type=file name=f style='display:none'><button>Send</button></form>")
        .page("/sent", "Sent")
        .serve();
    for engine in engines() {
        let project = Project::new().env("LANG", "C").file("note.txt", "attached");
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.ok("browser_act", json!({ "selector": "[name=t]", "kind": "fill", "value": TEXT }));
        let input = mcp.snapshot().ref_of("button file");
        mcp.fails("browser_upload", json!({ "ref": input, "files": ["absent.txt"] })).has("absent.txt");
        mcp.ok("browser_upload", json!({ "ref": input, "files": "note.txt" })).has(r#"="note.txt""#);
        mcp.step("tapOn: Send").has("net: POST /sent 200");
        let body = site.requests_to("/sent").pop().unwrap().text();
        for part in [&format!("\r\n{TEXT}\r\n"), "\"fired\"\r\n\r\n1", "filename=\"note.txt\"", "\r\nattached\r\n"] {
            assert!(body.contains(part), "{part} in {body}");
        }
    }
}

#[test]
fn a_capture_holds_the_console_and_requests_since_it_began() {
    let site = Site::new()
        .page("/", "<script>console.log('early')</script><button onclick=\"console.warn('late'); fetch('/absent'); null.x\">Go</button>")
        .serve();
    for engine in engines() {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.ok("browser_console", json!({})).has("early");
        mcp.ok("browser_capture", json!({}));
        mcp.step("tapOn: Go").has("error console").has("net: GET /absent 404");
        mcp.ok("browser_console", json!({})).has("late").has("TypeError").lacks("early");
        mcp.ok("browser_network", json!({})).has("/absent 404").lacks("/ 200");
    }
}

#[test]
fn a_script_runs_once_in_whichever_form_it_is_written() {
    let site = login_site();
    for engine in engines() {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        for (script, value) in [
            ("document.title;", "Login"),
            ("({ a: [1, null] }) // note", r#"{"a":[1,null]}"#),
            ("async () => 6 * 7", "42"),
            ("window.runs = (window.runs ?? 0) + 1; function f() { return runs } f()", "1"),
            ("const n = await Promise.resolve(runs); return n + 1", "2"),
            ("document.querySelectorAll('h1')", r#"["<h1>Login to Your Account</h1>"]"#),
        ] {
            assert_eq!(mcp.eval(script), value);
        }
        mcp.fails("browser_eval", json!({ "script": "runs++, JSON.parse('{')" })).has("threw SyntaxError");
        mcp.fails("browser_eval", json!({ "script": "runs++; a b" })).has("does not parse");
        assert_eq!(mcp.eval("runs"), "2");
    }
}

#[test]
fn a_promise_that_never_settles_does_not_cost_the_page() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (login_site(), Project::new());
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    mcp.fails("browser_eval", json!({ "script": "new Promise(() => {})" })).has("no value within");
    assert_eq!(mcp.eval("document.title"), "Login");
}

#[test]
fn screenshots_come_in_the_size_asked_for() {
    let site = Site::new()
        .page("/", "<body style='margin:0;height:1500px'><button style='width:120px;height:40px'>B</button>")
        .serve();
    for engine in engines_among(&["servo", "chromium"]) {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.ok("browser_resize", json!({ "width": 400, "height": 300 }));
        let button = mcp.snapshot().ref_of("button");
        assert_eq!(mcp.ok("take_screenshot", json!({})).content["mimeType"], "image/png");
        for (mut arguments, size) in [
            (json!({}), (400, 300)),
            (json!({ "fullPage": "true" }), (400, 1500)),
            (json!({ "ref": button }), (120, 40)),
        ] {
            arguments["path"] = "shots/a".into();
            mcp.ok("browser_screenshot", arguments).has("shots/a.png");
            assert_eq!(image::image_dimensions(project.path("shots/a.png")).unwrap(), size);
        }
    }
}
