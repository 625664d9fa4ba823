//! What the integration tests share: a temporary project, the real binary, a loopback server and the engines.

// Each test crate compiles this module and uses a part of it.
#![allow(dead_code, unused_imports)]

mod engines;
mod project;
mod server;

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use engines::{any_engine, engine, engines, engines_among};
pub use project::{Project, Run, Started, run};
pub use server::{Request, Server, Site};

/// Reports that the running test leaves something out. With `AIRSTEP_TEST_NO_SKIPS=1` that fails it.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("AIRSTEP_TEST_NO_SKIPS").is_none_or(|value| value != "1"), "may not skip: {reason}");
    note_skip(reason);
}

fn note_skip(reason: &str) {
    let line = format!("SKIPPED: {}: {reason}\n", std::thread::current().name().unwrap_or("a test"));
    // The harness swallows `eprint!` from a test that passes.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
    if let Some(path) = std::env::var_os("AIRSTEP_TEST_SKIPS") {
        OpenOptions::new().create(true).append(true).open(path).unwrap().write_all(line.as_bytes()).unwrap();
    }
}

/// A path in this repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in `../shared`. The project must pass without that folder, so this skip is always allowed.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = repo("../shared").join(path).canonicalize().ok();
    if found.is_none() {
        note_skip(&format!("../shared/{path} is absent"));
    }
    found
}

/// Polls until `holds`, for up to a minute.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
