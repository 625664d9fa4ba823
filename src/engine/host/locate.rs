//! Which engine runs, and where its files are.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use nix::unistd::{AccessFlags, access};
use serde::Serialize;

use super::{HostError, Launch, Process};
use crate::config::{EngineChoice, EngineKind};
use crate::payload::places::{self, NoRun};
use crate::payload::{self, Entry, InMemory, Name, Payload};

const AUTO_ORDER: [EngineKind; 3] = [EngineKind::Servo, EngineKind::Chromium, EngineKind::Light];

/// The headless shell starts faster than the whole browser.
const CHROMIUM_NAMES: [&str; 8] = [
    "chromium-headless-shell",
    "chrome-headless-shell",
    "headless_shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Embedded,
    Override,
    Downloaded,
    /// Found on `PATH`.
    Installed,
    /// Left in the build cache by scripts/build-servo.sh.
    Built,
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

pub fn path_variable(kind: EngineKind) -> &'static str {
    match kind {
        EngineKind::Servo => "RUNNER_SERVO_PATH",
        EngineKind::Light => "RUNNER_LIGHTPANDA_PATH",
        EngineKind::Chromium => "RUNNER_CHROMIUM_PATH",
    }
}

/// Where an engine would come from.
#[derive(Debug)]
pub enum Found {
    File {
        program: PathBuf,
        origin: Origin,
    },
    /// Perhaps not unpacked or downloaded yet.
    Payload(Payload),
}

impl Found {
    pub fn origin(&self) -> Origin {
        match self {
            Self::File { origin, .. } => *origin,
            Self::Payload(_) if payload::EMBEDDED => Origin::Embedded,
            Self::Payload(_) => Origin::Downloaded,
        }
    }
}

/// Looks for one engine. It starts, writes and downloads nothing.
pub fn find(kind: EngineKind) -> Result<Found, HostError> {
    if let Some(program) = places::setting(path_variable(kind)) {
        return match why_not_a_program(&program) {
            None => Ok(Found::File { program, origin: Origin::Override }),
            Some(problem) => Err(HostError::Override { variable: path_variable(kind), path: program, problem }),
        };
    }
    let usable = |program: &PathBuf| why_not_a_program(program).is_none();
    let found = match kind {
        EngineKind::Servo => Payload::get(Name::Servo)?.map(Found::Payload).or_else(|| {
            let program = Some(places::build_cache()?.join("servo").join(Name::Servo.top())).filter(usable)?;
            Some(Found::File { program, origin: Origin::Built })
        }),
        EngineKind::Light => Payload::get(Name::Lightpanda)?.map(Found::Payload),
        EngineKind::Chromium => {
            let path = std::env::var_os("PATH").unwrap_or_default();
            let folders = || std::env::split_paths(&path).filter(|folder| folder.is_absolute());
            let mut programs = CHROMIUM_NAMES.iter().flat_map(|name| folders().map(move |folder| folder.join(name)));
            programs.find(usable).map(|program| Found::File { program, origin: Origin::Installed })
        }
    };
    found.ok_or(HostError::NotFound(kind))
}

fn why_not_a_program(path: &Path) -> Option<String> {
    Some(match std::fs::metadata(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => "does not exist".into(),
        Err(error) => format!("cannot be read ({error})"),
        Ok(found) if !found.is_file() => "is not a file".into(),
        Ok(_) if access(path, AccessFlags::X_OK).is_ok() => return None,
        Ok(_) if matches!(places::why_no_run(path), Some(NoRun::Noexec)) => "is on a noexec mount".into(),
        Ok(_) => "is not executable (chmod +x)".into(),
    })
}

/// The engine that `choice` means on this host. It starts, writes and downloads nothing.
pub fn choose(choice: EngineChoice) -> Result<(EngineKind, Found), HostError> {
    let named = match choice {
        EngineChoice::Named(kind) => Some(kind),
        EngineChoice::Auto => AUTO_ORDER.into_iter().find(|kind| places::setting(path_variable(*kind)).is_some()),
    };
    let attempt = |kind| find(kind).map(|found| (kind, found));
    match named {
        Some(kind) => attempt(kind),
        None => (AUTO_ORDER.into_iter().map(attempt))
            .find(|result| !matches!(result, Err(HostError::NotFound(_))))
            .unwrap_or(Err(HostError::NotFound(EngineKind::Chromium))),
    }
}

/// An engine that is ready to start. Keep it for the whole run: it holds its cache entries in use.
#[derive(Clone, Debug)]
pub struct Located {
    pub kind: EngineKind,
    pub program: PathBuf,
    pub origin: Origin,
    pub(super) support: Arc<Support>,
}

#[derive(Debug, Default)]
pub(super) struct Support {
    /// The carried loader and libraries. Without them the host's are used.
    pub runtime: Option<PathBuf>,
    /// The carried fonts. Without them the host's are used.
    pub fonts: Option<PathBuf>,
    /// The program, then the runtime, where they may not be run from the cache.
    pub in_memory: Vec<InMemory>,
    /// A wrapper script may need any file and the user's `PATH`, and Chromium has a sandbox of its own.
    pub confined: bool,
    pub _entries: Vec<Entry>,
}

impl Located {
    pub fn runs_from_memory(&self) -> bool {
        !self.support.in_memory.is_empty()
    }

    pub fn is_confined(&self) -> bool {
        self.support.confined && super::landlock_available()
    }

    pub fn carries_fonts(&self) -> bool {
        self.support.fonts.is_some()
    }
}

/// Chooses the engine, and unpacks or downloads what it needs.
pub async fn locate(choice: EngineChoice) -> Result<Located, HostError> {
    let (kind, found) = choose(choice)?;
    let origin = found.origin();
    let (program, support) = match found {
        Found::File { program, .. } if kind == EngineKind::Chromium => (program, Support::default()),
        Found::File { program, .. } => (program.clone(), beside(&program)),
        Found::Payload(payload) => unpack(payload).await?,
    };
    let located = Located { kind, program, origin, support: Arc::new(support) };
    if (kind, origin) == (EngineKind::Servo, Origin::Override) {
        check_helper(&located).await?;
    }
    Ok(located)
}

/// What `engines export` put beside a program.
fn beside(program: &Path) -> Support {
    let mut magic = [0; 4];
    let is_elf = File::open(program).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"\x7fELF";
    let folder = |name: Name| program.with_file_name(name.top()).canonicalize().ok();
    Support {
        runtime: folder(Name::Runtime).filter(|_| is_elf),
        fonts: folder(Name::Fonts),
        confined: is_elf,
        ..Support::default()
    }
}

async fn unpack(engine: Payload) -> Result<(PathBuf, Support), HostError> {
    let fonts = if engine.name == Name::Servo { Payload::get(Name::Fonts)? } else { None };
    let payloads = [Some(engine), Payload::get(Name::Runtime)?, fonts];
    let entries = payload::install(payloads.into_iter().flatten().collect()).await?;
    let path = |name| entries.iter().find(|entry| entry.payload.name == name).map(Entry::path);
    let code = || entries.iter().filter(|entry| entry.payload.name != Name::Fonts);
    let in_memory = match code().find_map(|entry| places::why_no_run(entry.folder())) {
        Some(reason) => code().map(|entry| InMemory::load(entry, &reason)).collect::<Result<_, _>>()?,
        None => Vec::new(),
    };
    let (program, runtime, fonts) = (entries[0].path(), path(Name::Runtime), path(Name::Fonts));
    Ok((program, Support { runtime, fonts, in_memory, confined: true, _entries: entries }))
}

/// Servo's own shell would take the helper's arguments for pages to open, and then never answer.
async fn check_helper(located: &Located) -> Result<(), HostError> {
    let mut launch = Launch::new()?;
    launch.arg("--version");
    let process = Process::spawn(located, launch)?;
    let said = tokio::time::timeout(Duration::from_secs(10), process.exited()).await.map(|exit| exit.output);
    let problem = match said.as_deref() {
        Ok(text) if text.lines().any(|line| line.starts_with("airstep-servo ")) => return Ok(()),
        Ok("") | Err(_) => "is not airstep's Servo helper".to_owned(),
        Ok(text) => format!("does not run as airstep's Servo helper (asked for --version, it said: {text})"),
    };
    Err(HostError::Override { variable: path_variable(located.kind), path: located.program.clone(), problem })
}
