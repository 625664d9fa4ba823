//! Replaces this file with a newer one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use tempfile::NamedTempFile;
use url::Url;

use crate::config::files::{FileError, cannot};
use crate::guard::{self, Network};
use crate::payload::file_sha256;

const VERSION_PATIENCE: Duration = Duration::from_secs(20);
const STALL_LIMIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// The new airstep: a file, or its address on a mirror of yours
    #[arg(long, value_name = "FILE", env = "RUNNER_UPDATE_URL", hide_env_values = true)]
    from: Option<String>,
    /// Its SHA-256 [default: that in FILE.sha256]
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
}

#[derive(Debug, thiserror::Error)]
enum UpdateError {
    #[error(
        "airstep contacts no server of its own; bring the new file with its checksum, and run `airstep update --from FILE`"
    )]
    NoSource,
    #[error("{0}; put the checksum there, or give it with --sha256")]
    NoChecksum(Box<Self>),
    #[error("{0} holds no SHA-256, which is 64 hexadecimal digits")]
    BadChecksum(String),
    #[error("the new file's SHA-256 is {actual}, not {expected}, so nothing was changed; fetch it again")]
    Mismatch { expected: String, actual: String },
    #[error("the new file does not run on this host, so nothing was changed")]
    DoesNotRun,
    #[error("cannot download {0}: {1}")]
    Download(Url, String),
    #[error(transparent)]
    File(#[from] FileError),
}

pub async fn run(args: Args) -> super::Outcome {
    let from = args.from.filter(|from| !from.is_empty()).ok_or(UpdateError::NoSource)?;
    let expected = checksum(&from, args.sha256).await?;
    let program = std::env::current_exe()?;
    // Rename is atomic only within one filesystem, so stage beside the target.
    let folder = program.parent().unwrap_or(&program);
    let mut staged = NamedTempFile::new_in(folder).map_err(cannot("write in", folder))?;
    fetch(&from, &mut staged).await?;
    staged.as_file().set_permissions(fs::metadata(&program)?.permissions())?;
    staged.as_file().sync_all()?;
    // A file that is open for writing cannot be run.
    let staged = staged.into_temp_path();
    let actual = file_sha256(&staged)?;
    if actual != expected {
        return Err(UpdateError::Mismatch { expected, actual }.into());
    }
    let version = version_of(&staged).await.ok_or(UpdateError::DoesNotRun)?;
    staged.persist(&program).map_err(|error| cannot("replace", &program)(error.error))?;
    println!("{} is now {version}", program.display());
    if !tokio::process::Command::new(&program)
        .args(["skill", "refresh"])
        .status()
        .await
        .is_ok_and(|status| status.success())
    {
        eprintln!("warning: the agents' skills were not refreshed; run `airstep skill refresh`");
    }
    Ok(ExitCode::SUCCESS)
}

async fn checksum(from: &str, given: Option<String>) -> Result<String, UpdateError> {
    let (source, text) = match given {
        Some(text) => ("--sha256".into(), text),
        None => {
            let (source, mut bytes) = (format!("{from}.sha256"), Vec::new());
            fetch(&source, &mut bytes).await.map_err(|error| UpdateError::NoChecksum(error.into()))?;
            (source, encoding_rs::UTF_8.decode(&bytes).0.into_owned())
        }
    };
    let digest = text
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .find(|word| word.len() == 64 && hex::decode(word).is_ok());
    digest.map(str::to_ascii_lowercase).ok_or(UpdateError::BadChecksum(source))
}

async fn fetch(from: &str, into: &mut impl Write) -> Result<(), UpdateError> {
    let Some(url) = Url::parse(from).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
        let path = PathBuf::from(from);
        File::open(&path).and_then(|mut file| io::copy(&mut file, into)).map_err(cannot("copy", &path))?;
        return Ok(());
    };
    let mut shown = url.clone();
    let _ = shown.set_password(None);
    let failed = |cause: String| UpdateError::Download(shown.clone(), cause);
    let explained = |error: reqwest::Error| failed(guard::explain(&error.without_url()));
    let network = Network::from_env().map_err(|error| failed(error.to_string()))?;
    network.check_url(&url).map_err(|refusal| failed(refusal.to_string()))?;
    let client = network.client().read_timeout(STALL_LIMIT).build().map_err(explained)?;
    let mut response = client.get(url).send().await.and_then(reqwest::Response::error_for_status).map_err(explained)?;
    while let Some(chunk) = response.chunk().await.map_err(explained)? {
        into.write_all(&chunk).map_err(|error| failed(error.to_string()))?;
    }
    Ok(())
}

async fn version_of(program: &Path) -> Option<String> {
    let asking =
        tokio::process::Command::new(program).arg("--version").stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(VERSION_PATIENCE, asking).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
