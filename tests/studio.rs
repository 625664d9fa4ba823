//! `airstep studio`: its server through the calls that the page makes, and the page itself through airstep's own flows.

#[path = "studio/chat.rs"]
mod chat;
#[path = "studio/client.rs"]
mod client;
mod clients;
mod host;
#[path = "../src/privacy/model/made_up.rs"]
mod made_up;
mod models;
#[path = "studio/page.rs"]
mod page;
#[allow(dead_code, unused_imports)]
mod phones;
#[path = "studio/programs.rs"]
mod programs;
mod support;

use serde_json::json;
use tokio_tungstenite::tungstenite::Message;

use client::*;
use support::*;

#[test]
fn every_route_needs_the_host_the_origin_and_the_token() {
    let project = workspace();
    let studio = Studio::start(&project);
    let (own, token) = (format!("127.0.0.1:{}", studio.port), format!("Bearer {}", studio.token));
    let status = |path: &str, headers: &[(&str, &str)]| {
        studio
            .http(if matches!(path, "/api" | "/enter") { "POST" } else { "GET" }, path, headers, r#"{"call":"runs"}"#)
            .0
    };
    for path in ["/", "/app.js", "/api", "/enter", "/events", "/terminal", "/nothing"] {
        let rebound = format!("example.test:{}", studio.port);
        assert_eq!(status(path, &[("Host", &rebound), ("Authorization", &token)]), 403, "{path}");
        for origin in ["http://127.0.0.1:3000", "http://example.test", "null"] {
            assert_eq!(status(path, &[("Host", &own), ("Origin", origin), ("Authorization", &token)]), 403, "{path}");
        }
    }
    for path in ["/api", "/enter", "/events", "/terminal"] {
        assert_eq!(status(path, &[("Host", &own)]), 401, "{path}");
        assert_eq!(status(path, &[("Host", &own), ("Authorization", "Bearer 00")]), 401, "{path}");
    }
    assert_eq!(status("/api", &[("Host", &own), ("Origin", &format!("http://{own}")), ("Authorization", &token)]), 200);
    let token = studio.token.clone();
    drop(studio);
    assert_ne!(Studio::start(&project).token, token);
}

#[test]
fn the_browser_is_opened_with_a_ticket_that_works_once() {
    let project = workspace();
    install(&project, "browser", "#!/bin/sh\necho \"$1\" > opening && mv opening opened\n");
    let project = project.env("BROWSER", "./bin/browser");
    let studio = Studio::launch(&project, &[]);
    wait_until("the browser is opened", || project.path("opened").exists());
    let address = project.read("opened");
    assert!(!address.contains(&studio.token));
    let trade =
        || studio.http("POST", "/enter", &[("Host", "localhost")], address.trim().split_once("#ticket=").unwrap().1);
    assert_eq!((trade(), trade().0), ((200, studio.token.clone()), 401));
    project.run(&["studio", "--no-open"]).exits(2).says("already open");
}

#[test]
fn files_outside_the_workspace_and_hidden_ones_are_out_of_reach() {
    let project = workspace().file("../outside.yaml", "x").file(".env", "A=1").file(".git/own.yaml", "x");
    for (target, link) in [("../outside.yaml", "out.yaml"), (".env", "env.yaml"), ("..", "up")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    let (studio, absolute) = (Studio::start(&project), project.path("../outside.yaml").display().to_string());
    for path in ["../outside.yaml", &absolute, "out.yaml", "env.yaml", "up/outside.yaml", ".env", ".git/own.yaml", ""] {
        for call in ["read", "write", "remove", "check"] {
            studio.refused(call, json!({ "path": path, "text": "y" }));
        }
    }
    studio.refused("picture", json!({ "path": "../outside.yaml" }));
    assert_eq!([project.read("../outside.yaml"), project.read(".env")], ["x", "A=1"]);
}

#[test]
fn a_save_keeps_line_ends_and_never_goes_over_an_unseen_edit() {
    let project = workspace().file("a.flow.yaml", "\u{feff}commands:\r\n  - back\r\n");
    let studio = Studio::start(&project);
    let read = studio.call("read", json!({ "path": "a.flow.yaml" }));
    assert_eq!(read["text"], "commands:\n  - back\n");
    let write = json!({ "path": "a.flow.yaml", "text": "commands:\n  - scroll\n", "seen": read["version"] });
    studio.call("write", write.clone());
    assert_eq!(project.read("a.flow.yaml"), "\u{feff}commands:\r\n  - scroll\r\n");

    project.write("a.flow.yaml", "theirs");
    assert_eq!(studio.refused("write", write).0, 409);
    assert_eq!(studio.refused("write", json!({ "path": "a.flow.yaml", "text": "new" })).0, 409);
    project.write("new/deep/b.flow.yaml", "b");
    studio.refused("rename", json!({ "path": "new/deep/b.flow.yaml", "to": "a.flow.yaml" }));
    assert_eq!(project.read("a.flow.yaml"), "theirs");
    studio.until("tree", |tree| tree["files"]["new/deep/b.flow.yaml"].is_string());
}

#[test]
fn unsaved_text_is_checked_as_validate_would() {
    let project = workspace();
    let studio = Studio::start(&project);
    let marks = studio.call("check", json!({ "path": "a.flow.yaml", "text": "commands:\n  - tapOnn: Save\n" }));
    assert_eq!((&marks[0]["line"], &marks[0]["column"], &marks[0]["isError"]), (&json!(2), &json!(5), &json!(true)));
    assert_eq!(studio.call("check", json!({ "path": "a.helper.yaml", "text": "commands: [back]" })), json!([]));
    assert_eq!(studio.call("check", json!({ "path": "config.yaml", "text": "\ntimeout: soon" }))[0]["line"], 2);
}

#[test]
fn the_terminal_is_a_shell_in_the_workspace() {
    let project = workspace().file("marker.txt", "in the workspace");
    let studio = Studio::start(&project);
    let (mut socket, mut shown) = (studio.socket("/terminal"), String::new());
    socket.send(Message::text("[91,17]")).unwrap();
    socket.send(Message::binary("stty size; cat marker.txt; airstep --version; exit\n")).unwrap();
    while let Ok(Message::Binary(bytes)) = socket.read() {
        shown += &String::from_utf8_lossy(&bytes);
    }
    assert!(
        ["17 91", "in the workspace", env!("CARGO_PKG_VERSION")].iter().all(|part| shown.contains(part)),
        "{shown}"
    );
}

#[test]
fn runs_are_kept_with_a_version_and_a_table_runs_every_row() {
    let table = "device: none\ndata: rows.csv\ncommands:\n  - assertTrue: ${N < 2}\n";
    let project = workspace().file("a.flow.yaml", GREEN).file("b.flow.yaml", table).file("rows.csv", "N\n1\n2\n");
    let studio = Studio::start(&project);
    let run = |paths: &[&str]| studio.run(paths)["tally"].clone();
    assert_eq!(run(&["a.flow.yaml"])["passed"], 1);
    assert_eq!((&run(&["b.flow.yaml"])["failed"], &run(&[])["passed"]), (&json!(1), &json!(2)));
    let id = studio.call("runs", json!({}))[0]["id"].as_str().unwrap().to_owned();
    let stored = project.read(&format!(".airstep/runs/{id}.json"));
    assert!(stored.contains(r#""version": 1"#));
    assert!(studio.call("htmlReport", json!({ "id": id })).as_str().unwrap().starts_with("<!doctype html>"));
    project.write(".airstep/runs/29990101T000000.000000Z-grid.json", stored);
    project.write(".airstep/runs/30000101T000000.000000Z-studio.json", "torn");
    assert_eq!(studio.call("runs", json!({}))[0]["id"], "29990101T000000.000000Z-grid");
}

#[test]
fn gestures_on_the_screen_give_the_lines_of_a_flow() {
    let style = "<style>body > * { position: fixed; left: 0; width: 300px; height: 90px }</style>";
    let page = r#"<select id=size style="top: 0"><option>S<option>L</select><input type=password id=pass style="top: 100px">
        <button style="top: 200px" onclick="this.after(confirm('Sure?'))"><b>Buy</b></button><h1 style="top: 300px">Shop</h1>"#;
    let site = Site::new().page("/", &format!("{style}{page}")).serve();
    for engine in engines_among(&["servo", "chromium"]) {
        let project = workspace();
        let studio = Studio::launch(&project, &["--no-open", "--engine", engine]);
        let does = |gesture| studio.call("gesture", json!({ "gesture": gesture }));
        let at = |kind: &str, y: u32| does(json!({ "kind": kind, "x": 150, "y": y, "option": "L" }));
        does(json!({ "kind": "open", "address": site.url("/") }));
        studio.until("frame", |frame| frame["png"].is_string() && frame["url"] == site.url("/"));
        assert_eq!(at("tap", 45)["options"], json!(["S", "L"]));
        let mut recorded = vec![
            at("choose", 45),
            at("tap", 145),
            does(json!({ "kind": "type", "text": "hunter-22" })),
            at("tap", 245),
        ];
        studio.until("frame", |frame| frame["dialog"] == "Sure?");
        recorded.extend([does(json!({ "kind": "answer", "accept": true })), at("assert", 360)]);
        let lines: Vec<_> = recorded.iter().map(|one| one["lines"][0].as_str().unwrap()).collect();
        let expected = [
            "- selectOption: { id: size, option: L }",
            "- tapOn: { id: pass }",
            "- inputText: \"${PASSWORD}\"",
            "- tapOn: Buy",
            "- pressKey: Enter",
            "- assertVisible: Shop",
        ];
        assert_eq!(lines, expected, "{engine}");
    }
}

#[test]
fn a_phone_is_picked_run_on_and_shown() {
    let (adb, id) = (phones::Adb::one(), "emulator-5554");
    let project = adb.project().file("a.flow.yaml", format!("appId: {}\ncommands: [launchApp]", phones::PACKAGE));
    let studio = Studio::start(&project);
    assert_eq!(studio.call("devices", json!({}))[3]["name"], id);
    studio.call("selectDevice", json!({ "name": id }));
    let run = studio.run(&["a.flow.yaml"]);
    assert_eq!((&run["tally"]["passed"], &run["devices"]), (&json!(1), &json!([id])));
    let frame = studio.until("frame", |frame| frame["png"].is_string());
    let [x, y] = ["width", "height"].map(|side| frame["viewport"][side].as_f64().unwrap() / 2.0);
    let tapped = studio.call("gesture", json!({ "gesture": { "kind": "tap", "x": x, "y": y } }));
    assert!(frame["url"] == id && tapped["lines"][0].as_str().unwrap().contains("50%,50%"), "{tapped}");
}

#[test]
fn settings_go_into_the_ai_block_and_keys_do_not() {
    let model = models::Model::scripted([models::says("one"), models::says("two")]);
    let project = workspace().file("config.yaml", "# mine\ntimeout: 500\n");
    let studio = Studio::start(&project);
    let endpoint = model.server.url("/v1");
    studio.call("choose", json!({ "provider": "openai", "endpoint": endpoint, "model": "m", "key": "made-up-key-77" }));
    let block = format!("ai:\n  provider: openai\n  endpoint: {endpoint}\n  model: m\n");
    assert_eq!(project.read("config.yaml"), format!("# mine\ntimeout: 500\n{block}"));
    let settings = studio.call("settings", json!({}));
    assert!(settings["chat"]["key"] == "memory" && !settings.to_string().contains("made-up"), "{settings}");
    studio.turn("Hello");

    // Another endpoint in the config does not get the key.
    project.write("config.yaml", block.replace("127.0.0.1", "localhost"));
    studio.turn("Hello again");
    let keys: Vec<_> =
        model.server.requests().iter().map(|one| one.header("authorization").map(String::from)).collect();
    assert_eq!(keys, [Some("Bearer made-up-key-77".into()), None]);
    assert!(!stored_text(&project).contains("made-up-key-77"));

    let masks = || studio.call("settings", json!({}))["chat"]["masks"].clone();
    studio.call("prefer", json!({ "thorough": false, "verified": false, "privacy": true }));
    assert_eq!(masks(), true);
    studio.call("projectPrivacy", json!({ "privacy": false }));
    assert_eq!(masks(), false);
}

#[test]
fn the_mcp_server_has_its_own_token_and_the_studios_tools() {
    let project = workspace().file("a.flow.yaml", RED);
    let studio = Studio::start(&project);
    studio.run(&["a.flow.yaml"]);
    studio.call("serveMcp", json!({ "on": true }));
    let mcp = studio.call("settings", json!({}))["mcp"].clone();
    assert_ne!(mcp["token"], studio.token);
    let script = format!(
        "import {{ connect }} from {:?}; const ask = await connect({}, {{ Authorization: 'Bearer ' + process.argv[1] }});
         console.log((await ask('tools/list')).tools.map((tool) => tool.name).join(' '));
         for (const name of ['list_runs', 'run_details', 'select_device']) console.log((await ask('tools/call', {{ name }})).content[0].text);",
        repo("tests/studio/mcp.mjs"),
        mcp["url"]
    );
    let client =
        |token: &str| run(std::process::Command::new("node").args(["--input-type=module", "-e", &script, token]));
    client(mcp["token"].as_str().unwrap())
        .exits(0)
        .says("select_device list_runs run_details request_secret")
        .says("-studio a: 0 passed, 1 failed")
        .says("assertTrue")
        .says("selected: ")
        .never_says("write_flow");
    client(&studio.token).exits(1).says("401");
    studio.call("serveMcp", json!({ "on": false }));
    client(mcp["token"].as_str().unwrap()).exits(1);

    project.write("../home/.claude/settings.json", "{}");
    assert_eq!(studio.call("skill", json!({ "install": true }))[0]["state"], "installed");
}

#[test]
fn the_front_ends_libraries_are_among_the_licences() {
    Project::new().run(&["licenses", "--full"]).exits(0).says("@codemirror/view").says("==== @xterm/xterm");
}
