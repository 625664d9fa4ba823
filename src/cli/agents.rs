//! `init --agents`: tells the coding agents that work in a folder of airstep, beside whatever they are told already.

use std::path::Path;
use std::process::ExitCode;

use serde_json::{Value, json};

use crate::config::files::{read_if_there, replace};
use crate::mcp::CHEAT_SHEET;

const MARK: &str = "<!-- airstep -->";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, thiserror::Error)]
enum Unmergeable {
    #[error(".mcp.json is not valid JSON ({0}), so nothing was written; mend it and run this again")]
    Syntax(#[from] serde_json::Error),
    #[error(".mcp.json must be an object whose `mcpServers` is an object, so nothing was written")]
    Shape,
    #[error("AGENTS.md is saved as UTF-16, so nothing was written; save it as UTF-8 and run this again")]
    Encoding,
}

pub fn run(folder: &Path) -> super::Outcome {
    let [servers, guide] = [".mcp.json", "AGENTS.md"].map(|name| folder.join(name));
    let (old_servers, old_guide) = (read_if_there(&servers)?, read_if_there(&guide)?);
    let new_servers = with_server(old_servers.as_deref().unwrap_or_default())?;
    let new_guide = with_guide(old_guide.as_deref().unwrap_or_default())?;
    for (path, old, new) in [(servers, old_servers, new_servers), (guide, old_guide, new_guide)] {
        let Some(new) = new else {
            println!("kept {}, which has airstep already", path.display());
            continue;
        };
        replace(&path, &new)?;
        println!("{} {}", if old.is_some() { "added airstep to" } else { "created" }, path.display());
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    if !std::env::split_paths(&path).any(|folder| folder.join("airstep").is_file()) {
        println!(
            "\nAgents will run `airstep mcp`, but airstep is not on PATH. Put it there, or give its path in .mcp.json."
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// `None` if there is nothing to add.
fn with_server(old: &[u8]) -> Result<Option<Vec<u8>>, Unmergeable> {
    let text = old.strip_prefix(BYTE_ORDER_MARK).unwrap_or(old).trim_ascii();
    let mut settings: Value = if text.is_empty() { json!({}) } else { serde_json::from_slice(text)? };
    let servers = settings.as_object_mut().ok_or(Unmergeable::Shape)?.entry("mcpServers").or_insert(json!({}));
    let servers = servers.as_object_mut().ok_or(Unmergeable::Shape)?;
    if servers.contains_key("airstep") {
        return Ok(None);
    }
    servers.insert("airstep".into(), json!({ "command": "airstep", "args": ["mcp"] }));
    Ok(Some(with_line_ends_of(old, &format!("{settings:#}\n"))))
}

fn with_guide(old: &[u8]) -> Result<Option<Vec<u8>>, Unmergeable> {
    if old.starts_with(b"\xff\xfe") || old.starts_with(b"\xfe\xff") {
        return Err(Unmergeable::Encoding);
    }
    if String::from_utf8_lossy(old).contains(MARK) {
        return Ok(None);
    }
    let gap = match old.last() {
        None => "",
        Some(b'\n') => "\n",
        Some(_) => "\n\n",
    };
    let section = format!("{gap}{MARK}\n{}\n{CHEAT_SHEET}", include_str!("text/agents.md"));
    Ok(Some([old, &with_line_ends_of(old, &section)].concat()))
}

fn with_line_ends_of(old: &[u8], text: &str) -> Vec<u8> {
    if old.contains(&b'\r') { text.replace('\n', "\r\n").into() } else { text.into() }
}
