//! Requests in the HTTP Archive format, version 1.2. Responses have no bodies.

use std::time::Instant;

use hyper::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};
use url::Url;

use crate::guard::{Exchange, Headers};
use crate::secrets::{MASK, is_credential_name, is_secret_name};

pub(super) fn log(mut entries: Vec<Value>) -> Value {
    let start = |entry: &Value| entry["_startMs"].as_f64().unwrap_or_default();
    entries.sort_by(|left, right| start(left).total_cmp(&start(right)));
    let creator = json!({ "name": "airstep", "version": env!("CARGO_PKG_VERSION") });
    json!({ "log": { "version": "1.2", "creator": creator, "entries": entries } })
}

/// A cookie keeps its name and attributes, and a credential nothing, however short or plain it is.
fn masked(name: &str, value: &str) -> String {
    let cookie = |pair: &str| format!("{}={MASK}", pair.split_once('=').map_or("", |(name, _)| name));
    match name {
        "cookie" => value.split(';').map(cookie).collect::<Vec<_>>().join(";"),
        "set-cookie" => cookie(value) + value.find(';').map_or("", |end| &value[end..]),
        _ if !name.starts_with("access-control") && (is_credential_name(name) || is_secret_name(name)) => MASK.into(),
        _ => value.into(),
    }
}

/// The same for the fields of a form or of JSON.
fn masked_body(body: &str, kind: &str) -> String {
    fn mask_fields(value: &mut Value) -> bool {
        let mask = |(name, field): (&String, &mut Value)| match field {
            Value::String(text) if is_credential_name(name) => std::mem::replace(text, MASK.into()) != MASK,
            _ => mask_fields(field),
        };
        match value {
            Value::Object(fields) => fields.iter_mut().map(mask).filter(|changed| *changed).count() > 0,
            Value::Array(items) => items.iter_mut().map(mask_fields).filter(|changed| *changed).count() > 0,
            _ => false,
        }
    }
    if kind.contains("urlencoded") {
        let field = |pair: &str| match pair.split_once('=') {
            Some((name, _)) if is_credential_name(name) => format!("{name}={MASK}"),
            _ => pair.into(),
        };
        return body.split('&').map(field).collect::<Vec<_>>().join("&");
    }
    let mut json = serde_json::from_str(body).unwrap_or_default();
    if mask_fields(&mut json) { json.to_string() } else { body.into() }
}

fn listed(Headers(headers): &Headers) -> Value {
    headers.iter().map(|(name, value)| json!({ "name": name, "value": masked(name, value) })).collect()
}

pub(super) fn entry(exchange: &Exchange, kind: &str, browser: &str, flow_start: Instant) -> Value {
    let Exchange { method, url, sent, body, status, received, error, started, took, .. } = exchange;
    let ms = |duration: std::time::Duration| duration.as_micros() as f64 / 1000.0;
    let time = ms(took.unwrap_or(started.elapsed()));
    let pairs = |url: Url| url.query_pairs().map(|(name, value)| json!({ "name": name, "value": value })).collect();
    let mut request = json!({
        "method": method, "url": url, "httpVersion": "", "cookies": [], "headers": listed(sent),
        "queryString": Url::parse(url).map_or(Vec::new(), pairs), "headersSize": -1,
        "bodySize": body.as_ref().map_or(-1, |body| body.len() as i64),
    });
    if let Some(body) = body.as_ref().filter(|body| !body.is_empty()) {
        let kind = sent.get("content-type").unwrap_or_default();
        request["postData"] = json!({ "text": masked_body(body, &kind), "mimeType": kind });
    }
    let size = received.get("content-length").and_then(|length| length.parse::<i64>().ok());
    let response = json!({
        "status": status.unwrap_or_default(),
        "statusText": status.and_then(|status| StatusCode::from_u16(status).ok()?.canonical_reason()).unwrap_or_default(),
        "httpVersion": "", "cookies": [], "headers": listed(received),
        "content": { "size": size.unwrap_or_default(), "mimeType": received.get("content-type").unwrap_or_default() },
        "redirectURL": received.get("location").unwrap_or_default(), "headersSize": -1, "bodySize": size.unwrap_or(-1),
        "_error": error,
    });
    json!({
        "startedDateTime": format!("{:.3}", Timestamp::now() - started.elapsed()), "time": time,
        "request": request, "response": response, "cache": {}, "timings": { "send": 0, "wait": time, "receive": 0 },
        "_resourceType": kind.to_lowercase(), "_browser": browser, "_startMs": ms(started.saturating_duration_since(flow_start)),
    })
}
