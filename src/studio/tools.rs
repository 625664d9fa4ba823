//! The tools of the chat and of the studio's MCP server: the flow tools, and the studio's own.

use std::sync::Arc;

use rmcp::model::{JsonObject, Tool};
use serde_json::{Map, Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::bench::{self, Desk};
use super::chat::Work;
use super::{Result, Studio, history};
use crate::ai::Veil;
use crate::device::Driver;
use crate::mcp::{Answer, Arguments, Server, ToolError};

const MAX_RUNS_LISTED: usize = 20;

/// A name, what it does, and for each parameter its name, type and meaning. A `!` marks one that is required.
type Definition = (&'static str, &'static str, &'static [(&'static str, &'static str, &'static str)]);

const OWN: [Definition; 4] = [
    (
        "select_device",
        "Switch to another engine or device, which closes the current screen. With no name, list them.",
        &[("name", "string", "An engine, or a phone's id")],
    ),
    ("list_runs", "The project's latest runs, newest first.", &[]),
    (
        "run_details",
        "A past run's flows, with the failing step, console, requests and snapshot of each that did not pass.",
        &[("id", "string", "From list_runs; default the newest")],
    ),
    (
        "request_secret",
        "Ask the user for a password, token or key in a dialog. It goes into .env and you never see it; write ${NAME}.",
        &[
            ("name!", "string", "The variable, such as ADMIN_PASSWORD"),
            ("reason", "string", "What it is for, shown to the user"),
            ("replace", "boolean", "Ask even though it is set"),
        ],
    ),
];

/// Other agents have file tools of their own.
const FOR_THE_CHAT: [Definition; 3] = [
    ("list_files", "The workspace's flows and other YAML files.", &[("contains", "string", "A part of the path")]),
    (
        "read_file",
        "A text file of the workspace.",
        &[("path!", "string", "From the workspace"), ("page", "integer", "Of a long file, from 1")],
    ),
    (
        "write_flow",
        "Create a flow file, or replace one that you have read. It must be valid. For one step, use patch_flow.",
        &[("path!", "string", "Such as sign-in.flow.yaml"), ("yaml!", "string", "The whole file")],
    ),
];

fn tool((name, about, parameters): &Definition) -> Tool {
    let property = |(name, kind, about): &(&str, &str, &str)| {
        (name.trim_end_matches('!').to_owned(), json!({ "type": kind, "description": about }))
    };
    let required: Value = parameters.iter().filter_map(|(name, ..)| name.strip_suffix('!')).collect();
    let properties = Value::Object(parameters.iter().map(property).collect());
    let schema = [("type", "object".into()), ("properties", properties), ("required", required)];
    Tool::new(*name, *about, Arc::new(Map::from_iter(schema.map(|(key, value)| (key.to_owned(), value)))))
}

/// Those that the studio's MCP server and its chat add to the flow and device tools.
pub fn own_tools() -> Vec<Tool> {
    OWN.iter().map(tool).collect()
}

/// Those that only the chat has.
pub fn chat_tools() -> Vec<Tool> {
    FOR_THE_CHAT.iter().map(tool).collect()
}

#[derive(Clone)]
pub struct Toolbox {
    studio: Arc<Studio>,
    desk: Arc<Desk>,
    pub veil: Veil,
    pub server: Server,
    /// Of the chat's turn.
    work: Option<Arc<Work>>,
}

impl Toolbox {
    pub fn new(studio: &Arc<Studio>, desk: Arc<Desk>, veil: Veil, work: Option<Arc<Work>>) -> Self {
        Self { studio: studio.clone(), server: desk.server.with_veil(veil.clone()), desk, veil, work }
    }

    pub async fn for_others(studio: &Arc<Studio>) -> Result<Self> {
        let desk = studio.desk().await?;
        let masks = studio.connect(&desk)?.0.masks;
        let veil = if masks { desk.pseudonyms.clone() } else { Veil::new(desk.workspace.secrets(), false) };
        Ok(Self::new(studio, desk, veil, None))
    }

    fn own(&self) -> impl Iterator<Item = &'static Definition> {
        OWN.iter().chain(FOR_THE_CHAT.iter().filter(|_| self.work.is_some()))
    }

    pub async fn listed(&self) -> Vec<Tool> {
        self.server.listed().await.into_iter().chain(self.own().map(tool)).collect()
    }

    /// The answer holds real values.
    pub async fn call(&self, name: &str, given: JsonObject, cancel: &CancellationToken) -> Answer {
        let (progress, news) = watch::channel(String::new());
        let answer = Box::pin(self.answer(name, given.clone(), cancel, progress));
        let answer = match &self.work {
            Some(work) => work.show(name, given, &self.veil, news, answer).await,
            None => answer.await,
        };
        if name == "run_flow" && self.desk.session().is_some_and(|(_, driver)| driver == Driver::Web) {
            self.desk.close_old_sessions().await;
        }
        self.studio.screen.stir();
        answer
    }

    async fn answer(
        &self,
        name: &str,
        given: JsonObject,
        cancel: &CancellationToken,
        progress: watch::Sender<String>,
    ) -> Answer {
        let Some((.., parameters)) = self.own().find(|(own, ..)| *own == name) else {
            return self.server.answer(name, given, cancel, progress).await;
        };
        let known: Vec<_> = parameters.iter().map(|(name, ..)| name.trim_end_matches('!')).collect();
        let arguments = Arguments::new(given, &known)?;
        let text = cancel.run_until_cancelled(self.answer_own(name, &arguments)).await;
        Ok(text.ok_or(ToolError::Cancelled)??.into())
    }

    async fn answer_own(&self, name: &str, arguments: &Arguments) -> Result<String> {
        let text = |name| arguments.text(name).map(|text| text.map(|text| self.veil.restore(text.trim())));
        let path = || arguments.required("path").map(|path| self.veil.restore(path.trim()));
        match (name, &self.work) {
            ("list_files", Some(work)) => Ok(work.list_files(&text("contains")?.unwrap_or_default())),
            ("read_file", Some(work)) => work.read_file(&path()?, arguments.page()?),
            ("write_flow", Some(work)) => work.write_flow(&path()?, &arguments.required("yaml")?, &self.veil),
            ("select_device", _) => self.select_device(text("name")?).await,
            ("run_details", _) => Ok(history::account(&history::read(text("id")?.as_deref())?)),
            ("request_secret", _) => {
                let (reason, replaces) =
                    (text("reason")?.unwrap_or_default(), arguments.flag("replace")? == Some(true));
                self.studio.asks.ask(arguments.required("name")?.trim(), reason, replaces).await
            }
            _ => {
                let runs: Vec<_> = history::summaries().take(MAX_RUNS_LISTED).map(|run| run.to_string()).collect();
                Ok(if runs.is_empty() { "nothing has been run yet".into() } else { runs.join("\n") })
            }
        }
    }

    async fn select_device(&self, name: Option<String>) -> Result<String> {
        if let Some(name) = &name {
            self.studio.bench.select(Some(name)).await?;
        }
        let selected = self.studio.bench.device.borrow().clone();
        let mut lines =
            vec![format!("selected: {}", selected.unwrap_or(self.desk.workspace.options.engine.to_string()))];
        for bench::Device { name, about, problem } in
            if name.is_none() { self.studio.bench.devices().await } else { Vec::new() }
        {
            lines.push(format!("{name}: {}", problem.map_or(about, |problem| format!("unavailable, {problem}"))));
        }
        Ok(lines.join("\n"))
    }
}
