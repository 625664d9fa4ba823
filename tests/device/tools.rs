//! The MCP tools and the step commands, on a device.

use serde_json::{Value, json};

use crate::clients::{Mcp, Said};
use crate::models::{Api, Model, calls};
use crate::phones::{Adb, Fault, PACKAGE};
use crate::support::{Project, Site, any_engine};

fn device_tools(client: &mut Mcp) -> usize {
    let listed = client.request("tools/list", json!({}));
    let names = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    names.filter(|name| name.starts_with("device_")).count()
}

/// Launch, wait, read, tap by ref and assert. Gives what the assertion said.
fn connect_scenario(adb: &Adb, limit: Value) -> Said {
    let (project, id) = (adb.project(), "emulator-5554");
    let mut client = Mcp::start(&project, &[]);
    client.ok("device_app", json!({ "deviceId": id, "action": "launch", "package": PACKAGE }));
    client.ok("device_wait_for", json!({ "deviceId": id, "text": "Вход" }));
    let source = client.ok("device_source", json!({ "deviceId": id }));
    let button = source.ref_of("Button \"Подключиться\" @541,750");
    source.has(&format!("ref={button} Button"));
    client.ok("device_tap", json!({ "deviceId": id, "ref": button })).has("- tapOn: { id: connect }");
    client.call("device_assert", json!({ "deviceId": id, "kind": "text_contains", "expected": "Готово", "ms": limit }))
}

#[test]
fn the_mobile_scenario_passes_and_fails_when_the_app_is_broken() {
    let adb = Adb::one();
    assert!(!connect_scenario(&adb, Value::Null).has("passed").is_error);
    let adb = Adb::one();
    adb.phone(|phone| phone.app.fault = Some(Fault::ConnectDoesNothing));
    assert!(connect_scenario(&adb, json!(300)).has("expected the text \"Готово\", but found \"Вход").is_error);
}

#[test]
fn the_device_tools_are_listed_only_while_a_device_is_ready() {
    let bare = Project::new().env("PATH", "/nonexistent").env("RUNNER_ADB_PATH", "");
    let mut client = Mcp::start(&bare, &[]);
    assert_eq!(device_tools(&mut client), 0);
    client.ok("list_devices", json!({})).has("Android needs adb on PATH");

    let adb = Adb::with(&[("R5CT20", "unauthorized")]);
    let project = adb.project();
    let mut client = Mcp::start(&project, &[]);
    assert_eq!(device_tools(&mut client), 0);
    client.ok("list_devices", json!({})).has("R5CT20 android unauthorized");
    client.fails("device_source", json!({})).has("allow USB debugging");
    adb.phone(|phone| phone.state = "device");
    assert_eq!(client.next().unwrap()["method"], "notifications/tools/list_changed");
    assert_eq!(device_tools(&mut client), 9);
    client.ok("runner_info", json!({})).has("R5CT20 android \"Pixel 8\" ready");
    client.fails("device_source", json!({ "deviceId": "http://127.0.0.1:1" })).has("is not attached");
    adb.phone(|phone| phone.state = "");
    assert_eq!(device_tools(&mut client), 0);
}

#[test]
fn the_flow_tools_take_an_attached_device_and_tell_what_each_step_changed() {
    let adb = Adb::one();
    let project = adb.project();
    let mut client = Mcp::start(&project, &[]);
    client.snapshot().has("page \"emulator-5554\" com.android.launcher3 settled");
    client.step("launchApp: com.example.app").has("went com.example.app");
    let login =
        client.snapshot().has("checkbox \"Remember me\" #remember unchecked").has("\"Register\" #register disabled");
    let (email, password) = (login.ref_of("textbox \"Email\" #email"), login.ref_of("textbox \"Password\""));
    client
        .ok("act", json!({ "ref": email, "kind": "fill", "value": "ada" }))
        .has(&format!("value e{email} =\"ada\""))
        .has("keyboard opened");
    client.ok("device_type", json!({ "text": "bob", "clear": true })).has("=\"bob\"");
    client.fails("device_type", json!({ "text": "Ёжик", "clear": true })).has("only ASCII");
    client.ok("device_assert", json!({ "kind": "value", "id": "email", "expected": "bob" }));
    client
        .ok("device_type", json!({ "ref": password, "text": "hunter-22" }))
        .has("password filled")
        .has("${PASSWORD}")
        .lacks("hunter");
    client
        .fails("try", json!({ "step": "tapOn: remember" }))
        .has("none \"remember\"")
        .has("checkbox \"Remember me\" #remember via:sub");
    client.ok("device_key", json!({ "key": "Enter" })).has("text \"Hello, bob\"");

    let notes = client.snapshot().has("button \"Add\"").has("list: 9 rows").has("Milk | e");
    let eggs = notes
        .text
        .lines()
        .find(|line| line.contains("Eggs"))
        .unwrap()
        .rsplit("| ")
        .next()
        .unwrap()
        .replace(" Delete", "");
    client.fails("try", json!({ "step": "tapOn: Delete" })).has("ambiguous \"Delete\": 9").has("in:row \"Eggs\"");
    client.ok("resolve", json!({ "selector": "{text: Delete, rightOf: Milk}" })).has("one ");
    client.step("tapOn: New note");
    client.step("inputText: Bread");
    client.step("tapOn: Add");
    client.ok("diff", json!({})).has("Bread");
    // Its row has moved down by one.
    client.ok("act", json!({ "ref": eggs })).has("dialog opened").has("- tapOn: { id: delete, rightOf: Eggs }");
    client
        .ok("try", json!({ "step": "tapOn: OK", "expect": "assertNotVisible: Eggs" }))
        .has("dialog closed")
        .has("expect: ok");
    client.fails("device_tap", json!({ "ref": eggs })).has("is stale");
    client.ok("device_key", json!({ "key": "Back" })).has("keyboard closed");
    client.ok("device_swipe", json!({ "direction": "up" })).has("text \"Note 10\"");
    client.ok("device_wait_for", json!({ "text": "Milk", "gone": true }));
    assert_eq!(client.ok("device_screenshot", json!({})).content["mimeType"], "image/png");
    client
        .ok("run_flow", json!({ "yaml": "appId: com.example.app\ncommands: [launchApp, assertVisible: Bread]" }))
        .has("on emulator-5554");
}

#[test]
fn the_browser_stays_in_reach_beside_a_device() {
    let Some(engine) = any_engine() else { return };
    let (adb, site) = (Adb::one(), Site::new().page("/", "<h1>On the web</h1>").serve());
    let project = adb.project();
    let mut client = Mcp::start(&project, &["--engine", engine]);
    client.snapshot().has("12:00");
    client.ok("browser_open", json!({ "url": site.url("/") }));
    client.snapshot().has("On the web");
    client.ok("device_source", json!({})).has("12:00");
    client.ok("browser_snapshot", json!({})).has("On the web");

    let mut client = Mcp::start(&project, &["--engine", engine, "--driver", "web"]);
    client.ok("device_source", json!({}));
    client.step(&format!("openLink: {}", site.url("/")));
    assert_eq!((site.requests_to("/").len(), adb.ran("am start").len()), (2, 0));
}

#[test]
fn of_several_devices_a_call_names_one() {
    let adb = Adb::with(&[("A", "device"), ("B", "device")]);
    let project = adb.project();
    let mut client = Mcp::start(&project, &[]);
    client.fails("snapshot", json!({})).has("several devices are attached");
    client.ok("device_app", json!({ "deviceId": "B", "package": PACKAGE }));
    client.snapshot().has("page \"B\" com.example.app");
    assert!(adb.ran("").is_empty());
}

#[test]
fn the_step_commands_work_on_a_device_and_save_a_flow_that_passes() {
    let adb = Adb::one();
    let project = adb.project();
    project.run(&["try", "launchApp: com.example.app", "--driver", "android"]).exits(0);
    let snapshot = project.run(&["snapshot"]).exits(0).stdout;
    let email = snapshot.lines().find(|line| line.contains("#email")).unwrap().split(' ').next().unwrap();
    project.run(&["click", "button"]).exits(1).says("`css` needs a browser");
    project.run(&["fill", email, "ada"]).exits(0);
    project.run(&["click", "text=Подключ"]).exits(0);
    project.run(&["text"]).exits(0).says("Hello, ada");
    project.run(&["snapshot", "--driver", "web"]).exits(2).says("this session runs on emulator-5554");
    project.run(&["save", "saved.yaml"]).exits(0);
    project.run(&["close"]).exits(0);
    adb.phone(|phone| phone.app.clear());
    project.test(&["saved.yaml"]).exits(0);
    assert_eq!(adb.phone(|phone| phone.app.user.clone()).unwrap(), "ada");
}

#[test]
fn the_agent_works_an_app_and_types_into_no_other() {
    let step = |step: &str| calls("try", json!({ "step": step }));
    let steps = [
        "tapOn: Email",
        "inputText: ada",
        "tapOn: Подключиться",
        "pressKey: Home",
        "inputText: elsewhere",
        "assertVisible: '12:00'",
    ];
    let finish = calls("finish", json!({ "verdict": "pass", "reason": "it greets" }));
    let (adb, model) = (Adb::one(), Model::scripted(steps.map(step).into_iter().chain([finish])));
    let run = model.serving(adb.project(), Api::OpenAi).run(&["agent", "Sign in", "--app", PACKAGE]);
    run.exits(0).says("com.android.launcher3 is not part of the app under test");
    assert!(model.texts().concat().contains("Hello, ada"));
}

#[test]
fn filling_what_takes_no_focus_leaves_the_focused_field_alone() {
    let adb = Adb::one();
    let project = adb.project().file("config.yaml", "timeout: 300");
    let mut client = Mcp::start(&project, &[]);
    client.step("launchApp: com.example.app");
    client.ok("device_type", json!({ "id": "password", "text": "hunter-22", "clear": true }));
    client.ok("device_type", json!({ "id": "email", "text": "ada", "clear": true }));
    client.fails("device_type", json!({ "id": "logo", "text": "bob", "clear": true })).has("does not take the focus");
    assert_eq!(adb.phone(|phone| phone.app.email.clone()), "ada");
}
