use std::sync::LazyLock;

use super::{Project, skip};

/// The quickest first.
const ALL: [&str; 3] = ["light", "servo", "chromium"];

static AVAILABLE: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let status = Project::new().run(&["engines", "status", "--json"]).exits(0).json();
    let listed = status.as_array().expect("a list of engines");
    ALL.into_iter()
        .filter(|name| listed.iter().any(|entry| entry["name"] == *name && entry["available"] == true))
        .collect()
});

/// Each engine on this host, as `--engine` names it, with a skip for each that is missing.
pub fn engines() -> Vec<&'static str> {
    engines_among(&ALL)
}

pub fn engines_among(names: &[&'static str]) -> Vec<&'static str> {
    names.iter().filter_map(|name| engine(name)).collect()
}

pub fn engine(name: &'static str) -> Option<&'static str> {
    if AVAILABLE.contains(&name) {
        return Some(name);
    }
    skip(&format!("the {name} engine is not available"));
    None
}

/// The quickest engine on this host, for a test in which the engine does not matter.
pub fn any_engine() -> Option<&'static str> {
    if AVAILABLE.is_empty() {
        skip("no engine is available");
    }
    AVAILABLE.first().copied()
}
