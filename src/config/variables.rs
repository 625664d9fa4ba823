//! The variables that come from outside a flow.

use serde_json::Value as Json;

use super::yaml::shape::{Entries, Shape, Verbatim};
use super::yaml::{Diagnostic, Node, Reader, Span, template};
use crate::secrets::{Secrets, is_listed, is_secret_name};

/// Weakest first. docs/flows.md gives each form's precedence.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Variables {
    pub dotenv: Vec<(String, String)>,
    pub process: Vec<(String, String)>,
    /// The config's `env`, then the chosen environment. These may hold `${…}`.
    pub config: Vec<(String, String)>,
    /// From `-e`.
    pub overrides: Vec<(String, String)>,
    /// Variables to hide, beside those whose names say that they are secret.
    pub secret_names: Vec<String>,
}

impl Variables {
    /// Sets `BASE`, the address of the config's `webServer`, so that config values can use it.
    pub fn set_base(&mut self, url: &str) {
        self.config.insert(0, ("BASE".into(), template::escape(url)));
    }

    /// Adds those that are secret to `secrets`.
    pub fn hide(&self, secrets: &Secrets) {
        let written_out = self.config.iter().filter(|(_, value)| !template::is_template(value));
        for (name, value) in self.dotenv.iter().chain(&self.process).chain(written_out).chain(&self.overrides) {
            self.hide_if_secret(name, value, secrets);
        }
    }

    pub fn hide_if_secret(&self, name: &str, value: &str, secrets: &Secrets) {
        if is_listed(name, &self.secret_names) {
            secrets.add(value);
        }
        secrets.add_variable(name, value);
    }

    pub fn is_secret(&self, name: &str) -> bool {
        is_secret_name(name) || is_listed(name, &self.secret_names)
    }

    pub fn is_set(&self, name: &str) -> bool {
        [&self.dotenv, &self.process, &self.config, &self.overrides].into_iter().flatten().any(|(set, _)| set == name)
    }
}

/// Parses the `NAME=value` of `-e`.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("write NAME=value")?;
    Ok((name.trim().into(), value.into()))
}

/// An `env` mapping.
pub type Env = Entries<String, Written>;
/// The shape of [`Env`].
pub type EnvShape = Entries<Verbatim, Written>;

/// A variable's value as written, with its `${…}` still to be evaluated.
#[derive(Clone, Debug)]
pub struct Written {
    pub text: String,
    pub span: Span,
}

impl PartialEq for Written {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Shape for Written {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if node.is_null() {
            let help = "write \"\" for empty text, and put quotes around text that starts with `#`".to_owned();
            return reader.report(node.span, Diagnostic::error("this variable has no value").help(help));
        }
        Verbatim::read(node, reader).map(|text| Self { text, span: node.span })
    }

    fn write(value: &Self) -> Node {
        Verbatim::write(&value.text)
    }

    fn schema() -> Json {
        Verbatim::schema()
    }
}
