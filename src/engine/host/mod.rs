//! Finding an engine on this host and running it as a confined child process.

mod capacity;
mod confine;
mod launch;
mod locate;
mod nss;
mod process;
mod scratch;
mod watch;

use std::io;
use std::path::PathBuf;

pub use capacity::{Capacity, capacity};
pub use confine::landlock_available;
pub use launch::Launch;
pub use locate::{Found, Located, Origin, choose, find, locate, path_variable};
pub use process::Process;
pub use scratch::Scratch;
pub use watch::{Ending, Exit};

use crate::config::EngineKind;
use crate::payload::{PayloadError, places};

#[derive(Debug, thiserror::Error)]
pub enum HostError {
    #[error("{}, named by {variable}, {problem}; correct the variable or unset it", path.display())]
    Override { variable: &'static str, path: PathBuf, problem: String },
    #[error("{}", not_found(*.0))]
    NotFound(EngineKind),
    #[error(transparent)]
    Payload(#[from] PayloadError),
    #[error("no folder can hold the engine's temporary files:{}\nSet TMPDIR to a writable folder with a short path", places::list(.0))]
    NoScratch(Vec<(PathBuf, io::Error)>),
    #[error("cannot write {}: {source}; free some space there, or set TMPDIR", path.display())]
    Scratch { path: PathBuf, source: io::Error },
    #[error("cannot start {}: {reason}", program.display())]
    Spawn { program: PathBuf, reason: String },
    #[error("`{0}` in RUNNER_ENGINE_MEMORY_MB is not a size; give a number of megabytes, such as 2048")]
    MemorySetting(String),
}

fn not_found(kind: EngineKind) -> String {
    let (what, remedy) = match kind {
        EngineKind::Servo => ("this airstep has no Servo inside", "build it with scripts/build-servo.sh"),
        EngineKind::Light => ("no Lightpanda is pinned for this processor", "install it"),
        EngineKind::Chromium => ("no Chromium is on PATH", "install chromium-headless-shell"),
    };
    format!("{what}; {remedy}, set {} or choose another engine", path_variable(kind))
}
