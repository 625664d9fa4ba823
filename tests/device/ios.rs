//! iOS, through WebDriverAgent.

use serde_json::json;

use crate::android::NOTES;
use crate::clients::Mcp;
use crate::phones::{Fault, PACKAGE, Wda};
use crate::run_steps;
use crate::support::{Project, Site};

#[test]
fn the_android_flow_passes_on_ios_and_fails_when_the_app_is_broken() {
    let flow = NOTES.replace("launchApp:\n    clearState: true", "launchApp").replace(".*:id/pass.*", "pass.*");
    let project = Project::new().file("notes.yaml", flow);
    let wda = Wda::start();
    let run = project.test(&["notes.yaml", "-p", "ios", "--device", &wda.server.url("")]).exits(0);
    assert_eq!(run.report["platform"], "ios");
    let phone = wda.phone.lock().unwrap();
    assert_eq!((&phone.app.notes[..2], phone.session.1), (&["Bread & butter".to_owned(), "Eggs".into()][..], false));

    let wda = Wda::start();
    wda.phone.lock().unwrap().app.fault = Some(Fault::DeleteDoesNothing);
    let project = project.env("RUNNER_WDA_URL", wda.server.url(""));
    project.test(&["notes.yaml", "--driver", "ios", "--timeout", "300"]).fails_at(20);
}

#[test]
fn ios_types_any_text_and_refuses_by_name_what_it_cannot_do() {
    let (wda, project) = (Wda::start(), Project::new());
    let flags = ["--device", &wda.server.url("")];
    let steps = [
        "launchApp: {arguments: {tips: false}}",
        "assertNotVisible: Notebook",
        "tapOn: Email",
        "inputText: wrong",
        "eraseText",
        "inputText: Ёжик straße 東京 🙂!",
        "eraseText: 1",
        "check: Remember me",
        "setDarkMode: enabled",
        "assertDarkMode",
        "takeScreenshot: {path: logo, cropOn: Logo}",
        "runFlow: {when: {platform: iOS}, commands: [tapOn: Help]}",
    ];
    let run = run_steps(&project, &steps, &flags).fails_at(steps.len()).says("the keyboard covers it");
    let logo = project.path(run.flows()[0]["steps"][10]["files"][0].as_str().unwrap());
    assert_eq!(image::image_dimensions(logo).unwrap(), (300, 300));
    {
        let phone = wda.phone.lock().unwrap();
        assert_eq!((&*phone.app.email, phone.app.remembers), ("Ёжик straße 東京 🙂", true));
        assert_eq!(phone.arguments, json!(["-tips", "false"]));
    }
    let refusals = [
        ("back", "iOS has no Back key"),
        ("clearState", "`clearState` cannot be done on iOS"),
        ("launchApp: {clearState: true}", "`clearState` cannot be done on iOS"),
        ("clearKeychain", "`clearKeychain` cannot be done on iOS"),
        ("startRecording: film", "`startRecording` cannot be done on iOS"),
        ("launchApp: com.other-co.app", "The application is not installed"),
    ];
    for (step, why) in refusals {
        run_steps(&project, &[step], &flags).fails_at(1).says(why);
    }
}

#[test]
fn an_agent_that_is_not_there_stops_the_run() {
    let other = Site::new().file("/status", "application/json", "{}").serve();
    let run = |address: &str| run_steps(&Project::new(), &["launchApp"], &["-p", "ios", "--device", address]).exits(2);
    run(&other.url("")).says("something else answers there");
    run("00008110-001A").says("no address such as http://127.0.0.1:8100");
}

#[test]
fn the_tools_work_on_ios_and_outlast_a_restart_of_its_agent() {
    let wda = Wda::start();
    let project = Project::new().env("RUNNER_WDA_URL", wda.server.url(""));
    let mut client = Mcp::start(&project, &[]);
    client.ok("list_devices", json!({})).has("ios \"iphone 18.2\" ready");
    client.ok("device_app", json!({ "package": PACKAGE }));
    let button = client.snapshot().lacks("text \"Подключиться\"").ref_of("button \"Подключиться\" #connect");
    wda.phone.lock().unwrap().session.1 = false;
    client.ok("device_wait_for", json!({ "text": "Готово", "gone": true }));
    client.ok("device_tap", json!({ "ref": button })).has("text \"Готово\"");
    client.snapshot().has("Note 9 | e").lacks("Note 12");
}
