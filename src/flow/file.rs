//! A flow file in either form.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Device, Header, Row, Step, Table};
use crate::config::Variables;
use crate::config::yaml::record::Record;
use crate::config::yaml::shape::{Several, Shape};
use crate::config::yaml::template::{self, Part};
use crate::config::yaml::{Diagnostic, Diagnostics, Form, MAX_DIAGNOSTICS, Node, Reader, Source, Span, suggest};

const START: Span = Span { line: 1, column: 1, width: u32::MAX };

#[derive(Debug)]
pub struct Flow {
    pub source: Arc<Source>,
    pub form: Form,
    pub header: Header,
    pub steps: Vec<Step>,
    /// The flows that its steps name, by the path in the step. A computed path is loaded when it runs.
    pub called: HashMap<PathBuf, Arc<Flow>>,
    /// The other files that its own steps name.
    pub files: Vec<PathBuf>,
    /// The rows of the header's `data`.
    pub table: Option<Table>,
    /// Whether a step here or in a called flow uses the screen.
    pub needs_screen: bool,
    /// Whether a step here or in a called flow is an AI command.
    pub needs_model: bool,
}

impl Flow {
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The file's name without `.yaml` or `.flow.yaml`.
    pub fn file_stem(&self) -> &str {
        let stem = self.path().file_stem().and_then(|stem| stem.to_str()).unwrap_or("flow");
        stem.strip_suffix(".flow").unwrap_or(stem)
    }

    pub fn name(&self) -> &str {
        self.header.name.as_deref().unwrap_or(self.file_stem())
    }

    /// One for each run that it takes: the rows of its `data`, or a single `None`.
    pub fn rows(&self) -> Vec<Option<Arc<Row>>> {
        self.table.as_ref().map_or(vec![None], |table| table.rows.iter().cloned().map(Some).collect())
    }

    pub fn forbids_screen(&self) -> bool {
        self.header.device == Some(Device::None)
    }

    /// The hooks and commands, with the steps nested in them, in the order written.
    pub fn all_steps(&self) -> Vec<&Step> {
        fn add<'a>(steps: &'a [Step], all: &mut Vec<&'a Step>) {
            for step in steps {
                all.push(step);
                add(step.uses().steps, all);
            }
        }
        let mut all = Vec::new();
        for steps in [&self.header.before, &self.steps, &self.header.after] {
            add(steps, &mut all);
        }
        all
    }

    /// This flow and those that it names, at any depth, each once.
    pub fn with_called(&self) -> Vec<&Flow> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(flow) = all.get(next).copied() {
            for called in flow.called.values() {
                if !all.iter().any(|known| std::ptr::eq(*known, &**called)) {
                    all.push(called);
                }
            }
            next += 1;
        }
        all
    }

    /// The words in its `${…}` and its parameters' names, and in those of the flows that it names.
    pub(super) fn names_used(&self) -> HashSet<&str> {
        let flows = self.with_called();
        let parts = flows.iter().flat_map(|flow| template::split(flow.source.text()));
        let code = parts.filter_map(|part| if let Part::Code(code) = part { Some(code) } else { None });
        let is_of_name = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
        // What follows a dot is a property.
        let words =
            code.flat_map(|code| code.split(|letter| !is_of_name(letter))).filter_map(|path| path.split('.').next());
        let words = words.filter(|word| {
            !["Date", "Math", "Number", "String", "JSON", "json", "output", "response", "totp"].contains(word)
        });
        words.chain(self.header.params.iter().map(|(name, _)| name.as_str())).filter(|word| !word.is_empty()).collect()
    }

    /// An error for each required parameter that neither `variables` nor the header sets.
    pub fn missing_params(&self, variables: &Variables) -> Diagnostics {
        self.params_unset_by(|name| {
            variables.is_set(name) || self.table.as_ref().is_some_and(|table| table.has_column(name))
        })
    }

    pub fn params_unset_by(&self, is_set: impl Fn(&str) -> bool) -> Diagnostics {
        let in_header = |name: &str| self.header.env.iter().any(|(set, _)| set == name);
        let required = self.header.params.iter().filter(|(_, param)| param.required && param.default.is_none());
        let errors = required.filter(|(name, _)| !is_set(name) && !in_header(name)).map(|(name, param)| {
            let description = param.description.as_ref().map(|text| format!(" ({text})")).unwrap_or_default();
            Diagnostic::error(format!("{} needs the parameter {name}{description}", self.path().display()))
                .help(format!("pass `-e {name}=…`, or set it under `env`"))
        });
        Diagnostics(errors.collect())
    }

    /// Sets the reader's form. The files that the steps name are left in its references.
    pub(super) fn read(documents: &[Node], reader: &mut Reader) -> Option<Self> {
        let (header, commands) = split(documents, reader)?;
        reader.key = "the header";
        let parsed = Header::read(&header, reader);
        if let Some(engine) = header.get("jsEngine").filter(|engine| engine.key().eq_ignore_ascii_case("rhino")) {
            let help = "remove `jsEngine`; scripts run as modern JavaScript".to_owned();
            reader.report::<()>(engine.span, Diagnostic::error("Rhino scripts are not supported").help(help));
        }
        reader.key = "commands";
        let steps = match commands {
            Some(commands) => Several::<Vec<Step>>::read(commands, reader),
            None => missing_commands(documents, reader),
        };
        Some(Self {
            source: reader.source.clone(),
            form: reader.form,
            header: parsed?,
            steps: steps?,
            called: HashMap::new(),
            files: Vec::new(),
            table: None,
            needs_screen: false,
            needs_model: false,
        })
    }
}

/// The header and the list of commands.
fn split<'a>(documents: &'a [Node], reader: &mut Reader) -> Option<(Node, Option<&'a Node>)> {
    let has_separator =
        || reader.source.text().lines().skip(documents[0].span.line as usize).any(|line| line.starts_with("---"));
    match documents {
        [] => reader.report(START, Diagnostic::error("this flow is empty").help(EXAMPLE.to_owned())),
        [list] if list.items().is_some() => Some((list.with_entries([]), Some(list))),
        [header, rest @ ..] if header.entries().is_some() => {
            if let Some(extra) = rest.get(usize::from(header.get("commands").is_none())) {
                return reader.error(extra.span, "a file holds one flow, but more follows its commands after a `---`");
            }
            if header.get("commands").is_some() || rest.is_empty() && !has_separator() {
                return Some((header.without(&["commands"]), header.get("commands")));
            }
            reader.form = Form::Maestro;
            Some((maestro_header(header, reader), rest.first()))
        }
        [other, ..] => {
            let message = format!("a flow starts with a header, but this is {}", other.kind());
            reader.report(other.span, Diagnostic::error(message).help(EXAMPLE.to_owned()))
        }
    }
}

const EXAMPLE: &str = "write `appId: ADDRESS`, then `commands:` with a list of steps such as `- launchApp`";

fn missing_commands<T>(documents: &[Node], reader: &mut Reader) -> Option<T> {
    let help = match reader.form {
        Form::Tapstep => "list them under `commands:`, or after a line `---`",
        Form::Maestro => "list them after the `---`",
    };
    reader.report(documents[0].span, Diagnostic::error("this flow has no commands").help(help.to_owned()))
}

/// Drops the keys that Maestro would ignore.
fn maestro_header(header: &Node, reader: &mut Reader) -> Node {
    if header.get("appId").or(header.get("url")).is_none() {
        let help = "add a line such as `url: http://localhost:8080`".to_owned();
        reader.report::<()>(header.span, Diagnostic::error("the header needs `url` or `appId`").help(help));
    }
    let known: Vec<_> = Header::fields().iter().flat_map(|field| field.keys).copied().collect();
    let (kept, ignored): (Vec<_>, _) =
        header.entries().unwrap_or_default().iter().cloned().partition(|(key, _)| known.contains(&key.key()));
    for (key, _) in ignored.iter().take(MAX_DIAGNOSTICS) {
        if let Some(help) = suggest(key.key(), known.iter().copied()) {
            reader.warn(key.span, format!("the header key `{}` is ignored", key.key()), help);
        }
    }
    header.with_entries(kept)
}
