//! Compares the web APIs of Servo with those of Chromium.

mod support;

use std::collections::{BTreeMap, BTreeSet};

use support::*;

#[test]
#[ignore = "rewrites src/page/servo-lacks.txt; run it after an upgrade of Servo"]
fn list_what_servo_lacks() {
    let page = "<script>
        const globals = Object.getOwnPropertyNames(window);
        const members = (name) => Object.getOwnPropertyNames(/^[A-Z]/.test(name) && window[name]?.prototype || {});
        fetch('/names', { method: 'POST', body: JSON.stringify(Object.fromEntries(globals.map((name) => [name, members(name)]))) });
    </script>";
    let [servo, chromium] = ["servo", "chromium"].map(|engine| {
        let server = Site::new().page("/", page).serve();
        let project = Project::new().file("flow.yaml", format!("- launchApp: {}", server.url("/")));
        project.test(&["flow.yaml", "--engine", engine]).exits(0);
        serde_json::from_slice::<BTreeMap<String, BTreeSet<String>>>(&server.requests_to("/names")[0].body).unwrap()
    });
    // An app's own objects share plain words, and the members that Servo has elsewhere.
    let elsewhere: BTreeSet<_> = servo.values().flatten().collect();
    let is_telling = |global: &str, member: &String| {
        let compound = member.contains(char::is_uppercase) && !member.starts_with("on");
        global == "Navigator" || (compound && (global.starts_with("IDB") || !elsewhere.contains(member)))
    };
    let lacked = chromium.iter().flat_map(|(global, members)| match servo.get(global) {
        Some(own) => {
            members.difference(own).filter(|one| is_telling(global, one)).map(|one| format!(".{one}")).collect()
        }
        None => vec![global.clone()],
    });
    let telling = |name: &String| !name.starts_with("on") && !name.contains('_');
    let lines: String = lacked.filter(telling).collect::<BTreeSet<_>>().into_iter().map(|name| name + "\n").collect();
    assert!(lines.contains("CloseWatcher"));
    std::fs::write(repo("src/page/servo-lacks.txt"), lines).unwrap();
}
