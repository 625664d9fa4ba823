//! curl commands to `request` steps, and back.

mod options;
mod print;
mod words;

use std::sync::Arc;

pub use print::from_flow;

use self::options::Curl;
use self::words::{ShellCommand, VARIABLE};
use super::{Conversion, ConvertError, Gap, is_credential, yaml};
use crate::config::Fence;
use crate::config::yaml::{Node, Source, parse, template};
use crate::secrets::is_secret_name;

/// One step for each curl command of the text. `fence` limits the files that the commands may read.
pub fn to_steps(source: &Source, fence: &Fence) -> Result<Conversion, ConvertError> {
    let line_ends: Vec<_> = source.text().chars().enumerate().filter(|(_, c)| *c == '\n').map(|(at, _)| at).collect();
    let line = |at: usize| line_ends.partition_point(|&end| end < at) as u32 + 1;
    let commands = words::split(source.text()).map_err(|(at, problem)| ConvertError::Syntax {
        path: source.path.clone(),
        line: line(at),
        problem,
    })?;
    let is_for_cmd = words::is_for_cmd(source.text());
    let (mut steps, mut gaps, mut notes, mut has_curl) = (Vec::new(), Vec::new(), Vec::new(), false);
    for ShellCommand { start, words } in commands {
        let mut words = words.into_iter().skip_while(|word| word == "$");
        let program = words.next().unwrap_or_default();
        let is_curl = matches!(program.to_lowercase().rsplit(['/', '\\']).next(), Some("curl" | "curl.exe"));
        has_curl |= is_curl;
        let mut curl = if is_curl { Curl::read(words, fence) } else { Curl::default() };
        if !is_curl {
            let name = program.split(['=', VARIABLE]).next().unwrap_or_default();
            curl.gaps.push(format!("`{name}` is not a curl command"));
        }
        let requests = if is_curl { requests(&mut curl, is_for_cmd) } else { Vec::new() };
        for reason in curl.gaps {
            let gap = Gap { path: source.path.clone(), line: line(start), reason };
            // Ahead of the request, so that one that differs is never sent.
            steps.push(yaml::failing_step(&gap));
            gaps.push(gap);
        }
        steps.extend(requests);
        notes.extend(curl.notes);
    }
    if !has_curl {
        return Err(ConvertError::Nothing("curl command; paste one that starts with `curl`"));
    }
    notes.sort();
    notes.dedup();
    Ok(Conversion::of_text(yaml::print(&yaml::list(steps)), gaps, notes))
}

fn requests(curl: &mut Curl, is_for_cmd: bool) -> Vec<Node> {
    let options::Sending { method, urls, mut headers, mut body } = curl.finish();
    let content_type = headers.iter().position(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let is_type = |part: &str| content_type.is_some_and(|at| headers[at].1.contains(part));
    if is_for_cmd && is_type("multipart/") {
        // cmd has no way to write a carriage return.
        body = body.map(|body| if body.contains('\r') { body } else { body.replace('\n', "\r\n") });
    }
    let json = body.as_deref().filter(|_| is_type("json")).and_then(as_json);
    if let Some(at) = content_type.filter(|&at| json.is_some() && headers[at].1 == "application/json") {
        headers.remove(at);
    }
    let is_secret = |name: &str| is_credential(name) || is_secret_name(&name.replace('-', "_"));
    for (name, _) in headers.iter().filter(|(name, value)| is_secret(name) && !value.contains(VARIABLE)) {
        curl.notes.push(format!("the header {name} is written out; put a variable there before you commit the flow"));
    }
    let headers = yaml::map(headers.iter().map(|(name, value)| (name.as_str(), text(value))));
    let request = |url: &String| {
        let entries = [
            ("method", Some(text(&method)).filter(|_| method != "GET")),
            ("url", Some(text(url))),
            ("headers", Some(headers.clone()).filter(|headers| headers.entries() != Some(&[]))),
            ("json", json.clone()),
            ("body", body.as_deref().filter(|_| json.is_none()).map(text)),
            ("timeout", curl.timeout_ms.map(Node::plain)),
            ("assert", curl.fails_on_error.then(|| yaml::map([("status", Node::plain("2xx"))]))),
        ];
        yaml::map([("request", yaml::map(entries.into_iter().filter_map(|(key, value)| Some((key, value?)))))])
    };
    urls.iter().map(request).collect()
}

/// A word, with the shell's variables as the flow's.
fn text(word: &str) -> Node {
    let pieces = word.split(VARIABLE).enumerate();
    let pieces = pieces.map(|(at, piece)| if at % 2 == 1 { format!("${{{piece}}}") } else { template::escape(piece) });
    Node::quoted(&pieces.fold(String::new(), |whole, piece| yaml::join_templates(&whole, &piece)))
}

/// The body as YAML, if a flow would send exactly these bytes for that.
fn as_json(body: &str) -> Option<Node> {
    let read = |text: &str| parse(&Arc::new(Source::new("body".as_ref(), text).ok()?)).ok()?.pop();
    let node = read(body).filter(|node| node.text().is_none() && !template::is_template(body))?;
    // As deep as it will stand in a flow.
    let printed = read(&yaml::print(&(0..4).fold(node.clone(), |inner, _| yaml::map([("json", inner)]))))?;
    ((0..4).try_fold(&printed, |outer, _| outer.get("json"))?.to_json() == body).then_some(node)
}

/// A flow as it is. A step without its dash, or the bare keys of a request, as a flow of that one step.
pub fn as_flow(text: &str) -> String {
    let documents = Source::new("step".as_ref(), text).ok().and_then(|source| parse(&Arc::new(source)).ok());
    match documents.as_deref() {
        Some([step]) if step.get("request").is_some() => format!("[{step}]"),
        Some([keys]) if keys.get("url").is_some() && keys.get("commands").is_none() => format!("- request: {keys}"),
        _ => text.into(),
    }
}
