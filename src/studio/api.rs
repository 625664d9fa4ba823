//! All that the page can ask for. `studio/src/protocol.ts` has the same in TypeScript.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::bridge::Endpoint;
use super::chat::Said;
use super::gestures::Gesture;
use super::{Result, Studio, ai_block, asks, check, files, history};
use crate::flow::schema;
use crate::mcp::skill;

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "camelCase")]
pub enum Request {
    Read {
        path: String,
    },
    Write {
        path: String,
        text: String,
        seen: Option<String>,
    },
    Rename {
        path: String,
        to: String,
    },
    Remove {
        path: String,
    },
    Check {
        path: String,
        text: String,
    },
    Schema,

    Run {
        paths: Vec<String>,
    },
    StopRun,
    Gesture {
        gesture: Gesture,
    },
    Devices,
    SelectDevice {
        name: Option<String>,
    },
    Runs,
    Report {
        id: String,
    },
    HtmlReport {
        id: String,
    },
    Picture {
        path: PathBuf,
    },

    Say {
        said: Said,
    },
    StopTurn,
    Chats,
    /// With no id, a new one.
    OpenChat {
        id: Option<String>,
    },
    RemoveChat {
        id: String,
    },
    Restore {
        index: usize,
        force: bool,
    },
    AnswerSecret {
        id: String,
        value: Option<String>,
    },

    Settings,
    /// Only those that change, since a studio on another project may have changed the rest.
    Prefer {
        thorough: Option<bool>,
        verified: Option<bool>,
        privacy: Option<bool>,
        /// Empty for the system's.
        theme: Option<String>,
    },
    Choose {
        provider: String,
        endpoint: String,
        model: String,
        key: Option<String>,
    },
    ProjectPrivacy {
        privacy: Option<bool>,
    },
    ServeMcp {
        on: bool,
    },
    Skill {
        install: bool,
    },
}

impl Request {
    pub async fn answer(self, studio: &Arc<Studio>) -> Result<Value> {
        let yaml = files::yaml_inside;
        if matches!(self, Self::Write { .. } | Self::Rename { .. } | Self::Remove { .. }) {
            studio.tree.refresh();
        }
        // A turn keeps the masking that it began with.
        if matches!(self, Self::Prefer { privacy: Some(_), .. } | Self::ProjectPrivacy { .. }) {
            studio.chat.refuse_if_busy()?;
        }
        Ok(match self {
            Self::Read { path } => json!(files::read(&yaml(&path)?)?),
            Self::Write { path, text, seen } => json!(files::write(&yaml(&path)?, &text, seen.as_deref())?),
            Self::Rename { path, to } => json!(files::rename(&yaml(&path)?, &yaml(&to)?)?),
            Self::Remove { path } => json!(files::remove(&yaml(&path)?)?),
            Self::Check { path, text } => json!(check::marks(&yaml(&path)?, &text)),
            Self::Schema => schema::flow(),

            Self::Run { paths } => json!(studio.start_run(paths.iter().map(files::inside).collect::<Result<_>>()?)?),
            Self::StopRun => json!(studio.runs.stop()),
            Self::Gesture { gesture } => json!(gesture.perform(studio).await?),
            Self::Devices => json!(studio.bench.devices().await),
            Self::SelectDevice { name } => json!(studio.bench.select(name.as_deref()).await?),
            Self::Runs => json!(history::summaries().collect::<Vec<_>>()),
            Self::Report { id } => json!(history::read(Some(&id))?),
            Self::HtmlReport { id } => json!(history::html(&id)?),
            Self::Picture { path } => json!(history::picture(studio, &path)?),

            Self::Say { said } => json!(studio.say(said).await?),
            Self::StopTurn => json!(studio.chat.stop()),
            Self::Chats => json!(studio.chat.history()),
            Self::OpenChat { id } => json!(studio.chat.switch_to(id.as_deref())?),
            Self::RemoveChat { id } => json!(studio.chat.remove(&id)?),
            Self::Restore { index, force } => json!(studio.restore(index, force).await?),
            Self::AnswerSecret { id, value } => json!(asks::answer(studio, &id, value).await?),

            Self::Settings => studio.settings().await,
            Self::Prefer { thorough, verified, privacy, theme } => json!(studio.machine.change(|own| {
                own.thorough = thorough.unwrap_or(own.thorough);
                own.verified = verified.unwrap_or(own.verified);
                own.privacy = privacy.unwrap_or(own.privacy);
                own.theme = theme.or(own.theme.take()).filter(|theme| !theme.is_empty());
            })?),
            Self::Choose { provider, endpoint, model, key } => {
                json!(studio.choose(&provider, &endpoint, &model, key.as_deref())?)
            }
            Self::ProjectPrivacy { privacy } => json!(ai_block::set(&[("privacy", json!(privacy))])?),
            Self::ServeMcp { on } => {
                *studio.mcp.lock().await = if on { Some(Endpoint::open(studio, None).await?) } else { None };
                Value::Null
            }
            Self::Skill { install } => {
                json!(skill::run(if install { skill::Command::Install } else { skill::Command::Status })?)
            }
        })
    }
}
