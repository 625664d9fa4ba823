//! Compares responses and rows with what a step expects.

use serde_json::{Number, Value as Json};

use super::StepError;
use crate::config::yaml::{Style, Value};
use crate::flow::{AssertRequest, Expectation, ResponseCheck, RowsCheck};
use crate::guard::{Exchange, Headers};
use crate::request::Response;

pub fn quoted(text: &str) -> String {
    Json::from(text).to_string()
}

/// A string as it is, and anything else as JSON.
pub fn text_of(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn json_of(response: &Response) -> Result<Json, StepError> {
    serde_json::from_str(&response.body).map_err(|error| {
        let message = format!("the response, with status {}, is not JSON: {error}", response.status);
        StepError::mismatch(message, "JSON", quoted(&response.body))
    })
}

pub fn check_response(check: &ResponseCheck, response: &Response) -> Result<(), StepError> {
    if let Some(status) = check.status.filter(|status| !status.matches(response.status)) {
        let message = format!("the status is {}, not {status}", response.status);
        let actual = format!("{} {}", response.status, response.body);
        return Err(StepError::mismatch(message, status.to_string(), actual.trim_end()));
    }
    check_headers(&check.headers, &response.headers)?;
    if !check.json.is_empty() {
        let body = json_of(response)?;
        for (query, expected) in check.json.iter() {
            compare(&query.to_string(), expected, query.find(&body).as_ref())?;
        }
    }
    Ok(())
}

/// A header has no types, so `content-length: 2` is text.
fn compare_text(what: &str, expected: &Expectation, actual: Option<String>) -> Result<(), StepError> {
    compare(what, &expected.fill(&mut |text| Some(text.into())), actual.map(Json::from).as_ref())
}

fn check_headers(expected: &[(String, Expectation)], actual: &Headers) -> Result<(), StepError> {
    expected
        .iter()
        .try_for_each(|(name, expected)| compare_text(&format!("the header {name}"), expected, actual.get(name)))
}

/// Checks all but the address and the method.
pub fn check_request(wanted: &AssertRequest, exchange: &Exchange) -> Result<(), StepError> {
    if let Some(status) = wanted.status.filter(|status| !exchange.status.is_some_and(|actual| status.matches(actual))) {
        let actual = exchange.status.map_or("no response".into(), |actual| actual.to_string());
        return Err(StepError::mismatch("the status is not as expected", status.to_string(), actual));
    }
    check_headers(&wanted.headers, &exchange.sent)?;
    if wanted.body.is_none() && wanted.json.is_empty() {
        return Ok(());
    }
    let body = exchange.body.as_ref().ok_or_else(|| {
        StepError::undecided("its body is a file, a stream or over 1 MiB, which the engine does not tell")
    })?;
    wanted.body.iter().try_for_each(|expected| compare_text("the body", expected, Some(body.clone())))?;
    for (query, expected) in wanted.json.iter() {
        let json = serde_json::from_str(body)
            .map_err(|_| StepError::mismatch("the body is not JSON", "JSON", quoted(body)))?;
        compare(&query.to_string(), expected, query.find(&json).as_ref())?;
    }
    Ok(())
}

/// `count` is that of the rows, or of those affected.
pub fn check_rows(check: &RowsCheck, rows: &Json, count: u64) -> Result<(), StepError> {
    if let Some(expected) = check.rows.filter(|expected| u64::from(*expected) != count) {
        let message = format!("the row count is {count}, not {expected}");
        return Err(StepError::mismatch(message, expected.to_string(), count.to_string()));
    }
    for (column, expected) in check.first.iter() {
        let first =
            rows.get(0).ok_or_else(|| StepError::mismatch("the query gave no rows", "a first row", "no rows"))?;
        let Some(actual) = first.get(column) else {
            return Err(StepError::mismatch(
                format!("the first row has no column {column}"),
                column,
                first.to_string(),
            ));
        };
        compare(&format!("the column {column}"), expected, Some(actual))?;
    }
    Ok(())
}

fn compare(what: &str, expected: &Expectation, actual: Option<&Json>) -> Result<(), StepError> {
    let wanted = || part_of(expected).map_or_else(|| expected.to_json(), |part| format!("text with {}", quoted(part)));
    match actual {
        Some(actual) if fits(expected, actual) => Ok(()),
        Some(actual) => Err(StepError::mismatch(format!("{what} is not as expected"), wanted(), actual.to_string())),
        None => Err(StepError::mismatch(format!("{what} is missing"), wanted(), "nothing")),
    }
}

/// The text of `{contains: text}`.
fn part_of(expected: &Expectation) -> Option<&str> {
    expected.get("contains").filter(|_| expected.entries().is_some_and(|entries| entries.len() == 1))?.text()
}

fn fits(expected: &Expectation, actual: &Json) -> bool {
    if let Some(part) = part_of(expected) {
        return !actual.is_null() && text_of(actual).contains(part);
    }
    match (&expected.value, actual) {
        (Value::Scalar(text, Style::Computed), _) => text_of(actual) == **text,
        (Value::Scalar(text, _), Json::String(actual)) => expected.literal().is_none() && *actual == **text,
        (Value::Scalar(..), Json::Number(actual)) => expected
            .literal()
            .and_then(|literal| literal.parse().ok())
            .is_some_and(|expected| same_number(&expected, actual)),
        (Value::Scalar(..), Json::Null | Json::Bool(_)) => expected.literal() == Some(&actual.to_string()),
        (Value::List(items), Json::Array(actual)) => {
            items.len() == actual.len() && items.iter().zip(actual).all(|(item, actual)| fits(item, actual))
        }
        (Value::Map(entries), Json::Object(actual)) => {
            let has =
                |(key, value): &(_, _)| actual.get(Expectation::key(key)).is_some_and(|actual| fits(value, actual));
            entries.len() == actual.len() && entries.iter().all(has)
        }
        _ => false,
    }
}

/// `1` equals `1.0`, and two large integers are not rounded to each other.
fn same_number(left: &Number, right: &Number) -> bool {
    if left.is_f64() || right.is_f64() { left.as_f64() == right.as_f64() } else { left == right }
}
