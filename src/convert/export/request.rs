//! `request` steps, for Playwright's `request` fixture.

use std::sync::LazyLock;

use regex::Regex;

use super::literal::{arguments, string};
use super::{Writer, known};
use crate::config::yaml::template::is_template;
use crate::convert::{Attempt, cannot};
use crate::flow::{Expectation, JsonQuery, Request, ResponseCheck, StatusPattern};
use crate::request::full_address;

impl Writer<'_> {
    pub(super) fn request(&mut self, request: &Request) -> Attempt<()> {
        let defaults = self.flows.iter().rev().find_map(|flow| flow.header.http.as_ref());
        let defaults = defaults.map(known).transpose()?.unwrap_or_default();
        let url = match (request.url.trim(), defaults.base_url.as_deref()) {
            (url, _) if url.starts_with("${") => url.into(),
            (url, base) => full_address(url, base).or_else(|error| cannot(error.to_string()))?,
        };
        let mut headers: Vec<(String, String)> = Vec::new();
        for (name, value) in defaults.headers.iter().chain(request.headers.iter()) {
            headers.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(name));
            headers.push((name.clone(), value.clone()));
        }
        let options = [
            ("headers", self.mapping(&headers)?),
            ("query", self.mapping(&request.query.0)?),
            ("json", request.json.as_ref().map(|json| self.variables.node(json)).transpose()?),
            ("body", self.optional_text(request.body.as_ref())?),
            ("timeout", Some(request.timeout.as_millis().max(1)).filter(|ms| *ms != 30_000).map(|ms| ms.to_string())),
        ];
        let (method, url) = (self.variables.text(&request.method)?, self.variables.text(&url)?);
        let given = arguments(&[self.fixture("request"), &method, &url], options);
        let send = format!("{} = await {}({given});", self.variables.store("response")?, self.helper("send"));
        match &request.retry_until {
            None => self.line(send),
            Some(until) => {
                let closing =
                    format!("}}).toPass({{ intervals: [500], timeout: {} }});", request.timeout.as_millis().max(1));
                let opening = format!("await {}(async () => {{", self.helper("expect"));
                self.block(opening, &closing, |writer| {
                    writer.line(send);
                    writer.check_response("response", until)
                })?;
            }
        }
        request.assert.iter().try_for_each(|check| self.check_response("response", check))?;
        for (name, query) in request.extract.iter() {
            let (value, text) = (self.pick("response", query)?, self.helper("text"));
            let name = self.variables.store(name)?;
            self.line(format!("{name} = {text}({value});"));
        }
        Ok(())
    }

    /// `subject` is the variable that has the status, headers and body.
    pub(super) fn check_response(&mut self, subject: &str, check: &ResponseCheck) -> Attempt<()> {
        self.helper("expect");
        match check.status {
            Some(StatusPattern::Exactly(status)) => self.line(format!("expect({subject}.status).toBe({status});")),
            Some(StatusPattern::Class(digit)) => {
                self.line(format!("expect(String({subject}.status)).toMatch(/^{digit}/);"))
            }
            None => {}
        }
        for (name, expected) in check.headers.iter() {
            let actual = format!(
                "{subject}.headers[{}]",
                self.variables.text(&if is_template(name) { name.clone() } else { name.to_lowercase() })?
            );
            self.compare(&actual, &expected.fill(&mut |text| Some(text.into())))?;
        }
        check.json.iter().try_for_each(|(query, expected)| {
            self.pick(subject, query).and_then(|actual| self.compare(&actual, expected))
        })
    }

    pub(super) fn compare(&mut self, actual: &str, expected: &Expectation) -> Attempt<()> {
        let part = expected.get("contains").filter(|_| expected.entries().is_some_and(|entries| entries.len() == 1));
        let line = match (part.and_then(Expectation::text), expected.text()) {
            (Some(part), _) => format!(
                "expect({}({actual} ?? undefined)).toContain({});",
                self.helper("text"),
                self.variables.text(part)?
            ),
            (_, Some(text)) if is_template(text) => {
                format!("expect({}({actual})).toBe({});", self.helper("text"), self.variables.text(text)?)
            }
            _ if expected.scalars().iter().any(|scalar| is_template(scalar.key()) || scalar.key() == "contains")
                && expected.text().is_none() =>
            {
                return cannot("`contains` or a variable stands inside an expected list or mapping");
            }
            _ => format!("expect({actual}).toEqual({});", self.variables.node(expected)?),
        };
        self.line(line);
        Ok(())
    }

    /// A path of names and positions.
    fn pick(&mut self, subject: &str, query: &JsonQuery) -> Attempt<String> {
        static SEGMENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"^(?:\.(\w+)|\['([^'\\]*)'\]|\["([^"\\]*)"\]|\[(-?\d+)\])"#).unwrap());
        let (written, mut keys) = (query.to_string(), vec![subject.to_owned()]);
        let mut rest = &written.trim()[1..];
        while let Some(segment) = SEGMENT.captures(rest) {
            let (whole, [key]) = segment.extract();
            keys.push(if segment.get(4).is_some() { key.into() } else { string(key) });
            rest = &rest[whole.len()..];
        }
        if rest.is_empty() && !is_template(&written) {
            Ok(format!("{}({})", self.helper("pick"), keys.join(", ")))
        } else {
            cannot(format!("{written} is more than a path of names and positions"))
        }
    }
}
