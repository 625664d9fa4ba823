//! The `request` fixture, as `request` steps.

use super::Interpreter;
use super::value::{Arguments, Value};
use crate::config::yaml::Node;
use crate::convert::{Attempt, cannot, yaml};

impl<'a> Interpreter<'a, '_> {
    pub(super) fn send(&mut self, verb: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        let options =
            given.at(1).options(&["method", "headers", "params", "data", "form", "timeout", "failOnStatusCode"])?;
        let method = match verb {
            "fetch" if options.field("method").is_nullish() => "GET".into(),
            "fetch" => options.field("method").text()?,
            "get" | "post" | "put" | "patch" | "delete" | "head" => verb.to_uppercase(),
            _ => return cannot(format!("`request.{verb}` has no counterpart")),
        };
        let url = match self.address(&given.at(0))? {
            // A path replaces that of the base.
            path if path.starts_with('/') => {
                let base = self.running()?.option("baseURL").text().ok().and_then(|base| url::Url::parse(&base).ok());
                let has_no_path = base.is_some_and(|base| base.path() == "/");
                format!("${{BASE{}}}{path}", if has_no_path { "" } else { ".split('/', 3).join('/')" })
            }
            whole => whole,
        };
        let mut headers =
            [self.running()?.option("extraHTTPHeaders").fields()?, options.field("headers").fields()?].concat();
        let (data, form) = (options.field("data"), options.field("form"));
        let (key, body, kind) = match &data {
            Value::Undefined if form.is_nullish() => ("", None, None),
            Value::Undefined => {
                let encoded = format!(
                    "Object.entries({}).map((field) => field.map(encodeURIComponent).join('=')).join('&')",
                    form.code()?
                );
                ("body", Some(Value::late(encoded).scalar()?), Some("application/x-www-form-urlencoded"))
            }
            Value::Text(_) => ("body", Some(data.scalar()?), Some("application/octet-stream")),
            Value::Late { .. } => return data.not(""),
            _ => match data.computed_json()? {
                Some(json) => ("body", Some(json.scalar()?), Some("application/json")),
                None => ("json", Some(data.data()?), None),
            },
        };
        if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
            headers.extend(kind.map(|kind| ("Content-Type".into(), Value::Text(kind.into()))));
        }
        let mapping =
            |fields: Vec<(String, Value<'a>)>| (!fields.is_empty()).then(|| Value::object(fields).data()).transpose();
        let keys = [
            ("method", Some(Node::quoted(&method)).filter(|_| method != "GET")),
            ("url", Some(Node::quoted(&url))),
            ("headers", mapping(headers)?),
            ("query", mapping(options.field("params").fields()?)?),
            (key, body),
            ("assert", options.field("failOnStatusCode").truth()?.then(|| yaml::map([("status", Node::plain("2xx"))]))),
        ];
        let keys = keys.into_iter().filter_map(|(key, value)| Some((key, value?)));
        self.add_with("request", keys.chain(super::page::timeout(&options)?).collect())?;
        Ok(Value::Response(self.keep("response").code()?))
    }

    pub(super) fn response_method(kept: &str, method: &str) -> Attempt<Value<'a>> {
        Ok(Value::late(match method {
            "ok" | "status" | "headers" => format!("{kept}.{method}"),
            "text" => format!("{kept}.body"),
            "json" => format!("json({kept}.body)"),
            _ => return cannot(format!("`{method}` of a response has no counterpart")),
        }))
    }
}
