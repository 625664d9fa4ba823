//! The traces that the HTML report holds.

use std::collections::HashMap;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::report::Report;
use crate::session::TRACE_VERSION;
use crate::session::event::Status;

/// Traces past this total are named but not embedded, so that the file still opens.
const TRACE_BYTES: usize = 64 << 20;

#[derive(Default, Serialize)]
pub struct Traces<'a> {
    /// By the path of the trace's file. Each is JSON text, which is parsed only when its flow is opened.
    traces: HashMap<&'a Path, String>,
    /// The style sheets and images of all of them, each once.
    assets: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Trace {
    version: u32,
    steps: Box<RawValue>,
    screens: Box<RawValue>,
    assets: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Har {
    log: Box<RawValue>,
}

/// `None` unless the file has that shape: a merged report may name any path.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    path.is_file().then(|| serde_json::from_slice(&std::fs::read(path).ok()?).ok())?
}

/// Those of the attempts that did not pass come first.
pub fn embed(report: &Report) -> Traces<'_> {
    let mut attempts: Vec<_> =
        report.flows.iter().flat_map(|flow| flow.earlier_attempts.iter().chain([&flow.result])).collect();
    attempts.sort_by_key(|attempt| attempt.status == Status::Passed);
    let (mut embedded, mut room) = (Traces::default(), TRACE_BYTES);
    for (path, har) in attempts.into_iter().filter_map(|attempt| attempt.trace.as_deref().zip(attempt.har.as_deref())) {
        let trace = read::<Trace>(path).filter(|trace| trace.version <= TRACE_VERSION);
        let Some((Trace { steps, screens, mut assets, .. }, Har { log })) = trace.zip(read(har)) else { continue };
        assets.retain(|name, _| !embedded.assets.contains_key(name));
        let text = format!(r#"{{"steps":{steps},"screens":{screens},"har":{{"log":{log}}}}}"#);
        if let Some(left) = room.checked_sub(text.len() + assets.values().map(String::len).sum::<usize>()) {
            room = left;
            embedded.assets.extend(assets);
            embedded.traces.insert(path, text);
        }
    }
    embedded
}
