//! Writes docs/commands.md from the argument parser, and docs/tools.md from the schemas that clients are sent.

use airstep::mcp::{Group, TOOLS};
use clap::builder::{PossibleValue, StyledStr};
use clap::{Arg, Command};
use rmcp::model::Tool;
use serde_json::Value;

use crate::markdown::anchor;

pub const REWRITE: &str = "AIRSTEP_TEST_REWRITE=1 cargo test --test docs generated";

pub fn definition() -> Command {
    let mut command = airstep::cli::definition().disable_help_subcommand(true);
    command.build();
    command
}

/// The listed commands at any depth, each before its own.
pub fn below(command: &Command) -> Vec<&Command> {
    listed(command).flat_map(|own| [own].into_iter().chain(below(own))).collect()
}

fn listed(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|own| !own.is_hide_set())
}

pub fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    let all = command.get_positionals().chain(command.get_arguments().filter(|argument| !argument.is_positional()));
    all.filter(|argument| !argument.is_hide_set() && argument.get_id() != "help")
}

pub fn commands() -> String {
    let root = definition();
    let (steps, others): (Vec<_>, Vec<_>) =
        listed(&root).partition(|command| arguments(command).any(|argument| argument.get_id() == "session"));
    let mut parts = vec![
        heading("Command reference"),
        "`airstep COMMAND --help` prints the same, and `airstep --version` gives the version.".into(),
        overview(&others),
        "The [step commands](#step-commands) drive a browser from a shell.".into(),
    ];
    for command in others {
        parts.extend(command_section("##", command, arguments(command)));
        parts.extend(below(command).into_iter().flat_map(|own| command_section("###", own, arguments(own))));
    }
    parts.extend([
        "## Step commands".into(),
        "They share a browser that stays open between them; see [cli.md](cli.md). Each takes these flags.".into(),
        argument_table(arguments(steps[0]).filter(|argument| argument.is_global_set())),
        overview(&steps),
    ]);
    for step in steps {
        parts.extend(command_section("###", step, arguments(step).filter(|argument| !argument.is_global_set())));
    }
    joined(parts)
}

fn name(command: &Command) -> &str {
    command.get_bin_name().unwrap().trim_start_matches("airstep ")
}

fn about(help: Option<&StyledStr>) -> String {
    let help = help.map(ToString::to_string).unwrap_or_default();
    let mut sentence = help.trim_start_matches("Step: ").to_owned();
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    prose(&sentence)
}

fn overview(commands: &[&Command]) -> String {
    table(["Command", "Job"], commands.iter().map(|command| [link(name(command)), about(command.get_about())]))
}

fn command_section<'a>(level: &str, command: &Command, arguments: impl Iterator<Item = &'a Arg>) -> [String; 5] {
    let usage = command.clone().render_usage().to_string();
    [
        format!("{level} {}", name(command)),
        format!("`{}`", usage.trim_start_matches("Usage: ")),
        format!("{}.", about(command.get_long_about().or(command.get_about())).trim_end_matches('.')),
        argument_table(arguments),
        command.get_after_help().map(|notes| prose(&notes.to_string())).unwrap_or_default(),
    ]
}

fn argument_table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let aliases = argument.get_visible_aliases().into_iter().flatten().map(|alias| format!("--{alias}"));
        let short = argument.get_short().map(|letter| format!("-{letter}"));
        let help = argument.get_long_help().or(argument.get_help()).map(ToString::to_string).unwrap_or_default();
        let (meaning, told_default) = match help.split_once("[default: ") {
            Some((meaning, default)) => (meaning.trim(), Some(prose(default.trim_end_matches(']')))),
            None => (help.as_str(), None),
        };
        let mut sentences = vec![prose(meaning)];
        let mut default = String::new();
        if argument.get_action().takes_values() {
            let values: Vec<_> =
                argument.get_possible_values().into_iter().filter(|value| !value.is_hide_set()).collect();
            if !values.is_empty() && !argument.is_hide_possible_values_set() {
                sentences.push(format!("Values: {}", values.iter().map(choice).collect::<Vec<_>>().join(", ")));
            }
            if !argument.is_hide_default_value_set() {
                default = codes(argument.get_default_values().iter().map(|value| value.display()));
            }
        }
        sentences.extend(argument.get_env().map(|variable| format!("Also `{}`", variable.display())));
        let names = short.into_iter().chain([argument.to_string()]).chain(aliases);
        [codes(names), in_a_row(sentences), told_default.unwrap_or(default)]
    };
    table(["Argument", "Meaning", "Default"], arguments.map(row))
}

fn choice(value: &PossibleValue) -> String {
    let help = value.get_help().map(|help| format!(" ({})", prose(&help.to_string())));
    format!("`{}`{}", value.get_name(), help.unwrap_or_default())
}

/// Each group's title, who gets it, and its tools.
pub fn groups() -> [(&'static str, &'static str, Vec<Tool>); 5] {
    let of = |group| TOOLS.iter().filter(|tool| tool.group == group).map(|tool| tool.listed()).collect();
    [
        ("Browser tools", "The group `browser` of `airstep mcp`.", of(Group::Browser)),
        ("Flow tools", "The group `flow`. They work on the session last used.", of(Group::Flow)),
        ("Device tools", "The group `device`, listed while [a phone](devices.md) is attached.", of(Group::Device)),
        (
            "Studio tools",
            "The chat and the MCP server of [the studio](studio.md) have these beside the flow tools.",
            airstep::studio::own_tools(),
        ),
        ("Chat tools", "Only the studio's chat has these.", airstep::studio::chat_tools()),
    ]
}

pub fn tools() -> String {
    let groups = groups();
    let names = |tools: &[Tool]| tools.iter().map(|tool| link(&tool.name)).collect::<Vec<_>>().join(", ");
    let mut parts = vec![
        heading("Tool reference"),
        "This is what an agent is told of each tool. [mcp.md](mcp.md) explains sessions, snapshots and receipts."
            .into(),
        table(
            ["Group", "Tools"],
            groups.iter().map(|(title, _, tools)| [format!("[{title}](#{})", anchor(title)), names(tools)]),
        ),
    ];
    for (title, about, tools) in groups {
        parts.extend([format!("## {title}"), about.into()]);
        parts.extend(tools.iter().flat_map(tool_section));
    }
    joined(parts)
}

fn tool_section(tool: &Tool) -> [String; 4] {
    let schema = Value::Object((*tool.input_schema).clone());
    let row = |(name, property): (&String, &Value)| {
        let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into()));
        let kind = match (property["enum"].as_array(), property["items"]["type"].as_str()) {
            (Some(words), _) => codes(words.iter().filter_map(Value::as_str)),
            (_, Some(item)) => format!("array of {item}s"),
            _ => property["type"].as_str().unwrap().into(),
        };
        let need = if is_required { " (required)" } else { "" };
        [format!("`{name}`{need}"), kind, prose(property["description"].as_str().unwrap_or_default())]
    };
    let only_reads = tool.annotations.as_ref().is_some_and(|notes| notes.read_only_hint == Some(true));
    [
        format!("### {}", tool.name),
        prose(tool.description.as_deref().unwrap().trim()),
        if only_reads { "Marked as read-only.".into() } else { String::new() },
        table(["Parameter", "Type", "Meaning"], schema["properties"].as_object().unwrap().iter().map(row)),
    ]
}

fn heading(title: &str) -> String {
    format!("# {title}\n\n<!-- Generated from the code by: {REWRITE} -->")
}

fn link(heading: &str) -> String {
    format!("[`{heading}`](#{})", anchor(heading))
}

fn codes(words: impl Iterator<Item = impl std::fmt::Display>) -> String {
    words.map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn in_a_row(sentences: Vec<String>) -> String {
    let said = sentences.iter().map(|sentence| sentence.trim_end_matches('.')).filter(|sentence| !sentence.is_empty());
    said.collect::<Vec<_>>().join(". ")
}

/// Help has code spans, and is otherwise plain text.
fn prose(text: &str) -> String {
    let escaped = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace('<', "\\<").replace('*', "\\*"),
        _ => part.into(),
    };
    text.split('`').enumerate().map(escaped).collect::<Vec<_>>().join("`")
}

/// Empty if there is no row.
fn table<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("\n| {} |", cells.map(|cell| cell.replace('|', "\\|").replace('\n', " ")).join(" | "))
    };
    match rows.map(line).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("| {} |\n|{}{rows}", titles.join(" | "), "---|".repeat(N)),
    }
}

fn joined(mut parts: Vec<String>) -> String {
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}
