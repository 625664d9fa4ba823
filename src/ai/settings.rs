//! Which model to call, from the config's `ai` block and the environment.

use std::num::NonZeroU32;
use std::time::Duration;

use url::Url;

use crate::config::{Ai, Variables};
use crate::secrets::Secrets;

const ANTHROPIC_ENDPOINT: &str = "https://api.anthropic.com";
/// A model on a CPU can take this long to read a page before its first word.
const DEFAULT_SILENCE: Duration = Duration::from_secs(120);
const SHORTEST_KEY: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Anthropic,
    OpenAi,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error(
        "AI commands need a model endpoint; set `ai.endpoint` and `ai.model` in config.yaml, or RUNNER_AI_ENDPOINT and RUNNER_AI_MODEL"
    )]
    NoEndpoint,
    #[error("AI commands need a model endpoint and a model's name; set `ai.model` in config.yaml, or RUNNER_AI_MODEL")]
    NoModel,
    // The value may hold a key, so it is not shown.
    #[error("the model endpoint is not an http or https address; write it as http://localhost:11434/v1")]
    Endpoint,
    #[error("the `ai` block of the config uses ${{{0}}}, which is not set; put it in .env or the environment")]
    Unset(String),
    #[error("RUNNER_AI_TIMEOUT must be a whole number of seconds, such as 300")]
    Timeout,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Connection {
    pub api: Api,
    /// The whole address that requests go to.
    pub url: Url,
    pub model: String,
    pub key: Option<String>,
    /// How long the server may send nothing.
    pub silence: Duration,
}

/// The value that `-e`, the process or `.env` gives a name.
fn variable(variables: &Variables, name: &str) -> Option<String> {
    let mut all = variables.dotenv.iter().chain(&variables.process).chain(&variables.overrides);
    all.rfind(|(set, value)| set == name && !value.trim().is_empty()).map(|(_, value)| value.trim().into())
}

/// Whether personal data is masked. Any value that does not clearly say no says yes, since a slip must not leak.
pub fn masks(ai: &Ai, variables: &Variables) -> bool {
    let is_off = |value: &String| matches!(&*value.to_lowercase(), "0" | "false" | "no" | "off");
    ai.privacy == Some(true) || variable(variables, "RUNNER_PRIVACY").is_some_and(|value| !is_off(&value))
}

/// A short key is a placeholder for a local server, such as `ollama`, and a page may well show that word.
pub fn hide_key(key: &str, secrets: &Secrets) {
    if key.len() >= SHORTEST_KEY {
        secrets.add(key);
    }
}

fn is_anthropics(key: &Option<String>) -> bool {
    key.as_ref().is_some_and(|key| key.starts_with("sk-ant-"))
}

impl Connection {
    pub fn read(ai: &Ai, variables: &Variables) -> Result<Self, SetupError> {
        Self::read_as(None, ai, variables)
    }

    /// With no `api`, the key tells which.
    pub fn read_as(api: Option<Api>, ai: &Ai, variables: &Variables) -> Result<Self, SetupError> {
        let written = |value: &Option<String>| {
            let Some(value) = value.as_deref().map(str::trim).filter(|value| !value.is_empty()) else {
                return Ok(None);
            };
            match value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).map(str::trim) {
                Some(name) => variable(variables, name).map(Some).ok_or_else(|| SetupError::Unset(name.into())),
                None => Ok(Some(value.to_owned())),
            }
        };
        let (endpoint, model, key) = (written(&ai.endpoint)?, written(&ai.model)?, written(&ai.key)?);
        let [outer_endpoint, outer_model, outer_key] =
            ["RUNNER_AI_ENDPOINT", "RUNNER_AI_MODEL", "RUNNER_AI_KEY"].map(|name| variable(variables, name));
        // A key goes only to the endpoint that it was set beside.
        let [own_server, outer_server] =
            [(&endpoint, &model, &key), (&outer_endpoint, &outer_model, &outer_key)].map(|(endpoint, model, key)| {
                endpoint.as_deref().or((model.is_some() && is_anthropics(key)).then_some(ANTHROPIC_ENDPOINT))
            });
        let is_one_server = own_server.is_none() || outer_server.is_none() || own_server == outer_server;
        let (endpoint, model, key) = if endpoint.is_some() && model.is_some() {
            (endpoint, model, key.or(outer_key.filter(|_| is_one_server)))
        } else {
            (outer_endpoint.or(endpoint), outer_model.or(model), outer_key.or(key.filter(|_| is_one_server)))
        };
        let api = api.unwrap_or(if is_anthropics(&key) { Api::Anthropic } else { Api::OpenAi });
        let mut connection = Self::new(api, endpoint, model, key)?;
        if let Some(seconds) = variable(variables, "RUNNER_AI_TIMEOUT") {
            let seconds: NonZeroU32 = seconds.parse().map_err(|_| SetupError::Timeout)?;
            connection.silence = Duration::from_secs(seconds.get().into());
        }
        Ok(connection)
    }

    /// `endpoint` is a base address, with or without `/v1`, or the whole one.
    pub fn new(
        api: Api,
        endpoint: Option<String>,
        model: Option<String>,
        key: Option<String>,
    ) -> Result<Self, SetupError> {
        let endpoint = endpoint.or((api == Api::Anthropic).then(|| ANTHROPIC_ENDPOINT.into()));
        let url = Url::parse(&endpoint.ok_or(SetupError::NoEndpoint)?).ok();
        let mut url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(SetupError::Endpoint)?;
        let base = url.path().trim_end_matches('/');
        let rest = match api {
            Api::Anthropic if base.ends_with("/messages") => "",
            Api::Anthropic if base.ends_with("/v1") => "/messages",
            Api::Anthropic => "/v1/messages",
            Api::OpenAi if base.ends_with("/chat/completions") => "",
            Api::OpenAi if base.is_empty() => "/v1/chat/completions",
            Api::OpenAi => "/chat/completions",
        };
        url.set_path(&format!("{base}{rest}"));
        Ok(Self { api, url, model: model.ok_or(SetupError::NoModel)?, key, silence: DEFAULT_SILENCE })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(config: [&str; 3], outer: [&str; 3]) -> Result<(String, String, String), SetupError> {
        let [endpoint, model, key] = config.map(|value| Some(value.to_owned()));
        let names = ["RUNNER_AI_ENDPOINT", "RUNNER_AI_MODEL", "RUNNER_AI_KEY"].map(String::from);
        let process = names.into_iter().zip(outer.map(String::from)).collect();
        let variables = Variables { process, dotenv: vec![("MINE".into(), "k3".into())], ..Variables::default() };
        let found = Connection::read(&Ai { endpoint, model, key, ..Ai::default() }, &variables)?;
        Ok((found.url.into(), found.model, found.key.unwrap_or_default()))
    }

    #[test]
    fn a_whole_block_beats_the_environment_and_keys_stay_with_their_endpoint() {
        let (a, b) = ("http://a/v1/chat/completions", "http://b/v1/chat/completions");
        for (config, outer, expected) in [
            (["http://a", "m1", ""], ["http://b", "m2", "k2"], (a, "m1", "")),
            (["http://a/v1/", "m1", ""], ["", "", "k2"], (a, "m1", "k2")),
            ([a, "m1", "${MINE}"], ["", "", "k2"], (a, "m1", "k3")),
            (["http://a", "", "k1"], ["http://b/v1", "m2", ""], (b, "m2", "")),
            (["", "m1", ""], ["", "", "sk-ant-1"], ("https://api.anthropic.com/v1/messages", "m1", "sk-ant-1")),
            (["http://a", "m1", ""], ["", "m2", "sk-ant-1"], (a, "m1", "")),
            (["", "m1", "sk-ant-1"], ["http://b", "m2", ""], (b, "m2", "")),
            (["http://a/x/v1?q=1", "m1", "sk-ant-1"], ["", "", ""], ("http://a/x/v1/messages?q=1", "m1", "sk-ant-1")),
        ] {
            let (url, model, key) = read(config, outer).unwrap();
            assert_eq!((&*url, &*model, &*key), expected);
        }
    }

    #[test]
    fn what_is_missing_or_wrong_is_named() {
        assert_eq!(read(["", "m", ""], [""; 3]), Err(SetupError::NoEndpoint));
        assert_eq!(read(["http://a", "", ""], [""; 3]), Err(SetupError::NoModel));
        assert_eq!(read(["localhost:11434", "m", ""], [""; 3]), Err(SetupError::Endpoint));
        assert_eq!(read(["http://a", "m", "${NONE}"], [""; 3]), Err(SetupError::Unset("NONE".into())));
    }
}
