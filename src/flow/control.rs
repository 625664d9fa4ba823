//! The commands that run scripts and other steps. Their parts are evaluated one by one, as each is needed.

use std::path::PathBuf;

use serde_json::{Value as Json, json};

use super::{Late, Selector, Step};
use crate::config::yaml::record::{Check, record};
use crate::config::yaml::shape::{Count, FlowFile, ScriptFile, Several, Shape, Verbatim};
use crate::config::yaml::template::{self, Part};
use crate::config::yaml::word::choice;
use crate::config::yaml::{Diagnostic, Form, Node, Reader};
use crate::config::{Env, EnvShape};

choice! {
    pub enum Platform {
        "Web" => Web,
        "Android" => Android,
        "iOS" => Ios,
    }
}

record! {
    /// All keys must hold, and are checked in this order.
    pub struct Condition as "condition" where Self::check {
        "platform" platform: Option<Late<Platform>>,
        /// An expression.
        "true" script: Option<Script>,
        "visible" visible: Option<Late<Selector>>,
        "notVisible" not_visible: Option<Late<Selector>>,
        "label" label: Option<String> as Option<Verbatim>,
    }

    pub struct RunFlow("file") where Self::check {
        "file" file: Option<Late<PathBuf>> as Option<Late<FlowFile>>,
        "commands" commands: Vec<Step>,
        /// Variables that last until these steps end.
        "env" env: Env as EnvShape,
        /// The step is skipped unless this holds.
        "when" when: Option<Condition>,
    }

    pub struct Repeat where Self::check {
        "times" times: Option<Late<u32>> as Option<Late<Count>>,
        /// Checked before each round.
        "while" condition: Option<Condition>,
        "commands" commands: Vec<Step> as Several<Vec<Step>>,
    }

    pub struct Retry where Self::check {
        /// How many more times to run after a failure. Maestro's form allows 3 at most.
        "maxRetries" max_retries: Late<u32> as Late<Count> = Late::Ready(1),
        "file" file: Option<Late<PathBuf>> as Option<Late<FlowFile>>,
        "commands" commands: Vec<Step>,
        /// Variables that last until these steps end.
        "env" env: Env as EnvShape,
    }

    pub struct RunScript("file") {
        "file" file: Late<PathBuf> as Late<ScriptFile>,
        /// Variables that last until the script ends.
        "env" env: Env as EnvShape,
        /// The step is skipped unless this holds.
        "when" when: Option<Condition>,
    }

    pub struct EvalScript("script") {
        "script" script: Script,
    }

    /// Has at least one of its keys, and all that it has must hold.
    pub struct AssertTrue("condition") where Self::check {
        "condition" condition: Option<Script>,
        /// Two values, compared as text.
        "equals" equals: Option<Late<Pair>>,
        /// A text, and a part that it must have.
        "contains" contains: Option<Late<Pair>>,
    }
}

impl Condition {
    pub fn reads_screen(&self) -> bool {
        self.visible.is_some() || self.not_visible.is_some()
    }

    fn check(&mut self, _: &mut Reader) -> Check {
        let has_any = self.platform.is_some() || self.script.is_some() || self.reads_screen();
        has_any.then_some(()).ok_or("needs `visible`, `notVisible`, `true` or `platform`")
    }
}

fn check_body(file: &Option<Late<PathBuf>>, commands: &[Step]) -> Check {
    (file.is_some() == commands.is_empty()).then_some(()).ok_or("needs either `file` or `commands`")
}

impl RunFlow {
    fn check(&mut self, _: &mut Reader) -> Check {
        check_body(&self.file, &self.commands)
    }
}

impl Retry {
    fn check(&mut self, _: &mut Reader) -> Check {
        check_body(&self.file, &self.commands)
    }
}

impl Repeat {
    fn check(&mut self, _: &mut Reader) -> Check {
        (self.times.is_some() || self.condition.is_some()).then_some(()).ok_or("needs `times` or `while`")
    }
}

impl AssertTrue {
    fn check(&mut self, _: &mut Reader) -> Check {
        let has_any = self.condition.is_some() || self.equals.is_some() || self.contains.is_some();
        has_any.then_some(()).ok_or("needs `condition`, `equals` or `contains`")
    }
}

/// What a step holds of other steps.
#[derive(Clone, Copy, Default)]
pub struct Uses<'a> {
    pub condition: Option<&'a Condition>,
    pub file: Option<&'a Late<PathBuf>>,
    pub env: Option<&'a Env>,
    pub steps: &'a [Step],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Script {
    /// JavaScript as a whole.
    Code(String),
    /// Text in which only the `${…}` parts run.
    Template(String),
}

impl Shape for Script {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let text = reader.raw(node, "JavaScript")?;
        let parts = template::split(text.trim());
        let is_all_code = parts.iter().all(|part| match part {
            Part::Text(text) => text.trim().is_empty(),
            part => matches!(part, Part::Code(_)),
        });
        let is_all_text = !parts.iter().any(|part| matches!(part, Part::Code(_)));
        let is_template_literal = matches!(parts.first(), Some(Part::Text(before)) if before.contains('`'));
        let help = "put the whole of it inside one `${…}`, where variables are plain names".to_owned();
        match reader.form {
            _ if is_all_code => {}
            Form::Tapstep if is_all_text || is_template_literal => return Some(Self::Code(text.into())),
            // `${a} == 1` would be the text "2 == 1", which counts as true.
            Form::Tapstep => {
                return reader.report(node.span, Diagnostic::error("this mixes `${…}` with other code").help(help));
            }
            Form::Maestro if node.literal().is_some() => {}
            Form::Maestro => reader.warn(node.span, "in Maestro's form, what is outside `${…}` does not run", help),
        }
        Some(Self::Template(text.into()))
    }

    fn write(value: &Self) -> Node {
        let (Self::Code(text) | Self::Template(text)) = value;
        Node::quoted(text)
    }

    fn schema() -> Json {
        String::schema()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pair(pub String, pub String);

impl Shape for Pair {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let Some([first, second]) = node.items() else { return reader.mismatch(node, "a list of two values") };
        String::read(first, reader).zip(String::read(second, reader)).map(|(first, second)| Self(first, second))
    }

    fn write(value: &Self) -> Node {
        Vec::<String>::write(&vec![value.0.clone(), value.1.clone()])
    }

    fn schema() -> Json {
        json!({ "type": "array", "items": String::schema(), "minItems": 2, "maxItems": 2 })
    }
}
