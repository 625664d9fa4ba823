//! Keeps the credentials in a workspace's data files from the model that reads them.

use std::path::Path;

use crate::config::dotenv;
use crate::config::yaml::Source;
use crate::page::StorageState;
use crate::secrets::Secrets;
use crate::studio::error::refuse;
use crate::studio::{Result, bench};

/// They are hidden in this text alone: a translation's `password: Kennwort` must not take that word out of every page.
pub fn without_credentials(path: &Path, text: &str) -> Result<String> {
    if text.contains("PRIVATE KEY-----") {
        return refuse(format!("{} holds a private key, so it is not shown", path.display()));
    }
    let found = Secrets::default();
    serde_json::from_str::<StorageState>(text).iter().for_each(|login| login.hide(&found));
    for line in text.lines() {
        found.learn(line);
        // As written, escapes and all, in a `prod.env` or a shell script.
        let assignment = line.trim_start_matches("export ").split_once('=');
        if let Some((name, value)) = assignment.filter(|(name, _)| !name.trim().contains(' ')) {
            found.add_variable(name, value.trim().trim_matches(['"', '\'']));
        }
    }
    // A quoted value may run over several lines.
    for (name, value) in Source::new(path, text).iter().flat_map(dotenv::parse).flatten() {
        value.lines().for_each(|line| found.add_variable(&name, line));
    }
    let (variables, real) = (bench::config()?.variables(None, Vec::new())?, path.canonicalize().ok());
    let flows = bench::flows();
    let tables =
        flows.iter().flat_map(|flow| &flow.table).filter(|table| table.source.path.canonicalize().ok() == real);
    for row in tables.flat_map(|table| &table.rows) {
        row.cells.iter().chain(&row.aliases).for_each(|(name, value)| variables.hide_if_secret(name, value, &found));
    }
    Ok(found.redact(text).into())
}
