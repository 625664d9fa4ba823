//! The keys of a flow other than its commands.

use super::{Data, HttpDefaults, Late, Step};
use crate::config::yaml::record::record;
use crate::config::yaml::shape::{Entries, OneOrList, Shape, Verbatim};
use crate::config::yaml::word::choice;
use crate::config::yaml::{Node, Reader};
use crate::config::{Env, EnvShape, Viewport, World, Written};

choice! {
    pub enum Device {
        "none" => None,
    }
}

record! {
    #[derive(Default)]
    pub struct Header {
        ..world: World,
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
        /// A CSV or JSON file. The flow runs once for each row, with its columns as variables.
        "data" data: Option<Data>,
        /// Names of things, such as accounts, that no other flow may use at the same time.
        "locks" locks: Vec<Late<String>> as OneOrList<Late<String>>,
        /// With `false`, the flow does not start from what the config's `setup` left.
        "setup" setup: Option<bool> as Option<Fixed>,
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

/// A flag that is needed before the flow runs, and so cannot be computed.
pub(super) struct Fixed;

impl Shape<bool> for Fixed {
    fn read(node: &Node, reader: &mut Reader) -> Option<bool> {
        Late::<bool>::read(node, reader)?.ready().copied().or_else(|| reader.mismatch(node, "true or false"))
    }

    fn write(value: &bool) -> Node {
        bool::write(value)
    }

    fn schema() -> serde_json::Value {
        serde_json::json!({ "type": "boolean" })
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
