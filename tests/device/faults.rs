//! Devices that are missing, many or lost, dumps that fail, and text that a shell or adb could garble.

use serde_json::json;

use crate::phones::Adb;
use crate::run_steps;
use crate::support::Project;

#[test]
fn a_device_that_cannot_be_used_stops_the_run_and_says_what_to_do() {
    let cases: [(&[_], &[_], _); 5] = [
        (&[], &[], "no Android device is attached"),
        (&[("R5CT20", "offline")], &[], "the device R5CT20 is offline; wait until"),
        (&[("R5CT20", "unauthorized")], &[], "is unauthorized; unlock it and allow USB debugging"),
        (&[("A", "device"), ("B", "device")], &[], "several devices are attached; name one with --device"),
        (&[("A", "device")], &["--device", "B"], "the device B is not attached; attached: A android \"Pixel 8\" ready"),
    ];
    for (devices, flags, why) in cases {
        let adb = Adb::with(devices);
        run_steps(&adb.project(), &["launchApp"], flags).exits(2).says(why);
        assert!(adb.phones().iter().all(|phone| phone.commands.is_empty()));
    }
    let bare = Project::new().env("PATH", "/nonexistent").env("RUNNER_ADB_PATH", "");
    run_steps(&bare, &["launchApp"], &[]).exits(2).says("Android needs the `adb` program");
    run_steps(&bare, &["launchApp"], &["--driver", "palm"]).exits(2).says("`palm` is not a driver");
}

#[test]
fn the_one_ready_device_or_the_named_one_is_used() {
    let adb = Adb::with(&[("A", "unauthorized"), ("B", "device")]);
    run_steps(&adb.project(), &["launchApp"], &[]).exits(0);
    adb.phone(|phone| phone.state = "device");
    let project = adb.project().file(
        "m.yaml",
        "appId: ${APP}\nenv: {APP: com.example.app}\n---\n- stopApp\n- assertTrue: ${MAESTRO_DEVICE_UDID == 'B'}",
    );
    project.test(&["m.yaml", "--udid", "B"]).exits(0);
    project.env("ANDROID_SERIAL", "B").test(&["m.yaml"]).exits(0);
    assert!(adb.ran("").is_empty() && !adb.phones()[1].app.runs);
}

#[test]
fn flows_take_turns_on_one_device_and_spread_over_several() {
    let adb = Adb::with(&[("A", "device"), ("B", "device")]);
    let project = adb.project();
    for name in ["a", "b", "c"] {
        let steps = format!(
            "[launchApp: {{clearState: true}}, tapOn: Email, inputText: {name}, assertVisible: {{id: email, value: {name}}}]"
        );
        project.write(&format!("flows/{name}.yaml"), format!("appId: com.example.app\ncommands: {steps}"));
    }
    let devices = |ids| {
        let run = project.test(&["flows", "--workers", "3", "--timeout", "300", "--device", ids]).exits(0);
        run.flows().iter().map(|flow| flow["device"]["id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(devices("A"), ["A"; 3]);
    let spread = devices("A,B");
    assert!(spread.contains(&json!("A")) && spread.contains(&json!("B")), "{spread:?}");
}

#[test]
fn a_device_that_goes_offline_is_an_error_which_optional_does_not_soften() {
    let adb = Adb::one();
    adb.phone(|phone| phone.drops_off_at_a_tap = true);
    let run =
        run_steps(&adb.project(), &["launchApp", "tapOn: {text: Help, optional: true}", "assertNotVisible: Help"], &[]);
    assert_eq!(run.exits(2).says("the device emulator-5554 is offline").flows()[0]["status"], "error");
}

#[test]
fn a_dump_that_fails_during_an_animation_is_waited_out() {
    let adb = Adb::one();
    adb.phone(|phone| phone.animation = 3);
    let steps = ["launchApp", "tapOn: Подключиться", "assertVisible: {text: Готово, timeout: 20000}"];
    run_steps(&adb.project(), &steps, &[]).exits(0);
    assert_eq!(adb.ran("uiautomator").len(), 5);
}

#[test]
fn a_screen_that_cannot_be_read_proves_neither_presence_nor_absence() {
    let adb = Adb::one();
    adb.phone(|phone| phone.animation = usize::MAX);
    let checks = [
        "assertNotVisible: Anything",
        "assertVisible: Help",
        "runFlow: {when: {notVisible: Anything}, commands: [back]}",
    ];
    for check in checks {
        adb.phone(|phone| phone.failing_dumps = 0);
        run_steps(&adb.project(), &["launchApp", "tapOn: Help", check], &[])
            .fails_at(3)
            .says("waiting for an animation to end");
    }
}

#[test]
fn text_reaches_the_field_as_it_was_written() {
    let every: String = (' '..='~').collect();
    let text = format!(
        "it's \"a\" $(input tap 541 750) `id`; a&&b|c >x {{a,b}} * ~ #x \\n 100%s 5% %%s -d  two{every}{every}"
    );
    // Android's shell expands braces, as bash does and sh does not.
    for shell in ["sh", "bash"] {
        let adb = Adb::one();
        let project = adb.project().env("STAND_IN_SHELL", shell).env("TEXT", &text);
        run_steps(&project, &["launchApp", "tapOn: Email", "inputText: ${TEXT}", "inputText: '{a,b}'"], &[]).exits(0);
        assert_eq!(
            adb.phone(|phone| (phone.app.email.clone(), phone.app.touched.len())),
            (format!("{text}{{a,b}}"), 1)
        );
        run_steps(&project, &["eraseText: 5", "assertVisible: {id: email, value: '${TEXT}'}", "eraseText"], &[])
            .exits(0);
        assert_eq!(adb.phone(|phone| phone.app.email.clone()), "");
    }
}

#[test]
fn text_that_adb_cannot_type_is_an_error_and_none_of_it_is_typed() {
    let adb = Adb::one();
    for text in ["ab Ёжик", "caf\u{e9}", "abc🙂", "abc\\a"] {
        let typing = format!("inputText: \"{text}\"");
        run_steps(&adb.project(), &["launchApp", "tapOn: Email", &typing], &[])
            .fails_at(3)
            .says("only ASCII, and character 4");
    }
    assert_eq!(adb.ran("input text"), [""; 0]);
}

#[test]
fn typed_text_and_links_are_no_arguments_of_adb() {
    let adb = Adb::one();
    let steps =
        ["launchApp: {arguments: {pin: hunter1}}", "tapOn: Email", "inputText: hunter2", "openLink: notes://hunter3"];
    run_steps(&adb.project(), &steps, &[]).exits(0);
    assert_eq!(adb.ran("input text"), ["input text hunter2"]);
    adb.phone(|phone| assert!(phone.arguments.contains("shell") && !phone.arguments.contains("hunter")));
}

#[test]
fn settings_that_were_changed_halfway_are_put_back() {
    let adb = Adb::with(&[("R5CT20", "device")]);
    adb.phone(|phone| phone.lacks = Some("cmd location"));
    run_steps(&adb.project(), &["setLocation: {latitude: 1, longitude: 2}"], &[]).fails_at(1).says("Android 12");
    assert_eq!(adb.phone(|phone| phone.settings.remove("mocking")).unwrap(), "default");

    adb.phone(|phone| phone.lacks = Some("settings put global animator"));
    let project = adb.project().file("config.yaml", "platform: {android: {disableAnimations: true}}");
    run_steps(&project, &["launchApp"], &["--config", "config.yaml"]).says("`settings put` failed");
    adb.phone(|phone| assert!(phone.settings.is_empty(), "{:?}", phone.settings));
}
