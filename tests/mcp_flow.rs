//! The flow tools: `try` and its receipts, `act`, `resolve`, `diff`, `run_flow` and `validate_flow`.

mod clients;
mod support;

use clients::Mcp;
use serde_json::json;
use support::{Project, Server, Site, any_engine, engines};

const SHOP: &str = r#"<title>Shop</title><header><button onclick="form.hidden = false; title_.focus()">Create order</button></header>
<div role=dialog aria-label="New order" id=form hidden><input id=title_ aria-label=Title><p class=error id=problem></p>
<button onclick="title_.value ? fetch('/api/orders', { method: 'POST' }).then(() => { document.getElementById('form').hidden = true; toast.textContent = 'Order saved' }) : problem.textContent = 'Title is empty'">Submit</button></div>
<p role=status id=toast></p><table><tr><td>Milk<td><button onclick="fetch('/saved?milk')">Save</button><tr><td>Eggs<td><button onclick="fetch('/saved?eggs')">Save</button>
<tr><td>Tea<td><button onclick="fetch('/saved?tea')">Save</button></table>"#;

fn shop() -> Server {
    Site::new()
        .page("/", &SHOP.replacen("form.hidden", "document.getElementById('form').hidden", 1))
        .page("/api/orders", "")
        .page("/saved", "")
        .serve()
}

fn saved(site: &Server) -> Vec<String> {
    site.requests_to("/saved").into_iter().map(|request| request.query).collect()
}

#[test]
fn receipts_tell_what_each_step_changed_and_the_steps_make_a_flow() {
    for engine in engines() {
        let (site, project) = (shop(), Project::new());
        let mut mcp = Mcp::start(&project, &["--engine", engine]);
        let open = format!("openLink: {}", site.url("/"));
        let steps = [
            (&*open, vec!["done openLink", "went http"]),
            (
                "tapOn: Create order",
                vec![
                    r#" button "Create order" in:header"#,
                    "dialog opened e",
                    r#"textbox "Title" #title_ in:dialog "New order""#,
                    "\nfocus e",
                ],
            ),
            ("tapOn: Submit", vec![r#"error "Title is empty""#]),
            ("tapOn: Title", vec!["\nfocus e"]),
            ("inputText: Bread", vec!["\nvalue e", r#"="Bread""#]),
            ("tapOn: Submit", vec!["dialog closed", r#"toast "Order saved""#, "net: POST /api/orders 200"]),
        ];
        for (step, parts) in &steps {
            parts.iter().fold(mcp.step(step), |said, part| said.has(part));
        }
        project.write("a.yaml", steps.map(|(step, _)| format!("- {step}\n")).concat());
        project.test(&["--engine", engine, "a.yaml"]).exits(0);
        assert_eq!(site.requests_to("/api/orders").len(), 2);
    }
}

#[test]
fn a_step_acts_only_on_exactly_one_match() {
    for engine in engines() {
        let (site, project) = (shop(), Project::new().file("config.yaml", "timeout: 300"));
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        for (typed, via) in [("Create Order!", "norm"), ("Create", "sub"), ("Craete order", "score")] {
            let said = mcp.fails("try", json!({ "step": format!("tapOn: {typed}") }));
            said.has(&format!("none \"{typed}\"")).has(&format!(r#"button "Create order" in:header via:{via}"#));
        }
        let twins = mcp
            .fails("try", json!({ "step": "tapOn: Save" }))
            .has(r#"ambiguous "Save": 3"#)
            .has(r#"in:row "Tea" via:exact"#);
        mcp.ok("resolve", json!({ "selector": "Save" })).has(": 3").has(r#"in:row "Milk""#);
        mcp.ok("resolve", json!({ "selector": "tapOn: { text: Save, index: 0, of: 3 }" })).has("one ").lacks("Eggs");
        mcp.ok("resolve", json!({ "selector": { "role": "slider" } })).has("none ");
        assert!(saved(&site).is_empty());
        assert!(!project.path("airstep-output").exists());

        let eggs = twins.ref_of(r#"button "Save" in:row "Eggs""#);
        let by_ref =
            mcp.ok("try", json!({ "ref": format!("e{eggs}"), "step": "tapOn: '-'" })).has("net: GET /saved?eggs");
        let acted = mcp.ok("act", json!({ "ref": twins.ref_of(r#"button "Save" in:row "Tea""#) }));
        let lines = [by_ref, acted].map(|said| said.text.split_once("flow:\n").unwrap().1.to_owned()).join("\n");
        mcp.ok("run_flow", json!({ "yaml": lines + "\n- assertNotVisible: Never" })).has("PASSED");
        assert_eq!(saved(&site), ["eggs", "tea", "eggs", "tea"]);
    }
}

#[test]
fn a_failed_expectation_does_not_fail_the_call() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (shop(), Project::new());
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    mcp.fails("try", json!({ "step": "tapOn: Create order", "expect": "tapOn: Save" })).has("assertion");
    mcp.fails("try", json!({ "step": "tapon: Create order" })).has("tapOn");
    mcp.snapshot().lacks("dialog");
    mcp.ok("try", json!({ "step": "tapOn: Create order", "expect": "assertVisible: Submit" })).has("expect: ok");
    mcp.ok("diff", json!({})).has("\n+ e").has(r#"button "Submit""#).lacks("Milk");
    mcp.ok("diff", json!({})).has("no change");
    mcp.ok("try", json!({ "step": "tapOn: Submit", "expect": "assertVisible: { text: Done, timeout: 100 }" }))
        .has("expect: failed — none");
}

#[test]
fn steps_that_need_no_screen_start_no_browser() {
    let site = Site::new().file("/api", "application/json", r#"{"id":7}"#).serve();
    let project = Project::new().env("RUNNER_SERVO_PATH", "/absent");
    let mut mcp = Mcp::start(&project, &[]);
    mcp.step(&format!("request: {{ url: '{}', extract: {{ id: $.id }} }}", site.url("/api"))).has("done request");
    mcp.step("assertTrue: id == 7");
    mcp.fails("try", json!({ "step": "assertTrue: { equals: ['${id}', 8] }" })).has("expected");
    mcp.fails("snapshot", json!({})).has("RUNNER_SERVO_PATH");
}

#[test]
fn run_flow_uses_the_projects_app_and_default_environment() {
    let Some(engine) = any_engine() else { return };
    let config = "webServer: { dir: app }\ntimeout: 300\ndefaultEnvironment: dev\nenvironments:\n  dev: { WHO: Dev }\n  ci: { WHO: CI }";
    let project = Project::new()
        .file("config.yaml", config)
        .file("app/index.html", "<p>Dev</p>")
        .file("a.flow.yaml", "appId: ${BASE}\ncommands:\n  - launchApp\n  - assertVisible: ${WHO}")
        .file("bad.flow.yaml", "commands:\n  - tapOnn: x");
    let mut mcp = Mcp::start(&project, &["--engine", engine]);
    mcp.ok("run_flow", json!({ "path": "a.flow.yaml" })).has("PASSED a (2/2 steps");
    mcp.step("assertVisible: ${WHO}");
    mcp.fails("run_flow", json!({ "path": "a.flow.yaml", "envSet": "ci" })).has("FAILED").has("a.flow.yaml:4");
    mcp.fails("run_flow", json!({ "path": "a.flow.yaml", "env": { "WHO": 5 }, "fresh": true })).has("in s2");
    mcp.step("assertVisible: ${WHO}");
    mcp.ok("validate_flow", json!({ "path": "a.flow.yaml" })).has("valid");
    mcp.fails("validate_flow", json!({ "path": "bad.flow.yaml" })).has("bad.flow.yaml:2").has("tapOn");
    mcp.fails("run_flow", json!({ "path": "absent.yaml" })).has("absent.yaml");
}

#[test]
fn another_programs_config_does_not_stop_the_server() {
    let project = Project::new().file("config.yaml", "timeout: [long]");
    let mut mcp = Mcp::start(&project, &[]);
    mcp.ok("runner_info", json!({})).has("config: not used");
}
