//! What the tests of packing, confinement and faults share.

// Each test crate compiles this module and uses a part of it.
#![allow(dead_code)]

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{repo, skip};

/// The file with the engines inside: `AIRSTEP_TEST_DIST`, or dist/airstep.
pub fn dist() -> Option<PathBuf> {
    let path = std::env::var_os("AIRSTEP_TEST_DIST").map_or(repo("dist/airstep"), PathBuf::from);
    if !path.exists() {
        skip("dist/airstep is not built");
    }
    path.canonicalize().ok()
}

/// A flow that opens `url` and then takes `steps`.
pub fn flow(url: &str, steps: &[&str]) -> String {
    format!(
        "appId: {url}\ncommands:\n  - launchApp\n{}",
        steps.iter().map(|step| format!("  - {step}\n")).collect::<String>()
    )
}

pub fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn signal(pid: u32, signal: Signal) {
    // It may have ended by itself.
    _ = kill(Pid::from_raw(pid.cast_signed()), signal);
}

pub fn descendants(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = lists.split_whitespace().map(|child| child.parse().unwrap());
    children.flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

pub fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[track_caller]
pub fn assert_gone_in_five_seconds(pids: &[u32]) {
    let deadline = Instant::now() + Duration::from_secs(5);
    while let Some(pid) = pids.iter().find(|pid| is_running(**pid)) {
        assert!(Instant::now() < deadline, "still running: {:?}", fs::read_to_string(format!("/proc/{pid}/cmdline")));
        std::thread::sleep(Duration::from_millis(10));
    }
}
