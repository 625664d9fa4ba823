//! Runs the page's resolver over a device's hierarchy.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::DeviceError;
use crate::page::{PageError, files};
use crate::script::{Engine, Faker, Job, Progress};

/// The files are joined into one function. It shares those of the page script that need no DOM.
const SOURCE: &str = concat!(
    "globalThis.judge = (function () { 'use strict';\n",
    files!["basics", "resolve", "explain", "snapshot/events"],
    include_str!("js/tree.js"),
    include_str!("js/naming.js"),
    include_str!("js/aim.js"),
    include_str!("js/outline.js"),
    "return answer; })();",
);

pub(super) struct Judge(Engine);

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    value: Value,
    failure: Option<String>,
}

impl Judge {
    pub fn start() -> Result<Self, DeviceError> {
        let engine = Engine::start(Faker::new(0)).map_err(|error| DeviceError::Garbled(error.to_string()))?;
        // Jobs run in order, so the first call waits for this one.
        let mut loading = engine.run(Job { code: SOURCE.into(), file: None, variables: Default::default() });
        tokio::spawn(async move { drop(loading.next().await) });
        Ok(Self(engine))
    }

    /// `arguments` is JSON.
    pub async fn call<T: DeserializeOwned>(&self, command: &str, arguments: String) -> Result<T, PageError> {
        let variables = HashMap::from([("ARGUMENTS".to_owned(), arguments)]).into();
        let job = Job { code: format!("judge({command:?}, ARGUMENTS)"), file: None, variables };
        let fault = |cause: String| PageError::from(DeviceError::Garbled(cause));
        let text = match self.0.run(job).next().await {
            Progress::Done(done) => done.map_err(|error| fault(error.to_string()))?.text.unwrap_or_default(),
            Progress::Asks(..) => unreachable!("these scripts use none of a flow's helpers"),
        };
        match serde_json::from_str(&text).map_err(|error| fault(error.to_string()))? {
            Answer { failure: Some(message), .. } => Err(PageError::Failed(message)),
            Answer { value, .. } => serde_json::from_value(value).map_err(|error| fault(error.to_string())),
        }
    }
}
