//! The HTML report: one file that holds the JSON report, its images and a script that shows them.

mod traces;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexSet;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::json::Document;
use super::text::{DOM_ONLY, one_line, summary, verdict};
use super::{Report, explain};
use crate::session::event::{Problem, StepResult};

/// One module, in which the first file shows traces for the second.
const SCRIPT: &str = concat!(include_str!("trace.js"), include_str!("report.js"));
/// The colours, which the report of `load` shares.
pub const PALETTE: &str = include_str!("palette.css");
const STYLE: &str = include_str!("report.css");

/// Images past this total are named but not embedded, so that the file still opens.
const IMAGE_BYTES: u64 = 64 << 20;
/// How many failures the text for viewers without scripts lists.
const PLAIN_FAILURES: usize = 200;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    report: Document<'a>,
    dom_only_note: &'static str,
    #[serde(flatten)]
    images: Images<'a>,
    #[serde(flatten)]
    traces: traces::Traces<'a>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Images<'a> {
    /// Data URLs. Flows that fail on the same screen share one.
    images: IndexSet<String>,
    image_of_path: HashMap<&'a Path, usize>,
}

pub fn write(report: &Report, output: &mut dyn Write) -> io::Result<()> {
    let data = Data {
        report: Document::of(report),
        dom_only_note: DOM_ONLY,
        images: embed(report),
        traces: traces::embed(report),
    };
    // In JSON `<` stands only inside strings, where it could otherwise end the element.
    let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
    let script_hash = STANDARD.encode(Sha256::digest(SCRIPT));
    let (title, plain) = (report.tally(), plain_text(report).replace('&', "&amp;").replace('<', "&lt;"));
    write!(
        output,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'">
<title>{title} · airstep</title>
<link rel="icon" href="data:,">
<style>{PALETTE}{STYLE}</style>
<pre id="plain">{plain}</pre>
<script type="application/json" id="data">{data}</script>
<script type="module">{SCRIPT}</script>
</html>
"#
    )
}

/// What shows where scripts are forbidden, as in the artifact viewer of Jenkins.
fn plain_text(report: &Report) -> String {
    let mut lines = vec![summary(report), "The full report needs scripts: save this file and open it.".to_owned()];
    for flow in report.flows.iter().filter(|flow| !flow.passed).take(PLAIN_FAILURES) {
        lines.push(format!("\n{} {}", verdict(flow), one_line(&flow.info.name)));
        lines.extend(explain::account(&flow.result));
    }
    lines.join("\n")
}

/// The images of failures come first, then those that steps wrote.
fn embed(report: &Report) -> Images<'_> {
    let (mut problems, mut files) = (Vec::new(), Vec::new());
    for attempt in report.flows.iter().flat_map(|flow| std::iter::once(&flow.result).chain(&flow.earlier_attempts)) {
        problems.extend(&attempt.problem);
        gather(&attempt.steps, &mut problems, &mut files);
    }
    let evidence = problems.into_iter().flat_map(|problem| {
        problem.screenshot.iter().chain(problem.images.iter().flat_map(|set| [&set.expected, &set.actual, &set.diff]))
    });
    let mut embedded = Images::default();
    let mut room = IMAGE_BYTES;
    for path in evidence.map(AsRef::as_ref).chain(files) {
        let Some(size) = Path::metadata(path).ok().filter(|file| file.is_file()).map(|file| file.len()) else {
            continue;
        };
        if let Some(url) = (size <= room).then(|| data_url(path)).flatten() {
            let (index, new) = embedded.images.insert_full(url);
            embedded.image_of_path.insert(path, index);
            room -= if new { size } else { 0 };
        }
    }
    embedded
}

fn gather<'a>(steps: &'a [StepResult], problems: &mut Vec<&'a Problem>, files: &mut Vec<&'a Path>) {
    for step in steps {
        problems.extend(&step.problem);
        files.extend(step.files.iter().map(|path| path.as_path()));
        gather(&step.steps, problems, files);
    }
}

/// `None` unless the file is an image: a merged report may name any path.
fn data_url(path: &Path) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    let format = image::guess_format(&bytes).ok()?;
    Some(format!("data:{};base64,{}", format.to_mime_type(), STANDARD.encode(bytes)))
}
