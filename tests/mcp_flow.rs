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

#[test]
fn run_flow_runs_every_row_from_the_same_start_and_stops_at_one_that_fails() {
    let Some(engine) = any_engine() else { return };
    let page =
        "<button onclick='localStorage.visits++; fetch(`/saved?${localStorage.visits}`)'>Count</button><p>Milk<p>Eggs";
    let site = Site::new().page("/", page).page("/saved", "").serve();
    let flow = "data: rows.csv\ncommands:\n  - tapOn: Count\n  - assertVisible: { text: '${item}', timeout: 300 }";
    let project = Project::new().file("a.flow.yaml", flow).file("rows.csv", "item\nMilk\nEggs");
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    mcp.eval("localStorage.visits = 5");
    mcp.ok("run_flow", json!({ "path": "a.flow.yaml" })).has("PASSED a (2/2 rows");
    assert_eq!(saved(&site), ["6", "6"]);
    project.write("rows.csv", "item\nMilk\nTea\nEggs");
    mcp.fails("run_flow", json!({ "path": "a.flow.yaml" })).has("FAILED a (row 2 of 3, 1/2 steps").has("Tea");
    mcp.step("assertVisible: Milk");
}

#[test]
fn a_miss_says_what_is_wrong_with_each_candidate() {
    let Some(engine) = support::engines_among(&["servo", "chromium"]).pop() else { return };
    let page = r#"<label for=find>Find</label> <input id=find value=Milk> <a href=#milk>Milk</a>
        <a href=#day><span title="Pick a day" style="padding: 8px"></span></a>
        <select id=size><option>Small<option>Large</select><p class=note>Saved twice</p>"#;
    let (site, project) = (Site::new().page("/", page).serve(), Project::new().file("config.yaml", "timeout: 100"));
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    for (selector, note) in [
        ("Milk", r#"#find via:exact (it holds "Milk")"#),
        ("Large", r#"an option of <select id="size">; choose it with selectOption"#),
        ("Pick a day", r#"link "Pick a day" via:exact (that is its name but not its text"#),
        ("{ css: .note, contains: Deleted }", r#""Saved twice" via:exact (its text differs)"#),
        ("{ id: size, text: Huge }", r#"(it holds "Small")"#),
        ("{ role: textbox, rightOf: Find }", r#"`rightOf` does not hold; its anchor is textbox "Find""#),
        ("{ role: textbox, below: Nowhere }", "nothing matches the anchor of `below`"),
    ] {
        mcp.fails("try", json!({ "step": format!("tapOn: {selector}") })).has(note);
    }
    mcp.step("tapOn: { name: Pick a day }").has("#day");
}

#[test]
fn a_receipt_tells_of_what_was_revealed_and_not_of_a_scripts_own_validation() {
    let page = r#"<input id=field><div id=days style="display: none">Monday</div><ul id=notes></ul>
        <button onclick="field.required = true; field.checkValidity(); field.required = false;
            days.style.display = 'block'; notes.innerHTML = '<li class=success>Added'">Go</button>"#;
    for engine in engines() {
        let (site, project) = (Site::new().page("/", page).serve(), Project::new());
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.step("tapOn: Go").has(r#"text "Monday""#).has(r#"toast "Added""#).lacks("error");
    }
}

#[test]
fn markdown_keeps_the_rows_of_a_table_with_no_header() {
    let Some(engine) = any_engine() else { return };
    let page = "<img alt=Logo><table><tr><td>A-1<td>Milk<tr><td>A-2<td>Eggs</table>";
    let (site, project) = (Site::new().page("/", page).serve(), Project::new());
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    mcp.ok("browser_read", json!({ "mode": "markdown" })).has("| A-1 | Milk |\n| A-2 | Eggs |").has("Logo").lacks("![");
}

#[test]
fn an_option_of_a_list_box_is_suggested_and_is_not_tapped_through_a_cover() {
    let page = r#"<select size=3 id=list><option>Poetry<option>Crime</select><div id=veil hidden style="position: fixed; inset: 0"></div>"#;
    for engine in engines() {
        let (site, project) = (Site::new().page("/", page).serve(), Project::new().file("config.yaml", "timeout: 300"));
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.ok("suggest", json!({ "selector": "tapOn: Poetri" })).has(r#"option "Poetry""#);
        mcp.step("tapOn: Crime").has(r#"="Crime""#);
        mcp.eval("veil.hidden = false");
        mcp.fails("try", json!({ "step": "tapOn: Poetry" })).has("covered");
    }
}
