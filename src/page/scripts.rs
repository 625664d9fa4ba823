//! The script that runs in every document, and the settings that it applies there.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::state::Shared;
use super::storage::Origin;
use super::{Page, PageError, light};
use crate::config::{EngineKind, Viewport};
use crate::engine::Reply;

/// Joins files of `js/`, named without their extension.
macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/page/js/", $name, ".js"))),+)
    };
}
pub(crate) use files;

const COMMON: &str = files![
    "basics",
    "dom",
    "engine",
    "activity",
    "geometry",
    "text",
    "aria",
    "describe",
    "naming",
    "resolve",
    "explain",
    "locator",
    "judge",
    "aim",
    "look",
    "actions",
    "settings",
    "storage",
    "snapshot/print",
];
/// Default actions that both Servo and Lightpanda lack.
pub(super) const SHIMS: &str =
    files!["shims/defaults", "shims/typing", "shims/controls", "shims/focus", "shims/layers", "shims/downloads",];
const SERVO: &str = files![
    "servo/engine",
    "servo/apis",
    "servo/animations",
    "servo/drag",
    "servo/editing",
    "servo/listbox",
    "servo/doubts",
];
const CHROMIUM: &str = files!["shims/defaults", "shims/downloads"];
const ENTRY: &str = files!["entry"];

/// Every document parses the script, so comments and indentation stay behind.
fn without_comments(source: &str) -> String {
    let is_doc = |line: &str| line.starts_with("/**") && line.find("*/").is_none_or(|end| end + 2 == line.len());
    let is_comment = |line: &str| ["//", "* ", "*/"].iter().any(|mark| line.starts_with(mark)) || is_doc(line);
    let code = source.lines().map(str::trim_start).filter(|line| !line.is_empty() && !is_comment(line));
    code.collect::<Vec<_>>().join("\n")
}

/// The functions, classes and constants of the common files, as a list for an object literal or pattern.
fn common_names() -> String {
    let name = |line: &'static str| {
        let declared =
            ["function ", "async function ", "class ", "const "].iter().find_map(|word| line.strip_prefix(word))?;
        declared.split(['(', ' ']).find(|word| *word != "{")
    };
    COMMON.lines().filter_map(name).collect::<Vec<_>>().join(",")
}

/// The expression that runs a command of the page script. `arguments` is JavaScript.
pub(super) fn call(command: &str, arguments: impl std::fmt::Display, next_ref: u64) -> String {
    format!("globalThis.__airstep?.({command:?},{arguments},{next_ref})")
}

/// Wraps a script that few documents need, so that it sees the common files' names, but for their `let` variables.
pub(super) fn late(source: &str) -> String {
    let (names, code) = (common_names(), without_comments(source));
    format!(
        "__airstep.extend(function (scope) {{ 'use strict'; const {{{names}}} = scope;\n{code}\n}}); //# sourceURL=airstep\n"
    )
}

/// The files are joined into one function, so they share their top-level names and add only one global.
pub(super) fn source(kind: EngineKind, named: bool) -> &'static str {
    fn join(engine: &str, named: bool) -> String {
        let (names, code) = (common_names(), without_comments(&[COMMON, engine, ENTRY].concat()));
        let scope = format!("const commonScope = () => ({{{names}}});");
        format!("globalThis.__airstep || (function (engineNamed) {{ 'use strict'; {scope}\n{code}\n}})({named});")
    }
    static SOURCES: [LazyLock<String>; 4] = [
        LazyLock::new(|| join(&[SHIMS, SERVO].concat(), false)),
        LazyLock::new(|| join(&light::script(false), false)),
        LazyLock::new(|| join(&light::script(true), true)),
        LazyLock::new(|| join(CHROMIUM, false)),
    ];
    &SOURCES[match kind {
        EngineKind::Servo => 0,
        EngineKind::Light => 1 + usize::from(named),
        EngineKind::Chromium => 3,
    }]
}

/// What steps have asked of every document in the session.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    pub dark: bool,
    /// Latitude and longitude.
    pub location: Option<(f64, f64)>,
    /// Whether each web permission, such as `geolocation`, is granted.
    pub permissions: BTreeMap<&'static str, bool>,
    pub globals: Map<String, Value>,
    pub clock: Option<Clock>,
    /// Saved local storage that its origin has yet to receive.
    pub(super) storage: Vec<Origin>,
    /// Origins whose storage is to be erased when next visited.
    pub(super) erase: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Clock {
    /// As `Date` reads it.
    pub time: String,
    /// The real time at which it showed `time`, in milliseconds since 1970. `None` if it stands still.
    pub set_at: Option<i64>,
}

impl Settings {
    fn script(&self) -> String {
        // A JavaScript literal would give `__proto__` a meaning that JSON does not.
        call("configure", format_args!("JSON.parse({})", json!(json!(self).to_string())), 0)
    }
}

pub(super) fn metrics(Viewport { width, height }: Viewport) -> Value {
    json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false })
}

fn media(dark: bool) -> Value {
    json!({ "features": [{ "name": "prefers-color-scheme", "value": if dark { "dark" } else { "light" } }] })
}

impl Shared {
    /// The reply names the script, for its later removal.
    pub(super) fn install_settings(&self, session: &str, settings: &Settings) -> Option<Reply> {
        (*settings != Settings::default()).then(|| {
            self.connection.call(session, "Emulation.setEmulatedMedia", media(settings.dark));
            self.connection.call(
                session,
                "Page.addScriptToEvaluateOnNewDocument",
                json!({ "source": settings.script() }),
            )
        })
    }
}

impl Page {
    pub fn settings(&self) -> Settings {
        self.shared.state().settings.clone()
    }

    /// Changes the settings for the open document and all later ones.
    pub async fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), PageError> {
        let (before, mut after) = (self.settings(), self.settings());
        change(&mut after);
        if before == after {
            return Ok(());
        }
        self.shared.state().settings = after.clone();
        self.reinstall_settings().await?;
        if before.dark != after.dark {
            self.send("Emulation.setEmulatedMedia", media(after.dark)).await?;
        }
        self.apply_settings().await
    }

    /// Tells the current tab's documents, which may have been loaded under other settings.
    pub async fn apply_settings(&mut self) -> Result<(), PageError> {
        let settings = self.settings();
        if self.has_document() {
            let frames = if settings.clock.is_some() { self.child_frames() } else { Vec::new() };
            for frame in frames.iter().map(Some).chain([None]) {
                self.call_in::<()>(frame, "configure", json!(settings)).await.or_else(PageError::unless_interrupted)?;
            }
            self.finish_action().await?;
        }
        Ok(())
    }

    pub(super) async fn reinstall_settings(&self) -> Result<(), PageError> {
        let tabs: Vec<_> = {
            let mut state = self.shared.state();
            state.settings_stale = false;
            let own = state.tabs.iter_mut().filter(|tab| !tab.guest);
            own.map(|tab| (tab.session.clone(), tab.settings_script.take())).collect()
        };
        for (session, old) in tabs {
            if let Some(old) = old {
                let identifier = self.await_reply(old, Default::default()).await?;
                self.shared.connection.call(&session, "Page.removeScriptToEvaluateOnNewDocument", identifier);
            }
            let mut state = self.shared.state();
            let installed = self.shared.install_settings(&session, &state.settings);
            if let Some(tab) = state.tabs.iter_mut().find(|tab| tab.session == session) {
                tab.settings_script = installed;
            }
        }
        Ok(())
    }

    pub fn viewport(&self) -> Viewport {
        self.shared.state().viewport
    }

    pub async fn resize(&mut self, viewport: Viewport) -> Result<(), PageError> {
        self.shared.state().viewport = viewport;
        self.send("Emulation.setDeviceMetricsOverride", metrics(viewport)).await?;
        if self.has_document() {
            self.call::<()>("resized", json!(viewport)).await.or_else(PageError::unless_interrupted)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One wider character would double the memory that each document spends on the script.
    #[test]
    fn the_page_script_is_latin_1() {
        for kind in [EngineKind::Servo, EngineKind::Light, EngineKind::Chromium] {
            assert_eq!(source(kind, false).chars().find(|c| *c > '\u{ff}'), None, "{kind}");
        }
    }
}
