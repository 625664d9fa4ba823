//! What the tests of packing, confinement and faults share.

// Each test crate compiles this module and uses a part of it.
#![allow(dead_code)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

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

/// `airstep mcp` on pipes, for tests that need its process rather than its protocol.
pub struct Mcp {
    pub child: Child,
    replies: BufReader<ChildStdout>,
    calls: u32,
}

impl Mcp {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut mcp = Self { replies: BufReader::new(child.stdout.take().unwrap()), child, calls: 0 };
        let client = json!({"name": "test", "version": "1"});
        mcp.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    /// The text of the tool's answer, or of its error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params}));
        let mut replies =
            (&mut self.replies).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == self.calls).expect("a reply")["result"].take()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}
