//! Which model the project's chat talks to.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};

use super::bench::{self, Desk};
use super::chat::Program;
use super::error::refuse;
use super::machine::Preferences;
use super::{Result, Studio, ai_block};
use crate::ai::{self, Api, Connection, Model, SetupError};
use crate::config::{Ai, Variables};
use crate::payload;

const ANTHROPIC_MODEL: &str = "claude-opus-4-8";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    Api(Api),
    Program(Program),
}

const PROVIDERS: [(&str, Provider); 6] = [
    ("anthropic", Provider::Api(Api::Anthropic)),
    ("openai", Provider::Api(Api::OpenAi)),
    ("claude-code", Provider::Program(Program::ClaudeCode)),
    ("codex", Provider::Program(Program::Codex)),
    ("gemini", Provider::Program(Program::Gemini)),
    ("opencode", Provider::Program(Program::OpenCode)),
];

/// The chat's provider, as the config, the environment and the keychain give it now.
pub struct Choice {
    pub provider: Provider,
    pub ai: Ai,
    pub masks: bool,
    pub connection: Result<Connection, SetupError>,
    /// Whom the provider's key is for.
    server: Option<String>,
    /// The one from the settings.
    pub key: Option<String>,
}

impl Provider {
    fn parse(name: &str) -> Result<Self> {
        let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let written = letters(name);
        let written = written.trim_end_matches("cli").trim_end_matches("compatible");
        match PROVIDERS
            .iter()
            .find(|(known, _)| letters(known).trim_end_matches("code") == written.trim_end_matches("code"))
        {
            Some((_, provider)) => Ok(*provider),
            None => refuse(format!(
                "`ai.provider` cannot be `{name}`; use one of: {}",
                PROVIDERS.map(|(known, _)| known).join(", ")
            )),
        }
    }

    /// Where the config names none.
    fn inferred(ai: &Ai, variables: &Variables) -> Self {
        match Connection::read(ai, variables) {
            Ok(connection) => Self::Api(connection.api),
            Err(SetupError::NoEndpoint) => Self::Api(Api::Anthropic),
            Err(_) if ai.endpoint.is_none() && ai.key.is_some() => Self::Api(Api::Anthropic),
            Err(_) => Self::Api(Api::OpenAi),
        }
    }

    pub fn name(self) -> &'static str {
        PROVIDERS.iter().find(|(_, known)| *known == self).map_or("", |(name, _)| name)
    }
}

fn connection(api: Api, ai: &Ai, variables: &Variables) -> Result<Connection, SetupError> {
    let model = ai.model.clone().or((api == Api::Anthropic).then(|| ANTHROPIC_MODEL.into()));
    let whole = Ai { model, ..ai.clone() };
    match Connection::read(ai, variables).or_else(|_| Connection::read(&whole, variables)) {
        Ok(read) if read.api == api => Ok(read),
        Err(error @ (SetupError::Unset(_) | SetupError::Timeout)) => Err(error),
        // A key says nothing of its API unless it is Anthropic's own.
        _ if ai.endpoint.is_some() => Connection::read_as(Some(api), &whole, variables),
        _ => Connection::new(api, None, whole.model, None),
    }
}

impl Studio {
    pub fn choice(&self) -> Result<Choice> {
        let config = bench::config()?;
        let (variables, ai) = (config.variables(None, Vec::new())?, config.settings.ai);
        let provider = ai.provider.as_deref().map_or(Ok(Provider::inferred(&ai, &variables)), Provider::parse)?;
        let privacy = ai.privacy.or(Some(self.machine.get().privacy));
        let masks = ai::masks(&Ai { privacy, ..Ai::default() }, &variables);
        let mut connection = match provider {
            Provider::Api(api) => connection(api, &ai, &variables),
            Provider::Program(_) => Connection::read(&Ai::default(), &variables),
        };
        let server = match provider {
            Provider::Api(_) => connection.as_ref().ok().map(|found| found.url.origin().ascii_serialization()),
            Provider::Program(program) => (program == Program::Gemini).then(|| "gemini".into()),
        };
        let key = server.as_deref().and_then(|server| self.key(server));
        if let (Provider::Api(_), Ok(connection)) = (provider, &mut connection) {
            connection.key = key.clone().or(connection.key.take());
        }
        Ok(Choice { provider, ai, masks, connection, server, key })
    }

    /// Also gives the chat's model to the AI steps of later sessions, and its masking to those of open ones.
    pub fn connect(&self, desk: &Desk) -> Result<(Choice, Result<Model, SetupError>)> {
        let (choice, options, masks) = (self.choice(), &desk.workspace.options, &self.bench.masks);
        masks.store(choice.as_ref().ok().is_none_or(|choice| choice.masks), Relaxed);
        let choice = choice?;
        choice.key.iter().for_each(|key| ai::hide_key(key, &options.secrets));
        let connect = |connection| Model::new(connection, masks.clone(), &options.network, &options.secrets);
        let model = choice.connection.clone().map(connect);
        *self.bench.model.lock().unwrap() = model.clone();
        Ok((choice, model))
    }

    /// An empty endpoint or model is left out of the config. No `key` leaves the stored one.
    pub fn choose(&self, provider: &str, endpoint: &str, model: &str, key: Option<&str>) -> Result<()> {
        let (provider, config) = (Provider::parse(provider)?, bench::config()?);
        let variables = config.variables(None, Vec::new())?;
        let [endpoint, model] =
            [endpoint, model].map(|text| Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
        let ai = Ai { endpoint, model, ..config.settings.ai };
        if let Provider::Api(api) = provider {
            connection(api, &ai, &variables)?;
        }
        let is_default = provider == Provider::Api(Api::Anthropic) && provider == Provider::inferred(&ai, &variables);
        let name = (!is_default).then(|| provider.name());
        ai_block::set(&[("provider", json!(name)), ("endpoint", json!(ai.endpoint)), ("model", json!(ai.model))])?;
        match key.zip(self.choice()?.server) {
            Some((key, server)) => self.set_key(&server, key.trim()),
            None => Ok(()),
        }
    }

    /// It holds no key.
    pub async fn settings(&self) -> Value {
        let Preferences { thorough, verified, privacy, theme, .. } = self.machine.get();
        let chat = self.choice().map(|choice| {
            let kept = choice.server.as_deref().filter(|_| choice.key.is_some()).map(|one| self.is_in_keychain(one));
            let has_key = choice.connection.as_ref().is_ok_and(|connection| connection.key.is_some());
            let key = match (kept, choice.provider) {
                (Some(true), _) => Some("keychain"),
                (Some(false), _) => Some("memory"),
                (None, Provider::Api(_)) if has_key => Some("environment"),
                _ => None,
            };
            let model = match (choice.provider, &choice.connection) {
                (Provider::Api(_), Ok(connection)) => Some(&connection.model),
                _ => choice.ai.model.as_ref(),
            };
            json!({
                "provider": choice.provider.name(), "endpoint": choice.ai.endpoint, "model": choice.ai.model,
                "modelInUse": model, "key": key, "privacy": choice.ai.privacy, "masks": choice.masks,
                "problem": choice.problem(),
            })
        });
        let is_installed = |provider: &Provider| matches!(provider, Provider::Program(one) if one.is_installed());
        let installed: Vec<_> = PROVIDERS.iter().filter(|(_, one)| is_installed(one)).map(|(name, _)| name).collect();
        let mcp = self.mcp.lock().await.as_ref().map(|one| json!({ "url": one.url, "token": one.token }));
        json!({
            "thorough": thorough, "verified": verified, "privacy": privacy, "theme": theme,
            "chat": chat.as_ref().ok(), "fault": chat.as_ref().err().map(ToString::to_string),
            "installed": installed, "hasMaskingModel": payload::model::find().is_some(), "mcp": mcp,
            "hasApp": bench::config().is_ok_and(|config| config.settings.web_server.is_some()),
        })
    }
}

impl Choice {
    /// Why the chat cannot start.
    pub fn problem(&self) -> Option<String> {
        match (self.provider, &self.connection) {
            (Provider::Program(program), _) => (!program.is_installed()).then(|| program.missing().to_string()),
            (_, Err(error)) => Some(error.to_string()),
            (Provider::Api(Api::Anthropic), Ok(Connection { key: None, .. })) => {
                Some("the Anthropic API needs a key; add one, or choose another provider, in the AI settings".into())
            }
            _ => None,
        }
    }
}
