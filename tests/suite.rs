mod support;

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use axum::routing::get;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use support::{Project, Server, Site, any_engine, engine, engines, wait_until};

const PASSING: &str = "- assertTrue: ${true}\n";
const FAILING: &str = "- assertTrue: ${false}\n";

fn calling(path: &str) -> String {
    format!("- request: {{ url: '${{BASE}}{path}', assert: {{ status: 200 }} }}\n")
}

fn project_on(server: &Server) -> Project {
    Project::new().env("BASE", server.url(""))
}

fn column(report: &Value, key: &str) -> Value {
    report["flows"].as_array().unwrap().iter().map(|flow| flow[key].clone()).collect()
}

#[test]
fn r17_an_empty_selection_is_an_error() {
    let project = Project::new().file("empty/notes.txt", "").file("flows/a.yaml", PASSING);
    project.run(&["test", "empty"]).exits(2).says("no flow was selected");
    project.run(&["test", "flows", "--include-tags", "nightly"]).exits(2).says("no flow was selected");
    project.run(&["test", "flows", "--include-tags", ""]).exits(0);
}

#[test]
fn one_invalid_flow_or_unset_parameter_stops_all_from_running() {
    let server = Site::new().page("/", "").serve();
    let project = project_on(&server).file("a.yaml", calling("/"));
    project.write("b.yaml", "- tapOnn: Save");
    project.run(&["test", "."]).exits(2).says("tapOnn");
    project.write("b.yaml", format!("params: {{ WHO: {{ required: true }} }}\ncommands:\n{PASSING}"));
    project.run(&["test", "."]).exits(2).says("WHO");
    assert!(server.requests().is_empty());
    project.run(&["test", ".", "-e", "WHO=Ada"]).exits(0);
}

#[test]
fn a_wrong_shard_is_refused_and_maestros_flags_are_accepted() {
    let project = Project::new().file("a.yaml", PASSING);
    project.run(&["test", "a.yaml", "--shard", "0/2"]).exits(2).says("from 1 to N");
    project.run(&["test", "a.yaml", "-p", "Web", "--headless", "--browser", "managed"]).exits(0);
}

#[test]
fn a_flag_beats_the_config_which_beats_the_environment() {
    let project = ["SERVO", "LIGHTPANDA", "CHROMIUM"]
        .iter()
        .fold(Project::new(), |project, name| project.env(&format!("RUNNER_{name}_PATH"), "absent"))
        .env("RUNNER_ENGINE", "chromium")
        .file("a.yaml", "- back");
    project.run(&["test", "."]).exits(2).says("RUNNER_CHROMIUM_PATH");
    project.write("config.yaml", "engine: light");
    project.run(&["test", "."]).exits(2).says("RUNNER_LIGHTPANDA_PATH");
    project.run(&["test", ".", "--engine", "servo"]).exits(2).says("RUNNER_SERVO_PATH");
    project.write("a.yaml", PASSING);
    project.run(&["test", "."]).exits(0);
}

#[test]
fn workers_run_flows_side_by_side() {
    let barrier = Arc::new(tokio::sync::Barrier::new(3));
    let server = Site::new().route("/meet", get(async move || _ = barrier.wait().await)).serve();
    let project = ["a", "b", "c"]
        .iter()
        .fold(project_on(&server), |project, name| project.file(&format!("{name}.yaml"), calling("/meet")));
    let run = project.test(&[".", "--workers", "3"]).exits(0);
    assert_eq!(column(&run.report, "name"), json!(["a", "b", "c"]));
}

#[test]
fn ordered_flows_run_first_stay_in_one_shard_and_may_stop_at_a_failure() {
    let order = "executionOrder:\n  flowsOrder: [z, y, x]\n";
    let project =
        Project::new().file("a.yaml", PASSING).file("x.yaml", PASSING).file("y.yaml", FAILING).file("z.yaml", PASSING);
    project.write("config.yaml", order);
    let run = project.test(&["--shard", "1/2"]).exits(1);
    assert_eq!(
        [column(&run.report, "name"), column(&run.report, "passed")],
        [json!(["z", "y", "x"]), json!([true, false, true])]
    );

    project.write("config.yaml", format!("{order}  continueOnFailure: false"));
    let run = project.test(&[]).exits(1).says("2 passed, 1 failed, 1 skipped");
    assert_eq!(column(&run.report, "skipped"), json!([null, null, true, null]));
}

#[test]
fn a_pass_on_retry_is_flaky_and_retries_are_off_by_default() {
    let calls = Arc::new(AtomicUsize::new(0));
    let third_time =
        async move || if calls.fetch_add(1, Ordering::SeqCst) < 2 { StatusCode::BAD_GATEWAY } else { StatusCode::OK };
    let server = Site::new().route("/", get(third_time)).serve();
    let project = project_on(&server).file("a.yaml", calling("/"));
    project.test(&["a.yaml"]).exits(1);
    let run = project.test(&["a.yaml", "--retries", "5"]).exits(0).says("1 passed (1 flaky)").says("attempt 1: step 1");
    assert_eq!(
        (&run.flow("a")["flaky"], &run.flow("a")["earlierAttempts"][0]["status"]),
        (&json!(true), &json!("failed"))
    );
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn an_interrupt_still_writes_a_report_that_lists_every_flow() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let server = Site::new().stall("/").serve();
        let project = project_on(&server).file("a.yaml", PASSING).file("b.yaml", calling("/")).file("c.yaml", PASSING);
        let started = project.start(&["test", ".", "--workers", "1", "--report", "json"]);
        wait_until("the second flow is waiting", || !server.requests().is_empty());
        started.signal(signal);
        started.finish().exits(2);
        assert_eq!(column(&project.read_json("report.json"), "status"), json!(["passed", "error", "error"]));
    }
}

#[test]
fn flows_of_one_name_keep_their_screenshots_apart() {
    let Some(engine) = engine("servo") else { return };
    let server = Site::new().page("/", "<p>Hello").serve();
    let flow = "- openLink: ${BASE}\n- takeScreenshot: home";
    let project = project_on(&server).file("shop/login.yaml", flow).file("admin/login.yaml", flow);
    project.run(&["test", "shop", "admin", "--engine", engine]).exits(0);
    project.run(&["test", "shop", "--engine", engine, "--test-output-dir", "alone"]).exits(0);
    for path in ["airstep-output/shop-login/home.png", "airstep-output/admin-login/home.png", "alone/home.png"] {
        assert!(project.path(path).is_file(), "{path}");
    }
}

/// Says what it found from an earlier visit, then leaves a mark everywhere.
const MARKING_PAGE: &str = "<p id=out></p><script>
    const found = [document.cookie, localStorage.mark, sessionStorage.mark, window.name].filter(Boolean);
    document.cookie = 'mark=cookie; max-age=600';
    localStorage.mark = 'local'; sessionStorage.mark = 'session'; window.name = 'name';
    const opening = indexedDB.open('marks');
    let created = false;
    opening.onupgradeneeded = () => { created = true; opening.result.createObjectStore('marks').put(1, 'mark'); };
    opening.onsuccess = () => {
        opening.result.close();
        out.textContent = 'Found: ' + (found.concat(created ? [] : 'database').join(' ') || 'nothing');
    };
</script>";

#[test]
fn no_cookie_storage_or_database_crosses_flows() {
    let flow = "- openLink: ${BASE}/first\n- assertVisible: 'Found: nothing'\n\
        - openLink: ${BASE}/second\n- assertVisible: { contains: 'Found: mark=cookie local session' }\n\
        - assertVisible: { contains: database }";
    for engine in engines() {
        let server = Site::new().page("/first", MARKING_PAGE).page("/second", MARKING_PAGE).serve();
        let project =
            (1..=4).fold(project_on(&server), |project, number| project.file(&format!("{number}.yaml"), flow));
        project.run(&["test", ".", "--engine", engine, "--workers", "2"]).exits(0).says("4 passed");
    }
}

fn children_of(parent: u32) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{parent}/task")).unwrap().flatten();
    let lists: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().map(|pid| Pid::from_raw(pid.parse().unwrap())).collect()
}

#[test]
fn r49_a_dead_worker_costs_one_flow_and_no_cookie_crosses() {
    let page = "<p id=out></p><script>document.cookie = `c${location.search.slice(1)}=1`; out.textContent = document.cookie</script>";
    for engine in engines() {
        let server = Site::new().page("/", page).page("/waiting", "").serve();
        let project = project_on(&server);
        for number in 1..=9 {
            let visit = format!("- openLink: ${{BASE}}/?{number}\n- assertVisible: c{number}=1\n");
            let wait = "- openLink: ${BASE}/waiting\n- assertVisible: { text: Never, timeout: 120000 }";
            project.write(&format!("{number}.yaml"), visit + if number == 2 { wait } else { "" });
        }
        let started = project.start(&["test", ".", "--engine", engine, "--workers", "3", "--report", "json"]);
        started.wait_for("✓ passed", 8);
        wait_until("the second flow is waiting", || !server.requests_to("/waiting").is_empty());
        children_of(started.id()).into_iter().for_each(|engine| _ = kill(engine, Signal::SIGKILL));
        started.finish().exits(2).says("8 passed, 1 error");
        let report = project.read_json("report.json");
        assert_eq!(column(&report, "name"), json!(["1", "2", "3", "4", "5", "6", "7", "8", "9"]));
        assert_eq!(report["flows"][1]["status"], "error", "{engine}");
    }
}

#[test]
fn the_viewport_and_timeout_flags_reach_the_flow() {
    let Some(engine) = any_engine() else { return };
    let server = Site::new()
        .page("/", "<p id=out></p><script>out.textContent = innerWidth + 'x' + innerHeight</script>")
        .serve();
    let flow = "- openLink: ${BASE}\n- assertVisible: 500x400\n- assertVisible: Never";
    let project = project_on(&server).file("a.yaml", flow).file("config.yaml", "timeout: 600000");
    project.test(&["--engine", engine, "--viewport", "500x400", "--timeout", "500"]).fails_at(3);
}

#[test]
fn a_served_folder_is_base_and_keeps_hidden_files_to_itself() {
    let refused = |path| format!("- request: {{ url: '${{BASE}}{path}', assert: {{ status: 404 }} }}\n");
    let project = Project::new()
        .file("e2e/config.yaml", "webServer: { dir: site }")
        .file("e2e/site/index.html", "Hello")
        .file("e2e/site/.env", "A=1")
        .file(
            "e2e/a.yaml",
            [calling("/"), refused("/.env"), refused("/%2eenv"), refused("/..%2fconfig.yaml")].concat(),
        );
    project.run(&["test", "e2e"]).exits(0);
    project.write("e2e/config.yaml", "webServer: { dir: sight }");
    project.run(&["test", "e2e"]).exits(2).says("e2e/sight does not exist");
}

/// A project whose app is a grandchild process that is slow to start, and the app's address.
fn project_with_app(flow: &str) -> (Project, String) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let app = format!(
        "require('http').createServer((request, response) => request.url == '/stall' ? \
         require('fs').writeFileSync('stalled', '') : response.end()).listen({}, '127.0.0.1')",
        address.port()
    );
    let config = format!("webServer: {{ command: 'sleep 0.2; node app.js; true', url: 'http://{address}/' }}");
    (
        Project::new().file("e2e/app.js", app).file("e2e/config.yaml", config).file("e2e/a.yaml", flow),
        address.to_string(),
    )
}

#[test]
fn a_started_app_is_awaited_and_stopped() {
    let (project, address) = project_with_app(&calling("/"));
    project.run(&["test", "e2e"]).exits(0);
    assert!(TcpStream::connect(address).is_err());
}

#[test]
fn a_started_app_ends_even_when_airstep_is_killed() {
    let (project, address) = project_with_app(&calling("/stall"));
    let started = project.start(&["test", "e2e"]);
    wait_until("the flow is waiting", || project.path("e2e/stalled").exists());
    started.signal(Signal::SIGKILL);
    wait_until("the app is gone", || TcpStream::connect(&address).is_err());
}

#[test]
fn an_app_that_fails_or_whose_address_is_taken_is_an_error() {
    let (project, _) = project_with_app(PASSING);
    let project = project.env("DB_PASSWORD", "hunter2").file("e2e/app.js", "");
    let config =
        project.read("e2e/config.yaml").replace("node app.js; true", "echo no database for $DB_PASSWORD; exit 7");
    project.write("e2e/config.yaml", config);
    project.run(&["test", "e2e"]).exits(2).says("exit status: 7").says("no database for ***");

    let other = Site::new().serve();
    project.write("e2e/config.yaml", format!("webServer: {{ command: 'true', url: '{}' }}", other.url("")));
    project.run(&["test", "e2e"]).exits(2).says("answers already");
}

#[test]
fn watch_reruns_the_flows_that_an_edit_touches_and_survives_a_bad_one() {
    let server = Site::new().page("/a", "").page("/b", "").serve();
    let project = project_on(&server)
        .file("a.yaml", "- runFlow: parts/call.helper.yaml")
        .file("parts/call.helper.yaml", calling("/a"))
        .file("b.yaml", calling("/b"));
    let started = project.start(&["test", ".", "--watch", "--report", "json"]);
    let mut runs = 1;
    started.wait_for("Watching", runs);
    for (path, content, calls) in [
        ("parts/call.helper.yaml", calling("/a") + PASSING, [2, 1]),
        ("b.yaml", "- tapOnn: Save".to_owned(), [2, 1]),
        ("b.yaml", calling("/b"), [3, 2]),
        ("new/c.flow.yaml", calling("/b"), [3, 3]),
    ] {
        project.write("app.log", path);
        project.write(path, content);
        runs += 1;
        started.wait_for("Watching", runs);
        assert_eq!(["/a", "/b"].map(|path| server.requests_to(path).len()), calls, "after editing {path}");
    }
    started.signal(Signal::SIGINT);
    started.finish().exits(0).says("tapOnn");
}
