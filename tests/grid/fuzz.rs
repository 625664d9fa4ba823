//! `airstep fuzz`, against a shop with three planted faults that can be mended.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse};
use axum::routing::{any, post};
use serde_json::{Value, json};

use crate::cluster::{Cluster, all_text, flow};
use crate::support::{Project, Server, Site, engines_among};

const PAGE: &str = r#"<!doctype html><h1>Shop</h1>
<label>Name <input id=customer></label><label>Quantity <input id=quantity></label><label>Coupon <input id=coupon></label>
<button onclick="order()">Order</button><p id=out></p>
<script>async function order() {
  const body = JSON.stringify({ name: customer.value, quantity: quantity.value, coupon: DECODE(coupon.value) });
  const reply = await fetch('/orders', { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  out.textContent = reply.ok ? 'Thank you' : 'Refused';
}</script>"#;

/// Until it is mended, a name overflows its column, a quantity of 0 is divided by, and a `%` in a coupon throws.
fn shop() -> (Server, Arc<AtomicBool>) {
    let is_mended = Arc::new(AtomicBool::new(false));
    let [for_page, for_orders] = [is_mended.clone(), is_mended.clone()];
    let page = move || async move {
        Html(PAGE.replace("DECODE", if for_page.load(SeqCst) { "" } else { "decodeURIComponent" }))
    };
    let orders = move |Json(order): Json<Value>| async move {
        let quantity = order["quantity"].as_u64().or(order["quantity"].as_str().and_then(|text| text.parse().ok()));
        let crash = if for_orders.load(SeqCst) { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR };
        match (order["name"].as_str().map(str::len), quantity) {
            (Some(201..), _) | (_, Some(0)) => crash.into_response(),
            (Some(1..), Some(_)) => Json(json!({ "id": 7 })).into_response(),
            _ => StatusCode::BAD_REQUEST.into_response(),
        }
    };
    (Site::new().route("/", any(page)).route("/orders", post(orders)).page("/orders/{id}", "").serve(), is_mended)
}

fn api(project: Project, server: &Server) -> Project {
    let order =
        "request: { method: POST, url: '${APP}/orders', json: { name: Ann, quantity: 2, password: '${PASSWORD}' },
        assert: { status: 200 }, extract: { ID: $.id } }";
    let steps = ["runFlow: visit.helper.yaml", order, "request: ${APP}/orders/${ID}"];
    let project = project.env("APP", server.url("")).env("PASSWORD", "correct-horse");
    project.file("order.yaml", flow(&steps)).file("visit.helper.yaml", flow(&["request: ${APP}/"]))
}

fn findings(project: &Project) -> Vec<Value> {
    project.read_json("airstep-output/fuzz/order.json")["findings"].as_array().unwrap().clone()
}

fn summary(project: &Project) -> Vec<String> {
    let text = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
    findings(project).iter().map(|finding| format!("{} = {}", text(finding, "input"), text(finding, "value"))).collect()
}

#[test]
fn three_planted_faults_are_found_each_as_a_minimal_flow_that_passes_once_mended() {
    let Some(engine) = engines_among(&["light", "servo", "chromium"]).into_iter().next() else { return };
    let (server, is_mended) = shop();
    let steps = "- launchApp\n- assertVisible: Shop\n- tapOn: { id: customer }\n- inputText: Ann\n- tapOn: { id: quantity }\n\
        - inputText: 2\n- tapOn: { id: coupon }\n- inputText: SPRING\n- tapOn: Order\n- assertVisible: Thank you";
    let project = Project::new()
        .env("RUNNER_ENGINE", engine)
        .file("order.yaml", format!("appId: {}\ncommands:\n{steps}", server.url("/")));
    let run = project.run(&["fuzz", "order.yaml", "--seed", "1"]).exits(1);
    run.says("3 faults in 126 of 126 cases").says("500 from POST").says("Uncaught URIError");
    let expected =
        ["6 = 201 characters", "8 = \"0\"", "10 = \"%\""].map(|rest| format!("inputText at order.yaml:{rest}"));
    assert_eq!(summary(&project), expected);
    let minimal =
        "  - launchApp\n  - tapOn: { id: coupon }\n  - inputText: \"%\"\n  - tapOn: Order\n  - assertNoErrors\n";
    assert!(project.read("airstep-output/fuzz/order-3.yaml").ends_with(&format!("commands:\n{minimal}")));

    let run = project.test(&["airstep-output/fuzz"]).exits(1).says("3 failed");
    assert!(run.flows().iter().all(|flow| flow["failedStep"] == flow["steps"].as_array().unwrap().len()), "{run}");
    is_mended.store(true, SeqCst);
    project.test(&["airstep-output/fuzz"]).exits(0).says("3 passed");
}

#[test]
fn an_api_is_fuzzed_alike_for_one_seed_and_its_password_is_left_alone() {
    let (server, is_mended) = shop();
    let project = api(Project::new(), &server);
    let bodies = |seed| {
        let before = server.requests().len();
        project.run(&["fuzz", "order.yaml", "--seed", seed]).exits(1).says("2 faults");
        let mut bodies: Vec<_> = server.requests()[before..].iter().map(|request| request.text()).collect();
        bodies.sort();
        bodies
    };
    let first = bodies("1");
    assert!(first == bodies("1") && first != bodies("2"));
    assert_eq!(summary(&project), ["json.name at order.yaml:4 = 201 characters", "json.quantity at order.yaml:4 = 0"]);
    assert!(
        server.requests_to("/orders").iter().all(|request| request.text().contains(r#""password":"correct-horse""#))
    );
    assert!(server.requests().iter().any(|request| request.path == "/orders/%25"));
    assert!(!all_text(&project.path("airstep-output")).contains("correct-horse"));
    project.test(&["airstep-output/fuzz/order-2.yaml"]).fails_at(2).says("500 from POST");

    is_mended.store(true, SeqCst);
    project.run(&["fuzz", "order.yaml"]).exits(0).says("no fault in");
    assert!(findings(&project).is_empty() && !project.path("airstep-output/fuzz/order-1.yaml").exists());
}

#[test]
fn runners_find_what_one_host_finds() {
    let Some(cluster) = Cluster::new() else { return };
    let (runners, (server, _)) = (["one", "two"].map(|name| cluster.runner(name, &[])), shop());
    let project = api(cluster.project(), &server);
    project.run(&["fuzz", "order.yaml", "--seed", "3"]).exits(1);
    let local = project.read("airstep-output/fuzz/order.json");
    project.run(&["fuzz", "order.yaml", "--seed", "3", "--grid"]).exits(1);
    assert_eq!(project.read("airstep-output/fuzz/order.json"), local);
    runners.iter().for_each(|runner| runner.process.wait_for("fuzz order.yaml: done", 1));
}

#[test]
fn a_minimal_flow_keeps_the_login_that_it_needs_and_finds_its_files() {
    let reply = |headers: axum::http::HeaderMap, query: axum::extract::RawQuery| async move {
        let crashes = !headers.contains_key("cookie") || query.0.as_deref() == Some("page=%2D1");
        if crashes { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK }
    };
    let server =
        Site::new().route("/login", any(|| async { [("set-cookie", "sid=1")] })).route("/list", any(reply)).serve();
    let project = Project::new()
        .env("APP", server.url(""))
        .file("flows/login.helper.yaml", flow(&["request: ${APP}/login"]))
        .file("flows/order.yaml", flow(&["runFlow: login.helper.yaml", "request: ${APP}/list?page=1"]));
    project.run(&["fuzz", "flows/order.yaml"]).exits(1).says("when query.page at flows/order.yaml:4 is \"-1\"");
    project.test(&["airstep-output/fuzz/order-1.yaml"]).fails_at(3);
}

#[test]
fn a_run_that_could_judge_nothing_is_not_clean() {
    let reply = |query: axum::extract::RawQuery| async move {
        if query.0.as_deref() != Some("q=fine") {
            std::future::pending::<()>().await;
        }
    };
    let server = Site::new().route("/", any(reply)).serve();
    let project = Project::new().env("APP", server.url(""));
    let fuzz = |step: &str| {
        project.write("a.yaml", flow(&[step]));
        project.run(&["fuzz", "a.yaml", "--duration", "2s"])
    };
    fuzz("request: ${APP}/?q=fine").exits(3).says("when the time ran out");
    project.write("b.helper.yaml", flow(&["request: { url: '${APP}/', query: { q: '${Q}' }, timeout: 500 }"]));
    fuzz("runFlow: { file: b.helper.yaml, env: { Q: fine } }").exits(3).says("could not be judged");
    fuzz("request: { url: '${APP}/?q=fine', timeout: 500 }").exits(3).says("could not be judged");
    fuzz("request: { url: '${APP}/?q=fine', assert: { status: 201 } }").exits(2).says("must pass with its own values");
    fuzz("request: ${APP}/").exits(2).says("no input to vary");
}

#[test]
fn one_value_that_hangs_the_app_until_the_end_leaves_the_run_unclean() {
    let reply = |query: axum::extract::RawQuery| async move {
        if query.0.as_deref() == Some("q=NaN") {
            std::future::pending::<()>().await;
        }
    };
    let server = Site::new().route("/", any(reply)).serve();
    let project = Project::new().env("APP", server.url("")).file("a.yaml", flow(&["request: ${APP}/?q=1"]));
    project.run(&["fuzz", "a.yaml", "--duration", "5s"]).exits(3).says("is \"NaN\": it was still running");
}

#[test]
fn no_id_is_tried_that_could_be_someone_elses_record() {
    let server = Site::new().route("/orders/{id}", any(|| async {})).serve();
    let step = "request: { method: DELETE, url: '${APP}/orders/7' }";
    Project::new().env("APP", server.url("")).file("a.yaml", flow(&[step])).run(&["fuzz", "a.yaml"]).exits(0);
    let ids = server.requests().into_iter().filter_map(|request| request.path["/orders/".len()..].parse::<i32>().ok());
    assert_eq!(ids.collect::<Vec<_>>(), [7, 0]);
}
