//! The Android column of the flow language.

use serde_json::json;

use crate::models::{self, Api, Model};
use crate::phones::{Adb, Fault};
use crate::run_steps;

pub const NOTES: &str = include_str!("notes.yaml");

#[test]
fn a_flow_in_maestros_form_passes_and_names_its_device() {
    let adb = Adb::one();
    let run = adb.project().file("notes.yaml", NOTES).test(&["notes.yaml"]).exits(0).never_says("correct horse");
    assert_eq!(
        (&run.report["platform"], &run.flows()[0]["device"]["id"]),
        (&json!("android"), &json!("emulator-5554"))
    );
    adb.phone(|phone| {
        assert_eq!(phone.app.user.as_deref(), Some("ada@example.test"));
        assert_eq!(phone.app.notes[..2], ["Bread & butter", "Eggs"]);
        assert!(!phone.app.touched.contains(&"keyboard".into()));
    });
}

#[test]
fn that_flow_fails_at_the_step_which_a_broken_app_gets_wrong() {
    let faults = [
        (Fault::BoxIsStuck, 9),
        (Fault::ConnectDoesNothing, 11),
        (Fault::ForgetsNotes, 16),
        (Fault::DeleteDoesNothing, 20),
    ];
    for (fault, step) in faults {
        let adb = Adb::one();
        adb.phone(|phone| phone.app.fault = Some(fault));
        let project = adb.project().file("notes.yaml", NOTES);
        let run = project.test(&["notes.yaml", "--timeout", "300"]).fails_at(step);
        let problem = &run.flows()[0]["steps"][step - 1]["problem"];
        assert!(problem["snapshot"].as_str().unwrap().contains("com.example.app"), "{problem}");
        assert!(project.path(problem["screenshot"].as_str().unwrap()).is_file());
    }
}

#[test]
fn selectors_mean_on_a_device_what_they_mean_on_a_page() {
    let steps = [
        "launchApp",
        "assertVisible: {role: button, name: Register, enabled: false}",
        "assertVisible: {testId: logo, traits: square, width: 300}",
        "assertVisible: {id: 'com.example.app:id/email', above: Password, value: ''}",
        "assertNotVisible: вход",
        "assertNotVisible: {text: Help, above: Вход}",
        "check: Remember me",
        "check: Remember me",
        "tapOn: {role: button, below: Remember me}",
        "assertVisible: {role: button, name: Add}",
        "assertVisible: {id: row, contains: Egg, index: 0, of: 1}",
        "assertNotVisible: {text: Delete, index: 0, of: 2}",
        "assertNotVisible: Note 25",
        "tapOn: {text: Delete, rightOf: Eggs}",
        "assertVisible: '\"Eggs\" <cannot> be brought back'",
        "back",
        "tapOn: {text: Delete, index: 2}",
        "assertVisible: {contains: Note 3}",
        "tapOn: CANCEL",
        "runFlow: {when: {platform: Android}, commands: [assertTrue: \"maestro.platform == 'android'\"]}",
        "runFlow: {when: {platform: Web}, commands: [assertTrue: 'false']}",
        "tapOn: Delete",
    ];
    let adb = Adb::one();
    run_steps(&adb.project(), &steps, &[]).fails_at(steps.len()).says("is ambiguous").says(r#"in:row "Milk""#);
    assert_eq!(adb.phone(|phone| phone.app.touched.join(" ")), "remember connect delete delete button2");
}

#[test]
fn an_older_android_without_hints_or_a_terminal_works_too() {
    let adb = Adb::one();
    adb.phone(|phone| (phone.is_old, phone.has_no_terminal, phone.animation) = (true, true, 1));
    let steps = [
        "launchApp",
        "tapOn: Email",
        "inputText: ada",
        "tapOn: Password",
        "inputText: secret-1",
        "pressKey: Enter",
        "assertVisible: Hello, ada",
    ];
    run_steps(&adb.project(), &steps, &[]).exits(0);
    assert!(adb.phone(|phone| phone.files.is_empty()), "the screen's text was left on the device");
}

#[test]
fn a_tap_that_would_not_reach_its_element_fails_and_touches_nothing() {
    let cases: [(&[&str], _); 5] = [
        (&["tapOn: Register"], "it is disabled"),
        (&["tapOn: Email", "tapOn: Help"], "the keyboard covers it"),
        (&["tapOn: {point: '1080,5'}"], "outside the screen of 1080x2400"),
        (&["inputText: lost"], "nothing has the focus"),
        (&["check: Help"], "is not a checkbox"),
    ];
    let adb = Adb::one();
    for (steps, why) in cases {
        run_steps(&adb.project(), &[&["launchApp"], steps].concat(), &[]).fails_at(steps.len() + 1).says(why);
    }
    adb.phone(|phone| phone.app.is_veiled = true);
    run_steps(&adb.project(), &["launchApp", "tapOn: Help"], &[]).fails_at(2).says("it is covered by clickable #veil");
    assert_eq!(adb.phone(|phone| phone.app.touched.clone()), ["email"]);
    adb.phone(|phone| (phone.app.is_veiled, phone.app.fault) = (false, Some(Fault::BoxIsStuck)));
    run_steps(&adb.project(), &["launchApp", "check: Remember me"], &[]).fails_at(2).says("is still unchecked");
}

#[test]
fn gestures_land_where_the_flow_says_and_keep_off_the_keyboard() {
    let adb = Adb::one();
    let steps = [
        "launchApp",
        "doubleTapOn: Help",
        "longPressOn: {id: logo, point: '10%,50%'}",
        "tapOn: {point: '50%,31%'}",
        "swipe: {start: '50%,80%', end: '50%,60%', duration: 250}",
        "assertNotVisible: Milk",
        "swipe: {direction: down, from: Note 5}",
        "assertVisible: Milk",
        "tapOn: New note",
        "scroll",
        "assertNotVisible: Milk",
        "hideKeyboard",
        "hideKeyboard",
        "scrollUntilVisible: {element: Note 20, centerElement: true}",
        "assertVisible: Note 22",
        "scrollUntilVisible: {element: Note 31, timeout: 300}",
    ];
    run_steps(&adb.project(), &steps, &[]).fails_at(steps.len()).says("nothing visible matches");
    assert_eq!(adb.phone(|phone| phone.app.touched.join(" ")), "help help connect draft");
    assert_eq!(
        adb.ran("input swipe")[..2],
        ["input swipe 420 1200 420 1200 3000", "input swipe 540 1920 540 1440 250"]
    );
    assert_eq!(adb.ran("input keyevent"), ["input keyevent 4"], "Back with no keyboard open would leave the app");
}

#[test]
fn launching_passes_typed_extras_and_sets_permissions() {
    let adb = Adb::one();
    let granted = || adb.phone(|phone| Vec::from_iter(phone.granted.clone()).join(" "));
    let launch = "launchApp: {arguments: {tips: false, count: 3, big: 5000000000, ratio: 0.5, code: '007', name: \"O'Neil; x\"}}";
    run_steps(&adb.project(), &[launch], &[]).exits(0);
    assert!(adb.ran("am start")[0].ends_with(
        "--ez tips false --ei count 3 --el big 5000000000 --ed ratio 0.5 --es code 007 --es name O'Neil; x"
    ));
    assert_eq!(granted(), "ACCESS_FINE_LOCATION CAMERA POST_NOTIFICATIONS");
    run_steps(&adb.project(), &["launchApp: {permissions: {camera: allow, all: deny, bluetooth: allow}}"], &[])
        .exits(0);
    assert_eq!(granted(), "CAMERA");
    let steps = [
        "setPermissions: {permissions: {android.permission.CAMERA: unset, location: allow}}",
        "setPermissions: {permissions: {microphone: allow}}",
    ];
    run_steps(&adb.project(), &steps, &[]).fails_at(2).says("asks for no runtime permission `microphone`");
    assert_eq!(granted(), "ACCESS_FINE_LOCATION");
}

#[test]
fn apps_and_links_that_the_device_lacks_fail_their_step() {
    let adb = Adb::one();
    for step in ["launchApp: com.example", "stopApp: com.example", "clearState: com.example", "killApp: com.example"] {
        run_steps(&adb.project(), &[step], &[]).fails_at(1).says("com.example is not installed");
    }
    let steps = [
        "openLink: 'notes://new?title=a b&tag=$x'",
        "assertVisible: Вход",
        "openLink: {link: notes.test/a, browser: true}",
        "assertNotVisible: Вход",
        "killApp",
        "openLink: {link: notes.test/b, autoVerify: true}",
        "openLink: 'other://x'",
    ];
    run_steps(&adb.project(), &steps, &[]).fails_at(7).says("unable to resolve Intent");
    let links: Vec<_> = adb.ran("am start").iter().map(|line| line.split_once("-d ").unwrap().1.to_owned()).collect();
    assert_eq!(
        links[..3],
        [
            "notes://new?title=a b&tag=$x",
            "https://notes.test/a -p com.android.chrome",
            "https://notes.test/b -p com.example.app"
        ]
    );
    run_steps(&adb.project(), &["launchApp", "killApp"], &[]).fails_at(2).says("kills only an app in the background");
}

#[test]
fn the_devices_own_settings_media_and_recorder_are_used() {
    let adb = Adb::with(&[("R5CT20", "device")]);
    adb.phone(|phone| phone.settings.insert("window_animation_scale".into(), "0.5".into()));
    let project =
        adb.project().file("a photo.png", "").file("config.yaml", "platform: {android: {disableAnimations: true}}");
    let steps = [
        "launchApp",
        "startRecording: film",
        "assertLightMode",
        "toggleDarkMode",
        "assertDarkMode",
        "toggleAirplaneMode",
        "travel: {points: ['48.85,2.35', '48.86,2.36'], speed: 100000}",
        "addMedia: [a photo.png]",
        "takeScreenshot: {path: logo, cropOn: {id: logo}}",
        "setOrientation: landscape_left",
        "tapOn: {point: '50%,50%'}",
        "pressKey: Volume Up",
        "clearKeychain",
        "assertLightMode",
    ];
    let run =
        run_steps(&project, &steps, &["--config", "config.yaml"]).fails_at(steps.len()).says("but found dark mode");
    let steps = run.flows()[0]["steps"].as_array().unwrap();
    assert_eq!(steps[12]["status"], "warned");
    let file = |step: usize| project.path(steps[step]["files"][0].as_str().unwrap());
    assert_eq!(image::image_dimensions(file(8)).unwrap(), (300, 300));
    assert!(file(13).ends_with("film.mp4") && std::fs::read(file(13)).unwrap().ends_with(b"ftypmp42"));
    assert_eq!(
        (adb.ran("input tap"), adb.ran("input keyevent")),
        (vec!["input tap 1200 540".into()], vec!["input keyevent 24".into()])
    );
    assert_eq!(adb.ran("settings put global").len(), 4, "three scales are set, and one is set back");
    adb.phone(|phone| {
        assert_eq!(Vec::from_iter(phone.files.keys()), ["/sdcard/Pictures/a photo.png"]);
        let settings = ["airplane", "location", "window_animation_scale", "provider gps", "mocking"]
            .map(|name| &*phone.settings[name]);
        assert_eq!(settings, ["enabled", "48.86,2.36", "0.5", "remove-test-provider", "default"]);
        assert!(!phone.settings.contains_key("animator_duration_scale"));
    });
}

#[test]
fn what_needs_a_browser_is_refused_by_name() {
    let adb = Adb::one();
    let cases = [
        ("hover: Help", "hover needs a browser; this flow runs on Android"),
        ("assertUrl: x", "assertUrl needs a browser"),
        ("route: {url: /a, status: 500}", "route needs a browser"),
        ("saveState: a.json", "saveState needs a browser"),
        ("assertNotVisible: {css: a}", "`css` needs a browser"),
        ("pressKey: ctrl+a", "the key ctrl+a needs a browser"),
        ("launchApp: https://example.test", "takes a package"),
    ];
    for (step, why) in cases {
        run_steps(&adb.project(), &[step], &[]).fails_at(1).says(why);
    }
}

#[test]
fn a_model_gets_the_devices_snapshot_and_a_screenshot_without_secrets() {
    let (adb, model) = (Adb::one(), Model::scripted([models::judges(true, "it greets")]));
    let project = model.serving(adb.project(), Api::OpenAi).env("API_TOKEN", "tok-31415926");
    let steps = [
        "launchApp",
        "tapOn: Email",
        "inputText: ${API_TOKEN}",
        "tapOn: Подключиться",
        "assertWithAI: {assertion: It greets}",
    ];
    run_steps(&project, &steps, &[]).exits(0);
    let sent = model.bodies()[0].to_string();
    assert!(sent.contains("Готово") && sent.contains("Hello, ") && !sent.contains("31415926"), "{sent:.3000}");
    let picture = &model.images()[0];
    assert_eq!([picture.get_pixel(540, 330).0, picture.get_pixel(540, 180).0], [[0; 3], [255; 3]]);
}
