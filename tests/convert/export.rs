use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::playwright::{assert_playwright_agrees, expect_failures, link_modules, run_tests, type_check};
use crate::site;
use crate::support::*;

const AWKWARD: &str = r#"a'b"c`d\e \${process.exit(1)} */ </script> Ж"#;

struct NodeServer(Child);

impl Drop for NodeServer {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Exports shared flows and runs them in Playwright, then imports those tests and runs them in airstep.
fn round_trip(is_chosen: impl Fn(&str) -> bool) -> Option<()> {
    let set = shared("verdicts")?;
    let mut expected: BTreeMap<String, Value> =
        serde_json::from_slice(&std::fs::read(set.join("expected.json")).unwrap()).unwrap();
    expected.retain(|name, _| is_chosen(name));
    let project = Project::new().file("config.yaml", "viewport: 1280x720\ntimeout: 3000");
    for name in expected.keys() {
        project
            .write(&format!("{name}.flow.yaml"), std::fs::read(set.join(format!("flows/{name}.flow.yaml"))).unwrap());
    }
    let mut node = Command::new("node");
    node.arg(set.join("serve.mjs")).env("VERDICT_MODULES", repo("node_modules")).stdout(Stdio::piped());
    let mut server = NodeServer(node.spawn().unwrap());
    let base = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    project.run(&["export", "playwright"]).exits(0);
    let outcomes = run_tests(&project, "exports", 3000, &[("BASE", &base)])?;
    type_check(&project, "exports", &["node"]);
    project.run(&["import", "playwright", "exports", "--out", "again"]).exits(0);
    let again = project.test(&[
        "again",
        "--engine",
        engines_among(&["servo", "chromium"]).first()?,
        "-e",
        &format!("BASE={base}"),
        "--timeout",
        "3000",
        "--workers",
        "4",
    ]);
    let mut wrong = Vec::new();
    for (name, wanted) in &expected {
        let is_step = |line: &&str| line.trim().starts_with("await ") && !line.contains("settled(");
        let spec = project.read(&format!("exports/{name}.spec.ts"));
        let step = outcomes[name].as_ref().map(|(line, _)| spec.lines().take(*line).filter(is_step).count() as u64);
        if step != wanted["step"].as_u64() {
            wrong.push(format!("{name} in Playwright fails at {step:?}: {:?}", outcomes[name]));
        }
        let (flow, status) = (again.flow(name), if wanted["verdict"] == "pass" { "passed" } else { "failed" });
        if flow["status"] != status || flow["failedStep"] != wanted["step"] {
            wrong.push(format!("{name} imported again is {} at {}", flow["status"], flow["failedStep"]));
        }
    }
    assert!(wrong.is_empty() && !expected.is_empty(), "{wrong:#?}");
    eprintln!("{} flows agree in Playwright, and again in airstep", expected.len());
    Some(())
}

#[test]
fn one_shared_flow_keeps_its_verdict_there_and_back() {
    round_trip(|name| name == "login");
}

#[test]
#[ignore = "slow; scripts/long.sh runs it"]
fn the_network_dialogs_tabs_and_settings_keep_their_verdicts() {
    let (servers, project) = (site::serve(), Project::new().file("config.yaml", "timeout: 2000"));
    let (base, mut verdicts) = (servers[0].url(""), BTreeMap::new());
    for (title, passes, rest) in site::cases("flows.txt") {
        let flow = format!("{{ name: {title}, appId: '${{BASE}}/more', before: [launchApp], commands: {rest} }}");
        project.write(&format!("{}.flow.yaml", title.replace(' ', "-")), flow);
        verdicts.insert(title, passes);
    }
    let Some(engine) = engine("chromium") else { return };
    let own = project.test(&["--engine", engine, "--workers", "4", "-e", &format!("BASE={base}")]);
    let wrong = verdicts
        .iter()
        .filter(|(title, passes)| own.flow(title)["status"] != if **passes { "passed" } else { "failed" });
    let wrong: Vec<_> = wrong.collect();
    project.run(&["export", "playwright"]).exits(0);
    expect_failures(&project, &verdicts);
    assert_playwright_agrees(&project, "exports", &verdicts, &[("BASE", &base), ("BASIC_AUTH_PASSWORD", "hunter2")]);
    type_check(&project, "exports", &["node"]);
    assert!(wrong.is_empty(), "{wrong:?}\n{own}");
}

#[test]
fn origins_keep_their_secrets_and_what_playwright_lacks_is_listed() {
    let login = "origins: { 'http://a.test': { basicAuth: { username: ada, password: hunter2 }, headers: { Authorization: hunter3, X-Api-Key: hunter4 } } }";
    let project = Project::new().file("a.flow.yaml", format!("{login}\ncommands: [openLink: a.test]")).file(
        "b.flow.yaml",
        "origins: { 'https://a.test': { clientCertificate: a.pem } }\ncommands:\n- back\n- acceptDialog",
    );
    project.run(&["export", "playwright", "a.flow.yaml"]).exits(0).says("set BASIC_AUTH_PASSWORD");
    assert!(!project.read("exports/a.spec.ts").contains("hunter"));
    project
        .run(&["export", "playwright", "b.flow.yaml"])
        .exits(1)
        .says("`clientCertificate`")
        .says("b.flow.yaml:4: acceptDialog");
    project.run(&["export", "extester", "a.flow.yaml"]).exits(1).says("`origins`");
}

#[test]
fn a_listed_secret_is_not_exported_in_any_letter_case() {
    let project = Project::new()
        .file("config.yaml", "secrets: [pin]\nenv: { PIN: hunter2 }")
        .file("a.flow.yaml", "[openLink: a.test, inputText: '${PIN}']");
    project.run(&["export", "playwright"]).exits(0).says("the secret PIN of config.yaml was not copied");
    assert!(!project.read("exports/a.spec.ts").contains("hunter2"));
}

#[test]
#[ignore = "slow; scripts/long.sh runs it"]
fn all_the_shared_flows_keep_their_verdicts_there_and_back() {
    let chosen = regex::Regex::new(&std::env::var("AIRSTEP_TEST_FLOWS").unwrap_or_default()).unwrap();
    round_trip(|name| chosen.is_match(name));
}

#[test]
fn exports_pass_and_fail_as_their_flows_do() {
    let page = r#"<meta charset=utf-8><input aria-label=Note><p id=said></p><input type=file hidden onchange="said.textContent = files[0].name">
        <button onclick="setTimeout(() => late.hidden = false, 400)">Save</button><p id=late hidden>Refused</p>
        <button onclick="said.textContent = 'Count ' + ++this.value" value=0>More</button><a href=/ target=_blank>Tab</a>
        <div style="display: flex; flex-direction: column-reverse"><i onclick="said.textContent = 'low'">x</i><i onclick="said.textContent = 'high'">x</i></div>
        <select multiple onchange="said.textContent = [...selectedOptions].map(({ value }) => value).join('+')"><option>Red<option value=g>Green<option>Blue</select>
        <p style="margin-top: 2000px">Far</p>"#;
    let server =
        Site::new().page("/", page).file("/api/n", "application/json", r#"{"items":[{"id":7,"name":"Milk"}]}"#).serve();
    let flow = |steps: &str| {
        format!("appId: ${{BASE}}\nhttp: {{ baseUrl: '${{BASE}}/api' }}\ncommands:\n- launchApp\n{steps}")
    };
    let whole = flow(&format!(
        r#"- runFlow: {{ file: type.helper.yaml, env: {{ WHAT: '${{AWKWARD}}${{PASSWORD}}' }} }}
- copyText: {{ text: Note, into: typed }}
- assertTrue: {{ equals: ["${{typed}}", {}] }}
- repeat: {{ while: {{ notVisible: Count 2 }}, times: 5, commands: [tapOn: More] }}
- runFlow: {{ when: {{ visible: Absent }}, commands: [tapOn: Absent] }}
- tapOn: {{ text: Absent, optional: true, timeout: 50 }}
- retry: {{ maxRetries: 2, commands: [tapOn: More, assertVisible: {{ text: Count 4, timeout: 300 }}] }}
- tapOn: {{ text: x, index: 0 }}
- assertVisible: high
- uploadFile: {{ css: "[type=file]", files: config.yaml }}
- assertVisible: {{ contains: config }}
- selectOption: {{ css: select, options: [Green, Blue] }}
- assertVisible: g+Blue
- scrollUntilVisible: Far
- request: {{ url: /n, method: POST, json: {{ a: [1] }}, assert: {{ status: 2xx, json: {{ "$.items[0].id": 7, "$.items[-1].name": {{ contains: il }} }} }}, extract: {{ id: "$.items[0].id" }} }}
- evalScript: output.next = Number(id) + 1
- assertTrue: output.next === 8 && response.ok
- openLink: /?a=é
- assertUrl: {{ contains: a=é }}
- back
"#,
        Value::from(format!("{AWKWARD}hunter2"))
    ));
    let project = Project::new()
        .file("config.yaml", format!("timeout: 3000\nenv: {{ PASSWORD: hunter2, AWKWARD: {} }}", Value::from(AWKWARD)))
        .file("type.helper.yaml", "- tapOn: Note\n- inputText: old\n- eraseText\n- inputText: ${WHAT}")
        .file("pass-whole.yaml", whole)
        .file(
            "pass-maestro.yaml",
            "url: ${BASE}\n---\n- launchApp\n- tapOn: mo.e\n- assertVisible: count \\d\n- assertNotVisible: Far",
        )
        .file("fail-late.yaml", flow("- tapOn: Save\n- assertNotVisible: Refused"))
        .file("fail-typed.yaml", flow("- request: { url: /n, assert: { json: { '$.items[0].id': '7' } } }"))
        .file("fail-unset.yaml", flow("- assertNotVisible: ${NOT_SET + ''}x${NOT_SET}"));
    project.run(&["export", "playwright"]).exits(0).says("the secret PASSWORD of config.yaml was not copied");
    assert_eq!(
        project.read("exports/pass-whole.spec.ts").matches("hunter2").count(),
        1,
        "only where a step spells it out"
    );
    let Some(outcomes) = run_tests(&project, "exports", 3000, &[("BASE", &server.url("")), ("PASSWORD", "hunter2")])
    else {
        return;
    };
    type_check(&project, "exports", &["node"]);
    let Some(&engine) = engines_among(&["servo", "chromium"]).first() else { return };
    let own = project.test(&["--engine", engine, "-e", &format!("BASE={}", server.url(""))]);
    assert_eq!(outcomes.len(), 5);
    for (name, failure) in outcomes {
        assert_eq!(failure.is_none(), name.starts_with("pass"), "{name}: {failure:?}");
        assert_eq!(own.flow(&name)["status"] == "passed", name.starts_with("pass"), "{own}");
    }
}

#[test]
fn exports_wait_for_the_pages_reaction_as_their_flows_do() {
    // Each reaction outlasts Playwright's own pace, and is one that a flow waits for.
    let page = r#"<input aria-label=Note oninput="typed = ''; later(() => typed = value)" onkeyup="if (event.key === 'Enter') said.textContent = 'Sent ' + typed">
        <p id=said>Draft</p><script>typed = ''; const later = (work, left = 4) => left ? setTimeout(later, 45, work, left - 1) : work()</script>
        <button onclick="later(() => said.textContent = 'Counted')">Count</button>
        <button onclick="requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(() => said.remove())))">Drop</button>
        <button onclick="document.head.append(Object.assign(document.createElement('script'), { src: '/slow.js' }))">Load</button>
        <button onclick="navigator.geolocation.getCurrentPosition(({ coords }) => said.textContent = 'At ' + coords.latitude)">Locate</button>"#;
    let slow = axum::routing::get(async || {
        tokio::time::sleep(std::time::Duration::from_millis(700)).await;
        ([("content-type", "text/javascript")], "said.textContent = 'Refused'")
    });
    let server = Site::new().page("/", page).route("/slow.js", slow).serve();
    let flows = [
        ("keys", true, "tapOn: Note, inputText: milk, pressKey: Enter, assertVisible: Sent milk"),
        ("copy", true, "tapOn: Count, copyText: { id: said, into: word }, assertTrue: word === 'Counted'"),
        ("place", true, "setLocation: { latitude: 5, longitude: 6 }, tapOn: Locate, assertVisible: At 5"),
        ("stale", false, "tapOn: Drop, assertVisible: Draft"),
        ("negated", false, "tapOn: Count, assertThat: { locator: p, its: text, equals: Counted, not: true }"),
        ("script", false, "tapOn: Load, assertNotVisible: Refused"),
    ];
    let (project, mut verdicts) = (Project::new().file("config.yaml", "timeout: 1500"), BTreeMap::new());
    for (name, passes, steps) in flows {
        project.write(&format!("{name}.flow.yaml"), format!("[openLink: '{}', {steps}]", server.url("/")));
        verdicts.insert(name.to_owned(), passes);
    }
    let Some(engine) = engine("chromium") else { return };
    let own = project.test(&["--engine", engine]);
    assert!(verdicts.iter().all(|(name, passes)| (own.flow(name)["status"] == "passed") == *passes), "{own}");
    project.run(&["export", "playwright"]).exits(0);
    expect_failures(&project, &verdicts);
    assert_playwright_agrees(&project, "exports", &verdicts, &[]);
}

#[test]
fn what_is_not_exported_is_listed_and_fails_the_test_even_if_optional() {
    let flow = "db: 'sqlite::memory:'\ncommands:\n- sql: { query: select 1, optional: true }\n- evalScript: faker.name()\n- assertTrue: 'true'";
    let project = Project::new().file("a.flow.yaml", flow);
    project
        .run(&["export", "playwright", "a.flow.yaml"])
        .exits(1)
        .says("a.flow.yaml:3: sql:")
        .says("a.flow.yaml:4: evalScript: `faker`");
    project.run(&["import", "playwright", "exports"]).exits(1).says("lacks steps");
    if let Some(outcomes) = run_tests(&project, "exports", 1000, &[]) {
        assert!(outcomes["a"].as_ref().unwrap().1.contains("Not translated: a.flow.yaml:3"));
    }
}

#[test]
#[ignore = "slow; scripts/long.sh runs it"]
fn the_extester_export_type_checks_against_its_package() {
    let flow = format!(
        r#"appId: http://localhost:8080
env: {{ API_KEY: written-secret }}
after: [takeScreenshot: end]
commands:
- launchApp
- pressKey: ctrl+shift+p
- inputText: {}
- pressKey: PageDown
- pressKey: Backspace
- pressKey: F1
- pressKey: up
- eraseText: 2
- tapOn: {{ role: button, name: Run, below: Tests, timeout: 500 }}
- doubleTapOn: a.txt
- hover: {{ css: .tab, optional: true }}
- check: Wrap
- fill: {{ id: key, with: "${{API_KEY}}" }}
- selectOption: {{ id: size, option: Large }}
- copyText: {{ testId: total, into: total }}
- assertTrue: {{ contains: ["${{total}}", "7"], condition: total > 1 }}
- repeat: {{ while: {{ visible: Next }}, commands: [tapOn: Next, inputRandomText, wait: 10] }}
- retry: {{ commands: [assertVisible: Done, assertNotVisible: Error, waitForAnimationToEnd] }}
"#,
        Value::from(AWKWARD)
    );
    let project = Project::new()
        .file("t.yaml", flow)
        .file("m.yaml", "url: http://a\n---\n- tapOn: sa.e")
        .file("u.yaml", "- back");
    project.run(&["export", "extester", "t.yaml", "m.yaml"]).exits(0);
    project.run(&["export", "extester", "u.yaml"]).exits(1).says("u.yaml:1: back");
    assert!(!project.read("exports/t.test.ts").contains("written-secret"));
    if link_modules(&project, &repo("tests/convert/extester/node_modules")).is_some() {
        type_check(&project, "exports", &["node", "mocha"]);
    }
}
