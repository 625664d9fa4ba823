//! The pages, and the tables of cases that are run on them.

use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::any;

use crate::support::*;

fn read(name: &str) -> String {
    std::fs::read_to_string(repo(&format!("tests/convert/{name}"))).unwrap()
}

fn tenant(headers: &HeaderMap) -> &str {
    headers.get("x-tenant").map_or("none", |value| value.to_str().unwrap())
}

/// The site, and another origin to which its `/away` redirects.
pub fn serve() -> [Server; 2] {
    let echo = |headers: HeaderMap| async move { Html(format!("<p>Tenant {}</p>", tenant(&headers))) };
    let other = Site::new().route("/", any(echo)).serve();
    let away = Redirect::temporary(&other.url("/"));
    let gate = |headers: HeaderMap| async move {
        // ada:hunter2
        if headers.get("authorization").is_some_and(|login| login == "Basic YWRhOmh1bnRlcjI=") {
            return Html(format!("<p>Inside {}</p>", tenant(&headers))).into_response();
        }
        (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic realm=gate")], "Closed").into_response()
    };
    let site = Site::new()
        .page("/", &read("page.html"))
        .page("/more", &read("more.html"))
        .page("/inner", "<p>In frame</p>")
        .file("/data", "application/json", r#"{"a":"x","b":[1]}"#)
        .route("/gate", any(gate))
        .route("/away", any(move || async move { away }));
    [site.serve(), other]
}

/// The title of each case, whether it passes, and its code. `AIRSTEP_TEST_CASES` is a pattern that picks some.
pub fn cases(table: &str) -> Vec<(String, bool, String)> {
    let chosen = regex::Regex::new(&std::env::var("AIRSTEP_TEST_CASES").unwrap_or_default()).unwrap();
    let case = |(at, line): (usize, &str)| {
        let (verdict, code) = line.split_once(' ').unwrap();
        (format!("line {}", at + 1), verdict == "pass", code.to_owned())
    };
    let all: Vec<_> =
        read(table).lines().enumerate().skip(1).filter(|(_, line)| chosen.is_match(line)).map(case).collect();
    assert!(!all.is_empty());
    all
}
