//! Saved cookies and storage on their way to a client and back.

use std::path::Path;
use std::sync::Mutex;

use serde_json::json;

use super::arguments::bad;
use super::reply::Answer;
use super::server::Call;
use super::{Reply, ToolError, Workspace};
use crate::config::{Config, Variables};
use crate::flow::{Flow, Loader, load_setup};
use crate::page::StorageState;
use crate::report;
use crate::session::live::{LiveError, Turn, each_string};
use crate::session::{Case, Options};
use crate::suite::{Login, Setup};

const STAND_IN: &str = "airstep-hidden-";

/// Strings that hold a secret. The client gets a stand-in for each, since a masked cookie would restore nothing.
pub(super) struct Logins {
    hidden: Mutex<Vec<String>>,
    /// Tells this server's stand-ins from another's.
    nonce: u32,
}

impl Default for Logins {
    fn default() -> Self {
        Self { hidden: Mutex::default(), nonce: rand::random() }
    }
}

impl Logins {
    fn hide(&self, text: &mut String) {
        let mut hidden = self.hidden.lock().unwrap();
        let stand_in = format!("{STAND_IN}{:x}-{}", self.nonce, hidden.len());
        hidden.push(std::mem::replace(text, stand_in));
    }

    fn reveal(&self, stand_in: &str) -> Option<String> {
        let index: usize = stand_in.strip_prefix(&format!("{STAND_IN}{:x}-", self.nonce))?.parse().ok()?;
        self.hidden.lock().unwrap().get(index).cloned()
    }
}

impl Workspace {
    /// What `airstep test` would give the flow: its config's settings, and the login of its `setup`.
    pub async fn case_for(
        &self,
        flow: Option<&Flow>,
        config: &Config,
        mut options: Options,
    ) -> Result<Case, ToolError> {
        let mut settings = config.settings.clone();
        if config.path != self.config.path {
            // A client can name any config, which must not lift the server's own list.
            settings.allowed_hosts = self.config.settings.allowed_hosts.clone().or(settings.allowed_hosts);
        }
        options.adopt(&settings).await.map_err(LiveError::from)?;
        let mut case = options.case.clone();
        let Some((path, flow)) = settings.setup.zip(flow) else { return Ok(case) };
        let mut loader = Loader::new(options.fence.clone());
        let setup = load_setup(&path, &mut loader);
        let setup = loader.finish(setup)?;
        if Setup::serves(&setup, flow) {
            case.start = match self.setup.log_in(&setup, options, &mut |_| {}).await {
                Login::Kept(start) | Login::Ran(_, Some(start)) => Some(start),
                Login::Ran(result, None) => {
                    let account = report::account(&result).join("\n");
                    return Err(ToolError::Verdict(format!("FAILED the setup flow {}\n{account}", setup.name())));
                }
            };
        }
        Ok(case)
    }

    /// The same, for a flow file whose faults its own run reports.
    pub async fn equip(&self, mut options: Options, config: &Config, path: &Path) -> Result<Options, ToolError> {
        let flow = Loader::new(options.fence.clone()).load(path);
        options.case = self.case_for(flow.as_deref(), config, options.clone()).await?;
        Ok(options)
    }
}

impl Call<'_> {
    /// Gives a session what the flow that it is about to run starts from.
    pub async fn prepare_for(
        &self,
        turn: &mut Turn,
        flow: &Flow,
        config: &Config,
        variables: &Variables,
    ) -> Result<(), ToolError> {
        let options = self.workspace.options_for(config, variables.clone(), &self.cancel);
        let case = self.workspace.case_for(Some(flow), config, options).await?;
        Ok(turn.session().take_up(case).await.map_err(LiveError::from)?)
    }

    pub async fn storage_state(&self) -> Answer {
        let path = self.path_ending("json")?;
        let state = self.session().await?.page().await?.storage_state().await?;
        if let Some(path) = path {
            self.workspace.options.fence.check(&path)?;
            state.save(&path).map_err(|error| bad(error.to_string()))?;
            return Ok(format!("wrote {}", path.display()).into());
        }
        let mut state = json!(state);
        each_string(&mut state, &mut |text| {
            if self.workspace.secrets().redact(text) != *text {
                self.logins.hide(text);
            }
        });
        Ok(Reply::Json(state))
    }

    /// The call's `storageState`: JSON, or a file of it.
    pub fn saved_state(&self) -> Result<Option<StorageState>, ToolError> {
        let Some(mut text) = self.arguments.yaml("storageState")? else { return Ok(None) };
        if !text.trim_start().starts_with(['{', '[']) {
            let path = Path::new(text.trim());
            self.workspace.options.fence.check(path)?;
            text = StorageState::read_file(path).map_err(|error| bad(error.to_string()))?;
        }
        let malformed = |cause: &dyn ToString| {
            bad(format!("`storageState` is not what browser_storage_state gives: {}", cause.to_string()))
        };
        let mut state = json!(StorageState::parse(&text).map_err(|error| malformed(&error))?);
        let mut is_whole = true;
        each_string(&mut state, &mut |text| match self.logins.reveal(text) {
            Some(hidden) => *text = hidden,
            None => is_whole &= !text.starts_with(STAND_IN),
        });
        if !is_whole {
            return Err(bad(
                "`storageState` had secrets in it, which only the server that gave it can restore; to keep a state across servers, call browser_storage_state with `path`",
            ));
        }
        serde_json::from_value(state).map(Some).map_err(|error| malformed(&error))
    }
}
