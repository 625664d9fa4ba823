//! The config's settings and the new steps, through MCP and the step commands.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use super::getting_in::Tls;
use super::sign_on::guest_book;
use super::*;

/// The text of each call's answer.
fn answers(project: &Project, engine: &str, calls: &[(&str, Value)]) -> Vec<String> {
    let mut child =
        project.command(&["mcp", "--browser", engine]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "id": rand::random::<u32>(), "method": method, "params": params })
        )
        .unwrap();
        if method == "initialize" {
            writeln!(input, "{}", json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).unwrap();
        }
        serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["result"]["content"][0]["text"]
            .to_string()
    };
    ask(
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } }),
    );
    let answers = calls
        .iter()
        .map(|(name, arguments)| ask("tools/call", json!({ "name": name, "arguments": arguments })))
        .collect();
    drop(input);
    child.wait().unwrap();
    answers
}

#[test]
fn an_agent_gets_the_configs_hosts_and_login_and_can_route_an_open_https_page() {
    let (book, cdn) = (guest_book(), Site::new().stall("/lib.js").serve());
    let page = format!(
        "<script src='{}/lib.js'></script><button onclick=\"fetch('/api').then((r) => r.text()).then((text) => out.textContent = text)\">Load</button><p id=out></p>",
        cdn.url("")
    );
    let server = Site::new().page("/", &page).file("/api", "text/plain", "real").serve();
    let tls = Tls::before(&server, false);
    let project = tls
        .project()
        .file("config.yaml", format!("setup: in.helper.yaml\nallowedHosts: [localhost, '{}']", book.address))
        .file("in.helper.yaml", flow(&book.url("/in/ada"), &[]))
        .file("a.yaml", flow(&book.url(""), &["assertVisible: who=ada"]));
    for engine in full_engines() {
        let logins = book.requests_to("/in/ada").len();
        let calls = [
            ("browser_open", json!({ "url": tls.url }), format!("blocked {}", cdn.address)),
            ("try", json!({ "step": "tapOn: Load", "expect": "assertVisible: real" }), "expect: ok".into()),
            ("try", json!({ "step": "route: { url: /api, body: stub }" }), "done route".into()),
            ("try", json!({ "step": "tapOn: Load", "expect": "assertVisible: stub" }), "expect: ok".into()),
            ("try", json!({ "step": "assertRequest: { url: /api, times: 2 }" }), "done assertRequest".into()),
            ("run_flow", json!({ "path": "a.yaml" }), "PASSED".into()),
            ("run_flow", json!({ "path": "a.yaml", "fresh": true }), "PASSED".into()),
        ];
        let answers = answers(&project, engine, &calls.clone().map(|(name, arguments, _)| (name, arguments)));
        calls
            .iter()
            .zip(&answers)
            .for_each(|((.., words), answer)| assert!(answer.contains(words), "{engine}: {words} in {answer}"));
        assert_eq!(book.requests_to("/in/ada").len(), logins + 1);
    }
    assert!(cdn.requests().is_empty());
}

#[test]
fn the_step_commands_keep_to_allowed_hosts() {
    let (Some(engine), server) = (any_engine(), guest_book()) else { return };
    let project = Project::new().env("RUNNER_ENGINE", engine).file("config.yaml", "allowedHosts: app.corp");
    let opened = project.run(&["navigate", &server.url("/")]);
    project.run(&["close"]);
    opened.exits(1).says("allowedHosts");
    assert!(server.requests().is_empty());
}
