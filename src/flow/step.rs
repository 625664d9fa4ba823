//! A command with its place in a file, and the keys that every command takes.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::command::{DEFINITIONS, Definition, write_line};
use super::{Command, Late, Needs, Uses};
use crate::config::yaml::shape::Shape;
use crate::config::yaml::{self, Diagnostic, Diagnostics, Form, Node, Reader, Source, Span, Value, suggest};

/// The bare commands that also have the old spelling `action: NAME`.
pub(super) const ACTIONS: [&str; 5] = ["back", "hideKeyboard", "scroll", "clearKeychain", "pasteText"];

#[derive(Clone, Debug)]
pub struct Step {
    /// The command's name, as written.
    pub name: &'static str,
    pub needs: Needs,
    pub command: Arc<Late<Command>>,
    pub label: Option<Late<String>>,
    /// A failure becomes a warning.
    pub optional: Late<bool>,
    /// How long to wait for the element or state.
    pub timeout: Option<Late<Duration>>,
    pub form: Form,
    pub source: Arc<Source>,
    pub span: Span,
    /// As written.
    params: Node,
}

impl Step {
    /// One step in tapstep's form, with or without its dash. Paths in it are relative to the working folder.
    pub fn parse(text: &str) -> Result<Self, Diagnostics> {
        let source = Arc::new(Source::new(Path::new("step"), text)?);
        let documents = yaml::parse(&source)?;
        let nodes = match &documents[..] {
            [document] => document.items().unwrap_or(&documents),
            several => several,
        };
        let [node] = nodes else {
            return Err(Diagnostic::error("give exactly one step, such as `tapOn: Save`").into());
        };
        let mut reader = Reader::new(&source, Form::Tapstep);
        let step = Self::read(node, &mut reader);
        reader.finish(step)
    }

    /// The step on one line, as written, less its label and its bulky parameters.
    pub fn title(&self) -> String {
        const LEFT_OUT: [&str; 11] = [
            "label",
            "origins",
            "commands",
            "env",
            "headers",
            "json",
            "body",
            "params",
            "assert",
            "retryUntil",
            "extract",
        ];
        let params = self.params.without(&LEFT_OUT);
        fmt::from_fn(|formatter| write_line(self.name, &params, formatter)).to_string()
    }

    pub fn uses(&self) -> Uses<'_> {
        self.command.ready().map(Command::uses).unwrap_or_default()
    }

    pub fn needs_screen(&self) -> bool {
        self.needs != Needs::Nothing || self.uses().condition.is_some_and(|condition| condition.reads_screen())
    }

    fn read_command(key: &Node, params: Option<&Node>, reader: &mut Reader) -> Option<Self> {
        let Some((definition, name)) = Definition::named(key.key()) else { return unknown_command(key, reader) };
        (reader.command, reader.key) = (name, name);
        if let Some(params) = params.filter(|params| params.is_blank()) {
            return reader.mismatch(params, "a value or indented parameters after its `:`");
        }
        let params = params.cloned().unwrap_or_else(|| Node { span: key.span, ..Node::plain("") });
        let own = params.without(definition.common_keys());
        let command = Late::read_with(definition.read, &own, reader);
        let label = common::<Late<String>>(&params, "label", reader);
        let optional = common::<Late<bool>>(&params, "optional", reader);
        let timeout = if definition.waits { common::<Late<Duration>>(&params, "timeout", reader) } else { Some(None) };

        let command = command?;
        let is_advice =
            definition.needs == Needs::Model && (reader.form == Form::Maestro || params.entries().is_none());
        Some(Self {
            name,
            needs: command.ready().map_or(definition.needs, Command::needs),
            command: Arc::new(command),
            label: label?,
            optional: optional?.unwrap_or(Late::Ready(is_advice)),
            timeout: timeout?,
            form: reader.form,
            source: reader.source.clone(),
            span: key.span,
            params,
        })
    }
}

fn common<T: Shape>(params: &Node, key: &'static str, reader: &mut Reader) -> Option<Option<T>> {
    reader.key = key;
    params.get(key).map_or(Some(None), |node| T::read(node, reader).map(Some))
}

fn unknown_command<T>(key: &Node, reader: &mut Reader) -> Option<T> {
    let typed = key.key();
    let help = match typed.split_once([':', ' ']).and_then(|(name, _)| Definition::named(name)) {
        Some((_, name)) => Some(format!("write a colon and a space after `{name}`")),
        None => suggest(typed, DEFINITIONS.iter().flat_map(|definition| definition.names).copied()),
    };
    reader.report(key.span, Diagnostic::error(format!("`{typed}` is not a command")).help(help))
}

impl Shape for Step {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let outer = (reader.command, reader.key);
        let step = match node.entries() {
            Some([(key, action)]) if key.key() == "action" && ACTIONS.contains(&action.key()) => {
                Self::read_command(action, None, reader)
            }
            Some([(key, params)]) => Self::read_command(key, Some(params), reader),
            Some([(first, _), (second, _), ..]) => {
                let help = match Definition::named(second.key()) {
                    Some(_) => format!("put a dash before `{}` to make it a step of its own", second.key()),
                    None => format!("indent it under `{}`, with the other parameters", first.key()),
                };
                let message = format!("a step has one command, but `{}` stands beside `{}`", second.key(), first.key());
                reader.report(second.span, Diagnostic::error(message).help(help))
            }
            None if node.text().is_some() && !node.is_blank() => Self::read_command(node, None, reader),
            _ => reader.error(node.span, format!("a step is a command such as `tapOn: Save`, not {}", node.kind())),
        };
        (reader.command, reader.key) = outer;
        step
    }

    fn write(step: &Self) -> Node {
        let name = Node::plain(step.name);
        if step.params.is_blank() { name } else { Value::Map([(name, step.params.clone())].into()).into() }
    }

    fn schema() -> Json {
        json!({ "$ref": "#/definitions/step" })
    }
}

/// A step in tapstep's form, as if sent alone.
impl From<Command> for Step {
    fn from(command: Command) -> Self {
        let (name, params) = (command.name(), command.params());
        Self {
            name,
            needs: command.needs(),
            command: Arc::new(Late::Ready(command)),
            label: None,
            optional: Late::Ready(false),
            timeout: None,
            form: Form::Tapstep,
            source: Arc::default(),
            span: Span::default(),
            params,
        }
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        (&self.command, &self.label, &self.optional, &self.timeout)
            == (&other.command, &other.label, &other.optional, &other.timeout)
    }
}

/// One line of flow YAML, without its dash.
impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_line(self.name, &self.params, formatter)
    }
}
