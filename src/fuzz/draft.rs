//! A flow as YAML nodes, from which changed and shortened flows are written.

use std::path::{Path, PathBuf};

use crate::config::files::relative;
use crate::config::yaml::{self, Form, Node, Value};
use crate::flow::{Diagnostic, Flow};
use crate::secrets::Secrets;

/// The commands that only wait for what the flow's own values would bring, beside those that start with `assert`.
const WAITS: [&str; 3] = ["waitForVisible", "extendedWaitUntil", "takeScreenshot"];

pub struct Draft {
    header: Node,
    pub steps: Vec<Node>,
    form: Form,
}

/// The step with no expectations, since an app is right to refuse an odd value. `None` if nothing is left.
pub fn loosened(step: &Node) -> Option<Node> {
    let name = step.entries().and_then(<[_]>::first).map_or(step.key(), |(name, _)| name.key());
    let only_checks = name.starts_with("assert") || WAITS.contains(&name);
    (!only_checks).then(|| without_in_request(step, &["assert", "retryUntil"]))
}

pub fn without_in_request(step: &Node, keys: &[&str]) -> Node {
    step.get("request")
        .map_or_else(|| step.clone(), |request| step.with_entries([(Node::plain("request"), request.without(keys))]))
}

impl Draft {
    pub fn of(flow: &Flow) -> Result<Self, Diagnostic> {
        let documents = yaml::parse(&flow.source)?;
        let header = documents.iter().find(|document| document.entries().is_some());
        let steps = header.and_then(|header| header.get("commands")).or(documents.last()).and_then(Node::items);
        let header =
            header.map_or_else(|| Value::Map([].into()).into(), |header| header.without(&["commands", "name"]));
        Ok(Self { header, steps: steps.unwrap_or_default().into(), form: flow.form })
    }

    /// The text of a flow with these steps, to stand where the original does.
    pub fn text(&self, steps: &[Node]) -> String {
        write(&self.header, steps, self.form)
    }

    /// The text of a flow to keep in `folder`. Its files are named from there, and it holds no secret.
    pub fn text_for(&self, steps: &[Node], flow: &Flow, folder: &Path, secrets: &Secrets) -> String {
        // A `..` leads out of the real folder, whatever link it was named through.
        let [from, to] =
            [folder, flow.source.folder()].map(|own| Path::new(".").join(own).canonicalize().unwrap_or(own.into()));
        let way_back = relative(&from, &to);
        let mut change = |text: &str| {
            let path: PathBuf = flow.source.folder().join(text).components().collect();
            let is_file = flow.files.contains(&path) || flow.called.contains_key(&path);
            let changed = if is_file { way_back.join(text).display().to_string() } else { secrets.redact(text).into() };
            (changed != text).then_some(changed)
        };
        // Without its entry, a secret is asked for by name when the flow runs.
        let without_secrets = |(key, value): &(Node, Node)| match value.entries().filter(|_| key.key() == "env") {
            Some(env) => (
                key.clone(),
                value.with_entries(env.iter().filter(|(_, own)| secrets.find(own.key()).is_empty()).cloned()),
            ),
            None => (key.clone(), value.clone()),
        };
        let header = self.header.with_entries(self.header.entries().unwrap_or_default().iter().map(without_secrets));
        let steps: Vec<_> = steps.iter().map(|step| step.fill(&mut change)).collect();
        write(&header.fill(&mut change), &steps, self.form)
    }
}

fn write(header: &Node, steps: &[Node], form: Form) -> String {
    let entry = |(key, value): &(Node, Node)| format!("{key}: {value}\n");
    let mut text: String = header.entries().unwrap_or_default().iter().map(entry).collect();
    let (start, dash) = if form == Form::Maestro { ("---\n", "- ") } else { ("commands:\n", "  - ") };
    text += start;
    for step in steps {
        text += dash;
        text += &step.entries().and_then(<[_]>::first).map_or_else(|| format!("{step}\n"), entry);
    }
    text
}
