//! `route`, `assertRequest` and `allowedHosts`.

use axum::response::Redirect;
use axum::routing::{any, get};

use super::getting_in::Tls;
use super::*;

const SHOP: &str = "<button onclick=\"ask('/api/orders?page=1')\">Load</button>
    <button onclick=\"ask('/api/orders', {method: 'POST', headers: {'content-type': 'application/json'}, body: '{&quot;item&quot;:&quot;milk&quot;}'})\">Save</button>
    <button onclick=\"ask(`https://rates.localhost:${location.port}/eur`, {method: 'PUT', headers: {'x-client': 'shop'}})\">Rates</button>
    <button onclick=\"ask('/api/old')\">Old</button><p id=out></p>
    <script>const ask = (...how) => (out.textContent = 'Loading', fetch(...how).then(async (r) => r.status + ' ' + await r.text(), () => 'Offline').then((text) => out.textContent = text))</script>";

fn shop() -> Server {
    let orders = any(async || ([("cache-control", "max-age=600")], "real"));
    Site::new()
        .page("/", SHOP)
        .route("/api/orders", orders)
        .route("/api/old", get(async || Redirect::to("/api/orders")))
        .serve()
}

#[test]
fn routes_answer_abort_and_delay_over_http_and_https() {
    let server = shop();
    let tls = Tls::before(&server, false);
    let sees = |text| format!("assertVisible: '{text}'");
    let (real, offline) = (sees("200 real"), sees("Offline"));
    let steps = [
        "tapOn: Load",
        &real,
        "route: { url: /api/orders, method: get, status: 503, json: [1, two] }",
        "tapOn: Load",
        &sees("503 [1,\"two\"]"),
        "tapOn: Save",
        &real,
        "route: { url: '**/orders', abort: true, times: 1 }",
        "tapOn: Save",
        &offline,
        "tapOn: Save",
        &real,
        "unroute: /api/orders",
        "route: { url: '/api/*?page=1', delay: 1500 }",
        "tapOn: Load",
        &sees("Loading"),
        &real,
        "route: { url: 'https://rates.localhost:*', file: rates.txt }",
        "tapOn: Rates",
        &sees("200 1.08"),
        "unroute",
        "tapOn: Rates",
        &offline,
    ];
    let project = tls
        .project()
        .file("rates.txt", "1.08")
        .file("1-plain.yaml", flow(&tls.url, &["tapOn: Save", &real]))
        .file("2-https.yaml", flow(&tls.url, &steps))
        .file("3-http.yaml", flow(&server.url(""), &steps))
        .file("4-no-route-is-left.yaml", flow(&tls.url, &["tapOn: Load", &real]))
        .file(
            "5-page.yaml",
            flow_with(
                "",
                &[
                    "route: { url: 'https://gone.localhost:*', body: <h1>Stub</h1> }",
                    &format!("openLink: gone.localhost:{}/a", server.address.port()),
                    "assertVisible: Stub",
                ],
            ),
        );
    for engine in full_engines() {
        let posts = || server.requests().iter().filter(|request| request.method == "POST").count();
        let before = posts();
        project.test(&["--engine", engine, "--workers", "1", "."]).exits(0);
        assert_eq!(posts() - before, 5, "{engine}: an aborted request must not reach the server");
    }
    if let Some(light) = engine("light") {
        project.test(&["--engine", light, "3-http.yaml"]).fails_at(4).says("the light engine cannot do `route`");
    }
}

#[test]
fn routes_and_assertions_hold_for_request() {
    let server = shop();
    let header = format!("device: none\nhttp: {{ baseUrl: '{}' }}", server.url(""));
    let steps = [
        "route: { url: /api/orders, status: 418, json: { a: 1 } }",
        "request: { url: /api/old, assert: { status: 418, json: { $.a: 1 } } }",
        "assertRequest: { url: /api/orders, status: 418 }",
        "route: { url: /api/old, abort: true }",
        "request: /api/old",
    ];
    let run = Project::new()
        .file("a.yaml", flow_with(&header, &steps))
        .test(&["a.yaml"])
        .fails_at(5)
        .says("a route aborted it");
    assert!(log_of(&run.flows()[0], 1).ends_with("418, from a route") && server.requests().len() == 1);
}

#[test]
fn a_request_is_asserted_once_and_by_what_it_sent() {
    let server = shop();
    let with = |steps: &[&str]| flow(&server.url(""), &[&["tapOn: Save"], steps].concat());
    let right = "assertRequest: { url: /api/orders, method: post, status: 2xx, json: { $.item: milk }, headers: { Content-Type: { contains: json } } }";
    let project = Project::new()
        .file(
            "right.yaml",
            with(&[
                right,
                "assertRequest: { url: /api/*, times: 1 }",
                "tapOn: Old",
                "assertRequest: { url: /api/old, status: 303 }",
                "assertRequest: { url: /api/orders, method: GET }",
            ]),
        )
        .file("twice.yaml", with(&[right, "assertRequest: { url: /api/orders, timeout: 300 }"]))
        .file(
            "body.yaml",
            with(&[
                "assertVisible: 200 real",
                "assertRequest: { url: /api/orders, json: { $.item: eggs }, timeout: 300 }",
            ]),
        )
        .file("never.yaml", with(&["assertRequest: { url: /api/orders, times: 0, timeout: 1000 }"]))
        .file(
            "not-the-pages.yaml",
            with(&[&format!("request: {}", server.url("/api/old")), "assertRequest: { url: /api/old, timeout: 300 }"]),
        );
    for engine in full_engines() {
        let failures = [
            ("twice", 4, "beyond the 1"),
            ("body", 4, "$.item is not as expected"),
            ("never", 3, "is 1, not 0"),
            ("not-the-pages", 4, "there was no request"),
        ];
        only_these_fail(&project.test(&["--engine", engine, "."]), &failures);
    }
}

#[test]
fn a_cdn_that_never_answers_is_blocked_at_once_or_else_named() {
    let cdn = Site::new().stall("/lib.js").serve();
    let host = format!("cdn.localhost:{}", cdn.address.port());
    let page = format!("<script src='http://{host}/lib.js'></script><p>Ready");
    let project =
        Project::new().file("site/index.html", page).file("a.yaml", flow("${BASE}", &["assertVisible: Ready"]));
    for engine in engines() {
        project.write("config.yaml", "webServer: { dir: site }\nallowedHosts: [app.corp, '*.corp']");
        let before = cdn.requests().len();
        let run =
            project.test(&["--engine", engine]).exits(0).says(&format!("Blocked by allowedHosts (flows): {host} (1)"));
        assert!(run.flows()[0]["blocked"] == serde_json::json!([host]) && cdn.requests().len() == before, "{run}");
        if engine != "light" {
            project.write("config.yaml", "webServer: { dir: site }");
            project
                .test(&["--engine", engine, "--timeout", "500"])
                .fails_at(1)
                .says("did not load within 10 s")
                .says(&host);
        }
    }
}

#[test]
fn allowed_hosts_hold_for_links_redirects_requests_and_scripts() {
    let outside = Site::new().page("/", "<p>Outside").serve();
    let (far, target) = (named(&outside, "far"), named(&outside, "far"));
    let server =
        Site::new().page("/", "<p>Home").route("/away", get(move || async move { Redirect::to(&target) })).serve();
    let away = server.url("/away");
    let project = Project::new()
        .env("APP", server.url(""))
        .file("config.yaml", "allowedHosts: ${APP}")
        .file("link.yaml", format!("- openLink: {far}"))
        .file("redirect.yaml", format!("- openLink: {away}"))
        .file("request.yaml", format!("- request: {away}"))
        .file("script.yaml", format!("- evalScript: http.get('{far}')"))
        .file(
            "stub.yaml",
            format!("- route: {{ url: '{far}', body: <p>Stub }}\n- openLink: {far}\n- assertVisible: Stub"),
        );
    for engine in full_engines() {
        let failures = ["link", "redirect", "request", "script"]
            .map(|name| (name, 1, "is blocked, since it is not in the config's `allowedHosts`"));
        only_these_fail(
            &project.test(&["--engine", engine]).says(&format!("far.localhost:{} (4)", outside.address.port())),
            &failures,
        );
    }
    assert!(outside.requests().is_empty());
    project.test(&["--cdp-url", &server.url(""), "--engine", "chromium"]).exits(2);
    project.write("config.yaml", "allowedHosts: []");
    project.test(&[]).exits(2).says("`allowedHosts` is empty");
}

#[test]
fn flows_that_share_a_chromium_keep_their_own_routes() {
    let (Some(engine), server) = (engine("chromium"), shop()) else { return };
    let steps = ["route: { url: /api/orders, body: '${n}', delay: 2000 }", "tapOn: Load", "assertVisible: 200 ${n}"];
    let rows = (1..=10).fold("n".to_owned(), |rows, number| format!("{rows}\n{number}"));
    let project = Project::new()
        .file("rows.csv", rows)
        .file("a.yaml", "data: rows.csv\n".to_owned() + &flow(&server.url(""), &steps));
    project.test(&["--engine", engine, "--workers", "10", "--timeout", "30000", "a.yaml"]).exits(0).says("10 passed");
}
