//! What `test --grid` sends, where it goes, and what comes back.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::any;
use serde_json::Value;

use crate::cluster::{Cluster, TOKEN, all_text, flow};
use crate::phones::{Adb, PACKAGE};
use crate::support::{Project, Site, any_engine, wait_until};

/// Without what differs from run to run.
fn essence(value: &Value) -> Value {
    let varies = ["runner", "message", "durationMs", "startMs", "seed", "url", "requests", "snapshot", "console"];
    match value {
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !varies.contains(&name.as_str()))
            .map(|(name, own)| (name, essence(own)))
            .collect(),
        Value::Array(items) => items.iter().map(essence).collect(),
        other => other.clone(),
    }
}

#[test]
fn a_run_on_the_grid_gives_the_report_and_the_files_of_a_local_run() {
    let Some((cluster, engine)) = Cluster::new().zip(any_engine()) else { return };
    let _runner = cluster.runner("only", &[]);
    // It takes several messages, and does not compress.
    let large: Vec<u8> = (0..700_000).map(|_| rand::random()).collect();
    let page = r#"<!doctype html><h1>Shop</h1><a href="large.bin" download>Save</a>
        <input type=file id=f onchange="out.textContent = 'size ' + this.files[0].size"><p id=out></p>"#;
    let project = cluster
        .project()
        .file("suite/config.yaml", "webServer: { dir: ../site }\nenv: { TITLE: Shop }")
        .file("site/index.html", page)
        .file("site/large.bin", &large)
        .file("shared/open.helper.yaml", "appId: ${BASE}\ncommands: [launchApp, runScript: word.js]")
        .file("shared/word.js", "output.word = TITLE")
        .file("suite/rows.csv", "n,square\n2,4\n3,9\n")
        .file("suite/rows.yaml", format!("data: rows.csv\n{}", flow(&["assertTrue: ${n * n == square}"])))
        .file("suite/broken.yaml", "appId: ${BASE}\ncommands: [launchApp, assertVisible: { text: Gone, timeout: 100 }]")
        .file(
            "suite/files.yaml",
            "appId: ${BASE}\ncommands:\n- runFlow: ../shared/open.helper.yaml\n- assertVisible: ${output.word}\n\
             - uploadFile: { id: f, files: [../site/large.bin] }\n- assertVisible: size 700000\n- tapOn: Save\n\
             - assertDownload: large.bin",
        );
    let args = ["suite", "--engine", engine, "--trace", "--verbose"];
    let local = project.test(&args).exits(1);
    std::fs::remove_dir_all(project.path("airstep-output")).unwrap();
    let remote = project.test(&[&args[..], &["--grid"]].concat()).exits(1).says("3 passed, 1 failed");

    assert_eq!(essence(&remote.report["flows"]), essence(&local.report["flows"]));
    assert!(remote.flows().iter().all(|flow| flow["runner"] == "only"));
    assert_eq!(std::fs::read(project.path("airstep-output/files/large.bin")).unwrap(), large);
    assert!(project.path(remote.flow("broken")["trace"].as_str().unwrap()).is_file());
    assert!(remote.report["checksums"].to_string().contains(&format!("{engine} on only")));
    remote.says("✓ tapOn: Save");
    assert!(all_text(&project.path("suite/.airstep/runs")).contains(r#""runner": "only""#));
}

#[test]
fn jobs_go_only_to_runners_with_their_labels_and_engine() {
    let Some(cluster) = Cluster::new() else { return };
    let project =
        (0..8).fold(cluster.project(), |project, n| project.file(&format!("{n}.yaml"), flow(&["assertTrue: 'true'"])));
    project.run(&["test", ".", "--grid"]).exits(2).says("no runner has joined");
    let bare = || cluster.project().env("PATH", "");
    let _runners = [
        cluster.runner_in(bare(), "lab", &["--labels", "linux,zone=lab"]),
        cluster.runner_in(bare().env("RUNNER_LABELS", "Linux, zone = DMZ"), "dmz", &[]),
    ];
    project
        .run(&["runner", "--list"])
        .exits(0)
        .says("dmz  2 of 2 slots free; labels linux, zone=dmz")
        .says("lab  2 of 2");
    let run = project.test(&[".", "--grid", "--labels", "zone=dmz,linux"]).exits(0);
    assert!(run.flows().iter().all(|flow| flow["runner"] == "dmz"));

    project
        .run(&["test", ".", "--grid", "--labels", "linux,gpu"])
        .exits(2)
        .says("the labels linux, gpu")
        .says("\n  lab: ");
    project.write("page.yaml", "commands: [launchApp: 'http://127.0.0.1:9']");
    project
        .run(&["test", ".", "--grid", "--engine", "chromium"])
        .exits(2)
        .says("page.yaml, which needs the engine chromium");
}

#[test]
fn a_wrong_setting_of_the_coordinator_is_named() {
    let Some(mut cluster) = Cluster::at("127.0.0.1", &[]) else { return };
    let with = |name, value| cluster.project().file("a.yaml", flow(&["assertTrue: 'true'"])).env(name, value);
    for command in [&["runner"][..], &["runner", "--list"], &["test", "a.yaml", "--grid"]] {
        with("API_TOKEN", "wrong").run(command).exits(2).says("refused API_TOKEN");
        with("API_TOKEN", "").run(command).exits(2).says("set API_TOKEN");
        with("COORDINATOR_URL", "").run(command).exits(2).says("needs COORDINATOR_URL");
        with("COORDINATOR_URL", "http://a:pw@127.0.0.1:9").run(command).exits(2).says("nats://HOST").never_says("pw@");
    }
    let (project, _runner) = (with("API_TOKEN", TOKEN), cluster.runner("only", &[]));
    project.run(&["test", "a.yaml", "--grid"]).exits(2).says("--jetstream");
    cluster.kill_broker();
    project.run(&["test", "a.yaml", "--grid"]).exits(2).says("cannot reach the coordinator");
}

#[test]
fn a_coordinator_that_lets_anyone_in_is_refused_unless_it_serves_one_host() {
    let Some(local) = Cluster::at("127.0.0.1", &["--auth", ""]) else { return };
    local.project().run(&["runner", "--list"]).exits(0);
    // It listens on loopback too, and only says what a server that listens everywhere would.
    let open = Cluster::at("127.0.0.1", &["--auth", "", "--client_advertise", "0.0.0.0"]).unwrap();
    let project = open.project().file("a.yaml", flow(&["assertTrue: 'true'"]));
    for command in [&["runner"][..], &["test", "a.yaml", "--grid"]] {
        project.run(command).exits(2).says("lets anyone in");
    }
}

#[test]
fn the_broker_sees_no_secret_and_a_runner_keeps_nothing() {
    // With --trace the broker logs every byte that passes through it.
    let Some(cluster) = Cluster::at("127.0.0.1", &["--jetstream", "--trace"]) else { return };
    let runner = cluster.runner("only", &[]);
    let server = Site::new().page("/", "").serve();
    let request =
        format!("request: {{ url: '{}', query: {{ a: '${{PASSWORD}}', b: '${{APP_KEY}}' }} }}", server.url("/"));
    let unseen = "assertTrue: ${!globalThis['OF_THE' + '_RUNNER'] && !globalThis['UN' + 'NAMED']}";
    let project = cluster.project().env("APP_KEY", "key-from-process").env("UNNAMED", "1");
    let project = project.file(".env", "PASSWORD=correct-horse").file("plans.yaml", flow(&[&request, unseen]));
    let run = project.test(&["plans.yaml", "--grid", "-v"]).exits(0).never_says("correct-horse");

    assert_eq!(server.requests()[0].query, "a=correct-horse&b=key-from-process");
    let seen = all_text(cluster.folder.path());
    assert!(seen.contains("airstep.desks."), "the log is not a trace");
    for hidden in ["correct-horse", "key-from-process"] {
        assert!(!seen.contains(hidden) && !run.report.to_string().contains(hidden), "{hidden}");
    }
    assert!(!seen.contains("plans.yaml"));
    wait_until("the run's files are gone", || runner.home.path("tmp").read_dir().unwrap().count() == 0);
}

#[test]
fn a_secret_that_the_runner_was_not_sent_is_hidden_where_the_app_shows_it() {
    let Some(cluster) = Cluster::new() else { return };
    let _runner = cluster.runner("only", &[]);
    let server = Site::new().route("/", axum::routing::any(|| async { r#"{"note": "winter coat"}"# })).serve();
    let request = format!("request: {{ url: '{}', extract: {{ NOTE: $.note }} }}", server.url("/"));
    let steps = [&request, "evalScript: ${(() => { throw NOTE })()}"];
    let project = cluster.project().env("UNUSED_PASSWORD", "winter coat").file("a.yaml", flow(&steps));
    let run = project.test(&["a.yaml", "--grid", "-v"]).exits(1).says("***").never_says("winter coat");
    assert!(!run.report.to_string().contains("winter coat"));
    project.run(&["load", "a.yaml", "--grid", "--duration", "300ms"]).exits(1).says("***").never_says("winter coat");
}

#[test]
fn a_job_reaches_no_file_but_those_that_were_sent() {
    let Some(cluster) = Cluster::new() else { return };
    let runner = cluster.runner("only", &[]);
    runner.home.write("own.js", "output.read = true");
    let project = cluster.project().file("a.yaml", flow(&["runScript: ${FILE}"])).file("parts/b.js", "1");
    let run = |file: &str, more: &[&str]| {
        project.test(&[&["a.yaml", "--grid", "-e", &format!("FILE={file}")], more].concat())
    };
    run(runner.home.path("own.js").to_str().unwrap(), &[]).fails_at(1).says("outside the folders");
    run("parts/b.js", &[]).fails_at(1).says("parts/b.js").never_says("airstep-engine-");
    run("parts/b.js", &["--send", "parts"]).exits(0);
    run("parts/b.js", &["--send", "missing"]).exits(2).says("missing");
}

#[test]
fn what_cannot_work_on_a_runner_is_refused_before_anything_is_sent() {
    let project = Project::new().file("a.js", "1");
    for (text, reason) in [
        (flow(&[&format!("runScript: {}", project.path("a.js").display())]), "absolute path"),
        (format!("db: sqlite:a.db\n{}", flow(&["sql: { query: select 1 }"])), "SQLite"),
        ("commands: [saveState: login.json]".into(), "`setup`"),
    ] {
        project.write("a.yaml", text);
        project.run(&["test", "a.yaml", "--grid"]).exits(2).says(reason);
    }
}

#[test]
fn one_login_locks_and_retries_hold_across_runners() {
    let Some(cluster) = Cluster::new() else { return };
    let _runners = ["one", "two"].map(|name| cluster.runner(name, &[]));
    let [inside, calls] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let account = move || async move {
        let others = inside.fetch_add(1, SeqCst);
        tokio::time::sleep(Duration::from_millis(40)).await;
        inside.fetch_sub(1, SeqCst);
        if others == 0 { StatusCode::OK } else { StatusCode::CONFLICT }
    };
    let flaky = move || async move { if calls.fetch_add(1, SeqCst) == 0 { StatusCode::GONE } else { StatusCode::OK } };
    let login = || async { ([("set-cookie", "sid=a1b2c3d4e5f6a7b8")], r#"{"ticket":"z9y8x7w6v5u4t3s2"}"#) };
    let server =
        Site::new().route("/login", any(login)).route("/account", any(account)).route("/flaky", any(flaky)).serve();
    let get = |path: &str| flow(&[&format!("request: {{ url: '{}', assert: {{ status: 200 }} }}", server.url(path))]);
    let project = cluster
        .project()
        .file("config.yaml", "setup: login.yaml")
        .file(
            "login.yaml",
            flow(&[&format!("request: {{ url: '{}', extract: {{ T: $.ticket }} }}", server.url("/login"))]),
        )
        .file("flaky.yaml", get("/flaky"));
    (0..12).for_each(|n| project.write(&format!("{n}.yaml"), format!("locks: admin\n{}", get("/account?t=${T}"))));

    let run = project.test(&[".", "--grid", "--retries", "1"]).exits(0).says("14 passed (1 flaky)");
    assert!(["one", "two"].iter().all(|name| run.flows().iter().any(|flow| flow["runner"] == *name)));
    assert_eq!([server.requests_to("/login").len(), server.requests_to("/account").len()], [1, 12]);
    assert!(
        server.requests_to("/account").iter().all(|request| request.header("cookie") == Some("sid=a1b2c3d4e5f6a7b8"))
    );
    assert!(!run.report.to_string().contains("z9y8x7w6v5u4t3s2"));
}

#[test]
fn a_phones_flow_goes_to_the_runner_that_has_that_phone() {
    let Some(cluster) = Cluster::new() else { return };
    let adb = Adb::with(&[("first", "device"), ("second", "device"), ("third", "offline")]);
    let _bare = cluster.runner_in(cluster.project().env("PATH", ""), "bare", &[]);
    let project = cluster.project();
    (0..4).for_each(|n| project.write(&format!("{n}.yaml"), format!("appId: {PACKAGE}\ncommands: [launchApp]")));
    project.run(&["test", ".", "--grid"]).exits(2).says("needs an android device");

    let _lab = cluster.runner_in(cluster.joined(adb.project()), "lab", &[]);
    assert!(project.test(&[".", "--grid"]).exits(0).flows().iter().all(|flow| flow["runner"] == "lab"));
    let run = project.test(&[".", "--grid", "--device", "second"]).exits(0);
    assert!(run.flows().iter().all(|flow| flow["device"]["id"] == "second"));
    project
        .run(&["test", ".", "--grid", "--device", "third"])
        .exits(2)
        .says("the device third")
        .says("first (android)");
}

#[test]
fn a_coordinator_with_tls_is_trusted_only_by_its_certificate() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let files =
        Project::new().file("cert.pem", identity.cert.pem()).file("key.pem", identity.signing_key.serialize_pem());
    let [cert, key] = ["cert.pem", "key.pem"].map(|name| files.path(name).display().to_string());
    let Some(cluster) = Cluster::at("127.0.0.1", &["--tls", "--tlscert", &cert, "--tlskey", &key]) else { return };
    cluster.project().run(&["runner", "--list"]).exits(2).says("certificate");
    cluster.project().env("RUNNER_CA_CERT", cert).run(&["runner", "--list"]).exits(0).says("No runner has joined");
}
