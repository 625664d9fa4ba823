//! The browser tools.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::actions::{Wait, action, resize, several};
use super::arguments::{Arguments, bad};
use super::reply::Answer;
use super::server::Call;
use super::tools::Name;
use super::{Reply, ToolError, Workspace};
use crate::config::{EngineChoice, EngineKind};
use crate::engine::host;
use crate::page::{ReadMode, RefStyle};
use crate::session::live::{Action, Detail, Manner, Turn, page_of};

const ENGINES: [(EngineKind, &str); 3] = [
    (EngineKind::Servo, "real layout, input and pixels; a step that one of its gaps bears on is undecided"),
    (EngineKind::Light, "the DOM and simple CSS only: no layout, covering or clipping; holds hundreds of sessions"),
    (EngineKind::Chromium, "judges everything; the slowest to start, and the largest"),
];

/// Closes a session that its call opened, unless the call lives to keep it.
pub(super) struct Opened {
    workspace: Arc<Workspace>,
    id: Option<String>,
}

impl Opened {
    pub fn keep(mut self) {
        self.id = None;
    }

    pub async fn close(mut self) {
        if let Some(id) = self.id.take() {
            let _ = self.workspace.sessions.close(&id).await;
        }
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            let workspace = self.workspace.clone();
            tokio::spawn(async move { workspace.sessions.close(&id).await });
        }
    }
}

impl Call<'_> {
    pub async fn runner_info(&self) -> String {
        let Workspace { options, sessions, config, config_fault, upload_folder, .. } = &**self.workspace;
        let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
        let mut text =
            format!("airstep {}; platform: {os} {arch}; no account or network is needed", env!("CARGO_PKG_VERSION"));
        let _ = match host::choose(options.engine) {
            Ok((kind, _)) => write!(text, "\ndefault engine: {kind}"),
            Err(error) => write!(text, "\ndefault engine: none: {error}"),
        };
        for (kind, judges) in ENGINES {
            let _ = match host::find(kind) {
                Ok(host::Found::Payload(payload)) if !payload.is_available() => {
                    write!(text, "\nengine {kind}: unavailable: run `airstep engines install` where there is a network")
                }
                Ok(found) => write!(text, "\nengine {kind} ({}): {judges}", found.origin()),
                Err(error) => write!(text, "\nengine {kind}: unavailable: {error}"),
            };
        }
        let _ = write!(text, "\ndevices: {}", self.workspace.list_devices().await.replace('\n', "; "));
        let _ = match &options.model {
            Ok(model) => write!(text, "\nmodel: {model}"),
            Err(_) => write!(text, "\nmodel: none; AI steps are refused"),
        };
        if self.veil.masker().is_some() {
            text += "\nmasking: on; pass a placeholder as it is, and the page gets the real value";
        }
        let open = sessions.ids();
        let open = if open.is_empty() { "none".into() } else { open.join(", ") };
        let _ = write!(text, "\nsessions: {open}; one that is idle for {} s is closed", sessions.limits.idle.as_secs());
        let _ = write!(text, "\ndownloads go to: {}", options.output.display());
        config.path.iter().for_each(|path| _ = write!(text, "\nconfig: {}", path.display()));
        config_fault.iter().for_each(|fault| _ = write!(text, "\nconfig: not used: {fault}"));
        if options.fence.is_set() {
            let folder = upload_folder
                .as_ref()
                .map_or("nowhere; set RUNNER_MCP_UPLOAD_DIR".into(), |folder| folder.to_string_lossy());
            let _ = write!(text, "\nuploads come from: {folder}");
        }
        text
    }

    /// The session that the call names, or else a new one, with the call's saved state, size and address.
    pub async fn arrive(&self, named: Option<String>) -> Result<(Turn, Opened, Vec<String>), ToolError> {
        let (arguments, workspace) = (&self.arguments, self.workspace);
        let (engine, state) = (arguments.parsed::<EngineChoice>("engine")?, self.saved_state()?);
        let viewport = arguments.viewport(workspace.options.viewport)?;
        let url = arguments.text("url")?;
        let new = if named.is_none() { Some(workspace.open(engine, viewport).await?) } else { None };
        let opened = Opened { workspace: workspace.clone(), id: new.clone() };
        let mut turn = self.enter(named.as_ref().or(new.as_ref()).map_or("", String::as_str)).await?;
        let arriving = async {
            if let (Some(EngineChoice::Named(wanted)), Some(running)) = (engine, turn.engine())
                && wanted != running
            {
                return Err(bad(format!(
                    "{} runs on {running}; leave `sessionId` out to open a session on {wanted}",
                    turn.id
                )));
            }
            if let Some(viewport) = viewport.filter(|_| named.is_some()) {
                turn.act(&Action::Resize(viewport), Manner::default()).await?;
            }
            if let Some(state) = state {
                turn.page().await?.restore(state).await?;
            }
            Ok(match url {
                Some(url) => {
                    let address = workspace.address(url.trim(), turn.has_site().await).await?;
                    turn.act(&Action::Open(address), Manner::default()).await?.events
                }
                None => turn.page().await.map(|_| Vec::new())?,
            })
        };
        match arriving.await {
            Ok(events) => Ok((turn, opened, events)),
            Err(error) => {
                drop(turn);
                opened.close().await;
                Err(error)
            }
        }
    }

    pub async fn open(&self) -> Answer {
        let (turn, opened, events) = self.arrive(self.arguments.text("sessionId")?).await?;
        opened.keep();
        let engine = turn.engine().map(|engine| format!(" ({engine})")).unwrap_or_default();
        Ok(events
            .iter()
            .fold(format!("sessionId: {}{engine}", turn.id), |text, event| format!("{text}\n{event}"))
            .into())
    }

    pub async fn snapshot(&self, mut turn: Turn, style: RefStyle) -> Answer {
        let detail = self.arguments.choice("detail", &[("full", Detail::Full), ("regions", Detail::Regions)])?;
        let scope = self.arguments.target()?;
        Ok(turn.snapshot(detail.unwrap_or(Detail::Full), scope.as_ref(), self.arguments.page()?, style).await?.into())
    }

    pub async fn browser_act(&self) -> Answer {
        self.receipt(&action(&self.arguments)?).await
    }

    pub async fn upload_or_resize(&self, tool: Name) -> Answer {
        self.receipt(&if tool == Name::Upload { self.upload(&self.arguments)? } else { resize(&self.arguments)? }).await
    }

    async fn receipt(&self, action: &Action) -> Answer {
        Ok(self.session().await?.act(action, Manner::default()).await?.to_string().into())
    }

    /// A remote client's relative paths start from the upload folder.
    pub fn upload(&self, arguments: &Arguments) -> Result<Action, ToolError> {
        let within = |file: String| {
            let inside = self.workspace.upload_folder.as_ref().map(|folder| folder.join(&file));
            inside.filter(|path| path.exists()).unwrap_or_else(|| file.into())
        };
        Ok(Action::Upload(arguments.required_target()?, several(arguments, "files")?.into_iter().map(within).collect()))
    }

    pub async fn wait_for(&self) -> Answer {
        self.wait(Wait::read(&self.arguments)?, self.session().await?).await
    }

    pub async fn wait(&self, wait: Wait, mut turn: Turn) -> Answer {
        let started = Instant::now();
        wait.on(&mut turn).await?;
        Ok(format!("done waiting after {} ms", started.elapsed().as_millis()).into())
    }

    pub async fn read(&self) -> Answer {
        let modes = [("text", ReadMode::Text), ("markdown", ReadMode::Markdown), ("html", ReadMode::Html)];
        let (mode, target) =
            (self.arguments.choice("mode", &modes)?.unwrap_or(ReadMode::Text), self.arguments.target()?);
        let contents = self.session().await?.read(target.as_ref(), mode).await?;
        self.paged(contents.join("\n").trim(), "(no text)", "give a selector")
    }

    fn paged(&self, text: &str, when_empty: &str, narrowing: &str) -> Answer {
        let text = self.workspace.secrets().redact(if text.is_empty() { when_empty } else { text });
        Ok(page_of(&text, self.arguments.page()?, narrowing)?.into())
    }

    pub async fn screenshot(&self, mut turn: Turn) -> Answer {
        let (path, target) = (self.path_ending("png")?, self.arguments.target()?);
        let (target, whole) = (target.as_ref(), self.arguments.flag("fullPage")?.unwrap_or_default());
        // An agent can read a file too, so that is blacked out as well.
        let png = match self.veil.masker() {
            Some(_) => turn.veiled_screenshot(self.veil, target, whole).await?,
            None => turn.screenshot(target, whole).await?,
        };
        let Some(path) = path else { return Ok(Reply::Png(png)) };
        self.workspace.write(&path, &png)?;
        Ok(format!("wrote {}", path.display()).into())
    }

    /// The call's `path`, with the extension added if it lacks it, so that no other kind of file is overwritten.
    pub fn path_ending(&self, extension: &str) -> Result<Option<PathBuf>, ToolError> {
        let Some(mut path) = self.arguments.text("path")?.map(PathBuf::from) else { return Ok(None) };
        if !path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)) {
            path.as_mut_os_string().push(format!(".{extension}"));
        }
        self.workspace.options.fence.check(&path)?;
        Ok(Some(path))
    }

    pub async fn evaluate(&self) -> Answer {
        let script = self.arguments.required("script")?;
        Ok(Reply::value(self.session().await?.evaluate(&script).await?))
    }

    pub async fn captured(&self, tool: Name) -> Answer {
        let mut turn = self.session().await?;
        let (lines, when_empty) = match tool {
            Name::Console => (turn.console().await?, "no console messages"),
            Name::Network => (turn.network().await?, "no requests"),
            _ => (
                turn.start_capture().await.map(|()| Vec::new())?,
                "capturing; act, then call browser_console and browser_network",
            ),
        };
        self.paged(&lines.join("\n"), when_empty, "start afresh with browser_capture")
    }

    pub async fn close(&self) -> Answer {
        let id = self.session_id()?;
        self.workspace.sessions.close(&id).await?;
        Ok(format!("closed {id}").into())
    }
}
