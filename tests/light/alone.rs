//! A project in which `auto` falls to Lightpanda.

use crate::support::{Project, engine};

pub fn with_only_lightpanda() -> Option<Project> {
    let light = engine("light")?;
    let status = Project::new().run(&["engines", "status", "--json"]).exits(0).json();
    let path = status.as_array()?.iter().find(|entry| entry["name"] == light)?["path"].as_str().unwrap();
    let project = Project::new().env("RUNNER_LIGHTPANDA_PATH", path);
    Some(project.env("RUNNER_SERVO_PATH", "").env("RUNNER_CHROMIUM_PATH", ""))
}
