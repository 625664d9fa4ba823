//! How each agent program is started and spoken to.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tokio::process::Command;

use crate::ai::{Effort, Part, anthropic_block};
use crate::config::files::{read_if_there, replace};
use crate::studio::{Result, StudioError, files};

/// The token goes through the environment, since other users can read a command line.
const TOKEN: &str = "AIRSTEP_MCP_TOKEN";
const URL: &str = "AIRSTEP_MCP_URL";
/// Above the wait of `request_secret`.
const TOOL_SECONDS: u64 = 900;
/// Apart from an `airstep` server that the user has set up.
const SERVER: &str = "airstep-studio";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    ClaudeCode,
    Codex,
    Gemini,
    OpenCode,
}

pub struct Launch<'a> {
    pub folder: &'a Path,
    pub url: &'a str,
    pub token: &'a str,
    pub session: Option<&'a str>,
    pub model: Option<&'a str>,
    pub key: Option<&'a str>,
    pub effort: Effort,
    pub images: Vec<PathBuf>,
}

impl Program {
    pub fn command(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    pub fn is_installed(self) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).any(|folder| folder.join(self.command()).is_file())
    }

    pub fn missing(self) -> StudioError {
        let package = match self {
            Self::ClaudeCode => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
            Self::Gemini => "@google/gemini-cli",
            Self::OpenCode => "opencode-ai",
        };
        let problem = format!("is not on PATH; install it with `npm install -g {package}`");
        StudioError::Program { program: self.command(), problem }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::ClaudeCode => "If it is not signed in, run `claude` once in the terminal.",
            Self::Codex => "If it is not signed in, run `codex login` in the terminal.",
            Self::Gemini => "If it lacks a key, add one in the AI settings.",
            Self::OpenCode => "If it is not signed in, run `opencode auth login` in the terminal.",
        }
    }

    /// Its own shell and file tools are switched off, since neither masking nor a checkpoint would reach them.
    /// There may be a notice for the feed.
    pub fn prepare(self, launch: &Launch) -> Result<(Command, Option<String>)> {
        let (mut command, mut notice) = (Command::new(self.command()), None);
        command.current_dir(launch.folder).env(TOKEN, launch.token).env("NO_COLOR", "1");
        let headers = json!({ "Authorization": format!("Bearer ${{{TOKEN}}}") });
        let option = |name: &str, value: Option<&str>| value.map(|value| format!("--{name}={value}"));
        let images = |name: &'static str| launch.images.iter().map(move |path| format!("--{name}={}", path.display()));
        match self {
            Self::ClaudeCode => {
                let servers =
                    json!({ "mcpServers": { SERVER: { "type": "http", "url": launch.url, "headers": headers } } });
                command
                    .args(["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"])
                    .args([
                        "--include-partial-messages",
                        "--tools=",
                        "--strict-mcp-config",
                        "--permission-mode=dontAsk",
                    ])
                    .args([format!("--mcp-config={servers}"), format!("--allowedTools=mcp__{SERVER}")])
                    .arg(if launch.effort == Effort::High { "--effort=high" } else { "--effort=low" })
                    .args(option("resume", launch.session).into_iter().chain(option("model", launch.model)))
                    .env("MCP_TOOL_TIMEOUT", (TOOL_SECONDS * 1000).to_string());
            }
            Self::Codex => {
                let server = format!(
                    "mcp_servers.{SERVER}={{url={:?},bearer_token_env_var={TOKEN:?},tool_timeout_sec={TOOL_SECONDS},\
                     required=true,default_tools_approval_mode=\"approve\"}}",
                    launch.url
                );
                command
                    .args(["exec", "--sandbox=read-only"])
                    .args(launch.session.iter().flat_map(|id| ["resume", id]))
                    .args(["--json", "--skip-git-repo-check", "--config", &server])
                    .args(["--disable=shell_tool", "--disable=view_image", "--config", "web_search=\"disabled\""])
                    .args(option("model", launch.model).into_iter().chain(images("image")))
                    .args(["--", "-"]);
            }
            Self::Gemini => {
                let server =
                    json!({ "httpUrl": launch.url, "headers": headers, "trust": true, "timeout": TOOL_SECONDS * 1000 });
                let settings = json!({ "mcpServers": { SERVER: server } });
                replace(&launch.folder.join(".gemini/settings.json"), settings.to_string().as_bytes())?;
                let mut rules = format!(
                    "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 900\n\n\
                     [[rule]]\ntoolName = \"*\"\nmcpName = {SERVER:?}\ndecision = \"allow\"\npriority = 901\n"
                );
                if !launch.images.is_empty() {
                    // It reads only inside its working folder.
                    rules += "\n[[rule]]\ntoolName = \"read_file\"\ndecision = \"allow\"\npriority = 901\n";
                }
                replace(&launch.folder.join("policy.toml"), rules.as_bytes())?;
                command
                    .args(["--output-format=stream-json", "--skip-trust", "--policy=policy.toml"])
                    .arg(format!("--allowed-mcp-server-names={SERVER}"))
                    .args(option("resume", launch.session).into_iter().chain(option("model", launch.model)))
                    .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
                    .envs(launch.key.map(|key| ("GEMINI_API_KEY", key)));
            }
            Self::OpenCode => {
                notice = add_bridge_to_opencode_json()?;
                let permission = json!({ "*": "deny", format!("{SERVER}_*"): "allow" });
                let settings = json!({ "mcp": { SERVER: opencode_bridge(true) }, "permission": permission });
                let workspace = std::env::current_dir().map_err(StudioError::Folder)?;
                command
                    .current_dir(&workspace)
                    .args(["run", "--format=json", "--title=airstep"])
                    .args(option("session", launch.session).into_iter().chain(option("model", launch.model)))
                    .args(images("file"))
                    .env(URL, launch.url)
                    .env("OPENCODE_CONFIG_CONTENT", settings.to_string());
            }
        }
        // Programs trust it over their real working folder.
        command.env_remove("PWD");
        Ok((command, notice))
    }

    /// What goes to its standard input.
    pub fn spell(self, parts: &[Part], launch: &Launch) -> String {
        let texts = parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(&**text) } else { None });
        let text = texts.collect::<Vec<_>>().join("\n\n");
        match self {
            Self::ClaudeCode => claude_message(parts),
            // It takes an `@` for a file to attach, even in an e-mail address, and yet attaches no image that way.
            Self::Gemini => {
                let attach = |path: &PathBuf| {
                    let path = path.strip_prefix(launch.folder).unwrap_or(path).display();
                    format!("\nOpen this attached image with your own read_file: {path}")
                };
                let note = if text.contains('@') { " (`\\@` stands for a plain at sign)" } else { "" };
                format!(
                    "Message{note}:\n{}{}",
                    text.replace('@', "\\@"),
                    launch.images.iter().map(attach).collect::<String>()
                )
            }
            Self::Codex | Self::OpenCode => format!("Message:\n{text}"),
        }
    }
}

pub fn claude_message(parts: &[Part]) -> String {
    let block = |part: &Part| match part {
        // It takes a leading `/` for a command.
        Part::Text(text) if text.starts_with('/') => anthropic_block(&Part::Text(format!("Message:\n{text}"))),
        part => anthropic_block(part),
    };
    let content: Value = parts.iter().map(block).collect();
    format!("{}\n", json!({ "type": "user", "message": { "role": "user", "content": content } }))
}

/// It holds neither address nor token, so it can be committed. It is off when OpenCode runs outside the studio.
fn opencode_bridge(is_enabled: bool) -> Value {
    json!({
        "type": "remote", "url": format!("{{env:{URL}}}"), "enabled": is_enabled, "oauth": false,
        "headers": { "Authorization": format!("Bearer {{env:{TOKEN}}}") }, "timeout": TOOL_SECONDS * 1000,
    })
}

/// A file with comments is left alone. The environment carries the bridge too.
fn add_bridge_to_opencode_json() -> Result<Option<String>> {
    let path = Path::new("opencode.json");
    let old = read_if_there(path)?;
    let settings = old.as_deref().map_or(Ok(json!({})), |old| serde_json::from_str(&files::decode(old)));
    let can_merge = |own: &Value| own.is_object() && (own["mcp"].is_null() || own["mcp"].is_object());
    let Some(mut settings) = settings.ok().filter(|own| can_merge(own) && own["mcp"][SERVER].is_null()) else {
        return Ok(None);
    };
    settings["mcp"][SERVER] = opencode_bridge(false);
    files::write(path, &format!("{settings:#}\n"), old.as_deref().map(files::version).as_deref())?;
    Ok(Some("Added the studio's bridge to opencode.json".into()))
}
