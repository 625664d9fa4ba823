//! What can be checked of an example without running it.

use std::sync::LazyLock;

use clap::error::{ContextKind, ErrorKind};
use regex::Regex;
use serde_json::Value;

use crate::markdown::{Block, PAGES};
use crate::support::Project;
use crate::{assert_none, reader, reference};

/// The files that the YAML examples name.
const NAMED_FILES: [(&str, &str); 4] = [
    ("customers.csv", "First Name\nAda\n"),
    ("export.csv", "Orders\n\nname,total\nAda,3\nSum,3\n"),
    ("login.helper.yaml", "- openLink: ${BASE}"),
    ("stubs/chart.js", ""),
];

/// A line such as `browser_read {"mode": "text"}`, which may go on with the answer.
static TOOL_CALL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\w+) +(\{.*)").unwrap());

fn blocks() -> impl Iterator<Item = &'static Block> {
    PAGES.iter().flat_map(|page| &page.blocks)
}

impl Block {
    /// The other YAML is that of CI systems.
    pub fn is_our_yaml(&self) -> bool {
        self.language == "yaml" && !self.place.starts_with("docs/ci.md")
    }

    pub fn is_tool_calls(&self) -> bool {
        self.text.lines().all(|line| TOOL_CALL.is_match(line))
    }
}

/// The flow and config that an example stands for. A few keys may be a config, a header or either.
fn readings(yaml: &str) -> Vec<(String, &str)> {
    const STEPS: &str = "commands: [{ assertTrue: true }]\n";
    let keys: Vec<_> = yaml.lines().filter(|line| line.starts_with(char::is_alphabetic)).collect();
    let has_keys = |schema: Value| {
        keys.iter().all(|line| schema["anyOf"][0]["properties"].get(line.split(':').next().unwrap()).is_some())
    };
    let has_steps = yaml.lines().any(|line| line.starts_with("- ") || line.starts_with("commands:"));
    match (has_steps, keys.is_empty()) {
        (true, true) => vec![(format!("appId: ${{BASE}}\ncommands:\n{yaml}"), "")],
        (true, false) => vec![(yaml.into(), "")],
        _ if yaml.starts_with("# config.yaml") => vec![(STEPS.into(), yaml)],
        _ => match (has_keys(airstep::flow::schema::flow()), has_keys(airstep::flow::schema::config())) {
            (true, true) => vec![(format!("{yaml}{STEPS}"), ""), (STEPS.into(), yaml)],
            (true, false) => vec![(format!("{yaml}{STEPS}"), "")],
            (false, _) => vec![(STEPS.into(), yaml)],
        },
    }
}

#[test]
fn every_flow_and_config_is_valid_with_no_warning() {
    let project = NAMED_FILES.iter().fold(Project::new(), |project, (path, text)| project.file(path, text));
    let mut faults = Vec::new();
    for block in blocks().filter(|block| block.is_our_yaml()) {
        for (flow, config) in block.text.split("# or\n").flat_map(readings) {
            project.write("a.yaml", flow);
            project.write("config.yaml", config);
            let run = project.run(&["validate", "a.yaml"]);
            faults.extend((run.stdout != "1 flow valid\n").then(|| format!("{}: {run}", block.place)));
        }
    }
    assert_none(faults);
}

/// The words of each call of airstep in a line of shell.
fn calls(line: &str) -> Vec<Vec<String>> {
    let words = shell_words::split(line).unwrap_or_else(|error| panic!("{error}: {line}"));
    let simple = words.split(|word| ["&&", "||", "|", "<", ">", "2>&1", "&"].contains(&word.as_str()));
    let from_the_program = |words: &[String]| {
        words.iter().skip_while(|word| word.rsplit('/').next() != Some("airstep")).cloned().collect::<Vec<_>>()
    };
    simple.map(from_the_program).filter(|words| words.len() > 1).collect()
}

fn refusal(words: Vec<String>) -> Option<clap::Error> {
    airstep::cli::definition().try_get_matches_from(words).err().filter(clap::Error::use_stderr)
}

#[test]
fn every_command_line_parses() {
    let commands = blocks().filter(|block| block.is_shell()).flat_map(reader::examples);
    assert_none(commands.flat_map(|command| {
        calls(&command.text).into_iter().filter_map(refusal).map(move |error| format!("{}: {error}", command.place))
    }));
}

/// Running text leaves arguments out and has placeholders, so only a name that is unknown is a fault there.
#[test]
fn every_command_and_flag_in_running_text_exists() {
    let mut faults = Vec::new();
    for span in PAGES.iter().flat_map(|page| &page.spans).filter(|span| span.text.starts_with("airstep ")) {
        for error in calls(&span.text.replace(['[', ']'], "")).into_iter().filter_map(refusal) {
            let unknown = error.get(ContextKind::InvalidSubcommand).or(error.get(ContextKind::InvalidArg));
            let is_name = unknown.is_some_and(|word| word.to_string().contains(char::is_lowercase));
            if is_name && matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument) {
                faults.push(format!("{}: {error}", span.place));
            }
        }
    }
    assert_none(faults);
}

/// The tools' schemas are flat: a type or a list of words for each property, and the required names.
fn fits(arguments: &Value, schema: &Value) -> bool {
    let has_type = |(name, value): (&String, &Value)| {
        let property = &schema["properties"][name];
        let kind = match value {
            Value::String(_) => "string",
            Value::Number(number) if number.is_i64() => "integer",
            Value::Bool(_) => "boolean",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
            _ => return false,
        };
        property["type"] == kind && property["enum"].as_array().is_none_or(|words| words.contains(value))
    };
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    arguments.as_object().unwrap().iter().all(has_type) && required.all(|name| arguments.get(name).is_some())
}

#[test]
fn every_tool_call_fits_its_schema() {
    let tools: Vec<_> = reference::groups().into_iter().flat_map(|(.., tools)| tools).collect();
    let is_right = |line: &str| {
        let (_, [name, rest]) = TOOL_CALL.captures(line)?.extract();
        let arguments: Value = serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?;
        let schema = &tools.iter().find(|tool| tool.name == name)?.input_schema;
        fits(&arguments, &Value::Object((**schema).clone())).then_some(())
    };
    assert_none(blocks().filter(|block| block.is_tool_calls()).flat_map(|block| {
        let wrong = block.text.lines().filter(|line| is_right(line).is_none());
        wrong.map(|line| format!("{}: no tool takes this call: {line}", block.place))
    }));
}
