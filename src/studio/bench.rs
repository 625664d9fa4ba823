//! The browsers and the app that the workbench, the chat and the MCP server share.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use tokio::sync::watch;

use super::error::refuse;
use super::runs::Watcher;
use super::{Result, Studio, history};
use crate::ai::{self, Model, SetupError, Veil};
use crate::config::{Config, EngineChoice, EngineKind, Fence};
use crate::device::{Attached, Choice, Driver};
use crate::engine::host::{self, Found};
use crate::flow::{self, Flow, Tags};
use crate::mcp::{Group, Server, Setup, Workspace};
use crate::secrets::Secrets;

pub struct Bench {
    /// These two are the command line's.
    engine: Option<EngineChoice>,
    screen: Choice,
    /// The one that was picked, in place of the config's.
    pub device: watch::Sender<Option<String>>,
    /// The chat's, for the AI steps.
    pub model: Mutex<Result<Model, SetupError>>,
    /// Shared by every model that a session has been given.
    pub masks: Arc<AtomicBool>,
    desk: Mutex<Option<Arc<Desk>>>,
}

/// What goes with one version of the config.
pub struct Desk {
    pub workspace: Arc<Workspace>,
    /// It masks nothing.
    pub server: Server,
    /// For other agents, when masking is on.
    pub pseudonyms: Veil,
    config: Option<Vec<u8>>,
}

#[derive(Serialize)]
pub struct Device {
    pub name: String,
    pub about: String,
    /// Why it cannot be used.
    pub problem: Option<String>,
}

pub fn config_path() -> Option<PathBuf> {
    Config::file_of_project(Path::new(""))
}

/// Empty for the working folder.
pub fn project_folder() -> PathBuf {
    config_path().and_then(|path| Some(path.parent()?.into())).unwrap_or_default()
}

pub fn config() -> Result<Config> {
    Ok(config_path().map_or(Ok(Config::default()), |path| Config::load(&path))?)
}

/// The valid flows that "Run all" would run, and the setup flow.
pub fn flows() -> Vec<Arc<Flow>> {
    let Ok(config) = config() else { return Vec::new() };
    let folder = if config.path.is_some() { Vec::new() } else { vec![".".into()] };
    let plan = flow::select(&folder, &config, &Tags::default());
    plan.into_iter().flat_map(|plan| plan.flows.into_iter().chain(plan.setup)).collect()
}

/// Those of `.env` as it is now, and of every environment, since the agent can read the config's text.
pub fn hide_secrets(config: &Config, secrets: &Secrets) {
    let sets = config.settings.environments.iter().map(|(name, _)| Some(name.as_str()));
    sets.chain([None]).flat_map(|set| config.variables(set, Vec::new())).for_each(|variables| variables.hide(secrets));
    config.settings.ai.key.iter().filter(|key| !key.contains("${")).for_each(|key| ai::hide_key(key, secrets));
}

impl Bench {
    pub fn new(engine: Option<EngineChoice>, screen: Choice) -> Self {
        let named = engine.filter(|engine| *engine != EngineChoice::Auto).map(|engine| engine.to_string());
        let device = watch::Sender::new(screen.ids.first().cloned().or(named.filter(|_| screen.driver.is_none())));
        Self {
            engine,
            screen,
            device,
            model: Mutex::new(Err(SetupError::NoEndpoint)),
            masks: Arc::default(),
            desk: Mutex::default(),
        }
    }

    /// The engines, then the phones.
    pub async fn devices(&self) -> Vec<Device> {
        let engines = [
            (EngineKind::Servo, "real layout, input and pixels"),
            (EngineKind::Chromium, "the installed browser"),
            (EngineKind::Light, "fastest; judges the DOM alone"),
        ];
        let engine = |(kind, about): (EngineKind, &str)| {
            let problem = match host::find(kind) {
                Ok(Found::Payload(payload)) if !payload.is_available() => Some("it is not installed".into()),
                found => found.err().map(|error| error.to_string()),
            };
            Device { name: kind.to_string(), about: about.into(), problem }
        };
        let phone = |phone: Attached| Device {
            problem: (!phone.is_ready()).then(|| format!("it is {}", phone.state)),
            about: format!("{} {}", phone.driver, phone.model),
            name: phone.id,
        };
        let phones = self.screen.attached().await.unwrap_or_default();
        engines.map(engine).into_iter().chain(phones.into_iter().map(phone)).collect()
    }

    /// Starts nothing.
    pub fn desk_if_any(&self) -> Option<Arc<Desk>> {
        self.desk.lock().unwrap().clone()
    }

    pub fn redact(&self, text: &str) -> String {
        self.desk_if_any().map_or(text.into(), |desk| desk.workspace.secrets().redact(text).into())
    }

    /// `None` goes back to the config's choice. The open page closes.
    pub async fn select(&self, name: Option<&str>) -> Result<()> {
        let name =
            name.map(|name| name.trim().parse::<EngineChoice>().map_or(name.into(), |engine| engine.to_string()));
        let (name, devices) = (name.filter(|name: &String| name != "auto"), self.devices().await);
        if let Some(name) = &name {
            match devices.iter().find(|device| device.name == *name) {
                Some(Device { problem: None, .. }) => {}
                Some(Device { problem: Some(problem), .. }) => {
                    return refuse(format!("{name} cannot be used: {problem}"));
                }
                None => {
                    let names: Vec<_> = devices.iter().map(|device| &*device.name).collect();
                    return refuse(format!("there is no device `{name}`; use one of: {}", names.join(", ")));
                }
            }
        }
        if self.device.send_replace(name.clone()) != name
            && let Some(desk) = self.desk_if_any()
        {
            self.aim(&desk.workspace);
            desk.workspace.sessions.close_all().await;
        }
        Ok(())
    }

    fn aim(&self, workspace: &Workspace) {
        let picked = self.device.borrow().clone();
        workspace.select(if self.engine().is_some() { Some("web") } else { picked.as_deref() });
    }

    /// Unless one has been picked since. A device that is gone leaves the config's choice.
    pub async fn select_last_used(&self, desk: &Desk) {
        let usual = host::choose(desk.workspace.options.engine).ok().map(|(kind, _)| kind.to_string());
        let is_picked = self.device.borrow().is_some() || self.screen.driver.is_some();
        if !is_picked && let Some(last) = history::last_device().filter(|last| Some(last) != usual.as_ref()) {
            _ = self.select(Some(&last)).await;
        }
    }

    pub fn engine(&self) -> Option<EngineChoice> {
        self.device.borrow().as_ref()?.parse().ok()
    }

    pub async fn close(&self) {
        if let Some(desk) = self.desk_if_any() {
            desk.workspace.close().await;
        }
    }
}

impl Desk {
    /// The one whose screen is shown.
    pub fn session(&self) -> Option<(String, Driver)> {
        self.workspace.sessions.last_used(|_| true)
    }

    /// No tool can go back to an earlier one.
    pub async fn close_old_sessions(&self) {
        let (sessions, current) = (&self.workspace.sessions, self.session().map(|(id, _)| id));
        for id in sessions.ids().iter().filter(|id| Some(*id) != current.as_ref()) {
            _ = sessions.close(id).await;
        }
    }
}

impl Studio {
    /// After an edit of the config, it is set up anew as soon as nobody is using it.
    pub async fn desk(self: &Arc<Self>) -> Result<Arc<Desk>> {
        let config = config_path().and_then(|path| std::fs::read(path).ok());
        let is_outdated = |desk: &mut Arc<Desk>| desk.config != config && Arc::strong_count(desk) == 1;
        let outdated = self.bench.desk.lock().unwrap().take_if(is_outdated);
        if let Some(desk) = outdated {
            desk.workspace.close().await;
        }
        let desk = match &mut *self.bench.desk.lock().unwrap() {
            Some(desk) => desk.clone(),
            empty => empty.insert(Arc::new(self.set_up(config)?)).clone(),
        };
        hide_secrets(&desk.workspace.config, desk.workspace.secrets());
        Ok(desk)
    }

    fn set_up(self: &Arc<Self>, config: Option<Vec<u8>>) -> Result<Desk> {
        let workspace = Workspace::start(Setup {
            engine: self.bench.engine,
            engine_variables: &["RUNNER_ENGINE"],
            device: self.bench.screen.clone(),
            is_fenced: true,
            ..Setup::default()
        })?;
        self.bench.aim(&workspace);
        let (studio, settings) = (self.clone(), workspace.config.clone());
        workspace.adjust.get_or_init(|| {
            Box::new(move |options| {
                options.engine = studio.bench.engine().unwrap_or(options.engine);
                options.model = studio.bench.model.lock().unwrap().clone();
                options.observer = Some(Arc::new(Watcher::of_lone_flows(&studio)));
                // Flows upload the workspace's own files.
                options.fence = Fence::around([Path::new("."), &options.output]);
                // `.env` may have changed.
                if let Ok(variables) = settings.variables(None, Vec::new()) {
                    variables.hide(&options.secrets);
                    Arc::make_mut(&mut options.variables).dotenv = variables.dotenv;
                }
            })
        });
        let [plain, pseudonyms] = [false, true].map(|masks| Veil::new(workspace.secrets(), masks));
        let server = Server::new(workspace.clone(), &[Group::Flow, Group::Device]).with_veil(plain);
        Ok(Desk { workspace, server, pseudonyms, config })
    }
}
