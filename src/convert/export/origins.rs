//! The `origins` of a config and a header, as text that still has its `${…}`.

use std::path::Path;

use super::variables::{SecretNames, reveals_secret};
use crate::config::yaml::Node;
use crate::config::yaml::shape::Shape;
use crate::config::{Config, Settings};
use crate::convert::{Attempt, cannot, is_credential};
use crate::flow::{Flow, Header};

/// What is shown to one origin. A secret that was written out has become a variable.
pub struct Access {
    pub origin: String,
    pub basic_auth: Option<(String, String)>,
    pub headers: Vec<(String, String)>,
    /// The keys that no export honours.
    unsent: Option<String>,
}

impl Access {
    pub fn check(&self) -> Attempt<()> {
        self.unsent.as_ref().map_or(Ok(()), |key| cannot(format!("`{key}` of `origins` is not exported")))
    }
}

/// A later one replaces an earlier one of the same origin.
pub fn accesses(flow: &Flow, config: &Config, secrets: &mut SecretNames) -> Attempt<Vec<Access>> {
    let of_config = (Settings::write(&config.settings), config.path.as_deref().unwrap_or(flow.path()));
    let mut all = Vec::new();
    for (written, file) in [of_config, (Header::write(&flow.header), flow.path())] {
        for (origin, entrance) in entries(written.get("origins"))? {
            all.push(access(origin.key(), entrance, file, secrets)?);
        }
    }
    Ok(all)
}

fn entries(mapping: Option<&Node>) -> Attempt<&[(Node, Node)]> {
    match mapping.filter(|mapping| !mapping.is_blank()) {
        Some(mapping) => mapping.entries().map_or_else(|| cannot("a mapping of `origins` is computed"), Ok),
        None => Ok(&[]),
    }
}

fn access(origin: &str, entrance: &Node, file: &Path, secrets: &mut SecretNames) -> Attempt<Access> {
    let mut concealed = |name: &str, text: &str| match reveals_secret(name, text, &[]) {
        true => format!("${{{}}}", secrets.name_for(name, text, file)),
        false => text.to_owned(),
    };
    let basic_auth = entrance.get("basicAuth").map(|login| {
        let text = |key| login.get(key).map_or("", Node::key);
        (text("username").to_owned(), concealed("BASIC_AUTH_PASSWORD", text("password")))
    });
    let header = |(name, value): &(Node, Node)| {
        let variable = name.key().to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let variable = format!("HEADER_{variable}{}", if is_credential(name.key()) { "_SECRET" } else { "" });
        (name.key().to_owned(), concealed(&variable, value.key()))
    };
    let headers = entries(entrance.get("headers"))?.iter().map(header).collect();
    let mut keys = entries(Some(entrance))?.iter().map(|(key, _)| key.key());
    let unsent = keys.find(|key| !matches!(*key, "basicAuth" | "headers")).map(str::to_owned);
    Ok(Access { origin: origin.into(), basic_auth, headers, unsent })
}
