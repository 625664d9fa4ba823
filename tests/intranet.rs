//! What intranet apps need: logins, stubs, several people, data, the user's world and traces. Every server is on loopback.

#[path = "intranet/agents.rs"]
mod agents;
#[path = "intranet/data.rs"]
mod data;
#[path = "intranet/getting_in.rs"]
mod getting_in;
#[path = "intranet/runs.rs"]
mod runs;
#[path = "intranet/sign_on.rs"]
mod sign_on;
#[path = "intranet/steps.rs"]
mod steps;
mod support;
#[path = "intranet/traffic.rs"]
mod traffic;

use serde_json::Value;
use support::*;

/// Every feature works on these.
fn full_engines() -> Vec<&'static str> {
    engines_among(&["servo", "chromium"])
}

/// `header` is whole lines.
fn flow_with(header: &str, steps: &[&str]) -> String {
    format!("{header}\ncommands:\n{}", steps.iter().map(|step| format!("  - {step}\n")).collect::<String>())
}

/// A flow that opens `url` first.
fn flow(url: &str, steps: &[&str]) -> String {
    flow_with(&format!("appId: {url}"), &[&["launchApp"], steps].concat())
}

/// The same server under a name, which makes it another site.
fn named(server: &Server, name: &str) -> String {
    format!("http://{name}.localhost:{}", server.address.port())
}

/// What a step of the flow logged.
fn log_of(flow: &Value, step: usize) -> String {
    flow["steps"][step]["log"].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

/// Checks the flows that are meant to fail, by name, step and a part of the message. All others must pass.
#[track_caller]
fn only_these_fail(run: &Run, expected: &[(&str, usize, &str)]) {
    for flow in run.flows() {
        match expected.iter().find(|(name, ..)| flow["name"] == *name) {
            None => assert!(flow["passed"] == true, "{} did not pass: {run}", flow["name"]),
            Some((name, step, words)) => {
                let message = flow["steps"][step - 1]["problem"]["message"].as_str().unwrap_or_default();
                assert!(
                    flow["status"] == "failed" && message.contains(words),
                    "{name} should fail at {step} with {words:?}: {run}"
                );
            }
        }
    }
    expected.iter().for_each(|(name, ..)| _ = run.flow(name));
}
