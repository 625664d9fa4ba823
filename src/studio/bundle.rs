//! The built front end, which `npm run build` in `studio/` writes.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

macro_rules! packed {
    ($name:literal) => {
        include_bytes!(concat!("../../studio/bundle/", $name, ".gz"))
    };
}

pub fn file(path: &str) -> Option<Response> {
    let (kind, bytes): (_, &'static [u8]) = match path {
        "/" => ("text/html; charset=utf-8", packed!("index.html")),
        "/app.js" => ("text/javascript", packed!("app.js")),
        "/app.css" => ("text/css", packed!("app.css")),
        "/terminal.js" => ("text/javascript", packed!("terminal.js")),
        _ => return None,
    };
    Some(([(header::CONTENT_TYPE, kind), (header::CONTENT_ENCODING, "gzip")], bytes).into_response())
}

#[derive(Deserialize)]
struct Library {
    name: String,
    version: String,
    license: String,
    source: String,
    notice: String,
}

fn each_library(line: impl Fn(&Library) -> String) -> String {
    let libraries: Vec<Library> =
        serde_json::from_str(include_str!("../../studio/bundle/libraries.json")).expect("the build wrote it");
    libraries.iter().map(line).collect()
}

/// For `airstep licenses`.
pub fn libraries() -> String {
    let lines = each_library(|one| format!("  {} {}  {}  {}\n", one.name, one.version, one.license, one.source));
    format!("\nThe studio's front end\n{lines}")
}

pub fn library_notices() -> String {
    each_library(|one| format!("\n==== {}\n\n{}\n", one.name, one.notice))
}
