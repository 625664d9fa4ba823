//! Watches a running engine: its last output, its memory and how it ends.

use std::fmt;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::Child;

use super::capacity::page_size;
use super::{HostError, capacity};

const MEMORY_CHECK_EVERY: Duration = Duration::from_millis(200);
const DEFAULT_MEMORY_CAP: u64 = 4 << 30;
const TAIL_BYTES: usize = 8 * 1024;
const TAIL_LINES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Status(ExitStatus),
    /// airstep killed it for using more than `cap` bytes.
    OutOfMemory {
        cap: u64,
    },
    Unknown,
}

/// How an engine ended, and the last lines that it printed.
#[derive(Clone, Debug)]
pub struct Exit {
    pub ending: Ending,
    pub output: String,
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ending {
            Ending::OutOfMemory { cap } => write!(
                formatter,
                "stopped for using more than {} MB of memory (RUNNER_ENGINE_MEMORY_MB raises the limit)",
                cap >> 20
            ),
            Ending::Status(status) => match (status.code(), status.signal().map(Signal::try_from)) {
                (Some(code), _) => write!(formatter, "exited with code {code}"),
                (_, Some(Ok(signal))) => write!(formatter, "killed by {signal}"),
                _ => write!(formatter, "ended with {status}"),
            },
            Ending::Unknown => formatter.write_str("ended"),
        }?;
        self.output.lines().try_for_each(|line| write!(formatter, "\n  {line}"))
    }
}

/// The most that one engine process may use, with its children.
pub(super) fn memory_cap() -> Result<u64, HostError> {
    match std::env::var("RUNNER_ENGINE_MEMORY_MB").unwrap_or_default().trim() {
        "" => Ok(DEFAULT_MEMORY_CAP.min(capacity().memory / 4 * 3)),
        text => match text.parse::<u32>() {
            Ok(megabytes @ 1..) => Ok(u64::from(megabytes) << 20),
            _ => Err(HostError::MemorySetting(text.to_owned())),
        },
    }
}

/// Waits for the end of `child`, which leads the process group `group`, and ends the rest of the group.
pub(super) async fn watch(mut child: Child, group: Pid, mut output: pipe::Receiver, cap: u64) -> Exit {
    let mut checks = tokio::time::interval_at(tokio::time::Instant::now() + MEMORY_CHECK_EVERY, MEMORY_CHECK_EVERY);
    let (mut tail, mut open, mut verdict) = (Vec::new(), true, None);
    let status = loop {
        tokio::select! {
            status = child.wait() => break status,
            read = output.read_buf(&mut tail), if open => {
                open = read.is_ok_and(|length| length > 0);
                tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
                tail.reserve(TAIL_BYTES);
            }
            _ = checks.tick(), if verdict.is_none() => if memory_of(&group.to_string()) > cap {
                verdict = Some(Ending::OutOfMemory { cap });
                _ = killpg(group, Signal::SIGKILL);
            },
        }
    };
    _ = killpg(group, Signal::SIGKILL);
    // A process that left the group may hold the pipe open.
    _ = tokio::time::timeout(Duration::from_millis(100), output.read_to_end(&mut tail)).await;
    let text = String::from_utf8_lossy(&tail);
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let output = lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n");
    Exit { ending: verdict.unwrap_or(status.map_or(Ending::Unknown, Ending::Status)), output }
}

/// The resident memory of a process and its descendants that no file backs.
fn memory_of(pid: &str) -> u64 {
    let read = |file: &str| fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let own = match read("statm").split(' ').filter_map(|field| field.parse::<u64>().ok()).collect::<Vec<_>>()[..] {
        [_, resident, shared, ..] => resident.saturating_sub(shared) * page_size(),
        _ => 0,
    };
    own + read(&format!("task/{pid}/children")).split_whitespace().map(memory_of).sum::<u64>()
}
