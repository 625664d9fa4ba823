//! Locks, workers, seeds, `--rerun-failed`, checksums and traces.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::get;
use sha2::{Digest, Sha256};

use super::*;

#[test]
fn flows_that_share_a_lock_or_a_worker_index_never_overlap_while_others_do() {
    let (inside, most) = (Arc::new(Mutex::new(HashSet::new())), Arc::new(Mutex::new(0)));
    let seen = most.clone();
    let visit = move |Path(name): Path<String>| async move {
        let is_alone = inside.lock().unwrap().insert(name.clone());
        tokio::time::sleep(Duration::from_millis(100)).await;
        let (mut inside, mut most) = (inside.lock().unwrap(), most.lock().unwrap());
        *most = inside.len().max(*most);
        inside.remove(&name);
        if is_alone { StatusCode::OK } else { StatusCode::CONFLICT }
    };
    let server = Site::new().route("/{name}", get(visit)).serve();
    let visiting = |header: &str, name: &str| {
        flow_with(header, &[&format!("request: {{ url: '{}/{name}', assert: {{ status: 200 }} }}", server.url(""))])
    };
    let project = Project::new()
        .file("rows.csv", "user\nada\nada\nbob\nada\nbob\neve")
        .file("by-row.yaml", visiting("data: rows.csv\nlocks: ${user}", "${user}"))
        .file("as-ada.helper.yaml", visiting("locks: [Ada, printer]", "ada"))
        .file("by-helper.yaml", "- runFlow: as-ada.helper.yaml")
        .file("by-worker.yaml", visiting("data: rows.csv", "worker-${WORKER_INDEX}"));
    project.test(&[".", "--workers", "4"]).exits(0).says("13 passed");
    assert!(*seen.lock().unwrap() > 1);
    assert!(
        server
            .requests()
            .iter()
            .filter_map(|request| request.path.strip_prefix("/worker-")?.parse::<u8>().ok())
            .all(|index| index < 4)
    );
    assert!(
        project
            .test(&[".", "--shard", "2/2"])
            .flows()
            .iter()
            .all(|flow| flow["path"].as_str().unwrap().contains("by-worker"))
    );

    project.write("late.helper.yaml", visiting("locks: ${who}", "${who}"));
    project.write("late.yaml", "- runFlow: { file: late.helper.yaml, env: { who: ada } }");
    project.test(&["late.yaml"]).fails_at(1).says("needs the lock `ada`");
}

#[test]
fn a_reported_seed_repeats_every_random_value_of_a_flow_even_alone() {
    let Some(engine) = any_engine() else { return };
    let server = Site::new().page("/", "<input placeholder=Name>").serve();
    let steps = [
        "tapOn: Name",
        "inputRandomEmail",
        "inputRandomPersonName",
        "evalScript: console.log(Math.random(), faker.internet().uuid(), faker.number().digits(9))",
    ];
    let project =
        Project::new().file("a.yaml", flow(&server.url(""), &steps)).file("b.yaml", flow(&server.url(""), &steps));
    let values = |run: &Run, name| [2, 3, 4].map(|step| log_of(run.flow(name), step));
    let first = project.test(&["--engine", engine, "."]).exits(0);
    let seed = first.report["seed"].to_string();
    assert!(first.stdout.contains(&format!("Seed: {seed}")));
    assert_eq!(values(&project.test(&["--engine", engine, "./b.yaml", "--seed", &seed]), "b"), values(&first, "b"));
    assert_ne!(values(&first, "a"), values(&first, "b"));
    assert_ne!(values(&project.test(&["--engine", engine, "b.yaml"]), "b"), values(&first, "b"));
}

#[test]
fn rerun_failed_takes_the_cases_that_did_not_pass_with_their_seed() {
    let project = Project::new()
        .file("rows.csv", "n\n1\n2\n3")
        .file("a.yaml", "data: rows.csv\ncommands:\n  - assertTrue: n != BAD")
        .file("b.yaml", "- assertTrue: '1'");
    project.run(&["test", ".", "--rerun-failed"]).exits(2).says("no flow is known to have failed");
    project.run(&["test", ".", "-e", "BAD=2", "--output", "ci.json"]).exits(1);
    for flag in ["--rerun-failed", "--rerun-failed=ci.json"] {
        let run = project.test(&[flag, ".", "-e", "BAD=0"]).exits(0);
        assert!(run.flows().len() == 1 && run.flows()[0]["row"] == 2, "{run}");
        assert_eq!(run.report["seed"], project.read_json("ci.json")["seed"]);
    }
    project.run(&["test", ".", "--rerun-failed"]).exits(2);
    project.run(&["test", "b.yaml", "--rerun-failed=ci.json"]).exits(2).says("none of the selected flows failed");
}

#[test]
fn reports_carry_the_checksums_of_the_binary_the_engine_and_each_flow() {
    let server = Site::new().page("/", "<p>Hi").serve();
    let text = format!("\u{feff}{}", flow(&server.url(""), &["runFlow: b.helper.yaml"]).replace('\n', "\r\n"));
    let project = Project::new().file("a.yaml", &text).file("b.helper.yaml", "- assertVisible: Hi");
    let sum = |bytes: &[u8]| hex::encode(Sha256::digest(bytes));
    let own = sum(&std::fs::read(env!("CARGO_BIN_EXE_airstep")).unwrap());
    let listed = project.run(&["engines", "status", "--json"]).json();
    for engine in engines() {
        project.run(&["test", "a.yaml", "--engine", engine, "--report", "json,junit,html"]).exits(0);
        let report = project.read_json("report.json");
        let (flow, checksums) = (&report["flows"][0], &report["checksums"]);
        assert_eq!(
            (&flow["sha256"], &flow["uses"][0]["sha256"]),
            (&sum(text.as_bytes()).into(), &sum(b"- assertVisible: Hi").into())
        );
        assert!(checksums[0]["sha256"] == own && checksums[1]["name"] == engine, "{checksums}");
        // Chromium's is of the program behind its start script.
        let status = listed.as_array().unwrap().iter().find(|status| status["name"] == engine).unwrap();
        assert!(engine == "chromium" || checksums[1]["sha256"] == status["sha256"], "{status}");
        for name in ["report.xml", "report.html"] {
            let written = project.read(name);
            assert!(
                [&checksums[0], &checksums[1], flow]
                    .iter()
                    .all(|part| written.contains(part["sha256"].as_str().unwrap()))
            );
        }
    }
}

#[test]
fn a_trace_holds_each_step_and_the_html_report_shows_it() {
    let page = "<link rel=stylesheet href=a.css><input placeholder=Title><input type=password value=prefilled-77>
        <button onclick=\"console.warn('saving'); fetch('/save', {method: 'POST', body: 'a=1'}).then(() => out.textContent = 'Saved')\">Save</button><p id=out></p>
        <p class=hidden>Not shown</p><script>document.title = '</' + 'script>'</script>";
    let server = Site::new()
        .page("/", page)
        .file("/a.css", "text/css", ".hidden { display: none }")
        .page("/save", "")
        .page("/chart", "<canvas></canvas>")
        .serve();
    let steps = [
        "tapOn: Title",
        "inputText: Milk",
        "runFlow: { commands: [tapOn: Save, assertVisible: Saved] }",
        "openLink: /chart",
    ];
    let project = Project::new().file("a.yaml", flow(&server.url(""), &steps));
    for engine in engines() {
        project
            .run(&["test", "a.yaml", "--engine", engine, "--trace", "--report", "json,html", "--output", "site/"])
            .exits(0);
        let (trace, har) =
            (project.read_json("airstep-output/trace.json"), project.read_json("airstep-output/requests.har"));
        let shown = |step: usize| &trace["screens"][trace["steps"][step]["screen"].as_u64().unwrap() as usize];
        assert_eq!((&trace["version"], trace["steps"].as_array().unwrap().len()), (&1.into(), 6));
        assert!(
            !shown(1)["tree"].to_string().contains("Milk") && shown(2)["tree"].to_string().contains("Milk"),
            "{engine}"
        );
        assert!(
            shown(4)["snapshot"].as_str().unwrap().contains("Saved") && !trace.to_string().contains("prefilled-77")
        );
        assert!(trace["steps"][3]["console"][0].as_str().unwrap().contains("saving"), "{engine}: {}", trace["steps"]);
        assert_eq!(shown(5)["image"].is_string(), engine != "light", "a canvas cannot be copied");
        let entries = har["log"]["entries"].as_array().unwrap();
        let saved = entries.iter().find(|entry| entry["request"]["method"] == "POST").unwrap();
        assert!(
            saved["request"]["postData"]["text"] == "a=1" && saved["response"]["status"] == 200,
            "{engine}: {saved}"
        );
        assert!(saved["response"]["content"]["mimeType"].as_str().unwrap().starts_with("text/html"));
    }
    let Some(chromium) = engine("chromium") else { return };
    let steps = [
        "tapOn: { role: button, contains: 'inputText: Milk' }",
        "assertVisible: { value: Milk }",
        "assertNotVisible: Saved",
        "assertNotVisible: Not shown",
        "tapOn: Before",
        "assertNotVisible: { value: Milk }",
        "tapOn: { role: button, contains: 'assertVisible: Saved' }",
        "assertVisible: { css: '#out', text: Saved }",
        "tapOn: { contains: Save the HAR file }",
        "assertDownload: { name: a.har, contains: /save }",
    ];
    project.write("config.yaml", "webServer: { dir: site }");
    project.write("look.yaml", flow("${BASE}/report.html", &steps));
    project.test(&["look.yaml", "--engine", chromium]).exits(0);
}

#[test]
fn a_har_file_masks_credentials_however_plain_they_are() {
    let server = Site::new().route("/", axum::routing::any(async || [("set-cookie", "a=plain; Path=/")])).serve();
    let url = server.url("/");
    let json = format!(
        "request: {{ url: '{url}', method: POST, json: {{ users: [{{ name: ada, password: 'p@ss word' }}] }} }}"
    );
    let form = format!(
        "request: {{ url: '{url}', method: POST, body: name=ada&password=open, headers: {{ content-type: application/x-www-form-urlencoded }} }}"
    );
    let project = Project::new().file("a.yaml", flow_with("", &[&json, &form]));
    project.test(&["a.yaml", "--trace"]).exits(0);
    let har = project.read("airstep-output/requests.har");
    assert!(["p@ss", "=open", "=plain"].iter().all(|secret| !har.contains(secret)), "{har}");
    assert!(
        ["name=ada&password=***", "a=***; Path=/", r#"\"password\":\"***\""#].iter().all(|masked| har.contains(masked)),
        "{har}"
    );
}
