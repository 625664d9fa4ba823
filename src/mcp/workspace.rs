//! The project that the tools work in: its config, its app and the open sessions.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;

use super::ToolError;
use crate::ai::{self, Model};
use crate::config::{Config, EngineChoice, EngineKind, Fence, Variables, Viewport};
use crate::device::{Choice, Driver};
use crate::engine::{Browsers, host};
use crate::flow::Diagnostics;
use crate::guard::{Network, SettingError};
use crate::secrets::Secrets;
use crate::session::Options;
use crate::session::live::{Limits, LiveError, Sessions};
use crate::suite::{OutputFolder, Server, SuiteError};

const DEFAULT_IDLE: Duration = Duration::from_secs(30 * 60);
const TIDY_EVERY: Duration = Duration::from_secs(1);

/// What the command line asks for. The config fills in what is `None`.
#[derive(Default)]
pub struct Setup {
    pub config: Option<PathBuf>,
    /// Where to look for a config otherwise. Empty for the working folder.
    pub folder: PathBuf,
    pub engine: Option<EngineChoice>,
    /// Variables that name the engine when nothing else does, strongest first.
    pub engine_variables: &'static [&'static str],
    pub cdp_url: Option<String>,
    pub device: Choice,
    pub viewport: Option<Viewport>,
    /// The clients are remote, so they may use only the working folder and `upload_folder`.
    pub is_fenced: bool,
    pub upload_folder: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum WorkspaceError {
    #[error("{}", .0.summary())]
    Config(#[from] Diagnostics),
    #[error("{name}: {problem}")]
    Variable { name: &'static str, problem: String },
    #[error(transparent)]
    Network(#[from] SettingError),
    #[error(transparent)]
    Output(#[from] SuiteError),
}

type Adjust = dyn Fn(&mut Options) + Send + Sync;

pub struct Workspace {
    pub sessions: Sessions,
    /// What each new session starts from.
    pub options: Options,
    pub config: Config,
    /// Why a `config.yaml` in the working folder was set aside.
    pub config_fault: Option<String>,
    pub upload_folder: Option<PathBuf>,
    /// Whether personal data is masked in what tools answer.
    pub masks: bool,
    pub(super) selected: std::sync::Mutex<Option<Choice>>,
    pub setup: Arc<crate::suite::Setup>,
    /// Changes the options of each new session, for a surface whose settings change while it runs.
    pub adjust: std::sync::OnceLock<Box<Adjust>>,
    pub(super) servers: Mutex<Vec<Server>>,
    warmed: OnceCell<()>,
    _output: OutputFolder,
}

fn setting<T: std::str::FromStr<Err: ToString>>(name: &'static str) -> Result<Option<T>, WorkspaceError> {
    let text = std::env::var(name).ok().filter(|text| !text.trim().is_empty());
    let parse = |text: String| {
        text.trim().parse().map_err(|error: T::Err| WorkspaceError::Variable { name, problem: error.to_string() })
    };
    text.map(parse).transpose()
}

impl Workspace {
    /// It looks after its idle sessions until it is dropped.
    pub fn start(setup: Setup) -> Result<Arc<Self>, WorkspaceError> {
        let with_variables = |config: Config| config.variables(None, Vec::new()).map(|variables| (config, variables));
        let file = setup.config.clone().or_else(|| Config::file_of_project(&setup.folder));
        let found = file.as_deref().map_or(Ok(Config::default()), Config::load).and_then(with_variables);
        // Many programs name a file `config.yaml`, and browsing needs none. One that asks for masking must hold.
        let speaks_of_privacy = |fault: &Diagnostics| {
            fault
                .0
                .iter()
                .flat_map(|one| &one.place)
                .any(|(source, _)| source.text().to_lowercase().contains("privacy"))
        };
        let ((config, variables), config_fault) = match found {
            Err(fault) if setup.config.is_none() && !speaks_of_privacy(&fault) => {
                (with_variables(Config::default()).unwrap_or_default(), Some(fault.summary()))
            }
            found => (found?, None),
        };
        let settings = &config.settings;
        let mut engine = setup.engine.or(settings.engine);
        for name in setup.engine_variables {
            engine = if engine.is_some() { engine } else { setting(name)? };
        }
        let (network, secrets) = (Network::from_env()?, Secrets::default());
        variables.hide(&secrets);
        let output = OutputFolder::new(settings.test_output_dir.as_deref())?;
        let folders: Vec<_> =
            [Path::new("."), output.path()].into_iter().chain(setup.upload_folder.as_deref()).collect();
        let fence = if setup.is_fenced {
            Fence::around(folders).uploads_from(setup.upload_folder.as_deref())
        } else {
            Fence::default()
        };
        let limits = Limits {
            idle: setting("RUNNER_IDLE_SECONDS")?
                .map_or(DEFAULT_IDLE, |seconds: std::num::NonZeroU32| Duration::from_secs(seconds.get().into())),
            sessions: setting("RUNNER_MAX_SESSIONS")?,
            memory: host::capacity().memory / 4 * 3,
        };
        let masks = ai::masks(&settings.ai, &variables);
        let options = Options {
            browsers: Browsers::new(network.clone(), setup.cdp_url),
            engine: engine.unwrap_or_default(),
            device: setup.device.under(settings),
            viewport: setup.viewport.or(settings.viewport).unwrap_or_default(),
            timeout: settings.timeout,
            output: std::path::absolute(output.path()).unwrap_or_else(|_| output.path().into()),
            model: Model::read(&settings.ai, &variables, &network, &secrets),
            variables: Arc::new(variables),
            secrets,
            network,
            fence,
            case: Default::default(),
            observer: None,
            shard_index: 0,
            cancel: CancellationToken::new(),
        };
        let workspace = Arc::new(Self {
            sessions: Sessions::new(limits),
            options,
            config,
            config_fault,
            upload_folder: setup.upload_folder,
            masks,
            setup: Default::default(),
            selected: Default::default(),
            adjust: Default::default(),
            servers: Mutex::default(),
            warmed: OnceCell::new(),
            _output: output,
        });
        let weak = Arc::downgrade(&workspace);
        tokio::spawn(async move {
            while let Some(workspace) = weak.upgrade() {
                workspace.sessions.tidy().await;
                drop(workspace);
                tokio::time::sleep(TIDY_EVERY).await;
            }
        });
        Ok(workspace)
    }

    pub fn secrets(&self) -> &Secrets {
        &self.options.secrets
    }

    fn options_now(&self) -> Options {
        let mut options = Options { device: self.choice(), ..self.options.clone() };
        self.adjust.get().inspect(|adjust| adjust(&mut options));
        options
    }

    /// Starts the default engine ahead of the first session, which is where a failure shows.
    pub async fn warm_up(&self) {
        self.warmed.get_or_init(async || drop(self.options.browsers.prepare(self.options.engine).await)).await;
    }

    /// Gives the new session's id.
    pub async fn open(&self, engine: Option<EngineChoice>, viewport: Option<Viewport>) -> Result<String, ToolError> {
        let mut options = self.options_on(self.options.device.only(Driver::Web, None)).await?;
        if engine.is_none_or(|engine| engine == options.engine) {
            self.warm_up().await;
        }
        (options.engine, options.viewport) = (engine.unwrap_or(options.engine), viewport.unwrap_or(options.viewport));
        let kind = host::choose(options.engine).map_or(EngineKind::Chromium, |(kind, _)| kind);
        Ok(self.sessions.open(options, kind)?)
    }

    /// What a new session on this screen starts from.
    pub(super) async fn options_on(&self, device: Choice) -> Result<Options, ToolError> {
        let mut options = Options { device, ..self.options_now() };
        if let Some(base) = self.base().await {
            Arc::make_mut(&mut options.variables).set_base(&base);
        }
        options.adopt(&self.config.settings).await.map_err(LiveError::from)?;
        Ok(options)
    }

    /// The config that goes with a flow file, as it is now.
    pub fn config_for(&self, flow: Option<&Path>) -> Result<Config, ToolError> {
        let fence = &self.options.fence;
        let found = match flow.map(|path| Config::find(None, &[path.into()])) {
            Some(Ok(Config { path: None, .. })) | None => {
                self.config.path.as_deref().map_or(Ok(Config::default()), Config::load)
            }
            Some(found) => found,
        };
        // Its faults quote its lines.
        let sources = found.as_ref().err().into_iter().flat_map(|faults| &faults.0).flat_map(|fault| &fault.place);
        sources.map(|(source, _)| &source.path).try_for_each(|path| fence.check(path))?;
        let config = found?;
        if let Some(path) =
            config.path.as_ref().filter(|path| fence.is_set() && self.config.path.as_ref() != Some(path))
        {
            fence.check(path)?;
            fence.check(&config.folder().join(".env"))?;
            // A config can run a command, and clients can put files in these folders.
            if Fence::around([&self.options.output].into_iter().chain(&self.upload_folder)).check(path).is_ok() {
                return Err(ToolError::Argument(format!(
                    "{} lies among downloads or uploads, so it is not used",
                    path.display()
                )));
            }
        }
        Ok(config)
    }

    /// The variables for one run of a flow, whose app is started if need be.
    pub async fn variables_for(
        &self,
        config: &Config,
        env_set: Option<&str>,
        overrides: Vec<(String, String)>,
    ) -> Result<Variables, ToolError> {
        let mut variables = config.variables(env_set, overrides)?;
        variables.hide(self.secrets());
        if let Some(base) = self.serve(config).await? {
            variables.set_base(&base);
        }
        Ok(variables)
    }

    /// For runs of a flow in sessions of their own, as `airstep test` would make them with this config.
    pub fn options_for(&self, config: &Config, variables: Variables, cancel: &CancellationToken) -> Options {
        let timeout = config.settings.timeout.or(self.options.timeout);
        Options { variables: Arc::new(variables), timeout, cancel: cancel.clone(), ..self.options_now() }
    }

    /// Writes a file that a call names, and the folders above it.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), ToolError> {
        self.options.fence.check(path)?;
        let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, bytes));
        written.map_err(|source| ToolError::File { verb: "write", path: path.into(), source })
    }

    pub async fn close(&self) {
        self.sessions.close_all().await;
        self.options.browsers.shutdown().await;
        for server in std::mem::take(&mut *self.servers.lock().await) {
            Server::stop_any(Some(server)).await;
        }
    }
}
