//! `airstep engines`: show, unpack, check, export or remove the payloads.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;

use super::Outcome;
use crate::config::{EngineChoice, EngineKind};
use crate::engine::host::{self, Found, HostError, Origin};
use crate::payload::{self, Name, Payload, PayloadError, model};
use crate::privacy;

const MODEL: &str = "model";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the origin, version, SHA-256 and path of each payload, writing nothing
    Status {
        /// Print a JSON list
        #[arg(long)]
        json: bool,
    },
    /// Unpack or download the payloads now, and repair damaged ones
    Install,
    /// Hash the payloads inside this file and in the cache; exit 1 on a mismatch
    Verify,
    /// Write the engines and the model to a folder, and print the variables that select them
    Export {
        /// The folder to write to
        dir: PathBuf,
    },
    /// Remove the unpacked payloads that no run is using
    Clean,
}

pub async fn run(args: Args) -> Outcome {
    match args.command {
        Command::Status { json } => status(json),
        Command::Install => install().await,
        Command::Verify => verify(),
        Command::Export { dir } => export(&dir).await,
        Command::Clean => clean(),
    }
}

/// Every payload that this build carries or may download.
fn payloads() -> Result<Vec<Payload>, PayloadError> {
    Name::ALL.into_iter().filter_map(|name| Payload::get(name).transpose()).collect()
}

#[derive(Default, Serialize)]
struct Status {
    name: String,
    /// Whether a run could use it now.
    available: bool,
    /// Whether `auto` means this engine.
    default: bool,
    origin: Option<Origin>,
    version: Option<String>,
    sha256: Option<String>,
    /// `None` until it is unpacked.
    path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

impl Status {
    fn of(name: impl ToString, found: &Result<Found, HostError>) -> Self {
        let base = Self { name: name.to_string(), origin: found.as_ref().ok().map(Found::origin), ..Self::default() };
        match found {
            Err(error) => Self { problem: Some(error.to_string()), ..base },
            Ok(Found::File { program, .. }) => Self {
                available: true,
                sha256: payload::file_sha256(program).ok(),
                path: Some(program.clone()),
                ..base
            },
            Ok(Found::Payload(payload)) => Self {
                available: payload.is_available(),
                version: Some(payload.manifest.version.clone()),
                sha256: Some(payload.sha256()),
                path: payload::find(payload).map(|entry| entry.path()),
                problem: (!payload.is_available()).then(|| PayloadError::Offline.to_string()),
                ..base
            },
        }
    }

    fn of_model() -> Self {
        let base = Self { name: MODEL.into(), ..Self::default() };
        let Some(found) = model::find() else {
            return Self { problem: Some(model::ModelError::Missing.to_string()), ..base };
        };
        let path = found.path().map(Path::to_owned);
        if let Some(Err(cause)) = path.as_ref().map(std::fs::metadata) {
            return Self { problem: Some(model::ModelError::Unusable(found, cause).to_string()), ..base };
        }
        let base = Self { available: true, path, ..base };
        match found {
            model::Found::Embedded => {
                let pin = model::pin();
                Self {
                    origin: Some(Origin::Embedded),
                    version: Some(pin.revision),
                    sha256: Some(pin.pack_sha256),
                    ..base
                }
            }
            model::Found::Installed(_) => Self { origin: Some(Origin::Installed), ..base },
            _ => Self { origin: Some(Origin::Override), ..base },
        }
    }

    fn print(&self) {
        let origin = self.origin.filter(|_| self.available).map_or("unavailable".into(), |origin| origin.to_string());
        let version = self.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        println!("{:<9} {origin}{version}{}", self.name, if self.default { " (the default)" } else { "" });
        let place = match (&self.problem, &self.path, self.origin) {
            (Some(problem), ..) => problem.clone(),
            (_, Some(path), _) => path.display().to_string(),
            _ if self.name == MODEL => "read in place; checked on first use".into(),
            (.., Some(Origin::Downloaded)) => "not in the cache; downloaded on first use".into(),
            _ => "not in the cache; unpacked on first use".into(),
        };
        println!("          {place}");
        if let Some(sha256) = &self.sha256 {
            println!("          sha256 {sha256}");
        }
    }
}

fn status(json: bool) -> Outcome {
    let default = host::choose(EngineChoice::Auto).ok().map(|(kind, _)| kind);
    let (mut statuses, mut code) = (Vec::new(), ExitCode::SUCCESS);
    for kind in [EngineKind::Servo, EngineKind::Light, EngineKind::Chromium] {
        let found = host::find(kind);
        if matches!(found, Err(HostError::Override { .. })) {
            code = ExitCode::from(2);
        }
        statuses.push(Status { default: default == Some(kind), ..Status::of(kind, &found) });
    }
    for name in [Name::Runtime, Name::Fonts] {
        statuses.extend(Payload::get(name)?.map(|payload| Status::of(name, &Ok(Found::Payload(payload)))));
    }
    statuses.push(Status::of_model());
    if json {
        println!("{}", serde_json::to_string_pretty(&statuses)?);
    } else {
        statuses.iter().for_each(Status::print);
    }
    Ok(code)
}

async fn install() -> Outcome {
    let mut wanted = payloads()?;
    for (kind, name) in [(EngineKind::Servo, Name::Servo), (EngineKind::Light, Name::Lightpanda)] {
        match host::find(kind) {
            Ok(Found::File { program, origin }) => {
                println!("{name:<11} {} ({origin})", program.display());
                wanted.retain(|payload| payload.name != name);
            }
            Ok(Found::Payload(_)) | Err(HostError::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    for entry in payload::install(wanted).await? {
        println!("{:<11} {}", entry.payload.name, entry.path().display());
    }
    Ok(ExitCode::SUCCESS)
}

fn verify() -> Outcome {
    let mut code = ExitCode::SUCCESS;
    for payload in payloads()? {
        let name = payload.name;
        if let Err(error) = payload.verify_source() {
            println!("{name:<11} DAMAGED  {error}");
            code = ExitCode::FAILURE;
        } else if payload::EMBEDDED {
            println!("{name:<11} ok       inside this file");
        }
        let copies = payload.verify_unpacked();
        if copies.is_empty() && !payload::EMBEDDED {
            println!("{name:<11} absent   not downloaded, so there is nothing to check");
        }
        for (folder, sound) in copies {
            if sound {
                println!("{name:<11} ok       {}", folder.display());
            } else {
                println!("{name:<11} DAMAGED  {}; `airstep engines install` repairs it", folder.display());
                code = ExitCode::FAILURE;
            }
        }
    }
    if let Some(found) = model::find() {
        match privacy::source::verify(&found) {
            Ok(()) => println!("{MODEL:<11} ok       {found}"),
            Err(error) => {
                println!("{MODEL:<11} DAMAGED  {error}");
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

async fn export(folder: &Path) -> Outcome {
    let folder = std::path::absolute(folder)?;
    let cannot_export = |error| format!("cannot export to {}: {error}", folder.display());
    for entry in payload::install(payloads()?).await? {
        entry.export(&folder).map_err(cannot_export)?;
        let path = folder.join(entry.payload.name.top());
        let setting = |kind| format!("{}={}", host::path_variable(kind), shell_words::quote(&path.to_string_lossy()));
        match entry.payload.name {
            Name::Servo => println!("{}", setting(EngineKind::Servo)),
            Name::Lightpanda => println!("{}", setting(EngineKind::Light)),
            Name::Runtime | Name::Fonts => println!("# keep {} beside the engines", path.display()),
        }
    }
    if !model::embedded().is_empty() {
        privacy::source::verify(&model::Found::Embedded)?;
        let pack = model::export(&folder).map_err(cannot_export)?;
        println!("{}={}", model::PATH_VARIABLE, shell_words::quote(&pack.to_string_lossy()));
    }
    Ok(ExitCode::SUCCESS)
}

fn clean() -> Outcome {
    let cleaned = payload::clean().map_err(|error| format!("cannot clean the cache: {error}"))?;
    cleaned.removed.iter().for_each(|folder| println!("removed {}", folder.display()));
    cleaned.in_use.iter().for_each(|folder| println!("kept {}: a run is using it", folder.display()));
    if cleaned.removed.is_empty() && cleaned.in_use.is_empty() {
        println!("the cache is empty");
    }
    Ok(ExitCode::SUCCESS)
}
