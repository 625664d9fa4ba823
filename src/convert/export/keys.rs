//! The keys that exports honour. Any other is a gap, so that a key which flows gain later is never dropped unseen.

use super::Target;
use crate::config::yaml::Node;
use crate::config::yaml::record::Record;
use crate::config::yaml::shape::Shape;
use crate::config::{Config, Settings};
use crate::convert::{Attempt, cannot};
use crate::flow::{Condition, Header, Selector, Step};

#[rustfmt::skip]
const STEP: &[&str] = &[
    "label", "optional", "timeout", "appId", "url", "clearState", "stopApp", "clearKeychain", "link", "autoVerify",
    "repeat", "delay", "waitUntilVisible", "waitToSettleTimeoutMs", "option", "options", "optionValue", "optionOrValue",
    "files", "with", "ms", "length", "charactersToErase", "key", "into", "direction", "element", "speed", "centerElement",
    "visibilityPercentage", "from", "start", "end", "duration", "visible", "notVisible", "equals", "matches",
    "condition", "is", "its", "named", "ignoreCase", "not", "path", "cropOn", "latitude", "longitude", "script", "file",
    "commands", "env", "when", "while", "times", "maxRetries", "method", "headers", "query", "json", "body", "assert",
    "retryUntil", "extract", "status", "abort", "sameAs", "message", "input", "title", "to", "time", "frozen",
];
#[rustfmt::skip]
const HEADER: &[&str] = &[
    "appId", "url", "name", "tags", "env", "device", "params", "http", "db", "before", "after", "viewport", "properties",
    "jsEngine",
];
#[rustfmt::skip]
const CONFIG: &[&str] = &[
    "flows", "env", "environments", "defaultEnvironment", "report", "ai", "exports", "webServer", "engine", "viewport",
    "timeout", "secrets", "includeTags", "excludeTags", "executionOrder", "testOutputDir", "platform", "notifications",
    "baselineBranch", "disableRetries",
];

/// Of the config, and of the header of the flow that is run.
fn of_world(target: Target) -> &'static [&'static str] {
    if target == Target::Playwright { &["locale", "timeZone", "origins"] } else { &[] }
}

fn check(mapping: Option<&Node>, honoured: &[&str]) -> Attempt<()> {
    let mut keys = mapping.and_then(Node::entries).unwrap_or_default().iter().map(|(key, _)| key.key());
    keys.find(|key| !honoured.contains(key)).map_or(Ok(()), |key| cannot(format!("`{key}` has no counterpart")))
}

pub fn check_keys(step: &Step) -> Attempt<()> {
    let written = Step::write(step);
    let of_selector = Selector::fields().into_iter().flat_map(|field| field.keys);
    check(written.get(step.name), &of_selector.chain(STEP).copied().collect::<Vec<_>>())
}

pub fn check_condition(condition: &Condition) -> Attempt<()> {
    check(Some(&Condition::write(condition)), &["platform", "true", "visible", "notVisible", "label"])
}

pub fn check_header(header: &Header, target: Target, is_called: bool) -> Attempt<()> {
    let written = Header::write(header);
    let honoured = if is_called { HEADER.to_vec() } else { [HEADER, of_world(target)].concat() };
    check(Some(&written), &honoured).and(check(written.get("http"), &["baseUrl", "headers"]))
}

pub fn check_config(config: &Config, target: Target) -> Attempt<()> {
    check(Some(&Settings::write(&config.settings)), &[CONFIG, of_world(target)].concat())
}
