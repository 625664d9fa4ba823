//! The playbook that coding agents load when they need it.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::CHEAT_SHEET;
use crate::config::files::{FileError, read_if_there, replace};
use crate::payload::places;

const SHARED: &str = ".agents";
/// Each agent's folder, under the home folder.
const AGENTS: [(&str, &str); 6] = [
    ("Claude Code", ".claude"),
    ("Codex", ".codex"),
    ("Gemini CLI", ".gemini"),
    ("Cursor", ".cursor"),
    ("OpenCode", ".config/opencode"),
    ("shared", SHARED),
];
/// Starts the last line, which holds the checksum of the rest and so shows whether a user has edited it.
const SEAL: &str = "\n<!-- written by airstep: ";

#[derive(Debug, thiserror::Error)]
pub enum SkillError {
    #[error("HOME is not set, so there is nowhere to keep a skill")]
    NoHome,
    #[error("no agent was found; start one once, so that one of these exists: {0}")]
    NoAgent(String),
    #[error(transparent)]
    File(#[from] FileError),
}

/// One agent's copy of the skill.
#[derive(serde::Serialize)]
pub struct Placed {
    pub agent: &'static str,
    pub path: PathBuf,
    pub state: String,
}

#[derive(Clone, Copy, PartialEq, clap::Subcommand)]
pub enum Command {
    /// Install the skill for every agent that has a folder in your home
    Install,
    /// Say, for each agent, whether its copy is installed and matches this airstep
    Status,
    /// Bring the installed copies up to date, and install no new one
    Refresh,
}

fn sealed(text: &str) -> String {
    format!("{text}{SEAL}{} -->\n", hex::encode(&Sha256::digest(text)[..8]))
}

pub fn run(command: Command) -> Result<Vec<Placed>, SkillError> {
    let home = places::setting("HOME").ok_or(SkillError::NoHome)?;
    let skill = sealed(&format!("{}\n{CHEAT_SHEET}", include_str!("text/skill.md")));
    if command == Command::Install && AGENTS.iter().all(|(_, folder)| !home.join(folder).is_dir()) {
        let folders = AGENTS.map(|(_, folder)| format!("~/{folder}")).join(", ");
        return Err(SkillError::NoAgent(folders));
    }
    let mut copies = Vec::new();
    for (agent, folder) in AGENTS {
        let path = home.join(folder).join("skills/airstep/SKILL.md");
        let is_there = home.join(folder).is_dir() || folder == SHARED;
        let state = match (command, read_if_there(&path)?) {
            (_, Some(old)) if old == skill.as_bytes() => "up to date".into(),
            (Command::Status, Some(_)) => "outdated; run `airstep skill refresh`".into(),
            (Command::Status, None) if is_there => "not installed".into(),
            (Command::Status, None) => "not installed; the agent was not found".into(),
            (_, Some(old)) => {
                let kept = keep_if_edited(&path, &old)?;
                replace(&path, skill.as_bytes())?;
                kept.map_or("updated".into(), |kept| format!("updated; your edited copy is now {}", kept.display()))
            }
            (Command::Install, None) if is_there => {
                replace(&path, skill.as_bytes()).map(|()| String::from("installed"))?
            }
            (_, None) => continue,
        };
        copies.push(Placed { agent, path, state });
    }
    Ok(copies)
}

fn keep_if_edited(path: &Path, old: &[u8]) -> Result<Option<PathBuf>, FileError> {
    let text = String::from_utf8_lossy(old);
    if text.rsplit_once(SEAL).is_some_and(|(body, _)| sealed(body) == text) {
        return Ok(None);
    }
    let kept = path.with_extension(format!("md.edited-{}", hex::encode(&Sha256::digest(old)[..4])));
    replace(&kept, old).map(|()| Some(kept))
}
