//! Phones, on stand-ins for adb and WebDriverAgent, and a running app, on a real Chromium.

#[path = "device/android.rs"]
mod android;
#[path = "device/app.rs"]
mod app;
mod clients;
#[path = "device/faults.rs"]
mod faults;
#[path = "device/ios.rs"]
mod ios;
mod models;
mod phones;
mod support;
#[path = "device/tools.rs"]
mod tools;

use support::{Project, Run};

/// Runs steps in tapstep's form against the stand-ins' app, with a wait that suits a step which is meant to fail.
fn run_steps(project: &Project, steps: &[&str], flags: &[&str]) -> Run {
    let steps: String = steps.iter().map(|step| format!("  - {step}\n")).collect();
    project.write("flow.yaml", format!("appId: {}\ncommands:\n{steps}", phones::PACKAGE));
    project.test(&[&["flow.yaml", "--timeout", "300"], flags].concat())
}
