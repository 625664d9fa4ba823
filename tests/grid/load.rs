//! `airstep load`, against servers on loopback.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::any;
use serde_json::Value;

use crate::cluster::{Cluster, flow};
use crate::support::{Project, Run, Server, Site, engine};

fn slow(ms: u64) -> Server {
    Site::new().route("/", any(move || tokio::time::sleep(Duration::from_millis(ms)))).serve()
}

fn getting(project: Project, server: &Server, path: &str) -> Project {
    project.env("APP", server.url("")).file("a.yaml", flow(&[&format!("request: ${{APP}}{path}")]))
}

fn load(project: &Project, args: &str) -> Run {
    _ = std::fs::remove_file(project.path("load.json"));
    let args: Vec<_> = ["load", "a.yaml", "--output", "load.json"].into_iter().chain(args.split(' ')).collect();
    let run = project.run(&args);
    let report =
        std::fs::read(project.path("load.json")).map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap());
    Run { report, ..run }
}

#[test]
fn every_request_is_counted_and_thresholds_decide() {
    let server = slow(30);
    let project = getting(Project::new(), &server, "/?user=${WORKER_INDEX}");
    let run = load(&project, "--users 3 --duration 500ms -t p95<20s,rate>1 --output load.html").exits(0);
    assert!(["rounds", "requests"].iter().all(|kind| run.report[kind]["count"] == server.requests().len()), "{run}");
    assert_eq!(server.requests().iter().map(|request| request.query.clone()).collect::<HashSet<_>>().len(), 3);
    assert!(run.report["rounds"]["latencyMs"]["p50"].as_f64().unwrap() >= 30.0);
    assert!(project.read("load.html").contains(r#"<path class="line p95""#));
    load(&project, "--duration 200ms -t p50<20ms").exits(1).says("✗ p50<20ms");
    load(&project, "-t p95<200").exits(2).says("give its unit");
}

#[test]
fn a_5xx_reply_fails_its_round_even_with_no_assertion() {
    let calls = Arc::new(AtomicUsize::new(0));
    let reply = move || async move {
        if calls.fetch_add(1, SeqCst).is_multiple_of(4) { StatusCode::BAD_GATEWAY } else { StatusCode::OK }
    };
    let server = Site::new().route("/", any(reply)).serve();
    let project = getting(Project::new().env("TOKEN", "t0p-s3cret"), &server, "/?t=${TOKEN}");
    let run = load(&project, "--users 2 --duration 500ms").exits(1).says("502 from GET").never_says("t0p-s3cret");
    assert_eq!(run.report["rounds"]["failed"], server.requests().len().div_ceil(4));
    load(&project, "--users 2 --duration 500ms -t failed<60%").exits(0);
}

#[test]
fn a_rate_is_kept_or_the_run_fails_with_the_wait_counted() {
    let server = slow(100);
    let project = getting(Project::new(), &server, "/");
    let run = load(&project, "--rate 20 --duration 1s").exits(0);
    assert_eq!((run.report["rounds"]["count"].as_u64(), server.requests().len()), (Some(20), 20));
    let run = load(&project, "--rate 50 --duration 1s --users 1 -t rate<99").exits(1).says("✗ the rate is kept");
    assert!(run.report["rounds"]["latencyMs"]["max"].as_f64().unwrap() > 300.0, "{run}");
}

#[test]
fn a_server_that_never_answers_cannot_hold_the_run_or_pass_it() {
    let server = Site::new().stall("/").serve();
    let run = load(&getting(Project::new(), &server, "/"), "--users 2 --duration 300ms --grace 200ms");
    assert_eq!(run.exits(1).says("2 × still running").report["rounds"]["failed"], 2);
}

#[test]
fn only_the_hosts_that_the_flow_names_are_reached() {
    let other = slow(0);
    let there = other.url("/");
    let server = Site::new().route("/", any(move || async move { Redirect::to(&there) })).serve();
    let project = getting(Project::new(), &server, "/");
    load(&project, "--users 1 --duration 300ms").exits(1).says(&other.address.to_string());
    assert!(other.requests().is_empty());
    load(&project, &format!("--users 1 --duration 300ms --allow-host {}", other.address)).exits(0);
    project.write("a.yaml", flow(&[&format!("evalScript: http.get('{}')", other.url("/"))]));
    load(&project, "--duration 100ms").exits(2).says("names no host");
}

#[test]
fn each_round_in_a_browser_is_a_new_visitor_and_leaves_other_hosts_alone() {
    let Some(_) = engine("light") else { return };
    let other = slow(0);
    let page =
        format!("<h1>Shop</h1><script src='{}'></script><script>document.cookie = 'seen=1'</script>", other.url("/"));
    let server = Site::new().page("/", &page).serve();
    let project = Project::new()
        .file("a.yaml", format!("appId: {}\ncommands: [launchApp, assertVisible: Shop]", server.url("/")));
    let run = load(&project, "--users 2 --duration 1500ms").exits(0);
    assert_eq!(run.report["steps"][1]["count"], server.requests_to("/").len());
    assert!(
        other.requests().is_empty() && server.requests_to("/").iter().all(|request| request.header("cookie").is_none())
    );
}

#[test]
fn a_lock_that_all_users_would_share_is_refused() {
    let text = |lock: &str| format!("locks: '{lock}'\n{}", flow(&["request: ${APP}"]));
    let server = slow(0);
    let project = Project::new().env("APP", server.url("/")).file("a.yaml", text("admin"));
    load(&project, "--duration 100ms").exits(2).says("lock `admin`");
    load(&project.file("a.yaml", text("user-${WORKER_INDEX}")), "--duration 300ms").exits(0);
}

#[test]
fn runners_share_the_users_and_the_rate_after_one_login() {
    let Some(cluster) = Cluster::new() else { return };
    let _runners = ["one", "two"].map(|name| cluster.runner(name, &[]));
    let server = Site::new().page("/", "").route("/login", any(|| async { [("set-cookie", "sid=1")] })).serve();
    let project = getting(cluster.project(), &server, "/?user=${WORKER_INDEX}");
    let project = project.file("config.yaml", "setup: login.yaml").file("login.yaml", flow(&["request: ${APP}/login"]));
    let run = load(&project, "--grid --rate 21 --users 30 --duration 1s").exits(0);
    assert_eq!((&run.report["runners"], &run.report["rounds"]["count"]), (&["one", "two"].into(), &21.into()));
    let requests = server.requests_to("/");
    assert_eq!(requests.iter().map(|request| &request.query).collect::<HashSet<_>>().len(), 21);
    assert!(
        server.requests_to("/login").len() == 1 && requests.iter().all(|request| request.header("cookie").is_some())
    );
}
