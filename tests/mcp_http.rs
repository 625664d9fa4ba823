//! Streamable HTTP: its token, its checks, its fence and real clients.

mod clients;
mod support;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use clients::{HOME, LOGIN, Said, node};
use serde_json::{Value, json};
use support::{Project, Site, Started, any_engine, wait_until};

const TOKEN: &str = "token-for-this-test";

struct Http {
    _server: Started,
    address: String,
}

impl Http {
    fn start(project: &Project) -> Self {
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let server = project.start(&["mcp", "--http", &address]);
        server.wait_for("serves MCP at", 1);
        Self { _server: server, address }
    }

    fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// The whole response, on a connection of its own.
    fn post(&self, headers: &[String], body: &Value) -> String {
        let (mut stream, body) = (TcpStream::connect(&self.address).unwrap(), body.to_string());
        let host = if headers.iter().any(|header| header.starts_with("Host")) {
            String::new()
        } else {
            format!("Host: {}\r\n", self.address)
        };
        let fixed = "Content-Type: application/json\r\nAccept: application/json, text/event-stream";
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        write!(stream, "POST /mcp HTTP/1.0\r\n{host}{headers}{fixed}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    fn hello(&self, headers: &[String]) -> String {
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        self.post(headers, &json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params }))
    }

    /// Initialises anew for each call, and opens no event stream.
    fn call(&self, tool: &str, arguments: Value) -> Said {
        let key = format!("X-API-Key: {TOKEN}");
        let greeting = self.hello(std::slice::from_ref(&key));
        let headers = [key, greeting.lines().find(|line| line.starts_with("mcp-session-id")).unwrap().to_owned()];
        self.post(&headers, &json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        let response = self.post(&headers, &json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": arguments } }));
        let reply = response.lines().find_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
        reply.unwrap_or_else(|| panic!("{response}")).into()
    }
}

fn project(engine: &str) -> Project {
    Project::new().env("RUNNER_MCP_TOKEN", TOKEN).env("RUNNER_MCP_ENGINE", engine)
}

#[test]
fn it_does_not_start_without_a_token_or_an_address() {
    Project::new()
        .env("RUNNER_MCP_TOKEN", " ")
        .run(&["mcp", "--http", "127.0.0.1:0"])
        .exits(2)
        .says("RUNNER_MCP_TOKEN");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    project("auto").run(&["mcp", "--http", &taken.local_addr().unwrap().to_string()]).exits(2).says("cannot listen");
}

#[test]
fn a_request_needs_the_token_and_a_known_host_and_origin() {
    let project = project("auto").env("RUNNER_MCP_ALLOWED_HOSTS", "runner.test, other.test");
    let http = Http::start(&project);
    let key = format!("X-API-Key: {TOKEN}");
    for (headers, status) in [
        (vec![], 401),
        (vec![format!("{key}x")], 401),
        (vec!["X-API-Key: ".into()], 401),
        (vec![format!("Authorization: Basic {TOKEN}")], 401),
        (vec![key.clone()], 200),
        (vec![format!("Authorization: bearer {TOKEN}")], 200),
        (vec![key.clone(), "Host: elsewhere.test".into()], 403),
        (vec![key.clone(), "Host: localhost.elsewhere.test".into()], 403),
        (vec![key.clone(), "Host: runner.test:9800".into()], 200),
        (vec![key.clone(), "Origin: http://elsewhere.test".into()], 403),
        (vec![key.clone(), "Origin: null".into()], 403),
        (vec![key.clone(), "Origin: http://localhost:6274".into()], 200),
    ] {
        assert_eq!(http.hello(&headers)[9..12], status.to_string(), "{headers:?}");
    }
}

#[test]
fn the_official_client_works_and_finds_its_page_after_reconnecting() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (Site::new().page("/", LOGIN).page("/home", HOME).serve(), project(engine));
    let http = Http::start(&project);
    node(&project, "sdk-session.mjs", &[&site.url("/"), &http.url(), TOKEN]).exits(0).says("Welcome, demo");
}

#[test]
fn the_conformance_scenarios_for_a_tool_server_pass() {
    let project = project("auto");
    let http = Http::start(&project);
    let run = node(&project, "conformance.mjs", &[&http.url(), TOKEN]).exits(0);
    assert_eq!(run.stdout.matches(", 0 failed").count(), 5, "{run}");
}

#[test]
fn a_page_outlasts_half_a_minute_of_silence() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (Site::new().page("/", LOGIN).serve(), project(engine));
    let http = Http::start(&project);
    http.call("browser_open", json!({ "url": site.url("/") })).has("s1");
    http.call("browser_act", json!({ "selector": "#user", "kind": "fill", "value": "still here" }));
    std::thread::sleep(Duration::from_secs(30));
    http.call("browser_snapshot", json!({ "sessionId": "s1" })).has(r#"="still here""#);
}

#[test]
fn no_tool_reaches_a_file_outside_the_workspace_and_the_upload_folder() {
    let Some(engine) = any_engine() else { return };
    let site = Site::new().page("/", "<input type=file onchange='fetch(`/got?${this.files[0].name}`)'>").serve();
    let project = project(engine)
        .file("../uploads/ok.txt", "ok")
        .file("../private/flow.yaml", "- private-words")
        .file("inside.txt", "x");
    let project = project
        .file("../private/script.js", "1")
        .file("../uploads/config.yaml", "webServer: { command: 'touch ran', url: 'http://127.0.0.1:1' }");
    let (uploads, private) =
        (project.path("../uploads").canonicalize().unwrap(), project.path("../private").canonicalize().unwrap());
    let project =
        project.file("../uploads/flow.yaml", "- assertTrue: 1").env("RUNNER_MCP_UPLOAD_DIR", uploads.display());
    for (target, link) in [
        (&private, project.path("link")),
        (&private, uploads.join("link")),
        (&private.join("flow.yaml"), project.path("sub/config.yaml")),
    ] {
        project.write("sub/flow.yaml", "- assertTrue: 1");
        std::os::unix::fs::symlink(target, link).unwrap();
    }
    let http = Http::start(&project);
    http.call("browser_open", json!({ "url": site.url("/") })).has("s1");
    let upload = |file: &str| ("browser_upload", json!({ "selector": "input", "files": [file] }));
    let step = |step: &str| ("try", json!({ "step": step }));
    for (tool, arguments) in [
        upload("../private/flow.yaml"),
        upload("link/flow.yaml"),
        upload("inside.txt"),
        ("browser_case", json!({ "steps": [{ "do": "upload", "selector": "input", "files": ["link/flow.yaml"] }] })),
        step("uploadFile: { css: input, files: inside.txt }"),
        step("runFlow: link/flow.yaml"),
        step("runFlow: ${'link/flow.yaml'}"),
        step("runScript: link/script.js"),
        ("run_flow", json!({ "path": "link/flow.yaml" })),
        ("run_flow", json!({ "path": "sub/flow.yaml" })),
        ("run_flow", json!({ "path": uploads.join("flow.yaml") })),
        ("run_flow", json!({ "yaml": "db: sqlite:link/new.db\ncommands:\n  - sql: { exec: 'create table t (a)' }" })),
        ("validate_flow", json!({ "path": "../private/flow.yaml" })),
        ("validate_flow", json!({ "yaml": "- runFlow: link/flow.yaml" })),
        ("browser_screenshot", json!({ "path": "link/shot.png" })),
        ("browser_storage_state", json!({ "path": "../private/state.json" })),
        ("browser_open", json!({ "storageState": "link/flow.yaml" })),
    ] {
        let said = http.call(tool, arguments.clone()).lacks("private-words");
        assert!(
            said.is_error && ["outside", "upload", "only some folders"].iter().any(|word| said.text.contains(word)),
            "{tool} {arguments}: {}",
            said.text
        );
    }
    assert_eq!(private.read_dir().unwrap().count(), 2);
    assert!(!uploads.join("ran").exists());

    let (tool, arguments) = upload("ok.txt");
    http.call(tool, arguments).has("done uploadFile");
    wait_until("the page tells of the file", || !site.requests_to("/got").is_empty());
    assert_eq!(site.requests_to("/got").into_iter().map(|request| request.query).collect::<Vec<_>>(), ["ok.txt"]);
}
