//! The keys of a flow other than its commands.

use super::{HttpDefaults, Late, Step};
use crate::config::yaml::record::record;
use crate::config::yaml::shape::{Entries, Verbatim};
use crate::config::yaml::word::choice;
use crate::config::{Env, EnvShape, Viewport, Written};

choice! {
    pub enum Device {
        "none" => None,
    }
}

record! {
    #[derive(Default)]
    pub struct Header {
        /// The app's address or Android package: the default for `launchApp`.
        "appId" app_id: Option<Late<String>>,
        /// The app's web address. It beats `appId`.
        "url" url: Option<Late<String>>,
        /// The default is the file's name.
        "name" name: Option<String> as Option<Verbatim>,
        /// For `--include-tags` and `--exclude-tags`.
        "tags" tags: Vec<String> as Vec<Verbatim>,
        /// Variables, evaluated once before the hooks.
        "env" env: Env as EnvShape,
        /// `none` starts no browser, for flows of `request`, `sql` and scripts.
        "device" device: Option<Device>,
        /// The variables that this flow expects.
        "params" params: Entries<String, Param> as Entries<Verbatim, Param>,
        /// Defaults for `request`.
        "http" http: Option<Late<HttpDefaults>>,
        /// For `sql`: a `postgres://` address, or `sqlite:PATH`.
        "db" db: Option<Late<String>>,
        /// Steps to run first. If one fails, the commands are skipped.
        "before" | "onFlowStart" before: Vec<Step>,
        /// Steps to run last, whatever happened.
        "after" | "onFlowComplete" after: Vec<Step>,
        /// The size of the window for this flow, such as `360x640`.
        "viewport" viewport: Option<Late<Viewport>>,
        /// Text for the JUnit case. `junitId` and `junitClassname` set its id and class.
        "properties" properties: Entries<String, String> as Entries<Verbatim, Verbatim>,
        /// Ignored, except that `rhino` is refused.
        "jsEngine" js_engine: Option<String> as Option<Verbatim>,
    }

    pub struct Param {
        /// The flow does not run unless it is set.
        "required" required: bool,
        "description" description: Option<String> as Option<Verbatim>,
        "default" default: Option<Written>,
    }
}

/// Whether an `appId` is an address, and not an Android package such as `com.example.app`.
pub fn is_web_address(app_id: &str) -> bool {
    let is_package = app_id.split('.').all(|part| {
        part.starts_with(|c: char| c.is_ascii_alphabetic())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    });
    !is_package || app_id == "localhost"
}
